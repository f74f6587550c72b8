import random

import numpy as np
import openpyxl
import pytest
from openpyxl.comments import Comment

from offline_sim.calibration.calibration import calibrate_kicks
from offline_sim.calibration.spreadsheet import read_spreadsheet
from offline_sim.calibration.table_io import MAX_FILE_BYTES
from strategy.profile_io import load_profile
from strategy.support.errors import UserError

KICKS = ["long", "side_left"]
EQUIVALENT = {
    "clean": "kick,x,y\nlong,3.25,-0.5\nside_left,0,1.2\n",
    "semicolons": "kick;x;y\r\nlong;3,25;-0,5\r\nside_left;0;1,2\r\n",
    "quoted commas": '"kick","x","y"\n"long","3,25","-0,5"\n"side_left","0","1,2"',
    "tabs": "kick\tx\ty\nlong\t3.25\t-.5\nside_left\t0\t1.2e0\n",
    "aligned": "kick        x     y\nlong     3.25  -0.5\nside_left   0   1.2\n",
    "table": "| kick | x | y |\n|---|---|---|\n| long | 3.25 | -0.5 |\n| side_left | 0 | 1.2 |\n",
    "title": "\ufeffNao 3, lab carpet,,\n,,\nkick,x,y\nlong,3.25,-0.5\n,,\n\nside_left,0,1.2\n",
    "excel": "sep=;\nkick;x;y\nlong;3,25;\u22120,5\nside_left;0;1,2\n",
    "case": "KICK, X , Y\nLong, 3.25, -0.5\nSide Left, 0, 1.2\n",
    "more columns": 'try,Y,note,kick name,X\n1,-0.5,"a, b",long,3.25\n2,1.2,,side_left,0\n',
    "centimetres": "kick,x (cm),y [cm]\nlong,325,-50\nside_left,0,120\n",
    "two units": "kick,x_mm,y in m\nlong,3250,-0.5\nside_left,0,1.2\n",
    "row of units": "kick,x,y\nname,(cm),(cm)\nlong,325,-50\nside_left,0,120\n",
    "units in cells": "kick,x,y\nlong,325 cm,-500mm\nside_left,0,1.2 m\n",
    "joined files": "kick,x,y\nlong,3.25,-0.5\n# Tuesday\ny (cm),x (cm),kick\n120,0,side_left\n",
    "thousandths": "kick;x;y\nlong;3,250;-0,500\nside_left;0,000;1,200\n",
    "numbered tries": "try,kick,x,y\n#1,long,3.25,-0.5\n# Tuesday\n#2,side_left,0,1.2\n",
    "numbered robot": "robot,kick,x,y\nAda,long,3.25,-0.5\n#4,side_left,0,1.2\n",
    "commented row": "kick,x,y\nlong,3.25,-0.5\n#long,9,9\nside_left,0,1.2\nMeasured by M. Li\n",
    "summary": "kick,x,y\nlong,3.25,-0.5\nside_left,0,1.2\nMean,1.6,0.35\n",
    "long note": 'kick,x,y,note\nlong,3.25,-0.5,"slow, wet, odd,\nbut fine"\nside_left,0,1.2,\n',
    "unit column": "kick,x,y,Unit\nlong,325,-50,cm\nside_left,0,1200,mm\n",
    "unit title": "Units:,centimetres\nkick,x,y\nlong,325,-50\nside_left,0,120\n",
    "inch title": "# All lengths in in\nkick,x,y\nlong,127.9528,-19.6850\nside_left,0,47.2441\n",
    "marks": "kick,x,y\nlong,10.6627',-19.6850\"\nside_left,0,3\u203211.2441\u2033\n",
    "feet and inches": "kick,x,y\nlong,10 ft 7.9528 in,-1'7.685''\nside_left,0,1.2m\n",
    "quantities": "Pile 8 mm\nkick,x (m),y (m),z (cm)\nlong,3.25,-.5,3\nside_left,0,1.2\n",
    "words": "kick,x,y,foot,note\nlong,3.25,-0.5,left foot,went in\nside_left,0,1.2,,it's ok\n",
}
REFUSED = {
    "kick,x,y\nlong,1,0\n\nlnog,1,0": "row 4: .* no kick 'lnog'; did you mean long",
    "kick,x,y\n,1,0": "row 2: the kick's name is missing",
    "kick,x,y\nlong,1,": "row 2: y is empty",
    "kick,x,y\nlong,nan,0": "row 2: x must be a number",
    "kick,x,y\nlong,1,n/a": "row 2: y must be a number",
    "kick,x,y\nlong,3,25,-0,5": "row 2: .* is a comma a decimal",
    "kick,x,y\nlong,325,-50": r"row 2: x is 325 m.* x \(cm\)",
    "kick;x (mm);y (mm)\nlong;3.250;0": "row 2: .* may be 3.25 or 3250 mm",
    "kick,x (steps),y (steps)\nlong,1,0": "column x is in 'steps'",
    "kick;x (cm);y (cm)\nlong;1.250;0": "row 2: .* may be 1.25 or 1250 cm",
    "kick,x,y,unit\nlong,1,0,steps": "row 2: the unit is 'steps'",
    "kick,x,y,unit\nlong,9,1,ft\nlong,8,1,": "row 3 has a number with no unit",
    "kick,x,y\nlong,9 ft,1 ft\nlong,8,1": "row 3 has a number with no unit",
    "kick,x (m),y (m),unit\nlong,9,1,ft": "row 2: x is in m, but the column unit says ft",
    "Tuesday's kicks (feet)\nkick,x,y\nlong,9,1": "row 1 names the unit ft",
    "Steps of 1 ft\nkick,x,y\nlong,9,1": "row 1 names the unit ft",
    "In feet\nkick,x (m),y (m)\nlong,9,1": "row 1 names the unit ft.* are in m",
    "kick,x,y,total (ft)\nlong,9,1,9": "row 1 names the unit ft",
    "kick,x,y,\nlong,9,1,in": "row 2 names the unit in",
    "kick,x,y,note\nlong,9,1,tape in inches": "row 2 names the unit in",
    "kick,x,y\nlong,9,1\n# Now in yards\nlong,3,0": "row 3 names the unit yd",
    "kick,x,y\nlong,9,1\nAll of it in ft": "row 3 names the unit ft",
    "try,kick,x,y\n1,long,3,0\n#2,long,9,9": "row 3: '#2' may be a label or .* comment",
    "kick,x (cm),y (cm)\nlong,310,20\nlong,2.95,0.1\nlong,330,9": "row 3: .* look like metres",
    "kick,x_mm,y_mm\n" + "long,3100,20\nlong,3,0\n" * 4: "rows 3, 5, 7, 9: .* look like metres",
    "kick,x (cm),y\nlong,100,10": "column y does not",
    "kick,x,x,y\nlong,1,1,0": "two columns are called x",
    "Title\nkick,x,z\nlong,1,0": "row 2 has no column y",
    'kick,x,y,note\nlong,1,0,"oh\nlong,2,0,\nlong,3,0,\n': "row 2 opens a quote",
    "kick,x,y\n": "no rows",
    "": "no row names the columns",
}


def read_content(directory, content):
    path = directory / "kicks.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_spreadsheet(path, KICKS)


@pytest.mark.parametrize("form", EQUIVALENT)
def test_read_spreadsheet_equivalent_form_gives_same_landings(tmp_path, form):
    landings = read_content(tmp_path, EQUIVALENT[form])
    assert [landing.kick for landing in landings] == KICKS
    assert [landing.position for landing in landings] == pytest.approx(
        [3.25 - 0.5j, 1.2j], abs=1e-4
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("kick", ["côté", "größer", "Fuß"])
def test_read_spreadsheet_common_encoding_keeps_kick_name(tmp_path, encoding, kick):
    (path := tmp_path / "kicks.txt").write_text("kick\tx\ty\n" + f"{kick}\t1\t2\n" * 20, encoding)
    assert {(row.kick, row.position) for row in read_spreadsheet(path, [kick])} == {(kick, 1 + 2j)}


def test_read_spreadsheet_remark_in_other_encoding_is_harmless(tmp_path):
    (landing,) = read_content(tmp_path, "kick;x;y;備考\nlong;1;2;強い、良い\n".encode("cp932"))
    assert landing.position == 1 + 2j


def test_read_spreadsheet_failed_kicks_in_centimetres_are_accepted(tmp_path):
    rows = "long,310,20\n" * 10 + "long,3,0\nlong,0,0\nlong,14,2\nlong,2.5 cm,0\n"
    assert len(read_content(tmp_path, "kick,x (cm),y (cm)\n" + rows)) == 14


def test_read_spreadsheet_unit_in_file_name_is_named(tmp_path):
    (path := tmp_path / "kicks_ft.csv").write_text(EQUIVALENT["clean"])
    with pytest.raises(UserError, match="the file name names the unit ft"):
        read_spreadsheet(path, KICKS)


@pytest.fixture
def workbook():
    workbook = openpyxl.Workbook()
    for row in (["Lab test"], ["kick", "x", "y"], ["long", 3.125, -1], [None, 2, "0,5"]):
        workbook.active.append(row)
    workbook.active.merge_cells("A3:A4")
    return workbook


def read_workbook(workbook, directory):
    workbook.save(directory / "kicks.xlsx")
    return [row.position for row in read_spreadsheet(directory / "kicks.xlsx", KICKS)]


def test_read_spreadsheet_workbook_reads_each_visible_sheet_with_header(tmp_path, workbook):
    workbook.copy_worksheet(workbook.active).sheet_state = "hidden"
    workbook.create_sheet("Notes", 0).append(["New battery"])
    tuesday = workbook.create_sheet("Tuesday")
    for row in (["y", "kick", "x"], [120, "side_left", 1.125]):
        tuesday.append(row)
    tuesday["A2"].number_format, tuesday["C2"].number_format = '0 "cm"', r"0.0\ \f\t"
    expected = [3.125 - 1j, 2 + 0.5j, 1.125 * 0.3048 + 1.2j]
    assert read_workbook(workbook, tmp_path) == pytest.approx(expected)


@pytest.mark.parametrize(
    "add_unit",
    [
        lambda workbook: setattr(workbook.active, "title", "Kicks (ft)"),
        lambda workbook: setattr(workbook.active["B2"], "comment", Comment("in feet", "")),
        lambda workbook: workbook.create_sheet("Notes").append(["The tape is marked in ft"]),
    ],
)
def test_read_spreadsheet_unit_elsewhere_in_workbook_is_named(tmp_path, workbook, add_unit):
    add_unit(workbook)
    with pytest.raises(UserError, match="names the unit ft"):
        read_workbook(workbook, tmp_path)


def test_read_spreadsheet_oversized_worksheet_is_refused(tmp_path, workbook):
    workbook.active["ZZ100000"] = 1
    with pytest.raises(UserError, match="spans A1:ZZ100000"):
        read_workbook(workbook, tmp_path)


@pytest.mark.parametrize("text", REFUSED)
def test_read_spreadsheet_ambiguous_content_names_row_or_column(tmp_path, text):
    with pytest.raises(UserError, match=f"kicks.csv.*{REFUSED[text]}"):
        read_content(tmp_path, text)


def test_read_spreadsheet_binary_or_oversized_file_is_refused(tmp_path):
    for content in (b"PK\x03\x04 truncated", b"\xd0\xcf\x11\xe0", b"\x89PNG\r\n\x1a\n" + bytes(99)):
        with pytest.raises(UserError, match=r"save it as \.xlsx"):
            read_content(tmp_path, content)
    with pytest.raises(UserError, match="over the limit"):
        read_content(tmp_path, b"\n" * (MAX_FILE_BYTES + 1))


@pytest.mark.slow
def test_calibrate_kicks_fuzzed_sheet_is_fitted_or_refused_in_one_line(tmp_path):
    rng, spl, fitted = random.Random(0), load_profile(), 0
    rows = "".join(f"long,{3 + row / 10},{row / 20}\n" for row in range(8))
    fragments = [*'\0\n\r\t ,;"#.-e9|(', "1e99", "cm", "kick,x,y", "\u0663", "\u00b2", "9" * 400]
    for _ in range(600):
        text = rng.choice(["kick,x,y\n" + rows, rng.choice([*EQUIVALENT.values()])])
        for _ in range(rng.randint(1, 4)):
            index = rng.randrange(len(text) + 1)
            text = text[:index] + rng.choice(fragments) + text[index + rng.randint(0, 3) :]
        try:
            calibration = calibrate_kicks(spl, read_content(tmp_path, text))
        except UserError as error:
            message = str(error).replace(str(tmp_path), "")
        else:
            fitted, message = fitted + 1, ""
            assert np.isfinite(list(calibration.fits["long"].estimates.values())).all()
        assert len(message) < 400
        assert message.isprintable()
    assert fitted > 8

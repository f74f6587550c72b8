"""Fit a profile to measured kicks, or to logged matches, and draw the kicks.

A measurement is a row of a CSV or .xlsx file with the columns kick, x and y: where the ball
stopped, from where it lay, ahead of the robot and to its left. Robots' logs, or directories of
them, also give the walk, the time to line up, the carpet's friction and the opponents.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from strategy.support.errors import UserError
from strategy.support.files import (
    check_output_path,
    list_builtin_names,
    lock_output_path,
    write_atomically,
)
from tilekick.console import print_notice, show_progress_bar

if TYPE_CHECKING:
    from offline_sim.calibration.landing import Landing
    from offline_sim.calibration.world_fit import WorldFit
    from strategy.profile import Profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="sheets or logs")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="PROFILE",
        help="if it exists, only the measured numbers in it are replaced",
    )
    parser.add_argument(
        "--profile", help="what a new profile is based on; default: the logs' own, or spl"
    )
    parser.add_argument(
        "--add", action="append", default=[], metavar="NAME", help="a kick that the profile lacks"
    )
    parser.add_argument(
        "--simulated", action="store_true", help="also use logs of simulated matches, to rehearse"
    )
    parser.add_argument("--no-picture", action="store_true", help="do not draw the landing points")


def run_command(arguments: argparse.Namespace) -> int:
    from offline_sim.calibration import profile_text, report
    from offline_sim.calibration.calibration import calibrate_kicks

    output_path: Path = arguments.out
    picture_path = output_path.parent / f"{output_path.stem}.kicks.png"
    with lock_output_path(output_path):
        if not arguments.no_picture:
            check_output_path(picture_path)
        base, document = profile_text.open_or_create_document(
            arguments.profile, output_path, lambda: get_default_base(arguments.files)
        )
        landings, world = read_sources(arguments, base)
        calibration = calibrate_kicks(base, landings)
        report.write_kick_estimates(calibration, document)
        if world:
            world.fit_opponent(calibration.list_ranges())
            report.write_world_estimates(world, document)
        if not (calibration.fits or (world and world.fits)):
            raise UserError(report.format_empty_result(calibration, world))
        write_atomically(output_path, profile_text.serialize_document(document, output_path))
    print(report.format_kick_summary(calibration))
    if world:
        print(report.format_world_summary(world, base))
    if arguments.no_picture or not calibration.fits:
        print(f"Wrote {output_path}.")
        return 0

    from offline_sim.visualization.landings import draw_landings
    from offline_sim.visualization.style import save_figure

    save_figure(draw_landings(calibration), picture_path)
    print(f"Wrote {output_path} and {picture_path}.")
    return 0


def get_default_base(paths: list[Path]) -> str:
    from bridge.log.format import Log
    from offline_sim.analysis.log_timeline import find_log_files

    log = next((log for path in paths for log in find_log_files(path)), None)
    name = Log(log).policy.profile.name if log else "spl"
    if name not in list_builtin_names(".toml"):
        raise UserError(f"{log} was played in the profile {name}; give its file with --profile")
    return name


def read_sources(
    arguments: argparse.Namespace, base: Profile
) -> tuple[list[Landing], WorldFit | None]:
    """Return every measured kick, and the fit of the logs, if there are any."""
    from offline_sim.analysis.log_timeline import find_log_files
    from offline_sim.calibration.spreadsheet import read_spreadsheet

    landings: list[Landing] = []
    log_paths: dict[Path, Path] = {}
    for path in {path.resolve(): path for path in arguments.files}.values():
        if logs := find_log_files(path):
            log_paths |= {log.resolve(): log for log in logs}
        else:
            landings += read_spreadsheet(path, dict.fromkeys([*base.kicks, *arguments.add]))
    if not log_paths:
        return landings, None
    world = fit_logs(list(log_paths.values()), base, arguments.simulated)
    landings += world.measure_landings(base)
    if world.skipped:
        reasons = ", ".join(f"{count} {reason}" for reason, count in world.skipped.most_common())
        print_notice(f"Kicks in the logs that were set aside: {reasons}.")
    return landings, world


def fit_logs(paths: list[Path], base: Profile, include_simulated: bool) -> WorldFit:
    from offline_sim.calibration.world_fit import WorldFit

    world = WorldFit()
    with show_progress_bar("Reading logs", len(paths)) as on_progress:
        for count, path in enumerate(paths, 1):
            world.add_log(path, include_simulated)
            on_progress(count)
    world.fit_walk(base)
    world.fit_line_up(base)
    world.fit_friction()
    return world

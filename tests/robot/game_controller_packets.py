"""GameController's packets, declared field by field as its C header has them."""

from ctypes import LittleEndianStructure, c_char, c_float, c_int16, c_uint8, c_uint16

TEAM, PLAYER = 7, 2
INITIAL, READY, SET, PLAYING, FINISHED, STANDBY = range(6)


def define_structure(*fields):
    fields = [(field, c_uint8) if isinstance(field, str) else field for field in fields]
    return type("Structure", (LittleEndianStructure,), {"_fields_": fields})


def define_control_data(version):
    cards = {18: (), 19: ("warnings", "cautions"), 20: ("cautions",)}[version]
    robot = define_structure("penalty", "seconds", *cards)
    team = define_structure(
        "number", "colour", "keeper_colour", "keeper", "score", "penalty_shot",
        ("single_shots", c_uint16), ("message_budget", c_uint16), ("players", robot * 20),
    )  # fmt: skip
    competition = ("competition_phase", "type") if version == 18 else ("type", "stopped")
    return define_structure(
        ("header", c_char * 4), "version", "packet_number", "players_per_team", *competition,
        "game_phase", "state", "set_play", "first_half", "kicking_team",
        ("seconds_remaining", c_int16), ("secondary_time", c_int16), ("teams", team * 2),
    )  # fmt: skip


CONTROL_DATA = {version: define_control_data(version) for version in (18, 19, 20)}
RETURN_DATA = define_structure(
    ("header", c_char * 4), "version", "player", "team", "fallen",
    ("pose", c_float * 3), ("ball_age", c_float), ("ball", c_float * 2),
)  # fmt: skip


def build_packet(version=18, teams=(12, TEAM), penalised=(), **fields):
    """`penalised` lists (team, player). Every field that we should not read is other than 0."""
    filler = dict.fromkeys(["packet_number", "players_per_team", "type", "first_half"], 1)
    fields = {"state": PLAYING, "kicking_team": 255, **filler, **fields}
    data = CONTROL_DATA[version](b"RGme", version, **fields)
    for team, number in zip(data.teams, teams, strict=True):
        team.number, team.colour, team.score, team.message_budget = number, TEAM, 3, 1200
        for index, player in enumerate(team.players):
            player.penalty = 5 * ((number, index + 1) in penalised)
            player.seconds = player.warnings = player.cautions = 1
    return bytes(data)

"""Start a profile for your own field and kicks, with every key explained; or check one."""

import argparse
from pathlib import Path

from strategy.support.errors import UserError, format_suggestion
from strategy.support.files import check_output_path, list_builtin_names, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(list_builtin_names(".toml"))
    parser.add_argument("base", nargs="?", default="spl", help=f"{names} or a file; default: spl")
    parser.add_argument("--out", type=Path, metavar="FILE", help="a new file; default: print it")
    parser.add_argument("--field", nargs=2, type=float, metavar=("LENGTH", "WIDTH"), help="metres")
    parser.add_argument("--players", type=int, metavar="N", help="a side, the keeper included")
    parser.add_argument("--kicks", nargs="+", metavar="NAME", help="keep only these")
    parser.add_argument(
        "--extend", action="store_true", help="write only what differs from the built-in"
    )
    parser.add_argument("--check", action="store_true", help="read it, and say what it holds")


def run_command(arguments: argparse.Namespace) -> int:
    from strategy.profile_io import format_profile_summary, load_profile

    base, output_path = load_profile(arguments.base), arguments.out
    changes = arguments.field or arguments.players is not None or arguments.kicks
    if arguments.check and (output_path or changes or arguments.extend):
        raise UserError("--check only reads a profile, and takes no other option")
    if arguments.check:
        print(f"{format_profile_summary(base)}, kicks {', '.join(base.kicks)}")
        return 0
    if output_path and check_output_path(output_path).exists() and output_path.stat().st_size:
        raise UserError(f"{output_path} exists; choose another --out")
    for name in arguments.kicks or ():
        if name not in base.kicks:
            raise UserError(
                f"{base.name} has no kick {name}; {format_suggestion(name, base.kicks)}"
            )

    from offline_sim.calibration import profile_text

    path = output_path or Path(f"my_{Path(arguments.base).stem}.toml")
    document = profile_text.create_document(arguments.base, path, arguments.extend)
    if arguments.field:
        profile_text.resize_field(document, base, *arguments.field)
    if arguments.players is not None:
        profile_text.set_player_count(document, arguments.players)
    if arguments.kicks:
        profile_text.remove_kicks(
            document, [name for name in base.kicks if name not in arguments.kicks]
        )
    content = profile_text.serialize_document(document, path)
    if output_path:
        write_atomically(output_path, content)
        print(f"Wrote {output_path}. Edit it, or fit its kicks with `tilekick calibrate`.")
    else:
        print(content.decode(), end="")
    return 0

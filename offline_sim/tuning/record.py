"""A search's directory: its configuration, its trials' parameters, scores and checkpoints."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from offline_sim.parallel.jobs import ResultStore
from strategy.support.config import bounded_field, parse_dataclass, require_table
from strategy.support.errors import UserError
from strategy.support.files import read_limited, write_atomically

FORMAT_VERSION = 2
MAX_RECORD_BYTES = 32 * 1024 * 1024
RECORD_NAME = "search.json"
SEARCH_FILE_NAME = re.compile(r"search\.json|best\.toml|trials\.csv|[\d-]+\.checkpoint")


@dataclass
class SearchRecord:
    plan: dict[str, Any]  # Everything that must stay the same for scores to be comparable.
    trials: tuple[dict[str, Any], ...] = ()  # Each trial's parameters. The first has none.
    format: int = bounded_field(1, FORMAT_VERSION, FORMAT_VERSION)


def get_score_store(directory: Path) -> ResultStore:
    return ResultStore(directory / "scores")


def open_record(directory: Path, plan: dict[str, Any], restart: bool) -> SearchRecord:
    """Load the search in `directory` if it has this plan; start a new one if there is none."""
    path, plan = directory / RECORD_NAME, json.loads(json.dumps(plan))
    if directory.exists() and not directory.is_dir():
        raise UserError(f"{directory} is not a directory; choose another --out")
    directory.mkdir(exist_ok=True)
    if restart or not path.exists():
        files = [entry for entry in directory.iterdir() if SEARCH_FILE_NAME.fullmatch(entry.name)]
        if files and not restart:
            raise UserError(
                f"{directory} has {files[0].name} but no {RECORD_NAME}; "
                "choose another --out, or add --restart to discard it"
            )
        get_score_store(directory).delete_results()
        for file in files:
            file.unlink()
        return SearchRecord(plan)
    try:
        table = require_table(json.loads(read_limited(path, MAX_RECORD_BYTES)), "")
        version = int(table.get("format", FORMAT_VERSION))
        is_current = version == FORMAT_VERSION
        record = parse_dataclass(SearchRecord, table) if is_current else SearchRecord(plan)
    except UserError, ValueError, TypeError, OverflowError, RecursionError:
        raise UserError(f"{path} is damaged; add --restart to search afresh") from None
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, from a newer tilekick; upgrade")
    if not is_current or plan["code"] != record.plan.get("code"):
        raise UserError(
            f"{directory} holds a search by other tilekick code, whose scores are not comparable; "
            "choose another --out, or add --restart to discard it"
        )
    if changed_keys := [key for key in plan if plan[key] != record.plan.get(key)]:
        raise UserError(
            f"{directory} holds a search that differs in {', '.join(changed_keys)}; "
            "repeat its command, choose another --out, or add --restart to discard it"
        )
    return record


def save_record(record: SearchRecord, directory: Path) -> None:
    write_atomically(directory / RECORD_NAME, json.dumps(asdict(record), indent=1).encode())

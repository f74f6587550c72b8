"""Errors that the user can correct, which commands print without a traceback."""

from collections.abc import Iterable

MIN_SIMILARITY = 0.75  # One wrong or transposed letter in four.
MIN_PREFIX_LENGTH = 3


class UserError(Exception):
    """Its message is short and names the cause."""


class MissingExtraError(UserError, ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, library: str) -> None:
    from importlib.util import find_spec

    if find_spec(library) is None:
        raise MissingExtraError(
            f'this needs {library}; add it with: pip install "tilekick[{extra}]"'
        )


def format_suggestion(word: str, known: Iterable[str]) -> str:
    """Return the end of a message about an unknown word: a close match, or else the choices."""
    from difflib import get_close_matches

    choices = {choice.casefold(): choice for choice in known}
    word = word.casefold()
    matches = get_close_matches(word, choices, n=1, cutoff=MIN_SIMILARITY)
    if not matches and len(word) >= MIN_PREFIX_LENGTH:  # Such as a key without its unit.
        matches = [choice for choice in choices if choice.startswith(word)]
    if len(matches) == 1:
        return f"did you mean {choices[matches[0]]}?"
    return f"choose from {', '.join(choices.values())}"

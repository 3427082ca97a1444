"""What each code means, what to do about it, and how TensorFlow words it.

The entries are in codes/*.toml, from which docs/problems.md is made.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    title: str
    advice: str = ""
    wording: tuple[str, ...] = ()
    """Messages of TensorFlow and its converters, with … for the parts that vary."""
    fix: str = ""
    """The pass that may mend it."""
    by_hand: str = ""
    """The advice for a graph on which the passes were tried, and none helped."""
    is_tolerated: bool = False
    """The framework refuses a file with this error, but its own passes make it and go on."""
    section: str = ""


@cache
def catalogue() -> dict[str, Entry]:
    files = sorted(Path(__file__).with_name("codes").glob("*.toml"))
    return {
        code: Entry(**{**fields, "wording": tuple(fields.get("wording", ()))}, section=section)
        for file in files
        for section, entries in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for code, fields in entries.items()
    }


def entry_for(code: str) -> Entry:
    """A code that is not listed, such as a plugin's, gets a title made from itself."""
    return catalogue().get(code) or Entry(code.replace("-", " ").capitalize())

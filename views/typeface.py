"""How wide text is. The fonts named here share Helvetica's metrics, so no font file is needed."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ..graph.wording import printable

FAMILY = 'Helvetica, Arial, "Liberation Sans", Arimo, sans-serif'


class Font(NamedTuple):
    size: float
    weight: int
    ink: str
    """A colour of the palette."""
    align: str = "center"


FONTS = {
    "title": Font(15, 400, "text"),
    "strong": Font(15, 700, "text"),
    "detail": Font(13, 400, "muted"),
    "value": Font(15, 400, "text"),
    "heading": Font(15, 700, "text", "left"),
    "port": Font(11, 700, "muted"),
    "type": Font(11, 400, "muted", "left"),
    "chip": Font(11, 700, "text"),
}

_EMS = {
    character: em
    for em, characters in {
        0.23: "ijl'|",
        0.28: "ftI ./,:;![]·",
        0.34: "r()-{}",
        0.5: "cksvxyzJ",
        0.67: "ABEFKLPSTVXYZ&",
        0.75: "CDGHNOQRUw",
        0.86: "mM%",
        1.0: "W@…",
    }.items()
    for character in characters
}
_BOLDER = 1.09


@lru_cache(maxsize=65536)
def text_width(text: str, font: str) -> float:
    size, weight, _, _ = FONTS[font]
    ems = sum(_EMS.get(c) or (1 if unicodedata.east_asian_width(c) in "WF" else 0.57) for c in text)
    return ems * size * (_BOLDER if weight > 400 else 1)


def clipped(text: str, most: int) -> str:
    """One line of at most `most` characters. The middle goes, since names differ most at their ends."""
    if len(text) > most:
        text = f"{text[: (most - 1) // 2].rstrip()}…{text[len(text) - most // 2 :].lstrip()}"
    return printable(text)

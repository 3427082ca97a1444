"""The colours of a picture, for the canvas and for SVG alike. The hues are Okabe and Ito's."""

from typing import Any, Literal

Theme = Literal["light", "dark"]

_HUES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800"]
_BLUE, _ORANGE, _GREEN, _, _, _VERMILION, _ = _HUES
_DRIFT = [(_HUES[4], 0.12), (_HUES[6], 0.22), (_ORANGE, 0.28), (_VERMILION, 0.36)]
"""From rounding to a gross error: warmer and stronger."""
_BASES = {
    "light": {
        "paper": "#ffffff",
        "text": "#1a1f27",
        "muted": "#434c59",
        "line": "#6b7686",
        "focus": "#5b21d6",
    },
    "dark": {
        "paper": "#1b1d22",
        "text": "#eef0f4",
        "muted": "#cdd3dc",
        "line": "#8b95a5",
        "focus": "#c3a6ff",
    },
}

LINE_STYLES = {
    "data": {"ink": "line", "width": 1.1, "dash": []},
    "predicate": {"ink": "line", "width": 1.1, "dash": []},
    "control": {"ink": "line", "width": 1.1, "dash": [4, 3]},
    "back": {"ink": "back", "width": 1.8, "dash": []},
    "transfer": {"ink": "transfer", "width": 2, "dash": [2, 2]},
}


def series(index: int) -> str:
    """The tone of a legend's entry. Tones repeat, so each entry has a tag as well."""
    return f"series{index % len(_HUES)}"


def palette(theme: Theme) -> dict[str, Any]:
    """`inks` by name, and `tones`, each a fill and a stroke."""
    base = _BASES[theme]
    paper, line, is_dark = base["paper"], base["line"], theme == "dark"

    def ink(hue: str) -> str:
        return _mix(hue, "#ffffff", 0.3) if is_dark else _mix(hue, "#000000", 0.08)

    def tone(hue: str, strength: float, outline: float = 1) -> list[str]:
        return [_mix(paper, hue, strength * (1.35 if is_dark else 1)), _mix(paper, ink(hue), outline)]

    marks = {
        "added": _GREEN,
        "removed": _VERMILION,
        "changed": _ORANGE,
        "retyped": _HUES[3],
        "error": "#d01c1c",
        "warning": _ORANGE,
    }
    inks = base | {name: ink(hue) for name, hue in (marks | {"back": _BLUE, "transfer": "#c0408f"}).items()}
    tones = {
        "op": [_mix(paper, line, 0.12 if is_dark else 0), line],
        "endpoint": [_mix(paper, _HUES[-1], 0.1), base["text"]],
        "const": tone(line, 0.06, 0.5),
        "primitive": [_mix(paper, line, 0.34 if is_dark else 0.2), base["muted"]],
        "folded": tone(line, 0.12),
        "dead": [_mix(paper, line, 0.38), line],
        "region": tone(line, 0.045, 0.5),
        "lane": tone(line, 0.06, 0.3),
        "loop": tone(_BLUE, 0.05, 0.75),
        "if": tone(_ORANGE, 0.05, 0.75),
        "branch": [paper, _mix(paper, ink(_ORANGE), 0.5)],
        "folded-loop": tone(_BLUE, 0.13),
        "folded-if": tone(_ORANGE, 0.13),
        **{name: tone(hue, 0.24) for name, hue in marks.items()},
        **{f"drift{band}": tone(*look) for band, look in enumerate(_DRIFT)},
        **{series(index): tone(hue, 0.28) for index, hue in enumerate(_HUES)},
    }
    return {"inks": inks, "tones": tones}


def _mix(first: str, second: str, share: float) -> str:
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()

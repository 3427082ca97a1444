"""Ready-made pipelines."""

from typing import NamedTuple


class Preset(NamedTuple):
    title: str
    passes: str


PRESETS = {
    "default": Preset("Analyse and partition", "loops frames cond-states transfer-control-edges partition"),
    "functionalize": Preset("Convert to If and While", "loops frames cond-states functionalize"),
}

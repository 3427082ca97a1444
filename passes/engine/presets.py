"""Ready-made pipelines."""

from collections.abc import Sequence
from typing import NamedTuple

from ...graph import Graph
from .registry import Pass, catalogue
from .specs import PassSpec, applicable_specs, parse_pipeline


class Preset(NamedTuple):
    title: str
    passes: str
    converts: bool = False
    """It is chosen for the graph that it ends with, and not for the stages on the way."""

    def applies_to(self, graph: Graph) -> bool:
        return all(spec.definition.applies_to(graph) for spec in parse_pipeline(self.passes))


PRESETS = {
    "default": Preset("Analyse and partition", "loops frames cond-states transfer-control-edges partition"),
    "functionalize": Preset("Convert to If and While", "loops frames cond-states functionalize", True),
    "tflite": Preset("Prepare for TFLite", "prepare{target=tflite}", True),
    "tf2onnx": Preset("Prepare for ONNX", "prepare{target=tf2onnx}", True),
    "clean-up": Preset("Repair, inline and prune", "repair inline prune check", True),
}


def final_preset(specs: Sequence[PassSpec], graph: Graph) -> tuple[Preset | None, list[PassSpec]]:
    """The preset that a pipeline ends with, whatever its options, and the passes before that."""
    for preset in PRESETS.values():
        if preset.converts and not preset.applies_to(graph):
            continue
        own = applicable_specs(preset.passes, graph)
        tail = specs[-len(own) :] if own else []
        if own and len(tail) == len(own) and all(map(_extends, tail, own)):
            return preset, list(specs[: -len(own)])
    return None, list(specs)


def optimizers_for(graph: Graph) -> list[Pass]:
    """Other people's optimizers. Naming one in a pipeline is what first needs it installed."""
    passes = (each for each in catalogue().values() if isinstance(each, Pass))
    return [each for each in passes if each.expand and each.applies_to(graph)]


def _extends(spec: PassSpec, base: PassSpec) -> bool:
    return spec.definition is base.definition and set(base.settings) <= set(spec.settings)

"""Ready-made pipelines."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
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


def leading_fixes(specs: Sequence[PassSpec], graph: Graph) -> list[PassSpec]:
    """They stay when the rest of a pipeline is replaced, since any other needs a sound graph too."""
    return list(takewhile(lambda spec: spec.definition.is_fix, final_preset(specs, graph)[1]))


def own_work(specs: Sequence[PassSpec], graph: Graph) -> list[PassSpec]:
    """What the user put in after the leading fixes: rewrites, and options that the preset did not set."""
    preset, earlier = final_preset(specs, graph)
    added = [spec.whole or spec for spec in earlier[len(leading_fixes(specs, graph)) :] if str(spec)]
    work = [spec for spec in added if spec.settings or spec.definition.kind == "rewrite"]
    given = applicable_specs(preset.passes, graph) if preset else []
    for spec, base in zip(specs[len(earlier) :], given, strict=True):
        if options := tuple(item for item in spec.settings if item not in base.settings):
            work.append(replace(spec, settings=options))
    return work


def with_options_of(work: Sequence[PassSpec], preset: Preset) -> tuple[str, list[PassSpec]]:
    """A preset's passes with the options that `work` gives them, such as moves; and the rest of `work`."""
    plain, specs, rest = parse_pipeline(preset.passes), [], list(work)
    for spec in plain:
        if own := next((each for each in rest if each.definition is spec.definition), None):
            rest.remove(own)
        settings = dict(own.settings if own else ()) | dict(spec.settings)
        specs.append(replace(spec, settings=tuple(settings.items())))
    return preset.passes if specs == plain else " ".join(map(str, specs)), rest


def optimizers_for(graph: Graph) -> list[Pass]:
    """Other people's optimizers. Naming one in a pipeline is what first needs it installed."""
    passes = (each for each in catalogue().values() if isinstance(each, Pass))
    return [each for each in passes if each.expand and each.applies_to(graph)]


def _extends(spec: PassSpec, base: PassSpec) -> bool:
    return spec.definition is base.definition and set(base.settings) <= set(spec.settings)

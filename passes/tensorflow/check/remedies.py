"""The remedies that are worth trying on a TensorFlow graph, spelled with its own flags and outputs."""

from collections.abc import Iterator

from ....dialects.tensorflow import kinds
from ....graph import TOP, Graph, Node, Problem
from ....graph.dtypes import BOOL
from ....graph.reach import reach
from ...check.remedies import CANDIDATES, Remedy
from ...engine.specs import spell_spec
from ..cond_states import cond_states_of
from ..training_flags import training_flags
from .messages import flags_of
from .outputs import fetchable_values

_MOST_OUTPUTS = 8
_FUNCTIONALIZE = "`functionalize`, which turns Switch and Merge into If and While, and convert the result."


@CANDIDATES.register("tensorflow")
def candidates(graph: Graph, problem: Problem) -> Iterator[Remedy]:
    culprit = graph[problem.nodes[0]] if problem.nodes else None
    match problem.code:
        case "frozen-reference" | "frozen-resource" if culprit:
            yield from _for_frozen_variable(graph, culprit)
        case "training-flag" | "needs-pinning" | "takes-no-control-flow" if culprit:
            yield from _for_flag(graph, culprit)
        case "dead-fetch" if culprit:
            yield from _for_dead_output(graph, culprit)
        case "dangling-input":
            yield Remedy("Repair", ("repair",), "Run `repair`, which hangs the nodes on their pivot again.")
            yield from _prune(graph, "they do not need the missing node")
        case "no-frame" | "fetch-inside-loop" | "removed-op" | "missing-function":
            yield from _prune(graph, "they do not need these nodes")
        case "target-needs-functional":
            yield Remedy("Functionalize", ("functionalize",), f"Run {_FUNCTIONALIZE}")
            advice = f"Run `repair` first, and then {_FUNCTIONALIZE}"
            yield Remedy("Repair and functionalize", ("repair", "functionalize"), advice)


def _for_frozen_variable(graph: Graph, user: Node) -> Iterator[Remedy]:
    advice = (
        "Run `repair`, which makes the readers of a frozen variable take its value, "
        "and drops an update that always runs and that no output depends on."
    )
    repair = Remedy("Repair", ("repair",), advice)
    removals = [*_pins_around(graph, user, is_wanted=False), *_prune(graph, f"they never run `{user.name}`")]
    yield from (repair, *removals)
    for each in removals:
        label = f"Repair and {each.label[0].lower()}{each.label[1:]}"
        yield Remedy(label, ("repair", *each.passes), f"Run `repair` first. {each.advice}")


def _for_dead_output(graph: Graph, output: Node) -> Iterator[Remedy]:
    states = cond_states_of(graph)
    tested = states.of[output.id].branches if output.id in states.of else {}
    merges = [merge for merge, choice in sorted(states.merges.items()) if choice.predicate in tested]
    first = f"Take the value from after the branch, as at `{graph[merges[0]].name}`. " if merges else ""
    for pin in _pins_around(graph, output, is_wanted=True):
        yield pin._replace(advice=f"{first}If the flag never changes in your use: {pin.advice}")


def _for_flag(graph: Graph, culprit: Node) -> Iterator[Remedy]:
    if culprit.id not in {flag.id for flag in flags_of(graph)}:
        return
    training = next((flag for flag in training_flags(graph) if flag.node.id == culprit.id), None)
    if training:
        pins = [_pin(culprit, not training.trains_when, "which switches training off for good")]
    else:
        why = "or to the other value if that is the one that you would feed"
        pins = [_pin(culprit, value, why) for value in (False, True)]
    for pin in pins:
        for prune in _prune(graph, ""):
            yield Remedy(pin.label, pin.passes + prune.passes, f"{pin.advice} Then `{prune.passes[0]}`.")
        if not (graph.info.wanted() or graph.cached(_likely_outputs)):
            yield pin


def _pins_around(graph: Graph, node: Node, is_wanted: bool) -> Iterator[Remedy]:
    """Pins of the flags that a node is under, so that it always runs, or never."""
    flags, values = {flag.id: flag for flag in flags_of(graph)}, {}
    for flag in () if is_wanted else training_flags(graph):  # These are followed through functions too.
        if any(each.id == node.id for each in flag.guarded):
            values[flag.node.id] = not flag.trains_when
    states = cond_states_of(graph)
    for predicate, branch in states.of[node.id].conditions if node.id in states.of else ():
        if predicate.tensor.node in flags:
            values.setdefault(predicate.tensor.node, bool(branch) == is_wanted)
    if not is_wanted:  # A Switch is outside the branch that it opens.
        for flag in training_flags(graph) if node.op in kinds.ANY_SWITCH else ():
            values.setdefault(flag.node.id, not flag.trains_when)
    why = f"so that `{node.name}` always has a value" if is_wanted else "which removes the branch at fault"
    yield from (_pin(flags[flag], value, why) for flag, value in values.items())


def _pin(flag: Node, value: bool, why: str) -> Remedy:
    spelled = str(value).lower()
    spec = spell_spec("pin", {"tensor": f"{flag.name}:0", "value": spelled})
    return Remedy(
        f"Pin {flag.name} to {spelled}", (spec,), f"Pin `{flag.name}` to {spelled} with `{spec}`, {why}."
    )


def _prune(graph: Graph, why: str) -> Iterator[Remedy]:
    if graph.info.wanted():
        yield Remedy("Prune", ("prune",), f"Run `prune` to keep only what the outputs need: {why}.")
    elif outputs := graph.cached(_likely_outputs):
        spec = spell_spec("prune", {"outputs": ",".join(node.name for node in outputs)})
        label = f"Prune to {outputs[0].name}" if len(outputs) == 1 else "Prune to the likely outputs"
        yield Remedy(label, (spec,), f"If the outputs are those in `{spec}`, run that: {why}.")


def _likely_outputs(graph: Graph) -> list[Node]:
    """The unread values that always have a value and depend on the data. None, if that is no short list."""
    inputs = (n.id for n in graph.nodes(TOP) if n.op in kinds.PLACEHOLDER and n.attrs.get("dtype") != BOOL)
    varying, states = reach(inputs, graph.consumer_ids), cond_states_of(graph)
    values = [node for node in fetchable_values(graph) if node.id in varying]
    outputs = [node for node in values if not states.of[node.id].conditions]
    # A conditional has a Merge for each of its results, whether or not the model uses it.
    outputs = [node for node in outputs if node.op not in kinds.MERGE] or outputs
    return outputs if len(outputs) <= _MOST_OUTPUTS else []

"""The answers to a lesson's questions. Each is measured on the graph, so no lesson holds one."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...graph import Graph, Node, PasslensError
from ...graph.wording import plain, refs, spell
from ...passes.engine.stage import Stage
from ...passes.loops import find_loops
from ...passes.tensorflow.cond_states import cond_states_of
from ...passes.tensorflow.frames import frames_of

if TYPE_CHECKING:
    from .tally import Tally

_FAILURES = {"deadlock": "it hangs", "invalid-graph": "the graph is refused"}


@dataclass
class Subject:
    """What a question is about."""

    graph: Graph
    stage: Stage | None
    of: str
    feeds: Mapping[str, Any]

    @property
    def node(self) -> Node:
        return self.graph[self.graph.tensor(self.of).node]

    @cached_property
    def run(self) -> "Tally":
        from .tally import Tally  # It loads NumPy.

        return Tally(self.graph, self.feeds)

    def words(self, value: Any) -> str:
        return plain(spell(value, lambda node_id: self.graph[node_id].name)).replace("`", "")


def _result(subject: Subject) -> Any:
    result = subject.run.result
    if result.failure:
        return _FAILURES.get(result.failure.code, "it fails")
    return subject.words(subject.run.values)


def _tokens(subject: Subject) -> list[str]:
    return subject.run.tokens.get(subject.graph.tensor(subject.of), [])


def _is_on_cycle(subject: Subject) -> str:
    components = find_loops(subject.graph).components
    return "yes" if any(subject.node.id in component for component in components) else "no"


def _most_repeats(subject: Subject) -> int:
    patterns = getattr(subject.stage and subject.stage.facts, "patterns", None)
    if patterns is None:
        raise PasslensError("the measure `most-repeats` needs `patterns` as the last pass")
    wanted = set(subject.of.split())
    return max((pattern.count for pattern in patterns if wanted.issubset(pattern.shape.ops)), default=0)


MEASURES: dict[str, Callable[[Subject], Any]] = {
    "result": _result,
    "tokens": lambda subject: subject.words(_tokens(subject)),
    "live-tokens": lambda subject: sum(token != "dead" for token in _tokens(subject)),
    "iterations": lambda subject: subject.run.iterations,
    "frame-instances": lambda subject: subject.run.instances[subject.of],
    "most-open-iterations": lambda subject: subject.run.most_open,
    "messages": lambda subject: subject.run.result.messages.total(),
    "count": lambda subject: Counter(node.op for node in subject.graph.all_nodes())[subject.of],
    "components": lambda subject: len(find_loops(subject.graph).components),
    "on-cycle": _is_on_cycle,
    "loops": lambda subject: len(find_loops(subject.graph).loops),
    "frames": lambda subject: len(frames_of(subject.graph).loops),
    "condition": lambda subject: subject.words(cond_states_of(subject.graph).of[subject.node.id]),
    "control-inputs": lambda subject: subject.words(refs(subject.node.controls)),
    "most-repeats": _most_repeats,
}

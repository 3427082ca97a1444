"""The loops and branches around each node, outermost first."""

from ...graph import Graph, Node
from ...passes.tensorflow.cond_states import ALWAYS, DEAD, Condition, CondState, cond_states_of
from ...passes.tensorflow.frames import Frame, frames_of

NEVER = "never"

Level = Frame | Condition | str
"""A loop, a branch, or NEVER."""


class Nesting:
    def __init__(self, graph: Graph) -> None:
        self.frames, self.states = frames_of(graph), cond_states_of(graph)
        self._loops: dict[Frame, tuple[tuple[Level, ...], CondState]] = {}
        self._paths: dict[tuple[Frame | None, CondState], tuple[Level, ...]] = {}
        for frame in self.frames.loops:
            state = self.states.of[frame.enters[0]]
            self._loops[frame] = (*self._path(frame.parent, state), frame), state

    def around(self, node: Node) -> tuple[Level, ...]:
        return self._path(self.frames.of.get(node.id), self.states.of.get(node.id, ALWAYS))

    def _path(self, frame: Frame | None, state: CondState) -> tuple[Level, ...]:
        """The frame's own path, then the conditions that do not hold for the whole frame."""
        if (frame, state) not in self._paths:
            path, outer = self._loops.get(frame, ((), ALWAYS)) if frame else ((), ALWAYS)
            if state is DEAD:
                added = () if outer is DEAD else (NEVER,)
            else:
                new = (each for each in state.conditions if each.predicate not in outer.branches)
                added = tuple(each for each in new if each.predicate.kind != "liveness")
            self._paths[frame, state] = (*path, *added)
        return self._paths[frame, state]

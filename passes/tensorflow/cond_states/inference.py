"""The one sweep, producers first, that gives each node its CondState."""

from ....dialects.expressions import expression, guard_text
from ....dialects.tensorflow import kinds
from ....graph import CONTROL, SILENT, Edge, Graph, Narrator, Node, Output, limits
from ....graph.node import CONTROL_RESULT
from ....graph.problems import Severity
from ...engine.context import describe_problem
from ..frames import frames_of
from .deduction import Deduction
from .facts import CondStates, control_port
from .flow import REROUTED, Flow, flow_of
from .merges import Choice, decide, overlapping
from .state import ALWAYS, DEAD, Condition, CondState, Predicate, StateTable

IGNORES_DEADNESS = frozenset({"ControlTrigger", CONTROL_RESULT})
Inputs = tuple[tuple[int, CondState], ...]
_MOST_WAYS = 10_000  # A malformed `num_outs` must not exhaust memory.


def infer_cond_states(
    graph: Graph, narrator: Narrator = SILENT, bodies: list[str] | None = None, *, literal: bool = False
) -> CondStates:
    """`literal` asks for TensorFlow's answer even where that is not what runs; see `_literal`."""
    found, table = CondStates(), StateTable(narrator)
    for function in graph.bodies() if bodies is None else bodies:
        with narrator.phase("Find the condition of each node in {}.", function or "the top level"):
            found.flows[function] = Flow(graph, function, literal) if literal else flow_of(graph, function)
            _Inference(graph, narrator, found, table, found.flows[function]).run(literal)
    found.interned = list(table.listed)
    return found


class _Inference:
    def __init__(
        self, graph: Graph, narrator: Narrator, found: CondStates, table: StateTable, flow: Flow
    ) -> None:
        self.graph, self.narrator, self.found, self.table, self.flow = graph, narrator, found, table, flow
        self.shown = narrator.table("CondState of each node", badge="when")
        self.last_join = narrator.table("Last join", key="value")
        self.deduction = Deduction(graph, table, found.on)
        self.loop_states: dict[str, CondState] = {}
        self._decided: dict[Inputs, tuple[CondState, Choice | None]] = {}

    def run(self, literal: bool) -> None:
        states, watched = self.found.of, self.narrator.recording
        for node in self.flow.order:
            op = node.op
            if op in kinds.MERGE and node.id not in self.flow.loop_merges:
                state = self._literal(node, self.merge(node)) if literal else self.merge(node)
            elif op in IGNORES_DEADNESS:
                state = self.loop_around(node)
            elif op in kinds.ENTER:
                state = self.enter(node, self.join_inputs(node))
            else:
                state = self.join_inputs(node)
            states[node.id] = state
            if watched:
                self.shown[node.id] = state
                self.narrate(node, state)
            if op in kinds.ANY_SWITCH and len(node.inputs) == 2:
                self.open_branches(node, state)

    def awaited(self, node: Node) -> tuple[Output, ...]:
        """The inputs that must all be live for an ordinary node to run."""
        sources = self.flow.sources(node)
        return sources if node.op in kinds.MERGE else (*sources, *map(control_port, node.controls))

    def join_inputs(self, node: Node) -> CondState:
        """The hottest loop, so it spells out `on`, and `awaited` for a node with only data inputs."""
        state, of, branch_states = ALWAYS, self.found.of, self.found.branch_states
        for source in self.awaited(node) if node.controls or node.op in REROUTED else node.inputs:
            incoming = branch_states.get(source) or of.get(source.node, ALWAYS)
            if state is ALWAYS:
                state = incoming
            elif incoming is not state and incoming is not ALWAYS:
                joined = self.table.join(state, incoming)
                if joined is DEAD and (predicate := state.conflict(incoming)):
                    self.report_contradiction(node, predicate)
                state = joined
        return state

    def enter(self, enter: Node, own: CondState) -> CondState:
        """A loop runs only if each of its variables arrives, and all that is in it inherits that."""
        name = self.flow.frame_name[enter.id]
        if name not in self.loop_states:
            state = ALWAYS
            for each in self.flow.enters[name]:
                for source in () if each.attr("is_constant", False) else self.awaited(each):
                    state = self.table.join(state, self.found.on(source))
            self.loop_states[name] = state
        return self.table.join(self.loop_states[name], own)

    def loop_around(self, node: Node) -> CondState:
        """The state of the innermost loop that a node is in."""
        frame = frames_of(self.graph).of.get(node.id) if self.loop_states else None
        return self.loop_states.get(frame.name, ALWAYS) if frame and frame.parent else ALWAYS

    def open_branches(self, switch: Node, state: CondState) -> None:
        tested = self.flow.trace(switch.inputs[1])
        if tested in self.flow.loop_tests:
            return
        predicate = Predicate(tested)
        if switch.op in kinds.SWITCH_N:
            predicate = Predicate(tested, "index", min(max(switch.attr("num_outs", 1), 1), _MOST_WAYS))
        self.found.switches[switch.id] = predicate
        limits.NESTING.check(len(state.conditions) + 1, "a conditional")
        settled = self.settled_by_loop(switch, predicate, state)
        if settled is None:
            sides = self.table.split(state, predicate)
        else:
            sides = [state if port == settled else DEAD for port in range(predicate.ways)]
        for port, side in enumerate(sides):
            self.found.branch_states[switch.out(port)] = side
        if predicate in state.branches or settled is not None:
            template = "{} tests {}, which its own state already decides, so its other outputs are dead."
            self.narrator.step(template, switch, self.tested(predicate), kind="redundant")
        elif self.narrator.recording and state is not DEAD:
            template = "{} tests {}, so its outputs carry, in order: {}."
            carried = [self.described(side, lead="") for side in sides]
            self.narrator.step(template, switch, self.tested(predicate), carried, kind="switch")

    def settled_by_loop(self, switch: Node, predicate: Predicate, state: CondState) -> int | None:
        """The way that a lone Switch in a loop goes, if it tests a copy of a condition around the loop.

        Gradients add such Switches, and nothing merges their outputs again.
        """
        if not (state.conditions and self.loop_states) or predicate.tensor in self.flow.pivoted:
            return None
        around, meaning = self.loop_around(switch), self.deduction.meaning
        settled = next((b for p, b in around.conditions if meaning(p) == meaning(predicate)), None)
        if settled is not None:
            self.found.settled[switch.id] = settled
        return settled

    def merge(self, merge: Node) -> CondState:
        """Control inputs are awaited, but their deadness is ignored, so they add no condition."""
        states = enumerate(map(self.found.on, merge.inputs))
        live = {slot: state for slot, state in states if state is not DEAD}
        if not live:
            return DEAD
        common, choice = self.decided(tuple(live.items()))
        if choice:
            self.found.merges[merge.id] = choice
            return common
        if deduced := self.deduction.choose(live):
            self.found.merges[merge.id], state = deduced
            return state
        if self.flow.has_unpaired_recv:  # The conditions were decided in another partition.
            return common
        self.report_merge(merge, live, common)
        if common in live.values():
            return common
        limits.NESTING.check(len(common.conditions) + 1, "a conditional")
        return self.table.extend(common, Condition(Predicate(merge.out(), "liveness"), kinds.TRUE_PORT))

    def decided(self, live: Inputs) -> tuple[CondState, Choice | None]:
        """Remembered, since all the Merges of one `if` have the same inputs as far as states go."""
        if live not in self._decided:
            common = self.table.common([state for _, state in live])
            self._decided[live] = common, decide(dict(live), common)
        return self._decided[live]

    def _literal(self, merge: Node, state: CondState) -> CondState:
        """TensorFlow lists a Merge that it bypasses as dead, and joins control inputs like data."""
        if self.found.is_redundant(merge.id) and len(merge.inputs) > 1:
            self.found.branch_states.update(dict.fromkeys(map(merge.out, (0, 1, CONTROL)), state))
            return DEAD
        for control in map(self.found.on, map(control_port, merge.controls)):
            state = control if state is ALWAYS else self.table.common([state, control])
        return state

    def narrate(self, node: Node, state: CondState) -> None:
        step, on = self.narrator.step, self.found.on
        is_choice = node.op in kinds.MERGE and node.id not in self.flow.loop_merges
        sources = node.inputs if is_choice else self.awaited(node)
        # The join is shown on the first two inputs that differ.
        operands = sorted({on(s): s for s in reversed(sources)}.values(), key=sources.index)[:2]
        self.last_join.clear()
        if len(operands) == 2 and node.op not in IGNORES_DEADNESS:
            left, right = operands
            self.last_join.update({"left": on(left), "right": on(right), "result": state})
        if choice := self.found.merges.get(node.id):
            if choice.predicate:
                template = "The inputs of {} cover every outcome of {}, so that condition ends and it is {}."
                step(
                    template,
                    node,
                    self.tested(choice.predicate),
                    self.described(state),
                    node.in_edges(),
                    kind="merge",
                )
            else:
                template = "Only {} can reach {} alive, so the Merge is redundant, and it is {}."
                step(template, node.inputs[min(choice.paths)], node, self.described(state), kind="redundant")
        elif node.op in IGNORES_DEADNESS:
            step(
                "{} fires even when its inputs are dead, so it is {}.",
                node,
                self.described(state),
                kind="visit",
            )
        elif self.last_join:
            template = "{} is {} and {} is {}, so {} is {}."
            left, right = ((source, self.described(on(source))) for source in operands)
            step(template, *left, *right, node, self.described(state), node.in_edges(), kind="join")
        elif node.op in kinds.ENTER:
            step("{} is {}, as is the loop that it enters.", node, self.described(state), kind="visit")
        elif sources and sources[0] in self.found.branch_states:
            template = "{} is {}, because it reads output {} of the Switch {}."
            switch, port = sources[0]
            step(
                template, node, self.described(state), port, self.graph[switch], node.in_edges(), kind="visit"
            )
        elif sources:
            step("{} is {}, because {} is.", node, self.described(state), sources[0], kind="visit")
        else:
            step("{} has no inputs, so it is {}.", node, self.described(state), kind="visit")

    def described(self, state: CondState, quote: str = "", lead: str = "live only when ") -> "_Spelled":
        """A state as it reads after `is`. It is spelled now, since a pass may go on to edit the graph."""
        template, *conditions = state.words()
        spelled = (each if isinstance(each, str) else self.as_code(each, quote) for each in conditions)
        return _Spelled((lead if state.conditions else "") + template, *spelled)

    def as_code(self, condition: Condition, quote: str = "") -> object:
        """A predicate that is only a name stays a link to its node."""
        tensor, kind, ways = condition.predicate
        if kind == "liveness" or expression(self.graph, tensor) == self.graph[tensor.node].name:
            return condition
        text = guard_text(self.graph, tensor, condition.branch, ways if kind == "index" else None)
        return f"{quote}({text}){quote}" if " or " in text else f"{quote}{text}{quote}"

    def tested(self, predicate: Predicate) -> object:
        text = expression(self.graph, predicate.tensor) if self.narrator.recording else ""
        return predicate if text in ("", self.graph[predicate.tensor.node].name) else text

    def report_contradiction(self, node: Node, predicate: Predicate) -> None:
        sides: dict[int | None, Edge] = {}
        for edge in node.in_edges():
            sides.setdefault(self.found.on(edge.source).branches.get(predicate), edge)
        sides.pop(None, None)
        edges = list(sides.values())[:2]
        if len(edges) == 2:
            template = "{} can never run: {} is {}, but {} is {}."
            self.fault("error", "contradictory-conditions", template, node, edges, [predicate])

    def report_merge(self, merge: Node, live: dict[int, CondState], common: CondState) -> None:
        pair = overlapping(live)
        slots = pair or list(live)[:2]
        edges = [merge.in_edges()[slot] for slot in slots]
        open_predicates = [p for slot in slots for p in live[slot].branches if p not in common.branches]
        if pair:
            template = "{} can get two live inputs, and then timing picks its value: {} is {}, and {} is {}."
            self.fault("warning", "merge-of-live-inputs", template, merge, edges, open_predicates)
        else:
            template = "{} can be dead, since its inputs do not cover every case: {} is {}, and {} is {}."
            self.fault("note", "merge-can-be-dead", template, merge, edges, open_predicates)

    def fault(
        self,
        severity: Severity,
        code: str,
        template: str,
        node: Node,
        edges: list[Edge],
        blamed: list[Predicate],
    ) -> None:
        """Report two inputs of `node`, with the paths by which their conditions reach it."""
        on, args, paths = self.found.on, [], []
        for edge in edges:
            args += [edge.source, self.described(on(edge.source), "`")]
            predicate = next((p for p in blamed if p in on(edge.source).branches), None)
            paths += self.found.path_to(self.graph, edge, predicate) if predicate else [edge]
        self.found.problems.append(describe_problem(self.graph, severity, code, template, node, *args, paths))
        self.narrator.step(template, node, *args, paths, kind="problem")


class _Spelled:
    def __init__(self, *words: object) -> None:
        self._words = words

    def words(self) -> tuple[object, ...]:
        return self._words

"""A second look at a Merge whose inputs form no decision tree as written, using what predicates are made of.

1. A value that is passed on by Identity, Switch and constant Enter nodes stays the same value. Gradients
   taken inside a loop test such copies of the conditions around that loop.
2. `k == 0`, ..., `k == n - 1`, for a random integer k below n, exclude each other and cover every case.
   Image pipelines pick a distortion this way.
3. The same stateless op on the same inputs gives the same value, as when a test is written out twice.
"""

import math
from collections.abc import Callable, Hashable, Mapping

from ....dialects.effects import is_stateful
from ....dialects.ports import output_type
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output, PasslensError
from ....graph.reach import follow
from ....graph.values import Tensor
from .flow import VARIABLES, fed_nodes
from .merges import Choice, Path, decide
from .state import ALWAYS, DEAD, Condition, CondState, Predicate, StateTable

_NOT_COMPUTED = kinds.CONTROL_FLOW | kinds.PLACEHOLDER | kinds.FUNCTIONAL
_LARGEST_CONSTANT = 1024


class Deduction:
    def __init__(self, graph: Graph, table: StateTable, state_on: Callable[[Output], CondState]) -> None:
        self.graph, self.table, self.state_on = graph, table, state_on
        self._origins: dict[Output, Output] = {}
        self._twins: dict[int, int] = {}
        """The first node that computes the same, once a Merge has made it worth looking."""
        self._computations: dict[Hashable, int] = {}

    def choose(self, inputs: Mapping[int, CondState]) -> tuple[Choice, CondState] | None:
        """The choice that a Merge with these live inputs makes, and its state."""
        if chosen := self._choose(inputs):
            return chosen
        for predicate in (predicate for state in inputs.values() for predicate in state.branches):
            self._find_twins(self.origin(predicate.tensor).node)
        return self._choose(inputs)

    def _choose(self, inputs: Mapping[int, CondState]) -> tuple[Choice, CondState] | None:
        possible = {slot: state for slot, state in inputs.items() if self.is_possible(state)}
        if not possible:
            return None
        common = self.table.common(list(possible.values()))
        choice = decide(self.respelled(possible, common), common) or self.random_selector(possible, common)
        return choice and (choice._replace(is_deduced=True), common)

    def origin(self, tensor: Output) -> Output:
        return follow(tensor, self._copied_from, self._origins)

    def _copied_from(self, tensor: Output) -> Output | None:
        node = self.graph[tensor.node]
        is_copy = node.op in ("Identity", "Switch") or (
            node.op == "Enter" and node.attr("is_constant", False)
        )
        if is_copy and node.inputs and self.graph[node.inputs[0].node].op not in VARIABLES:
            return node.inputs[0]
        return None

    def meaning(self, predicate: Predicate) -> Predicate:
        return predicate._replace(tensor=self._value_of(predicate.tensor))

    def _value_of(self, tensor: Output) -> Output:
        origin = self.origin(tensor)
        return Output(self._twins.get(origin.node, origin.node), origin.port)

    def _find_twins(self, start: int) -> None:
        """Value numbering, inputs first. A node is its own twin until its inputs have theirs."""
        graph, twins, fed = self.graph, self._twins, fed_nodes(self.graph)
        pending = [(start, False)]
        while pending:
            node_id, has_inputs = pending.pop()
            node = graph[node_id]
            if has_inputs:
                key = (node.op, tuple(map(self._value_of, node.inputs)), node.attrs.spelling())
                twins[node_id] = self._computations.setdefault(key, node_id)
            elif node_id not in twins:
                twins[node_id] = node_id
                if node_id not in fed and self._is_a_function_of_its_inputs(node):
                    pending += [(node_id, True), *((self.origin(each).node, False) for each in node.inputs)]

    def _is_a_function_of_its_inputs(self, node: Node) -> bool:
        graph = self.graph
        if node.op in kinds.CONST:
            value = node.attrs.get("value")
            return isinstance(value, Tensor) and math.prod(value.shape.dims or ()) <= _LARGEST_CONSTANT
        is_plain = bool(node.inputs) and node.op not in _NOT_COMPUTED and not is_stateful(graph, node)
        return is_plain and not any(self._may_change(each) for each in node.inputs)

    def _may_change(self, tensor: Output) -> bool:
        """A reference variable and its reads share one buffer, which a write between two readers alters."""
        node = self.graph[self.origin(tensor).node]
        return any(output_type(self.graph, each).is_ref for each in (tensor, node.out(), *node.inputs[:1]))

    def is_possible(self, state: CondState) -> bool:
        taken: dict[Predicate, int] = {}
        return all(taken.setdefault(self.meaning(p), branch) == branch for p, branch in state.conditions)

    def respelled(self, inputs: Mapping[int, CondState], common: CondState) -> dict[int, CondState]:
        """The states, with one predicate standing for all copies of a value, if it is live at the Merge."""
        chosen = {self.meaning(predicate): predicate for predicate in common.branches}
        for state in inputs.values():
            for predicate in state.branches:
                if common.implies(self.state_on(predicate.tensor)):
                    chosen.setdefault(self.meaning(predicate), predicate)
        states = dict.fromkeys(inputs, ALWAYS)
        for slot, state in inputs.items():
            for predicate, branch in (*common.conditions, *state.conditions):
                if predicate not in common.branches:
                    predicate = chosen.get(self.meaning(predicate), predicate)
                states[slot] = self.table.extend(states[slot], Condition(predicate, branch))
        return {slot: state for slot, state in states.items() if state is not DEAD}

    def random_selector(self, inputs: Mapping[int, CondState], common: CondState) -> Choice | None:
        tests: dict[int, Condition] = {}
        selectors, values = set(), []
        for slot, state in inputs.items():
            own = [each for each in state.conditions if each.predicate not in common.branches]
            if len(own) != 1 or own[0].label != "then":
                return None
            tests[slot], tested = own[0], own[0].predicate.tensor
            equal = self.graph[self.origin(tested).node]
            if equal.op != "Equal" or len(equal.inputs) != 2 or not common.implies(self.state_on(tested)):
                return None
            selectors.add(self.origin(equal.inputs[0]))
            values.append(self.integer(equal.inputs[1]))
        random = self.graph[selectors.pop().node]
        if selectors or random.op != "RandomUniformInt" or len(random.inputs) != 3:
            return None
        low, high = map(self.integer, random.inputs[1:])
        if low is None or high != low + len(values) or set(values) != set(range(low, low + len(values))):
            return None
        paths: dict[int, Path] = {}
        failed: Path = ()
        for slot, test in tests.items():
            paths[slot] = (*failed, test) if len(paths) < len(tests) - 1 else failed
            failed = (*failed, Condition(test.predicate, kinds.FALSE_PORT))
        return Choice(paths)

    def integer(self, tensor: Output) -> int | None:
        from ....graph.tensors import to_array

        node = self.graph[self.origin(tensor).node]
        value = node.attrs.get("value") if node.op in kinds.CONST else None
        if not isinstance(value, Tensor) or value.shape.dims != ():
            return None
        try:
            number = to_array(value).item()
        except PasslensError:
            return None
        return number if type(number) is int else None

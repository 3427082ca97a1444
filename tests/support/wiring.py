"""Random control flow wired by hand, in shapes that `tf.cond` and `tf.while_loop` never make.

Every graph is valid and has no race, so any one fetch has one right value and one right set of updates.
"""

import random
from typing import NamedTuple

from passlens.graph import Graph, Output
from passlens.graph.dtypes import BOOL, INT32, RESOURCE
from passlens.graph.tensors import from_array
from passlens.graph.values import Shape

INT = {"T": INT32}
DEAD = None


class Value(NamedTuple):
    tensor: Output
    state: frozenset | None
    """(test, branch) pairs."""


class Test(NamedTuple):
    tensor: Output
    state: frozenset
    ways: int | None
    """None for a boolean."""


class Wiring(NamedTuple):
    graph: Graph
    outputs: list[str]
    counters: list[str]
    """The tensors that read each variable."""
    runs: list[dict]


def compatible(*states):
    union = frozenset().union(*states)
    return union if len(dict(union)) == len(union) else DEAD


class Scope:
    """The root frame, or the body of a loop."""

    def __init__(self, maker, values, outer=None, enter=None):
        self.maker, self.rng, self.add = maker, maker.rng, maker.add
        self.values, self.outer, self.enter = values, outer, enter
        self.anchor = values[0].tensor.node
        self.tests, self.dead, self.nodes, self.effects = [], [], [], []

    def bring(self, variable):
        """A variable's handle or reference, in this frame."""
        return self.enter(self.outer.bring(variable), *variable[1:]) if self.outer else variable[0]

    def constant(self, number, controls=()):
        attrs = {"dtype": INT32, "value": from_array(number, INT32)}
        return self.add("Const", [], [*controls, *([self.anchor] if self.outer else [])], attrs).out()

    def pick(self, state=frozenset(), within=False):
        fits = [
            v for v in self.values if (v.state <= state if within else compatible(v.state, state) is not DEAD)
        ]
        return self.rng.choice(fits[-4:] if self.rng.random() < 0.6 else fits)

    def awaited(self, state):
        """Perhaps a control input that leaves `state` as it is."""
        fits = [node for node, needs in self.nodes if needs <= state]
        return [self.rng.choice(fits)] if fits and self.rng.random() < 0.2 else []

    def emit(self, op, inputs, state, attrs=INT, controls=()):
        node = self.add(op, inputs, [*controls, *self.awaited(state)], attrs)
        self.nodes.append((node.id, state))
        return node

    def switch(self, value, test, branch, op="Switch", attrs=INT):
        state, tested = value.state | test.state, test.tensor
        if test.ways:
            op, attrs = "_SwitchN", {**attrs, "num_outs": test.ways}
        elif self.rng.random() < 0.2:
            tested = self.emit("Identity", [tested], test.state, {"T": BOOL}).out()
        node = self.emit(op, [value.tensor, tested], state, attrs)
        if (test, branch) in state and op != "RefSwitch" and attrs == INT:
            self.dead.append(node.out(1 - branch))
        return Value(node.out(branch), state | {(test, branch)})

    def value_in(self, state):
        """A value that is live just when `state` holds."""
        value = self.pick(state, within=True)
        conditions = sorted(state)
        self.rng.shuffle(conditions)
        for test, branch in conditions:
            if (test, branch) not in value.state or self.rng.random() < 0.1:
                value = self.switch(value, test, branch)
        if self.rng.random() < 0.2:
            pivot = self.emit("Identity", [value.tensor], state)
            value = Value(self.constant(self.rng.randint(0, 9), [pivot.id]), state)
        if self.rng.random() < 0.6:
            value = self.combine(value, self.pick(state, within=True))
        return value

    def combine(self, left, right):
        state = left.state | right.state
        op = self.rng.choice(["AddV2", "Sub", "Maximum"])
        self.values.append(Value(self.emit(op, [left.tensor, right.tensor], state).out(), state))
        return self.values[-1]

    def test_under(self, state):
        fits = [t for t in self.tests if t.state <= state and t not in dict(state)]
        if fits and self.rng.random() < 0.6:
            return self.rng.choice(fits)
        value = self.pick(state, within=True)
        rest = self.add("FloorMod", [value.tensor, self.constant(4)], [], INT).out()
        if self.maker.switch_n and self.rng.random() < 0.15:
            self.tests.append(Test(rest, value.state, 3))
        else:
            self.tests.append(
                Test(self.add("Less", [rest, self.constant(2)], [], INT).out(), value.state, None)
            )
        return self.tests[-1]

    def some_state(self):
        state = self.pick().state if self.rng.random() < 0.6 else frozenset()
        if len(state) < 3 and self.rng.random() < 0.4:
            test = self.test_under(state)
            state |= {(test, self.rng.randrange(test.ways or 2))}
        return state

    def merge(self):
        rng, state = self.rng, self.some_state()
        leaves = [state]
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            leaf = leaves.pop(rng.randrange(len(leaves)))
            test = self.test_under(leaf)
            leaves += [leaf | {(test, branch)} for branch in range(test.ways or 2)]
        inputs = [self.value_in(leaf).tensor for leaf in leaves]
        if self.dead and rng.random() < 0.3:
            inputs.append(self.add("Neg", [rng.choice(self.dead)], [], INT).out())
        rng.shuffle(inputs)
        controls = [rng.choice(self.nodes)[0]] if rng.random() < 0.25 else []
        node = self.emit("Merge", inputs, state, {**INT, "N": len(inputs)}, controls)
        self.values += [Value(node.out(port), state) for port in range(1 + (rng.random() < 0.2))]

    def update(self):
        state = self.some_state()
        variable = self.maker.variable()
        target, amount = Value(self.bring(variable), frozenset()), self.value_in(state)
        for test, branch in sorted(state) if self.rng.random() < 0.6 else ():
            if not test.ways:
                target = self.switch(target, test, branch, f"{variable[2]}Switch", {"T": variable[1]})
        if variable[1] == RESOURCE:
            node = self.emit("AssignAddVariableOp", [target.tensor, amount.tensor], state, {"dtype": INT32})
        else:
            node = self.emit("AssignAdd", [target.tensor, amount.tensor], state)
        self.effects.append(node.id)

    def trigger(self):
        if self.nodes:
            awaited = [node for node, _ in self.rng.sample(self.nodes, min(3, len(self.nodes)))]
            node = self.add("ControlTrigger", [], awaited, {})
            value = self.pick()
            self.values.append(
                Value(self.emit("Neg", [value.tensor], value.state, INT, [node.id]).out(), value.state)
            )

    def loop(self, depth):
        rng, add, state = self.rng, self.add, self.some_state()
        frame = {
            "frame_name": f"frame{self.maker.graph.fresh_id()}",
            "parallel_iterations": rng.choice([1, 10]),
        }

        def enter(tensor, dtype=INT32, ref="", is_constant=True):
            attrs = {**frame, "T": dtype, "is_constant": is_constant}
            return add(f"{ref}Enter", [tensor], self.awaited(state), attrs).out()

        trips = add("FloorMod", [self.value_in(state).tensor, self.constant(3)], [], INT).out()
        starts = [trips, *(self.value_in(state).tensor for _ in range(rng.randint(1, 2)))]
        merges = [add("Merge", [enter(s, is_constant=False)] * 2, [], {**INT, "N": 2}) for s in starts]
        head = Scope(self.maker, [Value(merge.out(), frozenset()) for merge in merges], self, enter)
        head.fill(rng.choice([0, 0, 2]), depth + 2)
        in_head = head.value_in(frozenset()).tensor
        go = add("Greater", [merges[0].out(), head.constant(0)], head.finished(), INT)
        go = add("LoopCond", [go.out()], [], {}).out()
        switches = [add("Switch", [merge.out(), go], [], INT) for merge in merges]
        pivots = [add("Identity", [switch.out(1)], [], INT).out() for switch in switches]
        extras = [enter(self.pick(state, within=True).tensor), *([in_head] if rng.random() < 0.3 else [])]
        pivots += [add("Identity", [extra], [pivots[0].node], INT).out() for extra in extras]
        body = Scope(self.maker, [Value(pivot, frozenset()) for pivot in pivots], self, enter)
        body.fill(rng.randint(0, 4), depth + 1)
        nexts = [add("Sub", [pivots[0], body.constant(1)], [], INT).out()]
        nexts += [body.value_in(frozenset()).tensor for _ in merges[1:]]
        for merge, value in zip(merges, nexts, strict=True):
            # The counter waits for every update and result, so that each Exit needs the whole loop.
            controls = [*body.finished(), *(v.node for v in nexts[1:])] if merge is merges[0] else []
            self.maker.graph.set_input(merge, 1, add("NextIteration", [value], controls, INT).out())
        for switch in switches[1:]:
            last = switch.out(0)
            if rng.random() < 0.15:
                last = add("AddV2", [last, merges[0].out()], [], INT).out()
            self.values.append(Value(add("Exit", [last], [], INT).out(), state))
            self.nodes.append((self.values[-1].tensor.node, state))
            self.effects.append(self.values[-1].tensor.node)

    def finished(self):
        return [self.add("ControlTrigger", [], self.effects, {}).id] if self.effects else []

    def fill(self, statements, depth):
        for _ in range(statements):
            kind = self.rng.choice(["merge"] * 4 + ["update", "update", "trigger", "mix", "mix", "loop"])
            if kind == "mix":
                left = self.value_in(self.some_state())
                self.combine(left, self.pick(left.state))
            elif kind != "loop":
                getattr(self, kind)()
            elif depth < 2:
                self.loop(depth)


class Maker:
    def __init__(self, seed, switch_n):
        self.rng, self.graph, self.switch_n = random.Random(seed), Graph(), switch_n
        self.initializers, self.counters = [], []

    def add(self, op, inputs, controls, attrs, name=None):
        return self.graph.add(name or op.strip("_").lower(), op, inputs, dict.fromkeys(controls), attrs=attrs)

    def variable(self):
        """(tensor, its type, the prefix of the ops that pass it on)."""
        zero = self.add("Const", [], [], {"dtype": INT32, "value": from_array(0, INT32)}).out()
        name, attrs = f"v{len(self.counters)}", {"dtype": INT32, "shape": Shape(())}
        self.counters.append(f"{name}/read:0")
        if self.rng.random() < 0.5:
            node = self.add("VariableV2", [], [], attrs, name).out()
            self.initializers.append(self.add("Assign", [node, zero], [], INT).id)
            self.add("Identity", [node], [], INT, f"{name}/read")
            return node, INT32, "Ref"
        node = self.add("VarHandleOp", [], [], {**attrs, "shared_name": name}, name).out()
        self.initializers.append(self.add("AssignVariableOp", [node, zero], [], {"dtype": INT32}).id)
        self.add("ReadVariableOp", [node], [], {"dtype": INT32}, f"{name}/read")
        return node, RESOURCE, ""


def random_wiring(seed, statements=8, switch_n=True):
    """Run `init` first. The `outputs` are tensors, some of which can be dead, and `^targets`."""
    maker = Maker(seed, switch_n)
    rng, graph = maker.rng, maker.graph
    inputs = [maker.add("Placeholder", [], [], {"dtype": INT32}, name) for name in "abc"]
    scope = Scope(maker, [Value(node.out(), frozenset()) for node in inputs])
    scope.fill(statements, 0)
    chosen = [scope.values[-1], *rng.choices(scope.values, k=3)]
    outputs = [maker.add("Identity", [value.tensor], [], INT, "out").name + ":0" for value in chosen]
    outputs += [f"^{maker.add('NoOp', [], [node], {}, 'target').name}" for node in scope.effects[:2]]
    maker.add("NoOp", [], maker.initializers, {}, "init")
    runs = [{f"{name}:0": rng.randint(0, 11) for name in "abc"} for _ in range(4)]
    return Wiring(graph.fork(), outputs, maker.counters, runs)

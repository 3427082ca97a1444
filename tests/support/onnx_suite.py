"""ONNX's own backend tests, and seeded random programs of nested If, Loop and Scan."""

import random
import warnings
from functools import cache
from itertools import count

import onnx


@cache
def backend_cases():
    """Collecting them takes many seconds, so every test shares one list."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        return collect_testcases(None)


def random_model(seed):
    """Takes `x` and `y` (float[3]), `rows` (float[4,3]) and `n` (int64), and gives `out` (float[3])."""
    program = _Program(random.Random(seed))
    lines, value = program.block(["x", "y"], 3)
    return onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 18]>
        main (float[3] x, float[3] y, float[4,3] rows, int64 n) => (float[3] out)
        <int64[1] first = {{0}}, float limit = {{0.5}}, bool yes = {{1}}>
        {{ {lines} out = Identity({value}) }}""")


class _Program:
    def __init__(self, choices):
        self.choices, self.names = choices, (f"v{number}" for number in count())

    def block(self, visible, depth):
        """Its lines, and a value of its own that depends on all of them."""
        visible, lines = list(visible), []
        for _ in range(self.choices.randint(1, 2)):
            statement = self.choices.choice([self.branch, self.loop, self.scan]) if depth else self.plain
            name, total = next(self.names), next(self.names)
            lines += [statement(name, visible, depth - 1), f"{total} = Sub({name}, {visible[-1]})"]
            visible.append(total)
        return "\n".join(lines), visible[-1]

    def plain(self, name, visible, depth):
        a, b = self.choices.choices(visible, k=2)
        return f"{name}_ = {self.choices.choice(['Add', 'Mul', 'Max'])}({a}, {b})\n{name} = Sin({name}_)"

    def test(self, name, value):
        return f"{name}_sum = ReduceSum<keepdims=0>({value})\n{name} = Less({name}_sum, limit)"

    def branch(self, name, visible, depth):
        arms = [(role, *self.block(visible, depth)) for role in ("then", "else")]
        graphs = ", ".join(f"{role}_branch = g () => (float[3] {v}) {{ {lines} }}" for role, lines, v in arms)
        return f"{self.test(f'{name}_p', self.choices.choice(visible))}\n{name} = If({name}_p) <{graphs}>"

    def loop(self, name, visible, depth):
        """It may end early, reads its trip's number, and stacks a result."""
        lines, value = self.block([*visible, f"{name}_x"], depth)
        goes_on = self.choices.choice([self.test(f"{name}_go", value), f"{name}_go = Identity({name}_c)"])
        return f"""{name}_last, {name}_all = Loop(n, yes, {self.choices.choice(visible)}) <body = g
            (int64 {name}_i, bool {name}_c, float[3] {name}_x)
            => (bool {name}_go, float[3] {value}, float[3] {name}_row) {{
                {lines} {goes_on} {name}_f = Cast<to=1>({name}_i) {name}_row = Mul({value}, {name}_f) }}>
            {name}_total = ReduceSum<keepdims=0>({name}_all, first) {name} = Add({name}_last, {name}_total)"""

    def scan(self, name, visible, depth):
        lines, value = self.block([*visible, f"{name}_row", f"{name}_x"], min(depth, 1))
        reads, writes, axis = (self.choices.randint(0, 1) for _ in range(3))
        return f"""{name}_last, {name}_all = Scan({self.choices.choice(visible)}, rows) <num_scan_inputs = 1,
            scan_input_directions = [{reads}], scan_output_directions = [{writes}],
            scan_output_axes = [{axis}],
            body = g (float[3] {name}_x, float[3] {name}_row) => (float[3] {value}, float[3] {name}_y) {{
                {lines} {name}_y = Add({value}, {name}_row) }}>
            {name}_one = Gather<axis={axis}>({name}_all, first)
            {name}_flat = ReduceSum<keepdims=0>({name}_one)
            {name} = Add({name}_last, {name}_flat)"""

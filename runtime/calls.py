"""Branches, loops and calls, as `Dialect.control` describes them.

Each is a generator that yields the calls it needs and receives their results. A call runs under the caller's
own scheduler, so nothing recurses. The caller waits, which keeps its iteration open, and fires again when
the function has ended.
"""

from collections.abc import Generator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, cast

import numpy as np

from ..dialects import dialect_of
from ..dialects.ports import known_shape, output_type
from ..graph import Output, limits
from ..graph.control import Branch, Call, Loop, Scanned, Stacked
from ..graph.tensors import numpy_type
from .branching import branch_index, is_true, truthiness
from .executor import Executor
from .faults import Fault, invalid
from .kernels import TooLarge, make_room
from .opaque import opaque_outputs
from .plan import function_plan
from .state import State
from .tokens import Activation, Task
from .values import ABSENT, DEAD, Opaque, Value, dereferenced, is_array


class Request(NamedTuple):
    function: str
    arguments: Sequence[Value]
    role: str = ""
    """Why it is called: an arm's role, or `test` or `body` in a loop that has both."""
    trip: int | None = None


Program = Generator[Request, Sequence[Value], Sequence[Value]]
Inputs = Mapping[Output, Value]


class Suspended(NamedTuple):
    program: Program
    callee: Activation
    role: str


def call(executor: Executor, task: Task) -> None:
    state = executor.state
    if task.resume:
        program, results = task.resume.program, _results(task, task.resume.callee)
    else:
        program, results = _program(state, task), None
    try:
        wanted = next(program) if results is None else program.send(results)
    except StopIteration as end:
        task.resume = None
        executor.complete(task, end.value)
        return
    node, tag = task.actor.node, task.iteration.tag
    limits.NESTING.check(len(tag) + 1, f"the call at `{node.name}`")
    _check_signature(state, task, wanted)
    plan = function_plan(state.graph, wanted.function, task.actor.is_inlined)
    callee = executor.activate(plan, wanted.arguments, (*tag, (node.name, wanted.trip)), task)
    task.resume = Suspended(program, callee, wanted.role)


def _program(state: State, task: Task) -> Program:
    control = task.actor.control
    inputs = dict(zip(task.actor.node.inputs, map(dereferenced, task.inputs), strict=True))
    if isinstance(control, Branch):
        return _branch(state, task, control, inputs)
    if isinstance(control, Loop):
        return (_batch_of_loops if control.is_batched else _loop)(state, task, control, inputs)
    return _call(state, task, control, inputs) if control else _trial_calls(state, task)


def _check_signature(state: State, task: Task, wanted: Request) -> None:
    node, name = task.actor.node, wanted.function
    function = state.graph.functions.get(name)
    if function is None:
        raise invalid(f"`{node.name}` calls the function ‘{name}’, which the graph does not have.", node)
    if len(function.arguments) != len(wanted.arguments):
        counts = f"{len(wanted.arguments)} arguments to ‘{name}’, which takes {len(function.arguments)}"
        raise invalid(f"`{node.name}` passes {counts}.", node)


def _results(task: Task, callee: Activation) -> list[Value]:
    for actor, value in zip(callee.plan.results, callee.results, strict=True):
        if value is None or value is DEAD:
            caller, what = task.actor.node, "is dead" if value is DEAD else "never arrived"
            message = f"Result `{actor.node.name}` of the function that `{caller.name}` calls {what}."
            raise Fault("dead-fetch" if value is DEAD else "never-fired", message, actor.node, caller)
    return callee.results


def _nothing_to_branch_on(task: Task) -> Fault:
    return invalid(f"`{task.actor.node.name}` has nothing to branch on.", task.actor.node)


def _call(state: State, task: Task, control: Call, inputs: Inputs) -> Program:
    operands = [inputs[each] for each in control.operands]
    if control.function and control.function not in state.graph.functions:
        return opaque_outputs(state, task, operands)  # Dumps often leave the library out.
    if control.function and dialect_of(state.graph).omits_arguments:
        operands += [ABSENT] * (len(state.graph.functions[control.function].arguments) - len(operands))
    return (yield Request(control.function, operands))


def _branch(state: State, task: Task, control: Branch, inputs: Inputs) -> Program:
    if control.selector is None:
        raise _nothing_to_branch_on(task)
    if not control.arms:
        raise invalid(f"`{task.actor.node.name}` has no branches.", task.actor.node)
    selector = inputs[control.selector]
    if control.is_indexed:
        taken = branch_index(state, task, selector, len(control.arms))
    else:
        taken = is_true(state, task, _truth(state, selector))
    state.covered.add((task.actor.site, taken))
    arm = control.arms[taken]
    return (yield Request(arm.function, [inputs[each] for each in arm.operands], arm.role))


def _truth(state: State, value: Value) -> Value:
    is_single = is_array(value) and value.size == 1 and not dialect_of(state.graph).tests_by_shape
    return truthiness(value.reshape(()) if is_single else value)


def _loop(state: State, task: Task, loop: Loop, inputs: Inputs) -> Program:
    variables = (*loop.carried, loop.condition) if loop.condition else loop.carried
    arguments = {
        each.argument: np.True_ if each.initial is None else inputs[each.initial] for each in variables
    }
    arguments.update((each.argument, inputs[each.value]) for each in loop.captured)
    bounds = [_length(task, inputs[each.value], each) for each in loop.scanned]
    if len({bound for bound in bounds if type(bound) is int}) > 1:
        state.fail(task, "the values that it scans differ in length")
    if loop.trip_count is not None:
        bounds.append(_trip_count(task, inputs[loop.trip_count]))
    collected: list[list[Value]] = [[] for _ in loop.stacked]
    results_needed = 1 + max((each.result for each in (*variables, *loop.stacked)), default=-1)

    for trip in count():
        goes_on = all(is_true(state, task, _is_below(trip, bound), trip) for bound in bounds)
        if goes_on and loop.condition and loop.condition.initial is not None:
            goes_on = is_true(state, task, _truth(state, arguments[loop.condition.argument]), trip)
        if goes_on:
            if loop.counter is not None:
                arguments[loop.counter] = _counter(state, loop, trip)
            for each in loop.scanned:
                arguments[each.argument] = _slice(inputs[each.value], each, trip)
        in_order = [arguments[position] for position in sorted(arguments)]
        if goes_on and loop.test is not None:
            answers = yield Request(loop.test, in_order, "test", trip)
            if not answers:
                raise _nothing_to_branch_on(task)
            goes_on = is_true(state, task, _truth(state, answers[0]), trip)
        state.covered.add((task.actor.site, goes_on))
        if not goes_on:
            break
        results = yield Request(loop.body, in_order, "" if loop.test is None else "body", trip)
        if len(results) != results_needed:
            counts = f"{results_needed} results of ‘{loop.body}’, which gives {len(results)}"
            raise invalid(f"`{task.actor.node.name}` needs {counts}.", task.actor.node)
        for each in variables:
            arguments[each.argument] = results[each.result]
        for each, slices in zip(loop.stacked, collected, strict=True):
            slices.append(results[each.result])

    outputs = {each.output: arguments[each.argument] for each in variables if each.output is not None}
    for each, slices in zip(loop.stacked, collected, strict=True):
        outputs[each.output] = _stack(state, task, loop, each, slices)
    return [outputs[port] for port in sorted(outputs)]


def _batch_of_loops(state: State, task: Task, loop: Loop, inputs: Inputs) -> Program:
    """One loop for each row of the operands. Stacked results are padded to the length of what is scanned."""
    batched: dict[Output, Value] = {}

    def by_row(operand: Output) -> Output:
        """A key for this one use, since the same value may also be captured whole, or cut short."""
        key = Output(-1, len(batched))
        batched[key] = inputs[operand]
        return key

    loop = loop._replace(
        carried=tuple(each._replace(initial=each.initial and by_row(each.initial)) for each in loop.carried),
        scanned=tuple(each._replace(value=by_row(each.value)) for each in loop.scanned),
        trip_count=loop.trip_count and by_row(loop.trip_count),
    )
    if not all(is_array(value) and value.ndim and len(value) for value in batched.values()):
        return opaque_outputs(state, task, list(inputs.values()))
    if len(sizes := {len(value) for value in batched.values()}) != 1 or not loop.scanned:
        raise invalid(f"The inputs of `{task.actor.node.name}` differ in batch size.", task.actor.node)
    length = cast(int, _length(task, batched[loop.scanned[0].value], loop.scanned[0]))
    single = loop._replace(
        scanned=tuple(each._replace(axis=0) for each in loop.scanned),
        stacked=tuple(each._replace(axis=0) for each in loop.stacked),
    )
    rows = []
    for row in range(sizes.pop()):
        own = {each: value[row, ...] for each, value in batched.items()}
        if loop.trip_count is not None:
            trips = _trip_count(task, own[loop.trip_count])
            own |= {each.value: own[each.value][:trips] for each in loop.scanned}
        rows.append(list((yield from _loop(state, task, single, {**inputs, **own}))))
        for each in loop.stacked:
            if is_array(value := rows[-1][each.output]):
                margins = [(0, length - len(value))] + [(0, 0)] * (value.ndim - 1)
                rows[-1][each.output] = np.pad(value, margins)
    return [_stack(state, task, loop, Stacked(0, 0), list(column)) for column in zip(*rows, strict=True)]


def _counter(state: State, loop: Loop, trip: int) -> Value:
    """Some exporters declare it as a vector of one."""
    body = state.graph.functions.get(loop.body)
    declared = body.arguments[loop.counter or 0 :][:1] if body else ()
    is_vector = any(known_shape(state.graph, Output(each)).dims == (1,) for each in declared)
    return np.array([trip], "int64") if is_vector else np.int64(trip)


def _trip_count(task: Task, value: Value) -> int | Opaque:
    if type(value) is Opaque:
        return value
    if not (is_array(value) and value.size == 1 and value.dtype.kind in "iu"):
        raise invalid(f"The trip count of `{task.actor.node.name}` is not one integer.", task.actor.node)
    return value.item()


def _length(task: Task, value: Value, scanned: Scanned) -> int | Opaque:
    if not is_array(value):
        return Opaque.made("Length", [value, np.int64(scanned.axis)])
    if not -value.ndim <= scanned.axis < value.ndim:
        node = task.actor.node
        raise invalid(f"`{node.name}` scans axis {scanned.axis} of a value of rank {value.ndim}.", node)
    return value.shape[scanned.axis]


def _is_below(trip: int, bound: int | Opaque) -> Value:
    if isinstance(bound, Opaque):
        return Opaque.made("Less", [np.int64(trip), bound])
    return np.bool_(trip < bound)


def _slice(value: Value, scanned: Scanned, trip: int) -> Value:
    index = -1 - trip if scanned.is_reversed else trip
    if is_array(value):
        return np.moveaxis(value, scanned.axis, 0)[index, ...]
    return Opaque.made("Slice", [value, np.int64(scanned.axis), np.int64(index)])


def _stack(state: State, task: Task, loop: Loop, stacked: Stacked, slices: list[Value]) -> Value:
    slices = slices[::-1] if stacked.is_reversed else slices
    try:
        if not slices and (model := _zeros_like_result(state, loop, stacked.result)) is not None:
            return np.stack([model], stacked.axis).take([], stacked.axis)
        if slices and all(map(is_array, slices)):
            make_room([sum(each.size for each in slices)])
            return np.stack(slices, stacked.axis)
    except TooLarge:
        pass
    except ValueError as error:
        state.fail(task, f"the results of its trips cannot be stacked: {error}")
    return Opaque.made("Stack", [np.int64(stacked.axis), *slices])


def _zeros_like_result(state: State, loop: Loop, result: int) -> np.ndarray | None:
    """After no trips, only the file can say what type a stacked result has."""
    graph, body = state.graph, state.graph.functions.get(loop.body)
    if body is None or not graph[body.results[result]].inputs:
        return None
    declared = (Output(body.results[result]), graph[body.results[result]].inputs[0])
    kind = next((numpy_type(dtype) for each in declared if (dtype := output_type(graph, each))), None)
    dims = next((dims for each in declared if (dims := known_shape(graph, each).dims) is not None), None)
    sizes = [max(size, 0) for size in dims or ()]  # As in ONNX Runtime.
    make_room(sizes)
    return None if kind is None else np.zeros(sizes, kind)


def _trial_calls(state: State, task: Task) -> Program:
    """For verification: an op with no kernel, such as MapDataset, depends on what its functions compute."""
    values = [dereferenced(value) for value in task.inputs]
    for name in task.actor.operation.functions:
        positions = range(len(state.graph.functions[name].arguments))
        values += yield Request(name, [Opaque.input(f"argument {at} of {name}") for at in positions])
    return opaque_outputs(state, task, values)

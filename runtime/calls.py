"""If, Case, While and calls. Each is a generator that yields the calls it needs and receives their results.

A call runs under the caller's own scheduler, so nothing recurses. The caller waits, which keeps its
iteration open, and fires again when the function has ended.
"""

from collections.abc import Generator, Sequence
from itertools import count
from typing import Any, NamedTuple

from ..dialects.tensorflow import kinds
from ..graph import limits
from ..graph.values import FunctionRef
from .branching import branch_index, is_true, truthiness
from .executor import Executor
from .faults import Fault, invalid
from .opaque import opaque_outputs
from .plan import function_plan
from .state import State
from .tokens import Activation, Task
from .values import DEAD, Opaque, Value, dereferenced


class Call(NamedTuple):
    function: Any
    arguments: Sequence[Value]
    trip: int | None = None


Program = Generator[Call, Sequence[Value], Sequence[Value]]


class Suspended(NamedTuple):
    program: Program
    callee: Activation


def call(executor: Executor, task: Task) -> None:
    if task.dead:
        executor.complete(task, task.actor.all_dead)
        return
    state = executor.state
    if task.resume:
        program, results = task.resume.program, _results(task, task.resume.callee)
    else:
        inputs = [dereferenced(value) for value in task.inputs]
        start = FUNCTIONAL.get(task.actor.op, _direct_call if task.actor.is_call else _trial_calls)
        program, results = start(state, task, inputs), None
    try:
        wanted = next(program) if results is None else program.send(results)
    except StopIteration as end:
        task.resume = None
        executor.complete(task, end.value)
        return
    node, tag = task.actor.node, task.iteration.tag
    limits.NESTING.check(len(tag) + 1, f"the call at `{node.name}`")
    is_inlined = (
        task.actor.operation.attrs.get("_lower_using_switch_merge") is True and not task.actor.is_call
    )
    plan = function_plan(state.graph, _checked_name(state, task, wanted), is_inlined)
    callee = executor.activate(plan, wanted.arguments, (*tag, (node.name, wanted.trip)), task)
    task.resume = Suspended(program, callee)


def _checked_name(state: State, task: Task, wanted: Call) -> str:
    node = task.actor.node
    name = wanted.function.name if isinstance(wanted.function, FunctionRef) else ""
    function = state.graph.functions.get(name)
    if function is None:
        raise invalid(f"`{node.name}` calls the function ‘{name}’, which the graph does not have.", node)
    if len(function.arguments) != len(wanted.arguments):
        counts = f"{len(wanted.arguments)} arguments to ‘{name}’, which takes {len(function.arguments)}"
        raise invalid(f"`{node.name}` passes {counts}.", node)
    return name


def _results(task: Task, callee: Activation) -> list[Value]:
    for actor, value in zip(callee.plan.results, callee.results, strict=True):
        if value is None or value is DEAD:
            caller, what = task.actor.node, "is dead" if value is DEAD else "never arrived"
            message = f"Result `{actor.node.name}` of the function that `{caller.name}` calls {what}."
            raise Fault("dead-fetch" if value is DEAD else "never-fired", message, actor.node, caller)
    return callee.results


def _selector(task: Task, values: Sequence[Value]) -> Value:
    if not values:
        raise invalid(f"`{task.actor.node.name}` has nothing to branch on.", task.actor.node)
    return values[0]


def _if(state: State, task: Task, inputs: list[Value]) -> Program:
    taken = is_true(state, task, truthiness(_selector(task, inputs)))
    state.covered.add((task.actor.site, taken))
    return (yield Call(task.actor.operation.attrs.get("then_branch" if taken else "else_branch"), inputs[1:]))


def _case(state: State, task: Task, inputs: list[Value]) -> Program:
    branches = task.actor.node.attr("branches", ()) or (None,)
    taken = branch_index(state, task, _selector(task, inputs), len(branches))
    state.covered.add((task.actor.site, taken))
    return (yield Call(branches[taken], inputs[1:]))


def _while(state: State, task: Task, inputs: list[Value]) -> Program:
    attrs, values = task.actor.operation.attrs, inputs
    for trip in count():
        predicate = _selector(task, (yield Call(attrs.get("cond"), values, trip)))
        goes_on = is_true(state, task, truthiness(predicate), trip)
        state.covered.add((task.actor.site, goes_on))
        if not goes_on:
            break
        values = yield Call(attrs.get("body"), values, trip)
    return values


def _partitioned_call(state: State, task: Task, inputs: list[Value]) -> Program:
    function = task.actor.operation.attrs.get("f")
    if isinstance(function, FunctionRef) and function.name not in state.graph.functions:
        return opaque_outputs(state, task, inputs)  # Dumps often leave the library out.
    return (yield Call(function, inputs))


def _direct_call(state: State, task: Task, inputs: list[Value]) -> Program:
    return (yield Call(FunctionRef(task.actor.op), inputs))


def _trial_calls(state: State, task: Task, inputs: list[Value]) -> Program:
    """For verification: an op with no kernel, such as MapDataset, depends on what its functions compute."""
    results: list[Value] = []
    for name in task.actor.operation.functions:
        positions = range(len(state.graph.functions[name].arguments))
        arguments = [Opaque.input(f"argument {at} of {name}") for at in positions]
        results += yield Call(FunctionRef(name), arguments)
    return opaque_outputs(state, task, [*inputs, *results])


FUNCTIONAL = {
    **dict.fromkeys(kinds.IF, _if),
    **dict.fromkeys(kinds.CASE, _case),
    **dict.fromkeys(kinds.WHILE, _while),
    **dict.fromkeys(kinds.CALL, _partitioned_call),
}

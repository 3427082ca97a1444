"""One sentence for each firing: what the node did, and which rule made it."""

from typing import Any

from ..dialects.tensorflow import kinds
from ..graph import Node
from ..graph.node import ARGUMENT, CONTROL_RESULT, RESULT
from .calls import Suspended
from .plan import UNBOUND
from .rendezvous import Message
from .tokens import Task
from .trace import Firing, Token
from .values import DEAD, Opaque, dereferenced, describe

Sentence = tuple[str, tuple[Any, ...], str]
"""A template, its arguments, and the kind of step."""


def output_words(node: Node, port: int) -> str:
    return f"{'true' if port else 'false'} output" if node.op in kinds.SWITCH else f"output {port}"


def input_token(firing: Firing, slot: int) -> Token:
    return next(token for token in firing.inputs if token.edge.dst_port == slot)


def taken_port(firing: Firing) -> int:
    return next(port for port, value in enumerate(firing.outputs or ()) if value is not DEAD)


def switch_reason(firing: Firing) -> tuple[str, tuple[Any, ...]]:
    """Why a live Switch went the way it did."""
    predicate, port = input_token(firing, 1), taken_port(firing)
    if type(dereferenced(predicate.value)) is Opaque:
        way = ("true" if port else "false") if firing.node.op in kinds.SWITCH else port
        return "{} is opaque and was chosen to be {}", (predicate.edge.source, way)
    return "{} is {}", (predicate.edge.source, describe(predicate.value))


def sentence_for(firing: Firing, task: Task) -> Sentence:
    node, op = firing.node, firing.actor.op
    if op in kinds.SEND | kinds.RECV and not node.attr("client_terminated", False):
        return _message(firing, Message.of(task))
    if firing.dead:
        return _dead(firing)
    if isinstance(task.resume, Suspended):
        return _call(node, task.resume)
    value = describe(firing.outputs[0]) if firing.outputs else ""
    if op in kinds.ANY_SWITCH:
        reason, args = switch_reason(firing)
        port, other = taken_port(firing), "the other is" if op in kinds.SWITCH else "the others are"
        template = f"{reason}, so {{}} sends {{}} to its {{}}, and {other} dead."
        sent = describe((firing.outputs or ())[port])
        return template, (*args, node, sent, output_words(node, port)), "switch"
    if op in kinds.MERGE:
        source = input_token(firing, int((firing.outputs or [])[1])).edge.source
        return "{} forwards {} from {}, its first live input.", (node, value, source), "merge"
    if op in kinds.ENTER:
        reach = "every iteration" if node.attr("is_constant", False) else "the first iteration"
        return "{} takes {} into {} of ‘{}’.", (node, value, reach, node.attr("frame_name", "")), "enter"
    if op in kinds.EXIT:
        return "{} gets a live token, so {} leaves the loop.", (node, value), "exit"
    if op in kinds.NEXT_ITERATION:
        is_held = task in task.iteration.frame.deferred
        ending = ", which must wait until an earlier one closes." if is_held else "."
        return "{} passes {} to iteration {}" + ending, (node, value, task.iteration.number + 1), "iteration"
    if op in kinds.LOOP_COND:
        how = "was chosen to be" if type(input_token(firing, 0).value) is Opaque else "is"
        verb = "goes on" if value == "true" else "ends"
        return "{} {} {}, so the loop {}.", (node, how, value, verb), "loop-test"
    return _plain(firing, value)


def _plain(firing: Firing, value: str) -> Sentence:
    node, op = firing.node, firing.actor.op
    if op == ARGUMENT and firing.actor.index != UNBOUND:
        return "{} is the argument {}." if node.function else "{} is fed {}.", (node, value), "feed"
    if op == RESULT:
        template = "{} is returned as {}." if node.function else "{} is fetched from {}."
        fetched = describe(dereferenced(firing.inputs[0].value)) if firing.inputs else ""
        return template, (fetched, node), "fetch"
    if op == "ControlTrigger":
        return "{} is always live, whatever its inputs are.", (node,), "compute"
    if firing.actor.traits.input and not node.inputs:
        return "{} has no feed, so its value is opaque.", (node,), "opaque"
    if firing.actor.traits.constant:
        cause = "as its control inputs are live" if node.controls else "at once, as it has no inputs"
        return "{} gives {} {}.", (node, value, cause), "compute"
    if op == CONTROL_RESULT or not firing.outputs:
        return "{} ({}) runs, since its inputs are all live.", (node, op), "compute"
    kind = "opaque" if type(firing.outputs[0]) is Opaque else "compute"
    operands = [describe(input_token(firing, slot).value) for slot in range(min(len(node.inputs), 7))]
    return "{} ({}) gives {}" + (" from {}." if operands else "."), (node, op, value, operands), kind


def _dead(firing: Firing) -> Sentence:
    node, op = firing.node, firing.actor.op
    if firing.is_fetch:
        return "{} is fetched, but it is dead.", (node,), "dead"
    if op in kinds.MERGE:
        return "{} can get no live input, so it is dead too.", (node,), "dead"
    if op in kinds.NEXT_ITERATION:
        return "{} gets a dead token and swallows it, so it starts no further iteration.", (node,), "dead"
    if op in kinds.EXIT:
        return "{} gets a dead token, which leaves only if this is the last iteration.", (node,), "dead"
    cause = next(token for token in firing.inputs if token.value is DEAD)
    source = cause.source
    if source.actor.op in kinds.ANY_SWITCH and not source.dead:
        side = output_words(source.node, cause.edge.src_port)
        return "{} is dead because {}’s {} is, so it computes nothing.", (node, source.node, side), "dead"
    return "{} is dead because {} is, so it computes nothing.", (node, cause.edge.source), "dead"


def _message(firing: Firing, message: Message) -> Sentence:
    node = firing.node
    if node.op in kinds.SEND:
        value = input_token(firing, 0).value
        shown = "a dead token" if value is DEAD else describe(value)
        return "{} sends {} from {} to {}.", (node, shown, message.source, message.target), "send"
    if firing.outputs is None:
        return "{} waits for {} to send ‘{}’.", (node, message.source, message.tensor), "wait"
    shown = "a dead token" if firing.outputs[0] is DEAD else describe(firing.outputs[0])
    return "{} receives {} from {}.", (node, shown, message.source), "receive"


def _call(node: Node, call: Suspended) -> Sentence:
    reason = {
        "then": "The predicate is true, so ",
        "else": "The predicate is false, so ",
        "test": "To test whether to go on, ",
        "body": "The test is true, so ",
    }.get(call.role, "")
    return reason + "{} calls ‘{}’.", (node, call.callee.plan.function), "call"

"""Answers two questions from a run's trace: why is this dead, and why has this not fired?"""

from typing import Any, NamedTuple

from ..dialects.tensorflow import channel_of, kinds
from ..graph import Edge, Graph, Node
from ..graph.wording import NodeRef, refs
from .plan import Actor
from .sentences import output_words, switch_reason
from .survey import survey_of
from .tokens import Tag, tag_words
from .trace import Firing, Trace
from .values import DEAD

EXPLAINED_FAILURES = ("dead-fetch", "never-fired", "deadlock")


class Reason(NamedTuple):
    """One sentence, in the form that `graph.wording` spells."""

    template: str
    args: tuple[Any, ...]
    firing: int | None = None
    """The firing that it tells of."""


class Explanation(NamedTuple):
    reasons: list[Reason]
    path: list[Edge]


def why_dead(firing: Firing) -> Explanation:
    """Follows dead tokens upstream, across frames and devices, to the live Switch that made the first."""
    path: list[Edge] = []
    while firing.dead or firing.actor.op not in kinds.ANY_SWITCH:
        dead = [token for token in firing.inputs if token.value is DEAD]
        if firing.sender and not dead:
            firing = firing.sender
            continue
        if not dead:
            reason = Reason("{} has no input that could be live.", (firing.node,), firing.number)
            return Explanation([reason], path[::-1])
        token = min(dead, key=lambda each: each.edge.is_control)
        path += [] if firing.is_fetch else [token.edge]
        firing = token.source
    cause, args = switch_reason(firing)
    template, where = f"{cause}{{}}, so the Switch {{}} left its {{}} dead.", _where(firing.tag)
    side = output_words(firing.node, path[-1].src_port) if path else "other output"
    reasons = [Reason(template, (*args, where, firing.node, side), firing.number)]
    if len(path) > 1:
        reasons.append(Reason("The dead token came through {}.", (refs(edge.src for edge in path[-2::-1]),)))
    return Explanation(reasons, path[::-1])


def why_waiting(graph: Graph, trace: Trace, node: Node, now: int) -> Explanation | None:
    """What a node lacks after `now` firings, and what that in turn waits for. None if it lacks nothing."""
    actor = trace.actors.get(node.id)
    if not trace.actors:
        return Explanation([Reason("{} has not fired, because the graph was refused.", (node,))], [])
    if actor is None:
        cause = "its function was not called, or does not need it" if node.function else "no fetch needs it"
        return Explanation([Reason("{} takes no part in this run: {}.", (node, cause))], [])
    moment = _Moment(graph, trace, now)
    tag = moment.pending_tag(actor)
    if tag is None and moment.finished(actor):
        return None
    return moment.follow(actor, tag)


def _where(tag: Tag | None) -> str:
    return f" in {tag_words(tag)}" if tag else ""


class _Moment:
    def __init__(self, graph: Graph, trace: Trace, now: int) -> None:
        self.graph, self.trace, self.now = graph, trace, now

    def firings(self, actor: Actor) -> list[Firing]:
        return [firing for firing in self.trace.by_node.get(actor.node.id, ()) if firing.number < self.now]

    def finished(self, actor: Actor) -> dict[Tag, Firing]:
        return {firing.tag: firing for firing in self.firings(actor) if firing.outputs is not None}

    def held(self, actor: Actor, tag: Tag | None) -> dict[Edge, Any]:
        tokens = self.trace.tokens.get(actor, {}).get(tag, ()) if tag is not None else ()
        return {token.edge: token.value for token in tokens if token.since < self.now}

    def pending_tag(self, actor: Actor) -> Tag | None:
        """The earliest tag at which the node has a token but has not finished."""
        finished = self.finished(actor)
        tags = (tag for tag in self.trace.tokens.get(actor, ()) if tag not in finished)
        return next((tag for tag in tags if self.held(actor, tag)), None)

    def missing(self, actor: Actor, tag: Tag | None) -> list[tuple[Actor, Edge]]:
        held = self.held(actor, tag)
        absent = [(source, edge) for source, edge in actor.sources if edge not in held]
        if not actor.is_merge:
            return absent
        if any(value is not DEAD and not edge.is_control for edge, value in held.items()):
            return [(source, edge) for source, edge in absent if edge.is_control]
        is_later = bool(tag and tag[-1][1])
        return sorted(absent, key=lambda pair: (pair[0].op in kinds.NEXT_ITERATION) != is_later)

    def follow(self, actor: Actor, tag: Tag | None) -> Explanation:
        reasons: list[Reason] = []
        path: list[Edge] = []
        seen: set[Actor] = set()
        while actor not in seen:
            seen.add(actor)
            if missing := self.missing(actor, tag):
                if not path:
                    sources = [edge.source for _, edge in missing]
                    reasons.append(Reason("{} has no token from {}{}.", (actor.node, sources, _where(tag))))
                source, edge = missing[0]
                path.append(edge)
                if ending := self.dead_end(source, tag):
                    return Explanation([*reasons, ending], path)
                crosses = source.op in kinds.ENTER | kinds.EXIT | kinds.NEXT_ITERATION
                actor, tag = source, self.pending_tag(source) if crosses or tag is None else tag
                continue
            reason, sender = self.last_wait(
                actor, tag or (), "That leads back to {}, which " if path else "{} "
            )
            reasons.append(reason)
            if sender is None:
                return Explanation(reasons, path)
            if tag and self.trace.openings.get((sender.partition, tag), self.now + 1) > self.now:
                template = "{} has not opened {}. Without a control loop there, it never will."
                return Explanation([*reasons, Reason(template, (sender.device, tag_words(tag)))], path)
            actor, tag = sender, tag or ()
        return Explanation(
            [*reasons, Reason("That leads back to {}, so they wait for each other.", (actor.node,))], path
        )

    def dead_end(self, source: Actor, tag: Tag | None) -> Reason | None:
        """A source that has fired, and whose token will not come."""
        finished = list(self.finished(source).values())
        if not finished or self.pending_tag(source) is not None:
            return None
        last = finished[-1]
        if source.op in kinds.NEXT_ITERATION and last.dead:
            cause = "was dead, and swallowed its token"
        elif source.op in kinds.NEXT_ITERATION:
            cause = "waits for an earlier iteration to close"
        elif source.op in kinds.EXIT:
            cause = "has had no live token, and its loop has not ended"
        elif source.op in kinds.ENTER and tag and tag[-1][1]:
            cause = "is not constant, so it delivers to the first iteration only"
        else:
            return None
        return Reason("{} {}.", (source.node, cause), last.number)

    def last_wait(self, actor: Actor, tag: Tag, subject: str) -> tuple[Reason, Actor | None]:
        """For a node that has all of its tokens: what it waits for, and the Send if that is a message."""
        node = actor.node
        begun = [firing.number for firing in self.firings(actor) if firing.tag == tag]
        if not begun:
            return Reason(subject + "is ready{}, and waits its turn.", (node, _where(tag))), None
        if actor.op not in kinds.RECV:
            return Reason(subject + "waits for the function that it called.", (node,), begun[-1]), None
        senders = survey_of(self.graph, node.function).senders.get(channel_of(node))
        if not senders:
            template = subject + "waits for a message, but the graph has no Send for it."
            return Reason(template, (node,), begun[-1]), None
        sender = self.trace.actors[senders[0]]
        args = (node, actor.device, NodeRef(senders[0]), sender.device, _where(tag))
        reason = Reason(subject + "waits on {} for the message from {} on {}{}.", args, begun[-1])
        return reason, None if tag in self.finished(sender) else sender


def explain_failure(graph: Graph, trace: Trace, code: str, node: Node) -> Explanation | None:
    """The cause behind a dead fetch, a fetch that never came, or a deadlock."""
    if code == "dead-fetch":
        results = (firing for firing in trace.firings if firing.node.id == node.id and firing.dead)
        return next(map(why_dead, results), None)
    if code in ("never-fired", "deadlock"):
        return why_waiting(graph, trace, node, len(trace.firings))
    return None

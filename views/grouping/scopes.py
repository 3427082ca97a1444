"""Groups the contents of a group by the next part of their names."""

import math
from collections import Counter, defaultdict

from .body import Body, ops_with
from .groups import Group, Member, size_of

_SMALLEST_SCOPE = 3
_MOST_BESIDE_REGION = 6
_NEARLY_ALL = 0.85


def by_scope(body: Body, group: Group, members: list[Member], is_literal: bool) -> list[Member]:
    """A tiny scope gets no box. Unless `is_literal`, neither does one that holds nearly everything."""
    paths = {m: _path(body, m) for m in members if not _stays_loose(body, group, m)}
    loose = [member for member in members if member not in paths]
    total = math.inf if is_literal else sum(map(size_of, paths))
    pending = [(group.scope, list(paths))]
    while pending:
        prefix, inside = pending.pop()
        for scope, bucket in _buckets(prefix, inside, paths).items():
            size = sum(map(size_of, bucket))
            if scope == prefix or len(bucket) == 1 or size < _SMALLEST_SCOPE:
                loose += bucket
                continue
            scope = _shared_scope([paths[member] for member in bucket])
            if len(bucket) <= _MOST_BESIDE_REGION and any(_is_region_of(scope, member) for member in bucket):
                loose += bucket
                continue
            if (
                size >= _NEARLY_ALL * total
                and len(bucket) >= _NEARLY_ALL * len(paths)
                and _is_deeper(scope, prefix)
            ):
                pending.append((scope, bucket))
            else:
                shown = scope.removeprefix(_shared_scope([scope, prefix])) or scope
                loose.append(inner := group.subgroup("scope", scope, shown[:-1], bucket))
                inner.scope = scope
    return loose


def _stays_loose(body: Body, group: Group, member: Member) -> bool:
    return isinstance(member, int) and (member in group.skeleton or body.nodes[member].is_implicit)


def _is_region_of(scope: str, member: Member) -> bool:
    """A scope `while` around the loop `while` and its start values would be one box too many."""
    return isinstance(member, Group) and member.kind in ("loop", "if", "wrapper") and member.scope == scope


def _is_deeper(scope: str, prefix: str) -> bool:
    return not prefix.startswith(scope)


def _path(body: Body, member: Member) -> str:
    """A variable `v` goes with `v/read` and `v/Assign`, so a node's own name counts as a scope."""
    if isinstance(member, Group):
        return member.scope
    name = body.nodes[body.recv_users.get(member, member)].name
    return (name.partition("/")[2] if body.dialect.conventions.is_in_control_loop(name) else name) + "/"


def _buckets(prefix: str, members: list[Member], paths: dict[Member, str]) -> dict[str, list[Member]]:
    buckets: defaultdict[str, list[Member]] = defaultdict(list)
    for member in members:
        path = paths[member]
        shared = len(prefix if path.startswith(prefix) else _shared_scope([path, prefix]))
        buckets[path[: path.find("/", shared) + 1] or prefix].append(member)
    return buckets


def _shared_scope(paths: list[str]) -> str:
    first, last = min(paths), max(paths)
    if not last.startswith(first):
        first = first[: next(i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)]
    return scope_of(first)


def common_scope(body: Body) -> str:
    """The scope that every name in a body starts with. A function's constants may come from afar."""
    guests = ops_with(body.dialect, "weight", "constant") if body.function else ()
    names = (node.name for node in body.nodes.values() if not node.is_implicit and node.op not in guests)
    scope = scope_of(next(names, ""))
    while (
        scope and (stranger := next((name for name in names if not name.startswith(scope)), None)) is not None
    ):
        scope = _shared_scope([scope, stranger])
    return scope


def commonest_scope(body: Body) -> str:
    """Lanes have no boxes for scopes, and little room for names, so they leave this one out."""
    scopes = Counter(node.name[: node.name.find("/") + 1] for node in body.nodes.values())
    del scopes[""]
    names = (
        scope for scope, _ in scopes.most_common() if not body.dialect.conventions.is_in_control_loop(scope)
    )
    return next(names, "")


def scope_of(name: str) -> str:
    return name[: name.rfind("/") + 1]

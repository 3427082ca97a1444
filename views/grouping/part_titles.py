"""Names a stretch of a flow for the most telling of what it holds."""

import re
from collections import Counter

from ...dialects.tensorflow import kinds
from ..labels import is_layer, op_title, says_op, start_of
from .body import Body
from .constants import CONSTANTS
from .groups import CONTROL_KINDS, Group, Member, nodes_in, size_of

_UNTELLING_OPS = (
    kinds.CONST
    | kinds.IDENTITY
    | {"Constant", "Unsqueeze", "Shape", "Reshape", "Cast", "StridedSlice", "Pack", "_Arg"}
)
_COUNT = re.compile(r" ×\d+$")
_NUMBERED = re.compile(r"([A-Za-z]+)\d+[a-z]?(?=[_/]|$)")
_ROOM = 26
_LEAST_SHARE = 4


def title_of(body: Body, members: list[Member]) -> str:
    """The first and last of its layers, or of its large named groups, or of its inputs; or else its ops."""
    names = _layers(body, members) or _named_groups(body, members) or _inputs(body, members)
    if not names:
        return _commonest_ops(body, members)
    first, last = names[0], names[-1]
    if (one := _NUMBERED.match(first)) and (other := _NUMBERED.match(last)) and one[1] == other[1]:
        first, last = one[0], other[0]  # In a series, such as res2b_branch2a, the rest is detail.
    if first == last:
        return f"{start_of(first if len(first) <= _ROOM - 2 else first.rpartition('/')[2], _ROOM - 2)} …"
    first = start_of(first, _ROOM - len(start_of(last, _ROOM // 2)))
    return f"{first} … {start_of(last, _ROOM - len(first))}"


def _layers(body: Body, members: list[Member]) -> list[str]:
    """The members with a convolution or a matrix product, and any other that is much of the stretch."""
    layers = {m for m in members if any(map(is_layer, body.ops_in(m)))}
    much = sum(map(size_of, members)) / 3
    chosen = [m for m in members if m in layers or size_of(m) > much] if layers else []
    return [name for member in chosen if (name := _given_name(body, member))]


def _named_groups(body: Body, members: list[Member]) -> list[str]:
    named = {m: name for m in members if isinstance(m, Group) and (name := _given_name(body, m))}
    sizes = [len(group.nodes) for group in named]
    if sum(sizes) * _LEAST_SHARE < sum(size_of(m) for m in members if _is_telling(body, m)):
        return []
    largest = max(sizes, default=0)
    return [name for group, name in named.items() if len(group.nodes) * _LEAST_SHARE >= largest]


def _inputs(body: Body, members: list[Member]) -> list[str]:
    nodes = [body.nodes[member] for member in members if isinstance(member, int)]
    names = [node.name for node in nodes if node.op in kinds.PLACEHOLDER and not says_op(node.name, node.op)]
    return names if len(names) * _LEAST_SHARE >= len(members) else []


def _given_name(body: Body, member: Member) -> str:
    """The name that a person chose. One that only repeats an op, as `strided_slice_3` does, is none."""
    if isinstance(member, Group) and member.kind in CONTROL_KINDS:
        return member.title
    if isinstance(member, Group) and member.title.startswith(CONSTANTS):
        return ""
    name = member.title if isinstance(member, Group) else body.nodes[member].name
    scope, _, last = _COUNT.sub("", name).rpartition("/")
    return scope if any(says_op(last, op) for op in body.ops_in(member)) else name


def _commonest_ops(body: Body, members: list[Member]) -> str:
    ops = Counter(body.nodes[node_id].op for member in members for node_id in nodes_in(member))
    telling = Counter({op: count for op, count in ops.items() if op not in _UNTELLING_OPS})
    telling = telling or Counter({op: count for op, count in ops.items() if op not in kinds.CONST}) or ops
    commonest = [op_title(op) for op, _ in telling.most_common(2)]
    return ", ".join(start_of(op, (_ROOM - 2) // len(commonest)) for op in commonest) + " …"


def _is_telling(body: Body, member: Member) -> bool:
    return not _UNTELLING_OPS.issuperset(body.ops_in(member))

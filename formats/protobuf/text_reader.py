"""Reads protobuf text by turning it into the binary encoding, which protobuf parses natively.

protobuf's own text parser is pure Python, and fails on an enum name that it does not know. Here each
distinct statement is encoded once, and what the schema lacks is carried along as text (see KEPT_TEXT).
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...graph import Problem, limits
from ...graph.schema import Proto
from ...graph.wording import listed
from ..faults import Unreadable, excerpt, line_at, syntax_error
from . import wire
from .node_count import NODE_MESSAGES
from .text_syntax import KEPT_TEXT_TAG, LIST_ITEM, STATEMENT, UnknownEnumName, scalar_encoder

_LONGEST_REMEMBERED = 4096
_CLOSERS = {b"{": b"}", b"<": b">", b"[": b"]"}


class _Scope(dict[bytes, "_Action"]):
    """What each statement seen so far does inside one kind of message; None is a kind that is unknown."""

    def __init__(self, descriptor: Proto) -> None:
        self.descriptor = descriptor
        self.is_node = descriptor is not None and descriptor.full_name in NODE_MESSAGES
        self.encoders: dict[bytes, tuple[Callable[[bytes], bytes], int]] = {}
        self.list_of: tuple[bytes, _Scope] | None = None
        """Inside `field: [{...}, {...}]`, the field's tag and scope."""


class _Action(NamedTuple):
    """Append `data`; or, with a `closer`, open a message whose tag is `data`."""

    data: bytes = b""
    once: int = 0
    """A bit that stands for the field, if a message may have it only once. Those of a oneof share one."""
    closer: bytes = b""
    scope: _Scope | None = None


def text_to_wire(text: bytes, descriptor: Proto) -> tuple[bytearray, list[Problem]]:
    reader = _Reader(text)
    encoded = reader.read(reader.scope(descriptor), 0, len(text))
    if not reader.unknown:
        return encoded, []
    names = listed(
        [f"`{name}` (line {line_at(text, at)})" for name, at in list(reader.unknown.items())[:6]],
        len(reader.unknown),
    )
    message = (
        f"These fields or names are unknown, so they are not shown, and only a text file keeps them: {names}."
    )
    return encoded, [Problem("warning", "unknown-field", message)]


def field_paths(text: bytes) -> Iterator[str]:
    """The dotted path of each field, such as `node.op`, up to the first thing that is not a statement."""
    path: list[bytes] = []
    for match in STATEMENT.finditer(text):
        if match["name"]:
            yield b".".join([*filter(None, path), match["name"]]).decode()
        if match["open"] or match["open_list"] or (path and match["all"] in _CLOSERS):
            path.append(match["name"])
        elif path and match["all"] in _CLOSERS.values():
            path.pop()
        elif not match["name"] and match["block"] is None and not match["kept"]:
            return


class _Reader:
    def __init__(self, text: bytes) -> None:
        self.text, self.nodes = text, 0
        self.scopes: dict[Proto, _Scope] = {}
        self.unknown: dict[str, int] = {}

    def scope(self, descriptor: Proto) -> _Scope:
        if descriptor not in self.scopes:
            self.scopes[descriptor] = _Scope(descriptor)
        return self.scopes[descriptor]

    def read(self, scope: _Scope, start: int, end: int) -> bytearray:
        out, seen, closer, enclosing = bytearray(), 0, b"", []
        for match in STATEMENT.finditer(self.text, start, end):
            statement = match[1]
            if statement == closer:
                if not enclosing:
                    break
                inner = out
                out, seen, closer, scope, tag, opened = enclosing.pop()
                if tag == KEPT_TEXT_TAG:
                    out += self.keep(scope, self.text[opened.start(1) : match.end()])
                elif tag:
                    out += tag + wire.varint(len(inner))
                    out += inner
                else:
                    out += inner
                continue
            data, once, inner_closer, inner_scope = scope.get(statement) or self.learn(
                scope, match, enclosing
            )
            if seen & once:
                raise self.repeated(scope, match)
            seen |= once
            if inner_scope is not None:
                enclosing.append((out, seen, closer, scope, data, match))
                out, seen, closer, scope = bytearray(), 0, inner_closer, inner_scope
                if len(enclosing) > limits.NESTING.value:
                    limits.NESTING.check(len(enclosing), f"line {line_at(self.text, match.start(1))}")
                if scope.is_node:
                    self.nodes += 1
                    limits.NODES.check(self.nodes, "the graph")
            else:
                out += data
        return out

    def learn(self, scope: _Scope, match: re.Match[bytes], enclosing: list[tuple]) -> _Action:
        statement, block, name, scalar, opener, items, list_opener, kept = match.groups()
        if scope.list_of and statement in (b"{", b"<"):
            action = _Action(scope.list_of[0], 0, _CLOSERS[statement], scope.list_of[1])
        elif scope.list_of or not (name or kept or block is not None):
            raise self.unexpected(match, enclosing)
        elif scalar or items is not None:
            action = self.assign(scope, match, name, scalar, items)
        elif kept:
            action = _Action(self.kept_bytes(match))
        else:
            action = self.open(scope, match, name or b"attr", opener or list_opener or b"{")
            if block is not None and action.scope is not None:
                inner = self.read(action.scope, *match.span("block"))
                is_unknown = action.data == KEPT_TEXT_TAG
                action = _Action(
                    self.keep(scope, statement) if is_unknown else action.data + wire.sized(inner)
                )
        if len(statement) < _LONGEST_REMEMBERED:
            scope[statement] = action
        return action

    def assign(
        self, scope: _Scope, match: re.Match[bytes], name: bytes, scalar: bytes, items: bytes
    ) -> _Action:
        values = () if scalar else [item for item in LIST_ITEM.findall(items) if item]
        if name not in scope.encoders:
            field = self.field(scope, match, name)
            if field is None:
                return _Action(self.keep(scope, match[1]))
            if field.message_type:
                if scalar or values:
                    raise self.error(match, f"`{name.decode()}` takes a message in braces")
                return _Action()
            scope.encoders[name] = scalar_encoder(field), 0 if is_repeated(field) else _bit(field)
        encode, once = scope.encoders[name]
        try:
            if once and len(values) > 1:
                raise ValueError("one value")
            return _Action(encode(scalar) if scalar else b"".join(map(encode, values)), once)
        except UnknownEnumName:
            self.unknown.setdefault(excerpt(scalar or items), match.start(1))
            return _Action(self.keep(scope, match[1]))
        except ValueError as expected:
            found = excerpt(scalar or items)
            raise self.error(match, f"`{name.decode()}` takes {expected}, not `{found}`") from None

    def open(self, scope: _Scope, match: re.Match[bytes], name: bytes, opener: bytes) -> _Action:
        if name.startswith(b"[") and (packed := self.packed_type(scope, name)):
            type_url = wire.tag(1, wire.SIZED) + wire.sized(name[1:-1])
            return _Action(type_url + wire.tag(2, wire.SIZED), 0, _CLOSERS[opener], self.scope(packed))
        field = self.field(scope, match, name)
        if field is not None and not field.message_type:
            what = "has a list that is never closed" if opener == b"[" else "takes a value, not a message"
            raise self.error(match, f"`{name.decode()}` {what}")
        tag = wire.tag(field.number, wire.SIZED) if field else KEPT_TEXT_TAG
        inner = self.scope(field.message_type if field else None)
        if opener != b"[":
            # Other messages merge, so that files which were joined end to end still open.
            once = _bit(field) if field and field.containing_oneof else 0
            return _Action(tag, once, _CLOSERS[opener], inner)
        listing = _Scope(None)
        listing.list_of = tag, inner
        return _Action(b"" if field else KEPT_TEXT_TAG, 0, b"]", listing)

    def packed_type(self, scope: _Scope, name: bytes) -> Proto:
        """The message that `[type.googleapis.com/NAME] {` opens inside an Any, if it is known."""
        if scope.descriptor is None or scope.descriptor.full_name != "google.protobuf.Any":
            return None
        try:
            return scope.descriptor.file.pool.FindMessageTypeByName(name[1:-1].decode().rpartition("/")[2])
        except KeyError:
            return None

    def field(self, scope: _Scope, match: re.Match[bytes], name: bytes) -> Proto:
        if scope.descriptor is None:
            return None
        field = scope.descriptor.fields_by_name.get(name.decode())
        if field is None:
            self.unknown.setdefault(excerpt(name), match.start(1))
        return field

    def keep(self, scope: _Scope, statement: bytes) -> bytes:
        # protobuf would set aside a whole map entry that had a third field.
        can_carry = scope.descriptor is not None and not scope.descriptor.GetOptions().map_entry
        return KEPT_TEXT_TAG + wire.sized(statement) if can_carry else b""

    def kept_bytes(self, match: re.Match[bytes]) -> bytes:
        try:
            return bytes.fromhex(match["kept"].decode())
        except ValueError:
            raise self.error(match, "this comment, which holds binary fields, is damaged") from None

    def repeated(self, scope: _Scope, match: re.Match[bytes]) -> Unreadable:
        field = scope.descriptor.fields_by_name[match["name"].decode()]
        if field.containing_oneof and len(field.containing_oneof.fields) > 1:
            return self.error(match, f"`{field.name}` is a second value in a message that holds one")
        return self.error(match, f"`{field.name}` is given twice in one message")

    def unexpected(self, match: re.Match[bytes], enclosing: list[tuple]) -> Unreadable:
        rest = self.text[match.start(1) :]
        if enclosing and b"}" not in rest and b">" not in rest:
            opened = enclosing[-1][-1]
            where = f"`{excerpt(opened[1])}` of line {line_at(self.text, opened.start(1))}"
            return self.error(match, f"the file is cut off, or a bracket is missing: {where} is never closed")
        if not match[1]:
            return self.error(match, "a bracket is missing before this brace")
        return self.error(match, f"cannot read `{excerpt(rest.splitlines()[0])}`")

    def error(self, match: re.Match[bytes], cause: str) -> Unreadable:
        return syntax_error(line_at(self.text, match.start(1)), cause)


def _bit(field: Proto) -> int:
    return 1 << (field.containing_oneof.fields[0] if field.containing_oneof else field).index


def is_repeated(field: Proto) -> bool:
    # protobuf 7 dropped `label`, and early releases of 6 lack `is_repeated`.
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED

"""Parses HLO text, as XLA dumps it and as people write it in tests.

It knows the grammar of an instruction and no opcode but `constant` and `parameter`. An attribute's value is
whatever stands in balanced brackets, so the syntax of one that it has never seen does not matter.
"""

import re
from functools import lru_cache
from typing import Any

from ...dialects.hlo.ops import COMPUTATION_ATTRS, COMPUTATION_LIST_ATTRS
from ...graph import limits
from ...graph.values import FunctionRef
from ..faults import Unreadable, excerpt, line_at, syntax_error
from .module import Computation, Instruction, Module, StackFrames, location_attrs
from .shapes import ARRAY, COMMENT, Malformed, literal_attrs, read_shape

_SPACE = rf"(?:\s++|//[^\n]*+|{COMMENT})*+"
_NAME = r"[\w.-]++"
_STRING = r'"(?:[^"\\]++|\\.)*+"'


def _pattern(source: str) -> re.Pattern[str]:
    """`~` stands for any space and comments."""
    return re.compile(source.replace("~", _SPACE), re.DOTALL | re.ASCII)


_GAP = _pattern("~")
_HEADER = _pattern(rf"~HloModule\s++%?({_NAME})")
_TABLE = _pattern(r"~(FileNames|FunctionNames|FileLocations|StackFrames)(?=\s++[^\s({])")
_ROW = _pattern(rf"\s*+(\d{{1,9}}) ++({_STRING}|\{{[^{{}}]*+\}})")
_COMPUTATION = _pattern(rf"~(ENTRY\s++)?%?({_NAME})~")
_ARROW, _OPEN, _CLOSE = _pattern("~->"), _pattern(r"~\{"), _pattern(r"~\}")
_TARGET = _pattern(rf"(ROOT\s++)?%?({_NAME})~=~")
_LINE = _pattern(rf"""(ROOT )?%?({_NAME}) = (?:([^"%=]*+)(?<=\w\()([^()]*+))?(.*)""")
"""The operands are told apart only where the first of them follows the opcode's bracket with a `%`."""
_OPCODE = _pattern(rf"~({_NAME})~(?=\()")
_KEY = _pattern(rf"~,~({_NAME})~=~")
_COMMA = _pattern("~,")
_MESH_DEVICES = _pattern(r"~,~device_ids=")
_WORD = _pattern(rf"""(?:[^\s,"(){{}}\[\]/]++|{_STRING}|/(?![/*])| (?=\{{))*+""")
_TO_BRACKET = _pattern(rf"""(?:[^"(){{}}\[\]/]++|{_STRING}|{COMMENT}|/(?!\*))*+""")
_FIELD = _pattern(rf"""(?<!\w)(\w++)=({_STRING}|\{{[^{{}}]*+\}}|[^\s,{{}}]++)""")
_COMMENTS, _NAMES = _pattern(rf"{COMMENT}|//[^\n]*+"), _pattern(_NAME)
_STRING_OR_INDEX = _pattern(rf"({_STRING})|/\*index=\d++\*/")
_OPERAND = _pattern(rf"\s*+%?({_NAME})\s*+")
_INTEGER = _pattern(r"-?\d{1,20}")
_INTEGERS = _pattern(r"\{\s*+(?:-?\d{1,20}+\s*+(?:,\s*+|(?=\})))*+\}")
_QUOTED = _pattern(_STRING)
_ESCAPE = re.compile(rb"\\(?:([0-3]?[0-7]{1,2})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LONGEST_CACHED = 4096


class _CutOff(Malformed):
    pass


def parse_module(text: str) -> Module:
    limits.NODES.check(min(text.count(" = "), text.count("\n")), "the module")
    parser = _Parser(text)
    try:
        return parser.module()
    except Malformed as fault:
        line = line_at(text, parser.position)
        if (
            isinstance(fault, _CutOff)
            or text.find("}", parser.position) < 0
            or _ends_in(text, parser.position)
        ):
            raise Unreadable(f"is cut off at line {line}; dump or copy it again") from None
        raise syntax_error(line, str(fault)) from None


def _ends_in(text: str, position: int) -> bool:
    """Whether the text stops short in the line at that position."""
    return text.find("\n", position) < 0 and text.count("{") > text.count("}")


@lru_cache(maxsize=2**15)
def _whole_line(line: str) -> Instruction | None:
    """Most lines of a dump are in the one before it too. None unless the line is exactly one instruction."""
    if not (parts := _LINE.fullmatch(line)):
        return None
    is_root, name, before, operands, after = parts.groups("")
    try:
        alike = _nameless(before + after)
        if alike is None or (operands and alike.opcode in ("constant", "parameter")):
            return None
        return alike._replace(
            name=name, operands=alike.operands or _operands(operands), is_root=bool(is_root)
        )
    except Malformed:
        return None


@lru_cache(maxsize=2**13)
def _nameless(text: str) -> Instruction | None:
    """A clone differs from its original only in names, so the two share the rest."""
    parser = _Parser(f"_ = {text}")
    instruction = parser.instruction()
    return None if parser.text[parser.position :].strip() else instruction


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.position, self.count = text, 0, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if match := self.take(pattern):
            return match
        if self.is_at_end():
            raise _CutOff
        raise Malformed(f"expected {what}, not `{excerpt(self.text[self.position : self.position + 200])}`")

    def is_at_end(self) -> bool:
        self.take(_GAP)
        return self.position == len(self.text)

    def module(self) -> Module:
        header = self.take(_HEADER)
        attrs = {key: _plain_value(value) for key, value in self.attributes().items()} if header else {}
        frames, entry = StackFrames(), None
        computations: dict[str, Computation] = {}
        while not self.is_at_end():
            if table := self.take(_TABLE):
                self.table(table[1], frames)
                continue
            is_entry, name = self.expect(_COMPUTATION, "a computation").groups()
            if name in computations:
                raise Malformed(f"there is a second computation named {excerpt(name)}")
            if is_entry and entry:
                raise Malformed("there is a second ENTRY computation")
            entry = name if is_entry else entry
            computations[name] = Computation(name, self.computation())
        if not computations or ("entry_computation_layout" in attrs and not entry):
            raise _CutOff  # XLA prints the entry last, and always marks it.
        entry = entry or next(reversed(computations))
        return Module(header[1] if header else entry, attrs, list(computations.values()), entry, frames)

    def table(self, title: str, into: StackFrames) -> None:
        no_parent = None
        while row := self.take(_ROW):
            number = int(row[1])
            if title.endswith("Names"):
                (into.files if title == "FileNames" else into.functions)[number] = str(_plain_value(row[2]))
                continue
            fields = {key: value for key, value in _fields(row[2]).items() if isinstance(value, int)}
            if title == "FileLocations":
                file, function, line = (
                    fields.get(key, 0) for key in ("file_name_id", "function_name_id", "line")
                )
                into.locations[number] = file, function, line
            else:
                # XLA prints each parent one too high. The first frame has none, and so shows by how much.
                parent = fields.get("parent_frame_id", 0)
                no_parent = parent if no_parent is None else no_parent
                into.frames[number] = fields.get("file_location_id", 0), parent - no_parent

    def computation(self) -> list[Instruction]:
        """From after its name. The signature only repeats what the instructions say."""
        text, instructions = self.text, []
        if text.startswith("(", self.position):
            self.brackets()
            self.expect(_ARROW, "`->`")
            _, self.position = read_shape(text, self.position)
        self.expect(_OPEN, "`{`")
        self.take(_GAP)
        while not text.startswith("}", self.position):
            start = self.position
            end = text.find("\n", start, start + _LONGEST_CACHED)
            known = _whole_line(text[start:end]) if end > 0 else None
            if known:
                self.position = end
                self.take(_GAP)
            if not known or text.startswith(",", self.position):
                self.position = start
                known = self.instruction()
                self.take(_GAP)
            instructions.append(known)
            self.count += 1
            if self.count > limits.NODES.value:
                limits.NODES.check(self.count, "the module")
        if not instructions:
            raise Malformed("a computation has no instructions")
        self.position += 1
        self.attributes()  # The thread that it runs on, which the instruction that starts it names too.
        return instructions

    def instruction(self) -> Instruction:
        is_root, name = self.expect(_TARGET, "an instruction").groups()
        shape, self.position = read_shape(self.text, self.position)
        opcode = self.expect(_OPCODE, "an opcode and its operands")[1]
        inside, operands = self.brackets()[1:-1], ()
        attrs: dict[str, Any] = {}
        if opcode == "constant":
            attrs = literal_attrs(shape, inside)
        elif opcode == "parameter":
            if not _INTEGER.fullmatch(inside.strip()):
                raise Malformed(f"parameter {excerpt(name)} has no number")
            attrs = {"parameter": int(inside)}
        else:
            operands = _operands(inside)
        written = self.attributes()
        metadata = _fields(written.pop("metadata", ""))
        frame = metadata.get("stack_frame_id")
        controls = _names(written.pop("control-predecessors", ""))
        attrs = (
            {key: _attribute(key, text) for key, text in written.items()} | attrs | location_attrs(metadata)
        )
        return Instruction(
            name,
            opcode,
            shape,
            operands,
            attrs,
            controls,
            frame if type(frame) is int else 0,
            bool(is_root),
            {},
        )

    def attributes(self) -> dict[str, str]:
        found = {}
        while key := self.take(_KEY):
            start = self.position
            self.value()
            if self.text.startswith("mesh[", start) and self.take(_MESH_DEVICES):  # No attribute of its own.
                self.value()
            if self.position == start:
                raise Malformed(f"attribute {excerpt(key[1])} has no value")
            found[key[1]] = self.text[start : self.position]
        if _COMMA.match(self.text, self.position):
            self.expect(_KEY, "an attribute")
        return found

    def value(self) -> None:
        while self.take(_WORD) and self.text[self.position : self.position + 1] in _CLOSERS:
            self.brackets()

    def brackets(self) -> str:
        """From the bracket that opens here to the one that closes it."""
        text, position, closers = self.text, self.position, []
        while mark := text[position : position + 1]:
            if mark in _CLOSERS:
                closers.append(_CLOSERS[mark])
                if len(closers) > limits.NESTING.value:
                    limits.NESTING.check(len(closers), "the module")
            elif mark in '"/':
                raise Malformed(f"a {'comment' if mark == '/' else 'string'} is never closed")
            elif mark != (wanted := closers.pop()):
                raise Malformed(f"expected `{wanted}`, not `{mark}`")
            if not closers:
                start, self.position = self.position, position + 1
                return text[start : self.position]
            skipped = _TO_BRACKET.match(text, position + 1)
            position = skipped.end() if skipped else len(text)
        raise _CutOff


def _operands(text: str) -> tuple[str, ...]:
    """Older versions of XLA write each operand's shape before it."""
    if "/" in text:
        text = _COMMENTS.sub(" ", text)
    if "[" in text or "(" in text:
        text = ARRAY.sub("", text).replace("(", " ").replace(")", " ")
    matches = [(_OPERAND.fullmatch(piece), piece) for piece in text.split(",") if piece.strip()]
    for match, piece in matches:
        if not match:
            raise Malformed(f"expected the name of an operand, not `{excerpt(piece)}`")
    return tuple(match[1] for match, _ in matches if match)


def _attribute(key: str, text: str) -> Any:
    if key in COMPUTATION_ATTRS and (name := _OPERAND.fullmatch(text)):
        return FunctionRef(name[1])
    return tuple(map(FunctionRef, _names(text))) if key in COMPUTATION_LIST_ATTRS else _plain_value(text)


def _names(text: str) -> tuple[str, ...]:
    return tuple(_NAMES.findall(_COMMENTS.sub(" ", text)))


def _fields(text: str) -> dict[str, Any]:
    return {key: _plain_value(value) for key, value in _FIELD.findall(text)}


def _plain_value(text: str) -> Any:
    """A number, a truth value, a string or a list of integers as such. Anything else stays as it is."""
    if _QUOTED.fullmatch(text):
        return _unescaped(text[1:-1]) if "\\" in text else text[1:-1]
    if "/*" in text:
        text = _STRING_OR_INDEX.sub(lambda match: match[1] or "", text)
    if _INTEGER.fullmatch(text):
        return int(text)
    if _INTEGERS.fullmatch(text):
        return tuple(map(int, _INTEGER.findall(text)))
    return {"true": True, "false": False}.get(text, text)


def _unescaped(text: str) -> str:
    """C's escapes, in which XLA writes each byte of a letter that is not ASCII."""

    def byte(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = match.groups()
        if letter:
            return {b"n": b"\n", b"t": b"\t", b"r": b"\r"}.get(letter, letter)
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    return _ESCAPE.sub(byte, text.encode()).decode(errors="backslashreplace")

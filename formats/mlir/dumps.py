"""What MLIR's pass manager prints between passes, in one log or in a tree of files, as a sequence.

A pass on functions dumps only the function. Its stage is the last whole module, with each function as last
dumped. Until a whole module has been dumped, each function stands as it was first dumped.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from ...graph import Graph, GraphInfo, Problem, limits
from ...graph.cache import Footprint
from ..faults import Unreadable, reading, with_problems
from ..registry import Dumps
from ..series import Series, Snapshot
from ..sources.files import File
from .ir import Module
from .parsing import cleaned, parse
from .reader import Origin, read_mlir

HEADER = re.compile(rb"// (?:-----//|\*\*\*) IR Dump (Before|After) ([^\n]{0,2000})[^\n]*+")

_ARGUMENT = re.compile(r"\(([\w.-]+)\)|: ([\w.-]+)")
_SCOPE = re.compile(r"\('[\w.]+' operation(?:: @(.+))?\)")
_ALIASES = rb"(?:[ \t\r]*+\n|[#!][\w$.-]++ = [^\n]*+\n?|//[^\n]*+\n)*+"
_FIRST_LINE = re.compile(_ALIASES + rb"([^\n]*+)\n?")
_LAST_LINE = re.compile(rb"^\}[^\n]*+(?<!\{)\n?", re.MULTILINE)
_TRAILER = re.compile(_ALIASES + rb"(?:\{-#.*?#-\})?", re.DOTALL)
_NAME = rb'("(?:[^"\\\n]|\\.)*+"|[\w$.-]+)'
_FUNCTION = re.compile(rb'[\w.]*func\b[^@\n]*@%s|"[\w.]*func"[^\n]*?sym_name = %s' % (_NAME, _NAME))
_MODULE = re.compile(
    rb'(?:builtin\.)?module\b(?: @%s)?|"builtin\.module"\(\)(?: <\{sym_name = %s)?' % (_NAME, _NAME)
)
_CALL = re.compile(
    rb'^(?=[^\n@]*?(?:[ .]call @|"func\.call"))[^\n@]*+@(?>%s).*? : (\(.*?)(?: loc\(.*)?$' % _NAME,
    re.MULTILINE,
)
_TREE_FILE = re.compile(r"((?:\d{1,10}_)+)[^/]*\.mlir(?:\.gz)?")
_TREE_ROOT = re.compile(r"(?:.*?/)??builtin_module_[^/]*")
_NO_PASS_YET = 2**32 - 1


class Dump(NamedTuple):
    title: str
    is_before: bool
    text: bytes
    function: str | None
    """Its name, if the dump is of one function."""
    module: str | None
    """Its name, which may be empty, if the dump is of a module."""
    file_name: str
    line: int
    fault: str = ""
    """Why its file cannot be read."""


def read_log(text: bytes, info: GraphInfo) -> list[Series]:
    if not (dumps := list(_dumps_in(text, info.name))):
        raise Unreadable("is a log of MLIR's passes with no dump in it")
    return _sequences(dumps, info)


def read_trees(files: list[File], folder_name: str) -> Dumps:
    """A file's name starts with the number of passes that have run on each op around it, and on its own."""
    trees: dict[str, list[tuple[list[int], str, File]]] = {}
    for file in files:
        if match := _TREE_FILE.fullmatch(file.base_name):
            counts = [-1 if int(each) == _NO_PASS_YET else int(each) for each in match[1].split("_")[:-1]]
            root = _TREE_ROOT.match(file.folder)
            trees.setdefault(root[0] if root else "", []).append((counts, file.name, file))
    for root, found in list(trees.items()):
        heads = {file: _head(file) for _, _, file in found}
        # A file that stops before its header does is a damaged dump, if whole ones lie beside it.
        trees[root] = [each for each in found if HEADER.match(heads[each[2]]) or b"\n" not in heads[each[2]]]
        if not any(map(HEADER.match, heads.values())):
            del trees[root]
    series = []
    for root, found in trees.items():
        limits.UNPACKED_BYTES.check(sum(file.size for _, _, file in found), root or folder_name)
        dumps = [dump for _, _, file in sorted(found) for dump in _dumps_of(file)]
        series += _sequences(dumps, GraphInfo(root or folder_name or "MLIR dumps"))
    return Dumps(series, {file for found in trees.values() for _, _, file in found})


def _head(file: File) -> bytes:
    try:
        return file.head()
    except (Unreadable, OSError):
        return b""


def _dumps_of(file: File) -> list[Dump]:
    try:
        if dumps := list(_dumps_in(file.read(), file.name)):
            return dumps
        fault = "is cut off in its header" if file.size else "is empty"
    except (Unreadable, OSError) as error:
        fault = str(error)
    title = file.base_name.lstrip("0123456789_").partition(".")[0]
    return [Dump(title, False, b"", None, None, file.name, 1, fault)]


def _dumps_in(text: bytes, file_name: str) -> Iterator[Dump]:
    text = cleaned(text)
    headers, line, position = list(HEADER.finditer(text)), 1, 0
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(text)], strict=False):
        line, position = line + text.count(b"\n", position, header.end()), header.end()
        first, body = _one_op(text[header.end() : end])
        function, module = (_symbol(pattern.match(first.strip())) for pattern in (_FUNCTION, _MODULE))
        said = header[2].decode(errors="replace")
        named, scope = _ARGUMENT.search(said), _SCOPE.search(said)
        title = (named[1] or named[2]) if named else said.partition(" ")[0]
        subject = function or (scope[1] if scope and "builtin.module" not in scope[0] else None)
        title += (f" @{subject}" if subject else "") + (" (failed)" if " Failed" in said else "")
        is_before = header[1] == b"Before"
        yield Dump(
            f"before {title}" if is_before else title, is_before, body, function, module, file_name, line
        )


def _one_op(text: bytes) -> tuple[bytes, bytes]:
    """An op's first line, and all of it. Diagnostics, or the tool's own output, may follow it in a log."""
    first = _FIRST_LINE.match(text)
    assert first
    last = _LAST_LINE.search(text, first.end()) if first[1].rstrip().endswith(b"{") else first
    trailer = last and _TRAILER.match(text, last.end())
    return first[1], text[: trailer.end()].rstrip() if trailer else text


def _symbol(match: re.Match[bytes] | None) -> str | None:
    return match and (match[1] or match[2] or b"").decode(errors="replace").strip('"')


def _sequences(dumps: list[Dump], info: GraphInfo) -> list[Series]:
    """One for each name of a module. A function belongs to the module before it, or else to the first."""
    by_module: dict[str, list[Dump]] = {}
    name = next((dump.module for dump in dumps if dump.module is not None), "")
    for dump in dumps:
        name = name if dump.module is None else dump.module
        by_module.setdefault(name, []).append(dump)
    return [
        _Sequence(found, info).series(f"{info.name} @{name}" if name and len(by_module) > 1 else info.name)
        for name, found in by_module.items()
    ]


class _Sequence:
    def __init__(self, dumps: list[Dump], info: GraphInfo) -> None:
        self.dumps, self.info = _without_repeats(dumps), info
        self.parsed = lru_cache(maxsize=256)(self._parse)
        self.whole = lru_cache(maxsize=1)(self._parse)
        self.unreadable: set[int] = set()

    def series(self, name: str) -> Series:
        snapshots: list[Snapshot] = []
        uses: Counter[str] = Counter()
        latest: dict[str | None, bytes] = {}
        for at, dump in enumerate(self.dumps):
            uses[dump.title] += 1  # `@f_1` would pass for another function.
            title = dump.title if uses[dump.title] == 1 else f"{dump.title} ({uses[dump.title]})"
            is_repeat = partial(bool, dump.text and latest.get(dump.function) == dump.text)
            snapshots.append(
                Snapshot(title, partial(self.graph, at), is_repeat=is_repeat, part=dump.function or "")
            )
            if dump.function is None or None in latest:  # A module and its functions outdate each other.
                latest.clear()
            latest[dump.function] = dump.text
        return Series(name, tuple(snapshots))

    def graph(self, at: int) -> Graph:
        dump = self.dumps[at]
        with reading(dump.file_name):
            if not dump.text.strip():
                raise Unreadable(dump.fault or f"has nothing after the header on line {dump.line}")
            if dump.module is None and dump.function is None:
                self._parse(at)
                raise Unreadable(
                    f"has on line {dump.line} a dump of neither a module nor a function; "
                    "print the log with --mlir-print-ir-module-scope"
                )
            modules = (k for k in range(at, -1, -1) if self.dumps[k].module is not None)
            base = next((k for k in modules if k == at or self._is_readable(k)), None)
            info = replace(self.info, footprint=Footprint(len(dump.text)))
            if base == at:
                return read_mlir(self.whole(at), info, Origin({}, dump.text))
            chosen = self._functions_at(at, base)
            if base is not None:
                return read_mlir(self.whole(base), info, Origin({}), [self.parsed(k, base) for k in chosen])
            text = "No whole module has been dumped yet, so each function starts as it was first dumped."
            first, *rest = (self.parsed(k, None) for k in chosen)
            return read_mlir(
                first, with_problems(info, Problem("note", "mlir-functions-only", text)), Origin({}), rest
            )

    def _functions_at(self, at: int, base: int | None) -> list[int]:
        dumped: dict[str, list[int]] = {}
        for index in range(0 if base is None else base + 1, len(self.dumps)):
            dump = self.dumps[index]
            if index > at and (base is not None or dump.module is not None):
                break
            if dump.function is not None:
                dumped.setdefault(dump.function, []).append(index)
        chosen = []
        for indices in dumped.values():
            # The latest so far, or else the first to come. Another stage's damage is not this one's.
            in_turn = sorted(indices, key=lambda index: (index > at, abs(index - at)))
            chosen += islice((k for k in in_turn if k == at or self._is_readable(k, base)), 1)
        return chosen

    def _is_readable(self, at: int, base: int | None = None) -> bool:
        if at not in self.unreadable:
            try:
                self.whole(at) if self.dumps[at].module is not None else self.parsed(at, base)
            except Unreadable:
                self.unreadable.add(at)
        return at not in self.unreadable

    def _parse(self, at: int, base: int | None = None) -> Module:
        """A function verifies only beside the symbols that it names, so they are declared after it."""
        dump, declarations = self.dumps[at], []
        if dump.function is not None:
            callees = {name.strip(b'"'): (name, signature) for name, signature in _CALL.findall(dump.text)}
            callees.pop(dump.function.encode(), None)
            is_generic = dump.text.lstrip().startswith(b'"')
            declarations = [_declaration(*each, is_generic) for each in callees.values()]
            declarations += [] if base is None else [self.whole(base).declarations.encode()]
        return parse(b"\n".join([dump.text, *declarations]), first_line=dump.line)


def _declaration(name: bytes, signature: bytes, is_generic: bool) -> bytes:
    if not is_generic:
        return b"func.func private @%s%s" % (name, signature)
    properties = b'function_type = %s, sym_name = "%s", sym_visibility = "private"' % (
        signature,
        name.strip(b'"'),
    )
    return b'"func.func"() <{%s}> ({}) : () -> ()' % properties


def _without_repeats(dumps: list[Dump]) -> list[Dump]:
    """Where passes dump both before and after, a dump before is kept only if nothing came ahead of it."""
    if all(dump.is_before for dump in dumps):
        return dumps
    kept, seen = [], set()
    for dump in dumps:
        if not (dump.is_before and (None in seen or dump.function in seen)):
            kept.append(dump)
        if not dump.fault:
            seen.add(dump.function)
    return kept

"""An HLO module as XLA has it, between a file and a graph. Text and protos are both read into this."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...graph import Attrs
from .shapes import Shape

Stack = tuple[tuple[str, str], ...]
"""(`file:line`, function) for each frame, the innermost first."""

_MOST_FRAMES = 12


class Instruction(NamedTuple):
    name: str
    opcode: str
    shape: Shape
    operands: tuple[str, ...]
    attrs: dict[str, Any]
    """Named and spelled as in text."""
    controls: tuple[str, ...]
    frame: int
    """Its entry in the module's stack frames."""
    is_root: bool
    made: dict[tuple[Stack, str], Attrs]
    """The attributes of its nodes, by stack and tuple index. Clones share them, so they compare at once."""


class Computation(NamedTuple):
    name: str
    instructions: list[Instruction]


@dataclass
class StackFrames:
    """The tables that instructions' source lines are kept in. Each counts from 1."""

    files: dict[int, str] = field(default_factory=dict)
    functions: dict[int, str] = field(default_factory=dict)
    locations: dict[int, tuple[int, int, int]] = field(default_factory=dict)
    """(file, function, line)."""
    frames: dict[int, tuple[int, int]] = field(default_factory=dict)
    """(location, calling frame)."""
    _stacks: dict[int, Stack] = field(default_factory=dict)

    def stack(self, innermost: int) -> Stack:
        if innermost not in self._stacks:
            found, frame = [], innermost
            while frame in self.frames and len(found) < _MOST_FRAMES:
                location, frame = self.frames[frame]
                file, function, line = self.locations.get(location, (0, 0, 0))
                if file in self.files:
                    found.append((f"{self.files[file]}:{line}", self.functions.get(function, "?")))
                else:
                    break
            self._stacks[innermost] = tuple(found)
        return self._stacks[innermost]


class Module(NamedTuple):
    name: str
    attrs: dict[str, Any]
    computations: list[Computation]
    entry: str
    frames: StackFrames


def location_attrs(metadata: dict[str, Any]) -> dict[str, Any]:
    """An instruction's metadata as attributes. Older versions of XLA write the source line there."""
    attrs = {key: str(metadata[key]) for key in ("op_name", "op_type") if metadata.get(key)}
    if file := metadata.get("source_file"):
        attrs["source"] = f"{file}:{metadata.get('source_line', 0)}"
    known = ("op_name", "op_type", "stack_frame_id", "source_")
    if rest := [f"{key}={value}" for key, value in metadata.items() if not key.startswith(known)]:
        attrs["metadata"] = " ".join(rest)
    return attrs

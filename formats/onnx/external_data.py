"""Weights that lie in files beside an ONNX model. They are read when needed, and only from its folder."""

import filecmp
import math
import re
from pathlib import Path

from ...graph import PasslensError
from ...graph.schema import Proto
from ..atomic import Drafts
from ..sources.files import File
from .extents import Extent, check_unchanged, settled_stamp

_OUTSIDE = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)|[\x00-\x1f]")
_NUMBER = re.compile(r"[0-9]{1,19}")


class ExternalData:
    def __init__(self, model_file: File | None) -> None:
        self.model_file = model_file
        self._files: dict[str, File | None] = {}
        """By location; None if it cannot be read."""
        self._stamps: dict[str, str] = {}
        self.faults: dict[str, str] = {}
        """By location, why some or all of it cannot be read."""

    def extent_of(self, tensor: Proto, item_size: int | None) -> Extent | None:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = location_of(tensor)
        if (file := self._file(location)) is None:
            return None
        texts = [entries.get(key, default) for key, default in (("offset", "0"), ("length", "0"))]
        if not all(isinstance(text, str) and _NUMBER.fullmatch(text) for text in texts):
            self.faults[location] = "is given an offset or a length that is not a number"
            return None
        offset, length = map(int, texts)
        length = length or (math.prod(tensor.dims) * item_size if item_size else file.size - offset)
        if length < 0 or offset + length > file.size:
            self.faults[location] = "is shorter than the model says"
            return None
        return Extent(file, self._stamps[location], offset, length)

    def draft_beside(self, model_path: Path, location: str, drafts: Drafts) -> None:
        """Make `location` lead to the same data from the new model. A different file there is kept."""
        source, target = self._file(location), model_path.parent / location
        if source is None:
            here = self.model_file and self.model_file.path
            if not (here and here.parent.resolve() == model_path.parent.resolve()):
                raise PasslensError(
                    f"the weights in ‘{location}’ cannot be copied: that file {self.faults[location]}"
                )
        elif not _is_within(target, model_path.parent) and not (
            source.path and _same_file(source.path, target)
        ):
            raise PasslensError(f"{target} is a link that leads out of its folder; save elsewhere")
        elif target.resolve() == model_path.resolve():
            raise PasslensError(f"the model keeps its weights in ‘{location}’; give it another name")
        elif not target.exists():
            drafts.make_folder(target.parent)
            drafts.stream(target, source.open)
        elif not (source.path and _same_file(source.path, target)):
            raise PasslensError(
                f"{target} holds other data than this model's weights; save in another folder"
            )
        if source:
            check_unchanged(source, self._stamps[location])

    def _file(self, location: str) -> File | None:
        if location not in self._files:
            if file := self._find(location):
                self._stamps[location] = settled_stamp(file)
            self._files[location] = file
        return self._files[location]

    def _find(self, location: str) -> File | None:
        model = self.model_file
        file = model.sibling(location) if model and location and not _OUTSIDE.search(location) else None
        if file and file.path and model and model.path:
            # A download cache links both the model and its data to files in one other folder.
            is_beside = file.path.resolve().parent == model.path.resolve().parent
            if not (is_beside or _is_within(file.path, model.path.parent)):
                self.faults[location] = "is a link that leads out of the model's folder"
                return None
        if file is None:
            is_outside = _OUTSIDE.search(location)
            self.faults[location] = (
                "is outside the model's folder" if is_outside else "is not beside the model"
            )
        return file


def location_of(tensor: Proto) -> str:
    locations = (entry.value for entry in tensor.external_data if entry.key == "location")
    return next((each for each in locations if isinstance(each, str)), "")


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _same_file(a: Path, b: Path) -> bool:
    return b.is_file() and (a.samefile(b) or filecmp.cmp(a, b, shallow=False))

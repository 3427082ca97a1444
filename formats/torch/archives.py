"""Finds the programs and their weights among the members of a `.pt2` archive."""

import re
from functools import partial
from typing import Any

from ...graph import GraphInfo
from ...graph.cache import Footprint
from ...graph.collector import collector_paused
from ...graph.values import Tensor
from ..faults import Unreadable, decoded
from ..json_files import parse_json, well_formed
from ..registry import Dumps
from ..series import Series
from ..sources.files import File
from .reader import Weights, read_program
from .values import weight_value

_MODEL = re.compile(r"models/([^/]+)\.json")


def read_archives(files: list[File], name: str) -> Dumps:
    """A folder may hold several that were unpacked, and each may hold several programs."""
    series, taken = [], []
    marks = [file for file in files if file.base_name == "archive_format" and file.head().strip() == b"pt2"]
    for mark in marks:
        root = mark.name.removesuffix(mark.base_name)
        members = {file.name.removeprefix(root): file for file in files if file.name.startswith(root)}
        models = [match[1] for match in map(_MODEL.fullmatch, members) if match]
        if not models:
            is_compiled = any(each.startswith("data/aotinductor/") for each in members)
            raise Unreadable(
                f"is a .pt2 archive with {'compiled code but ' * is_compiled}no exported program; "
                "open one that torch.export.save wrote"
            )
        footprint = Footprint(sum(file.size for file in members.values()))
        for model in models:
            title = (
                " ".join(
                    filter(None, (name, mark.folder * (len(marks) > 1), model if len(models) > 1 else ""))
                )
                or model
            )
            info = GraphInfo(title, footprint=footprint)
            series.append(
                program_series(members[f"models/{model}.json"].read(), info, _weights(members, model))
            )
        taken += members.values()
    return Dumps(series, taken)


def program_series(text: bytes, info: GraphInfo, weights: Weights) -> Series:
    with well_formed(), collector_paused():
        graph = read_program(parse_json(decoded(text)), info, weights)
    return Series.single(info.name, lambda: graph)


def _weights(members: dict[str, File], model: str) -> Weights:
    found: dict[str, Any] = {}
    if "byteorder" in members and members["byteorder"].head().strip() != b"little":
        return lambda name: "not read: it is big-endian"
    for kind in ("weights", "constants"):
        folder = f"data/{kind}/"
        beside = {
            name.removeprefix(folder): file for name, file in members.items() if name.startswith(folder)
        }
        if listing := beside.get(f"{model}_{kind}_config.json"):
            with well_formed():
                entries = parse_json(decoded(listing.read()))["config"]
                found |= {name: partial(weight_value, entry, beside) for name, entry in entries.items()}

    def weight(name: str) -> Tensor | str:
        return found[name]() if name in found else weight_value(None, {})

    return weight

"""Finds the checkpoint and the assets of a graph's file. `runtime.frameworks.checkpoints` reads the first.

Only the file's own name says where to look. No path in a graph, or in a `checkpoint` file, is followed.
"""

import re

from ...graph.info import Checkpoint
from ..sources.files import File
from ..sources.gzipped import Opener
from .containers import SAVED_MODEL_FILE

META_GRAPH_FILE = re.compile(r"(.*)\.meta(?:\.(?:pb)?txt)?(?:\.gz)?", re.IGNORECASE | re.DOTALL)
MODEL_CHECKPOINT = "variables/variables"

_ASSET_FOLDERS = ("assets", "assets.extra")
_MOST_SHARDS = 1024


def checkpoint_beside(file: File) -> Checkpoint | None:
    if SAVED_MODEL_FILE.fullmatch(file.base_name):
        prefix = MODEL_CHECKPOINT
    elif match := META_GRAPH_FILE.fullmatch(file.base_name):
        prefix = match[1]
    else:
        return None
    # Before TensorFlow 0.12, a checkpoint was one file with no suffix.
    suffixes = [".index", *_shard_suffixes(file, prefix)] if file.sibling(f"{prefix}.index") else [""]
    files = {suffix: found for suffix in suffixes if (found := file.sibling(prefix + suffix))}
    if not files:
        return None
    size = sum(each.size for each in files.values())
    return Checkpoint(prefix, {suffix: each.open for suffix, each in files.items()}, size)


def assets_beside(file: File) -> dict[str, Opener]:
    """The fingerprint is not among them: it would be wrong for a graph that has changed."""
    if not SAVED_MODEL_FILE.fullmatch(file.base_name):
        return {}
    assets = {f"{name}/{each.name}": each.open for name in _ASSET_FOLDERS for each in file.subfolder(name)}
    if metadata := file.sibling("keras_metadata.pb"):
        assets[metadata.base_name] = metadata.open
    return assets


def _shard_suffixes(file: File, prefix: str) -> list[str]:
    counts = (n for n in range(1, _MOST_SHARDS + 1) if file.sibling(f"{prefix}.data-00000-of-{n:05}"))
    count = next(counts, 0)
    return [f".data-{shard:05}-of-{count:05}" for shard in range(count)]

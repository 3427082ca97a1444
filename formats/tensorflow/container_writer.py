"""Writes a graph back as the MetaGraph or SavedModel that it came from, with the files that belong to it."""

import io
import os
import shutil
import zipfile
from pathlib import Path
from typing import NamedTuple

from google.protobuf.text_encoding import CEscape

from ...graph import Graph, PasslensError, Problem
from ...graph.schema import Proto
from ..atomic import Drafts
from ..faults import reading
from ..protobuf.serializing import serialize
from ..sources.gzipped import Opener
from ..writing import draft_graph, writer_for
from .checkpoints import META_GRAPH_FILE, MODEL_CHECKPOINT
from .meta_graph_writer import is_frozen, rewrite_meta_graph

_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_STATE_FILE = "checkpoint"
"""Where `tf.train.latest_checkpoint` reads the name of a folder's checkpoint."""


class _Container(NamedTuple):
    message: Proto
    companions: dict[str, Opener]
    """The files that go beside it, by name."""
    notes: list[Problem]


def container_kind(graph: Graph) -> str:
    """`SavedModel`, `MetaGraphDef`, or empty for a graph that came bare."""
    return "" if graph.info.container is None else graph.info.container.DESCRIPTOR.name


def export(graph: Graph, path: str | os.PathLike[str], drafts: Drafts) -> list[Problem]:
    """Write what the name asks for, and return notes on anything that had to be left out.

    `.meta` is a MetaGraph. A folder is a SavedModel: one that exists, a name that ends in `/` or in
    `saved_model.pb`, or, for a graph read from one, a name with no suffix. For the rest, see `save`.
    """
    if META_GRAPH_FILE.fullmatch(Path(path).name):
        return _export_meta_graph(graph, Path(path), drafts)
    if model_file := _model_file(graph, path):
        return _export_saved_model(graph, model_file, drafts)
    draft_graph(graph, path, drafts)
    return []


def check_name(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Raises PasslensError if `export` has no format for this graph under that name."""
    if not (META_GRAPH_FILE.fullmatch(Path(path).name) or _model_file(graph, path)):
        writer_for(graph, os.fspath(path))


def replaced_by_export(graph: Graph, path: str | os.PathLike[str]) -> list[Path]:
    """A SavedModel has one model file, so writing it under either name removes the other."""
    model_file = _model_file(graph, path)
    return [Path(path), *(model_file.with_name(name) for name in _MODEL_FILES if model_file)]


def _model_file(graph: Graph, path: str | os.PathLike[str]) -> Path | None:
    """Where the model file goes, if `path` asks for a SavedModel."""
    target, is_model = Path(path), container_kind(graph) == "SavedModel"
    is_new_and_plain = is_model and not target.suffix and not target.exists()
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)) or is_new_and_plain:
        return target / "saved_model.pb"
    return target if is_model and target.name in _MODEL_FILES else None


def export_notes(graph: Graph) -> list[Problem]:
    """What `download` would leave out."""
    return (_saved_model(graph) if container_kind(graph) == "SavedModel" else _meta_graph(graph, "")).notes


def download(graph: Graph, prefix: str = "") -> tuple[str, bytes]:
    """A suffix and the content: a SavedModel's folder as a zip, or a MetaGraph.

    Given the `prefix` to name them by, a MetaGraph and its checkpoint are zipped together.
    """
    is_model = container_kind(graph) == "SavedModel"
    message, companions, _ = _saved_model(graph) if is_model else _meta_graph(graph, prefix)
    name = _MODEL_FILES[0] if is_model else f"{prefix}.meta"
    if not (is_model or (prefix and companions)):
        return ".meta", serialize(message, name)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive, reading(graph.info.name):
        archive.writestr(name, serialize(message, name), zipfile.ZIP_DEFLATED)
        for name, open_source in companions.items():
            with open_source() as source, archive.open(name, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return ".zip", packed.getvalue()


def has_checkpoint(graph: Graph) -> bool:
    """Whether one is saved with the graph. A frozen graph holds the values itself."""
    return graph.info.checkpoint is not None and not is_frozen(graph)


def _checkpoint_files(graph: Graph, prefix: str) -> dict[str, Opener]:
    files = graph.info.checkpoint.files if graph.info.checkpoint else {}
    return {prefix + suffix: opener for suffix, opener in files.items()}


def _missing_values(graph: Graph, meta_graph: Proto, where: str) -> list[Problem]:
    suffixes = _checkpoint_files(graph, "")
    is_whole = "" in suffixes or any(each.endswith(f"-of-{len(suffixes) - 1:05}") for each in suffixes)
    if is_whole or not meta_graph.HasField("saver_def"):
        return []
    found = "only part of a checkpoint" if suffixes else "no checkpoint"
    message = f"The variables' values are not included: {graph.info.name} came with {found}. {where}"
    return [Problem("note", "not-exported", message)]


def _meta_graph(graph: Graph, prefix: str) -> _Container:
    if (original := graph.info.meta_graph) is None:
        raise PasslensError(
            f"{graph.info.name} is no MetaGraph or SavedModel, so it cannot be written as one"
        )
    meta_graph = type(original)()
    meta_graph.CopyFrom(original)
    notes = rewrite_meta_graph(meta_graph, graph)
    notes += _missing_values(graph, meta_graph, "Restore them from the checkpoint that you have.")
    companions = _checkpoint_files(graph, prefix) if has_checkpoint(graph) else {}
    if companions:
        companions[_STATE_FILE] = lambda: io.BytesIO(_state_naming(prefix))
    return _Container(meta_graph, companions, notes)


def _state_naming(prefix: str) -> bytes:
    """A CheckpointState. The name is relative, so that the folder can move."""
    name = CEscape(os.fsencode(prefix), as_utf8=False)
    return f'model_checkpoint_path: "{name}"\nall_model_checkpoint_paths: "{name}"\n'.encode()


def _export_meta_graph(graph: Graph, target: Path, drafts: Drafts) -> list[Problem]:
    """A `checkpoint` file that is there already stays, since it decides where training resumes."""
    prefix = META_GRAPH_FILE.sub(r"\1", target.name) or target.name
    meta_graph, companions, notes = _meta_graph(graph, prefix)
    state = target.with_name(_STATE_FILE)
    if companions and state.exists():
        del companions[_STATE_FILE]
        if not (state.is_file() and _holds(state, _state_naming(prefix))):
            text = f"The folder's `checkpoint` file was left as it is, so restore `{prefix}` by name."
            notes.append(Problem("note", "not-exported", text))
    _draft_companions(companions, target.parent, drafts)
    drafts.write(target, serialize(meta_graph, target.name))
    return notes


def _holds(path: Path, content: bytes) -> bool:
    with reading(str(path)):
        return path.stat().st_size == len(content) and path.read_bytes() == content


def _saved_model(graph: Graph) -> _Container:
    if container_kind(graph) != "SavedModel":
        raise PasslensError(f"{graph.info.name} is no SavedModel, so it cannot be written as a folder")
    model = type(graph.info.container)()
    model.CopyFrom(graph.info.container)
    meta_graph = model.meta_graphs[graph.info.meta_graph_index]
    notes = rewrite_meta_graph(meta_graph, graph)
    notes += _missing_values(graph, meta_graph, "Copy the model's variables/ and assets/ in.")
    companions = dict(graph.info.companions)
    if has_checkpoint(graph) or len(model.meta_graphs) > 1:  # The others are not frozen with this one.
        companions |= _checkpoint_files(graph, MODEL_CHECKPOINT)
    return _Container(model, dict(sorted(companions.items())), notes)


def _export_saved_model(graph: Graph, model_file: Path, drafts: Drafts) -> list[Problem]:
    """Other files in the folder stay."""
    model, companions, notes = _saved_model(graph)
    folder = model_file.parent
    drafts.make_folder(folder)
    _draft_companions(companions, folder, drafts)
    drafts.write(model_file, serialize(model, model_file.name))
    for stale in {"fingerprint.pb", *_MODEL_FILES} - {model_file.name}:
        drafts.remove(folder / stale)
    return notes


def _draft_companions(companions: dict[str, Opener], folder: Path, drafts: Drafts) -> None:
    for name, open_source in companions.items():
        drafts.make_folder((folder / name).parent)
        with reading(name):
            with open_source():  # So that a file which cannot be read is blamed, and not its copy.
                pass
            drafts.stream(folder / name, open_source)

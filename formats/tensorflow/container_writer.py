"""Writes a graph back as the MetaGraph or SavedModel that it came from, with the files that belong to it."""

import io
import os
import re
import zipfile
from pathlib import Path

from ...graph import Graph, PasslensError, Problem
from ...graph.schema import Proto
from ..atomic import Drafts
from ..protobuf.serializing import serialize
from ..sources.files import files_under
from ..writing import draft_graph, writer_for
from .containers import SAVED_MODEL_FILE, chosen_meta_graph
from .meta_graph_writer import is_frozen, rewrite_meta_graph

_META_SUFFIX = re.compile(r"\.meta(?:\.(?:pb)?txt)?(?:\.gz)?$", re.IGNORECASE)
_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_ASSET_FOLDERS = ("assets", "assets.extra")
_CHECKPOINT_SUFFIX = re.compile(r"\.index|\.data-\d+-of-\d+")


def container_kind(graph: Graph) -> str:
    """`SavedModel`, `MetaGraphDef`, or empty for a graph that came bare."""
    return "" if graph.info.container is None else graph.info.container.DESCRIPTOR.name


def export(graph: Graph, path: str | os.PathLike[str], drafts: Drafts) -> list[Problem]:
    """Write what the name asks for, and return notes on anything that had to be left out.

    `.meta` is a MetaGraph. A folder is a SavedModel: one that exists, a name that ends in `/` or in
    `saved_model.pb`, or, for a graph read from one, a name with no suffix. For the rest, see `save`.
    """
    if _META_SUFFIX.search(Path(path).name):
        return _export_meta_graph(graph, Path(path), drafts)
    if model_file := _model_file(graph, path):
        return _export_saved_model(graph, model_file, drafts)
    draft_graph(graph, path, drafts)
    return []


def check_name(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Raises PasslensError if `export` has no format for this graph under that name."""
    if not (_META_SUFFIX.search(Path(path).name) or _model_file(graph, path)):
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
    return (_saved_model(graph) if container_kind(graph) == "SavedModel" else _meta_graph(graph))[-1]


def download(graph: Graph) -> tuple[str, bytes]:
    """A suffix and the content: a MetaGraph, or a SavedModel's folder as a zip."""
    if container_kind(graph) != "SavedModel":
        return ".meta", serialize(_meta_graph(graph)[0], ".meta")
    model, companions, _ = _saved_model(graph)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        archive.writestr("saved_model.pb", serialize(model, ".pb"), zipfile.ZIP_DEFLATED)
        for name, source in companions.items():
            archive.write(source, name)
    return ".zip", packed.getvalue()


def _meta_graph(graph: Graph) -> tuple[Proto, list[Problem]]:
    kind = container_kind(graph)
    if not kind:
        raise PasslensError(
            f"{graph.info.name} is no MetaGraph or SavedModel, so it cannot be written as one"
        )
    original = chosen_meta_graph(graph.info.container) if kind == "SavedModel" else graph.info.container
    meta_graph = type(original)()
    meta_graph.CopyFrom(original)
    return meta_graph, rewrite_meta_graph(meta_graph, graph)


def _export_meta_graph(graph: Graph, target: Path, drafts: Drafts) -> list[Problem]:
    """The checkpoint that lies beside the input under the same prefix is copied too."""
    meta_graph, notes = _meta_graph(graph)
    source = graph.info.path
    if source and _META_SUFFIX.search(source.name) and not is_frozen(graph):
        old, new = (_META_SUFFIX.sub("", file.name) for file in (source, target))
        for file in source.parent.iterdir():
            if file.name.startswith(old) and _CHECKPOINT_SUFFIX.fullmatch(ending := file.name[len(old) :]):
                drafts.make_folder(target.parent)
                drafts.copy(target.with_name(new + ending), file)
    drafts.write(target, serialize(meta_graph, target.name))
    return notes


def _saved_model(graph: Graph) -> tuple[Proto, dict[str, Path], list[Problem]]:
    """The message, and the files to go beside it. The fingerprint is not among them: it would be wrong."""
    if container_kind(graph) != "SavedModel":
        raise PasslensError(f"{graph.info.name} is no SavedModel, so it cannot be written as a folder")
    model = type(graph.info.container)()
    model.CopyFrom(graph.info.container)
    meta_graph = chosen_meta_graph(model)
    notes = rewrite_meta_graph(meta_graph, graph)
    companions: dict[str, Path] = {}
    if graph.info.path and SAVED_MODEL_FILE.fullmatch(graph.info.path.name):
        home = graph.info.path.parent
        for folder in _ASSET_FOLDERS if is_frozen(graph) else ("variables", *_ASSET_FOLDERS):
            companions |= {
                f"{folder}/{file.name}": file.path for file in files_under(home / folder) if file.path
            }
        companions |= {file.name: file for file in home.glob("keras_metadata.pb")}
    if meta_graph.HasField("saver_def") and "variables/variables.index" not in companions:
        message = "The model's variables/ folder was not beside its saved_model.pb; copy it and assets/ in."
        notes.append(Problem("note", "not-exported", message))
    return model, companions, notes


def _export_saved_model(graph: Graph, model_file: Path, drafts: Drafts) -> list[Problem]:
    """Other files in the folder stay."""
    model, companions, notes = _saved_model(graph)
    folder = model_file.parent
    drafts.make_folder(folder)
    for name, source in companions.items():
        drafts.make_folder((folder / name).parent)
        drafts.copy(folder / name, source)
    drafts.write(model_file, serialize(model, model_file.name))
    for stale in {"fingerprint.pb", *_MODEL_FILES} - {model_file.name}:
        drafts.remove(folder / stale)
    return notes

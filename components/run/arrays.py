"""Feeds that are too large for a URL: uploaded arrays, and random ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...graph import PasslensError
from ...graph.cache import SharedCache
from ..shell.extensions import route
from ..shell.receiving import received_files
from ..shell.view import View

_KEPT_BYTES = 2**27

Arrays = dict[str, Any]

_arrays: SharedCache[Arrays] = SharedCache(
    _KEPT_BYTES, lambda arrays: 2**16 + sum(each.nbytes for each in arrays.values())
)


@route("upload-arrays")
def upload_arrays(view: View) -> dict[str, Any]:
    """Takes `.npz` and `.npy` files, and refuses them unless they fit the graph that is open."""
    from ...runtime.feeds import resolve_feeds
    from ...runtime.inputs import matched_feeds

    with received_files(view.workspace.files) as folder:
        resolve_feeds(view.input_graph, matched_feeds(view.input_graph, _read(sorted(folder.iterdir()))))
        return {"arrays": view.workspace.files.add_upload(folder, holds_graphs=False).key}


def _read(paths: Iterable[Path]) -> Arrays:
    from ...runtime.array_files import read_arrays

    return {name: array for path in paths for name, array in read_arrays(path).items()}


def uploaded_feeds(view: View) -> Arrays:
    if not view["arrays"]:
        return {}
    from ...runtime.inputs import matched_feeds

    bundle = view.workspace.files.find(view["arrays"])
    if bundle is None:
        raise PasslensError("The server no longer has this link's arrays. Drop the file on the page again.")
    return matched_feeds(view.input_graph, _arrays.get(bundle.key, lambda: _read(bundle.paths)))


def drawn_feeds(view: View) -> Arrays:
    if not view["random"]:
        return {}
    from ...runtime.inputs import inputs_of, random_feeds

    graph, seed = view.input_graph, view.number("random")
    return _arrays.get((*inputs_of(graph), seed), lambda: random_feeds(graph, seed))

"""Tells the kinds of JSON graph apart."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from google.protobuf import json_format

from ..graph import Graph, GraphInfo
from .faults import Unreadable, decoded, excerpt, syntax_error
from .near_misses import KERAS_JSON
from .node_link.reader import read_node_link
from .sources.files import File
from .tensorflow.tfjs import read_json_graph_def, read_tfjs

# Group 1 is a string. The rest is what editors allow and JSON does not: comments, and a comma too many.
_COMMENT = r"//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_LENIENCY = re.compile(rf'("(?:[^"\\]++|\\.)*+"?)|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[}}\]])|[\xa0\x1a]')


def read_json(text: bytes, info: GraphInfo, file: File) -> Graph:
    with well_formed():
        document = parse_json(decoded(text))
        topology = document.get("modelTopology", document)
        if "class_name" in topology or "model_config" in topology:
            raise Unreadable(KERAS_JSON)
        if "modelTopology" in document:
            return read_tfjs(document, info, file)
        if "nodes" in document:
            return read_node_link(document, replace(info, format="node-link JSON"))
        if "node" in document or "library" in document:
            return read_json_graph_def(document, info)
    raise Unreadable("is JSON, but has none of the keys of a graph: `nodes`, `node` or `modelTopology`")


@contextmanager
def well_formed() -> Iterator[None]:
    """JSON has no schema to enforce, so a part of the wrong shape shows only when it is used."""
    try:
        yield
    except KeyError as error:
        raise Unreadable(
            f"is not laid out as a graph: `{excerpt(error.args[0])}` is missing or unknown"
        ) from error
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError, json_format.Error) as error:
        raise Unreadable(
            f"is not laid out as a graph: a part has the wrong type ({excerpt(error)})"
        ) from error
    except SystemError:  # How protobuf fails on a key that cannot be encoded.
        raise Unreadable("has a key with half a surrogate pair, which is not text") from None
    except RecursionError:
        raise Unreadable("is nested too deeply to be a graph") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        text = _LENIENCY.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        is_cut_off = not text.rstrip().endswith("}") or error.pos >= len(text.rstrip())
        cause = (
            "the JSON is cut off"
            if is_cut_off and error.msg != "Extra data"
            else f"invalid JSON ({error.msg.lower()})"
        )
        raise syntax_error(error.lineno, cause) from None

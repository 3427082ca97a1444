"""Small graphs to run, and runs with their trace."""

from passlens.graph import dtypes
from passlens.graph.tensors import from_array
from passlens.runtime.running import execute
from passlens.runtime.settings import Settings
from passlens.runtime.trace import Trace

from .sketch import sketch

_TYPES = {bool: dtypes.BOOL, int: dtypes.INT32, float: dtypes.FLOAT32}

COUNTING_LOOP = (
    "enter Enter start",
    "merge Merge enter next",
    "ten Const ^merge",
    "less Less merge ten",
    "cond LoopCond less",
    "switch Switch merge cond",
    "body Identity switch:1",
    "one Const ^body",
    "add AddV2 body one",
    "next NextIteration add",
    "exit Exit switch",
)


def valued(*lines, **attrs):
    """A sketch in which a plain number is a Const's value, and Enters lead to frame `loop` unless told."""
    for name, op, *_ in map(str.split, lines):
        given = attrs.get(name, {})
        if type(given) in _TYPES:
            attrs[name] = {"dtype": _TYPES[type(given)], "value": from_array(given, _TYPES[type(given)])}
        elif op == "Enter":
            attrs[name] = {"frame_name": "loop"} | given
    return sketch(*lines, **attrs)


def counting_loop(*more, start="start Const", **attrs):
    """Counts from 0 while below 10."""
    starts = {"start": 0} if start == "start Const" else {}
    return valued(start, *COUNTING_LOOP, *more, **{"ten": 10, "one": 1} | starts | attrs)


def channel(name, source="/cpu:0", target="/cpu:1"):
    return {"tensor_name": name, "send_device": source, "recv_device": target}


def traced(graph, feeds=None, fetches=(), **settings):
    trace = Trace()
    return execute(graph, Settings(feeds or {}, tuple(fetches), **settings), observer=trace), trace


def firings_of(graph, trace, name):
    return trace.by_node.get(graph.find(name).id, [])

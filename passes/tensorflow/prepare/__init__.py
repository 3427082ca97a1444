"""From a frozen file, a MetaGraph or a SavedModel to a graph that a converter gets right."""

from ...engine import sequence

sequence(
    "prepare",
    "Freeze a model, and rewrite its control flow and its lists for TFLite or tf2onnx.",
    "inline-calls",
    "keep-outputs",
    "sink-constants",
    "keep-outputs",  # Again, to fold the branches that the flags now decide.
    "check-flags",
    "repair",
    "freeze",
    "tensor-lists",
    "functionalize",
    "sink-constants",  # Again, into the new functions.
    "dense-lists",
    "legalize",
    "annotate-shapes",
    "check-target",
)

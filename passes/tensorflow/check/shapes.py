"""The target `tensorflow`: what its shape functions refuse on import. That takes TensorFlow, and seconds."""

from collections.abc import Iterator

from ....graph import Graph, PasslensError, Problem
from ....graph.wording import refs
from ...check import problems_of
from ...check.targets import Target, register_target
from ...engine.context import describe_problem


def shape_faults(graph: Graph) -> Iterator[Problem]:
    from ....isolation.extras import TENSORFLOW
    from ....runtime.frameworks.tensorflow_types import import_refusal

    if not TENSORFLOW.is_installed:
        yield Problem("note", "not-checked", TENSORFLOW.missing("Checking shapes"))
    elif any(problem.severity == "error" for problem in problems_of(graph)):
        yield Problem("note", "not-checked", "Shapes are checked only once the other errors are mended.")
    else:
        try:
            refusal = import_refusal(graph)
        except PasslensError as error:
            yield Problem("warning", "not-checked", f"TensorFlow could not be asked about shapes: {error}.")
            return
        if refusal:
            said, nodes = refusal
            edges = [edge for node in nodes[:1] for edge in graph[node].in_edges()]
            template = "TensorFlow's importer stops at {}: {}" if nodes else "TensorFlow's importer {}: {}"
            yield describe_problem(
                graph, "error", "shape-mismatch", template, refs(nodes[:1]) or "says", said, edges
            )


register_target(
    "tensorflow",
    Target("TensorFlow", {"tensorflow": shape_faults}, codes=("shape-mismatch",), completes="Shapes"),
)

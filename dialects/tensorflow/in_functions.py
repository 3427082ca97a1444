"""The ops that behave differently inside a function than at the top level of a graph.

A Session makes the kernel of a top-level node once, but those of a function anew for each set of fetches. It
also rewrites some ops before it runs them, and only at the top level.
"""

from ...graph import Graph, Node
from .ops import op_def

LOWER = "_lower_using_switch_merge"
"""The attribute that has TensorFlow move a node's functions to the top level before it runs them."""

_REWRITTEN = (
    *("ParallelConcat", "AccumulateNV2", "NcclReduce", "NcclBroadcast"),
    *("TPUReplicateMetadata", "TPUReplicatedInput", "TPUReplicatedOutput", "TPUCompilationResult"),
    *("TPUPartitionedInput", "TPUPartitionedInputV2", "TPUPartitionedOutput", "TPUPartitionedOutputV2"),
    *("ConfigureDistributedTPU", "ShutdownDistributedTPU"),
)
_USING_THE_SESSION = ("GetSessionHandle", "GetSessionHandleV2", "GetSessionTensor", "DeleteSessionTensor")
_WITH_STATE_IN_THE_KERNEL = (
    *("OneShotIterator", "RecordInput", "Skipgram", "TPURoundRobin"),
    *("LearnedUnigramCandidateSampler", "ThreadUnsafeUnigramCandidateSampler"),
)
_RESTARTS = "keeps its state in its own node, which in a function would start afresh for each set of fetches"
_REASONS = {
    **dict.fromkeys(_REWRITTEN, "has no kernel, and TensorFlow replaces it only at the top level"),
    **dict.fromkeys(_USING_THE_SESSION, "uses the Session's store of tensors, which a function cannot reach"),
    **dict.fromkeys(_WITH_STATE_IN_THE_KERNEL, _RESTARTS),
}
# These have a `shared_name`, but do not fall back on their node where it is empty.
_NOT_OWNERS = ("VarHandleOp", "Nccl", "_Nccl")
_HANDOVER_PREFIXES = (
    *("QueueEnqueue", "QueueDequeue", "QueueClose", "Barrier", "Stage", "Unstage", "MutexLock"),
    *("ConsumeMutexLock", "MapStage", "MapUnstage", "MapPeek", "OrderedMap", "Collective", "ReaderRead"),
    *("Accumulator", "SparseAccumulator", "ResourceAccumulator"),
)


def why_top_level_only(graph: Graph, node: Node) -> str:
    """What follows the node's name in a sentence that says why it cannot move to a function, or nothing."""
    if node.op in _REASONS:
        return _REASONS[node.op]
    return _RESTARTS if may_own_a_resource(graph, node.op) and not node.attr("shared_name", "") else ""


def may_own_a_resource(graph: Graph, op: str) -> bool:
    """Whether an op makes a queue, a table, an iterator or the like, which is private unless it is named."""
    definition = op_def(graph, op)
    is_named = definition is not None and any(attr.name == "shared_name" for attr in definition.attr)
    return is_named and not op.startswith(_NOT_OWNERS)


def hands_over(node: Node) -> bool:
    """Whether a node may wait for another one with no edge between them, or may be waited for so."""
    return node.op.startswith(_HANDOVER_PREFIXES)


def is_seeded(node: Node) -> bool:
    """Whether a node draws from a fixed random stream, whose position is in its kernel."""
    return bool(node.attr("seed", 0) or node.attr("seed2", 0))

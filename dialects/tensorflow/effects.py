"""The side effects of TensorFlow's ops. Its op table only flags an op as stateful, and omits some."""

from functools import cache

from ...graph import Graph
from ...graph.dialect import NO_EFFECT, UNKNOWN_EFFECT, Effect, EffectLevel
from ...graph.schema import Proto
from .ops import builtin_ops, op_def

# Stateful ops that only read, draw random numbers, or write what lasts for one run.
_QUIET_PREFIXES = (
    *("Variable", "VarHandleOp", "ReadVariableOp", "ResourceGather", "VarIsInit", "IsVariableInit"),
    *("HashTable", "LookupTableFind", "LookupTableSize", "Stack", "TensorArray", "TemporaryVariable"),
    *("Random", "TruncatedNormal", "Multinomial", "SampleDistortedBoundingBox", "_Arg"),
)
_ACTION_PREFIXES = (
    *("Assign", "Scatter", "Apply", "SparseApply", "ResourceScatter", "ResourceApply", "ResourceSparseApply"),
    *("Assert", "Print", "QueueEnqueue", "LookupTableInsert", "WriteFile", "CountUpTo", "ResourceCountUpTo"),
)
_ONLY_READS = {
    *("DisableCopyOnRead", "IsVariableInitialized", "IteratorToStringHandle", "LookupTableExportV2"),
    *("LookupTableFindV2", "LookupTableSizeV2", "QueueIsClosedV2", "QueueSizeV2", "ReadVariableOp"),
    *("ResourceGather", "ResourceGatherNd", "VarIsInitializedOp", "VariableShape"),
}
_ONLY_MAKE_A_VALUE = {"Multinomial", "TruncatedNormal", "Timestamp", "RestoreV2"}


def op_effect(graph: Graph, op: str) -> Effect:
    if op in builtin_ops():
        return _builtin_effect(op)
    definition = op_def(graph, op)
    return UNKNOWN_EFFECT if definition is None else _effect(definition, takes_reference=False)


@cache
def _builtin_effect(op: str) -> Effect:
    definition, only_forwards = builtin_ops()[op], op.startswith("Ref")
    return _effect(definition, not only_forwards and any(each.is_ref for each in definition.input_arg))


def _effect(definition: Proto, takes_reference: bool) -> Effect:
    """An op such as Assign writes through a reference but has no flag, so TensorFlow prunes it if unread."""
    if not (definition.is_stateful or takes_reference):
        return NO_EFFECT
    return Effect(
        EffectLevel.STATEFUL if definition.name.startswith(_QUIET_PREFIXES) else EffectLevel.EFFECT,
        runs_unread=definition.is_stateful,
        is_action=definition.name.startswith(_ACTION_PREFIXES),
        only_reads=definition.name in _ONLY_READS,
        only_makes_a_value="Random" in definition.name or definition.name in _ONLY_MAKE_A_VALUE,
    )

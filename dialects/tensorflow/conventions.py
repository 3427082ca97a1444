"""How TensorFlow names things."""

import re

from ...graph.conventions import Conventions
from ...graph.dialect import op_set

CONVENTIONS = Conventions(
    layer_ops=op_set("""
        Conv2D Conv3D DepthwiseConv2dNative _FusedConv2D Einsum MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3
        _FusedMatMul
    """),
    routine_ops=op_set("""
        Shape ShapeN Size Rank Reshape Cast ExpandDims Squeeze Transpose Tile StridedSlice Slice Pack Unpack
        ConcatV2 Range Fill ZerosLike NoOp _Arg
    """),
    arithmetic_ops=op_set("""
        Add AddV2 AddN Sub Mul RealDiv FloorDiv FloorMod Neg Pow Square Sqrt Rsqrt Exp Log Abs Floor Ceil
        Minimum Maximum Sum Prod Mean Min Max Less LessEqual Greater GreaterEqual Equal NotEqual Select
        LogicalAnd LogicalOr LogicalNot
    """),
    trigger_ops={"ControlTrigger"},
    housekeeping_ops=re.compile(
        r"(Save|Restore)(V2|Slices?)?|.*Summary(V2)?|IsVariableInitialized|VarIsInitializedOp"
    ),
    housekeeping_names=re.compile(
        r"(save|saver_filename|init|init_all_tables|report_uninitialized_\w+?|zero_fraction)(_\d+)?"
    ),
    data_source_ops=re.compile(
        r"IteratorGetNext(Sync)?|QueueDequeue(Many|UpTo)?(V2)?|Unstage|InfeedDequeue(Tuple)?"
    ),
    callback_ops={"PyFunc", "PyFuncStateless", "EagerPyFunc"},
    op_affixes=re.compile(r"^(Stateless(?=If$|While$|Case$)|Ref(?=[A-Z])|_(Host)?(?=Send$|Recv$))"),
    name_affixes=re.compile(r"^__inference_|(_readvariableop_resource|/?while_context)$"),
    gradient_scope="gradients",
    predicate_copy="pred_id",
    control_loop_scopes=("cloop/", "_cloop"),  # The second is TensorFlow's own, and that of older files.
)

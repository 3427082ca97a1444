"""The TensorFlow ops that each converter has a rule for."""

from ....graph.dialect import op_set

TF2ONNX = op_set("""
    Abs Acos Acosh Add AddN AddV2 AdjustContrastv2 AdjustHue AdjustSaturation All Any ArgMax ArgMin AsString
    Asin Asinh Atan Atan2 Atanh AvgPool AvgPool3D BatchMatMul BatchMatMulV2 BatchMatMulV3 BatchToSpaceND
    BiasAdd BiasAddV1 Bincount BitwiseAnd BitwiseOr BitwiseXor BroadcastTo CTCGreedyDecoder Cast Ceil
    CheckNumerics ClipByValue CombinedNonMaxSuppression ComplexAbs Concat ConcatV2 Const Conv2D
    Conv2DBackpropInput Conv3D Conv3DBackpropInputV2 Cos Cosh CropAndResize CudnnRNN Cumprod Cumsum
    DenseBincount DenseToDenseSetOperation DepthToSpace DepthwiseConv2dNative Div DivNoNan DynamicPartition
    DynamicStitch Einsum Elu EnsureShape Equal Erf Exp ExpandDims ExtractImagePatches FFT FIFOQueueV2
    FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Fill Floor FloorDiv FloorMod FusedBatchNorm
    FusedBatchNormV2 FusedBatchNormV3 Gather GatherNd GatherV2 Greater GreaterEqual Identity IdentityN If
    Invert InvertPermutation IsFinite IsInf IsNan IteratorGetNext IteratorV2 LRN LSTMBlockCell LeakyRelu
    LeftShift Less LessEqual Log LogSoftmax LogicalAnd LogicalNot LogicalOr MatMul MatrixBandPart
    MatrixDeterminant MatrixDiag MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 MatrixDiagV2 MatrixDiagV3
    MatrixSetDiagV3 Max MaxPool MaxPool3D MaxPoolV2 MaxPoolWithArgmax Maximum Mean Min Minimum MirrorPad Mul
    Multinomial Neg NoOp NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5
    NotEqual OneHot OnesLike Pack Pad PadV2 ParallelDynamicStitch Placeholder PlaceholderV2
    PlaceholderWithDefault Pow Prod QueueDequeueManyV2 QueueDequeueUpToV2 QueueDequeueV2 RFFT RFFT2D
    RaggedGather RaggedRange RaggedTensorFromVariant RaggedTensorToSparse RaggedTensorToTensor
    RaggedTensorToVariant RandomShuffle RandomStandardNormal RandomUniform RandomUniformInt Range RealDiv
    Reciprocal Relu Relu6 Reshape ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor
    ReverseSequence ReverseV2 RightShift Rint Roll Round Rsqrt SampleDistortedBoundingBox
    SampleDistortedBoundingBoxV2 ScatterNd SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum Select
    SelectV2 Selu Shape Sigmoid Sign Sin Sinh Size Slice Softmax SoftmaxCrossEntropyWithLogits Softplus
    Softsign SpaceToBatchND SpaceToDepth SparseFillEmptyRows SparseReshape SparseSegmentMean
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments SparseSegmentSum
    SparseSegmentSumWithNumSegments SparseSoftmaxCrossEntropyWithLogits SparseToDense Split SplitV Sqrt
    Square SquaredDifference Squeeze StatelessIf StatelessWhile StopGradient StridedSlice StringToNumber Sub
    Sum Tan Tanh TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate
    Tile TopKV2 Transpose TruncateDiv Unique UniqueWithCounts Unpack UnsortedSegmentMax UnsortedSegmentMin
    UnsortedSegmentProd UnsortedSegmentSum Where While ZerosLike Assert Print PrintV2 Rank ShapeN Snapshot
    PreventGradient PartitionedCall StatefulPartitionedCall HashTableV2 LookupTableFindV2 LookupTableSizeV2
    QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 GRUBlockCell
""")
"""The handlers of tf2onnx 1.17, then the ops that it removes or rewrites before it asks them."""

TFLITE = op_set("""
    Abs Add AddN AddV2 All Any ArgMax ArgMin Assert Atan2 AvgPool BatchMatMul BatchMatMulV2 BatchMatMulV3
    BatchToSpaceND BiasAdd Bitcast BitwiseXor BroadcastArgs BroadcastTo Bucketize Cast Ceil CheckNumerics
    ClipByValue ComplexAbs Concat ConcatV2 Const Conv2D Conv2DBackpropInput Conv3D Conv3DBackpropInputV2 Cos
    Cumsum DepthToSpace DepthwiseConv2dNative Div DivNoNan Einsum Elu EnsureShape Equal Exp ExpandDims
    FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel Fill Floor FloorDiv
    FloorMod FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 Gather GatherNd GatherV2 Greater GreaterEqual
    HashTableV2 Identity IdentityN If Imag IsNan L2Loss LRN LeakyRelu Less LessEqual Log Log1p LogSoftmax
    LogicalAnd LogicalNot LogicalOr LookupTableFindV2 LookupTableImportV2 LookupTableSizeV2 MatMul
    MatrixDiag MatrixDiagV2 MatrixDiagV3 MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 Max MaxPool Maximum
    Mean Min Minimum MirrorPad Mul Multinomial Neg NoOp NonMaxSuppressionV4 NonMaxSuppressionV5 NotEqual
    OneHot OnesLike Pack Pad PadV2 PartitionedCall Placeholder PlaceholderV2 PlaceholderWithDefault Pow Prod
    RFFT RFFT2D RandomStandardNormal RandomUniform Range Rank Real RealDiv Reciprocal Relu Relu6 Reshape
    ResizeBilinear ResizeNearestNeighbor ReverseSequence ReverseV2 RightShift Round Rsqrt ScatterNd
    SegmentSum Select SelectV2 Selu Shape ShapeN Sigmoid Sign Sin Size Slice Snapshot Softmax Softplus
    SpaceToBatchND SpaceToDepth SparseToDense Split SplitV Sqrt Square SquaredDifference Squeeze
    StatefulPartitionedCall StatelessIf StatelessWhile StopGradient StridedSlice Sub Sum Tanh Tile TopKV2
    Transpose Unique Unpack UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum
    Where While ZerosLike
""")
"""Those known to become builtins. The converter has no such list, so this one may lack some."""

NEVER_IN_TFLITE = (
    *("String", "Regex", "StaticRegex", "AsString", "Substr", "ReduceJoin", "Unicode", "Parse", "Decode"),
    *("Encode", "PyFunc", "EagerPyFunc", "Queue", "FIFOQueue", "Iterator", "Ragged", "CTC", "Optional"),
    *("StackV2", "StackPush", "StackPop", "SparseSegment", "SparseFill", "SparseReshape", "Print", "Cudnn"),
    *("BlockLSTM", "LSTMBlock", "GRUBlock", "CropAndResize", "CombinedNonMax", "NonMaxSuppressionV2"),
    *("Save", "Restore", "ReadFile", "TruncateMod"),
)
"""The beginnings of the names of ops that need TensorFlow's own kernels."""

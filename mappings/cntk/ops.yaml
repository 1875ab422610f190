# CNTK's operators. A v2 file identifies an operator by `id`, and a v1 file by name. Rows with
# `since: 2` or `until: 1` apply to one format only. Attributes have their v2 names in both.

defaults: {inputs: [X], outputs: [Y]}

ignore:
  only training reads them: [rngSeed, rngOffset, dropoutRate, normalizationTimeConstant, blendTimeConstant,
                             disableRegularization]
  they choose how to compute, not what: [maxTempMemSizeInSamples, useCuDNNEngine, oneHotOutputSparse,
                                         OutputSparse]
  they are the user's own notes: [customAttributes]

switches:
  function: The operator that a shared lowering applies.
  inverse: Whether the operator undoes a normalization instead of applying it.
  is_criterion: Whether the operator is a loss or a metric. It scores its input `prediction`, if it has one.
  looks_back: Whether a delay reads the past rather than the future.
  negated: Whether the result of a comparison is inverted.
  order: The order of a norm, 1 or 2.
  softmax: Whether a cross entropy applies softmax to the prediction first.
  uses_sequence_axis: Whether the operator needs its operands' sequence axes to stay in the model.

ops:
  # Elementwise
  - {op: Abs, id: 8, ir: Abs}
  - {op: Acos, id: 82, ir: Acos}
  - {op: Asin, id: 81, ir: Asin}
  - {op: Asinh, id: 86, ir: Asinh}
  - {op: Atan, id: 96, ir: Atan}
  - {op: Atanh, id: 85, ir: Atanh}
  - {op: [Cos, Cosine], id: 55, ir: Cos}
  - {op: Cosh, id: 78, ir: Cosh}
  - {op: [ELU, ExponentialLinearUnit], id: 65, ir: Elu}
  - {op: Exp, id: 4, ir: Exp}
  - {op: Floor, id: 7, ir: Floor}
  - {op: Log, id: 5, lower: log}
  - {op: Negate, id: 0, ir: Neg}
  - {op: Reciprocal, id: 9, lower: reciprocal}
  - {op: [ReLU, RectifiedLinear], id: 3, ir: Relu}
  - {op: Sigmoid, id: 1, ir: Sigmoid}
  - {op: Sin, id: 54, ir: Sin}
  - {op: Sinh, id: 77, ir: Sinh}
  - {op: Sqrt, id: 6, lower: sqrt}
  - {op: StableSigmoid, id: 75, ir: Sigmoid}
  - {op: StraightThrough, id: 94, lower: straight_through}
  - {op: Tan, id: 95, ir: Tan}
  - {op: Tanh, id: 2, ir: Tanh}
  - {op: Plus, id: 19, ir: Add, inputs: [A, B]}
  - {op: Minus, id: 20, ir: Sub, inputs: [A, B]}
  - {op: [ElementTimes, ColumnElementTimes, DiagTimes, RowElementTimes, Scale], id: 21, ir: Mul,
     inputs: [A, B]}
  - {op: LogPlus, id: 52, lower: log_plus, inputs: [A, B]}
  - {op: Pow, id: 69, lower: pow, inputs: [A, B]}
  - {op: Equal, id: 22, lower: compare, inputs: [A, B], with: {function: Equal}}
  - {op: NotEqual, id: 23, lower: compare, inputs: [A, B], with: {function: Equal, negated: true}}
  - {op: Less, id: 24, lower: compare, inputs: [A, B], with: {function: Less}}
  - {op: LessEqual, id: 25, lower: compare, inputs: [A, B], with: {function: LessOrEqual}}
  - {op: Greater, id: 26, lower: compare, inputs: [A, B], with: {function: Greater}}
  - {op: GreaterEqual, id: 27, lower: compare, inputs: [A, B], with: {function: GreaterOrEqual}}
  - {op: Clip, id: 41, since: 2, lower: clip, inputs: [X, min, max]}
  - {op: Clip, until: 1, lower: clip, inputs: [min, max, X]}
  - {op: [Select, If], id: 42, lower: select, inputs: [condition, A, B]}
  - {op: Cast, id: 91, lower: cast, attrs: {newDataType: ~}}
  - {op: ConstantOp, id: 89, since: 2, lower: fill, attrs: {fillValue: ~}}

  # At inference, these return their operand unchanged
  - {op: Dropout, id: 15, lower: identity}
  - {op: LabelsToGraph, id: 63, lower: identity}
  - {op: NoOp, id: 62, lower: identity}
  - {op: [Pass, Trace], id: 56, lower: identity}
  - {op: StopGradient, id: 64, lower: identity}
  - {op: Assign, id: 73, lower: assign, inputs: [target, X]}

  # The reader inlines these two
  - {op: Block, id: 57, since: 2, lower: identity}
  - {op: Combine, id: 44, since: 2, lower: identity}

  # Random
  - op: RandomDistribution
    id: 76
    since: 2
    lower: random
    attrs: {randomDistributionType: ~, randomDistributionArgs: ~, newShape: ~, newDataType: ~}
  - {op: RandomSample, id: 45, lower: random_sample, attrs: {numSamples: ~, allowDuplicates: ~}}
  - {op: RandomSampleInclusionFrequency, id: 46, lower: inclusion_frequency,
     attrs: {numSamples: ~, allowDuplicates: ~}}

  # Shapes and indexing
  - {op: Reshape, id: 16, lower: reshape, attrs: {newShape: ~, beginAxis: 0, endAxis: ~}}
  - {op: LegacyReshape, until: 1, lower: legacy_reshape, attrs: {rows: ~, newShape: ~}}
  - {op: Squeeze, id: 88, since: 2, lower: squeeze, attrs: {axisVec: ~}}
  - {op: [TransposeAxes, TransposeDimensions, Transpose], id: 12, lower: transpose,
     attrs: {axisVec: ~, axis1: ~, axis2: ~}}
  - op: [Slice, RowSlice]
    id: 14
    lower: slice
    attrs:
      axes: {from: [axisVec, axis]}
      begins: {from: [beginIndexVec, beginIndex]}
      ends: {from: [endIndexVec, endIndex]}
      strides: {from: [sliceStridesVec, sliceStrides]}
  - {op: [Splice, RowStack], id: 43, lower: splice, inputs: [rest], attrs: {axis: 0}}
  - {op: RowRepeat, until: 1, lower: repeat, attrs: {repeats: ~}}
  - {op: Pad, id: 83, since: 2, lower: pad,
     attrs: {paddingHead: ~, paddingFoot: ~, paddingMode: 0, paddingConstantValue: 0.0}}
  - {op: Crop, id: 84, lower: crop, inputs: [X, model, anchor, modelAnchor], attrs: {offset: ~}}
  - {op: OneHot, id: 68, since: 2, lower: one_hot, attrs: {numClass: ~, onehotAxis: 0}}
  - {op: Gather, id: 74, lower: gather, inputs: [indices, X]}
  - {op: EyeLikeOp, id: 92, lower: eye_like}
  - {op: Diagonal, until: 1, lower: diagonal}
  - {op: [Mean, InvStdDev], until: 1, lower: statistic, attrs: {value: ~}}

  # Reductions
  - op: ReduceElements
    id: 39
    lower: reduce
    attrs: {axes: {from: [axisVec, axis]}, reductionOpName: ~, reductionKeepDimensions: true}
  - {op: SumColumnElements, until: 1, lower: reduce,
     with: {axes: [2147483646], reductionOpName: Sum, reductionKeepDimensions: true}}  # All static axes.
  - {op: [SumAll, SumElements], id: 18, lower: sum_all}
  - {op: Softmax, id: 10, lower: softmax, with: {function: Softmax}}
  - {op: LogSoftmax, id: 51, lower: softmax, with: {function: LogSoftmax}}
  - {op: Hardmax, id: 11, lower: softmax, with: {function: Hardmax}}
  - {op: TopK, id: 87, since: 2, lower: top_k, outputs: [Y, indices], attrs: {numItems: ~},
     ignore: {a block has moved it to the front: axis}}
  - {op: CosDistance, id: 53, lower: cosine, inputs: [A, B]}
  - {op: CosDistanceWithNegativeSamples, id: 67, lower: cosine_with_negatives, inputs: [A, B, shift, count]}

  # Layers
  - {op: Times, id: 31, lower: times, inputs: [A, B], attrs: {outputRank: 1, inferInputRankToMap: -1}}
  - {op: TransposeTimes, id: 32, lower: transpose_times, inputs: [A, B],
     attrs: {outputRank: 1, inferInputRankToMap: -1}}
  - {op: LookupTable, until: 1, lower: lookup_table, inputs: [A, B]}
  - {op: KhatriRaoProduct, until: 1, lower: khatri_rao, inputs: [A, B]}
  - {op: [PerDimMeanVarNormalization, PerDimMeanVarNormalizationNode], until: 1, lower: normalize,
     inputs: [X, mean, invStdDev], with: {inverse: false}}
  - {op: [PerDimMeanVarDeNormalization, PerDimMeanVarDeNormalizationNode], until: 1, lower: normalize,
     inputs: [X, mean, invStdDev], with: {inverse: true}}
  - op: BatchNormalization
    id: 40
    lower: batch_normalization
    inputs: [X, scale, bias, mean, variance, count]
    attrs: {spatial: ~, epsilon: 1.0e-5, imageLayoutKind: 1, invertedDeviation: false}
    ignore: {only training reads it: count}
  - op: Convolution
    id: 33
    lower: convolution
    inputs: [W, X]
    attrs: {strides: [1], dilation: [1], sharing: [1], autoPadding: [1], lowerPad: [0], upperPad: [0],
            transpose: false, outputShape: [0], groups: 1, kernelShape: ~, mapCount: ~, imageLayoutKind: 1,
            convolution2D: false, includePad: false, ceilOutDim: false}
    ignore: {a block has made the steps a static axis: sequential}
  - op: ConvolutionSequenceShape
    id: 97
    since: 2
    lower: convolved_lengths
    inputs: [W, X]
    with: {uses_sequence_axis: true}
    attrs: {strides: [1], dilation: [1], sharing: [1], autoPadding: [1], lowerPad: [0], upperPad: [0],
            transpose: false}
    ignore: {they don't change the lengths: [sequential, outputShape, groups, kernelShape]}
  - op: Pooling
    id: 17
    lower: pooling
    attrs: {poolingType: 0, poolingWindowShape: ~, strides: [1], sharing: [1], autoPadding: [0], lowerPad: [0],
            upperPad: [0], ceilOutDim: false, includePad: false, imageLayoutKind: 1, transpose: false}
    ignore: {only convolutions read it: outputShape}
  - {op: MaxPooling, until: 1, lower: image_pooling, with: {poolingType: 0},
     attrs: {poolingWindowShape: ~, strides: ~, imageLayoutKind: ~}}
  - {op: AveragePooling, until: 1, lower: image_pooling, with: {poolingType: 1},
     attrs: {poolingWindowShape: ~, strides: ~, imageLayoutKind: ~}}
  - op: [Unpooling, MaxUnpooling]
    id: 58
    lower: unpooling
    inputs: [X, original]
    attrs: {window: {from: [unpoolingWindowShape, poolingWindowShape]}, poolingType: 0, strides: [1],
            sharing: [1], autoPadding: [0], lowerPad: [0], upperPad: [0], ceilOutDim: false,
            includePad: false, imageLayoutKind: 1}
    ignore: {only convolutions read them: [outputShape, transpose]}
  - {op: ROIPooling, id: 47, lower: region_pooling, inputs: [X, regions],
     attrs: {roiOutputShape: ~, poolingType: 0, spatialScale: ~}}

  # Sequences and batches. A delay that lies on a cycle becomes the state of a loop.
  - {op: [PastValue, Delay], id: 37, lower: delay, inputs: [X, initial],
     attrs: {offset: 1, initialValue: 0.1}, with: {looks_back: true, uses_sequence_axis: true}}
  - {op: FutureValue, id: 38, lower: delay, inputs: [X, initial],
     attrs: {offset: 1, initialValue: 0.1}, with: {looks_back: false, uses_sequence_axis: true}}
  - {op: [ReconcileDynamicAxis, ReconcileMBLayout], id: 50, lower: reconcile, inputs: [X, layout],
     with: {uses_sequence_axis: true}}
  - op: Where
    id: 13
    lower: where
    attrs: {newDynamicAxes: []}
    with: {uses_sequence_axis: true}
    ignore:
      they only name the new axis: [newSequenceAxisLengthScalingFactor, newSequenceAxisLengthAdditiveFactor]
  - {op: PackedIndex, id: 28, lower: packed_index, inputs: [layout, X], with: {uses_sequence_axis: true}}
  - {op: GatherPacked, id: 29, since: 2, lower: gather_packed, inputs: [X, indices]}
  - {op: GatherPacked, until: 1, lower: gather_packed, inputs: [indices, X]}
  - {op: ScatterPacked, id: 30, since: 2, lower: scatter_packed, inputs: [X, indices, layout],
     with: {uses_sequence_axis: true}}
  - {op: ScatterPacked, until: 1, lower: scatter_packed, inputs: [layout, indices, X], with: {uses_sequence_axis: true}}
  - {op: UnpackSequence, id: 72, lower: unpack_sequence, outputs: [Y, mask], with: {uses_sequence_axis: true},
     attrs: {sequenceUnpackPaddingValue: ~}, ignore: {the reader counts the outputs: sequenceUnpackSuppressMaskOutput}}
  - {op: ToSequence, id: 70, lower: to_sequence, inputs: [X, lengths],
     ignore: {they only name the new axis: [newDynamicAxes, sequenceAxis]}}
  - {op: ToSequenceLike, id: 71, lower: to_sequence, inputs: [X, layout], with: {uses_sequence_axis: true}}
  - {op: [ToBatch, ToBatchAxisNode], id: 80, lower: to_batch}
  - {op: [UnpackBatch, UnpackBatchAxis], id: 79, lower: unpack_batch}
  - {op: OptimizedRNNStack, id: 49, since: 2, lower: rnn_stack, inputs: [X, W], with: {uses_sequence_axis: true},
     attrs: {recurrentOp: lstm, hiddenSize: ~, numLayers: 1, bidirectional: false}}
  - op: [OptimizedRNNStack, RNN]
    until: 1
    lower: rnn_stack
    inputs: [W, X]
    with: {uses_sequence_axis: true}
    attrs:
      recurrentOp: {words: {LSTM: lstm, GRU: gru, RNN_RELU: rnnReLU, RNN_TANH: rnnTanh}}
      hiddenSize: ~
      numLayers: ~
      bidirectional: ~
      axis: -1

  # Losses and metrics
  - {op: [SquaredError, SquareError], id: 34, lower: squared_error, inputs: [prediction, labels],
     with: {is_criterion: true}}
  - {op: CrossEntropyWithSoftmax, id: 35, since: 2, lower: cross_entropy, inputs: [prediction, labels],
     with: {is_criterion: true, softmax: true}}
  - {op: CrossEntropyWithSoftmax, until: 1, lower: cross_entropy, inputs: [labels, prediction],
     with: {is_criterion: true, softmax: true}}
  - {op: CrossEntropy, until: 1, lower: cross_entropy, inputs: [labels, prediction],
     with: {is_criterion: true, softmax: false}}
  - {op: ClassificationError, id: 36, since: 2, lower: classification_error, inputs: [prediction, labels, count],
     with: {is_criterion: true}}
  - {op: [ClassificationError, ErrorPrediction], until: 1, lower: classification_error,
     inputs: [labels, prediction, count], with: {is_criterion: true}}
  - {op: Logistic, id: 48, since: 2, lower: logistic, inputs: [prediction, labels, weights],
     with: {is_criterion: true}}
  - {op: Logistic, until: 1, lower: logistic, inputs: [labels, prediction, weights], with: {is_criterion: true}}
  - {op: MatrixL1Reg, until: 1, lower: norm, with: {order: 1, is_criterion: true}}
  - {op: MatrixL2Reg, until: 1, lower: norm, with: {order: 2, is_criterion: true}}
  - {op: EditDistanceError, id: 61, inputs: [prediction, labels], with: {is_criterion: true},
     refuse: &training only training needs this loss or metric; leave it out of --outputs}
  - {op: ForwardBackward, id: 66, inputs: [labels, prediction], with: {is_criterion: true}, refuse: *training}
  - {op: LambdaRank, id: 59, inputs: [prediction, gain, group], with: {is_criterion: true}, refuse: *training}
  - {op: [NDCG, NDCG1Eval], id: 60, inputs: [prediction, gain, group], with: {is_criterion: true},
     refuse: *training}
  - {op: [LatticeSequenceWithSoftmax, SequenceWithSoftmax], id: 90, inputs: [labels, prediction],
     with: {is_criterion: true}, refuse: *training}
  - {op: [ClassBasedCrossEntropyWithSoftmax, NCEBasedCrossEntropyWithSoftmax], until: 1,
     inputs: [labels, prediction], with: {is_criterion: true}, refuse: *training}
  - {op: DummyCriterion, until: 1, inputs: [objective, derivative, prediction], with: {is_criterion: true},
     refuse: *training}

  # Operators that can't be computed from the file
  - {op: [DynamicAxis, EnvironmentInput, EpochAccumulator], until: 1,
     refuse: "its value comes from the trainer, not from the inputs"}
  - op: CustomProxyOp
    id: 93
    since: 2
    refuse: "it stands in for an operator of another runtime, whose definition is not in the file; --outputs
      can keep what comes before it"
  - op: UserFunction
    since: 2
    refuse: "it is a user-defined function, whose definition was in a script and is not in the file; --mappings
      can say what it computes, or --outputs can keep what comes before it"
  - {op: QuantizedTimes, until: 1,
     refuse: it rounds its operands to 16 bits as it runs; convert the model from before that change}

# The supported operators that no test compares with outputs recorded in the real framework.
# tools/list_unrecorded.py writes this file, and tools/judge-corpus checks that it is current.
cntk: [ColumnElementTimes, ExponentialLinearUnit, PerDimMeanVarDeNormalizationNode,
  PerDimMeanVarNormalizationNode, RowElementTimes, SquareError, ToBatchAxisNode, UnpackBatchAxis]
nnapi: [BATCH_MATMUL, DENSIFY, MIRROR_PAD, PACK, RANDOM_MULTINOMIAL, REVERSE]
onnx: [Acos, Acosh, And, Asin, Asinh, Atan, Atanh, BitwiseAnd, BitwiseOr, BitwiseXor, Ceil, Cosh,
  Exp, GatherElements, GlobalMaxPool, GreaterOrEqual, LRN, Less, NonZero, Not, Optional, Or,
  RoiAlign, Scatter, ScatterElements, SequenceEmpty, SequenceErase, SequenceInsert, SequenceLength,
  Sign, Sinh, Softsign, Tan, Unique, Xor]
paddle: [assert, conditional_block_infer, crop, dequantize_abs_max, fill_any, fused_softmax_mask,
  linear_interp, memcpy, memcpy_d2h, memcpy_h2d, nanmedian, psroi_pool, rrelu, sync_batch_norm]
paddle-json: [add_position_encoding, anchor_generator, assign_array, assign_value, batch_norm,
  box_clip, crf_decoding, ctc_align, cvm, dequantize_abs_max, empty_like,
  fake_channel_wise_quantize_abs_max, fc, fill, identity_loss, im2sequence, legacy_matmul,
  legacy_reshape, lod_reset, lookup_table, matmul_with_flatten, memcpy, memcpy_d2h, memcpy_h2d,
  reverse, rint, rnn_, row_conv, sequence_pool, sequence_softmax, set_value, shadow_feed,
  share_data, soft_relu, sparse_weight_embedding, sync_batch_norm_, weight_only_linear, zeros]
tflite: [Landmarks2TransformMatrix, MULTINOMIAL, MaxPoolingWithArgmax2D, MaxUnpooling2D,
  RANDOM_STANDARD_NORMAL, RANDOM_UNIFORM, Resampler, TransformLandmarks, TransformTensorBilinear]

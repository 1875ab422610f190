defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: lod_reset, pir: lod_reset, lower: lod_reset, inputs: [X, Y], attrs: {target_lod: [], append: false}}
  - {op: sequence_pool, pir: sequence_pool, lower: sequence_pool, attrs: {pooltype: AVERAGE, pad_value: 0}}
  - {op: sequence_softmax, pir: sequence_softmax, lower: sequence_softmax}
  - {op: sequence_reverse, lower: sequence_reverse, outputs: [Y]}
  - op: sequence_conv
    lower: sequence_conv
    inputs: [X, Filter]
    attrs: {length: {from: contextLength}, start: {from: contextStart, default: 0}, contextStride: 1,
            paddingTrainable: false}
  - {op: row_conv, pir: row_conv, lower: row_conv, inputs: [X, Filter]}
  - {op: sequence_expand, lower: sequence_expand, inputs: [X, Y], attrs: {ref_level: -1}}
  - {op: sequence_expand_as, lower: sequence_expand_as, inputs: [X, Y]}
  - {op: sequence_concat, lower: sequence_concat}
  - {op: sequence_slice, lower: sequence_slice, inputs: [X, Offset, Length]}
  - {op: sequence_reshape, lower: sequence_reshape, attrs: {new_dim: ~}}
  - {op: sequence_pad, lower: sequence_pad, inputs: [X, PadValue], outputs: [Out, Length],
     attrs: {padded_length: -1}}
  - {op: sequence_unpad, lower: sequence_unpad, inputs: [X, Length]}
  - {op: im2sequence, pir: im2sequence, lower: image_to_sequence,
     attrs: {kernels: ~, strides: [1, 1], paddings: [0, 0, 0, 0], out_stride: [1, 1]}}
  - {op: add_position_encoding, pir: add_position_encoding, lower: position_encoding,
     attrs: {alpha: 1, beta: 1}}
  - {op: cvm, pir: cvm, pir_inputs: [X, CVM], lower: click_features, outputs: [Y], attrs: {use_cvm: true},
     ignore: {only the gradient uses it: CVM}}

  # Decoding
  - {op: viterbi_decode, pir: viterbi_decode, lower: viterbi, inputs: [Input, Transition, Length],
     outputs: [Scores, Path], attrs: {include_bos_eos_tag: true}}
  - {op: crf_decoding, pir: crf_decoding, lower: crf_decoding,
     inputs: [Emission, Transition, Label, Length], outputs: [ViterbiPath]}
  - {op: ctc_align, pir: ctc_align, lower: ctc_align, inputs: [Input, InputLength],
     outputs: [Output, OutputLength], attrs: {blank: 0, merge_repeated: true, padding_value: 0}}
  - {op: gather_tree, pir: gather_tree, lower: gather_tree, inputs: [Ids, Parents]}

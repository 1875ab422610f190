defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: relu, pir: relu, ir: Relu}
  - {op: sigmoid, pir: sigmoid, ir: Sigmoid}
  - {op: softsign, pir: softsign, ir: Softsign}
  - {op: tanh, pir: tanh, ir: Tanh}
  - {op: elu, pir: elu, ir: Elu, attrs: {alpha: 1.0}}
  - {op: selu, pir: selu, ir: Selu,
     attrs: {alpha: 1.6732632423543772, gamma: {from: scale, default: 1.0507009873554805}}}
  - {op: hard_sigmoid, pir: hardsigmoid, ir: HardSigmoid,
     attrs: {alpha: {from: slope, default: 0.2}, beta: {from: offset, default: 0.5}}}
  - {op: relu6, pir: relu6, ir: Clip, operands: [X, {const: 0}, threshold], attrs: {threshold: 6}}
  - {op: brelu, pir: hardtanh, ir: Clip, operands: [X, t_min, t_max], attrs: {t_min: 0, t_max: 24}}
  - {op: leaky_relu, pir: leaky_relu, lower: leaky_relu,
     attrs: {alpha: {from: [alpha, negative_slope], default: 0.02}, takes_larger: false}}
  - {op: hard_swish, pir: hardswish, lower: hard_swish, attrs: {threshold: 6, scale: 6, offset: 3}}
  - {op: [swish, silu], pir: [swish, silu], lower: swish, attrs: {beta: 1}}
  - {pir: swiglu, lower: swiglu, inputs: [X, Y]}
  - {op: gelu, pir: gelu, lower: gelu, attrs: {approximate: false}}
  - {op: softplus, pir: softplus, lower: softplus, attrs: {beta: 1, threshold: 20}}
  - {op: soft_relu, pir: soft_relu, lower: soft_relu, attrs: {threshold: 40}}
  - {op: mish, pir: mish, lower: mish, attrs: {threshold: {from: [threshold, lambda], default: 20}}}
  - {op: logsigmoid, pir: logsigmoid, lower: log_sigmoid}
  - {op: celu, pir: celu, lower: celu, attrs: {alpha: 1}}
  - {op: hard_shrink, pir: hardshrink, lower: hard_shrink,
     attrs: {threshold: 0.5, zero_at_threshold: false}}
  - {op: softshrink, pir: softshrink, lower: soft_shrink,
     attrs: {threshold: {from: [lambda, threshold], default: 0.5}}}
  - {op: tanh_shrink, pir: tanh_shrink, lower: tanh_shrink}
  - {op: stanh, pir: stanh, lower: scaled_tanh, attrs: {scale_a: 0.67, scale_b: 1.7159}}
  - {op: thresholded_relu, pir: thresholded_relu, lower: thresholded_relu,
     attrs: {threshold: 1, value: 0}}
  - {op: prelu, pir: prelu, lower: prelu, inputs: [X, Alpha],
     attrs: {mode: all, layout: {from: data_format, default: NCHW}}}
  - {op: rrelu, pir: rrelu, lower: randomized_relu, attrs: {lower: 0.125, upper: 0.33333334, is_test: false}}
  - {op: maxout, pir: maxout, lower: maxout, attrs: {groups: ~, axis: 1}}
  - {op: softmax, pir: softmax, lower: softmax, with: {function: Softmax}, attrs: {axis: -1}}
  - {op: log_softmax, pir: log_softmax, lower: softmax, with: {function: LogSoftmax}, attrs: {axis: -1}}
  - {op: [fused_softmax_mask, fused_softmax_mask_upper_triangle],
     pir: [fused_softmax_mask, fused_softmax_mask_upper_triangle], lower: masked_softmax, inputs: [X, Mask]}
  - op: dropout
    pir: dropout
    pir_inputs: [X, Seed, p]
    lower: dropout
    attrs:
      p: {from: [p, dropout_prob], default: 0.5}
      mode: {from: [dropout_implementation, mode], default: downgrade_in_infer}
      is_test: true
    ignore: {nothing is drawn in inference: [Seed, seed, fix_seed]}

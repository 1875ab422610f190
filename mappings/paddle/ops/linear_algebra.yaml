defaults: {inputs: [X], outputs: [Out]}

ops:
  - op: [matmul, matmul_v2, bmm]
    pir: [matmul, legacy_matmul, bmm]
    lower: matmul
    inputs: [X, Y]
    attrs:
      transpose_x: {from: [transpose_X, trans_x, transpose_x], default: false}
      transpose_y: {from: [transpose_Y, trans_y, transpose_y], default: false}
      alpha: 1
  - {op: mv, pir: mv, ir: MatMul, inputs: [X, Vec]}
  - {op: mul, pir: matmul_with_flatten, lower: flattened_matmul, inputs: [X, Y],
     attrs: {x_num_col_dims: 1, y_num_col_dims: 1}}
  - {op: fc, pir: fc, lower: fully_connected, inputs: [Input, W, Bias],
     attrs: {in_num_col_dims: 1, activation_type: "", padding_weights: false}}
  - {pir: linear_v2, lower: linear, inputs: [Input, W, Bias], attrs: {transpose_weight: false}}
  - {op: addmm, pir: addmm, lower: addmm, inputs: [Input, X, Y],
     attrs: {alpha: {from: [Alpha, alpha], default: 1}, beta: {from: [Beta, beta], default: 1}}}
  - {op: dot, pir: dot, lower: dot, inputs: [X, Y]}
  - {op: cross, pir: cross, lower: cross, inputs: [X, Y], attrs: {axis: {from: [dim, axis], default: 9}}}
  - {op: einsum, pir: einsum, lower: einsum, inputs: [Operands], attrs: {equation: ~}}
  - {op: bilinear_tensor_product, pir: bilinear, lower: bilinear, inputs: [X, Y, Weight, Bias]}
  - {op: cos_sim, lower: cosine_similarity, inputs: [X, Y]}
  - {op: inverse, pir: inverse, lower: inverse, inputs: [Input], outputs: [Output]}
  - {op: lstsq, pir: lstsq, pir_inputs: [X, Y, rcond], lower: least_squares, inputs: [X, Y],
     outputs: [Solution], attrs: {driver: gels}, ignore: {gels doesn't use it: rcond}}
  - {op: fft_r2c, pir: fft_r2c, lower: real_fourier,
     attrs: {axes: ~, normalization: ~, forward: ~, onesided: ~}}

defaults: {inputs: [X], outputs: [Out]}

ops:
  - op: [matmul, matmul_v2, bmm]
    pir: [matmul, legacy_matmul, bmm]
    lower: matmul
    with: {complex: product}
    inputs: [X, Y]
    attrs:
      transpose_x: {from: [transpose_X, trans_x, transpose_x], default: false}
      transpose_y: {from: [transpose_Y, trans_y, transpose_y], default: false}
      alpha: 1
  - {op: mv, pir: mv, ir: MatMul, with: {complex: product}, inputs: [X, Vec]}
  - {op: mul, pir: matmul_with_flatten, lower: flattened_matmul, inputs: [X, Y],
     attrs: {x_num_col_dims: 1, y_num_col_dims: 1}}
  - {op: fc, pir: fc, lower: fully_connected, inputs: [Input, W, Bias],
     attrs: {in_num_col_dims: 1, activation_type: "", padding_weights: false}}
  - {pir: linear_v2, lower: linear, inputs: [Input, W, Bias], attrs: {transpose_weight: false}}
  - {op: addmm, pir: [addmm, baddbmm], lower: addmm, inputs: [Input, X, Y],
     attrs: {alpha: {from: [Alpha, alpha], default: 1}, beta: {from: [Beta, beta], default: 1}}}
  - {op: dot, pir: dot, lower: dot, with: {complex: product}, inputs: [X, Y]}
  - {op: cross, pir: cross, lower: cross, inputs: [X, Y], attrs: {axis: {from: [dim, axis], default: 9}}}
  - {op: einsum, pir: einsum, lower: einsum, with: {complex: product}, inputs: [Operands],
     attrs: {equation: ~}}
  - {op: bilinear_tensor_product, pir: bilinear, lower: bilinear, inputs: [X, Y, Weight, Bias]}
  - {op: cos_sim, lower: cosine_similarity, inputs: [X, Y]}
  - {op: multi_dot, pir: multi_dot, lower: matmul_chain}
  - {op: kron, pir: kron, lower: kronecker, inputs: [X, Y], with: {complex: product}}
  - {op: matrix_power, pir: matrix_power, lower: matrix_power, attrs: {n: ~}}

  # Linear systems
  - {op: inverse, pir: inverse, lower: inverse, inputs: [Input], outputs: [Output]}
  - {op: solve, pir: solve, lower: solve, inputs: [X, Y]}
  - {op: triangular_solve, pir: triangular_solve, lower: triangular_solve, inputs: [X, Y],
     attrs: {upper: true, transpose: false, unitriangular: false}}
  - {op: cholesky_solve, pir: cholesky_solve, lower: cholesky_solve, inputs: [X, Y], attrs: {upper: false}}
  - {pir: lu_solve, lower: lu_solve, inputs: [B, LU, Pivots], attrs: {trans: N}}
  - op: lstsq
    pir: lstsq
    pir_inputs: [X, Y, rcond]
    lower: least_squares
    inputs: [X, Y]
    outputs: [Solution, Residuals, Rank, SingularValues]
    attrs: {driver: gels, rcond: 0, residuals_need_full_rank: false}

  # Decompositions
  - {op: cholesky, pir: cholesky, lower: cholesky, attrs: {upper: false}}
  - {op: determinant, pir: det, lower: determinant, inputs: [Input]}
  - {op: slogdeterminant, pir: slogdet, lower: log_determinant, inputs: [Input], with: {stacks: true}}
  - {pir: slogdet_v2, lower: log_determinant, inputs: [Input], outputs: [Sign, Logarithm]}
  - {op: lu, pir: lu, lower: lu, outputs: [Out, Pivots, Infos],
     attrs: {pivot: {from: [pivots, pivot], default: true}}}
  - {op: lu_unpack, pir: lu_unpack, lower: lu_unpack, inputs: [X, Pivots], outputs: [Pmat, L, U],
     attrs: {unpack_ludata: true, unpack_pivots: true}}
  - {op: qr, pir: qr, lower: qr, outputs: [Q, R], attrs: {mode: reduced}}
  - {op: svd, pir: svd, lower: svd, outputs: [U, S, VH], attrs: {full_matrices: false}}
  - {pir: svdvals, lower: singular_values}
  - {op: [eigh, eigvalsh], pir: [eigh, eigvalsh], lower: symmetric_eigen,
     outputs: [Eigenvalues, Eigenvectors], attrs: {triangle: {from: [UPLO, uplo], default: L}}}
  - op: matrix_rank
    pir: [matrix_rank, matrix_rank_tol]
    pir_inputs: [X, TolTensor]
    lower: matrix_rank
    attrs: {tol: {from: [TolTensor, tol], default: 0}, use_default_tol: true, hermitian: false, dtype: ~}
  - {pir: matrix_rank_atol_rtol, pir_inputs: [X, tol, Rtol], lower: matrix_rank, inputs: [X, Rtol],
     with: {use_default_tol: true}, attrs: {tol: ~, hermitian: false}}

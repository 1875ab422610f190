defaults: {inputs: [X], outputs: [Out]}

ops:
  - op: reduce_sum
    lower: reduce
    with: {function: ReduceSum, complex: parts}
    attrs: &reduction
      axes: {from: [AxisTensor, AxisTensorList, dim], default: [0]}
      keep: {from: keep_dim, default: false}
      reduce_all: false
      dtype: {from: out_dtype}
      widens: false
    ignore: &in_dtype {the operand has its own: in_dtype}
  - {op: reduce_mean, lower: reduce, with: {function: ReduceMean, complex: parts}, attrs: *reduction,
     ignore: *in_dtype}
  - {op: reduce_prod, lower: reduce, with: {function: ReduceProd}, attrs: *reduction,
     ignore: *in_dtype}
  - {op: [reduce_max, reduce_amax], lower: reduce, with: {function: ReduceMax}, attrs: *reduction,
     ignore: *in_dtype}
  - {op: [reduce_min, reduce_amin], lower: reduce, with: {function: ReduceMin}, attrs: *reduction,
     ignore: *in_dtype}
  - {op: reduce_any, lower: any, attrs: *reduction, ignore: &types {always bool: [in_dtype, out_dtype]}}
  - {op: reduce_all, lower: all, attrs: *reduction, ignore: *types}
  - pir: sum
    pir_inputs: [X, axis]
    lower: reduce
    with: {function: ReduceSum, widens: true, complex: parts}
    attrs: &pir_reduction
      axes: {from: [axis, dims], default: []}
      keep: {from: [keepdim, keep_dim], default: false}
      reduce_all: false
      dtype: ~
  - {pir: mean, pir_inputs: [X, axis], lower: reduce, with: {function: ReduceMean, complex: parts},
     attrs: *pir_reduction}
  - {pir: prod, pir_inputs: [X, axis], lower: reduce, with: {function: ReduceProd},
     attrs: *pir_reduction}
  - {pir: [max, amax], pir_inputs: [X, axis], lower: reduce, with: {function: ReduceMax},
     attrs: *pir_reduction}
  - {pir: [min, amin], pir_inputs: [X, axis], lower: reduce, with: {function: ReduceMin},
     attrs: *pir_reduction}
  - {pir: any, lower: any, attrs: *pir_reduction}
  - {pir: all, lower: all, attrs: *pir_reduction}
  - {op: mean, pir: mean_all, lower: reduce,
     with: {function: ReduceMean, axes: [], reduce_all: true, keep: false, complex: parts}}
  - {op: equal_all, pir: equal_all, lower: equal_all, inputs: [X, Y], attrs: {tolerance: 1e-15}}
  - {op: logsumexp, pir: logsumexp, lower: logsumexp,
     attrs: {axes: {from: axis, default: [0]}, keep: {from: keepdim, default: false}, reduce_all: false}}
  - {pir: var, lower: variance, with: {root: false},
     attrs: &variance {axes: {from: axis}, keep: {from: keepdim}, unbiased: true, correction: 1}}
  - {pir: std, lower: variance, with: {root: true}, attrs: *variance}
  - op: p_norm
    pir: p_norm
    lower: p_norm
    attrs:
      p: {from: porder, default: 2}
      axes: {from: axis, default: -1}
      keep: {from: keepdim, default: false}
      reduce_all: {from: asvector, default: false}
    ignore: {only the gradient uses it: epsilon}
  - op: frobenius_norm
    pir: frobenius_norm
    pir_inputs: [X, dim]
    lower: p_norm
    with: {p: 2}
    attrs: {axes: {from: dim, default: [0]}, keep: {from: keep_dim, default: false}, reduce_all: false,
            in_dtype: -1, out_dtype: -1}
  - {op: dist, pir: dist, lower: distance, inputs: [X, Y], attrs: {p: 2}}
  - {op: arg_max, pir: argmax, pir_inputs: [X, axis], lower: arg_extreme, with: {function: ArgMax},
     attrs: &arg {axis: ~, keepdims: false, flatten: false, dtype: ~}}
  - {op: arg_min, pir: argmin, pir_inputs: [X, axis], lower: arg_extreme, with: {function: ArgMin},
     attrs: *arg}
  - {op: cumsum, pir: cumsum, pir_inputs: [X, axis], lower: cumsum, with: {complex: parts},
     attrs: {axis: -1, flatten: false, exclusive: false, reverse: false, copies_single_element: false}}
  - {op: cumprod, pir: cumprod, lower: cumprod, attrs: {dim: ~, exclusive: false, reverse: false}}
  - {op: logcumsumexp, pir: logcumsumexp, lower: log_cumulative_sum_exp,
     attrs: {axis: -1, flatten: false, exclusive: false, reverse: false}}
  - {op: cummax, pir: cummax, lower: cumulative_extreme, with: {function: GreaterOrEqual}, inputs: [x],
     outputs: [out, indices], attrs: {axis: -1, dtype: ~}}
  - {op: cummin, pir: cummin, lower: cumulative_extreme, with: {function: LessOrEqual}, inputs: [x],
     outputs: [out, indices], attrs: {axis: -1, dtype: ~}}
  - {pir: median, lower: median, outputs: [Out, MedianIndex],
     attrs: &median {axis: [], keepdim: true, mode: avg}}
  - {op: nanmedian, pir: nanmedian, lower: median, outputs: [Out, MedianIndex], with: {skips_nan: true},
     attrs: *median}
  - {op: mode, pir: mode, lower: mode, outputs: [Out, Indices], attrs: {axis: -1, keepdim: false}}
  - {pir: nansum, pir_inputs: [X, axis], lower: reduce,
     with: {function: ReduceSum, widens: true, skips_nan: true}, attrs: *pir_reduction}
  - {pir: reduce_as, lower: reduce_as, inputs: [X, Target]}
  - {op: renorm, pir: renorm, lower: renormalize, attrs: {p: ~, axis: ~, max_norm: ~}}
  - {op: clip_by_norm, pir: clip_by_norm, lower: renormalize, with: {p: 2}, attrs: {max_norm: ~}}

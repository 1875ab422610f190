defaults: {inputs: [X], outputs: [Out]}

ops:
  - op: fill_constant
    pir: [full, full_with_tensor]
    pir_inputs: [ValueTensor, ShapeTensor]
    lower: fill
    with: {complex: parts, real_constant: value}
    inputs: []
    attrs:
      shape: &shape {from: [ShapeTensor, ShapeTensorList, shape], default: []}
      value: {from: [ValueTensor, str_value, value], default: 0}
      dtype: ~
  # The contents of `empty` are undefined, so we fill it with zeros.
  - {op: empty, pir: [empty, zeros], pir_inputs: [ShapeTensor], lower: fill, inputs: [],
     with: {value: 0, complex: parts},
     attrs: {shape: *shape, dtype: ~}}
  - op: fill_constant_batch_size_like
    pir: full_batch_size_like
    lower: fill
    inputs: [Input]
    attrs: {shape: ~, value: {from: [str_value, value], default: 0}, dtype: ~, input_dim_idx: 0,
            output_dim_idx: 0}
  - {op: [fill_any_like, fill_any], pir: [full_like, fill], pir_inputs: [X, value], lower: fill_like,
     with: {complex: parts, real_constant: value},
     attrs: {value: 0, dtype: ~}}
  - {op: fill_zeros_like, pir: empty_like, lower: fill_like, with: {value: 0}, attrs: {dtype: ~}}
  - op: assign_value
    pir: [assign_value, full_int_array]
    lower: listed_values
    with: {complex: listed_values}
    inputs: []
    attrs: &listed
      values: {from: [values, value, fp32_values, fp64_values, int32_values, int64_values, bool_values],
               default: []}
      shape: ~
      dtype: ~
  - {pir: assign_value_, pir_overwrites: X, lower: listed_values, with: {complex: listed_values},
     attrs: *listed,
     ignore: {it is overwritten: X}}
  - {op: range, pir: arange, lower: range, inputs: [Start, End, Step], with: {includes_end: false},
     attrs: {dtype: ~}}
  - {pir: range_v2, lower: range, inputs: [Start, End, Step], with: {includes_end: true}, attrs: {dtype: ~}}
  - {op: linspace, pir: linspace, lower: linspace, inputs: [Start, Stop, Num], attrs: {dtype: ~}}
  - {op: logspace, pir: logspace, lower: logspace, inputs: [Start, Stop, Num, Base], attrs: {dtype: ~}}
  - {op: tril_indices, pir: tril_indices, lower: triangle_indices, inputs: [], outputs: [out],
     with: {lower: true},
     attrs: &triangle {rows: {from: [rows, row]}, columns: {from: [cols, col]}, offset: 0, dtype: ~}}
  - {op: triu_indices, pir: triu_indices, lower: triangle_indices, inputs: [], outputs: [out],
     attrs: *triangle}
  - {op: eye, pir: eye, pir_inputs: [num_rows, num_columns], lower: eye, inputs: [],
     attrs: {num_rows: ~, num_columns: -1, dtype: ~}}
  - {op: one_hot, lower: one_hot, with: {column: true},
     attrs: &one_hot {depth: {from: [depth_tensor, depth]}, dtype: ~},
     ignore: &range {an index out of range gives zeros: allow_out_of_range}}
  - {op: one_hot_v2, pir: one_hot, pir_inputs: [X, depth], lower: one_hot, with: {column: false},
     attrs: *one_hot, ignore: *range}
  - {op: sequence_mask, pir: sequence_mask, pir_inputs: [X, maxlen], lower: sequence_mask, outputs: [Y],
     attrs: {maxlen: {from: [MaxLenTensor, maxlen], default: -1}, dtype: {from: out_dtype}}}
  - {op: shape, pir: shape, lower: shape, inputs: [Input], with: {dtype: int32, complex: real_part}}
  - {pir: shape64, lower: shape, inputs: [Input], with: {dtype: int64, complex: real_part}}
  - {op: size, pir: numel, lower: size, with: {complex: real_part}, inputs: [Input]}
  - {op: is_empty, pir: is_empty, lower: is_empty}

  # Random numbers
  - {op: gaussian_random, pir: gaussian, pir_inputs: [ShapeTensor], lower: gaussian, inputs: [],
     attrs: {shape: *shape, mean: 0, std: 1, dtype: ~},
     ignore: &seed {no runtime draws Paddle's numbers: seed}}
  - op: uniform_random
    pir: uniform
    pir_inputs: [ShapeTensor, min, max]
    lower: uniform
    inputs: []
    attrs: {shape: *shape, min: -1, max: 1, dtype: ~, diag_num: 0, diag_step: 0, diag_val: 1}
    ignore: *seed
  - {op: gaussian_random_batch_size_like, lower: gaussian, inputs: [Input], ignore: *seed,
     attrs: {shape: ~, mean: 0, std: 1, dtype: ~, input_dim_idx: 0, output_dim_idx: 0}}
  - op: uniform_random_batch_size_like
    lower: uniform
    inputs: [Input]
    attrs: {shape: ~, min: -1, max: 1, dtype: ~, input_dim_idx: 0, output_dim_idx: 0, diag_num: 0,
            diag_step: 0, diag_val: 1}
    ignore: *seed
  - {op: randint, pir: randint, pir_inputs: [ShapeTensor], lower: uniform, inputs: [],
     attrs: {shape: *shape, min: {from: low}, max: {from: high}, dtype: int64}, ignore: *seed}
  - {op: truncated_gaussian_random, pir: truncated_gaussian_random, lower: truncated_gaussian, inputs: [],
     attrs: {shape: ~, mean: 0, std: 1, a: -2, b: 2, relative_bounds: false, dtype: ~}, ignore: *seed}
  - {op: multinomial, pir: multinomial, pir_inputs: [X, num_samples], lower: multinomial,
     attrs: {num_samples: 1, replacement: false}}
  - {op: bernoulli, pir: bernoulli, lower: bernoulli}
  - {op: randperm, pir: randperm, lower: random_permutation, inputs: [], attrs: {n: ~, dtype: ~},
     ignore: *seed}
  - {op: gumbel_softmax, pir: gumbel_softmax, lower: gumbel_softmax,
     attrs: {temperature: 1, hard: false, axis: -1}}

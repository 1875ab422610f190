defaults: {inputs: [X], outputs: [Out]}

ops:
  # Slices
  - op: slice
    pir: slice
    pir_inputs: [Input, starts, ends]
    lower: slice
    with: {complex: parts}
    inputs: [Input]
    attrs:
      axes: ~
      starts: &starts {from: [StartsTensor, StartsTensorList, starts]}
      ends: &ends {from: [EndsTensor, EndsTensorList, ends]}
      decrease: {from: decrease_axis, default: []}
    ignore: &flags {only for Paddle's shape inference: infer_flags}
  - {pir: slice_array_dense, pir_inputs: [Input, starts], lower: slice, inputs: [Input],
     with: {axes: [0], decrease: [0]}, attrs: {starts: ~}}
  - {pir: slice_array, pir_inputs: [Input, starts, ends], lower: slice, inputs: [Input],
     with: {axes: [0], decrease: []}, attrs: {starts: ~, ends: ~}}
  - op: strided_slice
    pir: strided_slice
    pir_inputs: [Input, starts, ends, strides]
    lower: slice
    with: {complex: parts}
    inputs: [Input]
    attrs:
      axes: ~
      starts: *starts
      ends: *ends
      steps: {from: [StridesTensor, StridesTensorList, strides]}
      decrease: {from: decrease_axis, default: []}
      minus_one_is_before_zero: false
      end_stops_at_zero: false
    ignore: *flags
  - op: set_value
    pir: set_value
    pir_inputs: [Input, starts, ends, steps]
    lower: set_value
    inputs: [Input, ValueTensor]
    attrs: &assignment
      axes: ~
      starts: *starts
      ends: *ends
      steps: {from: [StepsTensorList, steps], default: []}
      decrease: {from: decrease_axes, default: []}
      none_axes: []
      values: {from: [values, fp32_values, fp64_values, fp16_values, int32_values, int64_values,
                      bool_values], default: []}
      shape: []
      minus_one_is_before_zero: false
    ignore: {the operand has its own: dtype}
  - {pir: set_value_with_tensor, pir_inputs: [Input, ValueTensor, starts, ends, steps], lower: set_value,
     with: {complex: parts},
     inputs: [Input, ValueTensor], attrs: *assignment}
  - op: [crop, crop_tensor]
    pir: crop
    pir_inputs: [X, Shape, Offsets]
    lower: crop
    inputs: [X, Y]
    attrs:
      shape: {from: [ShapeTensor, Shape, shape], default: []}
      offsets: {from: [OffsetsTensor, Offsets, offsets], default: []}
  - {op: partial_concat, pir: partial_concat, lower: partial, with: {sums: false},
     attrs: &columns {start_index: 0, length: -1}}
  - {op: partial_sum, pir: partial_sum, lower: partial, with: {sums: true}, attrs: *columns}
  - {op: tril_triu, lower: triangle, with: {complex: parts}, attrs: {diagonal: 0, lower: false}}
  - {pir: tril, lower: triangle, with: {lower: true, complex: parts}, attrs: {diagonal: 0}}
  - {pir: triu, lower: triangle, with: {lower: false, complex: parts}, attrs: {diagonal: 0}}
  - {op: diagonal, pir: diagonal, lower: diagonal, with: {complex: parts}, inputs: [Input],
     attrs: {offset: 0, axis1: 0, axis2: 1}}
  - {op: trace, pir: trace, lower: trace, with: {complex: parts}, inputs: [Input],
     attrs: {offset: 0, axis1: 0, axis2: 1, sorts_axes: false}}
  - {op: diag_v2, pir: diag, lower: diag, with: {complex: parts, real_constant: padding_value},
     attrs: {offset: 0, padding_value: 0}}
  - {op: diag_embed, pir: diag_embed, lower: embed_diagonal, inputs: [Input], with: {complex: parts},
     attrs: {offset: 0, dim1: -2, dim2: -1}}
  - {op: fill_diagonal_tensor, pir: fill_diagonal_tensor, lower: replace_diagonal, inputs: [X, Y],
     attrs: {offset: 0, dim1: 0, dim2: 1}}
  - {op: fill_diagonal, pir: fill_diagonal, lower: fill_diagonal, attrs: {value: 0, offset: 0, wrap: false}}

  # Gathering and scattering
  - {op: gather, pir: gather, pir_inputs: [X, Index, Axis], lower: gather, with: {complex: parts},
     inputs: [X, Index],
     attrs: {axis: {from: [Axis, axis], default: 0}}, ignore: {only the gradient uses it: overwrite}}
  - {op: index_select, pir: index_select, ir: Gather, with: {complex: parts}, inputs: [X, Index],
     attrs: {axis: {from: [dim, axis], default: 0}}}
  - {op: gather_nd, pir: gather_nd, lower: gather_nd, with: {complex: parts}, inputs: [X, Index]}
  - {op: index_sample, pir: index_sample, ir: GatherElements, inputs: [X, Index], with: {axis: 1}}
  - {op: take_along_axis, pir: take_along_axis, lower: take_along_axis, with: {complex: parts},
     inputs: [Input, Index],
     outputs: [Result], attrs: {axis: {from: [Axis, axis]}, merges_around_axis: false}}
  - op: lookup_table
    pir: lookup_table
    lower: embedding
    inputs: [W, Ids]
    with: {column: true}
    attrs: {padding_idx: -1}
    ignore: &sharding
      how the table was trained and sharded:
        [sparse, is_sparse, remote_prefetch, grad_inplace, entry, entry_config, epmap,
         height_sections, slot, table_class, table_names, trainer_id]
  - {op: lookup_table_v2, pir: [embedding, sparse_weight_embedding], lower: embedding, inputs: [Ids, W],
     with: {column: false}, attrs: {padding_idx: -1}, ignore: *sharding}
  - {op: multiplex, pir: multiplex, lower: multiplex, inputs: [X, Ids]}
  - {op: masked_select, pir: masked_select, lower: masked_select, with: {complex: parts}, inputs: [X, Mask],
     outputs: [Y]}
  - {pir: masked_fill, lower: masked_fill, inputs: [X, Mask, Value]}
  - {op: where_index, pir: nonzero, lower: nonzero, inputs: [Condition]}
  - op: repeat_interleave
    pir: [repeat_interleave, repeat_interleave_with_tensor_index]
    pir_inputs: [X, RepeatsTensor]
    lower: repeat_interleave
    with: {complex: parts}
    attrs: {repeats: {from: [RepeatsTensor, Repeats, repeats]}, axis: {from: [dim, axis], default: 0}}
    ignore: {a hint that follows from the repeats: output_size}
  - {op: scatter, pir: scatter, lower: scatter, with: {complex: parts}, inputs: [X, Ids, Updates],
     attrs: {overwrite: true}}
  - {op: scatter_nd_add, pir: scatter_nd_add, lower: scatter_add, inputs: [X, Index, Updates]}
  - {op: index_add, pir: index_add, lower: index_add, inputs: [X, Index, AddValue], attrs: {axis: 0}}
  - {op: index_put, pir: index_put, lower: index_put, with: {complex: parts}, inputs: [x, indices, value],
     outputs: [out],
     attrs: {accumulate: false}}
  - op: put_along_axis
    pir: put_along_axis
    lower: put_along_axis
    inputs: [Input, Index, Value]
    outputs: [Result]
    attrs:
      axis: {from: [Axis, axis]}
      merges_around_axis: false
      truncates: false
      include_self: {from: [Include_self, include_self], default: true}
      reduce: {from: [Reduce, reduce], default: assign,
               words: {assign: none, multiply: mul, amax: max, amin: min}}
  - op: unpool
    pir: unpool
    pir_inputs: [X, Indices, output_size]
    lower: unpool
    inputs: [X, Indices]
    attrs: {ksize: ~, strides: [1, 1], paddings: {from: [paddings, padding], default: [0, 0]},
            output_size: [], unpooling_type: max, data_format: NCHW}
  - op: unpool3d
    pir: unpool3d
    lower: unpool
    inputs: [X, Indices]
    attrs: {ksize: ~, strides: [1, 1, 1], paddings: [0, 0, 0], output_size: [], unpooling_type: max,
            data_format: NCDHW}
  - {op: shard_index, pir: shard_index, lower: shard_index,
     attrs: {index_num: ~, nshards: ~, shard_id: ~, ignore_value: -1}}

  # Sorting and counting
  - op: [top_k, top_k_v2]
    pir: topk
    pir_inputs: [X, K]
    lower: top_k
    outputs: [Out, Indices]
    attrs: {k: {from: [K, k], default: 1}, axis: -1, largest: true}
    ignore: {a sorted result is always allowed: sorted}
  - {op: argsort, pir: argsort, lower: argsort, outputs: [Out, Indices],
     attrs: {axis: -1, descending: false}, ignore: {ours always is: stable}}
  - {op: kthvalue, pir: kthvalue, lower: kth_value, outputs: [Out, Indices],
     attrs: {k: 1, axis: -1, keepdim: false}}
  - {op: searchsorted, pir: searchsorted, lower: search_sorted, inputs: [SortedSequence, Values],
     attrs: {out_int32: false, right: false}}
  - {op: unique, pir: unique, lower: unique, outputs: [Out, Indices, Index, Counts],
     attrs: {axis: [], dtype: ~, is_sorted: false},
     ignore: &returns {they say which outputs are used: [return_index, return_inverse, return_counts]}}
  - {op: unique_consecutive, pir: unique_consecutive, lower: unique_consecutive,
     outputs: [Out, Index, Counts], attrs: {axis: [], dtype: ~}, ignore: *returns}
  - {op: bincount, pir: bincount, pir_inputs: [X, Weights, minlength], lower: bincount,
     inputs: [X, Weights], attrs: {minlength: 0}}
  - {op: histogram, pir: histogram, lower: histogram, inputs: [X, Weight],
     attrs: {bins: 100, min: 0, max: 0, density: false}}

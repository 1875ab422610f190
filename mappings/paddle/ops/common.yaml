# Attributes that any Paddle operator may have, and the operators that we refuse on purpose.
#
# In all these files, `op` is the name in protobuf graphs and `pir` the name in Paddle 3's JSON.
# Defaults are those in Paddle's C++ code, which apply when a file omits the attribute.

# These apply to an attribute that the operator's own row doesn't declare.
ignore:
  bookkeeping: [op_role, op_role_var, op_callstack, op_namescope, op_device, struct_name, name,
                stop_gradient, persistable, trainable, origin_id, chunk_id, is_distributed,
                is_parameter, need_clip, skip_eager_deletion_vars, "@*@", __inplace__]
  picks a device or a library: [place, place_type, force_cpu, use_cudnn, use_mkldnn, use_onednn,
                                mkldnn_data_type, onednn_data_type, exhaustive_search, use_addto,
                                workspace_size_MB, force_fp32_output, use_quantizer, dst_place_type]
  only matters in training: [is_test]
  statistics for a later quantization: [with_quant_attr, skip_quant, quantization_type, out_threshold,
                                        "*#_threshold", X_threshold, Y_threshold, activation_bits,
                                        weight_bits, bit_length, enable_int8]
  never read by any kernel: [x_data_format, y_data_format]
  settings of a fusion that is off: [fuse_alpha, fuse_beta, fuse_brelu_threshold]

# These attributes are accepted only with the value given here, which has no effect.
neutral:
  {fuse_activation: "", fuse_brelu: false, fuse_eltwise: false, fuse_relu: false,
   fuse_relu_before_depthwise_conv: false, fuse_residual_connection: false, fuse_with_relu: false,
   fused_reshape_Out: [], fused_reshape_X: [], fused_reshape_Y: [], fused_transpose_Out: [],
   fused_transpose_X: [], fused_transpose_Y: [], head_number: 1, data_format: AnyLayout,
   Scale_in: 1, Scale_in_eltwise: 1, Scale_out: 1, Scale_weights: 1, Scale_x: 1, Scale_y: 1,
   scale_out: 1, scale_x: 1, scale_y: 1}

switches:
  all: Whether a test of closeness gives one answer for all the elements.
  base: The base of a logarithm.
  column: Whether the indices have a last axis of size 1, which is dropped.
  complex: >-
    How the operator takes complex numbers, which it refuses without this. `parts` builds it for each
    part, `product` expands a product, and `native` leaves them to its lowering. lower/complex.cpp has the rest.
  dequantizes: Whether a fake quantization gives real numbers rather than integer levels.
  function: The IR operator that a shared lowering applies.
  includes_end: Whether a range includes its end.
  kind: The class of numbers to test for, which is `finite`, `infinite` or `not a number`.
  last_axis_first: Whether the paddings are listed from the last axis to the first.
  lower: Whether the lower triangle is kept rather than the upper one.
  mode: The method of interpolation, which is `nearest`, `linear` or `cubic`.
  nms_operands: The slots with the boxes and scores at which `--nms none` ends the model.
  order: The order of a Bessel function.
  part: The part of a complex number to take, 0 for the real and 1 for the imaginary.
  real_constant: The argument, with a default of 0, that only counts for the real part of complex numbers.
  root: Whether the result is the standard deviation rather than the variance.
  scaled: Whether a Bessel function is multiplied by exp(-|x|).
  skips_nan: Whether a reduction leaves NaN out.
  stacks: Whether tensors are joined along a new axis rather than an existing one.
  steps_by_size: Whether a resize always takes its sampling interval from the sizes, and never from the scale.
  sums: Whether the slices are added rather than concatenated.
  unscales: Whether boxes are divided by the image's scale before their size is tested.

ops:
  - op: [adadelta, adagrad, adam, adamax, adamw, auc, average_accumulates, check_finite_and_unscale,
         coalesce_tensor, decayed_adagrad, dgc, dgc_momentum, dpsgd, ftrl, lamb, lars_momentum,
         merged_adam, merged_momentum, momentum, rmsprop, sgd, update_loss_scaling, "*_grad"]
    pir: [adadelta, adagrad, adam, adamax, adamw, auc, average_accumulates, check_finite_and_unscale,
          coalesce_tensor, decayed_adagrad, dgc, dgc_momentum, dpsgd, ftrl, lamb, lars_momentum,
          merged_adam, merged_momentum, momentum, rmsprop, sgd, update_loss_scaling, "*_grad"]
    refuse: >-
      it only serves training. Export an inference model, with paddle.jit.save after model.eval(),
      or with paddle.static.save_inference_model
  - op: [all_gather, all_reduce, all_to_all, allreduce, alltoall, barrier, broadcast, c_allgather,
         c_allreduce_max, c_allreduce_min, c_allreduce_prod, c_allreduce_sum, c_broadcast,
         c_comm_init, c_concat, c_embedding, c_gen_nccl_id, c_identity, c_reducescatter, c_split,
         c_sync_calc_stream, c_sync_comm_stream, distributed_lookup_table, fetch_barrier,
         global_gather, global_scatter, listen_and_serv, mp_allreduce_sum, partial_allgather,
         partial_recv, partial_send, recv, recv_v2, send, send_barrier, send_v2]
    pir: [all_gather, all_reduce, all_to_all, barrier, broadcast, c_allreduce_sum, c_concat,
          c_embedding, c_identity, c_scatter, c_split, global_gather, global_scatter,
          mp_allreduce_sum, partial_allgather, partial_recv, partial_send, recv_v2, reduce_scatter,
          send_v2]
    refuse: >-
      it exchanges data between the processes of a distributed job. Load the weights in a single
      process, and export an inference model with paddle.jit.save
  - op: [weight_dequantize, weight_quantize]
    pir: [weight_dequantize, weight_quantize]
    refuse: >-
      it packs or unpacks weights for the GPU that it runs on. Quantize the weights before the export,
      and pass them to weight_only_linear
  - op: [eig, eigvals]
    pir: [eig, eigvals]
    refuse: >-
      the order of its eigenvalues depends on the steps of LAPACK's iteration. For a symmetric matrix,
      use paddle.linalg.eigvalsh
  - op: [class_center_sample, graph_khop_sampler, graph_sample_neighbors, weighted_sample_neighbors]
    pir: [class_center_sample, graph_khop_sampler, graph_sample_neighbors, weighted_sample_neighbors]
    refuse: it draws a random sample for training. Draw it outside the model, and pass it as an input
  - op: faster_tokenizer
    pir: faster_tokenizer
    refuse: it takes text, not numbers. Export the model without its tokenizer
  - op: [py_func, pylayer]
    pir: [py_func, pylayer]
    refuse: it calls Python code, which is not in the file

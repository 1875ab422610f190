defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: while, pir: while, lower: while, inputs: [Condition, State], ignore: {its block shows them: X}}
  - {pir: if, lower: if, inputs: [Cond]}
  - {op: [conditional_block, conditional_block_infer], lower: conditional_block, inputs: [Cond, Input],
     attrs: {is_scalar_condition: false}, ignore: {its block shows them: Input}}
  - {op: select_input, lower: select_input, inputs: [Mask], ignore: {the lowering reads them itself: X}}
  - op: recurrent
    lower: recurrent
    inputs: [inputs, initial_states]
    outputs: [outputs]
    attrs: {ex_states: [], states: [], reverse: false}
    ignore: {its block shows them: [parameters, has_states], only matters in training: is_train}
  - {op: assert, pir: assert, pir_inputs: [Cond, Data], lower: nothing, inputs: [], outputs: [],
     ignore: {a converted model asserts nothing: [Cond, Data, summarize]}}

  # Tensor arrays
  - {pir: create_array, lower: create_array, inputs: [], attrs: {dtype: ~}}
  - {op: write_to_array, pir: array_write_, pir_inputs: [Array, X, I], pir_overwrites: Array,
     lower: array_write, inputs: [X, I], ignore: {it is also the output: Array}}
  - {op: read_from_array, pir: array_read, lower: array_read, inputs: [X, I],
     ignore: {only the gradient uses it: X_W}}
  - {pir: array_pop, pir_overwrites: X, lower: array_pop, outputs: [Array, Out], attrs: {index: -1}}
  - {op: lod_array_length, pir: array_length, pir_inputs: [X], lower: array_length, inputs: [],
     ignore: {the lowering reads it itself: X}}
  - {op: tensor_array_to_tensor, pir: array_to_tensor, lower: array_to_tensor, outputs: [Out, OutIndex],
     attrs: {axis: 0, use_stack: false}}

  # Copies
  - {op: assign, lower: assign, ignore: {an empty array has no value to read: X}}
  - {op: [share_data, rnn_memory_helper, memcpy, memcpy_d2h, memcpy_h2d],
     pir: [assign, assign_array, share_data, memcpy, memcpy_d2h, memcpy_h2d, shadow_feed], lower: pass_on,
     with: {complex: native},
     ignore: {the operand has its own: dtype}}
  - {pir: assign_out_, pir_inputs: [X, Target], pir_overwrites: Target, lower: pass_on,
     with: {complex: native},
     ignore: {it is overwritten: Target}}
  - op: print
    pir: print
    lower: pass_on
    with: {complex: native}
    inputs: [In]
    ignore:
      a converted model prints nothing:
        [first_n, message, summarize, is_forward, print_phase, print_tensor_layout, print_tensor_lod,
         print_tensor_name, print_tensor_shape, print_tensor_type]

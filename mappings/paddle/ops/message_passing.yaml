defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: segment_pool, pir: segment_pool, lower: segment_pool, inputs: [X, SegmentIds],
     attrs: {reduction: {from: pooltype, default: SUM}}}
  - op: graph_send_recv
    pir: send_u_recv
    pir_inputs: [X, Src_index, Dst_index, Out_size]
    lower: send_and_receive
    inputs: [X, Src_index, Dst_index]
    attrs:
      reduction: &reduction {from: [reduce_op, pool_type], default: SUM}
      out_size: &out_size {from: [Out_size, out_size], default: 0}
  - op: graph_send_ue_recv
    pir: send_ue_recv
    pir_inputs: [X, Y, Src_index, Dst_index, Out_size]
    lower: send_and_receive
    inputs: [X, Y, Src_index, Dst_index]
    attrs: {message_op: ADD, reduction: *reduction, out_size: *out_size}
  - {op: graph_send_uv, pir: send_uv, lower: edge_messages, inputs: [x, y, src_index, dst_index],
     outputs: [out], attrs: {message_op: ADD}}
  - op: graph_reindex
    pir: reindex_graph
    pir_inputs: [X, Neighbors, Count, HashTable_Value, HashTable_Index]
    lower: reindex_graph
    inputs: [X, Neighbors, Count]
    outputs: [Reindex_Src, Reindex_Dst, Out_Nodes]
    ignore: {scratch space for the GPU: [HashTable_Value, HashTable_Index, flag_buffer_hashtable]}

import numpy as np

from .kit import Subgraph, Tensor, booleans, case, integers, levels, normal, op, quantized


def unary(name, *operands, **options):
    return lambda x: op(name, x, *operands, **options)


case(
    "reshape",
    lambda x: [op("RESHAPE", x, [-1, 2], new_shape=[6]), op("RESHAPE", x, new_shape=[1, -1])],
    normal(2, 3),
)
case(
    "reshape_to_scalar",
    lambda x: [op("RESHAPE", x, []), op("RESHAPE", x, new_shape=[0])],
    normal(1, 1),
)
case("reshape_keeps_integers", unary("RESHAPE", [-1], out=quantized(0.3, 5)), levels((2, 3), 0.1))
case(
    "squeeze",
    lambda x: [op("SQUEEZE", x, squeeze_dims=[-1]), op("EXPAND_DIMS", x, -2)],
    normal(1, 3, 1),
)
case("transpose", unary("TRANSPOSE", [-1, 0, 1]), normal(2, 3, 4))
case(
    "shapes",
    lambda x: [
        op("SHAPE", x, out="int64", out_type=4),
        op("RANK", x, out="int32"),
        op("ZEROS_LIKE", x),
    ],
    normal(2, 3),
)
case(
    "join",
    lambda a, b: [op("CONCATENATION", a, b, axis=-2), op("PACK", a, b, axis=-1, values_count=2)],
    normal(2, 3),
    normal(2, 3),
)
case(
    "concatenation_rescales",
    lambda a, b: op("CONCATENATION", a, b, axis=0, out=quantized(0.2, 128, "uint8")),
    levels((4,), 0.1, 100, "uint8"),
    levels((3,), 0.2, 128, "uint8"),
)
case("split", lambda x: op("SPLIT", -1, x, out=[x, x], num_splits=2), normal(2, 6))
case(
    "split_by_sizes",
    lambda x: op("SPLIT_V", x, [1, -1, 2], 1, out=[x] * 3, num_splits=3),
    normal(2, 6),
)
case("unpack", lambda x: op("UNPACK", x, out=[x, x], num=2, axis=1), normal(3, 2))
case(
    "repeat",
    lambda x: [op("TILE", x, [2, 3]), op("BROADCAST_TO", x, [2, 3, 4], version=2)],
    normal(3, 1),
)
case("broadcast_args", lambda a, b: op("BROADCAST_ARGS", a, b), [3, 1, 0], [4, 1])
case("fill", lambda shape, x: op("FILL", shape, x, out=x), [2, 3], 1.5)
case("ranges", lambda a, b: [op("RANGE", a, 9, 2), op("RANGE", b, -0.9, -0.3)], 1, 0.3)
case("reverse", unary("REVERSE_V2", [1, 2]), normal(2, 3, 2))
case(
    "reverse_sequence",
    lambda x, n: op("REVERSE_SEQUENCE", x, n, seq_dim=0, batch_dim=2),
    normal(4, 2, 3),
    [3, 0, 4],
)
case(
    "pads",
    lambda x: [
        op("PAD", x, [[1, 0], [0, 2]]),
        op("PADV2", x, [[0, 1], [2, 0]], levels((), 0.1, 7)),
    ],
    levels((2, 2), 0.1, 7),
)
case(
    "mirror_pads",
    lambda x: [op("MIRROR_PAD", x, [[1, 0], [2, 3]], mode=mode) for mode in (0, 1)],
    normal(2, 4),
)
case(
    "mirror_pads_as_input",
    lambda x, pads: [op("MIRROR_PAD", x, pads, mode=mode) for mode in (0, 1)],
    normal(2, 4),
    [[1, 0], [2, 3]],
)
case(
    "depth_and_space",
    lambda x: [op(name, x, block_size=2) for name in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")],
    normal(1, 2, 4, 8),
)
case("space_to_batch", unary("SPACE_TO_BATCH_ND", [2, 3], [[1, 0], [1, 1]]), normal(2, 3, 4, 2))
case("batch_to_space_3d", unary("BATCH_TO_SPACE_ND", [2], [[1, 2]]), normal(4, 3, 2))
case("dilate", unary("DILATE", [2, 3], 9.0), normal(2, 3))

case("slice", unary("SLICE", [0, 1, 1], [-1, 2, -1]), normal(2, 4, 3))
case(
    "slice_by_inputs",
    lambda x, begin, size: op("SLICE", x, begin, size),
    normal(3, 4),
    [1, 1],
    [-1, 2],
)
case(
    "strided_slice_masks",
    unary(
        "STRIDED_SLICE",
        [-1, 0, 0, 0],
        [0, 0, 0, 1],
        [1, 1, 1, -2],
        shrink_axis_mask=1,
        new_axis_mask=2,
        ellipsis_mask=4,
        begin_mask=8,
    ),
    normal(2, 3, 2, 6),
)
case("strided_slice_misses", unary("STRIDED_SLICE", [-9], [-20], [-1], offset=False), normal(4, 2))
case(
    "strided_slice_offset",
    lambda x, begin: op("STRIDED_SLICE", x, begin, [2, 3], [1, 2], offset=True),
    normal(4, 6),
    [1, 2],
)
case(
    "strided_slice_by_inputs",
    lambda x, *bounds: op("STRIDED_SLICE", x, *bounds, end_mask=2),
    normal(5, 4),
    [-4, 2],
    [9, 0],
    [2, -1],
)
case(
    "gather_batches",
    lambda x, i: op("GATHER", x, i, axis=2, batch_dims=1),
    normal(2, 3, 4, 2),
    integers(0, 4, 2, 2, 3),
)
case("gather_by_int16", lambda x, i: op("GATHER", x, i, axis=-1), normal(2, 4), np.int16([3, 0]))
case("gather_nd", lambda x, i: op("GATHER_ND", x, i), normal(3, 3, 2), integers(0, 3, 4, 2))
case("one_hot", lambda i: op("ONE_HOT", i, 3, 2.0, -1.0, out="float32", axis=1), [[0, -1], [2, 5]])
case("where", unary("WHERE", out="int64"), booleans(3, 4))
case(
    "scatter_nd", lambda i, x: op("SCATTER_ND", i, x, [4, 2], out=x), [[1], [3], [1]], normal(3, 2)
)
case(
    "sparse_to_dense",
    lambda i, x: op("SPARSE_TO_DENSE", i, [3, 4], x, -1.0, out=x),
    [[0, 1], [2, 3]],
    5.0,
)
case("segment_sum", lambda x, i: op("SEGMENT_SUM", x, i), normal(4, 2), [0, 0, 1, 2])
case(
    "unsorted_segments",
    lambda x, i: [
        op(f"UNSORTED_SEGMENT_{name}", x, i, [4]) for name in ("MAX", "MIN", "PROD", "SUM")
    ],
    integers(-5, 5, 2, 2, 3),
    [[2, -1], [0, 2]],
)
case(
    "update_slice",
    lambda x, y, at: op("DYNAMIC_UPDATE_SLICE", x, y, at),
    normal(4, 3),
    normal(2, 2),
    [3, -1],
)
case(
    "diagonals",
    lambda x, d: [op("MATRIX_DIAG", d), op("MATRIX_SET_DIAG", x, d)],
    normal(2, 4, 3),
    normal(2, 3),
)
case(
    "sparse_lookup",
    lambda ids, weights: [
        op(
            "EMBEDDING_LOOKUP_SPARSE",
            ids,
            [[0, 0, 0], [0, 0, 1], [1, 1, 0]],
            [2, 2, 3],
            weights,
            normal(4, 2),
            out=weights,
            combiner=combiner,
        )
        for combiner in range(3)
    ],
    [1, 3, 0],
    [1.0, 2, 0.5],
)
case(
    "hashtable_lookup",
    lambda keys: op("HASHTABLE_LOOKUP", keys, [1, 4, 9], normal(3, 2), out=["float32", "uint8"]),
    [9, 2, 1],
)

case(
    "stablehlo_pad",
    unary(
        "STABLEHLO_PAD",
        7.0,
        edge_padding_low=[1, -1],
        edge_padding_high=[0, 2],
        interior_padding=[2, 1],
    ),
    normal(2, 3),
)
case(
    "stablehlo_gather",
    lambda x, i: op(
        "STABLEHLO_GATHER",
        x,
        i,
        offset_dims=[0, 2],
        collapsed_slice_dims=[1],
        start_index_map=[1, 0],
        index_vector_dim=0,
        slice_sizes=[2, 1, 2],
        out=Tensor("float32", (2, 3, 2)),
    ),
    normal(3, 4, 2),
    [[0, 3, 9], [2, 0, 1]],
)


def scatter(combine):
    return lambda x, i, updates: op(
        "STABLEHLO_SCATTER",
        x,
        i,
        updates,
        update_window_dims=[0],
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0, 1],
        index_vector_dim=1,
        update_computation_subgraph_index=Subgraph(combine, [0.0, 0.0]),
    )


case(
    "stablehlo_scatter_adds",
    scatter(lambda a, b: op("STABLEHLO_ADD", a, b)),
    normal(3, 4),
    [[0, 1], [0, 2], [2, 3]],
    normal(2, 3),
)
case(
    "stablehlo_scatter_replaces",
    scatter(lambda _, b: b),
    normal(3, 4),
    [[1, 0], [7, 0]],
    normal(2, 2),
)
case(
    "stablehlo_reduce_window",
    unary(
        "STABLEHLO_REDUCE_WINDOW",
        1.0,
        window_dimensions=[2, 2],
        window_strides=[2, 1],
        base_dilations=[1, 2],
        window_dilations=[1, 3],
        padding=[1, 0, -1, 2],
        body_subgraph_index=Subgraph(lambda a, b: op("STABLEHLO_ADD", a, b), [0.0, 0.0]),
    ),
    normal(4, 4),
)
case(
    "reduce_window",
    unary("REDUCE_WINDOW", 0.5, *np.int64([[2, 2], [1, 2], [2, 1]]), reduce_function=4),
    normal(4, 5),
)

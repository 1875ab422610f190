from dataclasses import replace

import numpy as np

from .kit import (
    RELU,
    RELU6,
    SAME,
    VALID,
    Tensor,
    booleans,
    case,
    integers,
    levels,
    normal,
    op,
    positive,
    quantized,
    record,
)


def window(padding, height=1, width=1, **more):
    return {"padding": padding, "stride_h": height, "stride_w": width, **more}


def layer(name, *weights, **options):
    return lambda x: op(name, x, *weights, **options)


def transposed(name, shape, weights, *bias, **options):
    return lambda x: op(name, shape, weights, x, *bias, **{"out": x, **options})


DILATED = {"dilation_h_factor": 2, "dilation_w_factor": 3}
SCALES = np.array([0.002, 0.003, 0.001, 0.004])

case(
    "conv_same",
    layer(
        "CONV_2D",
        normal(4, 2, 3, 3),
        normal(4),
        **window(SAME, 2, 3, fused_activation_function=RELU),
    ),
    normal(2, 5, 7, 3),
)
case(
    "conv_dilated_strided",
    layer("CONV_2D", normal(2, 3, 2, 2), normal(2), **window(SAME, 2, 2, **DILATED)),
    normal(1, 7, 8, 2),
)
case(
    "conv_grouped",
    layer("CONV_2D", normal(4, 2, 2, 2), normal(4), **window(VALID)),
    normal(1, 3, 4, 4),
)
case(
    "depthwise",
    layer(
        "DEPTHWISE_CONV_2D", normal(1, 3, 2, 6), normal(6), **window(SAME, 2, 1, depth_multiplier=2)
    ),
    normal(1, 5, 4, 3),
)
case(
    "conv_3d",
    layer(
        "CONV_3D",
        normal(2, 3, 2, 2, 3),
        normal(3),
        **window(SAME, 1, 2, stride_d=2, dilation_h_factor=2),
    ),
    normal(1, 3, 4, 5, 2),
)
case(
    "conv_int8",
    layer(
        "CONV_2D",
        levels((4, 3, 3, 2), SCALES),
        levels((4,), SCALES * 0.02, dtype="int32"),
        out=quantized(0.03, -100),
        **window(SAME, 2, 2, fused_activation_function=RELU6),
    ),
    levels((1, 4, 5, 2), 0.02, 9),
)
case(
    "conv_16x8",
    layer(
        "CONV_2D",
        levels((4, 2, 2, 2), SCALES),
        levels((4,), SCALES * 1e-4, dtype="int64"),
        out=quantized(2e-4, 0, "int16"),
        **window(VALID),
    ),
    levels((1, 3, 3, 2), 1e-4, 0, "int16"),
)
case(
    "depthwise_uint8",
    layer(
        "DEPTHWISE_CONV_2D",
        levels((1, 2, 2, 2), 0.01, 120, "uint8"),
        levels((2,), 2e-4, dtype="int32"),
        out=quantized(0.05, 128, "uint8"),
        **window(SAME, depth_multiplier=1),
    ),
    levels((1, 3, 3, 2), 0.02, 100, "uint8"),
)
case(
    "conv_hybrid",
    layer("CONV_2D", levels((4, 2, 2, 3), SCALES), normal(4), **window(SAME)),
    normal(1, 3, 3, 3),
    noise=0.01,
)
case(
    "transpose_conv_same",
    transposed("TRANSPOSE_CONV", [1, 5, 9, 2], normal(2, 3, 2, 3), normal(2), **window(SAME, 2, 3)),
    normal(1, 3, 3, 3),
)
case(
    "transpose_conv_leftover",
    transposed("TRANSPOSE_CONV", [1, 8, 7, 2], normal(2, 3, 3, 3), **window(VALID, 2, 2)),
    normal(1, 3, 3, 3),
)
case(
    "transpose_conv_computed_shape",
    lambda x, shape: op(
        "TRANSPOSE_CONV", shape, normal(2, 4, 1, 3), x, normal(2), out=x, **window(SAME, 2, 2)
    ),
    normal(1, 3, 2, 3),
    [1, 5, 4, 2],
)
case(
    "transpose_conv_3d",
    transposed(
        "CONV_3D_TRANSPOSE",
        [1, 4, 3, 5, 2],
        normal(2, 2, 3, 2, 3),
        normal(2),
        **window(SAME, 1, 2, stride_d=2, dilation_h_factor=2),
    ),
    normal(1, 2, 3, 3, 3),
)
case(
    "pools",
    lambda x: [
        op(f"{kind}_POOL_2D", x, **window(SAME, 2, 2, filter_height=3, filter_width=2))
        for kind in ("AVERAGE", "L2", "MAX")
    ],
    normal(1, 4, 5, 2),
)
case(
    "max_pool_wide_stride",
    layer("MAX_POOL_2D", **window(SAME, 4, 4, filter_height=2, filter_width=2)),
    normal(1, 7, 5, 2),
)
case(
    "pool_keeps_integers",
    layer("MAX_POOL_2D", out=quantized(0.5, 3), **window(VALID, filter_height=2, filter_width=2)),
    levels((1, 3, 3, 2), 0.1),
)

case(
    "fully_connected_regroups",
    layer("FULLY_CONNECTED", normal(3, 4), normal(3), fused_activation_function=RELU),
    normal(2, 3, 2),
)
case(
    "fully_connected_keeps_rank",
    layer("FULLY_CONNECTED", normal(3, 4), None, keep_num_dims=True),
    normal(2, 2, 4),
)
case(
    "fully_connected_int4",
    layer(
        "FULLY_CONNECTED",
        levels((4, 6), SCALES * 20, dtype="int4"),
        levels((4,), SCALES * 0.4, dtype="int32"),
        out=quantized(0.06, 4),
    ),
    levels((2, 6), 0.02, -3),
)
case(
    "fully_connected_signed_uint8",
    layer("FULLY_CONNECTED", levels((3, 8), 0.01, 0, "uint8"), normal(3)),
    normal(2, 8),
    noise=0.02,
)
BLOCKS = replace(levels((4, 64), None, dtype="int4"), block_scales=positive(4, 2).astype("float16"))
case(
    "fully_connected_blocks", layer("FULLY_CONNECTED", BLOCKS, normal(4)), normal(2, 64), noise=0.02
)
case("embedding_blocks", lambda i: op("EMBEDDING_LOOKUP", i, BLOCKS, out="float32"), [3, 0])
case(
    "embedding_rows",
    lambda i: op("EMBEDDING_LOOKUP", i, levels((4, 3), SCALES), out="float32"),
    [2, 2, 1],
)
case(
    "batch_matmul",
    lambda a, b: op("BATCH_MATMUL", a, b, adj_x=True, adj_y=True),
    normal(2, 1, 3, 2),
    normal(3, 4, 3),
)


def sparse_blocks():
    """A [4, 6] matrix of 2 by 3 blocks, of which three are stored."""
    dense = [record("DimensionMetadata", dense_size=size) for size in (2, 2, 3)]
    rows = record(
        "DimensionMetadata",
        format=1,
        array_segments_type=2,
        array_segments=record("Uint16Vector", values=[0, 1, 3]),
        array_indices_type=3,
        array_indices=record("Uint8Vector", values=[1, 0, 1]),
    )
    levels = [dense[0], rows, *dense[1:]]
    sparsity = record(
        "SparsityParameters", traversal_order=[0, 1, 2, 3], block_map=[0, 1], dim_metadata=levels
    )
    return Tensor("float32", (4, 6), normal(18), extras={"sparsity": sparsity})


case("densify_blocks", lambda x: op("ADD", x, op("DENSIFY", sparse_blocks())), normal(4, 6))

case(
    "softmax",
    lambda x: [
        op("SOFTMAX", x, beta=0.5),
        op("LOG_SOFTMAX", x),
        op("L2_NORMALIZATION", x, fused_activation_function=0),
    ],
    normal(2, 3, 4),
)
case(
    "lrn",
    layer("LOCAL_RESPONSE_NORMALIZATION", radius=1, bias=2.0, alpha=0.3, beta=0.6),
    normal(1, 2, 2, 5),
)
case(
    "reductions",
    lambda x: [
        op(name, x, [0, -1, 2], keep_dims=name == "SUM")
        for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
    ],
    normal(2, 3, 2),
)
case(
    "reductions_of_booleans",
    lambda x: [op(f"REDUCE_{name}", x, 1, keep_dims=False) for name in ("ALL", "ANY")],
    booleans(6, 2),
)
case("reduction_over_no_axes", layer("SUM", [], keep_dims=True), normal(2, 3))
case("integer_mean", layer("MEAN", [1], keep_dims=False), integers(-9, 9, 6, 3))
case(
    "arg_extremes",
    lambda x: [
        op("ARG_MAX", x, 0, out="int64", output_type=4),
        op("ARG_MIN", x, [-1], out="int32", output_type=2),
    ],
    integers(0, 3, 4, 5),
)
case("cumsum", layer("CUMSUM", 1, exclusive=True, reverse=True), normal(2, 4))
case(
    "top_k_ties",
    lambda x: op("TOPK_V2", x, 3, out=[x, "int32"]),
    integers(0, 3, 2, 6).astype("float32"),
)
case("unique", lambda x: op("UNIQUE", x, out=[x, "int32"], idx_out_type=2), [4, 2, 4, 9, 2, 1])

PLACEMENTS = [
    {"align_corners": a, "half_pixel_centers": b} for a in (False, True) for b in (False, True)
]
case(
    "resize_bilinear",
    lambda x: [op("RESIZE_BILINEAR", x, [5, 3], **how) for how in PLACEMENTS[:3]],
    normal(1, 3, 4, 2),
)
case(
    "resize_nearest",
    lambda x: [
        op("RESIZE_NEAREST_NEIGHBOR", x, size, **how)
        for how in PLACEMENTS
        for size in ([5, 3], [6, 16])
    ],
    normal(1, 3, 4, 1),
)


def spectrum(x):
    bins = op("RFFT2D", x, [4, 8], out="complex64")
    moved = op("TRANSPOSE", op("RESHAPE", bins, [-1, 5]), [1, 0])
    return [op(name, moved, out=x) for name in ("REAL", "IMAG", "COMPLEX_ABS")]


case("spectrum_cropped_and_padded", spectrum, normal(2, 5, 6))

"""Convolutions, pools and normalization."""

import paddle

from .kit import (
    FLUID,
    LEGACY,
    PIR,
    PROTOBUF,
    case,
    floats,
    integers,
    layers,
    nn,
    normal,
    op,
    ops,
    uniform,
    weight,
)


def pools(x, *args, **options):
    return [
        nn.max_pool2d(x, *args, **options),
        nn.avg_pool2d(x, *args, **options),
        nn.avg_pool2d(x, *args, exclusive=False, **options),
    ]


def statistics(channels):
    return [
        weight(x)
        for x in (normal(channels), uniform(0.5, 2, channels), normal(channels), normal(channels))
    ]


case(
    "conv",
    lambda x, w: [
        nn.conv2d(x, w, None, [2, 1], [1, 0, 2, 3], [1, 2], 2),
        nn.conv2d(x, w, None, 3, "SAME", 1, 2),
    ],
    normal(2, 4, 7, 6),
    normal(6, 2, 3, 2),
)
case(
    "conv_depthwise",
    lambda x: nn.conv2d(
        x, weight(normal(6, 1, 3, 3)), weight(normal(6)), 2, 1, groups=3, data_format="NHWC"
    ),
    normal(1, 5, 6, 3),
)
case(
    "conv_by_predicted_filters",
    lambda x, w: nn.conv2d(x, w[w[:, 0] > 0].reshape([-1, 2, 1, 1])),
    normal(1, 2, 3, 3),
    floats([1, 2], [-1, 3], [2, -4]),
)
case(
    "conv_same_pointwise",
    lambda x: nn.conv2d(x, weight(normal(3, 2, 1, 1)), None, 2, "SAME"),
    normal(1, 2, 5, 6),
)
case(
    "conv_1d_3d",
    lambda x, y: [
        nn.conv1d(x, weight(normal(3, 2, 3)), None, 2, 1),
        nn.conv3d(y, weight(normal(2, 2, 2, 1, 3)), None, [1, 2, 1], "SAME", data_format="NDHWC"),
    ],
    normal(1, 2, 7),
    normal(1, 3, 4, 3, 2),
)
case(
    "transposed",
    lambda x: [
        nn.conv2d_transpose(
            x, weight(normal(4, 3, 3, 2)), None, [2, 3], [1, 0], [1, 2], groups=2, dilation=[1, 2]
        ),
        nn.conv2d_transpose(
            x, weight(normal(4, 1, 3, 3)), None, 2, 1, groups=4, output_size=[6, 7]
        ),
    ],
    normal(1, 4, 3, 4),
)
case(
    "transposed_same",
    lambda x: nn.conv2d_transpose(
        x, weight(normal(2, 3, 4, 3)), None, 2, "SAME", data_format="NHWC"
    ),
    normal(1, 3, 4, 2),
)
case(
    "transposed_3d",
    lambda x: nn.conv3d_transpose(x, weight(normal(2, 1, 2, 3, 2)), None, 2, 1),
    normal(1, 2, 2, 3, 3),
)
case(
    "deformable",
    lambda x, o, m: paddle.vision.ops.deform_conv2d(
        x, o, weight(normal(4, 2, 2, 3)), None, [2, 1], [1, 0], [2, 1], 2, 2, m
    ),
    normal(2, 4, 5, 5),
    normal(2, 24, 3, 3),
    uniform(0, 1, 2, 12, 3, 3),
)

case("pool", lambda x: pools(x, [3, 2], [2, 1], [1, 0]), normal(2, 2, 6, 5))
case("pool_ceil", lambda x: pools(x, 3, 2, 1, ceil_mode=True), normal(1, 2, 6, 5))
case(
    "pool_uneven_padding",
    lambda x: pools(x, 3, 2, [0, 2, 2, 1], data_format="NHWC"),
    normal(1, 5, 6, 2),
)
case("pool_same", lambda x: pools(x, [3, 4], 2, "SAME"), normal(1, 2, 6, 5))
case("pool_larger_than_input", lambda x: pools(x, 2, 2), normal(1, 2, 1, 4))
case("pool_wide_stride", lambda x: pools(x, 2, 3, ceil_mode=True), normal(1, 1, 7, 8))
case(
    "pool_1d_3d",
    lambda x, y: [
        nn.avg_pool1d(x, 3, 2, 1),
        nn.max_pool3d(y, 2, 2, ceil_mode=True),
        nn.avg_pool3d(y, 2, 1, 1, exclusive=False),
    ],
    normal(1, 2, 7),
    normal(1, 1, 3, 4, 3),
)
case(
    "fluid_pool",
    lambda x: [
        layers.pool2d(x, 3, "avg", 2, ceil_mode=True, exclusive=False),
        layers.pool2d(x, global_pooling=True),
    ],
    normal(1, 2, 6, 5),
    only=FLUID,
)
case(
    "adaptive",
    lambda x: [nn.adaptive_avg_pool2d(x, s) for s in (1, [1, 4], [3, 2], [7, 9])],
    normal(2, 2, 5, 6),
)
case("adaptive_3d", lambda x: nn.adaptive_avg_pool3d(x, [2, 3, 1], "NDHWC"), normal(1, 3, 4, 2, 2))
case(
    "with_index",
    lambda x: [*nn.max_pool2d(x, 3, 2, 1, True), *nn.adaptive_max_pool2d(x, [2, 4], True)],
    integers(0, 4, 2, 2, 5, 6, dtype="float32"),
)
case(
    "with_index_3d",
    lambda x: nn.max_pool3d(x, 2, [1, 2, 1], return_mask=True),
    normal(1, 2, 3, 4, 2),
)

case(
    "batch_norm",
    lambda x, y, z: [
        nn.batch_norm(x, *statistics(3)),
        nn.batch_norm(y, *statistics(2), data_format="NLC"),
        nn.batch_norm(z, *statistics(3), epsilon=1e-3),
    ],
    normal(2, 3, 2, 2, 2),
    normal(2, 3, 2),
    normal(2, 3),
)
case(
    "instance_norm",
    lambda x: [
        nn.instance_norm(x),
        nn.instance_norm(x, weight=weight(normal(3)), bias=weight(normal(3)), eps=0.1),
    ],
    normal(2, 3, 4),
)
case(
    "group_norm",
    lambda x: paddle.nn.GroupNorm(
        2,
        4,
        0.01,
        weight_attr=paddle.nn.initializer.Assign(normal(4)),
        bias_attr=paddle.nn.initializer.Assign(normal(4)),
    )(x),
    normal(2, 4, 3, 2),
)
case(
    "layer_norm",
    lambda x: [
        nn.layer_norm(x, [3, 4], weight(normal(12)), weight(normal(12))),
        nn.layer_norm(x, 4, None, weight(normal(4))),
    ],
    normal(2, 3, 4),
)
case(
    "affine_channel",
    lambda x, s, b: op("affine_channel", {"X": x, "Scale": s, "Bias": b}, data_layout="NHWC"),
    normal(1, 2, 2, 3),
    normal(3),
    normal(3),
    only=PROTOBUF,
)
case(
    "affine_channel",
    lambda x, s, b: ops.affine_channel(x, s, b, "NCHW"),
    normal(1, 3, 2, 2),
    normal(3),
    normal(3),
    only=PIR,
)
case(
    "normalize",
    lambda x: [
        op("norm", {"X": x}, "Out _Norm", axis=-1),
        op("lrn", {"X": x}, "Out _MidOut", n=3, alpha=0.3, data_format="NHWC"),
    ],
    normal(1, 2, 2, 4),
    only=PROTOBUF,
)
case(
    "normalize",
    lambda x: [ops.norm(x, 1, 0.1, True)[0], nn.local_response_norm(x, 3, 0.3), nn.normalize(x, 1)],
    normal(1, 4, 2, 2),
    only=PIR,
)
case(
    "data_norm",
    lambda x, n, s, q: op(
        "data_norm",
        {"X": x, "BatchSize": n, "BatchSum": s, "BatchSquareSum": q},
        "Y _Means _Scales",
    ),
    normal(2, 3),
    uniform(5, 9, 3),
    normal(3),
    uniform(1, 9, 3),
    only=PROTOBUF,
)
case(
    "spectral_norm",
    lambda w, u, v: op("spectral_norm", {"Weight": w, "U": u, "V": v}, dim=1, power_iters=2),
    normal(2, 3, 2),
    normal(3),
    normal(4),
    only=PROTOBUF,
)
case(
    "spectral_norm",
    lambda w, u, v: ops.spectral_norm(w, u, v, 0, 1, 1e-12),
    normal(2, 3),
    normal(2),
    normal(3),
    only=PIR,
)
case(
    "instance_norm_of_matrix",
    lambda x: nn.instance_norm(x, weight=weight(normal(3)), bias=weight(normal(3))),
    normal(2, 3),
)
# The last window of a row starts beyond the input, and that of a column just behind it.
case(
    "average_of_empty_windows",
    lambda x: [nn.avg_pool2d(x, 1, 3, ceil_mode=True, exclusive=e) for e in (True, False)],
    normal(1, 1, 3, 2),
)
case(
    "index_of_empty_windows",
    lambda x: nn.max_pool2d(x, 2, 3, return_mask=True, ceil_mode=True),
    normal(1, 1, 6, 3),
    only=PIR,
)
case(
    "lp_pool",
    lambda x: [
        nn.lp_pool2d(x, 2, 3, 2, 1, ceil_mode=True),
        nn.lp_pool2d(x.abs(), 1.5, [2, 1], data_format="NHWC"),
        nn.lp_pool2d(x, float("inf"), 2),
    ],
    normal(1, 2, 6, 5),
    only=PIR,
)
case(
    "fractional_max_pool",
    lambda x: [
        *nn.fractional_max_pool2d(x[0], [3, 4], random_u=0.3, return_mask=True),
        *nn.fractional_max_pool2d(x[0], [4, 3], 2, 0.8, True),
        nn.fractional_max_pool3d(x, [2, 5, 3], random_u=0.6),
    ],
    normal(1, 2, 3, 11, 7),
    only=PIR,
)
case("rrelu", lambda x: nn.rrelu(x, 0.1, 0.4, training=False), normal(2, 3), only=PIR)
case(
    "masked_softmax",
    lambda x, mask: paddle.incubate.softmax_mask_fuse(x, mask),
    normal(1, 2, 3, 4),
    normal(1, 1, 3, 4),
    only=PIR,
)
case(
    "causal_softmax",
    lambda x: paddle.incubate.softmax_mask_fuse_upper_triangle(x),
    normal(1, 2, 3, 3),
    reference=lambda x: nn.softmax(x + paddle.full([3, 3], -1e4).triu(1)),
)


def fused_conv(x, filters, bias, residual):
    """The convolutions that Paddle's oneDNN passes write."""

    def conv(activation, alpha=0.0, beta=0.0, **inputs):
        return op(
            "fused_conv2d",
            # oneDNN's kernels are cached by the names of their operands.
            {"Input": x, "Filter": filters.clone(), "Bias": bias, **inputs},
            "Output",
            use_mkldnn=True,
            fuse_activation=activation,
            fuse_alpha=alpha,
            fuse_beta=beta,
            fuse_residual_connection=bool(inputs),
        )

    plain = ("relu", "abs", "sigmoid", "tanh", "gelu_erf", "gelu_tanh", "mish")
    return [
        *map(conv, plain),
        conv("leaky_relu", 0.1),
        conv("relu6", 0.0, 6.0),
        conv("clip", -1.0, 2.0),
        conv("swish", 1.0),
        conv("hard_sigmoid", 0.2, 0.5),
        conv("hard_swish", 1 / 6, 0.5),
        conv("relu", ResidualData=residual * 2),
    ]


case(
    "fused_conv",
    fused_conv,
    normal(1, 2, 4, 4),
    normal(3, 2, 2, 2) / 2,
    normal(3),
    normal(1, 3, 3, 3),
    only=LEGACY,
    clip_extra=False,
)

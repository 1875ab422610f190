"""Activations, arithmetic, comparisons and logic."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    PIR,
    RELEASE,
    case,
    flags,
    floats,
    int32s,
    int64s,
    integers,
    layers,
    nn,
    normal,
    ops,
    uniform,
    weight,
)


def each(module, names):
    return lambda *xs: [getattr(module(), name)(*xs) for name in names.split()]


def of_paddle(names):
    return each(lambda: paddle, names)


EDGES = floats(-30, -2.5, -1.5, -0.5, -0.49999997, 0, 1e-6, 0.5, 1.5, 2.5, 30)
SPECIAL = floats(np.nan, np.inf, -np.inf, 0, 1)
ACTIVATIONS = "relu relu6 sigmoid tanh softsign elu selu hardsigmoid hardswish silu swish gelu mish"

case("activations", each(lambda: nn, ACTIVATIONS), EDGES)
case("activations_of_scalar", each(lambda: nn, ACTIVATIONS + " softmax log_softmax"), normal())
case(
    "activations_float64",
    each(lambda: nn, "relu sigmoid tanh elu gelu softplus"),
    normal(7, dtype="float64"),
)
case(
    "shrinks", each(lambda: nn, "hardshrink softshrink tanhshrink thresholded_relu hardtanh"), EDGES
)
case("smooth", each(lambda: nn, "softplus log_sigmoid celu leaky_relu"), EDGES * 4)
case(
    "with_settings",
    lambda x: [
        nn.elu(x, -0.5),
        nn.celu(x, -2.0),
        nn.selu(x, 1.5, 0.3),
        nn.softplus(x, -0.5, 1),
        nn.leaky_relu(x, 3.0),
        nn.gelu(x, True),
        paddle.stanh(x, 0.4, 2.0),
    ],
    normal(3, 5),
)
case(
    "swiglu",
    lambda x, y: [ops.swiglu(x, y), ops.swiglu(x, None)],
    normal(3, 4),
    normal(3, 4),
    only=PIR,
)
case(
    "fluid_constants",
    lambda x: [
        layers.soft_relu(x, 2.0),
        layers.swish(x, 1.7),
        layers.relu6(x, 2.0),
        layers.hard_swish(x, 4.0, 5.0, 1.0),
        layers.leaky_relu(x, 2.0),
    ],
    EDGES,
    only=FLUID,
)
case(
    "prelu",
    lambda x: [
        nn.prelu(x, weight(normal(3))),
        nn.prelu(x, weight(normal(1))),
        nn.prelu(x, weight(normal(4)), "NHWC"),
    ],
    normal(2, 3, 2, 4),
)
case("prelu_of_matrix", lambda x: nn.prelu(x, weight(normal(3))), normal(2, 3))
case("maxout", lambda x: [nn.maxout(x, 3, 1), nn.maxout(x, 2, -1)], normal(2, 6, 2, 4))
case(
    "softmax",
    lambda x: [nn.softmax(x, 0), nn.softmax(x, -2), nn.log_softmax(x, 1)],
    normal(2, 3, 4),
)
case(
    "dropout",
    lambda x: [
        nn.dropout(x, 0.3, training=False, mode=mode)
        for mode in ("downscale_in_infer", "upscale_in_train")
    ],
    normal(2, 3),
)

case("within_one", of_paddle("acos asin atanh tan"), uniform(-0.95, 0.95, 6))
case("above_one", of_paddle("acosh log log2 log10 sqrt rsqrt reciprocal"), uniform(1, 50, 6))
case("anywhere", of_paddle("abs asinh atan cos cosh erf exp sign sin sinh square"), normal(6))
case("near_zero", of_paddle("log1p expm1"), floats(1e-9, -3e-6, 2e-4, 0))
case("far_from_zero", of_paddle("log1p expm1"), floats(-0.9, 0.6, 12))
case("rounding", of_paddle("ceil floor trunc round"), np.append(EDGES, floats(8388609)))
case(
    "round_decimals", lambda x: [paddle.round(x, 1), paddle.round(x, -1)], normal(8) * 20, only=PIR
)
case("integer_unary", of_paddle("abs sign"), int32s(-3, 0, 5))
case("logit", lambda x: [paddle.logit(x), paddle.logit(x, 0.2)], uniform(0.05, 0.95, 6))
case(
    "pow",
    lambda x, n: [paddle.pow(x, 2), paddle.pow(x, 0.5), x**-3, n**3],
    uniform(0.5, 3, 4),
    int64s(-3, 2, 2000),
)
case(
    "increment",
    lambda x: ops.increment(x * 2, 3) if RELEASE == "3.3" else paddle.increment(x * 2, 3),
    int64s(4),
)
case(
    "scale",
    lambda x, n: [paddle.scale(x, 2.5, -1, False), paddle.scale(n, 3, 2, False)],
    normal(4),
    int32s(-3, 7),
)
case(
    "clip",
    lambda x, n: [x.clip(min=0.5), x.clip(max=-0.2), n.clip(min=0), n.clip(max=2), n.clip(-1, 1)],
    normal(6),
    int32s(-3, 0, 7),
)
case("clip_open_int64", lambda n: [n.clip(min=0), n.clip(max=2)], int64s(-3, 0, 7))
case(
    "cast",
    lambda x: [x.cast(t) for t in ("bool", "int32", "int64", "float16", "float64", "int8")],
    EDGES,
)
case(
    "complex_parts",
    lambda x: of_paddle("real imag abs as_real")(paddle.fft.rfft(x, axis=0, norm="ortho")),
    normal(7, 2),
)

ARITHMETIC = "add subtract multiply divide maximum minimum remainder"
case("binary", of_paddle(ARITHMETIC + " atan2"), normal(2, 1, 4).repeat(3, 1), normal(2, 3, 4))
case("binary_broadcast", of_paddle(ARITHMETIC), normal(3, 1), normal(2, 1, 4))
case(
    "binary_int32",
    of_paddle("add subtract multiply maximum minimum remainder floor_divide"),
    int32s(-7, 7, -7, 7, 0),
    int32s(2, -2, -2, 2, 3),
)
case(
    "binary_int64",
    of_paddle("multiply maximum minimum remainder floor_divide"),
    int64s(-7, 2**55 + 1),
    int64s(2, -7),
)
case(
    "floor_divide_floats",
    lambda x, y: x // y,
    floats(1, -7.5, 7.5, 6),
    floats(0.1, 2, -2, 3),
    only=PIR,
)
case(
    "fluid_truncation",
    lambda x, y: [layers.elementwise_mod(x, y), layers.elementwise_floordiv(x, y)],
    int64s(-7, 7),
    int64s(2, -2),
    only=FLUID,
)
case(
    "fluid_axis",
    lambda x, y, z: [layers.elementwise_sub(x, y, 1), layers.elementwise_div(x, z, 0)],
    normal(2, 3, 4),
    normal(3, 1),
    normal(2),
    only=FLUID,
)
case("power", lambda x, y: x**y, uniform(0.5, 3, 2, 3), normal(3))
case(
    "skipping_nan",
    of_paddle("fmax fmin"),
    floats(np.nan, 1, np.nan, 2),
    floats(3, np.nan, np.nan, -1),
)
case(
    "atan2_of_zeros",
    lambda y, x: paddle.atan2(y, x),
    floats(0, 0, 1, -1, 0, -0.0),
    floats(0, -1, 0, 0, 1, -1),
)
case("lerp", lambda x, y, w: paddle.lerp(x, y, w), normal(2, 3), normal(3), normal(2, 1))
case("add_n", lambda x, y: paddle.add_n([x, y, x]), normal(3), normal(3))

COMPARISONS = "equal not_equal less_than less_equal greater_than greater_equal"
case("compare", of_paddle(COMPARISONS), floats(1, 2, 3, np.nan), floats(2))
case("compare_flags", of_paddle(COMPARISONS), flags(8), flags(8))
case(
    "logical",
    lambda x, y: [*of_paddle("logical_and logical_or logical_xor")(x, y), paddle.logical_not(x)],
    integers(0, 3, 8),
    integers(0, 3, 8),
)
case("bitwise", lambda x, y: [x & y, x | y, x ^ y, ~x], integers(-99, 99, 5), integers(-99, 99, 5))
case(
    "bitwise_bytes",
    lambda x, y: [x & y, ~x],
    integers(0, 255, 5, dtype="uint8"),
    integers(0, 255, 5, dtype="uint8"),
)
case(
    "where",
    lambda c, x, y, n: [paddle.where(c, x, y), paddle.where(c, n, n * 2)],
    flags(2, 3),
    normal(2, 3),
    normal(2, 3),
    integers(0, 9, 2, 3),
)
case("classify", of_paddle("isnan isinf isfinite"), SPECIAL)
case(
    "close",
    lambda x, y: [
        paddle.isclose(x, y, 0.1, 0.0),
        paddle.isclose(x, y, equal_nan=True),
        paddle.allclose(x, y),
    ],
    floats(np.nan, 1, 1, 5),
    floats(np.nan, 1.05, 2, 5),
)
case("exp_and_log_of_integers", of_paddle("exp expm1 log log2 log10 log1p"), int64s(1, 2, 9))
# Floats are equal within 1e-8 before release 3.1, and within 1e-15 since.
for dtype in ("float32", "float64"):
    case(
        "equal_within_tolerance_" + dtype,
        lambda x, y: [x == y, x != y, x == 0, x == 2, paddle.equal_all(x[:2], y[:2])],
        np.array([1e-9, 1e-16, 1e-8, 2e-8, 2, np.inf, np.nan], dtype),
        np.array([0, 0, 0, 0, 2 + 1e-9, np.inf, np.nan], dtype),
    )
case(
    "atan2_of_infinities",
    lambda y, x: paddle.atan2(y, x),
    floats(np.inf, -np.inf, np.inf, 1, 0),
    floats(np.inf, np.inf, -np.inf, -np.inf, np.nan),
)
case(
    "floor_divide_at_the_limits",
    lambda x, y: x // y,
    int32s(2**31 - 1, -(2**31) + 1, -7, 6),
    int32s(-2, 3, 2, -3),
)
case("conj", paddle.conj, normal(2, 3))

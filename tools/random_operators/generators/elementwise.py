"""Arithmetic, comparisons and activations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
from paddle.nn import functional as nn

from ..draw import ANY, FLOATS, INTEGERS, NUMBERS, Draw
from ..framework import IS_PIR, RELEASE, Tensor, legacy_op
from .registry import LARGE, NON_FINITE, STEEP, TINY, model, operator


def unary(module: Any, names: str, dtypes: Sequence[str], edges: Sequence[float] = ()) -> None:
    def register(name: str) -> None:
        operator(name, lambda d, x: getattr(module, name)(x), dtypes, edges=edges)

    for name in names.split():
        if hasattr(module, name):
            register(name)


def binary(names: str, dtypes: Sequence[str], edges: Sequence[float] = ()) -> None:
    def register(name: str) -> None:
        model(name, lambda d: getattr(paddle, name)(*operands(d, dtypes, edges)))

    for name in names.split():
        register(name)


def operands(d: Draw, dtypes: Sequence[str], edges: Sequence[float] = ()) -> list[Tensor]:
    """Two tensors that broadcast, and now and then differ in type."""
    shape, dtype = d.shape(), d.pick(*dtypes)
    types = dtype, d.pick(*dtypes) if d.flag(0.1) else dtype
    return [d.tensor(d.broadcastable(shape), each, edges) for each in types]


def division(d: Draw, x: Tensor) -> list[Tensor]:
    divisor = d.array(d.broadcastable(d.shape_of(x)), d.dtype_of(x))
    return [x, d.feed(np.where(divisor == 0, 3, divisor), d.dtype_of(x))]


def power(d: Draw, x: Tensor) -> Tensor:
    shape, dtype = d.broadcastable(d.shape_of(x)), d.dtype_of(x)
    return paddle.pow(x, d.like(x, shape) if dtype in FLOATS else d.indices(0, 9, shape, dtype))


def with_axis(d: Draw, x: Tensor) -> Tensor:
    shape = d.shape_of(x)
    axis = d.integer(0, len(shape) - 1)
    y = d.like(x, [d.pick(size, size, 1) for size in shape[axis : d.integer(axis + 1, len(shape))]])
    kind = "elementwise_" + d.pick("add", "sub", "mul", "max", "min")
    return legacy_op(kind, dict(zip("XY", d.pick((x, y), (y, x)))), axis=axis)


def with_number(d: Draw, x: Tensor) -> list[Tensor]:
    number = d.pick(d.real(0.5, 3), d.integer(1, 5), -2)
    return [d.pick(x + number, number - x, x * number, x / number), x > number, x == number]


def clip(d: Draw, x: Tensor) -> Tensor:
    low, high = sorted([d.real(), d.real()])
    bounds = [d.pick(None, d.scalar(bound, d.dtype_of(x))) for bound in (low, high)]
    return paddle.clip(x, *bounds)


def closeness(d: Draw, x: Tensor) -> list[Any]:
    y = d.feed(d.value_of(x) + d.array(d.shape_of(x), d.dtype_of(x)) * d.pick(0, 0.25, 1e-6))
    return [x, y, d.pick(1e-5, 0.25, 0.0), d.pick(1e-8, 0.5, 0.0), d.flag()]


def prelu(d: Draw, x: Tensor) -> Tensor:
    layout = d.pick("NCHW", "NHWC")
    channels = d.shape_of(x)[1 if layout == "NCHW" else -1]
    return nn.prelu(x, d.weight_like(x, d.pick(1, channels)), layout)


def maxout(d: Draw) -> Tensor:
    groups, axis, shape = d.integer(2, 3), d.pick(1, -1, 3), d.shape(4, 4)
    shape[axis] *= groups
    return nn.maxout(d.tensor(shape), groups, axis)


def dropout(d: Draw, x: Tensor) -> Tensor:
    mode = d.pick("upscale_in_train", "downscale_in_infer")
    return nn.dropout(x, d.scalar(d.real(0.1, 1), "float32"), training=False, mode=mode)


def cast(d: Draw, x: Tensor) -> Tensor:
    target = d.pick(*ANY)
    # C++ leaves it undefined what an unsigned type makes of a negative float.
    return paddle.cast(x.abs() if target == "uint8" and d.dtype_of(x) in FLOATS else x, target)


SIGNED = TINY + NON_FINITE
REAL = (*FLOATS * 4, *INTEGERS)
unary(paddle, "acos acosh asin asinh atan atanh cos cosh erf sin sinh tan", REAL, TINY)
unary(paddle, "exp expm1 tanh", REAL, TINY + STEEP + NON_FINITE)
unary(paddle, "log log2 log10 log1p reciprocal rsqrt sqrt", REAL, TINY + NON_FINITE)
unary(paddle, "abs ceil floor round sign neg", REAL, LARGE + TINY + NON_FINITE)
unary(paddle, "trunc", REAL, TINY + NON_FINITE)  # Paddle rounds large integers to floats here.
unary(paddle, "square frac", REAL)
unary(paddle, "isnan isinf isfinite logical_not", ANY, NON_FINITE + TINY)
unary(paddle, "bitwise_not", (*INTEGERS, "bool"), LARGE)
unary(nn, "relu relu6 sigmoid softsign hardswish silu swish", REAL, STEEP)
unary(nn, "mish log_sigmoid tanhshrink", REAL, STEEP)

binary("add subtract maximum minimum", ANY, LARGE[:2] + LARGE[3:])
binary("multiply", ANY)
binary("fmax fmin", NUMBERS, NON_FINITE)  # Paddle rounds large integers to floats here.
binary("equal not_equal", ANY, LARGE + TINY + NON_FINITE)
binary("less_than less_equal greater_than greater_equal", ANY, LARGE + TINY + NON_FINITE)
binary("logical_and logical_or logical_xor", ANY, TINY)
binary("bitwise_and bitwise_or bitwise_xor", (*INTEGERS, "bool"), LARGE)
operator("atan2", lambda d, y: paddle.atan2(y, d.like(y, edges=SIGNED)), NUMBERS, edges=SIGNED)
operator("divide", lambda d, x: paddle.divide(*division(d, x)), REAL, edges=LARGE)
operator("floor_divide", lambda d, x: paddle.floor_divide(*division(d, x)), REAL, edges=LARGE)
operator("remainder", lambda d, x: paddle.remainder(*division(d, x)), REAL, edges=LARGE)
operator("elementwise_pow", power, NUMBERS)
operator("pow", lambda d, x: paddle.pow(x, d.pick(0, 1, 2, 3, 0.5, 2.5, 7)), NUMBERS)
operator("pow_negative", lambda d, x: paddle.pow(x, d.pick(-1, -2, -0.5)))
operator("elementwise_axis", with_axis, NUMBERS, (1, 4), when=not IS_PIR)
operator("with_number", with_number, ANY)
operator("round_decimals", lambda d, x: paddle.round(x, d.integer(-2, 2)), NUMBERS, when=IS_PIR)
operator(
    "scale", lambda d, x: paddle.scale(x, d.scalar(d.real(), "float32"), d.real(), d.flag()), REAL
)
operator("increment", lambda d, x: paddle.increment(x + x, d.real()), NUMBERS, (0, 0), LARGE[3:])
operator("clip", clip, NUMBERS, edges=LARGE)
operator("cast", cast, ANY, edges=TINY)
operator("cast_integers", lambda d, x: paddle.cast(x, d.pick(*ANY)), INTEGERS, edges=LARGE)
operator("logit", lambda d, x: paddle.logit(x / 3, d.pick(None, 1e-6, 0.2)))
operator("lerp", lambda d, x: paddle.lerp(x, d.like(x), d.like(x, d.broadcastable(d.shape_of(x)))))
operator("add_n", lambda d, x: paddle.add_n([x, d.like(x), x][: d.integer(1, 3)]), NUMBERS)
operator("where", lambda d, x: paddle.where(d.tensor(d.shape_of(x), "bool"), x, d.like(x)), ANY)
operator("isclose", lambda d, x: paddle.isclose(*closeness(d, x)), edges=NON_FINITE)
operator("allclose", lambda d, x: paddle.allclose(*closeness(d, x)), edges=NON_FINITE)

operator("elu", lambda d, x: nn.elu(x, d.real()), edges=STEEP)
operator("selu", lambda d, x: nn.selu(x, d.real(1.1, 3), d.real(0, 3)), edges=STEEP)
operator("celu", lambda d, x: nn.celu(x, d.real()), edges=STEEP)
operator("gelu", lambda d, x: nn.gelu(x, d.flag()), edges=STEEP)
operator("leaky_relu", lambda d, x: nn.leaky_relu(x, d.real()))
operator("hardsigmoid", lambda d, x: nn.hardsigmoid(x, d.real(-1, 1), d.real(-1, 1)))
operator("hardtanh", lambda d, x: nn.hardtanh(x, *sorted([d.real(), d.real()])))
operator("hardshrink", lambda d, x: nn.hardshrink(x, d.real(-1, 3)))
operator("softshrink", lambda d, x: nn.softshrink(x, d.real(0, 3)))
operator("softplus", lambda d, x: nn.softplus(x, d.real(), d.pick(20, d.real(0, 5))), edges=STEEP)
operator("stanh", lambda d, x: paddle.stanh(x, d.real(), d.real()))
operator("thresholded_relu", lambda d, x: nn.thresholded_relu(x, d.real(), *[d.real()] * IS_PIR))
operator(
    "soft_relu",
    lambda d, x: legacy_op("soft_relu", {"X": x}, threshold=d.real(0, 5)),
    when=not IS_PIR,
)
operator("swiglu", lambda d, x: nn.swiglu(x, d.pick(None, d.like(x))), when=RELEASE >= (3, 3))
operator("prelu", prelu, ranks=(2, 5))
operator("softmax", lambda d, x: nn.softmax(x, d.axis(x)))
operator("log_softmax", lambda d, x: nn.log_softmax(x, d.axis(x)))
operator("dropout", dropout)
model("maxout", maxout)

"""Reductions, scans and losses."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    PIR,
    RELEASE,
    case,
    flags,
    int32s,
    int64s,
    integers,
    layers,
    nn,
    normal,
    op,
    ops,
    uniform,
)


def reductions(x, axis, keep):
    names = "sum", "mean", "prod", "max", "min", "amax", "amin", "logsumexp"
    return [getattr(paddle, name)(x, axis=axis, keepdim=keep) for name in names]


case("all_axes", lambda x: reductions(x, None, False), normal(2, 3))
case("all_axes_kept", lambda x: reductions(x, None, True), normal(2, 3))
case("two_axes", lambda x: reductions(x, [-1, 0], False), normal(2, 3, 2))
case("of_scalar", lambda x: reductions(x, None, False), normal())
case(
    "of_integers",
    lambda x: [x.sum(0), x.prod(1), x.max(0), x.min(), x.sum(dtype="float32")],
    integers(-4, 5, 2, 3, dtype="int32"),
)
case(
    "sum_past_53_bits",
    lambda x: [x.sum(), x.sum(1, keepdim=True), x.max(), x**2 * 0 + x],
    int64s([2**53 + 1, 2], [4, 6]),
)
case(
    "sum_of_nothing",
    lambda x, n: [x.sum(0), n.sum(0)],
    normal(0, 3),
    integers(0, 2, 0, 3),
    only=PIR,
)
case(
    "fluid_vectors_of_one",
    lambda x: [layers.reduce_sum(x), layers.mean(x), layers.reduce_sum(layers.cast(x, "int32"), 1)],
    normal(2, 3),
    only=FLUID,
)
case("mean_all", lambda x: ops.mean_all(x), normal(2, 3), only=PIR)
case("any_all", lambda x: [x.any(), x.all(), x.any(0, keepdim=True), x.all([1, 2])], flags(3, 1, 2))
case(
    "equal_all",
    lambda x, y, z: [x.equal_all(x * 1), x.equal_all(y), x.equal_all(z)],
    int32s(1, 2),
    int32s(1, 3),
    int32s(1, 2, 3),
)
case(
    "variance",
    lambda x: [ops.var(x, [1], True, True, 1), ops.std(x, [], False, False, 0)],
    normal(3, 4),
    only=PIR,
)
case(
    "norms",
    lambda x: [paddle.norm(x, p, 1) for p in (0, 1, 2, 3.5, -1, np.inf, -np.inf)],
    normal(2, 4),
)
case("frobenius", lambda x: [paddle.norm(x, "fro", [0, 2], True), paddle.norm(x)], normal(2, 3, 4))
case("dist", lambda x, y: [paddle.dist(x, y, p) for p in (1, 3)], normal(2, 3), normal(3))
case(
    "arg_extremes",
    lambda x: [x.argmax(), x.argmin(keepdim=True), x.argmax(0, True, "int32"), x.argmin(-1)],
    integers(0, 3, 3, 4),
)
case("cumsum", lambda x, n: [x.cumsum(), x.cumsum(-2), n.cumsum(0)], normal(2, 3), int32s(3, 1, 2))
case(
    "cumprod",
    lambda x, n: [x.cumprod(-1), x.cumprod(0), n.cumprod(0)],
    normal(2, 3),
    int64s(3, -2, 0, 4),
)
case(
    "cross_entropy",
    lambda x, y: layers.cross_entropy(x, y, ignore_index=1),
    uniform(0.1, 1, 4, 3),
    int64s([0], [1], [2], [0]),
    only=FLUID,
)
case(
    "cross_entropy_soft",
    lambda x, y: layers.cross_entropy(x, y, True),
    uniform(0.1, 1, 4, 3),
    uniform(0, 1, 4, 3),
    only=FLUID,
)
case(
    "softmax_cross_entropy",
    lambda x, y: nn.softmax_with_cross_entropy(x, y, ignore_index=2, return_softmax=True, axis=1),
    normal(2, 3, 4),
    integers(0, 3, 2, 1, 4),
)
case(
    "kl_div",
    lambda x, y: [nn.kl_div(x, y, r) for r in ("none", "mean", "sum", "batchmean")],
    normal(2, 3),
    uniform(0.1, 1, 2, 3),
)
case("scans_of_scalar", lambda x: [paddle.cumsum(x, 0), paddle.cumprod(x, 0)], normal())
case("mean_of_flags", lambda x: x.mean(1), np.array([[1, 0, 0], [0, 0, 0]], "bool"), only=PIR)


def of_nothing(x):
    nothing = paddle.masked_select(x, x > 99)
    return [nothing.mean(), nothing.amax(), nothing.amin(), paddle.linalg.norm(nothing, np.inf)]


def exclusive_sum(x):
    if RELEASE == "3.3":
        return ops.cumsum(x, 0, False, True, False)
    return op("cumsum", {"X": x}, axis=0, exclusive=True)


case("of_nothing", of_nothing, normal(3), only=PIR)
case("exclusive_sum_of_one", exclusive_sum, normal(1))
case("argmax_of_scalar", lambda x: [x.argmax(0, True), x.argmax(None, True)], normal())

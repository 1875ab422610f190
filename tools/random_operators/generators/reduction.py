"""Reductions, scans, sorting, counting and losses."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np
import paddle
from paddle.nn import functional as nn

from ..draw import ANY, FLOATS, INDICES, NUMBERS, Draw
from ..framework import IS_PIR, Tensor, legacy_op, raw_op
from .registry import LARGE, NON_FINITE, STEEP, TINY, model, operator


def along(d: Draw, x: Tensor) -> dict[str, Any]:
    return {"axis": d.pick(None, d.axis(x), d.axes(x), d.axes(x, 0)), "keepdim": d.flag()}


def one_axis(d: Draw, x: Tensor) -> int | None:
    return d.pick(None, d.axis(x), d.axis(x))


def top_k(d: Draw, x: Tensor) -> Any:
    axis = d.axis(x)
    k = d.integer(1, (d.shape_of(x) or [1])[axis])
    return paddle.topk(x, d.scalar(k), axis, d.flag())


def kth_value(d: Draw, x: Tensor) -> Any:
    axis = d.axis(x)
    return paddle.kthvalue(x, d.integer(1, (d.shape_of(x) or [1])[axis]), axis, d.flag())


def distinct_values(d: Draw) -> Tensor:
    """A tensor without ties, whose order Paddle's sorts leave unspecified."""
    shape = d.shape()
    values = d.rng.permutation(int(np.prod(shape))).reshape(shape) - 3 + d.pick(0, 0, 2**53)
    return d.feed(values, "int64" if values.max() > 2**52 else d.pick(*NUMBERS))


def search_sorted(d: Draw) -> Tensor:
    outer, dtype = d.shape(0, 2), d.pick(*NUMBERS)
    sequence = np.sort(d.array([*outer, d.size()], dtype, (*LARGE, inf, -inf)))
    shape = [*outer, d.size()] if outer else d.shape(1, 3)
    values = d.tensor(shape, d.pick(dtype, d.pick(*NUMBERS)), LARGE + NON_FINITE)
    return paddle.searchsorted(d.feed(sequence), values, d.flag(), d.flag())


def unique(d: Draw, x: Tensor) -> Any:
    return paddle.unique(x, d.flag(), d.flag(), d.flag(), one_axis(d, x), d.pick(*INDICES))


def unique_consecutive(d: Draw) -> Any:
    x = d.indices(0, 2, d.shape(1, 3), d.pick(*NUMBERS))
    return paddle.unique_consecutive(x, d.flag(), d.flag(), one_axis(d, x), d.pick(*INDICES))


def bincount(d: Draw, weights: Tensor) -> Tensor:
    x = d.indices(0, 6, d.shape_of(weights))
    return paddle.bincount(x, d.pick(None, weights), d.integer(0, 9))


def histogram(d: Draw, x: Tensor) -> Tensor:
    low, high = d.pick([0, 0], sorted(d.integers(-4, 4, 2)))
    extras = [d.pick(None, d.like(x)), d.flag()] if IS_PIR else []
    return paddle.histogram(x, d.integer(1, 9), low, high, *extras)


def cumsum(d: Draw, x: Tensor) -> Any:
    flags: dict[str, Any] = {"flatten": False, "exclusive": d.flag(), "reverse": d.flag()}
    return raw_op("cumsum", {"X": x}, axis=d.axis(x), **flags)


def cumprod(d: Draw, x: Tensor) -> Any:
    flags: dict[str, Any] = {"exclusive": d.flag(), "reverse": d.flag()} if IS_PIR else {}
    return raw_op("cumprod", {"X": x}, dim=d.axis(x), **flags)


def cross_entropy(d: Draw, x: Tensor) -> Tensor:
    axis, shape, is_soft, use_softmax = d.axis(x), d.shape_of(x), d.flag(), d.flag()
    if is_soft:
        label = d.uniform(0, 1, shape, d.dtype_of(x))
    else:
        classes, shape[axis] = shape[axis], 1
        label = d.indices(0, classes, shape)
    x = x if use_softmax else nn.softmax(x, axis)
    ignored, reduction = -100 if is_soft else d.pick(-100, 0, 1), d.pick("none", "mean", "sum")
    return nn.cross_entropy(x, label, None, ignored, reduction, is_soft, axis, use_softmax)


def kl_divergence(d: Draw, x: Tensor) -> Tensor:
    reduction = d.pick("none", "mean", "sum", "batchmean")
    return nn.kl_div(x, d.like(x), reduction, *[d.flag()] * IS_PIR)


def equal_all(d: Draw, x: Tensor) -> Tensor:
    noise = d.array(d.shape_of(x), d.dtype_of(x)) * d.pick(0, 1e-9, 1)
    return paddle.equal_all(x, d.feed(d.value_of(x) + noise, d.dtype_of(x)))


def reduce_selected(d: Draw, x: Tensor) -> Tensor:
    """The selection is often empty."""
    selected = paddle.masked_select(x, x > d.pick(0, 99))
    names = "sum", "mean", "prod", "amax", "amin", "logsumexp", "var", "std"
    return (
        paddle.linalg.norm(selected, order(d))
        if d.flag(0.2)
        else getattr(paddle, d.pick(*names))(selected)
    )


def order(d: Draw) -> float:
    return d.pick(0, 1, 2, 3, 0.5, -1, inf, -inf)


def sort(d: Draw, x: Tensor) -> Any:
    return [f(x, d.axis(x), d.flag()) for f in (paddle.sort, paddle.argsort)]


def arg_extreme(d: Draw, x: Tensor) -> Tensor:
    return d.pick(paddle.argmax, paddle.argmin)(x, one_axis(d, x), d.flag(), d.pick(*INDICES))


operator("sum", lambda d, x: paddle.sum(x, **along(d, x)), ANY)
operator("sum_large", lambda d, x: paddle.sum(x, **along(d, x)), INDICES, edges=LARGE)
operator("sum_as", lambda d, x: paddle.sum(x, dtype=d.pick(*NUMBERS), **along(d, x)), ANY)
operator("mean", lambda d, x: paddle.mean(x, **along(d, x)), (*NUMBERS, "bool"))
operator("mean_all", lambda d, x: raw_op("mean_all" if IS_PIR else "mean", {"X": x}))
operator("prod", lambda d, x: paddle.prod(x, **along(d, x)), NUMBERS, (0, 2))
operator(
    "max", lambda d, x: d.pick(paddle.max, paddle.amax)(x, **along(d, x)), NUMBERS, edges=LARGE
)
operator(
    "min", lambda d, x: d.pick(paddle.min, paddle.amin)(x, **along(d, x)), NUMBERS, edges=LARGE
)
operator("any", lambda d, x: paddle.any(x, **along(d, x)), ("bool", "bool", *NUMBERS))
operator("all", lambda d, x: paddle.all(x, **along(d, x)), ("bool", "bool", *NUMBERS))
operator("logsumexp", lambda d, x: paddle.logsumexp(x, **along(d, x)), edges=STEEP)
operator("var", lambda d, x: d.pick(paddle.var, paddle.std)(x, unbiased=d.flag(), **along(d, x)))
operator(
    "p_norm", lambda d, x: paddle.linalg.norm(x, order(d), one_axis(d, x), d.flag()), ranks=(1, 4)
)
operator(
    "frobenius_norm",
    lambda d, x: paddle.linalg.norm(x, "fro", d.axes(x, 2)[:2], d.flag()),
    ranks=(2, 4),
)
operator("dist", lambda d, x: paddle.dist(x, d.like(x, d.broadcastable(d.shape_of(x))), order(d)))
operator("reduce_selected", reduce_selected, ranks=(1, 2))
operator("equal_all", equal_all, ANY, edges=TINY + NON_FINITE)
operator("arg_extreme", arg_extreme, (*NUMBERS, "uint8", "int16"), edges=LARGE)
operator("cumsum", lambda d, x: paddle.cumsum(x, one_axis(d, x), d.pick(None, *NUMBERS)), ANY)
operator("cumsum_flags", cumsum, NUMBERS)
operator("cumprod", cumprod, NUMBERS)

model("top_k", lambda d: top_k(d, distinct_values(d)))
model("kthvalue", lambda d: kth_value(d, distinct_values(d)))
model("argsort", lambda d: sort(d, distinct_values(d)))
operator("top_k_ties", lambda d, x: top_k(d, x)[0], NUMBERS)
operator(
    "stable_argsort",
    lambda d, x: paddle.argsort(x, d.axis(x), d.flag(), True),
    NUMBERS,
    when=IS_PIR,
)
model("searchsorted", search_sorted)
operator("unique", unique, NUMBERS, (1, 3), LARGE)
model("unique_consecutive", unique_consecutive)
operator("bincount", bincount, NUMBERS, (1, 1))
operator("histogram", histogram, NUMBERS)

operator("cross_entropy", cross_entropy, FLOATS, (1, 3))
operator("kl_div", kl_divergence)
operator(
    "plain_cross_entropy",
    lambda d, x: legacy_op(
        "cross_entropy",
        {
            "X": nn.softmax(x),
            "Label": d.indices(0, d.shape_of(x)[1], [d.shape_of(x)[0], 1], "int64"),
        },
        "Y",
        ignore_index=d.pick(-100, 0),
    ),
    ranks=(2, 2),
    when=not IS_PIR,
)

"""Constants, ranges and shapes. Random-number operators have no answer to compare with."""

from __future__ import annotations

from math import inf
from typing import Any

import paddle
from paddle.nn import functional as nn

from ..draw import ANY, FLOATS, INDICES, NUMBERS, Draw
from ..framework import RELEASE, Tensor
from .registry import LARGE, model, operator


def fill_value(d: Draw, dtype: str) -> Any:
    return d.pick(d.real(0, 3), d.array([], dtype, (*LARGE, inf, -inf, 1e-9)).item())


def full(d: Draw) -> Tensor:
    dtype = d.pick(*ANY)
    return paddle.full(d.vector(d.shape(0, 3)), d.scalar(fill_value(d, dtype), dtype), dtype)


def full_like(d: Draw, x: Tensor) -> Tensor:
    dtype = d.pick(*ANY)
    return paddle.full_like(x, fill_value(d, dtype), dtype)


def range_arguments(d: Draw) -> list[Any]:
    """The end is often a whole number of steps away, so that rounding decides the length."""
    dtype = d.pick(*NUMBERS)
    start: float
    if dtype in FLOATS or d.flag(0.2):
        start, step = d.pick(0, d.real()), d.pick(0.1, 0.02, 0.3, 0.7, 1.0, 1.5) * d.pick(1, 1, -1)
    else:
        start, step = d.pick(0, d.integer(-5, 5), 2**24 + 1), d.pick(1, 2, 3, -1, -2)
    end = round(start + step * d.integer(-1, 30) + d.pick(0, 0, 1), 6)
    convert = d.scalar if d.flag() else lambda value, _: value
    return [*(convert(value, dtype) for value in (start, end, step)), dtype]


def linspace(d: Draw) -> Tensor:
    dtype = d.pick(*NUMBERS)
    start, stop = (d.scalar(d.pick(d.real(-9, 9), d.integer(-9, 9)), dtype) for _ in range(2))
    return paddle.linspace(start, stop, d.scalar(d.integer(1, 12)), dtype)


def sequence_mask(d: Draw) -> Tensor:
    width = d.scalar(d.integer(1, 6)) if d.flag() else None
    return nn.sequence_mask(d.indices(0, 6, d.shape(1, 2)), width, d.pick(*NUMBERS, "bool"))


model("full", full)
operator("full_like", full_like, ANY)
model("assign_value", lambda d: paddle.assign(d.array(d.shape(), d.pick(*NUMBERS, "bool"), LARGE)))
model("arange", lambda d: paddle.arange(*range_arguments(d)))
model("range", lambda d: paddle.range(*range_arguments(d)), when=RELEASE >= (3, 2))
model("linspace", linspace)
model("eye", lambda d: paddle.eye(d.scalar(d.size()), d.pick(None, d.size()), d.pick(*NUMBERS)))
model(
    "one_hot",
    lambda d: nn.one_hot(
        d.indices(0, 4, d.shape(0, 3), d.pick(*INDICES)), d.scalar(d.integer(4, 6))
    ),
)
model("sequence_mask", sequence_mask)
operator("shape", lambda d, x: [paddle.shape(x), paddle.numel(x), paddle.is_empty(x)], NUMBERS)
operator("empty_like", lambda d, x: paddle.shape(paddle.empty_like(x)), NUMBERS, (1, 4))

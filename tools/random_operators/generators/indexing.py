"""Slicing, gathering and scattering."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle.nn import functional as nn

from ..draw import ANY, FLOATS, INDICES, NUMBERS, Draw
from ..framework import IS_PIR, Tensor, legacy_op
from .registry import LARGE, NON_FINITE, TINY, model, operator


def bound(d: Draw, size: int) -> int:
    return d.pick(*d.integers(-size - 2, size + 2, 6), 2**31 - 1, -(2**31) + 1)


def end_for(step: int, end: int, size: int) -> int:
    """Paddle 2 reads outside the tensor if a backward slice ends behind it."""
    return min(end, size - 1) if step < 0 and not IS_PIR else end


def plain_slice(d: Draw, x: Tensor) -> Tensor:
    axes = d.axes(x)[:2]
    starts, ends = ([bound(d, d.shape_of(x)[axis]) for axis in axes] for _ in range(2))
    return paddle.slice(x, axes, d.vector(starts), d.vector(ends))


def strided_slice(d: Draw, x: Tensor) -> Tensor:
    axes = [axis % len(x.shape) for axis in d.axes(x)[: d.pick(1, 1, 2)]]
    starts, ends = ([bound(d, d.shape_of(x)[axis]) for axis in axes] for _ in range(2))
    steps = [d.pick(1, 2, -1, -1, -2, -3) for _ in axes]
    ends = [end_for(step, end, d.shape_of(x)[a]) for step, end, a in zip(steps, ends, axes)]
    return paddle.strided_slice(x, axes, d.vector(starts), d.vector(ends), d.vector(steps))


def subscript(d: Draw, x: Tensor) -> tuple[Any, ...]:
    def entry(size: int) -> Any:
        start, end = (d.pick(None, None, d.integer(-size - 2, size + 1)) for _ in range(2))
        step = d.pick(None, None, 2, -1, -2)
        part = slice(start, end and end_for(step or 1, end, size), step)
        return d.pick(d.integer(-size, size - 1), part, part, slice(None))

    entries = [entry(size) for size in d.shape_of(x)[: d.integer(1, len(x.shape))]]
    if d.flag(0.2):
        entries.insert(d.integer(0, len(entries)), None)
    return tuple(entries)


def set_value(d: Draw, x: Tensor) -> Tensor:
    key = subscript(d, x)
    values = d.array(d.broadcastable(d.value_of(x)[key].shape), d.dtype_of(x))
    number = d.array([], d.dtype_of(x), LARGE).item()
    return paddle.static.setitem(x, key, d.feed(values) if d.flag() else d.pick(number, values))


def fancy_subscript(d: Draw, x: Tensor) -> Any:
    shape = d.shape_of(x)
    if d.flag():
        return d.tensor(shape[: d.integer(1, len(shape))], "bool")
    return (slice(None),) * (len(shape) - 1) + (d.indices(0, shape[-1], d.shape(0, 2)),)


def crop(d: Draw, x: Tensor) -> Tensor:
    offsets = [d.integer(0, size - 1) for size in d.shape_of(x)]
    sizes = [d.pick(-1, d.integer(1, s - o)) for s, o in zip(d.shape_of(x), offsets)]
    return paddle.crop(x, d.vector(sizes), d.vector(offsets))


def indices_along(d: Draw, x: Tensor, axis: int, shape: list[int], static: bool = False) -> Tensor:
    """Paddle 3 takes negative indices too."""
    size = d.shape_of(x)[axis]
    return d.feed(d.rng.integers(d.pick(0, -size * IS_PIR), size, shape), d.pick(*INDICES), static)


def gather(d: Draw, x: Tensor) -> Tensor:
    """Paddle 2 reads outside the tensor if the axis is negative."""
    axis = d.axis(x) if IS_PIR else d.axis(x) % len(x.shape)
    return paddle.gather(x, indices_along(d, x, axis, d.pick([], [d.size()], [d.size(), 1])), axis)


def index_select(d: Draw, x: Tensor) -> Tensor:
    axis = d.axis(x)
    return paddle.index_select(x, indices_along(d, x, axis, [d.size()]), axis)


def index_tuples(d: Draw, x: Tensor, outer: list[int]) -> Tensor:
    sizes = d.shape_of(x)[: d.integer(1, len(x.shape))]
    tuples = np.stack([d.rng.integers(0, size, outer) for size in sizes], -1)
    return d.feed(tuples, d.pick(*INDICES), static=True)


def scatter_nd_add(d: Draw, x: Tensor) -> Tensor:
    outer = d.shape(0, 2)
    index = index_tuples(d, x, outer)
    return paddle.scatter_nd_add(x, index, d.like(x, outer + d.shape_of(x)[index.shape[-1] :]))


def scatter(d: Draw, x: Tensor) -> Tensor:
    count = d.shape(0, 1)
    updates = d.like(x, count + d.shape_of(x)[1:])
    return paddle.scatter(x, indices_along(d, x, 0, count), updates, d.flag())


def index_add(d: Draw, x: Tensor) -> Tensor:
    axis, shape = d.axis(x), d.shape_of(x)
    shape[axis] = d.size()
    return paddle.index_add(x, indices_along(d, x, axis, [shape[axis]]), axis, d.like(x, shape))


def index_put(d: Draw, x: Tensor) -> Tensor:
    shape, depth, count = d.shape_of(x), d.integer(1, len(x.shape)), d.size()
    if d.flag(0.3):
        return paddle.index_put(x, [d.tensor(shape[:depth], "bool")], d.like(x, [1]), d.flag())
    # Paddle writes in parallel, so the tuples are distinct.
    cells = d.permutation(int(np.prod(shape[:depth])))[:count]
    columns = zip(np.unravel_index(cells, shape[:depth]), shape)
    indices = [d.feed(column - d.pick(0, size), "int64") for column, size in columns]
    values = d.like(x, d.broadcastable([len(cells), *shape[depth:]]))
    return paddle.index_put(x, indices, values, d.flag())


def element_indices(d: Draw, x: Tensor, axis: int, broadcasts: bool) -> Tensor:
    """Paddle's functions broadcast only static shapes, and its kernels check nothing."""
    shape = [d.pick(1, size) if broadcasts else d.integer(1, size) for size in d.shape_of(x)]
    shape[axis] = d.size()
    return indices_along(d, x, axis, shape, static=broadcasts)


def take_along_axis(d: Draw, x: Tensor) -> Tensor:
    axis, broadcasts = d.axis(x), d.flag()
    return paddle.take_along_axis(x, element_indices(d, x, axis, broadcasts), axis, broadcasts)


def put_along_axis(d: Draw, x: Tensor) -> Tensor:
    axis, broadcasts = d.axis(x), d.flag()
    index = element_indices(d, x, axis, broadcasts)
    shape = d.shape_of(index)
    shape = d.broadcastable(shape) if broadcasts else [size + d.integer(0, 2) for size in shape]
    reduction = d.pick("assign", "add", "mul", "mean", "amax", "amin")
    values = d.feed(d.array(shape, d.dtype_of(x)), static=broadcasts)
    return paddle.put_along_axis(x, index, values, axis, reduction, d.flag(), broadcasts)


def repeat_interleave(d: Draw, x: Tensor) -> Tensor:
    axis = d.axis(x)
    repeats = d.integer(1, 3) if d.flag() else d.indices(0, 3, [d.shape_of(x)[axis]])
    return paddle.repeat_interleave(x, repeats, axis)


def embedding(d: Draw) -> Tensor:
    rows = d.size()
    table = d.weight(d.array([rows, d.size()], d.pick(*FLOATS)))
    padding = d.pick(None, d.integer(-rows, rows - 1))
    return nn.embedding(d.indices(0, rows, d.shape(1, 3)), table, padding)


def mask(d: Draw, x: Tensor) -> Tensor:
    return d.tensor(d.broadcastable(d.shape_of(x)), "bool")


def partial(d: Draw, x: Tensor) -> Any:
    width = d.shape_of(x)[1]
    start = d.integer(0, width - 1)
    length = d.pick(-1, d.integer(1, width - start))
    kind = d.pick("partial_concat", "partial_sum")
    return legacy_op(kind, {"X": [x, d.like(x)]}, start_index=start, length=length)


operator("slice", plain_slice, ANY, (1, 3))
operator("strided_slice", strided_slice, NUMBERS, (1, 3))
operator("getitem", lambda d, x: x[subscript(d, x)], NUMBERS, (1, 3))
operator("getitem_tensor", lambda d, x: x[fancy_subscript(d, x)], NUMBERS, (1, 3))
operator("set_value", set_value, (*NUMBERS, "bool"), (1, 3))
operator("crop", crop, NUMBERS, (1, 3))
operator("partial", partial, NUMBERS, (2, 2), when=not IS_PIR)
operator(
    "tril_triu",
    lambda d, x: d.pick(paddle.tril, paddle.triu)(x, d.integer(-4, 4)),
    ANY,
    (2, 4),
    NON_FINITE,
)
operator(
    "diagonal", lambda d, x: paddle.diagonal(x, d.integer(-3, 3), *d.axes(x, 2)[:2]), ANY, (2, 4)
)
operator(
    "trace", lambda d, x: paddle.trace(x, d.integer(-3, 3), *d.axes(x, 2)[:2]), NUMBERS, (2, 4)
)
operator(
    "diag", lambda d, x: paddle.diag(x, d.integer(-2, 2), d.pick(0, d.real())), NUMBERS, (1, 2)
)

operator("gather", gather, ANY, (1, 4), LARGE)
operator("index_select", index_select, NUMBERS, (1, 4))
operator(
    "gather_nd", lambda d, x: paddle.gather_nd(x, index_tuples(d, x, d.shape(0, 2))), ANY, (1, 4)
)
operator(
    "index_sample",
    lambda d, x: paddle.index_sample(x, d.indices(0, d.shape_of(x)[1], [d.shape_of(x)[0], 3])),
    NUMBERS,
    (2, 2),
)
operator("take_along_axis", take_along_axis, NUMBERS, (1, 4))
operator(
    "multiplex",
    lambda d, x: paddle.multiplex([x, d.like(x)], d.indices(0, 2, [d.shape_of(x)[0], 1], "int32")),
    NUMBERS,
    (2, 3),
)
operator("masked_select", lambda d, x: paddle.masked_select(x, mask(d, x)), NUMBERS)
operator(
    "masked_fill",
    lambda d, x: paddle.masked_fill(x, mask(d, x), d.real()),
    NUMBERS,
    edges=NON_FINITE,
)
operator("nonzero", lambda d, x: paddle.nonzero(x), ANY, edges=TINY + NON_FINITE)
operator("repeat_interleave", repeat_interleave, NUMBERS, (1, 3))
model("embedding", embedding)
operator("scatter", scatter, NUMBERS, (1, 3))
operator("scatter_nd_add", scatter_nd_add, NUMBERS, (1, 3))
operator("index_add", index_add, NUMBERS, (1, 3))
operator("index_put", index_put, NUMBERS, (1, 3))
operator("put_along_axis", put_along_axis, NUMBERS, (1, 4))

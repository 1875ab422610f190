"""Reshaping, joining, splitting, repeating and padding."""

from __future__ import annotations

from typing import Any

import paddle
from paddle.nn import functional as nn

from ..draw import ANY, NUMBERS, Draw
from ..framework import IS_PIR, Tensor, legacy_op
from .registry import LARGE, operator


def reshape(d: Draw, x: Tensor) -> Tensor:
    shape = d.shape_of(x)
    target = [shape[axis] for axis in d.permutation(len(shape))] + [1] * d.integer(0, 1)
    target = [0 if size == old and d.flag() else size for size, old in zip(target, [*shape, 0])]
    if target and d.flag():
        target[d.integer(0, len(target) - 1)] = -1
    return paddle.reshape(x, d.vector(target))


def reshape_selected(d: Draw, x: Tensor) -> Tensor:
    """The selection is often empty."""
    rows = paddle.gather_nd(x, paddle.nonzero(x[:, 0] > d.pick(0, 99)))
    count, width = paddle.shape(rows)[0], d.shape_of(x)[1]
    return paddle.reshape(rows, d.pick([1, count, width], [width, count], [-1, width], [-1]))


def flatten(d: Draw, x: Tensor) -> Tensor:
    rank = max(len(x.shape), 1)
    return paddle.flatten(x, *[a - d.pick(0, rank) for a in sorted(d.integers(0, rank - 1, 2))])


def squeeze(d: Draw, x: Tensor) -> Tensor:
    return paddle.squeeze(x, d.pick(None, d.axes(x)))


def squeeze_then(d: Draw, x: Tensor) -> Tensor:
    """An operator whose result depends on the rank that is left."""
    y = paddle.squeeze(x)
    return d.pick(nn.softmax, paddle.cumsum, paddle.unsqueeze, paddle.sum)(y, axis=d.pick(0, -1))


def concat(d: Draw, x: Tensor) -> Tensor:
    axis, parts = d.axis(x), [x]
    for _ in range(d.integer(0, 2)):
        shape = d.shape_of(x)
        shape[axis] = d.integer(0, 3)
        parts.append(d.like(x, shape))
    return paddle.concat(parts, axis)


def split(d: Draw, x: Tensor) -> Any:
    axis = d.axis(x)
    size = d.shape_of(x)[axis]
    cuts = [0, *sorted(d.integers(0, size, d.integer(0, 2))), size]
    sections = [end - start for start, end in zip(cuts, cuts[1:])]
    if d.flag():
        sections[d.integer(0, len(sections) - 1)] = -1
    return paddle.split(x, d.pick(d.pick(1, size), [d.scalar(s) for s in sections]), axis)


def expanded_shape(d: Draw, x: Tensor) -> list[int]:
    return d.shape(0, 1) + [d.size() if size == 1 else size for size in d.shape_of(x)]


def expand(d: Draw, x: Tensor) -> Tensor:
    target = expanded_shape(d, x)
    first = len(target) - len(x.shape)
    target[first:] = [d.pick(size, size, -1) for size in target[first:]]
    return paddle.expand(x, d.vector(target))


def roll(d: Draw, x: Tensor) -> Tensor:
    axes = d.pick(None, d.axes(x))
    shifts = d.integers(-9, 9, len(axes or [0]))
    return paddle.roll(x, d.feed(shifts, "int64", static=True) if d.flag(0.3) else shifts, axes)


def pad_image(d: Draw, x: Tensor) -> Tensor:
    rank, mode = len(x.shape), d.pick("constant", "reflect", "replicate", "circular")
    layout = d.pick(*{3: ("NCL", "NLC"), 4: ("NCHW", "NHWC"), 5: ("NCDHW", "NDHWC")}[rank])
    sizes = d.shape_of(x)[2:] if layout[1] == "C" else d.shape_of(x)[1:-1]
    pads = [d.integer(0, s - 1 if mode == "reflect" else 4) for s in sizes[::-1] for _ in "ab"]
    given = d.feed(pads, "int32", static=True) if d.flag(0.3) else pads
    return nn.pad(x, given, mode, d.real(), layout)


operator("reshape", reshape, ANY)
operator("reshape_selected", reshape_selected, ranks=(2, 2))
operator("flatten", flatten, ANY)
operator("squeeze", squeeze, ANY)
operator("squeeze_then", squeeze_then, ranks=(1, 4))
operator(
    "unsqueeze",
    lambda d, x: paddle.unsqueeze(x, [d.axis(x, 1), d.axis(x, 2)][: d.integer(1, 2)]),
    ANY,
)
operator("transpose", lambda d, x: paddle.transpose(x, d.axes(x, len(x.shape))), ANY)
operator("concat", concat, ANY, (1, 4))
operator(
    "stack", lambda d, x: paddle.stack([x, d.like(x), x][: d.integer(1, 3)], d.axis(x, 1)), ANY
)
operator("split", split, ANY, (1, 4))
operator("unstack", lambda d, x: d.pick(paddle.unstack, paddle.unbind)(x, d.axis(x)), ANY, (1, 4))
operator("expand", expand, ANY)
operator("expand_as", lambda d, x: paddle.expand_as(x, d.like(x, expanded_shape(d, x))), ANY)
operator("tile", lambda d, x: paddle.tile(x, d.vector(d.integers(1, 3, d.integer(0, 4)))), ANY)
operator(
    "broadcast_tensors",
    lambda d, x: paddle.broadcast_tensors([x, d.like(x, expanded_shape(d, x))]),
    ANY,
)
operator(
    "meshgrid",
    lambda d, x: paddle.meshgrid(x, *[d.like(x, d.shape(0, 1)) for _ in d.shape(1, 2)]),
    NUMBERS,
    (0, 1),
)
operator("flip", lambda d, x: paddle.flip(x, d.axes(x)), ANY)
operator("roll", roll, ANY, (1, 4))
operator(
    "pad",
    lambda d, x: nn.pad(x, d.integers(0, 2, 2 * len(x.shape)), value=d.real()),
    NUMBERS,
    (1, 4),
    LARGE,
)
operator("pad3d", pad_image, NUMBERS, (3, 5), LARGE)
operator(
    "flatten2",
    lambda d, x: legacy_op("flatten2", {"X": x}, "Out _XShape", axis=d.integer(0, len(x.shape))),
    ranks=(1, 4),
    when=not IS_PIR,
)
operator(
    "reverse",
    lambda d, x: legacy_op("reverse", {"X": x}, axis=d.axes(x)),
    ranks=(1, 4),
    when=not IS_PIR,
)

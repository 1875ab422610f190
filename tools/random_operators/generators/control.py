"""Branches, loops, tensor arrays, and variables that share memory."""

from __future__ import annotations

from typing import Any

import paddle
from paddle.static.nn import cond, while_loop

from ..draw import NUMBERS, Draw
from ..framework import Tensor
from .registry import operator


def counter() -> Tensor:
    return paddle.full([1], 0, "int64")


def branch(d: Draw, x: Tensor) -> Any:
    return cond(d.feed([d.flag()], static=True), lambda: [x * 2, x + x], lambda: [x - 1, x * x])


def loop(d: Draw, x: Tensor) -> Any:
    end = d.feed([d.integer(0, 3)], "int64", static=True)
    return while_loop(lambda i, y: i < end, lambda i, y: [i + 1, y * 2 + x], [counter(), x + 1])


def array(d: Draw, x: Tensor) -> Any:
    count = d.integer(1, 4)
    entries = paddle.tensor.create_array(d.dtype_of(x), [x + i for i in range(count)])
    paddle.tensor.array_write(x * 2, counter() + d.integer(0, count), entries)
    entry = paddle.tensor.array_read(entries, counter() + d.integer(0, count - 1))
    joined = paddle.tensor.manipulation.tensor_array_to_tensor(entries, 0, d.flag())[0]
    return [entry, joined, paddle.tensor.array_length(entries)]


def array_slice(d: Draw, x: Tensor) -> Any:
    entries = paddle.tensor.create_array(d.dtype_of(x), [x + i for i in range(4)])
    part = entries[d.integer(-5, 1) : d.pick(d.integer(2, 5), -1)]
    return paddle.tensor.manipulation.tensor_array_to_tensor(part, 0, True)[0]


def shared_memory(d: Draw, x: Tensor) -> Tensor:
    """Writes to a tensor or to its detached view, and then reads the other.

    The read uses the write's result too, since Paddle's executor may otherwise reorder the two.
    """
    y = x + 1
    view = y.detach()
    target, other = d.pick((y, view), (view, y))
    if d.flag():
        return paddle.static.setitem(target, 0, 9) + other
    return paddle.assign(x * 3, target) + other


operator("cond", branch, NUMBERS)
operator("while", loop, NUMBERS)
operator("array", array, NUMBERS, (1, 3))
operator("array_slice", array_slice, NUMBERS, (1, 3))
operator("shared_memory", shared_memory, NUMBERS, (1, 2))

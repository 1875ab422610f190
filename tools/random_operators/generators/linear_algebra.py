"""Matmuls, solvers and the Fourier transform."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle.nn import functional as nn

from ..draw import FLOATS, NUMBERS, Draw
from ..framework import IS_PIR, Tensor, legacy_op
from .registry import NON_FINITE, model, operator


def matmul(d: Draw) -> Tensor:
    dtype, batch, inner, flips = d.pick(*NUMBERS), d.shape(0, 2), d.size(), (d.flag(), d.flag())

    def operand(inner_is_last: bool) -> Tensor:
        matrix = [d.size(), inner] if inner_is_last else [inner, d.size()]
        return d.tensor([inner] if d.flag(0.2) else d.broadcastable(batch) + matrix, dtype)

    return paddle.matmul(operand(not flips[0]), operand(flips[1]), *flips)


def addmm(d: Draw, x: Tensor) -> Tensor:
    rows, inner, columns = *d.shape_of(x), d.size()
    bias = d.like(x, d.broadcastable([rows, columns]), NON_FINITE)
    beta, alpha = (d.pick(0.0, 1.0, d.real()) for _ in range(2))
    return paddle.addmm(bias, x, d.like(x, [inner, columns]), beta, alpha)


def linear(d: Draw, x: Tensor) -> Tensor:
    width = d.size()
    bias = d.weight_like(x, width) if d.flag() else None
    return nn.linear(x, d.weight_like(x, d.shape_of(x)[-1], width), bias)


def flattened_matmul(d: Draw, x: Tensor) -> Any:
    rows = d.integer(1, len(x.shape) - 1)
    y = d.weight_like(x, int(np.prod(d.shape_of(x)[rows:])), *d.shape(1, 2))
    return legacy_op("mul", {"X": x, "Y": y}, x_num_col_dims=rows)


def einsum(d: Draw) -> Tensor:
    equation = d.pick(
        *["ij,jk->ik", "bij,bjk", "ii->i", "ii", "ijk->kj", "i,j->ij", "ij,ij->", "abc,cd,de->abe"],
        *["...ij,...jk->...ik", "i...->...", "bhqd,bhkd->bhqk", "ij,kj", "iij,j->i", "ba"],
    )
    sizes = {letter: d.size() for letter in sorted(set(equation))}
    terms, dtype = equation.split("->")[0].replace("...", ".").split(","), d.pick(*FLOATS)
    return paddle.einsum(equation, *[d.tensor([sizes[c] for c in term], dtype) for term in terms])


def bilinear(d: Draw, x: Tensor) -> Tensor:
    (batch, left), right, width = d.shape_of(x), d.size(), d.size()
    bias = d.weight_like(x, 1, width) if d.flag() else None
    return nn.bilinear(x, d.like(x, [batch, right]), d.weight_like(x, width, left, right), bias)


def cross(d: Draw) -> Tensor:
    shape = d.shape(1, 3)
    axis = d.integer(-len(shape), len(shape) - 1)
    shape[axis] = 3
    x = d.tensor(shape, d.pick(*NUMBERS))
    return paddle.cross(x, d.like(x), d.pick(axis, 9))


def well_conditioned(d: Draw, batch: list[int], rows: int, columns: int) -> Tensor:
    """A dominant diagonal, with the rows shuffled so that elimination has to pivot."""
    matrices = d.rng.uniform(-1, 1, [*batch, rows, columns]) + 8 * np.eye(rows, columns)
    return d.feed(matrices[..., d.permutation(rows), :], d.pick(*FLOATS))


def least_squares(d: Draw) -> Tensor:
    batch, rows = d.shape(0, 1), d.size()
    a = well_conditioned(d, batch, rows, d.size())
    return paddle.linalg.lstsq(a, d.like(a, [*batch, rows, d.size()]), driver="gels")[0]


def fourier(d: Draw, x: Tensor) -> Tensor:
    transform = d.pick(paddle.fft.rfft, paddle.fft.fft, paddle.fft.ihfft)
    y = transform(x, axis=d.axis(x), norm=d.pick("backward", "forward", "ortho"))
    return d.pick(paddle.real, paddle.imag, paddle.abs, paddle.as_real)(y)


model("matmul", matmul)
operator(
    "bmm", lambda d, x: paddle.bmm(x, d.like(x, [*d.shape_of(x)[::2], d.size()])), ranks=(3, 3)
)
operator("mv", lambda d, x: paddle.mv(x, d.like(x, d.shape_of(x)[1:])), ranks=(2, 2))
operator("dot", lambda d, x: paddle.dot(x, d.like(x)), NUMBERS, (1, 2))
operator("addmm", addmm, ranks=(2, 2))
operator("linear", linear, ranks=(1, 4))
operator("mul", flattened_matmul, ranks=(2, 4), when=not IS_PIR)
operator("bilinear", bilinear, ranks=(2, 2))
operator("fft", fourier, ranks=(1, 3))
model("einsum", einsum)
model("cross", cross)
model("inverse", lambda d: paddle.inverse(well_conditioned(d, d.shape(0, 2), *[d.size()] * 2)))
model("lstsq", least_squares)

"""Quantization. Each step is a power of two, so that a tie is a tie in any arithmetic."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..draw import FLOAT32, Draw
from ..framework import IS_PIR, Tensor, legacy_op, raw_op
from .registry import operator


def ranges(d: Draw, bits: int, count: int = 1) -> Tensor:
    steps = np.array([d.pick(1 / 64, 1 / 4, 1) for _ in range(count)], "float32")
    return d.weight(steps * (2 ** (bits - 1) - 1))


def linear(d: Draw, x: Tensor) -> Any:
    bits, axis = d.pick(8, 8, 4), d.integer(-1, min(len(x.shape) - 1, 1))
    count = 1 if axis < 0 else d.shape_of(x)[axis]
    inputs = {"Scale": ranges(d, bits, count), "ZeroPoint": d.weight(np.zeros(count, "float32"))}
    settings: dict[str, Any] = {"quant_axis": axis, "bit_length": bits, "round_type": 0}
    levels = legacy_op("quantize_linear", {"X": x, **inputs}, "Y", **settings)[0]
    return legacy_op("dequantize_linear", {"X": levels, **inputs}, "Y", **settings)


def measured(d: Draw, x: Tensor) -> Any:
    """The range is the largest magnitude, which is made a power of two times the highest level."""
    bits, kind = d.pick(8, 4), d.pick("quantize", "quantize_dequantize")
    values = np.append(d.value_of(x), (2 ** (bits - 1) - 1) * d.pick(2, 4))
    inputs = {"X": d.feed(values, "float32")}
    return raw_op(f"fake_{kind}_abs_max", inputs, "Out OutScale", bit_length=bits, round_type=1)


def dequantize(d: Draw, x: Tensor) -> Any:
    inputs = {"X": x, "Scale": ranges(d, 8)}
    return raw_op("fake_dequantize_max_abs", inputs, max_range=d.pick(127.0, 9000.0))


def dequantize_channels(d: Draw, x: Tensor) -> Any:
    axis = d.integer(0, 1)
    inputs = {"X": x, "Scales": [ranges(d, 8, d.shape_of(x)[axis])]}
    settings: dict[str, Any] = {"quant_bits": [8], "quant_axis": axis, "x_num_col_dims": 1}
    return raw_op("fake_channel_wise_dequantize_max_abs", inputs, **settings)


operator("quantize_linear", linear, FLOAT32, (1, 4), when=not IS_PIR)
operator("fake_quantize_abs_max", measured, FLOAT32, (1, 2))
operator("fake_dequantize", dequantize, FLOAT32, (1, 4))
operator("fake_dequantize_channels", dequantize_channels, FLOAT32, (2, 4))

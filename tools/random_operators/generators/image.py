"""Resizing, sampling and rearranging images."""

from __future__ import annotations

from typing import Any

import paddle
from paddle.nn import functional as nn

from ..draw import FLOATS, Draw
from ..framework import IS_PIR, Tensor, legacy_op
from .registry import model, operator

LAYOUTS = {1: ("NCW", "NWC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
# With a size of 10, 20 or 100, several of these give another product in float32 than in float64.
SCALES = (
    0.25,
    0.3,
    0.35,
    0.5,
    0.7,
    0.9,
    1.0,
    1.05,
    1.1,
    1.15,
    1.2,
    1.3,
    1.5,
    2.0,
    2.1,
    2.3,
    3.0,
    1 / 3,
)


def interpolate(d: Draw, mode: str, rank: int) -> Tensor:
    layout, channels = d.pick(*LAYOUTS[rank]), d.integer(1, 2)
    sizes = [d.pick(d.size(), d.size(), d.pick(6, 10, 14, 20, 100 // rank**2)) for _ in range(rank)]
    shape = [1, channels, *sizes] if layout[1] == "C" else [1, *sizes, channels]
    # Coordinates are float32, so the rounding of large ones exceeds the tolerance for float64.
    dtype = d.pick(*FLOATS) if max(sizes) < 10 else "float32"
    x = d.tensor(shape, dtype, static_axis=1 if layout[1] == "C" else -1)
    target: dict[str, Any]
    if d.flag(0.4):
        target = {
            "size": d.vector([d.pick(1, d.size(), d.integer(1, 50 // rank), n) for n in sizes])
        }
    else:
        scales = d.pick([d.pick(*SCALES)] * rank, [d.pick(*SCALES) for _ in sizes])
        target = {"scale_factor": d.feed(scales, "float32", static=True) if d.flag(0.2) else scales}
    alignment = {"align_corners": mode != "nearest" and d.flag(0.3), "align_mode": d.pick(0, 0, 1)}
    return nn.interpolate(x, mode=mode, data_format=layout, **target, **alignment)


def legacy_interpolate(d: Draw, x: Tensor) -> Any:
    """Forms that the function doesn't write: the first versions, and aligned nearest cells."""
    method, version = d.pick("nearest", "bilinear"), d.pick("", "_v2")
    scale = d.pick(*SCALES)
    size = {"out_h": d.size(), "out_w": d.integer(1, 30)}
    target: Any = d.pick(size, {"scale": [scale, scale] if version else scale})
    settings: dict[str, Any] = {
        "interp_method": method,
        "align_corners": d.flag(),
        "align_mode": d.integer(0, 1),
    }
    return legacy_op(f"{method}_interp{version}", {"X": x}, **settings, **target)


def grid_sample(d: Draw, x: Tensor) -> Tensor:
    grid = d.array([d.shape_of(x)[0], d.size(), d.size(), 2], d.dtype_of(x)) / 2
    mode, padding = d.pick("bilinear", "nearest"), d.pick("zeros", "border", "reflection")
    return nn.grid_sample(x, d.feed(grid), mode, padding, d.flag())


def affine_grid(d: Draw) -> Tensor:
    batch, rank = d.size(), d.pick(2, 2, 3)
    theta = d.tensor([batch, rank, rank + 1], d.pick(*FLOATS))
    shape = [batch, 1, *d.shape(rank, rank)]
    return nn.affine_grid(theta, d.feed(shape, "int32", True) if d.flag(0.3) else shape, d.flag())


def shuffle(d: Draw, function: Any, channel_power: int, area_power: int) -> Tensor:
    factor, layout = d.integer(1, 3), d.pick(*LAYOUTS[2])
    channels = d.integer(1, 2) * factor**channel_power
    area = [size * factor**area_power for size in d.integers(1, 3, 2)]
    shape = [2, channels, *area] if layout == "NCHW" else [2, *area, channels]
    return function(d.tensor(shape, d.pick(*FLOATS)), factor, layout)


def temporal_shift(d: Draw) -> Tensor:
    frames, ratio = d.integer(1, 3), d.pick(0.1, 0.2, 0.25, 0.3, 0.35, 0.45)
    x = d.tensor([frames * d.integer(1, 2), *(d.pick(d.size(), 10, 20) for _ in range(3))])
    return nn.temporal_shift(x, frames, ratio, data_format=d.pick(*LAYOUTS[2]))


def windows(d: Draw) -> list[list[int]]:
    """The kernel, the strides, the padding and the dilations."""
    return [d.integers(1, 3, 2), d.integers(1, 2, 2), d.integers(0, 2, 4), d.integers(1, 2, 2)]


def fold(d: Draw, x: Tensor) -> Tensor:
    settings = windows(d)
    settings[2][2:] = settings[2][:2]  # Paddle's check takes the padding to be symmetric.
    return nn.fold(paddle.tanh(nn.unfold(x, *settings)), d.shape_of(x)[2:], *settings)


model("nearest_interp", lambda d: interpolate(d, "nearest", d.pick(2, 2, 3)))
model("linear_interp", lambda d: interpolate(d, "linear", 1))
model("bilinear_interp", lambda d: interpolate(d, "bilinear", 2))
model("trilinear_interp", lambda d: interpolate(d, "trilinear", 3))
model("bicubic_interp", lambda d: interpolate(d, "bicubic", 2))
operator("legacy_interp", legacy_interpolate, ranks=(4, 4), when=not IS_PIR)
operator("grid_sample", grid_sample, ranks=(4, 4))
model("affine_grid", affine_grid)
model("pixel_shuffle", lambda d: shuffle(d, nn.pixel_shuffle, 2, 0))
model("pixel_unshuffle", lambda d: shuffle(d, nn.pixel_unshuffle, 0, 1))
model("channel_shuffle", lambda d: shuffle(d, nn.channel_shuffle, 1, 0))
model("temporal_shift", temporal_shift)
operator("unfold", lambda d, x: nn.unfold(x, *windows(d)), ranks=(4, 4))
operator("fold", fold, ranks=(4, 4))

"""Convolutions, pools, normalization and recurrent layers."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle.nn import functional as nn

from ..draw import FLOATS, Draw
from ..framework import IS_PIR, Tensor, raw_op
from .registry import model, operator

LAYOUTS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def image(d: Draw, rank: int, channels: int, layout: str = "NC", window: int = 1) -> Tensor:
    """An input with `rank` spatial dimensions, and a static number of channels.

    It is static if it may be smaller than the window. Paddle still gives a cell for some such
    inputs, where a converted model with dynamic dimensions fails at run time.
    """
    sizes = d.integers(1, 9, rank)
    shape = [d.integer(1, 2), *([channels, *sizes] if layout[1] == "C" else [*sizes, channels])]
    values = d.array(shape, d.pick(*FLOATS))
    return d.feed(values, static=min(sizes) < window, static_axis=1 if layout[1] == "C" else -1)


def padding(d: Draw, kernel: list[int]) -> Any:
    """The amounts are smaller than the kernel, so that no window lies wholly in the padding."""
    amounts = [d.integer(0, size - 1) for size in kernel for _ in range(2)]
    return d.pick(0, "SAME", "VALID", amounts, amounts[::2])


def convolution(d: Draw, transposed: bool) -> Tensor:
    rank, groups = d.pick(1, 2, 2, 2, 3), d.integer(1, 3)
    layout, kernel = d.pick(*LAYOUTS[rank]), d.integers(1, 4, rank)
    inputs, outputs = d.integers(1, 2, 2)
    dilations = d.pick([1] * rank, d.integers(1, 2, rank))
    window = 1 if transposed else (max(kernel) - 1) * max(dilations) + 1
    x = image(d, rank, groups * inputs, layout, window)
    channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    options = {
        "bias": d.weight_like(x, groups * outputs) if d.flag() else None,
        "stride": d.integers(1, 3, rank),
        "padding": padding(d, kernel),
        "dilation": dilations,
        "groups": groups,
        "data_format": layout,
    }
    if transposed and d.flag():
        options["output_padding"] = [d.integer(0, stride - 1) for stride in options["stride"]]
    function = getattr(nn, f"conv{rank}d" + "_transpose" * transposed)
    return function(x, d.weight_like(x, *channels, *kernel), **options)


def transposed_to_size(d: Draw) -> Tensor:
    x, kernel, strides = image(d, 2, 2), d.integers(1, 4, 2), d.integers(1, 3, 2)
    spans = zip(d.shape_of(x)[2:], kernel, strides)
    size = [(n - 1) * stride + k + d.integer(0, stride - 1) for n, k, stride in spans]
    weight = d.weight_like(x, 2, 1, *kernel)
    return nn.conv2d_transpose(
        x, weight, stride=strides, output_size=d.vector(size) if IS_PIR else size
    )


def deformable_convolution(d: Draw) -> Tensor:
    groups, offset_groups, stride, pad, dilation = d.integers(1, 2, 5)
    x, kernel = image(d, 2, 4), d.integers(1, 3, 2)
    batch, _, *sizes = d.shape_of(x)
    area = [(n + 2 * pad - (k - 1) * dilation - 1) // stride + 1 for n, k in zip(sizes, kernel)]
    taps = offset_groups * kernel[0] * kernel[1]
    offsets, weight = d.like(x, [batch, 2 * taps, *area]), d.weight_like(x, 2, 4 // groups, *kernel)
    mask = d.like(x, [batch, taps, *area]) if d.flag() else None
    settings = stride, pad, dilation, offset_groups, groups, mask
    return paddle.vision.ops.deform_conv2d(x, offsets, weight, None, *settings)


def pool(d: Draw, kind: str, **options: Any) -> Any:
    rank = d.pick(1, 2, 2, 2, 3)
    kernel = d.integers(1, 4, rank)
    if rank > 1 and "return_mask" not in options:
        options["data_format"] = d.pick(*LAYOUTS[rank])
    x = image(d, rank, d.size(), options.get("data_format", "NC"), max(kernel))
    strides = d.integers(1, 3, rank)
    function = getattr(nn, f"{kind}_pool{rank}d")
    return function(x, kernel, strides, padding(d, kernel), ceil_mode=d.flag(), **options)


def adaptive_pool(d: Draw, kind: str, **options: Any) -> Any:
    rank = d.pick(1, 2, 2, 3)
    sizes = d.pick([1] * rank, d.integers(1, 5, rank))
    function = getattr(nn, f"adaptive_{kind}_pool{rank}d")
    return function(image(d, rank, d.size()), sizes if rank > 1 else sizes[0], **options)


def unpool(d: Draw) -> Tensor:
    x, kernel = image(d, 2, 2), d.integers(1, 3, 2)
    pooled, indices = nn.max_pool2d(x, kernel, return_mask=True)
    return nn.max_unpool2d(pooled, indices, kernel, output_size=d.shape_of(x)[2:])


def epsilon(d: Draw) -> float:
    return d.pick(1e-5, 1e-3)


def affine(d: Draw, x: Tensor, *shape: int) -> list[Tensor]:
    """A scale and a bias, either of which may be absent."""
    return [d.weight_like(x, *shape) if d.flag(0.7) else None for _ in range(2)]


def spread_out(d: Draw, min_rank: int, max_rank: int, channel_factor: int = 1) -> Tensor:
    """An input without ties. Normalizing equal values divides rounding errors by epsilon."""
    shape = d.shape(min_rank, max_rank)
    shape[min(1, len(shape) - 1)] *= channel_factor
    values = d.rng.permutation(int(np.prod(shape))).reshape(shape) - np.prod(shape) / 2
    return d.feed(values, d.pick(*FLOATS))


def batch_norm(d: Draw) -> Tensor:
    x, layout = spread_out(d, 2, 5), d.pick("NCHW", "NHWC")
    channels = d.shape_of(x)[1 if layout == "NCHW" else -1]
    mean = d.weight_like(x, channels)
    variance = d.weight(np.abs(d.array([channels], d.dtype_of(x))) + 0.5)
    options = {"epsilon": epsilon(d), "data_format": layout}
    options["use_global_stats"] = d.pick(None, True, False)
    return nn.batch_norm(x, mean, variance, *affine(d, x, channels), **options)


def instance_norm(d: Draw) -> Tensor:
    x = spread_out(d, 2, 5)
    return nn.instance_norm(x, None, None, *affine(d, x, d.shape_of(x)[1]), eps=epsilon(d))


def group_norm(d: Draw) -> Any:
    groups, layout = d.integer(1, 3), d.pick("NCHW", "NCHW", "NHWC")
    x = spread_out(d, 2, 5, groups)
    scale, bias = affine(d, x, d.shape_of(x)[1])
    inputs = {
        "X": paddle.moveaxis(x, 1, -1) if layout == "NHWC" else x,
        "Scale": scale,
        "Bias": bias,
    }
    settings = {"epsilon": epsilon(d), "groups": groups, "data_layout": layout}
    return raw_op("group_norm", inputs, "Y _Mean _Variance", **settings)


def layer_norm(d: Draw) -> Any:
    x = spread_out(d, 1, 4)
    axis = d.integer(min(1, len(x.shape) - 1), len(x.shape) - 1)
    scale, bias = affine(d, x, int(np.prod(d.shape_of(x)[axis:])))
    inputs = {"X": x, "Scale": scale, "Bias": bias}
    return raw_op(
        "layer_norm", inputs, "Y _Mean _Variance", epsilon=epsilon(d), begin_norm_axis=axis
    )


def affine_channel(d: Draw, x: Tensor) -> Any:
    layout = d.pick("NCHW", "NHWC")
    channels = d.shape_of(x)[1 if layout == "NCHW" else -1]
    inputs = {"X": x, "Scale": d.weight_like(x, channels), "Bias": d.weight_like(x, channels)}
    return raw_op("affine_channel", inputs, data_layout=layout)


def lrn(d: Draw, x: Tensor) -> Any:
    settings = {"n": d.pick(1, 3, 5), "k": d.real(0.5, 2), "alpha": d.real(0, 1), "beta": 0.75}
    return raw_op("lrn", {"X": x}, "Out _MidOut", **settings, data_format=d.pick("NCHW", "NHWC"))


def spectral_norm(d: Draw, x: Tensor) -> Any:
    axis, shape = d.integer(0, 1), d.shape_of(x)
    u, v = (
        d.uniform(0.5, 1, [n], d.dtype_of(x))
        for n in (shape[axis], int(np.prod(shape)) // shape[axis])
    )
    inputs = {"Weight": x, "U": u, "V": v}
    return raw_op("spectral_norm", inputs, dim=axis, power_iters=d.integer(1, 3), eps=1e-12)


def recurrent(d: Draw) -> Any:
    batch, steps, width, time_major = d.size(), d.size(), d.size(), d.flag()
    paddle.seed(d.integer(0, 999))
    kind = d.pick(paddle.nn.LSTM, paddle.nn.GRU, paddle.nn.SimpleRNN)
    layer = kind(width, d.size(), d.integer(1, 2), d.pick("forward", "bidirect"), time_major)
    layer.eval()
    x = d.tensor([steps, batch, width] if time_major else [batch, steps, width], static_axis=-1)
    return layer(x, sequence_length=d.indices(1, steps + 1, [batch]) if d.flag() else None)


def viterbi(d: Draw) -> Any:
    batch, steps, tags = d.size(), d.size(), d.integer(3, 5)
    scores = d.uniform(-2, 2, [batch, steps, tags]), d.uniform(-2, 2, [tags, tags])
    return paddle.text.viterbi_decode(*scores, d.indices(1, steps + 1, [batch], "int64"), d.flag())


def gather_tree(d: Draw) -> Tensor:
    shape = d.shape(3, 3)
    return nn.gather_tree(d.indices(0, 9, shape, "int64"), d.indices(0, shape[2], shape, "int64"))


model("conv", lambda d: convolution(d, transposed=False))
model("conv_transpose", lambda d: convolution(d, transposed=True))
model("conv_transpose_to_size", transposed_to_size)
model("deformable_conv", deformable_convolution)
model("max_pool", lambda d: pool(d, "max"))
model("max_pool_with_index", lambda d: pool(d, "max", return_mask=True))
model("avg_pool", lambda d: pool(d, "avg", exclusive=d.flag()))
model("adaptive_avg_pool", lambda d: adaptive_pool(d, "avg"))
model("adaptive_max_pool", lambda d: adaptive_pool(d, "max", return_mask=d.flag()))
model("unpool", unpool)
model("batch_norm", batch_norm)
model("instance_norm", instance_norm)
model("group_norm", group_norm)
model("layer_norm", layer_norm)
operator("affine_channel", affine_channel, ranks=(2, 4))
operator("normalize", lambda d, x: nn.normalize(x, d.pick(1, 2, 3), d.axis(x)), ranks=(1, 4))
operator(
    "norm",
    lambda d, x: raw_op(
        "norm", {"X": x}, "Out _Norm", axis=d.axis(x), epsilon=epsilon(d), is_test=False
    ),
    ranks=(1, 4),
)
operator("lrn", lrn, ranks=(4, 4), when=not IS_PIR)
operator("spectral_norm", spectral_norm, ranks=(2, 4))
model("rnn", recurrent)
model("viterbi_decode", viterbi)
model("gather_tree", gather_tree)

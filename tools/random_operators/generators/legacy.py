"""Operators of Fluid that Paddle 2 still runs, but has no function for."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from ..draw import FLOAT32, Draw
from ..framework import IS_PIR, Tensor, legacy_op
from .detection import boxes, scores
from .registry import operator

VARIANCES = [0.1, 0.1, 0.2, 0.2]


def legacy(
    kind: str,
    ranks: tuple[int, int],
    arguments: Callable[[Draw, Tensor], dict[str, Any]],
    outputs: str = "Out",
) -> None:
    """`arguments` gives the inputs, whose names start with a capital, and the attributes."""

    def build(d: Draw, x: Tensor) -> Any:
        given = arguments(d, x)
        inputs = {slot: given.pop(slot) for slot in list(given) if slot[0].isupper()}
        return legacy_op(kind, inputs, outputs, **given)

    operator("legacy_" + kind, build, FLOAT32, ranks, when=not IS_PIR)


def sequences(d: Draw, x: Tensor) -> Tensor:
    """Cuts a padded batch into sequences of random lengths."""
    batch, steps = d.shape_of(x)[:2]
    lengths = d.indices(1, steps + 1, [batch], "int64")
    rows = legacy_op("sequence_unpad", {"X": x, "Length": lengths})[0]
    rows.desc.set_lod_level(1)
    return rows


def with_width(d: Draw, x: Tensor, width: int) -> Tensor:
    return d.like(x, [*d.shape_of(x)[:-1], width])


def fully_connected(d: Draw, x: Tensor) -> dict[str, Any]:
    rows, width = d.integer(1, len(x.shape) - 1), d.size()
    weights = d.weight_like(x, int(np.prod(d.shape_of(x)[rows:])), width)
    settings = {"in_num_col_dims": rows, "activation_type": d.pick("", "relu")}
    return {"Input": x, "W": weights, "Bias": d.weight_like(x, width), **settings}


def matmul(d: Draw, x: Tensor) -> dict[str, Any]:
    y = d.like(x, [d.size(), d.shape_of(x)[-1]])
    return {"X": x, "Y": y, "transpose_Y": True, "alpha": d.real()}


def gru_unit(d: Draw, x: Tensor) -> dict[str, Any]:
    width = d.shape_of(x)[1]
    inputs = {"Input": with_width(d, x, 3 * width), "HiddenPrev": x}
    weights = {"Weight": d.weight_like(x, width, 3 * width), "Bias": d.weight_like(x, 1, 3 * width)}
    return {**inputs, **weights, "activation": d.integer(0, 3), "origin_mode": d.flag()}


def recurrent(d: Draw, x: Tensor, gates: int, biases: int) -> dict[str, Any]:
    width = d.integer(1, 3)
    return {
        "Input": sequences(d, with_width(d, x, gates * width)),
        "Weight": d.weight(d.array([width, gates * width], "float32") / 4),
        "Bias": d.weight_like(x, 1, biases * width),
        "is_reverse": d.flag(),
        "is_test": True,
    }


def sequence_conv(d: Draw, x: Tensor) -> dict[str, Any]:
    length = d.integer(1, 3)
    settings = {"contextLength": length, "contextStart": d.integer(-length, 0)}
    weights = d.weight_like(x, length * d.shape_of(x)[2], 2)
    return {"X": sequences(d, x), "Filter": weights, **settings}


def crf_decoding(d: Draw, x: Tensor) -> dict[str, Any]:
    batch, steps, tags = d.shape_of(x)
    return {
        "Emission": d.uniform(-2, 2, [batch, steps, tags]),
        "Transition": d.uniform(-2, 2, [tags + 2, tags]),
        "Length": d.indices(1, steps + 1, [batch, 1], "int64"),
    }


def ctc_align(d: Draw, x: Tensor) -> dict[str, Any]:
    batch, steps = d.shape_of(x)
    lengths = d.indices(1, steps + 1, [batch, 1], "int64")
    settings = {"blank": d.integer(0, 2), "merge_repeated": d.flag(), "padding_value": d.size()}
    return {"Input": d.indices(0, 3, [batch, steps], "int64"), "InputLength": lengths, **settings}


def density_prior_box(d: Draw, x: Tensor) -> dict[str, Any]:
    image = d.tensor([1, 1, *d.integers(16, 40, 2)])
    sizes = {
        "fixed_sizes": [4.0, 9.0],
        "fixed_ratios": [1.0, 2.0],
        "densities": d.integers(1, 3, 2),
    }
    flags = {"clip": d.flag(), "flatten_to_2d": d.flag(), "offset": d.real(0, 1)}
    return {"Input": x, "Image": image, "variances": VARIANCES, **sizes, **flags}


def anchor_generator(d: Draw, x: Tensor) -> dict[str, Any]:
    sizes = {"anchor_sizes": [32.0, d.real(8, 90)], "aspect_ratios": [0.5, d.real(0.3, 3)]}
    stride = [d.pick(4.0, 8.0, 10.0), 16.0]
    return {"Input": x, "variances": VARIANCES, "stride": stride, "offset": d.real(0, 1), **sizes}


def collect_proposals(d: Draw, _: Tensor) -> dict[str, Any]:
    """Each image keeps a region, since Paddle's counts are otherwise uninitialized."""
    images = d.integer(1, 3)
    counts = [d.integers(1, 3, images) for _ in range(2)]
    totals = [sum(level) for level in counts]
    return {
        "MultiLevelRois": [boxes(d, total) for total in totals],
        "MultiLevelScores": [scores(d, total, 1) for total in totals],
        "MultiLevelRoIsNum": [d.feed(level, "int32") for level in counts],
        "post_nms_topN": sum(totals) + d.integer(-1, 1),
    }


def calibrated(d: Draw, x: Tensor) -> dict[str, Any]:
    scale = d.weight(np.array([127 * d.pick(1 / 64, 1 / 4, 1)], "float32"))
    return {"X": x, "InScale": scale, "is_test": True, "round_type": d.integer(0, 1)}


legacy("fc", (2, 4), fully_connected)
legacy("matmul", (1, 4), matmul)
legacy("top_k", (1, 3), lambda d, x: {"X": x, "k": d.integer(1, d.shape_of(x)[-1])}, "Out _Indices")
legacy("expand", (1, 3), lambda d, x: {"X": x, "expand_times": d.integers(1, 3, len(x.shape))})
legacy("transpose", (1, 4), lambda d, x: {"X": x, "axis": d.permutation(len(x.shape))})
legacy("reshape", (2, 4), lambda d, x: {"X": x, "shape": [0, -1]})
legacy("fill_zeros_like", (0, 3), lambda d, x: {"X": x})
legacy(
    "fill_constant_batch_size_like",
    (1, 3),
    lambda d, x: {
        "Input": x,
        "shape": [2, 2],
        "value": d.real(),
        "output_dim_idx": d.integer(0, 1),
    },
)
legacy(
    "lookup_table",
    (2, 2),
    lambda d, x: {
        "W": x,
        "Ids": d.indices(0, d.shape_of(x)[0], [3, 1], "int64"),
        "padding_idx": d.integer(-1, 0),
    },
)
legacy(
    "shuffle_channel", (4, 4), lambda d, x: {"X": d.like(x, [2, 6, 2, 1]), "group": d.pick(1, 2, 3)}
)
legacy(
    "cvm",
    (2, 2),
    lambda d, x: {"X": with_width(d, x, 4).abs(), "CVM": with_width(d, x, 2), "use_cvm": d.flag()},
    "Y",
)
legacy(
    "add_position_encoding",
    (3, 3),
    lambda d, x: {"X": with_width(d, x, 2 * d.size()), "alpha": d.real(0, 2), "beta": d.real(0, 2)},
)
legacy(
    "im2sequence",
    (4, 4),
    lambda d, x: {
        "X": x,
        "kernels": d.integers(1, 2, 2),
        "strides": d.integers(1, 2, 2),
        "paddings": d.integers(0, 2, 4),
    },
)
legacy("gru_unit", (2, 2), gru_unit, "Hidden ResetHiddenPrev _Gate")
legacy(
    "lstm", (3, 3), lambda d, x: recurrent(d, x, 4, 7), "Hidden Cell _BatchGate _BatchCellPreAct"
)
legacy(
    "gru",
    (3, 3),
    lambda d, x: recurrent(d, x, 3, 3),
    "Hidden _BatchGate _BatchResetHiddenPrev _BatchHidden",
)

POOLS = "SUM", "AVERAGE", "SQRT", "MAX", "FIRST", "LAST"
legacy(
    "sequence_pool",
    (3, 3),
    lambda d, x: {"X": sequences(d, x), "pooltype": d.pick(*POOLS)},
    "Out _MaxIndex",
)
legacy("sequence_softmax", (3, 3), lambda d, x: {"X": sequences(d, with_width(d, x, 1))})
legacy("sequence_reverse", (3, 3), lambda d, x: {"X": sequences(d, x)}, "Y")
legacy("sequence_concat", (3, 3), lambda d, x: {"X": [sequences(d, x), sequences(d, d.like(x))]})
legacy(
    "sequence_expand_as",
    (3, 3),
    lambda d, x: {"X": d.like(x, d.shape_of(x)[::2]), "Y": sequences(d, x)},
)
legacy(
    "sequence_pad",
    (3, 3),
    lambda d, x: {
        "X": sequences(d, x),
        "PadValue": d.weight_like(x, 1),
        "padded_length": d.pick(-1, 8),
    },
    "Out _Length",
)
legacy("sequence_conv", (3, 3), sequence_conv)
legacy(
    "row_conv",
    (3, 3),
    lambda d, x: {
        "X": x if d.flag() else sequences(d, x),
        "Filter": d.weight_like(x, d.size(), d.shape_of(x)[2]),
    },
)
legacy("crf_decoding", (3, 3), crf_decoding, "ViterbiPath")
legacy("ctc_align", (2, 2), ctc_align, "Output OutputLength")

legacy("anchor_generator", (4, 4), anchor_generator, "Anchors Variances")
legacy("density_prior_box", (4, 4), density_prior_box, "Boxes Variances")
legacy(
    "iou_similarity",
    (0, 0),
    lambda d, _: {"X": boxes(d, d.size()), "Y": boxes(d, d.size()), "box_normalized": d.flag()},
)
legacy(
    "polygon_box_transform",
    (4, 4),
    lambda d, x: {"Input": d.like(x, [2, 4, *d.shape(2, 2)])},
    "Output",
)
legacy("collect_fpn_proposals", (0, 0), collect_proposals, "FpnRois RoisNum")
legacy("fake_quantize_moving_average_abs_max", (1, 3), calibrated, "Out _OutScale")
legacy("fake_quantize_dequantize_moving_average_abs_max", (1, 3), calibrated, "Out _OutScale")
legacy("fake_quantize_range_abs_max", (1, 3), calibrated, "Out _OutScale")

"""Quantized and fake-quantized operators."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    LEGACY,
    PIR,
    RELEASE,
    case,
    floats,
    fluid,
    integers,
    nn,
    normal,
    op,
    ops,
    uniform,
    weight,
)

TIES = floats(-140, -127.5, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 126.5, 140)


def linear(kind, x, scale, axis=-1, bits=8, rounding=0):
    zero = weight(np.zeros(scale.shape, "float32"))
    if RELEASE == "3.3":
        top = 2 ** (bits - 1) - 1
        return getattr(ops, kind)(
            x, scale, zero, scale, scale, axis, bits, -top - 1, top, rounding, True, False
        )[0]
    inputs = {"X": x, "Scale": scale, "ZeroPoint": zero}
    return op(kind, inputs, "Y", quant_axis=axis, bit_length=bits, round_type=rounding)


def measured(x, y):
    """The operators that find their own range."""
    kinds = "quantize", "quantize_dequantize"
    if RELEASE == "3.3":
        return [
            *[getattr(ops, f"fake_{kind}_abs_max")(x, 8, 1)[0] for kind in kinds],
            *ops.fake_channel_wise_quantize_dequantize_abs_max(y, 8, 0, 0),
        ]
    return [
        *[op(f"fake_{kind}_abs_max", {"X": x}, "Out _OutScale") for kind in kinds],
        *op("fake_channel_wise_quantize_dequantize_abs_max", {"X": y}, "Out OutScale"),
    ]


def calibrated(x):
    scale = weight(floats(127))
    kinds = "quantize", "quantize_dequantize"
    if RELEASE == "3.3":
        return [
            *[
                getattr(ops, f"fake_{kind}_moving_average_abs_max")(
                    x, scale, scale, scale, 0.9, 8, True, 1
                )[0]
                for kind in kinds
            ],
            ops.moving_average_abs_max_scale(x, scale, scale, 0.9, True)[0],
        ]
    kinds = [f"fake_{kind}_moving_average_abs_max" for kind in kinds] + [
        "fake_quantize_range_abs_max"
    ]
    return [
        *[op(kind, {"X": x, "InScale": scale}, "Out _OutScale", is_test=True) for kind in kinds],
        op("moving_average_abs_max_scale", {"X": x}, "Out _OutScale", is_test=True),
    ]


def frozen_conv(x):
    """As post-training quantization leaves it: integers in, and both scales undone afterwards."""
    scale = weight(floats(4))
    levels = op(
        "fake_quantize_range_abs_max", {"X": x, "InScale": scale}, "Out _OutScale", is_test=True
    )
    y = nn.conv2d(levels, weight(integers(-127, 128, 3, 2, 2, 2, dtype="float32")))
    scales = [weight(uniform(1, 2, 3)), scale]
    return [
        op("fake_dequantize_max_abs", {"X": y, "Scale": scale}, max_range=9000.0),
        op("fake_channel_wise_dequantize_max_abs", {"X": y, "Scales": scales}, quant_bits=[8, 8]),
    ]


case(
    "ties",
    lambda x: [linear("quantize_linear", x, weight(floats(127)), rounding=r) for r in (0, 1)],
    TIES,
)
case(
    "channels",
    lambda x: [
        linear("quantize_linear", x, weight(uniform(1, 4, 3)), 1, bits, r)
        for bits in (8, 4)
        for r in (0, 1)
    ],
    normal(2, 3, 4),
)
case("sixteen_bits", lambda x: linear("quantize_linear", x, weight(floats(3)), bits=16), normal(8))
case(
    "pair",
    lambda x: linear(
        "dequantize_linear", linear("quantize_linear", x, weight(floats(3))), weight(floats(5))
    ),
    normal(9),
    only=LEGACY,
)
case(
    "weights",
    lambda x: (
        x
        @ linear(
            "dequantize_linear",
            weight(integers(-127, 128, 3, 2, dtype="float32")),
            weight(floats(1, 2)),
            1,
        )
    ),
    normal(2, 3),
    only=LEGACY,
)
case(
    "product",
    lambda x: (
        linear(
            "dequantize_linear", linear("quantize_linear", x, weight(floats(3))), weight(floats(3))
        )
        @ linear(
            "dequantize_linear",
            weight(integers(-127, 128, 3, 2, dtype="float32")),
            weight(floats(1, 2)),
            1,
        )
    ),
    normal(2, 3),
    only=LEGACY,
)
case("measured", measured, normal(9), normal(2, 3, 2))
case(
    "fluid_channels",
    lambda x: op("fake_channel_wise_quantize_abs_max", {"X": x}, "Out OutScale", bit_length=4),
    normal(2, 3, 2),
    only=FLUID,
)
case(
    "zero_channel",
    lambda x: op("fake_channel_wise_quantize_dequantize_abs_max", {"X": x}, "Out _OutScale"),
    floats([0, 0], [1, -2.2]),
    only=LEGACY,
)
case("calibrated", calibrated, TIES)
case("frozen_conv", frozen_conv, normal(1, 2, 3, 3), only=LEGACY)
case(
    "dequantize",
    lambda x, s, t: [
        ops.fake_dequantize_max_abs(x, t, 50.0),
        ops.fake_channel_wise_dequantize_max_abs(x, [s], [8], 1, 1),
    ],
    normal(2, 3),
    uniform(1, 2, 3),
    floats(2),
    only=PIR,
)


def weight_only(name, bits, architecture, group_size=None):
    """Paddle packs the weights, but only its GPU builds can even append the operator as usual."""
    highest = 2 ** (bits - 1) - 1
    levels = integers(-highest, highest + 1, 128, 32)
    levels[0] = highest  # Quantizing the levels then leaves them as they are.
    scales = 2.0 ** integers(-5, -2, *([128 // group_size] if group_size else []), 32)
    real = levels * (scales.repeat(group_size, 0) if group_size else scales)

    def build(x, bias):
        with fluid.dygraph.guard():
            half = paddle.to_tensor(levels, "float16")
            packed = paddle.nn.quant.weight_quantize(half, f"weight_only_int{bits}", architecture)[
                0
            ]
        inputs = {
            "x": x,
            "weight": weight(packed.numpy().astype("int32")).cast("int8"),
            "bias": bias,
            "weight_scale": weight(scales.astype("float32")).cast("float16"),
        }
        y = x.block.create_var(name="y", shape=[2, 32], dtype="float16")
        linear = x.block.desc.append_op()
        linear.set_type("weight_only_linear")
        for slot, variable in inputs.items():
            linear.set_input(slot, [variable.name])
        linear.set_output("out", [y.name])
        linear._set_attr("weight_dtype", f"int{bits}")
        linear._set_attr("arch", architecture)
        if group_size:
            linear._set_attr("group_size", group_size)
        x.block._sync_with_cpp()
        return y

    def reference(x, bias):
        y = x.cast("float32") @ weight(real.astype("float32")) + bias.cast("float32")
        return y.cast("float16")

    arrays = integers(-1, 2, 2, 128, dtype="float16"), integers(-4, 4, 32, dtype="float16")
    case(name, build, *arrays, only=LEGACY, reference=reference, clip_extra=False)


weight_only("weight_only_int8", 8, 80)
weight_only("weight_only_int4", 4, 80)
weight_only("weight_only_groups", 4, 80, 64)
weight_only("weight_only_int8_untiled", 8, 70)
weight_only("weight_only_int4_untiled", 4, 70)

import numpy as np

from .kit import (
    RELU,
    RELU6,
    Tensor,
    booleans,
    case,
    integers,
    levels,
    normal,
    op,
    positive,
    quantized,
)


def each(names, **options):
    """A model with one output for each of these operators."""
    return lambda *inputs: [op(name, *inputs, **options) for name in names.split()]


UNARY = "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOGISTIC NEG ROUND SIGN SIN SQUARE TANH"
CLAMPS = "RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1"
BINARY = "ADD SUB MUL DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM SQUARED_DIFFERENCE"
COMPARISONS = "EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL"
STABLE = "STABLEHLO_ADD STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_MINIMUM"

case("unary", each(f"{UNARY} {CLAMPS}"), normal(2, 5) * 4)
case("positive", each("LOG SQRT RSQRT"), positive(2, 5))
case("binary", each(BINARY), normal(2, 1, 4) * 3, normal(3, 4))
case("binary_integers", each(BINARY), integers(-20, 20, 2, 4), [3, -3, 7, -2])
case(
    "fused_activations",
    each("ADD SUB MUL DIV", fused_activation_function=RELU6),
    normal(9) * 5,
    normal(9),
)
case("comparisons", each(COMPARISONS, out="bool"), integers(0, 3, 3, 4), integers(0, 3, 4))
case("logical", each("LOGICAL_AND LOGICAL_OR STABLEHLO_AND"), booleans(9), booleans(9))
case("logical_not", each("LOGICAL_NOT"), booleans(5))
case("stablehlo", each(STABLE), normal(2, 3), normal(2, 3))
case("power", each("POW"), positive(2, 3), normal(3))
case("atan2", each("ATAN2"), [0.0, 0, 0, 1, -1, 2, -2, 1, -3], [0.0, 1, -1, 0, 0, -1, -1, 2, 2])
case("add_n", each("ADD_N"), normal(4), normal(4), normal(4))
case("leaky_relu", each("LEAKY_RELU", alpha=0.3), normal(7))
case("gelu_by_tanh", each("GELU", approximate=True), normal(7) * 2)
case("prelu", lambda x: op("PRELU", x, normal(1, 1, 3)), normal(1, 2, 2, 3))
case(
    "select_rows",
    lambda c, a, b: op("SELECT", c, a, b, out=a),
    [True, False, True],
    normal(3, 3),
    normal(3, 3),
)
case("select_broadcast", lambda c, a: op("SELECT_V2", c, a, 0.5, out=a), booleans(3), normal(3, 3))
case(
    "bucketize", each("BUCKETIZE", out="int32", boundaries=[-1.0, 0.0, 2.0]), [-2.0, -1, 0.5, 2, 3]
)
case("fake_quant", each("FAKE_QUANT", min=-1.1, max=2.3, num_bits=4), normal(12) * 2)
case(
    "casts",
    lambda x: [op("CAST", x, out=to) for to in ("bool", "int16", "int32", "int64", "float16")],
    [0.0, -2.7, 2.7, 300],
)
case(
    "casts_saturate",
    lambda x: [op("CAST", x, out=to) for to in ("uint8", "int16", "int32")],
    [-5.0, 300, 4e4, 3e9, -3e9],
)
case("bitwise", each("BITWISE_XOR STABLEHLO_AND"), integers(-99, 99, 6), integers(-99, 99, 6))
case(
    "shift_right", each("RIGHT_SHIFT"), np.int8([-128, -7, 7, 100, -1]), np.int8([3, 1, -2, 9, 20])
)
case("shift_left", each("STABLEHLO_SHIFT_LEFT"), np.int16([-3, 7, 300, 1]), np.int16([2, 0, 9, 15]))
case("bitcast_down", each("BITCAST", out="int16"), integers(-(2**31), 2**31, 3))
case("bitcast_up", each("BITCAST", out="int32"), integers(-128, 128, 3, 4, dtype="int8"))

case(
    "quantized_binary",
    each("ADD SUB MUL", out=quantized(0.04, -20), fused_activation_function=RELU),
    levels((2, 6), 0.02, 5),
    levels((6,), 0.03, -9),
)
case(
    "quantized_16_bits",
    each("ADD MUL", out=quantized(3e-4, dtype="int16")),
    levels((8,), 1e-4, dtype="int16"),
    levels((8,), 5e-5, dtype="int16"),
)
case(
    "quantized_logistic",
    each("LOGISTIC", out=quantized(1 / 256, 0, "uint8")),
    levels((12,), 0.05, 120, "uint8"),
)
case(
    "requantize",
    lambda x: [
        op("QUANTIZE", x, out=to)
        for to in (quantized(0.03, 100, "uint8"), quantized(1e-4, 0, "int16"))
    ],
    levels((9,), 0.02, -7),
)
case(
    "requantize_to_32_bits",
    each("QUANTIZE", out=quantized(1e-5, 0, "int32")),
    levels((9,), 1e-4, 0, "int16"),
)
case(
    "quantize_channels",
    each("QUANTIZE", out=quantized([0.01, 0.02, 0.04], [3, -5, 0], axis=1)),
    normal(2, 3, 2),
)
case("dequantize_channels", each("DEQUANTIZE", out="float32"), levels((2, 3), [0.1, 0.2], [3, -5]))
case(
    "packed_constants",
    lambda x: [
        op("ADD", x, op("DEQUANTIZE", weights, out="float32"))
        for weights in (levels((3, 3), 0.5, dtype="int4"), normal(3, 3).astype("float16"))
    ],
    normal(3, 3),
)
case(
    "half_precision",
    lambda x: op("CAST", op("RESHAPE", x, [-1]), out=Tensor("float32")),
    normal(2, 2).astype("float16"),
)

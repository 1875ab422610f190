"""The operators that onnxruntime's optimizers and quantizers write. See cases.py."""

import numpy as np
from cases import Narrow, case, integers, normal


def fused(name, body, *arrays, **constants):
    """An operator that is written as `MS.Gelu` is in the domain com.microsoft."""
    case("ort_" + name, body.replace("MS.", "com.microsoft."), *arrays, **constants)


def normals(*shapes, scale=1):
    return [normal(*shape) * scale for shape in shapes]


def unsigned(*shape):
    return integers(0, 256, *shape, dtype="uint8")


def signed(*shape):
    """Seven bits, since products of larger weights saturate on some processors."""
    return integers(-64, 64, *shape, dtype="int8")


# Float operators
fused("Gelu", "y = MS.Gelu(a) z = MS.QuickGelu(a)", normal(7))
fused("BiasGelu", "y = MS.BiasGelu(a, b) z = MS.FastGelu(a, b)", normal(2, 7), normal(7))
SKIP = normals((2, 3, 6), (2, 3, 6), [6], [6], [6])
fused("SkipLayerNormalization", "y, , , z = MS.SkipLayerNormalization(a, b, c, d, e)", *SKIP)
fused("SkipSimplified", "y = MS.SkipSimplifiedLayerNormalization(a, b, c, d)", *SKIP[:4])
fused("Simplified", "y = SimplifiedLayerNormalization(a, b)", SKIP[0], SKIP[2])
fused(
    "EmbedLayerNormalization",
    "y, z, w = MS.EmbedLayerNormalization(a, b, c, d, e, f, g, h)",
    *integers(0, 2, 2, 2, 3, dtype="int32"),
    *normals((5, 4), (6, 4), (2, 4), [4], [4]),
    np.int32([[1, 1, 0], [1, 1, 1]]),
)
fused(
    "FusedMatMul",
    "y = MS.FusedMatMul<alpha = 0.5, transA = 1, transBatchA = 1, transBatchB = 1>(a, b)",
    *normals((4, 2, 3), (4, 2, 5)),
)
fused(
    "FusedGemm",
    'y = MS.FusedGemm<transB = 1, activation = "LeakyRelu", activation_alpha = 0.2>(a, b, c)',
    *normals((2, 3), (4, 3), [4]),
)
fused(
    "FusedConv",
    """y = MS.FusedConv<pads = [1, 1, 1, 1], activation = "HardSigmoid",
                        activation_params = [0.05, 0.4]>(a, b, c, d)""",
    *normals((1, 2, 4, 4), (3, 2, 3, 3), [3], (1, 3, 4, 4), scale=0.5),
)

# Attention
PROJECTION = normals((2, 3, 8), (8, 24), [24], scale=0.3)
for name, mask in {
    "lengths": np.int32([2, 3]),
    "ends_and_starts": np.int32([3, 2, 1, 0]),
    "keys": np.int32([[1, 0, 1], [0, 1, 1]]),
}.items():
    fused("Attention_" + name, "y = MS.Attention<num_heads = 2>(a, b, c, d)", *PROJECTION, mask)
fused(
    "Attention_with_past",
    "y, z = MS.Attention<num_heads = 2, unidirectional = 1>(a, b, c, , d)",
    *PROJECTION,
    normal(2, 2, 2, 4, 4),
)
fused(
    "MultiHeadAttention",
    "y, z, w = MS.MultiHeadAttention<num_heads = 2>(a, b, c, d, , e, f, g)",
    *normals((2, 3, 8), (2, 3, 8), (2, 3, 8), [24], (1, 2, 3, 5), (2, 2, 2, 4), (2, 2, 2, 4)),
)
for name, count, past, last, settings in [
    ("prompt", 4, 0, [3], ""),
    ("next_token", 1, 4, [4, 2], ", softcap = 2.0"),
    ("long_cache", 1, 8, [4, 2], ", local_window_size = 2, rotary_interleaved = 1"),
]:
    batch = len(last)
    fused(
        "GroupQueryAttention_" + name,
        f"""y, z, w = MS.GroupQueryAttention<
            num_heads = 4, kv_num_heads = 2, do_rotary = 1{settings}
        >(a, b, c, d, e, f, total, g, h)""",
        *normals((batch, count, 64), (batch, count, 32), (batch, count, 32), scale=0.3),
        *normal(2, batch, 2, past, 16),
        np.int32(last),
        *normal(2, 8, 8) / 2,
        total=np.int32(max(last) + 1),
    )
fused(
    "RotaryEmbedding",
    "y = MS.RotaryEmbedding(a, b, c, d)",
    *(normal(2, 3, 8), np.int64([2]), *normal(2, 7, 2)),
)

# Integer operators
RANGES = {"s": 0.03, "o": np.uint8(120), "t": 0.07, "p": np.uint8(100)}
fused(
    "QDQ",
    "y = MS.QuantizeLinear(a, s, o) z = MS.DequantizeLinear(y, s, o)",
    normal(9),
    s=0.001,
    o=np.uint16(3000),
)
for op in "QLinearAdd", "QLinearMul":
    fused(op, f"y = MS.{op}(a, s, o, b, t, p, t, o)", unsigned(2, 5), unsigned(5), **RANGES)
for op, attributes in {
    "QLinearSigmoid": "",
    "QLinearLeakyRelu": "<alpha = 0.3>",
    "QLinearGlobalAveragePool": "<channels_last = 1>",
    "QLinearAveragePool": "<kernel_shape = [3, 3], pads = [1, 0, 0, 1]>",
}.items():
    fused(op, f"y = MS.{op}{attributes}(a, s, o, t, p)", unsigned(1, 3, 4, 4), **RANGES)
fused(
    "QLinearSoftmax",
    "y = MS.QLinearSoftmax<opset = 13>(a, s, o, t, p)",
    unsigned(2, 5),
    **RANGES | {"t": 1 / 256, "p": np.uint8(0)},
)
fused(
    "QLinearConcat",
    "y = MS.QLinearConcat<axis = 0>(t, o, a, s, o, b, t, p)",
    *unsigned(2, 2, 3),
    **RANGES,
)
fused(
    "QLinearWhere",
    "y = MS.QLinearWhere(c, a, s, o, b, t, p, t, o)",
    *unsigned(2, 6),
    normal(6) > 0,
    **RANGES,
)
fused(
    "QGemm",
    "y = MS.QGemm<transB = 1>(a, s, o, b, t, q, c)",
    *(unsigned(2, 5), signed(3, 5), integers(-99, 99, 3, dtype="int32")),
    s=0.03,
    o=np.uint8(120),
    t=[0.1, 0.2, 0.3],
    q=np.int8([0, 0, 0]),
)
fused(
    "DynamicQuantizeMatMul",
    "y = MS.DynamicQuantizeMatMul(a, b, t, q, c)",
    *(normal(2, 5), signed(5, 3), normal(3)),
    t=[0.1, 0.2, 0.3],
    q=np.int8([0, 3, -2]),
)
fused(
    "MatMulIntegerToFloat",
    "y = MS.MatMulIntegerToFloat(a, b, s, t, o, p)",
    *(unsigned(2, 5), unsigned(5, 3)),
    **RANGES,
)
fused(
    "QAttention",
    "y = MS.QAttention<num_heads = 2>(a, b, c, s, t, d, o)",
    *(unsigned(2, 3, 8), signed(8, 24), normal(24), np.int32([2, 3])),
    s=0.01,
    t=0.01,
    o=np.uint8(128),
)
fused(
    "DynamicQuantizeLSTM",
    """y, z, w = MS.DynamicQuantizeLSTM<hidden_size = 2, direction = "bidirectional">(
        a, b, c, d, , e, f, , s, o, s, o)""",
    *(normal(4, 1, 3), signed(2, 3, 8), signed(2, 2, 8), normal(2, 16)),
    *normal(2, 2, 1, 2),
    s=[0.01, 0.02],
    o=np.int8([0, 0]),
)
for bits, zeros in (4, ""), (4, ", o"), (8, ", o"), (2, ""):
    fused(
        f"MatMulNBits_{bits}{zeros and '_with_zeros'}",
        f"y = MS.MatMulNBits<K = 40, N = 3, bits = {bits}, block_size = 16>(a, k, s{zeros})",
        normal(2, 40),
        k=unsigned(3, 3, 2 * bits),
        s=abs(normal(3, 3)),
        **({"o": unsigned(3, -(-3 * bits // 8))} if zeros else {}),
    )
for name, table in {
    "bytes": unsigned(5, 16),
    "int4": Narrow("INT4", (5, 32), unsigned(80).tobytes()),
}.items():
    fused(
        "GatherBlockQuantized_" + name,
        "y = MS.GatherBlockQuantized<block_size = 16>(k, a, s)",
        integers(0, 5, 2, 3),
        k=table,
        s=abs(normal(5, 2)),
    )

"""Operators and types of ONNX's recent opsets. See cases.py."""

import itertools

import numpy as np
from cases import Narrow, case, integers, ints, normal

# Elementwise and along axes
case("Swish", "y = Swish<alpha = 0.5>(a)", normal(5), opset=24)
case("CumProd", "y = CumProd<exclusive = 1, reverse = 1>(a, i)", normal(2, 5), opset=26, i=1)
case("BitCast", "y = BitCast<to = 6>(a) z = BitCast<to = 1>(y)", normal(6), opset=26)
case("Det", "y = Det(a)", normal(2, 4, 4), opset=22)
case(
    "RMSNormalization",
    "y = RMSNormalization<axis = 1>(a, b)",
    normal(2, 3, 4),
    normal(3, 4),
    opset=23,
)

# Signals and images
case(
    "MelWeightMatrix",
    "m = MelWeightMatrix(bins, n, rate, low, high) y = MatMul(a, m)",
    normal(2, 17),
    bins=6,
    n=32,
    rate=8000,
    low=100.0,
    high=3900.0,
)
case(
    "TfIdfVectorizer",
    """y = TfIdfVectorizer<mode = "TFIDF", min_gram_length = 1, max_gram_length = 2,
        max_skip_count = 1, ngram_counts = [0, 2], ngram_indexes = [0, 1, 2, 3],
        pool_int64s = [1, 2, 1, 2, 0, 1], weights = [0.5, 1.0, 2.0, 3.0]>(a)""",
    integers(0, 3, 2, 9),
)
for padding, aligns in itertools.product(["zeros", "border", "reflection"], [0, 1]):
    sample = (
        f'y = GridSample<mode = "{{}}", padding_mode = "{padding}", align_corners = {aligns}>(a, b)'
    )
    image, grid = normal(2, 2, 4, 5), normal(2, 3, 3, 2) / 3
    case(f"GridSample_cubic_{padding}_{aligns}", sample.format("cubic"), image, grid, opset=22)
    image, grid = normal(1, 2, 3, 4, 3), normal(1, 2, 3, 2, 3) / 2
    case(f"GridSample_3d_{padding}_{aligns}", sample.format("linear"), image, grid, opset=22)
case(
    "DeformConv",
    """y = DeformConv<pads = [1, 0, 1, 0], strides = [2, 1], group = 2, offset_group = 2>(
        a, b, c, d, e)""",
    *(normal(*shape) for shape in [(2, 4, 5, 4), (4, 2, 3, 2), (2, 24, 3, 3), [4], (2, 12, 3, 3)]),
    opset=22,
)

# Attention
QKV = normal(2, 4, 3, 8), normal(2, 2, 3, 8), normal(2, 2, 3, 8)
case("Attention_causal", "y = Attention<is_causal = 1, softcap = 3.0>(a, b, c)", *QKV, opset=23)
case(
    "Attention_with_past",
    "y, z, w = Attention<scale = 0.2>(a, b, c, d, e, f)",
    *QKV,
    normal(3, 5) > -2,
    *normal(2, 2, 2, 2, 8),
    opset=23,
)
case(
    "Attention_of_rank_3",
    "y = Attention<q_num_heads = 2, kv_num_heads = 1>(a, b, c, d)",
    *(normal(*shape) for shape in [(2, 3, 8), (2, 5, 4), (2, 5, 6), (2, 1, 3, 5)]),
    opset=24,
)
for interleaved in 0, 1:
    case(
        f"RotaryEmbedding_{interleaved}",
        f"y = RotaryEmbedding<interleaved = {interleaved}, rotary_embedding_dim = 4>(a, b, c, d)",
        normal(2, 2, 3, 8),
        *normal(2, 7, 2),
        integers(0, 7, 2, 3),
        opset=23,
    )
case(
    "TensorScatter",
    'y = TensorScatter<mode = "circular">(a, b, c)',
    *(normal(2, 1, 4, 2), normal(2, 1, 2, 2), ints(1, 3)),
    opset=24,
)
case(
    "LinearAttention",
    "y, z = LinearAttention<q_num_heads = 4, kv_num_heads = 2>(a, b, c, d, e, f)",
    *(normal(*shape) / 4 for shape in [(2, 3, 8), (2, 3, 4), (2, 3, 6), (2, 2, 2, 3)]),
    -abs(normal(2, 3, 4)),
    abs(normal(2, 3, 2)) / 4,
    opset=27,
)
case(
    "CausalConvWithState",
    'y, z = CausalConvWithState<activation = "silu">(a, b, c, d)',
    *(normal(*shape) for shape in [(2, 3, 5), (3, 1, 4), [3], (2, 3, 3)]),
    opset=27,
)


# Narrow types
def narrow(element, bits, *shape, mask=255):
    """`mask` clears bits of each byte, so that no float is infinite or NaN."""
    size = -(-int(np.prod(shape)) * bits // 8)
    return Narrow(element, shape, (integers(0, 256, size, dtype="uint8") & mask).tobytes())


for element, bits in ("BFLOAT16", 16), ("FLOAT8E4M3FN", 8), ("FLOAT8E5M2", 8), ("INT4", 4):
    weights = narrow(element, bits, 3, 5, mask=0xBF)
    case("Cast_" + element, "v = Cast<to = 1>(k) y = Mul(a, v)", normal(3, 5), opset=21, k=weights)
for element, zeros in itertools.product(["INT4", "UINT4"], ["", ", o"]):
    case(
        f"MatMul_{element}_blocks{zeros and '_with_zeros'}",
        f"v = DequantizeLinear<axis = 0, block_size = 16>(k, s{zeros}) y = MatMul(a, v)",
        normal(2, 40),
        opset=21,
        k=narrow(element, 4, 40, 3),
        s=abs(normal(3, 3)),
        **({"o": narrow(element, 4, 3, 3)} if zeros else {}),
    )
case(
    "MatMul_INT4_columns",
    "v = DequantizeLinear(k, s) y = MatMul(a, v)",
    normal(2, 32),
    opset=21,
    k=narrow("INT4", 4, 32, 3),
    s=abs(normal(3)),
)
for element, bits in ("FLOAT8E4M3FN", 8), ("INT4", 4):
    case(
        "QDQ_" + element,
        "q = QuantizeLinear(a, s, o) y = DequantizeLinear(q, s, o)",
        normal(20),
        opset=21,
        s=0.3 if bits == 4 else 0.01,
        o=narrow(element, bits, mask=0),
    )

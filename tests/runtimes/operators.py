"""Each operator of ONNX that we write, in the forms that runtimes treat differently.

These cases are the evidence for the tables in mappings/targets/: with its target, each must match
in a runtime or be refused. Most have a batch of 1, so that they apply to ncnn too.

usage: python tests/runtimes/operators.py OUT_DIR
"""

import sys
from pathlib import Path

import kit
import numpy as np

random = np.random.RandomState(0)
SHAPES = {1: (6,), 2: (1, 6), 3: (1, 4, 6), 4: (1, 3, 5, 6), 5: (1, 2, 3, 5, 6)}


def normal(*shape):
    return random.standard_normal(shape).astype("float32")


def integers(low, high, *shape):
    return random.randint(low, high, shape).astype("int64")


def case(name, body, feed, **constants):
    feed = feed if isinstance(feed, dict) else {"x": feed}
    kit.case(name.lower(), body, feed, rtol=1e-3, **constants)


def elementwise():
    x = normal(1, 3, 4, 6)
    for op in [
        "Abs",
        "Asinh",
        "Atan",
        "Ceil",
        "Cos",
        "Cosh",
        "Erf",
        "Exp",
        "Floor",
        "Neg",
        "Relu",
        "Sigmoid",
        "Sign",
        "Sin",
        "Sinh",
    ]:
        case(op, f"y = {op}(x)", x * 3)
    for op in [
        "Softplus",
        "Softsign",
        "Tanh",
        "HardSwish",
        "Gelu",
        "Elu",
        "Selu",
        "HardSigmoid",
        "LeakyRelu",
    ]:
        case(op, f"y = {op}(x)", np.concatenate([x * 3, x * 60], 1))
    for op in ["Acos", "Asin", "Atanh", "Tan"]:
        case(op, f"y = {op}(x)", np.tanh(x) * np.float32(0.9))
    for op in ["Acosh", "Log", "Reciprocal", "Sqrt"]:
        case(op, f"y = {op}(x)", abs(x) + 1)
    for name, op in {
        "gelu_tanh": 'Gelu<approximate = "tanh">',
        "elu_alpha": "Elu<alpha = 0.5>",
        "selu_alpha": "Selu<alpha = 0.5, gamma = 2.0>",
        "hardsigmoid_alpha": "HardSigmoid<alpha = 0.4, beta = 0.3>",
        "leakyrelu_alpha": "LeakyRelu<alpha = 1.5>",
    }.items():
        case(name, f"y = {op}(x)", x * 3)
    case("round", "y = Round(x)", np.round(x * 4) / 2)
    case("sign_of_zero", "y = Sign(x)", np.round(x))
    case("clip", "y = Clip(x, a, b)", x, a=-0.5, b=0.3)
    case("clip_low", "y = Clip(x, a)", x, a=-0.5)
    case("clip_high", "y = Clip(x, , b)", x, b=0.3)
    case("clip_computed", "b = ReduceMean<keepdims = 0>(x) y = Clip(x, , b)", x)
    for name, shape in {"one": (1,), "channels": (3, 1, 1), "last": (6,), "all": (3, 4, 6)}.items():
        case(f"prelu_{name}", "y = PRelu(x, s)", x, s=normal(*shape))
    case("isnan", "l = Log(x) n = IsNaN(l) y = Where(n, x, l)", x)
    case("power_of_negative", "y = Pow(x, p)", x, p=3.0)
    case("power_of_constant", "y = Pow(p, x)", x, p=3.0)
    case("power", "a = Abs(x) y = Pow(a, x)", x)
    case("fmod", "y = Mod<fmod = 1>(x, d)", x * 3, d=-0.7)
    others = {"same": (1, 3, 4, 6), "channels": (1, 3, 1, 1), "rows": (1, 1, 4, 1), "last": (6,)}
    for op in ["Add", "Sub", "Mul", "Div", "Max", "Min"]:
        for name, shape in others.items():
            if op in ("Sub", "Max") or name == "channels":
                case(f"{op}_{name}", f"y = {op}(b, x)", {"x": x, "b": normal(*shape)})
                case(f"{op}_constant_{name}", f"y = {op}(b, x)", x, b=normal(*shape))
        case(f"{op}_scalar", f"y = {op}(x, b) z = {op}(b, x)", x, b=0.7)
    case("outer_sum", "y = Add(a, b)", {"a": normal(1, 4, 1), "b": normal(1, 1, 5)})
    case("constant_of_higher_rank", "y = Mul(x, c)", normal(1, 4), c=normal(1, 2, 3, 4))
    for rank, shape in SHAPES.items():
        case(f"scale_rank{rank}", "t = Tanh(x) y = Mul(t, c)", normal(*shape), c=normal(6))


def logic_and_integers():
    x, i = np.round(normal(1, 4, 6) * 2), integers(-9, 9, 1, 4, 6)
    for op in ["Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"]:
        body = f"m = {op}(x, c) y = Cast<to = 1>(m)"
        case(op, body, x, c=-1.0)
        case(f"{op}_integers", body, i, c=[-1])
    case("compare_vector", "m = Less(x, c) y = Where(m, x, c)", normal(50), c=[-0.31])
    case("boolean_output", "y = Less(x, c)", x, c=0.5)
    case("boolean_input", "y = Where(m, x, c)", {"m": x > 0, "x": x}, c=0.5)
    masks = "a = Less(x, p) b = Greater(x, q)"
    for op in ["And", "Or", "Xor"]:
        case(op, f"{masks} m = {op}(a, b) y = Where(m, x, p)", x, p=1.5, q=-1.5)
    case("not", "a = Less(x, p) m = Not(a) y = Cast<to = 1>(m)", x, p=0.5)
    constant_mask = "m = Cast<to = 9>(k)"
    k = integers(0, 2, 4, 6)
    case("where_constant_mask", f"{constant_mask} y = Where(m, x, p)", x, k=k, p=-1e9)
    case(
        "and_constant",
        f"{constant_mask} a = Less(x, p) b = And(a, m) y = Cast<to = 1>(b)",
        x,
        k=k,
        p=0.5,
    )
    case("where_infinity", "m = Less(x, p) d = Div(q, x) y = Where(m, x, d)", x, p=0.5, q=1.0)
    case(
        "where_broadcast",
        "m = Less(a, p) y = Where(m, x, a)",
        {"a": normal(1, 4, 1), "x": x},
        p=0.0,
    )
    case("equal_booleans", f"{masks} m = Equal(a, b) y = Cast<to = 1>(m)", x, p=1.5, q=-1.5)
    case("where_integers", "m = Less(x, p) y = Where(m, x, p)", i, p=2)
    case("truncate", "i = Cast<to = 7>(x) y = Cast<to = 1>(i)", normal(1, 9) * 3)
    case("cast_to_boolean", "i = Cast<to = 9>(x) y = Cast<to = 1>(i)", x / 4)
    case("integer_to_boolean", "i = Cast<to = 9>(x) y = Cast<to = 1>(i)", i)
    case("cast_to_byte", "i = Cast<to = 2>(x) y = Cast<to = 1>(i)", i * 50)
    case("cast_to_half", "i = Cast<to = 10>(x) y = Cast<to = 1>(i)", x * 1001 + 1)
    for op in ["Add", "Sub", "Mul", "Div", "Max", "Min", "Mod"]:
        case(f"{op}_integers", f"y = {op}(x, c)", i, c=-4)
    case("fmod_integers", "y = Mod<fmod = 1>(x, c)", i, c=4)
    case("pow_integers", "y = Pow(x, c)", i, c=3)
    for op in ["Abs", "Neg", "Sign"]:
        case(f"{op}_integers", f"y = {op}(x)", i)
    case("clip_integers", "y = Clip(x, a, b)", i, a=-2, b=3)
    case("bitwise_and", "y = BitwiseAnd(x, c)", i, c=5)
    case("large_integers", "a = Mul(x, c) y = Mod(a, d)", abs(i), c=2654435761, d=1000)
    case("matmul_integers", "y = MatMul(x, w)", i, w=integers(-5, 5, 6, 2))
    for dtype in "float64", "float16", "int32", "uint8", "int8":
        case(f"{dtype}_input", "f = Cast<to = 1>(x) y = Neg(f)", abs(x).astype(dtype))
    case("float64_arithmetic", "y = Mul(x, x)", x.astype("float64"))
    for name, zero in {"int8": np.int8(0), "uint8": np.uint8(120)}.items():
        pair = "q = QuantizeLinear(x, s, p) y = DequantizeLinear(q, s, p)"
        case(f"quantize_{name}", pair, normal(1, 3, 4, 4), s=0.01, p=zero)
    weights = integers(-127, 128, 4, 3, 3, 3).astype("int8")
    body = "d = DequantizeLinear<axis = 0>(w, s) y = Conv(x, d)"
    case("quantized_weights", body, normal(1, 3, 5, 5), w=weights, s=abs(normal(4)) / 99)
    # Without VNNI, int8 kernels add pairs of products in 16 bits, which these overflow.
    large = abs(normal(1, 8, 4, 4)) + 2
    quantize = "q = QuantizeLinear(x, s, p) a = DequantizeLinear(q, s, p)"
    for op, shape in {
        "Conv": (4, 8, 3, 3),
        "ConvTranspose": (8, 4, 2, 2),
        "MatMul": (4, 4),
    }.items():
        weights = integers(100, 128, *shape).astype("int8")
        body = f"{quantize} d = DequantizeLinear(w, s) y = {op}(a, d)"
        case(f"saturating_{op}", body, large, w=weights, s=1 / 32, p=np.int8(0))
    body = f"{quantize} t = Transpose<perm = [0, 1, 3, 2]>(a) y = MatMul(a, t)"
    case("saturating_activations", body, large, s=1 / 32, p=np.int8(0))


def layout():
    for rank, shape in SHAPES.items():
        x = normal(*shape)
        for axis in sorted({0, 1 % rank, rank - 1}):
            at = f"rank{rank}_axis{axis}"
            size = shape[axis]
            case(
                f"concat_{at}",
                f"n = Neg(x) y = Concat<axis = {axis}>(x, n, c)",
                x,
                c=normal(*shape),
            )
            case(f"unsqueeze_{at}", "u = Unsqueeze(x, a) y = Softmax(u)", x, a=[axis])
            case(f"pick_{at}", f"g = Gather<axis = {axis}>(x, i) y = Exp(g)", x, i=-1)
            case(f"gather_{at}", f"y = Gather<axis = {axis}>(x, i)", x, i=[size - 1, 0, -1])
            case(f"sum_{at}", "y = ReduceSum<keepdims = 0>(x, a)", x, a=[axis])
            case(f"mean_{at}", "y = ReduceMean(x, a)", x, a=[axis])
            case(f"softmax_{at}", f"y = Softmax<axis = {axis}>(x)", x)
            if size > 1:
                case(f"split_{at}", f"y, z = Split<axis = {axis}>(x, s)", x, s=[1, size - 1])
                case(f"slice_{at}", "y = Slice(x, s, e, a)", x, s=[1], e=[99], a=[axis])
    x = normal(1, 3, 5, 6)
    for name, (starts, ends, axes, steps) in {
        "two_axes": ([1, -4], [3, -1], [3, 2], [1, 1]),
        "strided": ([1], [2**63 - 1], [3], [2]),
        "strided_twice": ([0, 1], [5, 6], [2, 3], [2, 3]),
        "reversed": ([-1], [-(2**63) + 1], [2], [-1]),
        "backwards": ([4], [0], [3], [-2]),
    }.items():
        case(f"slice_{name}", "y = Slice(x, s, e, a, t)", x, s=starts, e=ends, a=axes, t=steps)
    case(
        "concat_input",
        "y = Concat<axis = 1>(c, x, c) n = Neg(y) z = Concat<axis = 1>(n, c)",
        x,
        c=x[:, :1] * 2,
    )
    case("split_first_axis", "y, z = Split(x, s)", normal(3, 3), s=[1, 2])
    case("slice_empty", "p = Slice(x, s, s, s) y = Concat<axis = 1>(p, x)", x, s=[1])
    for perm in [0, 2, 3, 1], [0, 3, 2, 1], [1, 0, 2, 3], [3, 2, 1, 0]:
        case(f"transpose_{''.join(map(str, perm))}", f"y = Transpose<perm = {perm}>(x)", x)
    shuffle = "r = Reshape(x, s) t = Transpose<perm = [0, 1, 4, 2, 5, 3]>(r) y = Reshape(t, e)"
    case("transpose_rank6", shuffle, normal(1, 8, 3, 5), s=[1, 2, 2, 2, 3, 5], e=[1, 2, 6, 10])
    case("reshape", "r = Reshape(x, s) y = Softmax(r)", x, s=[0, -1, 6])
    case(
        "flatten_all", "r = Reshape(x, s) t = Softmax(r) y = Reshape(t, e)", x, s=[-1], e=[1, 9, 10]
    )
    case("squeeze", "s = Squeeze(x, a) y = Softmax(s)", normal(1, 4, 1, 3), a=[2])
    case("expand", "y = Expand(x, s)", normal(1, 3, 1, 1), s=[1, 3, 4, 5])
    case("expand_rank", "y = Expand(x, s)", normal(1, 4), s=[1, 2, 3, 4])
    case("tile", "y = Tile(x, r)", x, r=[1, 2, 1, 3])
    case("tile_computed", "y = Tile(x, r)", {"x": x, "r": np.array([2, 2, 3, 2])})
    for mode in "constant", "reflect", "edge", "wrap":
        pad = f'y = Pad<mode = "{mode}">(x, p, v)'
        case(f"pad_{mode}", pad, x, p=[0, 0, 1, 2, 0, 0, 3, 0], v=0.5)
        case(f"pad_{mode}_channels", pad, x, p=[0, 1, 0, 0, 0, 2, 0, 0], v=0.5)
        case(f"pad_{mode}_rank3", pad, x[0, :1], p=[0, 0, 2, 0, 0, 1], v=0.5)
    case(
        "pad_computed_value", "v = ReduceMax<keepdims = 0>(x) y = Pad(x, p, v)", x, p=[0] * 7 + [2]
    )
    case("pad_rank2", "y = Pad(x, p)", normal(1, 4), p=[0, 2, 0, 1])
    case("pad_rank5", "y = Pad(x, p)", normal(*SHAPES[5]), p=[0, 0, 1, 0, 2, 0, 0, 1, 1, 0])
    case("pad_negative", "y = Pad(x, p)", x, p=[0, 0, -1, 2, 0, 0, 1, -2])
    case("pad_integers", "y = Pad(x, p, v)", integers(0, 9, 1, 4), p=[0, 2, 0, 1], v=7)
    case(
        "batch_of_3",
        "t = Transpose<perm = [1, 0, 2]>(x) s = Softmax<axis = 0>(t) "
        "y = Transpose<perm = [1, 2, 0]>(s)",
        normal(3, 4, 5),
    )
    case("across_the_batch", "y = Softmax<axis = 0>(x)", normal(3, 4))
    case("input_as_output", "y = Identity(x) z = Neg(x)", x)
    case("constant_output", "y = Neg(x) z = Neg(c)", x, c=normal(1, 3))
    case("equal_outputs", "y = Neg(x) z = Neg(x)", x)
    case("unused_input", "y = Neg(x)", {"u": normal(1, 2), "x": x})


def indexing():
    x, table = normal(1, 5, 6), normal(9, 4)
    case("embedding", "y = Gather(t, x)", integers(0, 9, 1, 5), t=table)
    case("embedding_negative", "y = Gather(t, x)", integers(-9, 9, 1, 7), t=table)
    case("gather_computed", "y = Gather<axis = 1>(x, i)", {"x": x, "i": integers(-5, 5, 1, 3)})
    case("gather_matrix", "y = Gather<axis = 2>(x, i)", x, i=integers(0, 6, 2, 3))
    for axis in 1, 2:
        i = integers(-5, 5, 1, 4, 3)
        case(
            f"gather_elements_{axis}", f"y = GatherElements<axis = {axis}>(x, i)", {"x": x, "i": i}
        )
    case(
        "gather_elements_constant",
        "y = GatherElements<axis = 2>(x, i)",
        x,
        i=integers(0, 6, 1, 5, 2),
    )
    rows = np.array([[[0, 3], [0, -1], [0, 1]]])
    case("gather_nd", "y = GatherND(x, i)", {"x": x, "i": rows})
    for reduction in "none", "add", "mul", "max":
        at = rows if reduction == "none" else rows * [1, 0]
        body = f'y = ScatterND<reduction = "{reduction}">(x, i, u)'
        case(f"scatter_nd_{reduction}", body, {"x": x, "i": at, "u": normal(1, 3, 6)})
        at = np.array([[[4, -1], [2, 0]]]) * (reduction == "none")
        body = f'y = ScatterElements<axis = 2, reduction = "{reduction}">(x, i, u)'
        case(f"scatter_elements_{reduction}", body, {"x": x, "i": at, "u": normal(1, 2, 2)})
    select = "m = Greater(v, t) n = NonZero(m) i = Squeeze(n, a) g = Gather(v, i)"
    for name, threshold in ("some", 0.0), ("none", 9.0):
        flat = f"v = Reshape(x, s) {select}"
        case(f"select_{name}", f"{flat} y = Exp(g)", x, s=[-1], t=threshold, a=[0])
        body = f"{flat} c = Concat<axis = 0>(g, v) y = Softmax(c)"
        case(f"select_{name}_and_join", body, x, s=[-1], t=threshold, a=[0])
    case("unique", "y = Unique(x)", integers(0, 4, 9))
    count = "n = ReduceMax<keepdims = 0>(x) r = Range(a, n, b) y = Cast<to = 1>(r)"
    case("range_computed", count, integers(3, 9, 1, 4), a=0, b=2)
    body = "n = ReduceMax<keepdims = 0>(i, a) y = Slice(x, s, n, a)"
    case("slice_computed", body, {"x": x, "i": integers(1, 4, 1, 2)}, s=[0], a=[1])


def along_axes():
    biased = "s = ReduceSum<keepdims = 0>(x, i) y = Add(s, b)"
    case("sum_of_last_axis_with_bias", biased, normal(2, 4, 5), i=[2], b=normal(4))
    x, ties = normal(1, 3, 5, 6), np.round(normal(1, 5, 40))
    for op in ["ReduceMax", "ReduceMin", "ReduceMean", "ReduceProd", "ReduceSum"]:
        case(f"{op}_plane", f"y = {op}(x, a)", x - 2, a=[2, 3])
        case(f"{op}_apart", f"y = {op}<keepdims = 0>(x, a)", x - 2, a=[1, -1])
        case(f"{op}_all", f"y = {op}(x)", x[:, :1, :2])
        case(f"{op}_integers", f"y = {op}(x, a)", integers(-5, 5, 1, 4, 3), a=[2])
    for axis in 1, 2:
        for op in "ArgMax", "ArgMin":
            case(f"{op}_{axis}", f"y = {op}<axis = {axis}, keepdims = {axis - 1}>(x)", ties)
        case(f"log_softmax_{axis}", f"y = LogSoftmax<axis = {axis}>(x)", ties * 60)
        for name, order in ("largest", 1), ("smallest", 0):
            body = f"y, z = TopK<axis = {axis}, largest = {order}>(x, k)"
            case(f"top_k_{name}_{axis}", body, normal(1, 5, 40), k=[3])
        case(f"top_k_ties_{axis}", f"y, z = TopK<axis = {axis}>(x, k)", ties, k=[axis * 9 - 5])
    case("top_k_all", "y, z = TopK(x, k)", normal(1, 6), k=[6])
    case("top_k_integers", "y, z = TopK(x, k)", random.permutation(9)[None] - 4, k=[4])
    case("argmax_integers", "y = ArgMax<axis = 1>(x)", integers(-5, 5, 1, 9))
    case(
        "argmax_as_index",
        "i = ArgMax<axis = 2, keepdims = 0>(x) y = Gather(t, i)",
        ties,
        t=normal(40, 2),
    )
    for name, form in {
        "": "",
        "_exclusive": "<exclusive = 1>",
        "_reverse": "<reverse = 1>",
    }.items():
        case(f"cumsum{name}", f"y = CumSum{form}(x, a)", x, a=2)
    case("cumsum_integers", "y = CumSum(x, a)", integers(-5, 5, 1, 9), a=1)


def layers():
    x = normal(1, 4, 7, 8)
    for name, (form, shape) in {
        "plain": ("pads = [1, 1, 1, 1]", (6, 4, 3, 3)),
        "uneven": ("pads = [0, 2, 1, 0], strides = [2, 1]", (6, 4, 3, 2)),
        "dilated": ("dilations = [2, 3], pads = [2, 2, 2, 2]", (6, 4, 3, 3)),
        "grouped": ("group = 2", (6, 2, 3, 3)),
        "depthwise": ("group = 4, pads = [0, 0, 1, 1], strides = [2, 2]", (8, 1, 3, 3)),
        "same_upper": ('auto_pad = "SAME_UPPER", strides = [2, 2]', (6, 4, 3, 3)),
        "same_lower": ('auto_pad = "SAME_LOWER", strides = [2, 2]', (6, 4, 3, 3)),
        "1d": ("pads = [2, 1], strides = [2], dilations = [2]", (6, 4, 3)),
        "3d": ("pads = [1, 0, 1, 0, 1, 1]", (3, 4, 2, 3, 3)),
    }.items():
        image = normal(1, 4, *(5, 7, 8)[5 - len(shape) :])
        case(
            f"conv_{name}",
            f"y = Conv<{form}>(x, w, b)",
            image,
            w=normal(*shape),
            b=normal(shape[0]),
        )
    case("conv_computed_filter", "y = Conv(x, w)", {"x": x, "w": normal(1, 4, 3, 3)})
    case(
        "conv_computed_bias",
        "b = ReduceMean<keepdims = 0>(x, a) y = Conv(x, w, b)",
        x,
        a=[0, 2, 3],
        w=normal(4, 4, 1, 1),
    )
    for name, (form, shape) in {
        "plain": ("strides = [2, 2], pads = [1, 1, 1, 1]", (4, 3, 4, 4)),
        "uneven": ("strides = [2, 3], pads = [0, 2, 1, 0], output_padding = [1, 2]", (4, 3, 3, 3)),
        "dilated": ("dilations = [2, 2], strides = [2, 2]", (4, 3, 3, 3)),
        "grouped": ("group = 2, strides = [2, 2]", (4, 3, 2, 2)),
        "depthwise": ("group = 4, strides = [2, 2]", (4, 1, 3, 3)),
        "1d": ("strides = [3], pads = [1, 2]", (4, 3, 5)),
        "3d": ("strides = [2, 1, 2]", (4, 2, 2, 2, 3)),
    }.items():
        image = normal(1, 4, *(3, 5, 6)[5 - len(shape) :])
        case(f"deconv_{name}", f"y = ConvTranspose<{form}>(x, w)", image, w=normal(*shape))
    case(
        "deconv_computed_filter",
        "y = ConvTranspose(x, w)",
        {"x": x[:, :1], "w": normal(1, 2, 3, 3)},
    )
    for op, extra in (
        ("MaxPool", ""),
        ("AveragePool", ""),
        ("AveragePool", ", count_include_pad = 1"),
    ):
        for name, (form, rank) in {
            "plain": ("kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]", 2),
            "uneven": ("kernel_shape = [3, 2], strides = [2, 1], pads = [0, 1, 2, 0]", 2),
            "wide": ("kernel_shape = [3, 3], pads = [2, 2, 2, 2]", 2),
            "ceil": ("kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1", 2),
            "same": ('kernel_shape = [2, 3], strides = [2, 2], auto_pad = "SAME_UPPER"', 2),
            "1d": ("kernel_shape = [3], strides = [2], pads = [1, 1]", 1),
            "3d": ("kernel_shape = [2, 3, 3], pads = [0, 1, 1, 0, 1, 1]", 3),
        }.items():
            image = normal(1, 4, *(5, 7, 8)[3 - rank :]) - 1
            case(f"{op}_{name}{'_padded' * bool(extra)}", f"y = {op}<{form}{extra}>(x)", image)
    for rank in 2, 3, 4, 5:
        image = normal(*SHAPES[rank])
        a, b, last = abs(normal(image.shape[1])), normal(image.shape[1]), normal(6)
        case(f"batch_norm_rank{rank}", "y = BatchNormalization(x, b, a, b, a)", image, a=a, b=b)
        case(f"layer_norm_rank{rank}", "y = LayerNormalization(x, a, a)", image, a=last)
        if rank > 2:
            case(f"global_average_rank{rank}", "y = GlobalAveragePool(x)", image)
            case(f"global_max_rank{rank}", "y = GlobalMaxPool(x)", image)
            case(f"instance_norm_rank{rank}", "y = InstanceNormalization(x, a, b)", image, a=a, b=b)
    case("layer_norm_planes", "y = LayerNormalization<axis = 2>(x, a)", x, a=normal(7, 8))
    case("layer_norm_computed", "y = LayerNormalization(x, a)", {"x": x, "a": normal(1, 8)})
    case("lrn", "y = LRN<size = 3, alpha = 0.5, bias = 1.5, beta = 0.6>(x)", x)
    for name, (a, b) in {
        "matrices": ((1, 5), (5, 3)),
        "tokens": ((1, 4, 5), (5, 3)),
        "rank4": ((1, 2, 4, 5), (5, 3)),
        "batched": ((1, 2, 4, 5), (1, 2, 5, 3)),
        "broadcast": ((1, 2, 4, 5), (1, 1, 5, 3)),
        "rank3": ((1, 4, 5), (1, 5, 3)),
        "vector": ((1, 4, 5), (5,)),
    }.items():
        case(f"matmul_{name}", "y = MatMul(a, b)", {"a": normal(*a), "b": normal(*b)})
        body = "m = MatMul(x, w) y = Add(m, b)"
        case(f"linear_{name}", body, normal(*a), w=normal(*b), b=normal(3 if len(b) > 1 else 1))
    attention = "s = MatMul(q, k) p = Softmax(s) y = MatMul(p, v)"
    steps = [
        {"q": normal(1, 2, 1, 8), "k": normal(1, 2, 8, n), "v": normal(1, 2, n, 8)}
        for n in (1, 15, 16, 17)
    ]
    kit.case("attention_with_a_growing_cache", attention, *steps, rtol=1e-3)
    case("matmul_constant_first", "y = MatMul(w, x)", normal(1, 2, 5, 3), w=normal(4, 5))


def biases():
    for shape in (), (5,), (4, 1), (4, 5), (1, 1, 5), (1, 4, 5):
        name = "matmul_bias_" + "x".join(map(str, shape))
        body = "p = MatMul(x, w) y = Add(p, b)"
        case(name, body, normal(1, 4, 6), w=normal(6, 5), b=normal(*shape))


def recurrent():
    def layer(name, op, gates, form, lengths=False, state=False, peepholes=False, batch=1):
        directions, size = 1 + ("bidirectional" in form), 3
        constants = {
            "w": normal(directions, gates * size, 4),
            "r": normal(directions, gates * size, size) / 2,
            "b": normal(directions, 2 * gates * size),
        }
        feed, operands = {"x": normal(batch, 5, 4)}, ["t", "w", "r", "b", "", "", "", ""]
        body = "t = Transpose<perm = [1, 0, 2]>(x)"
        if lengths:
            feed["n"], operands[4] = np.array([3, 5, 1][:batch], "int32"), "n"
        if state:
            feed["s"], operands[5] = normal(batch, directions, size), "h0"
            body += " h0 = Transpose<perm = [1, 0, 2]>(s)"
        if peepholes:
            constants["p"], operands[7] = normal(directions, 3 * size), "p"
        last = "c" if op == "LSTM" and (state or lengths) else "h"
        body += f"""
            a, h{", c" * (op == "LSTM")} = {op}<hidden_size = {size}{form}>(
                {", ".join(operands).rstrip(", ")})
            y = Transpose<perm = [2, 0, 1, 3]>(a) z = Transpose<perm = [1, 0, 2]>({last})"""
        case(f"{op}_{name}", body, feed, **constants)

    for op, gates, form in ("RNN", 1, ""), ("GRU", 3, ", linear_before_reset = 1"), ("LSTM", 4, ""):
        both = form + ', direction = "bidirectional"'
        layer("forward", op, gates, form)
        layer("reverse", op, gates, form + ', direction = "reverse"')
        layer("bidirectional", op, gates, both, batch=2)
        layer("state", op, gates, both, state=True)
        layer("lengths", op, gates, both, lengths=True, batch=3)
    layer("reset_first", "GRU", 3, "")
    layer("peepholes", "LSTM", 4, "", peepholes=True)
    layer("activations", "LSTM", 4, ', activations = ["Sigmoid", "Relu", "Tanh"]')
    layer("relu", "RNN", 1, ', activations = ["Relu"]')


def images():
    x = normal(1, 2, 5, 6)
    for mode in "nearest", "linear", "cubic":
        for coordinates in "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric":
            form = f'mode = "{mode}", coordinate_transformation_mode = "{coordinates}"'
            for rounding in ["floor", "round_prefer_floor", "round_prefer_ceil"][
                : 3 if mode == "nearest" else 1
            ]:
                name = f"resize_{mode}_{coordinates}{f'_{rounding}' * (mode == 'nearest')}"
                op = f'Resize<{form}, nearest_mode = "{rounding}">'
                body = f"y = {op}(x, , s) z = {op}(x, , , t)"
                case(name, body, x, s=[1.0, 1, 2, 2], t=[1, 2, 3, 14])
    linear = 'Resize<mode = "linear">'
    case("resize_fractional_scale", f"y = {linear}(x, , s)", x, s=[1, 1, 1.5, 0.7])
    case("resize_to_one", f"y = {linear}(x, , , t)", x, t=[1, 2, 1, 1])
    case("resize_1d", f"y = {linear}(x, , , t)", x[0, :1], t=[1, 5, 13])
    case("resize_3d", f"y = {linear}(x, , , t)", x[None], t=[1, 1, 3, 7, 9])
    case("resize_channels_last", f"y = {linear}(x, , , t)", x, t=[1, 4, 9, 6])
    for mode in "linear", "nearest":
        for padding in "zeros", "border", "reflection":
            form = f'GridSample<mode = "{mode}", padding_mode = "{padding}", align_corners ='
            body = f"y = {form} 0>(x, g) z = {form} 1>(x, g)"
            case(f"grid_sample_{mode}_{padding}", body, {"x": x, "g": normal(1, 4, 3, 2)})
    corners = abs(normal(4, 2, 2)).cumsum(1).reshape(4, 4) * np.float32([[1], [4], [2], [5]])
    for coordinates in "half_pixel", "output_half_pixel":
        for samples in 0, 2:
            body = f"""y = RoiAlign<coordinate_transformation_mode = "{coordinates}",
                output_height = 2, output_width = 3, sampling_ratio = {samples},
                spatial_scale = 0.8>(x, r, i)"""
            feed = {"x": normal(2, 2, 9, 9), "r": corners, "i": np.array([1, 0, 0, 1])}
            case(f"roi_align_{coordinates}_{samples}", body, feed)
    boxes = abs(normal(2, 12, 2, 2)).cumsum(2).reshape(2, 12, 4)
    case(
        "nms_negative_scores",
        "y = NonMaxSuppression(b, s, k, u)",
        {"b": boxes[:1], "s": -abs(normal(1, 1, 12))},
        k=[2],
        u=[0.1],
    )
    for name, threshold in ("some", 0.2), ("none", 9.0):
        feed = {"b": boxes, "s": abs(normal(2, 2, 12))}
        case(
            f"nms_{name}",
            "y = NonMaxSuppression(b, s, k, u, t)",
            feed,
            k=[9],
            u=[0.1],
            t=[threshold],
        )


def control_flow():
    x = normal(1, 4)
    branch = """s = ReduceSum<keepdims = 0>(x) c = Greater(s, t)
        y = If<then_branch = a () => (float[] p) { p = Neg(x) },
               else_branch = b () => (float[] q) { q = Exp(x) }>(c)"""
    case("if_then", branch, x, t=-99.0)
    case("if_else", branch, x, t=99.0)
    head = "body = b (int64 i, bool c, float[] s) => (bool d, float[] t, float[] u)"
    yes = "k = Greater(n, zero)"
    for name, count in (
        ("constant", "n = Identity(three)"),
        ("computed", "n = ArgMax<keepdims = 0>(r)"),
    ):
        setup, r = f"r = Reshape(x, flat) {count} {yes}", np.float32([[1, 2, 3, 9]])
        constants = {"three": 3, "zero": 0, "flat": [-1]}
        body = (
            f"{setup} y, z = Loop<{head} {{ d = Identity(c) t = Add(s, x) u = Neg(t) }}>(n, k, x)"
        )
        case(f"loop_{name}", body, r, **constants)
        grow = "d = Identity(c) t = Concat<axis = 1>(s, x) u = ReduceSum(t)"
        for start, end in ("empty", [0]), ("full", [4]):
            body = (
                f"{setup} e = Slice(x, begin, end, one) y, z = Loop<{head} {{ {grow} }}>(n, k, e)"
            )
            case(
                f"loop_{name}_grows_from_{start}", body, r, begin=[0], end=end, one=[1], **constants
            )
        body = f"""{setup} e = SequenceEmpty()
            l = Loop<body = b (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {{
                d = Identity(c) f = Cast<to = 1>(i) v = Add(x, f)
                t = SequenceInsert(s, v, zero) }}>(n, k, e)
            m = SequenceErase(l) y = ConcatFromSequence<axis = 1>(m) z = SequenceAt(l, zero)"""
        case(f"sequence_{name}", body, r, **constants)
    counts = [{"x": x, "n": np.array(n)} for n in (3, 0, 2, -1)]
    grow = "d = Identity(c) t = Concat<axis = 1>(s, x) u = ReduceSum(t)"
    body = (
        f"k = Equal(n, n) y, w = Loop<{head} {{ {grow} }}>(n, k, x) z = ReduceSum<keepdims = 0>(w)"
    )
    kit.case("loop_that_runs_only_sometimes", body, *counts, rtol=1e-3)
    test = "t = Add(s, s) m = ReduceMax<keepdims = 0>(t) d = Less(m, limit) u = Neg(t)"
    for name, limit in ("runs", 50.0), ("never_runs", -50.0):
        body = f"""a = ReduceMax<keepdims = 0>(x) k = Less(a, limit)
            y, w = Loop<{head} {{ {test} }}>(most, k, x)"""
        case(f"while_{name}", body, abs(x), limit=limit, most=2**63 - 1)


if __name__ == "__main__":
    for family in (
        elementwise,
        logic_and_integers,
        layout,
        indexing,
        along_axes,
        layers,
        recurrent,
        images,
        control_flow,
        biases,
    ):
        family()
    kit.write_cases(Path(sys.argv[1]))

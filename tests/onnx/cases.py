"""Operators that our own writer never uses, in ONNX's text syntax. record.py runs them."""

import itertools
import zlib
from collections import namedtuple

import numpy as np

Case = namedtuple("Case", "name body arrays opset functions weights")
# An initializer of a type that NumPy lacks. `element` is its name in ONNX's TensorProto.
Narrow = namedtuple("Narrow", "element shape data")
CASES = []
random = np.random.RandomState(0)


def case(name, body, *arrays, opset=19, functions="", **constants):
    """Each of `constants` becomes a Constant node or an initializer under its keyword."""
    weights = {key: constants.pop(key) for key, x in [*constants.items()] if isinstance(x, Narrow)}
    nodes = "".join(f"{key} = Constant<value = {literal(x)}>()\n" for key, x in constants.items())
    CASES.append(Case(name, nodes + body, arrays, opset, functions, weights))
    random.seed(zlib.crc32(name.encode()))  # So a new case changes only the next one's data.


def literal(value):
    array = np.asarray(value)
    element = {"float64": "float", "float32": "float"}.get(array.dtype.name, array.dtype.name)
    shape = str(list(array.shape)) if array.ndim else ""
    return f"{element}{shape} {{{', '.join(f'{x}' for x in array.ravel())}}}"


def normal(*shape):
    return np.asarray(random.standard_normal(shape) * 2, "float32")


def integers(low, high, *shape, dtype="int64"):
    return np.asarray(random.randint(low, high, shape), dtype)


def ints(*values):
    return np.array(values, "int64")


# Elementwise
for op in "Max", "Min", "Sum", "Mean":
    case(op, f"y = {op}(a, b, c) z = {op}(a)", normal(2, 3), normal(3), normal(2, 1))
for op in "Celu<alpha = 2.0>", "Mish", "Shrink<lambd = 1.0, bias = 0.5>", "ThresholdedRelu":
    case(op.partition("<")[0], f"y = {op}(a)", normal(9))
case("IsInf", "y = IsInf(a) z = IsInf<detect_negative = 0>(a)", np.float32([1, np.inf, -np.inf]))
case("Pow", "y = Pow(a, b)", normal(3), ints(1, 2, 3))
case("CastLike", "y = CastLike(a, b)", normal(3), ints(1))
case("BitwiseNot", "y = BitwiseNot(a)", integers(0, 256, 4, dtype="uint8"))
for side in "LEFT", "RIGHT":
    shifts = np.uint8([0, 1, 4, 7])
    case("BitShift_" + side, f'y = BitShift<direction = "{side}">(a, b)', shifts * 30 + 3, shifts)
case("Dropout", "y, z = Dropout(a, ratio)", normal(3), ratio=0.5)
case("Dropout_7", "y = Dropout<ratio = 0.5>(a)", normal(3), opset=7)
case("RandomUniform", "r = RandomUniform<low = 2.1, high = 2.9, shape = [3]>() y = Floor(r)")
case("RandomUniformLike", "r = RandomUniformLike<low = 2.1, high = 2.9>(a) y = Floor(r)", normal(2))
case("RandomNormal", "r = RandomNormal<mean = 4.0, scale = 0.01, shape = [3]>() y = Round(r)")
case("RandomNormalLike", "r = RandomNormalLike<scale = 0.01, dtype = 1>(a) y = Round(r)", ints(1))

# Quantization and matmuls
QDQ = "y = QuantizeLinear{0}(a, s, o) z = DequantizeLinear{0}(y, s, o)"
case("QDQ_axis", QDQ.format("<axis = 0>"), normal(2, 3), s=[0.01, 0.3], o=np.int8([3, -9]))
case("QDQ_16_bits", QDQ.format(""), normal(9), opset=21, s=0.0001, o=np.int16(7))
case(
    "QDQ_blocks",
    QDQ.format("<axis = 1, block_size = 2>"),
    normal(2, 3),
    opset=21,
    s=[[0.1, 0.2], [0.3, 0.01]],
    o=np.uint8([[100, 50], [9, 128]]),
)
case("DynamicQuantizeLinear", "y, z, w = DynamicQuantizeLinear(a)", normal(3, 4))
case("DynamicQuantizeLinear_zeros", "y, z, w = DynamicQuantizeLinear(a)", normal(3) * 0)
BYTES = integers(0, 256, 2, 3, dtype="uint8"), integers(0, 256, 3, 4, dtype="uint8")
case("MatMulInteger", "y = MatMulInteger(a, b, p, q)", *BYTES, p=np.uint8(9), q=np.uint8(range(4)))
case(
    "QLinearMatMul",
    "y = QLinearMatMul(a, s, o, b, s, o, t, o)",
    *BYTES,
    s=0.1,
    t=0.7,
    o=np.uint8(99),
)
PLANES = integers(0, 256, 1, 1, 5, 4, dtype="uint8"), integers(0, 256, 2, 1, 2, 3, dtype="uint8")
case("ConvInteger", 'y = ConvInteger<auto_pad = "SAME_LOWER">(a, b, o)', *PLANES, o=np.uint8(9))
case(
    "QLinearConv", "y = QLinearConv(a, s, o, b, s, o, t, o)", *PLANES, s=0.1, t=1.7, o=np.uint8(99)
)
case(
    "Gemm",
    "y = Gemm<alpha = 2.0, beta = 0.5, transA = 1>(a, b, c)",
    normal(3, 2),
    normal(3, 4),
    normal(4),
)
case("Einsum", 'y = Einsum<equation = "bij, kj -> bki">(a, b)', normal(2, 3, 4), normal(5, 4))

# Signals
case("DFT", "y = DFT<axis = 1, onesided = 1>(a, n)", normal(2, 5, 1), n=7)
case("DFT_inverse", "y = DFT<inverse = 1>(a, , axis)", normal(2, 6, 3, 2), opset=20, axis=-3)
case("STFT", "y = STFT(a, step, b)", normal(2, 13, 1), normal(4), step=3)
for op in "BlackmanWindow", "HammingWindow", "HannWindow":
    case(op, f"y = {op}(n) z = {op}<periodic = 0>(n)", n=7)

# Layout. An operator's axes come as a constant, and as an input.
case("Constant", "y = Constant<value_floats = [1.5, 2.0]>() z = Constant<value_int = 3>()")
case("ConstantOfShape", "y = ConstantOfShape<value = int32[1] {7}>(a)", ints(2, 3))
case("Shape", "y = Shape<start = -2>(a) z = Shape<end = 1>(a) w = Size(a)", normal(2, 3, 4))
case(
    "Reshape",
    "r = Reshape(a, s) y = Flatten<axis = 0>(r) z = Transpose(r)",
    normal(2, 6),
    s=[0, -1, 2],
)
case("Squeeze", "y = Squeeze(a, b) z = Squeeze(a, s)", normal(1, 2, 1, 3, 1), ints(-1, 0), s=[2])
case("Unsqueeze", "y = Unsqueeze(a, b) z = Unsqueeze(a, s)", normal(2, 3), ints(-1, 1), s=[0])
case(
    "Slice",
    "y = Slice(a, s, t, b, k) z = Slice(a, s, t)",
    normal(3, 4, 5),
    ints(-1, 0),
    s=[2, 1],
    t=[0, 9],
    k=[-1, 1],
)
case(
    "Pad",
    "y = Pad(a, p, , b) z = Pad(a, p, v, axes)",
    normal(2, 3),
    ints(-1),
    p=[1, 2],
    v=0.5,
    axes=[0],
)
case("Pad_wrap", 'y = Pad<mode = "wrap">(a, p)', normal(2, 3), p=[0, 2, 0, 1])
case("CenterCropPad", "y = CenterCropPad<axes = [-1, 0]>(a, b)", normal(2, 3, 6), ints(3, 5))
case("Split", "y, z, w = Split<num_outputs = 3, axis = -1>(a)", normal(2, 7))
for mode in "DCR", "CRD":
    case(
        "DepthToSpace_" + mode,
        f'y = DepthToSpace<blocksize = 2, mode = "{mode}">(a)',
        normal(1, 8, 2, 3),
    )
case("SpaceToDepth", "y = SpaceToDepth<blocksize = 2>(a)", normal(1, 2, 4, 6))
case("Trilu", "y = Trilu(a) z = Trilu<upper = 0>(a, k)", normal(2, 3, 4), k=-1)
case("EyeLike", "y = EyeLike<k = 1, dtype = 7>(a)", normal(3, 4))
case("OneHot", "y = OneHot<axis = 0>(a, n, v)", ints(0, -1, 5, 2), n=3, v=[0.5, 2.0])
case("Compress", "y = Compress<axis = 1>(a, b) z = Compress(a, b)", normal(2, 3), ints(1, 0, 1) > 0)
case("GatherND", "y = GatherND<batch_dims = 1>(a, b)", normal(2, 3, 4), integers(-3, 3, 2, 5, 1))
case(
    "ReverseSequence",
    "y = ReverseSequence<batch_axis = 0, time_axis = 1>(a, b)",
    normal(2, 4, 2),
    ints(3, 1),
)

# Along axes
for kind in "Max", "Mean", "Min", "Prod", "Sum", "L1", "L2", "LogSum", "LogSumExp", "SumSquare":
    op = "Reduce" + kind
    body = f"y = {op}<keepdims = 0>(a, b) z = {op}(a, axes) w = {op}(a)"
    case(op, body, np.abs(normal(2, 3, 2)), ints(-1, 0), axes=[1])
case("ReduceSum_of_nothing", "y = ReduceSum<noop_with_empty_axes = 1>(a)", normal(2))
case("CumSum", "y = CumSum<reverse = 1>(a, b)", normal(2, 3), np.array(-1))
TIES = np.round(normal(3, 6) / 4)
case("ArgMax", "y = ArgMax<axis = 1, select_last_index = 1>(a) z = ArgMin(a)", TIES)
case("TopK", "y, z = TopK<largest = 0>(a, k)", normal(2, 5), k=[2])
for opset in 11, 13:
    case(
        f"Softmax_{opset}", "y = Softmax<axis = 1>(a) z = Hardmax(a)", normal(2, 3, 2), opset=opset
    )
case(
    "LayerNormalization",
    "y, z, w = LayerNormalization<axis = 1>(a, b)",
    normal(2, 3, 4),
    normal(3, 4),
)
for opset, size in (18, 2), (21, 4):
    operands = normal(2, 4, 3), normal(size), normal(size)
    case(
        f"GroupNormalization_{opset}",
        "y = GroupNormalization<num_groups = 2>(a, b, c)",
        *operands,
        opset=opset,
    )
case("MeanVarianceNormalization", "y = MeanVarianceNormalization(a)", normal(2, 2, 3, 2))
case(
    "LpNormalization",
    "y = LpNormalization(a) z = LpNormalization<p = 1, axis = 0>(a)",
    normal(2, 3),
)
for op, reduction in ("NegativeLogLikelihoodLoss", "none"), ("SoftmaxCrossEntropyLoss", "mean"):
    body = f'y = {op}<reduction = "{reduction}", ignore_index = 1>(a, b, c)'
    case(op, body, normal(3, 4, 2), integers(0, 4, 3, 2), np.abs(normal(4)))

# Windows
for pad in "VALID", "SAME_UPPER", "SAME_LOWER":
    window = f'auto_pad = "{pad}", strides = [2, 1]'
    case("Conv_" + pad, f"y = Conv<{window}>(a, b)", normal(1, 2, 6, 5), normal(2, 2, 3, 2))
    case(
        "ConvTranspose_" + pad,
        f"y = ConvTranspose<{window}>(a, b)",
        normal(1, 2, 3, 4),
        normal(2, 1, 3, 2),
    )
    window += ", kernel_shape = [3, 2]"
    case(
        "Pool_" + pad, f"y = MaxPool<{window}>(a) z = AveragePool<{window}>(a)", normal(1, 1, 6, 5)
    )
case(
    "ConvTranspose_sized",
    "y = ConvTranspose<strides = [3], output_shape = [8]>(a, b)",
    normal(1, 1, 3),
    normal(1, 2, 3),
)
for size, kernel, stride, pad in itertools.product([5, 6], [2, 3], [2, 3], [0, 1]):
    window = (
        f"<kernel_shape = [{kernel}], strides = [{stride}], pads = [{pad}, {pad}], ceil_mode = 1"
    )
    body = f"y = MaxPool{window}>(a) z = AveragePool{window}>(a)"
    body += f" w = AveragePool{window}, count_include_pad = 1>(a)"
    case(f"Pool_ceil_{size}_k{kernel}_s{stride}_p{pad}", body, normal(1, 2, size))
DILATED = "<kernel_shape = [2, 2], dilations = [2, 3], pads = [1, 0, 0, 1], strides = [1, 2]>"
case(
    "Pool_dilated",
    f"y = MaxPool{DILATED}(a) z = AveragePool{DILATED}(a) w = LpPool{DILATED}(a)",
    normal(1, 2, 5, 7),
)
for order in 0, 1:
    window = f"<kernel_shape = [2, 2], pads = [1, 0, 0, 1], storage_order = {order}>"
    case(f"MaxPool_indices_{order}", f"y, z = MaxPool{window}(a)", normal(2, 2, 3, 4))
HALVING = "<kernel_shape = [2, 2], strides = [2, 2]>"
case("MaxUnpool", f"p, i = MaxPool{HALVING}(a) y = MaxUnpool{HALVING}(p, i)", normal(2, 2, 4, 6))
case("GlobalLpPool", "y = GlobalLpPool<p = 3>(a)", normal(1, 2, 3, 2))
case(
    "Col2Im",
    "y = Col2Im<pads = [1, 0, 0, 0]>(a, size, block)",
    normal(1, 8, 9),
    size=[3, 4],
    block=[2, 2],
)

# Images
for name, settings in {
    "axes": 'mode = "linear"',
    "smooth_linear": 'mode = "linear", antialias = 1',
    "smooth_cubic": 'mode = "cubic", antialias = 1, exclude_outside = 1',
    "inside_only": 'mode = "cubic", exclude_outside = 1, cubic_coeff_a = -0.5',
    "symmetric": 'mode = "linear", coordinate_transformation_mode = "half_pixel_symmetric"',
}.items():
    resize = f"Resize<axes = [2, 3], {settings}>"
    case(
        "Resize_" + name,
        f"y = {resize}(a, , s) z = {resize}(a, , , n)",
        normal(1, 2, 7, 5),
        s=[0.5, 1.5],
        n=[3, 8],
    )
for policy in "not_larger", "not_smaller":
    body = f'y = Resize<axes = [2, 3], keep_aspect_ratio_policy = "{policy}">(a, , , n)'
    case("Resize_" + policy, body, normal(1, 1, 4, 6), n=[7, 9])
case(
    "Resize_crop",
    """y = Resize<mode = "linear", coordinate_transformation_mode = "tf_crop_and_resize",
                  extrapolation_value = 9.0>(a, r, , n)""",
    normal(1, 1, 4, 5),
    r=[0, 0, 0.2, 0.4, 1, 1, 0.9, 1.3],
    n=[1, 1, 3, 4],
)
case(
    "Upsample",
    'y = Upsample<mode = "linear", scales = [1.0, 1.0, 2.0, 3.0]>(a)',
    normal(1, 1, 2, 3),
    opset=7,
)
for corners, size in (0, [2, 1, 3, 4]), (1, [2, 1, 2, 3, 2]):
    theta = normal(2, len(size) - 2, len(size) - 1)
    case(
        f"AffineGrid_{corners}",
        f"y = AffineGrid<align_corners = {corners}>(a, n)",
        theta,
        opset=20,
        n=size,
    )
BOXES = np.abs(normal(1, 9, 4)) + np.float32([0, 0, 2, 2])
case(
    "NonMaxSuppression",
    "y = NonMaxSuppression<center_point_box = 1>(a, b, n, t)",
    BOXES,
    normal(1, 1, 9),
    n=[9],
    t=[0.3],
)

# Control flow
for op, gates in ("LSTM", 4), ("GRU", 3), ("RNN", 1):
    case(
        op,
        f"y, z = {op}<hidden_size = 2>(a, b, c)",
        normal(4, 3, 3),
        normal(1, 2 * gates, 3),
        normal(1, 2 * gates, 2),
    )
case(
    "If",
    """y = If<then_branch = t () => (float[2] r) { r = Neg(b) },
              else_branch = e () => (float[2] q) { q = Abs(b) }>(a)""",
    np.array(True),
    normal(2),
)
case(
    "Loop",
    """y, z = Loop<body = l (int64 i, bool go, float[2] s) => (bool on, float[2] t, float[2] u) {
         on = Identity(go) t = Add(s, a) u = Neg(t) }>(n, , a)""",
    normal(2),
    n=3,
)
case(
    "Scan",
    """y, z = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                   scan_output_axes = [1], scan_output_directions = [1],
                   body = l (float[2] s, float[2] x) => (float[2] t, float[2] u) {
                     t = Add(s, x) u = Neg(t) }>(a, b)""",
    normal(2),
    normal(2, 3),
)
case(
    "SequenceConstruct",
    "s = SequenceConstruct(a, b) y = SequenceAt(s, i)",
    normal(2),
    normal(3),
    i=1,
)
case(
    "SequenceMap",
    """s = SequenceConstruct(a, b)
    m = SequenceMap<body = each (float[] p, float[] q) => (float[] r) { r = Sub(p, q) }>(s, a)
    y = ConcatFromSequence<axis = 0>(m)""",
    normal(2, 3),
    normal(1, 3),
)
case(
    "SplitToSequence",
    "s = SplitToSequence<axis = 1>(a, n) y = SequenceAt(s, i)",
    normal(2, 5),
    n=2,
    i=-1,
)
case("Optional", "y = OptionalHasElement(a) z = OptionalGetElement(a)", normal(2))
case(
    "functions",
    "t = own.Twice<slope = 0.3>(a) y = own.Twice(t)",
    normal(9),
    functions="""
    <domain: "own", opset_import: ["": 19, "own": 1]>
    Twice <slope: float = 0.5> (x) => (y) { t = own.Once<rate: float = @slope>(x) y = Add(t, t) }
    <domain: "own", opset_import: ["": 19]>
    Once <rate> (x) => (y) { t = Neg(x) y = LeakyRelu<alpha: float = @rate>(t) }
    """,
)

# Forms that change with the opset, unusual shapes and mixed types
STATISTICS = {"s": [1.0, 2.0], "o": [0.0, 1.0], "m": [5.0, -5.0], "v": [2.0, 3.0]}
case(
    "BatchNormalization_mixed",
    "y = BatchNormalization<epsilon = 0.0>(a, s, o, m, v)",
    integers(-9, 9, 3, 2, 2, dtype="float16"),
    opset=15,
    **{**STATISTICS, "v": [4.0, 16.0]},
)
for opset, outputs, mode in (9, "y, z, w, p, q", ""), (15, "y, z, w", ", training_mode = 1"):
    body = f"{outputs} = BatchNormalization<momentum = 0.8{mode}>(a, s, o, m, v)"
    case(f"BatchNormalization_training_{opset}", body, normal(3, 2, 2), opset=opset, **STATISTICS)
case(
    "BatchNormalization_per_element",
    "y = BatchNormalization<spatial = 0>(a, b, c, d, e)",
    normal(3, 2, 2),
    *[abs(normal(2, 2)) for _ in range(4)],
    opset=7,
)
case("BatchNormalization_vector", "y = BatchNormalization(a, s, s, s, s)", normal(3), s=[2.0])
case(
    "LayerNormalization_broadcast",
    "y = LayerNormalization(a, b, b) z = LayerNormalization(a, c, b)",
    normal(2, 3, 4),
    normal(1, 1, 4),
    normal(3, 1),
)
case("QDQ_one_scale", QDQ.format(""), normal(2, 3), s=[0.1], o=np.int8([3]))
case("Dequantize_bias", "y = DequantizeLinear(a, s)", integers(-99, 99, 4, dtype="int32"), s=[0.5])
case(
    "QLinearMatMul_vectors",
    "y = QLinearMatMul(a, s, o, a, s, o, s, o)",
    np.uint8([90, 120, 101]),
    s=[0.1],
    o=np.uint8([99]),
)
for name, scales in {"shrinks": [0.6, 0.6], "mixed": [1.5, 0.4]}.items():
    case("Resize_10_" + name, "y = Resize(a, s)", normal(1, 1, 5, 7), opset=10, s=[1, 1, *scales])
case("Resize_10_fed", "y = Resize(a, b)", normal(1, 1, 5, 7), np.float32([1, 1, 0.6, 2]), opset=10)
case("Gemm_beta_0", "y = Gemm<beta = 0.0>(a, a, b)", normal(2, 2), np.float32([np.nan, np.inf]))
for name, node in {
    "Gemm": "Gemm<alpha = 0.0078125, transB = 1>(h, h)",
    "ReduceL2": "ReduceL2(h)",
    "LpNormalization": "LpNormalization(h)",
}.items():
    body = f"h = Cast<to = 10>(a) t = {node} y = Cast<to = 1>(t)"
    case(name + "_large_float16", body, np.float32([[256, 256, 256, 256]]))
case("Pow_odd_exponent", "y = Pow(a, b)", np.float32([-1, -1]), ints(2**24 + 1, 2))
case("Celu_negative", "y = Celu<alpha = -2.0>(a)", normal(9))
case("Range_vectors", "y = Range(a, e, s)", ints(1), e=[7], s=[2])
case("Axes_twice", "y = ReduceSum(a, twice) z = Squeeze(y, twice)", normal(2, 3), twice=[1, -1])
case("Pad_wrap_cropped", 'y = Pad<mode = "wrap">(a, p)', normal(4, 4), p=[-1, 2, 2, -2])
case("Einsum_broadcast", 'y = Einsum<equation = "ij, jk">(a, b)', normal(2, 1), normal(3, 4))
case(
    "GridSample_mixed",
    "h = Cast<to = 10>(a) t = GridSample(h, b) y = Cast<to = 1>(t)",
    integers(0, 9, 1, 1, 3, 3, dtype="float32"),
    integers(-4, 4, 1, 2, 2, 2, dtype="float32") / 4,
)
case(
    "RNN_default_activations",
    'y = RNN<hidden_size = 2, activations = ["Tanh", "Tanh"]>(a, b, b)',
    normal(3, 2, 2),
    normal(1, 2, 2),
)
case("SequenceAt_vector", "s = SequenceConstruct(a, b) y = SequenceAt(s, i)", *normal(2, 3), i=[1])
case(
    "Loop_vector_counter",
    """y, z = Loop<body = l (int64[1] i, bool[1] go, float[2] s)
                  => (bool[1] on, float[2] t, int64[1] u) {
                     on = Identity(go) t = Add(s, s) u = Identity(i) }>(n, , a)""",
    normal(2),
    n=3,
)
case("ScatterND", "y = ScatterND(a, b, c)", normal(3, 2, 2), ints([2, 1], [0, 0]), normal(2, 2))
case("Mod", "y = Mod(a, b) z = Mod<fmod = 1>(a, b)", ints(7, -7, 7), ints(3, 3, -3))

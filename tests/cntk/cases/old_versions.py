"""v1 files in each version of the format. CNTK 2.7 runs those that its Python API can load. The
rest have results by their definition in CNTK's source."""

import numpy as np

from .kit import batch, batch_of, case, normal, one_hots, sequences, within
from .v1_writer import Network, matrix, pack, shape, text


def convolution(net, name, x, kernel, stride, padded, layout=1):
    """The first, two-dimensional form. `kernel` is [maps, channels, height, width]."""
    maps, channels, height, width = kernel.shape
    stored = net.parameter(kernel.reshape(-1, maps))
    if net.version < 5:
        payload = pack("4Q2I?Q", width, height, stride, stride, maps, layout, padded, 0)
    else:
        payload = net.window(
            (channels, height, width),
            (maps,),
            (channels, stride, stride),
            (False, padded, padded),
            layout=layout,
        )
        payload += b"\1" + net.since(18, shape([1]))
    return net.node("Convolution", name, [stored, x], payload)


def normalization(net, name, x, size):
    operands = [x] + [net.parameter(np.abs(normal(1, size)) + 0.5) for _ in range(4)]
    if net.version >= 19:
        operands.append(net.parameter([1]))
    count = b"\0" if net.version == 19 else pack("Q", 10)
    head = (
        pack("?dd", True, 0, 0)
        if net.version >= 6
        else pack("ii??d", 0x10004, 0x10004, True, True, 0)
    )
    return net.node(
        "BatchNormalization", name, operands, head + pack("i", 1) + count + pack("d?", 0.01, True)
    )


def image_network(version):
    def build(x):
        net = Network(version)
        y = net.input("x0", x.shape)
        if version >= 5:
            window = (
                net.window((2, 3, 3), (2,), (2, 1, 1), (False, True, True))
                + b"\0"
                + net.since(18, shape([1]))
            )
            y = net.node("Convolution", "conv", [net.parameter(normal(2, 2, 3, 3)), y], window)
            y = net.node(
                "Pooling", "pool", [y], net.window((1, 2, 2), (1,), (1, 1, 1), (False,), kind=2)
            )
        y = normalization(
            net, "norm", convolution(net, "planar", y, normal(3, 2, 3, 2), 1, True), 3
        )
        y = net.node("MaxPooling", "max", [y], pack("IIQQQ", 2, 1, 3, 2, 1))
        y = net.node("AveragePooling", "mean", [y], pack("IIQQQ", 1, 1, 2, 1, 2))
        y = net.node("Dropout", "drop", [y], net.since(16, pack("QQ", 1, 0)))
        return net.save([net.node("RectifiedLinear", "y", [y])])

    return build


def sequence_network(version, dtype="float32"):
    def build(x):
        net = Network(version, dtype)
        x = net.input("x0", x.shape)
        size = shape([3]) if version >= 4 else pack("QQ", 3, 0)
        delay = pack("i", 1) + size + net.since(2, net.real(0.25))
        old = net.node("Delay" if version < 4 else "PastValue", "old", ["h"], delay)
        terms = [
            net.times("wx", net.parameter(normal(2, 3)), x),
            net.times("rh", net.parameter(normal(3, 3)), old),
        ]
        h = net.node("Sigmoid", "h", [net.node("Plus", "sum", terms)])
        cut = (
            net.since(22, pack("i", 1))
            + pack("qq", 1, 2)
            + net.since(3, pack("i", 1))
            + net.since(27, pack("i", 1))
        )
        part = net.node("RowSlice" if version < 3 else "Slice", "part", [h], cut)
        y = net.node("RowStack", "both", [part, x], net.since(3, pack("i", 1)))
        y = net.node("Reshape", "square", [y], pack("ii", 0, 0) + shape([0, 2]))
        y = net.node(
            "Transpose" if version < 3 else "TransposeDimensions",
            "turned",
            [y],
            net.since(3, pack("ii", 1, 2)),
        )
        axes = net.since(27, pack("i", 1)) + pack("i", 2)
        return net.save(
            [net.node("ReduceElements", "y", [y], axes + text("Max") + net.since(24, b"\1"))]
        )

    return build


for version in range(1, 32):
    if version > 1:
        case(f"image_v{version}", image_network(version), batch(2, 6, 5))
    case(f"sequence_v{version}", sequence_network(version), sequences(2))


def single(name, kind, inputs, expect, payload=b"", constants=(), version=14, outputs=()):
    """One node over the inputs, or with `constants` as (position, array) among them."""

    def build(*given):
        net = Network(version, inputs[0].array.dtype)
        operands = [net.input(x.name, x.shape) for x in given]
        for position, array in constants:
            operands.insert(position, net.parameter(array))
        net.node(kind, "y", operands, payload)
        return net.save()

    case(name, build, *inputs, expect=expect, outputs=outputs)


TABLE, SCALE, SHIFT = normal(3, 2), np.abs(normal(1, 6)) + 1, normal(1, 6)
STATISTICS = [(1, SHIFT), (2, SCALE)]
TRACE = (
    text("note")
    + pack("QQ??", 1, 2, False, False)
    + text("")
    + b"\0\1"
    + b"ab\0" * 8
    + pack("QQ", 9, 9)
)

single(
    "lookup_table",
    "LookupTable",
    [batch(6)],
    lambda x: (x.reshape(3, 2, 3) @ TABLE).reshape(3, 4),
    constants=[(0, TABLE)],
)
single(
    "khatri_rao",
    "KhatriRaoProduct",
    [batch(2), batch(3)],
    lambda a, b: (b[:, :, None] * a[:, None]).reshape(3, 6),
)
single("row_repeat", "RowRepeat", [batch(2)], lambda x: np.tile(x, 3), pack("Q", 3))
single("column_sums", "SumColumnElements", [batch(4)], None)
single("diagonal_times", "DiagTimes", [batch(6)], None, constants=[(0, SCALE)])
single("trace", "Trace", [batch(2)], lambda x: x, TRACE)
single(
    "legacy_reshape",
    "LegacyReshape",
    [batch(12)],
    lambda x: x.reshape(3, 2, 3, 2),
    pack("Q4I", 12, 3, 0, 2, 0),
)
single(
    "normalization",
    "PerDimMeanVarNormalization",
    [batch(6, 1, 1)],
    lambda x: (x - SHIFT[..., None, None]) * SCALE[..., None, None],
    constants=STATISTICS,
)
single(
    "denormalization",
    "PerDimMeanVarDeNormalization",
    [batch(6)],
    lambda x: x / SCALE + SHIFT,
    constants=STATISTICS,
)
single("windows_seed", "Dropout", [batch(2)], lambda x: x, pack("IQ", 1, 0), version=16)
single(
    "double_without_tags",
    "Plus",
    [batch(6, dtype="float64")],
    lambda x: (x + SHIFT)[:, None],
    constants=[(1, SHIFT)],
    version=2,
)
single(
    "embedding_by_index",
    "GatherPacked",
    [batch_of([[2], [0], [1]])],
    lambda i: TABLE[i[:, 0].astype(int)],
    constants=[(1, TABLE)],
)

LOSS = {"outputs": ["y"]}
LABELS = batch_of(one_hots(4, 3))
single(
    "cross_entropy",
    "CrossEntropy",
    [LABELS, within(0, 1, 4)],
    lambda y, p: -(y * np.log(p)).sum(),
    **LOSS,
)
single("softmax_cross_entropy", "CrossEntropyWithSoftmax", [LABELS, batch(4)], None, **LOSS)
single("error_prediction", "ErrorPrediction", [LABELS, batch(4)], None, **LOSS)
single("logistic", "Logistic", [LABELS, within(0, 1, 4)], None, **LOSS)
single("l1", "MatrixL1Reg", [batch(4)], lambda x: np.abs(x).sum(), **LOSS)
single("l2", "MatrixL2Reg", [batch(4)], lambda x: np.sqrt((x * x).sum()), **LOSS)

SQUARE = normal(3, 3)


def diagonal(x):
    net = Network(14)
    net.node(
        "Plus", "y", [net.input("x0", x.shape), net.node("Diagonal", "d", [net.parameter(SQUARE)])]
    )
    return net.save()


def centred(x):
    net = Network(10)
    computed = net.node("Tanh", "t", [net.input("x0", x.shape)])
    net.node("Minus", "y", [computed, net.node("Mean", "m", [computed], b"\1" + matrix(SHIFT))])
    return net.save()


def rnn_stack(x):
    """Before version 14, with the old names and the weights last."""
    net = Network(13)
    operands = [net.input("x0", x.shape), net.parameter([[0.5, -1, 0.25, 0.5]])]
    net.node("RNN", "y", operands, pack("3Q", 0, 1, 1) + text("RNN_RELU"))
    return net.save()


def relu_steps(x):
    h = np.zeros_like(x)
    for t in range(x.shape[1]):
        h[:, t] = np.maximum(0.5 * x[:, t] - (h[:, t - 1] if t else 0) + 0.75, 0)
    return h


def last_step_alone(x):
    """As BrainScript takes it, and then scatters it back."""
    net = Network(14)
    x = net.input("x0", x.shape)
    zeros = net.node("ReconcileMBLayout", "zeros", [net.parameter([0]), x])
    is_last = net.node("FutureValue", "is_last", [zeros], pack("i", 1) + shape([1]) + net.real(1))
    steps = net.node("Where", "steps", [is_last], text("WhereNodeAxis"))
    index = net.node("PackedIndex", "index", [x, steps])
    last = net.node("GatherPacked", "last", [index, x])
    return net.save([net.node("ScatterPacked", "y", [x, index, last])])


case(
    "last_step_alone",
    last_step_alone,
    sequences(2),
    expect=lambda x: x * (np.arange(5) == 4)[:, None],
)
case("diagonal", diagonal, batch(3, 1), expect=lambda x: x + np.diag(SQUARE)[:, None])
case("mean_of_a_computed_tensor", centred, batch(6, 1), expect=lambda x: np.tanh(x) - SHIFT.T)
case("rnn_stack", rnn_stack, sequences(1), expect=relu_steps)

KERNEL = normal(2, 3, 2, 3)


def channels_last(version, padded):
    def build(x):
        net = Network(version)
        y = convolution(net, "conv", net.input("x0", x.shape), KERNEL, 2, padded, layout=0)
        return net.save([net.node("MaxPooling", "y", [y], pack("IIQQQ", 2, 0, 1, 1, 1))])

    def expect(x):
        """As CPUMatrix's AssignPackedConvolutionInput and AssignMaxPoolingResult index it."""
        (maps, channels, kh, kw), (height, width) = KERNEL.shape, x.shape[1:3]
        ph, pw = (kh // 2, kw // 2) if padded else (0, 0)
        oh, ow = ((n - (1 if padded else k)) // 2 + 1 for n, k in ((height, kh), (width, kw)))
        cells, rows = x.reshape(len(x), -1), KERNEL.reshape(-1, maps)
        y = np.zeros((len(x), ow * oh, maps))
        for column, row, c, i, j in np.ndindex(ow, oh, channels, kw, kh):
            across, down = column * 2 + i - pw, row * 2 + j - ph
            if 0 <= across < width and 0 <= down < height:
                cell = cells[:, (across * height + down) * channels + c]
                y[:, column * oh + row] += cell[:, None] * rows[c * kw * kh + i * kh + j]
        return np.maximum(y[:, :-oh], y[:, oh:]).reshape(len(x), oh, ow - 1, maps)

    case(f"channels_last_v{version}", build, batch(6, 8, 3), expect=expect)


channels_last(1, True)
channels_last(4, False)
channels_last(9, True)

"""Recurrent layers and Fluid's sequences."""

import paddle

from .kit import (
    FLUID,
    case,
    floats,
    fluid,
    int32s,
    int64s,
    integers,
    layers,
    nn,
    normal,
    op,
    sequence,
    uniform,
)


def layer(kind, x, lengths=None, **options):
    rnn = getattr(paddle.nn, kind)(3, 2, **options)
    rnn.eval()
    y, state = rnn(x, sequence_length=lengths)
    return [y, *(state if isinstance(state, (list, tuple)) else [state])]


def flat(results):
    """Fetching needs a plain tensor, and a padded one also shows where each sequence ends."""
    zero = layers.fill_constant([1], "float32", 0)
    return [layers.sequence_pad(divided(layers.cast(y, "float32")), zero)[0] for y in results]


def both(name, build, width, dtype="float32"):
    """A case on one sequence that is fed, and one on three that the model cuts from a batch."""
    values = normal(3, 4, width) if dtype == "float32" else integers(0, 3, 3, 4, width)
    case(name, lambda x: flat(build(x)), sequence(values[0]), only=FLUID)
    case(
        name + "_batch", lambda x, n: flat(build(unpad(x, n))), values, int64s(2, 4, 1), only=FLUID
    )


def divided(rows):
    """Some operators make sequences, but don't declare it."""
    rows.desc.set_lod_level(1)
    return rows


def unpad(x, lengths):
    return divided(layers.sequence_unpad(x, lengths))


def random(*shape):
    return fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(normal(*shape) / 3))


def crf(x, **options):
    layers.create_parameter(
        [5, 3], "float32", attr=fluid.ParamAttr("crf", random(5, 3).initializer)
    )
    return layers.crf_decoding(x, fluid.ParamAttr("crf"), **options)


case(
    "lstm",
    lambda x, n: layer("LSTM", x, n, num_layers=2, direction="bidirect"),
    normal(3, 4, 3),
    int64s(4, 1, 3),
)
case("gru", lambda x: layer("GRU", x, num_layers=2, time_major=True), normal(4, 2, 3))
case(
    "simple_rnn",
    lambda x, n: layer("SimpleRNN", x, n, direction="bidirect", activation="relu"),
    normal(2, 3, 3),
    int32s(2, 3),
)
case(
    "lstm_unit",
    lambda x, c: op("lstm_unit", {"X": x, "C_prev": c}, "C H", forget_bias=0.7),
    normal(2, 8),
    normal(2, 2),
    only=FLUID,
)
case(
    "gru_unit",
    lambda x, h: layers.gru_unit(x, h, 6, random(2, 6), random(1, 6), "relu", origin_mode=True),
    normal(2, 6),
    normal(2, 2),
    only=FLUID,
)
both(
    "dynamic_lstm",
    lambda x: layers.dynamic_lstm(x, 8, None, None, random(2, 8), random(1, 14), is_reverse=True),
    8,
)
both(
    "dynamic_lstm_plain",
    lambda x: layers.dynamic_lstm(
        x, 8, None, None, random(2, 8), random(1, 8), False, cell_activation="relu"
    ),
    8,
)
both(
    "dynamic_gru",
    lambda x: [
        layers.dynamic_gru(x, 2, random(2, 6), random(1, 6), reverse, origin_mode=reverse)
        for reverse in (False, True)
    ],
    6,
)

POOLS = "sum", "average", "sqrt", "max", "first", "last"
both(
    "pool",
    lambda x: [layers.sequence_expand_as(layers.sequence_pool(x, kind), x) for kind in POOLS],
    2,
)
both("softmax", lambda x: [layers.sequence_softmax(x)], 1)
both(
    "rearrange",
    lambda x: [
        layers.sequence_reverse(x),
        layers.sequence_concat([x, x * 2]),
        layers.sequence_reshape(x, 2),
    ],
    4,
)
both(
    "conv",
    lambda x: [
        layers.sequence_conv(x, 2, 3, padding_start=start, bias_attr=False, param_attr=random(6, 2))
        for start in (-1, -3, 1)
    ],
    2,
)
both("row_conv", lambda x: [layers.row_conv(x, 2, random(3, 2))], 2)
both("position", lambda x: [layers.add_position_encoding(x, 0.5, 2.0)], 6)
both("crf", lambda x: [crf(x)], 3)
both("ctc", lambda x: [layers.ctc_greedy_decoder(x, 2)], 4)
case(
    "expand",
    lambda x, y, n: [
        layers.sequence_expand(x, unpad(y, n)),
        layers.sequence_expand(unpad(y, n), unpad(y, n)),
    ],
    normal(3, 2),
    normal(3, 4, 1),
    int64s(2, 3, 1),
    only=FLUID,
)
case(
    "slice",
    lambda x, n, o, k: layers.sequence_slice(unpad(x, n), o, k),
    normal(2, 4, 2),
    int64s(3, 4),
    int64s([1], [0]),
    int64s([2], [1]),
    only=FLUID,
)
case(
    "pad",
    lambda x, n, v: layers.sequence_pad(unpad(x, n), v, 5),
    normal(2, 4, 2),
    int64s(3, 1),
    normal(2),
    only=FLUID,
)
case(
    "pool_empty",
    lambda x: layers.sequence_pool(
        layers.lod_reset(x, target_lod=[0, 2, 2, 3]), "max", pad_value=7.0
    ),
    sequence(normal(3, 2)),
    only=FLUID,
)
case(
    "im2sequence",
    lambda x: flat([layers.im2sequence(x, [2, 3], [1, 2], [1, 0, 0, 2])]),
    normal(2, 2, 3, 4),
    only=FLUID,
)
case(
    "cvm",
    lambda x, c: [layers.continuous_value_model(x, c, keep) for keep in (True, False)],
    uniform(0, 5, 2, 4),
    normal(2, 2),
    only=FLUID,
)
case("crf_padded", lambda x, n: crf(x, length=n), normal(2, 4, 3), int64s([2], [3]), only=FLUID)
case(
    "ctc_padded",
    lambda x, n: layers.ctc_greedy_decoder(x, 0, n, 9),
    normal(2, 6, 3),
    int64s([4], [6]),
    only=FLUID,
)
case(
    "ctc_all_blank",
    lambda x: layers.ctc_greedy_decoder(x, 0),
    sequence(floats([1, 0], [1, 0])),
    only=FLUID,
)
case(
    "viterbi",
    lambda x, t, n: [
        y for ends in (True, False) for y in paddle.text.viterbi_decode(x, t, n, ends)
    ],
    normal(3, 5, 4),
    normal(4, 4),
    int64s(4, 1, 3),
)
case(
    "gather_tree",
    lambda i, p: nn.gather_tree(i, p),
    integers(0, 9, 4, 2, 3),
    integers(0, 3, 4, 2, 3),
)

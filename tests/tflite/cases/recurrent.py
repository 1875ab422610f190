"""Recurrent layers, control flow and variables."""

import numpy as np

from .kit import RELU, TANH, Subgraph, Tensor, case, levels, normal, op, quantized, state

BATCH, TIME, DEPTH, UNITS = 2, 3, 4, 5


def rnn():
    return [normal(UNITS, DEPTH), normal(UNITS, UNITS) / 2, normal(UNITS), state(BATCH, UNITS)]


def lstm(coupled=False, peepholes=False, projected=None):
    """The operands from the input's weights to the projection's bias."""

    def gates(*shape):
        return [None if coupled else normal(*shape) / 2, *(normal(*shape) / 2 for _ in range(3))]

    return [
        *gates(UNITS, DEPTH),
        *gates(UNITS, projected or UNITS),
        *(gates(UNITS)[:3] if peepholes else [None] * 3),
        *gates(UNITS),
        *([normal(projected, UNITS), normal(projected)] if projected else [None] * 2),
    ]


def states(outputs=UNITS):
    return [state(BATCH, outputs), state(BATCH, UNITS)]


def sequence(weights, *rest, **options):
    return lambda x: op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        x,
        *weights,
        *rest,
        fused_activation_function=TANH,
        **options,
    )


STEP, STEPS = normal(BATCH, DEPTH), normal(BATCH, TIME, DEPTH)
case("rnn", lambda x: op("RNN", x, *rnn(), fused_activation_function=RELU), STEP)
case(
    "sequence_rnn",
    lambda x: op(
        "UNIDIRECTIONAL_SEQUENCE_RNN", x, *rnn(), fused_activation_function=TANH, time_major=True
    ),
    normal(TIME, BATCH, DEPTH),
)
case(
    "bidirectional_rnn",
    lambda x, aux: op(
        "BIDIRECTIONAL_SEQUENCE_RNN",
        x,
        *rnn(),
        *rnn(),
        aux,
        normal(UNITS, DEPTH),
        normal(UNITS, DEPTH),
        out=[x, x],
        fused_activation_function=TANH,
    ),
    STEPS,
    normal(BATCH, TIME, DEPTH),
)
case(
    "lstm",
    lambda x: op("LSTM", x, *lstm(coupled=True), *states(), fused_activation_function=TANH),
    STEP,
)
case(
    "basic_lstm",
    lambda x, h, c: op(
        "LSTM",
        x,
        h,
        normal(4 * UNITS, DEPTH + UNITS),
        normal(4 * UNITS),
        c,
        out=[x] * 4,
        fused_activation_function=TANH,
        kernel_type=1,
    ),
    STEP,
    normal(BATCH, UNITS),
    normal(BATCH, UNITS),
)
case("sequence_lstm", sequence(lstm(), *states()), STEPS)
case(
    "sequence_lstm_with_everything",
    sequence(
        lstm(peepholes=True, projected=3),
        *states(3),
        *normal(4, UNITS),
        cell_clip=0.6,
        proj_clip=0.8,
    ),
    STEPS,
)
DIAGONAL = [weights[0] if 4 <= i < 8 else weights for i, weights in enumerate(lstm())]
case(
    "sequence_lstm_diagonal", sequence(DIAGONAL, *states(), diagonal_recurrent_tensors=True), STEPS
)
# With merged outputs and the batch first, LiteRT 2.3 reads past the end of its states.
case(
    "bidirectional_lstm",
    lambda x: op(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        x,
        *lstm(),
        *lstm(peepholes=True),
        *states(),
        *states(),
        *[None] * 9,
        fused_activation_function=TANH,
        merge_outputs=True,
        time_major=True,
    ),
    normal(TIME, BATCH, DEPTH),
)
HIDDEN = quantized(1 / 128, -3)
case(
    "sequence_lstm_int8",
    sequence(
        [levels((UNITS, size), 0.006) for size in (DEPTH, UNITS) for _ in range(4)],
        *[None] * 3,
        *[levels((UNITS,), 0.006 * 0.02, dtype="int32") for _ in range(4)],
        *[None] * 2,
        state(BATCH, UNITS, like=HIDDEN),
        state(BATCH, UNITS, like=quantized(2**-12, dtype="int16")),
        out=HIDDEN,
        intermediates=[*(Tensor("float32", (0,)) for _ in range(4)), quantized(1 / 128, -3)],
    ),
    levels((BATCH, TIME, DEPTH), 0.02, 4),
)
case(
    "svdf",
    lambda x: op(
        "SVDF",
        x,
        normal(6, DEPTH),
        normal(6, 3),
        normal(3),
        state(BATCH, 18),
        rank=2,
        fused_activation_function=RELU,
    ),
    STEP,
)


def integer_svdf(x):
    weights = (
        levels((4, DEPTH), 0.01),
        levels((4, 5), 3e-5, 0, "int16"),
        levels((2,), 6e-9, dtype="int32"),
    )
    memory = state(BATCH, 20, like=quantized(2e-4, 0, "int16"))
    return op(
        "SVDF",
        x,
        *weights,
        memory,
        out=quantized(0.02, -128),
        rank=2,
        fused_activation_function=RELU,
    )


case("svdf_int8", integer_svdf, levels((BATCH, DEPTH), 0.02, 3))


def branches(x, *names):
    return [Subgraph(lambda a, name=name: op(name, a), [x]) for name in names]


def choose(condition, x):
    first, second = branches(x, "NEG", "EXP")
    return op("IF", condition, x, out=x, then_subgraph_index=first, else_subgraph_index=second)


def switch(index, x):
    return op(
        "STABLEHLO_CASE", index, x, out=x, branch_subgraph_indices=branches(x, "NEG", "EXP", "ABS")
    )


def power(count, x):
    operands = [0, x, count, normal(3, 3)]
    goes_on = Subgraph(lambda i, _, count, __: op("LESS", i, count, out="bool"), operands)
    body = Subgraph(
        lambda i, x, count, weights: [
            op("ADD", i, 1),
            op("FULLY_CONNECTED", x, weights, None),
            count,
            weights,
        ],
        operands,
    )
    return op(
        "WHILE", *operands, out=operands, cond_subgraph_index=goes_on, body_subgraph_index=body
    )[:2]


def running_total(x):
    """Adds its input to a variable that starts as ones, and returns the new value."""

    def handle():
        return op("VAR_HANDLE", out="resource", container="", shared_name="total")

    first = Subgraph(lambda: op("ASSIGN_VARIABLE", handle(), np.ones(3, "float32"), out=[]), [])
    start = op("CALL_ONCE", out=[], init_subgraph_index=first)
    total = handle()
    update = op("ASSIGN_VARIABLE", total, op("ADD", x, op("READ_VARIABLE", total, out=x)), out=[])
    return [start, update, op("READ_VARIABLE", total, out=x)]


case("if", choose, [False], normal(3))
case("case", switch, 1, normal(3))
case("case_out_of_range", switch, -1, normal(3))
case("while", power, 3, normal(2, 3))
case("variable", running_total, normal(3))
case(
    "composite",
    lambda x: op(
        "STABLEHLO_COMPOSITE",
        x,
        name="own.exp",
        composite_attributes=[0, 0, 1, 0, 0, 36, 1],
        decomposition_subgraph_index=branches(x, "EXP")[0],
    ),
    normal(3),
)

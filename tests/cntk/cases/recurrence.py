"""A case whose name starts with lstm, gru or rnn must become that operator of ONNX's."""

import cntk as C
import numpy as np
from cntk import layers, sequence
from cntk.misc.optimized_rnnstack_converter import convert_optimized_rnnstack

from .kit import KEEP, batch, case, normal, sequences, sequences_of, weights

INIT = {"init": C.normal(0.5, seed=1), "init_bias": 0.2}


def run(cell, **options):
    return lambda x: layers.Recurrence(cell(), **options)(x)


def lstm(**options):
    return lambda: layers.LSTM(3, **options, **INIT)


case("lstm", run(lstm()), sequences(2))
case(
    "lstm_peepholes_stabilized",
    run(lstm(use_peepholes=True, enable_self_stabilization=True), go_backwards=True),
    sequences(2),
)
case(
    "lstm_ragged_backwards",
    lambda x, keep: run(lstm(), go_backwards=True, initial_state=0.4)(sequence.gather(x, keep)),
    sequences(2),
    sequences_of(KEEP),
)
for backwards in False, True:
    case(
        "lstm_final_states" + "_backwards" * backwards,
        lambda x, b=backwards: list(
            layers.Fold(lstm()(), go_backwards=b, return_full_state=True)(x).outputs
        ),
        sequences(2),
    )
case(
    "lstm_from_states",
    lambda x, h, c: layers.RecurrenceFrom(lstm()())(h, c, x),
    sequences(2),
    batch(3),
    batch(3),
)
case("gru", run(lambda: layers.GRU(3, **INIT), initial_state=0.1), sequences(2))
case("rnn", run(lambda: layers.RNNStep(3, activation=C.tanh, **INIT)), sequences(2))
case("loop_projected", run(lstm(cell_shape=4)), sequences(2))
case(
    "loop_stabilized_gru",
    run(lambda: layers.GRU(3, enable_self_stabilization=True, **INIT)),
    sequences(2),
)
case(
    "loop_all_memories",
    lambda x: list(run(lstm(), return_full_state=True)(x).outputs),
    sequences(2),
)
case(
    "loop_wrong_end_of_memory",
    lambda x: sequence.first(run(lstm(), return_full_state=True)(x).outputs[1]),
    sequences(2),
)


def by_hand(step, states=1, output=0):
    """As scripts in C# and BrainScript do it, with no blocks."""

    def build(x):
        old = [C.placeholder((3,), x.dynamic_axes) for _ in range(states)]
        new = step(x, *old)
        C.combine(new).replace_placeholders(
            {p: sequence.past_value(y, 0.1) for p, y in zip(old, new)}
        )
        return new[output]

    return build


def dense(*parts):
    return sum((C.times(part, weights(part.shape[0], 3)) for part in parts), weights(3))


def spliced_lstm(x, h, c):
    i, f, o, g = (dense(C.splice(h, x)) for _ in range(4))
    memory = C.tanh(g) * C.sigmoid(i) + c * C.sigmoid(f)
    return [C.tanh(memory) * C.sigmoid(o), memory]


def gru_resetting_after(x, h):
    z, r = C.sigmoid(dense(x, h)), C.sigmoid(dense(x, h))
    return [(1 - z) * h + z * C.tanh(dense(x) + r * dense(h))]


def lstm_with_leak(x, h, c):
    i, f, o, g = (dense(x, h) for _ in range(4))
    memory = C.tanh(g + h) * C.sigmoid(i) + c * C.sigmoid(f)
    return [C.tanh(memory) * C.sigmoid(o), memory]


def widening(x, h):
    wide = C.tanh(C.times(h, weights(3, 5)) + C.times(x, weights(2, 5)))
    return [C.times(wide, weights(5, 3)), wide]


case("lstm_spliced", by_hand(spliced_lstm, 2), sequences(2))
case("gru_resetting_after", by_hand(gru_resetting_after), sequences(2))
case("loop_nearly_lstm", by_hand(lstm_with_leak, 2), sequences(2))
case("loop_read_in_the_middle", by_hand(widening, output=1), sequences(2))
case(
    "loop_double",
    by_hand(lambda x, h: [C.tanh(C.times(x, weights(2, 3, dtype="float64")) + h)]),
    sequences(2, dtype="float64"),
    also_v1=False,
)
case("loop_running_product", layers.Recurrence(C.element_times, initial_state=1), sequences(2, 2))


def attending(x, y):
    attention = layers.AttentionModel(3, init=C.normal(0.5, seed=1))
    cell = layers.GRU(3, **INIT)
    return by_hand(lambda step, h: [cell(h, C.splice(step, attention(y, h)))])(x)


def decoding(start, x):
    step = layers.Dense(3, activation=C.tanh, **INIT)
    return layers.UnfoldFrom(step, lambda y: C.greater(y[0], 0.3), length_increase=1.5)(start, x)


case("loop_attention", attending, sequences(2), sequences(2, steps=4, axis="other"))
case("loop_decoder", decoding, batch(3), sequences(2))


def stack(kind, gates, depth, directions):
    """It needs a GPU, so it is recorded through CNTK's own translation into primitives."""
    widths = [2] + [3 * directions] * (depth - 1)
    packed = normal(sum(directions * gates * 3 * (width + 3 + 2) for width in widths)) * 0.5

    def build(x):
        parameter = C.parameter(init=packed.reshape(-1, 3))
        return C.optimized_rnnstack(x, parameter, 3, depth, directions == 2, kind)

    def translated(x):
        model = convert_optimized_rnnstack(build(sequence.input_variable(2)))
        return np.stack(model.eval(x))

    def gru(x):
        """The translation lacks it. These are the equations of cuDNN's manual."""
        w, r = packed[:18].reshape(3, 3, 2), packed[18:45].reshape(3, 3, 3)
        bw, br = packed[45:].reshape(2, 3, 3)
        h, steps = np.zeros((len(x), 3), "float32"), []
        for step in x.swapaxes(0, 1):
            a, b = [step @ w[g].T + bw[g] for g in range(3)], [h @ r[g].T + br[g] for g in range(3)]
            reset, update = (1 / (1 + np.exp(-a[g] - b[g])) for g in range(2))
            h = (1 - update) * np.tanh(a[2] + reset * b[2]) + update * h
            steps.append(h)
        return np.stack(steps, 1)

    case(
        f"{kind}_stack",
        build,
        sequences(2),
        expect=gru if kind == "gru" else translated,
        also_v1=False,
    )


stack("lstm", 4, 2, 2)
stack("rnnReLU", 1, 2, 1)
stack("gru", 3, 1, 1)

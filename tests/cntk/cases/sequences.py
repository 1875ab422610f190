import cntk as C
import numpy as np
from cntk import sequence

from .kit import KEEP, batch, batch_of, case, sequences, sequences_of, weights


def ragged(name, build, *others):
    """A case on sequences that the model itself has made unequal."""
    case(
        "ragged_" + name,
        lambda x, keep, *rest: build(sequence.gather(x, keep), *rest),
        sequences(2),
        sequences_of(KEEP),
        *others,
    )


def summed(delay, offset, initial=0.3):
    def build(x):
        state = C.placeholder(x.shape, x.dynamic_axes)
        y = C.tanh(x + C.times(state, weights(2, 2)))
        return y.replace_placeholders({state: delay(y, initial, offset)})

    return build


for delay in sequence.past_value, sequence.future_value:
    name = delay.__name__
    case(name, lambda x, f=delay: f(x, weights(2), 2), sequences(3, 2))
    case(name + "_beyond_the_end", lambda x, f=delay: f(x, 1.5, 7), sequences(2))
    case(name + "_from_each_sample", lambda x, s, f=delay: f(x, s, 2), sequences(2), batch(2))
    case(
        name + "_from_a_sequence",
        lambda x, s, f=delay: f(x, s, 2),
        sequences(2),
        sequences(2, steps=3, axis="other"),
    )
    case(name + "_loop", summed(delay, 3), sequences(2))
    case(
        name + "_loop_from_a_sequence",
        lambda x, s, f=delay: summed(f, 2, s)(x),
        sequences(2),
        sequences(2, steps=3, axis="other"),
    )
    ragged(name, lambda x, f=delay: f(x, 0.5, 2))
    ragged(name + "_loop", summed(delay, 2))
    ragged(name + "_from_it", lambda s, x, f=delay: f(x, s), sequences(2, steps=3, axis="other"))

for name in ["first", "last", "is_first", "is_last", "reduce_sum", "reduce_max", "softmax"]:
    case(name, getattr(sequence, name), sequences(2))
    ragged(name, getattr(sequence, name))

case("slice", lambda x: sequence.slice(x, 1, -2), sequences(2))
case("slice_then_last", lambda x: sequence.last(sequence.slice(x, 0, 3)), sequences(2))
case(
    "where_repeats",
    sequence.where,
    sequences_of([[0.5, 2, 0, 0.7, 0.9], [0, 0, 0.1, 0, 0], [2, -1, 1, 1, 0]]),
)
case(
    "scatter",
    lambda x, keep: sequence.scatter(sequence.gather(x, keep) * 2, keep),
    sequences(2),
    sequences_of(KEEP),
)
case(
    "scatter_repeats",
    lambda x, keep: sequence.scatter(sequence.gather(x, keep), keep),
    sequences(2),
    sequences_of(np.array(KEEP, "float32") * 2),
)
case("broadcast", lambda x, y: sequence.broadcast_as(y, x) * x, sequences(2), batch(2))
case("unpack", lambda x: list(sequence.unpack(x, 9).outputs), sequences(2))
ragged("unpack", lambda x: list(sequence.unpack(x, 9).outputs))
ragged("mean_of_all", lambda x: C.reduce_mean(x, C.Axis.all_axes()))
ragged("max_of_all", lambda x: C.reduce_max(-C.abs(x), C.Axis.all_axes()))
ragged(
    "conv_over_steps",
    C.layers.SequentialConvolution((3,), 2, strides=2, pad=True, init=C.normal(1, seed=1)),
)
case("to_sequence", lambda x: sequence.future_value(C.to_sequence(x)), batch(4, 2))
case(
    "to_sequence_with_lengths",
    lambda x, n: sequence.last(C.to_sequence(x, n)),
    batch(4, 2),
    batch_of([2, 4, 1]),
)
case(
    "to_sequence_like",
    lambda x: C.to_sequence_like(sequence.unpack(x, 0, True) * 2, x) + x,
    sequences(2),
)
case(
    "reconcile_two_axes",
    lambda x, y: C.reconcile_dynamic_axes(y, x) + x,
    sequences(2),
    sequences(2, axis="other"),
)

import cntk as C
import numpy as np

from .kit import (
    batch,
    batch_of,
    case,
    normal,
    one_hots,
    primitive,
    sequences,
    sequences_of,
    weights,
    within,
)

for name in [
    "abs",
    "asinh",
    "atan",
    "cos",
    "cosh",
    "elu",
    "exp",
    "floor",
    "negate",
    "relu",
    "sigmoid",
]:
    case(name, getattr(C, name), batch(2, 3))
for name in ["sin", "sinh", "tanh", "stop_gradient", "alias"]:
    case(name, getattr(C, name), batch(2, 3))
for name in ["acos", "asin", "atanh", "tan"]:
    case(name, getattr(C, name), within(-0.9, 0.9, 4))
for name in ["log", "sqrt", "reciprocal"]:
    case(
        name,
        getattr(C, name),
        batch_of([[-2, 0, 1e-38, 0.5, 7]] if name == "log" else [[-2, 0, 0.5, 7]]),
    )
for name in ["Sigmoid", "Pass", "StraightThrough", "LogSoftmax", "SumElements"]:
    case(name, lambda x, name=name: primitive(name, x), batch_of(np.round(normal(3, 2, 4))))
for name in ["plus", "minus", "element_times", "element_divide", "log_add_exp"]:
    case(name, getattr(C, name), batch(4, 1, 3), batch(2, 1))
for name in ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]:
    case(name, getattr(C, name), batch_of(np.round(normal(3, 6))), batch_of(np.round(normal(3))))

case("minus_itself", lambda x: x - x, batch(3))
case("pow", C.pow, batch_of([[0, 0, 0, -2, -2, 3]]), batch_of([[0, -1, 2, 3, 0.5, -0.5]]))
case("softplus", C.softplus, batch_of([[-30, -1, 0, 100]]))
case("log_add_exp_double", C.log_add_exp, batch(3, dtype="float64"), batch(3, dtype="float64"))
case("clip", lambda x: C.clip(x, -0.5, 0.7), batch(5))
case("clip_crossed_bounds", C.clip, batch(8), batch(8), batch())
case("select", C.element_select, batch_of(np.round(normal(3, 4))), batch(2, 4), batch())
case(
    "constant_takes_the_type",
    lambda x: x * C.constant(1.5, dtype=np.float32),
    batch(3, dtype="float64"),
)
case("cast", lambda x: C.cast(x, np.float64) / 3, batch(3), also_v1=False)
case("ones_like", lambda x: C.ones_like(x) + x, batch(2, 3))
case("dropout", lambda x: C.dropout(x, 0.5), batch(4))
case("labels_to_graph", C.labels_to_graph, batch(4))
case("assign", lambda x: x + C.assign(weights(3), weights(3)), batch(3))

case("random_uniform", lambda x: C.floor(C.random.uniform_like(x, 2.1, 2.9)) + x, batch(3))
case("random_normal", lambda x: C.round(C.random.normal((3,), mean=4, scale=0.01)) + x, batch(3))
case("random_gumbel", lambda x: C.round(C.random.gumbel_like(x, 4, 0.001)) + x, batch(3))
case("random_bernoulli", lambda x: C.random.bernoulli_like(x, 1.0) + x, batch(3))
case(
    "random_sample_without_duplicates",
    lambda x: (
        x
        * C.times(
            C.random_sample(C.constant([0, 1, 0, 2, 0]), 2, False),
            C.constant([[0], [3], [0], [3], [0]]),
        )
    ),
    batch(2, 1),
)
case(
    "inclusion_frequency",
    lambda x: x * C.random_sample_inclusion_frequency(C.constant([1, 2, 5]), 7, True),
    batch(3),
)

case("times", lambda x: C.times(x, weights(3, 4, 2, 5), 2), batch(2, 3, 4))
case("times_of_two_inputs", C.times, batch(2, 3), batch(3, 4))
case("times_weights_first", lambda x: C.times(weights(2, 3), x), batch(3, 4))
case("times_outer_product", lambda x: C.times(x, weights(4)), batch(3))
case(
    "times_in_sequences",
    lambda x, y: C.sequence.past_value(C.times(x, y)),
    sequences(3),
    sequences(3, 2),
)
case(
    "times_summed_over_steps",
    lambda x, y: C.times(
        x, y, infer_input_rank_to_map=C.TIMES_REDUCE_SEQUENCE_AXIS_WITHOUT_INFERRED_INPUT_RANK
    ),
    sequences(3),
    sequences(3, 2),
)
case("times_transpose", lambda x: C.times_transpose(x, weights(5, 3)), batch(2, 3))
case("times_transpose_of_vectors", C.times_transpose, batch(3), batch(3))


def normalized(x, shape, spatial):
    statistics = [C.constant(normal(*shape)), C.constant(np.abs(normal(*shape)))]
    return C.batch_normalization(
        x,
        weights(*shape),
        weights(*shape),
        *statistics,
        spatial,
        epsilon=0.01,
        running_count=C.constant(1),
    )


case("batch_norm_spatial", lambda x: normalized(x, (2,), True), batch(2, 3, 4))
case("batch_norm_per_element", lambda x: normalized(x, (2, 3), False), batch(2, 3))
case(
    "batch_norm_in_sequences", lambda x: C.sequence.last(normalized(x, (2,), True)), sequences(2, 3)
)

for name in ["sum", "mean", "max", "min", "prod", "log_sum_exp"]:
    reduction = getattr(C, "reduce_" + name)
    case("reduce_" + name, lambda x, f=reduction: f(x, [0, 2]), batch(2, 3, 4))
    case(
        f"reduce_{name}_of_batch",
        lambda x, f=reduction: f(x, C.Axis.default_batch_axis()),
        batch(2, 3),
    )
    case(
        f"reduce_{name}_of_all",
        lambda x, f=reduction: f(C.sequence.past_value(x, 1), C.Axis.all_axes()),
        sequences(2),
    )
case("reduce_dropping_axes", lambda x: C.reduce_sum(x, 1, keepdims=False), batch(2, 3, 4))
case("argmax", lambda x: C.argmax(x, 0), batch_of(np.round(normal(3, 4, 2))))
case("argmin_of_sample", C.argmin, batch(4, 2))
case("softmax", C.softmax, batch(2, 3))
case("hardmax", C.hardmax, batch_of(np.round(normal(3, 2, 3))))
case("top_k", lambda x: list(C.top_k(x, 2).outputs), batch(2, 5))
case("cosine", C.cosine_distance, batch(2, 3), batch(2, 3))
case(
    "cosine_with_negatives",
    lambda x, y: C.cosine_distance_with_negative_samples(x, y, 2, 3),
    batch(4),
    batch(4),
)


def labels(count):
    return batch_of(one_hots(count, 3))


def criterion(kind, name):
    return lambda *x: C.alias(primitive(kind, *x), name)


LOSS = {"outputs": ["loss"], "also_v1": False}
case("squared_error", criterion("SquareError", "loss"), batch(4), batch(4), **LOSS)
case("cross_entropy", criterion("CrossEntropyWithSoftmax", "loss"), labels(4), batch(4), **LOSS)
case("logistic", criterion("Logistic", "loss"), labels(2), within(0, 1, 2), **LOSS)
case(
    "weighted_logistic",
    lambda p, y, w: C.weighted_binary_cross_entropy(p, y, w, "loss"),
    within(0, 1, 1),
    batch_of([[0], [1], [1]]),
    within(1, 2, 1),
    **LOSS,
)
case(
    "top_two_error_in_sequences",
    lambda z, y: C.classification_error(
        C.sequence.past_value(z, weights(5)), y, topN=2, name="loss"
    ),
    sequences(5),
    sequences_of(one_hots(5, 3, 5)),
    **LOSS,
)

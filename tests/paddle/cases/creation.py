"""Constants, ranges and random numbers."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    LEGACY,
    PIR,
    PROTOBUF,
    case,
    floats,
    int32s,
    int64s,
    integers,
    layers,
    nn,
    normal,
    op,
    ops,
)

case(
    "full",
    lambda n, v: [
        paddle.full([n, 2], 1.5),
        paddle.full([2], v),
        paddle.full([], True, "bool"),
        paddle.full([1], -np.inf) + v,
    ],
    int32s(3),
    floats(7),
)
case(
    "full_like",
    lambda x: [paddle.full_like(x, 3, "int64"), paddle.zeros_like(x), paddle.ones_like(x, "bool")],
    normal(2, 3),
)
case(
    "empty",
    lambda x: [paddle.shape(paddle.empty([2, 3])), paddle.shape(paddle.empty_like(x))],
    normal(4),
)
case(
    "batch_size_like",
    lambda x: [
        op(
            "fill_constant_batch_size_like",
            {"Input": x},
            shape=[2, -1],
            value=2.5,
            output_dim_idx=1,
            input_dim_idx=1,
        ),
        op("fill_zeros_like", {"X": x}),
    ],
    normal(2, 3),
    only=PROTOBUF,
)
case(
    "full_batch_size_like",
    lambda x: ops.full_batch_size_like(x, [2, -1], x.dtype, 2.5, 1, 1, paddle.CPUPlace()),
    normal(2, 3),
    only=PIR,
)
case(
    "listed",
    lambda x: [x + paddle.assign(floats([1, 2], [3, 4])), paddle.assign(int64s(5, -6))],
    normal(2),
)
case(
    "arange",
    lambda n, x: [
        paddle.arange(n),
        paddle.arange(n, -1, -2, "int32"),
        paddle.arange(0.5, x, 0.75, "float32"),
    ],
    int64s(5),
    floats(3.1),
)
case(
    "linspace",
    lambda x, n: [
        paddle.linspace(x, 3, n),
        paddle.linspace(x, 3, 1),
        paddle.linspace(-3, 8, n, "int32"),
    ],
    floats(-1.5),
    int32s(5),
)
case("eye", lambda x: [paddle.eye(3) + x, paddle.eye(2, 4, "int64")], normal(3))
case("one_hot", lambda x: nn.one_hot(x, 4), integers(0, 4, 2, 3, dtype="int32"))
case("one_hot_column", lambda x: layers.one_hot(x, 3, True), int64s([0], [5], [2]), only=FLUID)
case(
    "sequence_mask",
    lambda x, n: [
        nn.sequence_mask(x),
        nn.sequence_mask(x, 5, "float32"),
        nn.sequence_mask(x, n, "bool"),
    ],
    int64s([1, 3], [0, 2]),
    int32s(4),
)
case("shapes", lambda x: [paddle.shape(x), paddle.numel(x), paddle.is_empty(x)], normal(2, 3))
case("shape_int32", lambda x: ops.shape(x), normal(2, 3), only=PIR)

# What these draw can't be compared, so each is drawn where only one result is possible.
case("gaussian", lambda x: x + paddle.normal(2.0, 1e-7, [3]), normal(3))
case("uniform", lambda x: x + paddle.uniform([3], min=4.2, max=4.9).floor(), normal(3))
case("randint", lambda x: x + paddle.randint(-3, -2, [3]), int64s(1, 2, 3))
case(
    "truncated_gaussian",
    lambda x: (
        x
        + op(
            "truncated_gaussian_random", {}, dtype="float32", shape=[40], mean=3.5, std=0.24
        ).floor()
    ),
    normal(1),
    only=LEGACY,
)
case(
    "truncated_gaussian",
    lambda x: (
        x
        + ops.truncated_gaussian_random(
            [40], 0.0, 2.0, 0, 3.1, 3.9, x.dtype, paddle.CPUPlace()
        ).floor()
    ),
    normal(1),
    only=PIR,
)
case(
    "multinomial",
    lambda x: [paddle.multinomial(x, 1), paddle.multinomial(x, 3, True)],
    floats([0, 2, 0], [0, 0, 0.5]),
)
case(
    "random_like_batch",
    lambda x: [
        layers.gaussian_random_batch_size_like(x, [-1, 2], mean=3.0, std=1e-7),
        layers.floor(layers.uniform_random_batch_size_like(x, [-1, 2], min=4.2, max=4.9)),
    ],
    normal(3, 1),
    only=FLUID,
)
# In float64, each of these lengths would differ by one.
case(
    "arange_counts_in_float32",
    lambda x: [
        paddle.arange(0, x, 0.1, "float32"),
        paddle.arange(0, 0.3, 0.02, "float32"),
        paddle.arange(0, 1, 0.02, "float32"),
    ],
    floats(0.3),
)
case("arange_truncates_its_bounds", lambda n: paddle.arange(0.5, 5.2, 1.5, "int64") + n, int64s(1))
case(
    "range_includes_its_end",
    lambda x, n: [
        paddle.range(0, 5),
        paddle.range(0, x, 0.1),
        paddle.range(n, 0, -2, "int64"),
        paddle.range(1, n, 2, "int64"),
    ],
    floats(0.3),
    int64s(6),
    only=PIR,
)
case(
    "logspace",
    lambda x: [x + paddle.logspace(-1, 2.5, 4, 3), paddle.logspace(0, 3, 4, 2, "int32")],
    normal(4),
)
case(
    "triangle_indices",
    lambda x: [x + paddle.tril_indices(3, 4, 1), x + paddle.triu_indices(4, 3, -1)],
    integers(0, 5, 1),
)
# These draws have only one possible outcome.
case("bernoulli", lambda p: paddle.bernoulli(p), floats(0, 1, 1, 0))
case("randperm", lambda x: x + paddle.randperm(5).sort(), integers(0, 5, 1))
case(
    "gumbel_softmax",
    lambda x: [nn.gumbel_softmax(x, 0.5, hard, 0) for hard in (False, True)],
    floats([0, 200], [200, 0], [-9, 3]),
)

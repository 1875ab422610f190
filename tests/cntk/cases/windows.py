"""CNTK's padding depends on the kernel, the stride and the size together, so all three vary."""

import itertools

import cntk as C
import numpy as np

from .kit import batch, batch_of, case, normal, sequences, weights

GEOMETRIES = list(itertools.product([1, 2, 3, 4], [1, 2, 3, 5], [False, True]))

for k, s, padded in GEOMETRIES:
    name = f"k{k}_s{s}_{'padded' if padded else 'valid'}"
    window = {"strides": (2, s, s), "auto_padding": [False, padded, padded]}
    case(
        "conv_" + name,
        lambda x, k=k, w=window: C.convolution(weights(2, 2, k, k), x, **w),
        batch(2, 9, 10),
    )
    case(
        "deconv_" + name,
        lambda x, k=k, w=window: C.convolution_transpose(weights(1, 2, k, k), x, **w),
        batch(1, 5, 4),
    )
    if s > 1 and k > 1:
        case(
            "conv_free_" + name,
            lambda x, k=k, w=window: C.convolution(weights(2, 2, k, k), x, **w),
            batch(2, 9, 10, free=[1, 2]),
            also_v1=False,
        )
        case(
            "deconv_sized_" + name,
            lambda x, k=k, s=s, w=window, edge=1 if padded else k: C.convolution_transpose(
                weights(1, 2, k, k), x, output_shape=(2, 5 * s + edge - 1, 3 * s + edge + 1), **w
            ),
            batch(1, 5, 4),
        )
    for kind, rounds_up, counts in (
        ("max", False, False),
        ("avg", False, False),
        ("avg", False, True),
        ("max", True, False),
        ("avg", True, False),
        ("avg", True, True),
    ):
        if k == 1 or (padded and rounds_up):
            continue
        settings = (
            getattr(C, kind.upper() + "_POOLING"),
            (k, k),
            (s, s),
            [False, padded, padded],
            rounds_up,
            counts,
        )
        # CNTK reads past its image where a window misses it in height and overhangs it in width.
        width = 9 if rounds_up and k < s else 10
        suffix = "_ceil" * rounds_up + "_whole" * counts
        case(
            f"{kind}_{name}{suffix}",
            lambda x, a=settings: C.pooling(x, *a),
            batch(1, 9, width),
            also_v1=s == 2,
        )
        if k == 3 and s > 1:
            case(
                f"{kind}_free_{name}{suffix}",
                lambda x, a=settings: C.pooling(x, *a),
                batch(1, 9, 10, free=[1, 2]),
                also_v1=False,
            )
    if k in (2, 3) and s < 5:
        settings = ((k, k), (s, s), [False, padded, padded])
        case(
            "unpool_" + name,
            lambda x, noise, a=settings: C.unpooling(
                C.pooling(noise, C.AVG_POOLING, *a), x, C.MAX_UNPOOLING, *a
            ),
            batch_of(np.round(normal(3, 2, 5, 6))),
            batch(2, 5, 6),
        )

TAPS = normal(2, 3)


def correlated(x):
    """CNTK defines it so, but has no engine for it on a CPU. Maps come before positions."""
    return np.array([np.concatenate([np.correlate(row, taps) for taps in TAPS]) for row in x])


case(
    "conv_groups",
    lambda x: C.convolution(
        weights(4, 2, 3, 3), x, (4, 1, 1), auto_padding=[False, True], groups=2
    ),
    batch(4, 5, 6),
)
case(
    "conv_without_channels",
    lambda x: C.convolution(C.constant(TAPS), x, (1,), auto_padding=[False]),
    batch(4),
    expect=correlated,
    also_v1=False,
)
case(
    "conv_3d",
    lambda x: C.convolution(weights(2, 1, 2, 3, 2), x, (1, 2, 1, 1), auto_padding=[False, True]),
    batch(1, 4, 4, 3),
)
case(
    "conv_in_sequences",
    lambda x: C.sequence.last(C.convolution(weights(2, 2, 3), x, auto_padding=[False])),
    sequences(2, 5),
)
case(
    "local_response", lambda x: C.local_response_normalization(x, 1, 1.5, 0.5, 0.75), batch(4, 2, 3)
)
for padded in False, True:
    case(
        "conv_over_steps" + "_padded" * padded,
        C.layers.SequentialConvolution((3,), 2, strides=2, pad=padded, init=C.normal(1, seed=1)),
        sequences(3, steps=6),
    )
case(
    "pool_over_channels",
    lambda x: C.pooling(x, C.MAX_POOLING, (2, 1, 2), (2, 1, 1)),
    batch(4, 2, 3),
)
case("pool_of_a_vector", lambda x: C.pooling(x, C.AVG_POOLING, (3,), (2,)), batch(8))
case("pool_of_many_planes", lambda x: C.pooling(x, C.MAX_POOLING, (2,), (2,)), batch(2, 2, 3, 4))
case("pool_global", C.layers.GlobalAveragePooling(), batch(2, 3, 4))
case(
    "regions",
    lambda x, boxes: C.roipooling(x, boxes, C.MAX_POOLING, (3, 2), 0.5),
    batch_of(normal(2, 2, 6, 7)),
    batch_of([[[0, 0, 12, 10], [3, 5, 3, 5]], [[2, 1, 9, 20], [30, 30, 40, 40]]]),
)

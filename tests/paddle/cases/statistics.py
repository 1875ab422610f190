"""Cumulative and order statistics, and reductions by segment."""

import paddle

from .kit import PIR, case, floats, int32s, int64s, integers, normal, ops

INF, NAN = float("inf"), float("nan")
WITH_NAN = floats([3, NAN, INF, 1, NAN, 2], [NAN] * 6, [5, 4, 6, 1, 3, 2])

case(
    "cumulative_extremes",
    lambda x, i: [*x.cummax(1), *x.cummin(-1, "int32"), *i.cummax(0), *i.cummin()],
    floats([1, 3, 3, NAN, 5, NAN, 2], [4, 4, 1, 7, 1, 7, -INF]),
    integers(0, 4, 5, 2),
)
case(
    "logcumsumexp",
    lambda x, y: [x.logcumsumexp(0), x.logcumsumexp(), y.logcumsumexp()],
    normal(5, 3) * 30,
    floats(-INF, -INF, 1, 2),
)
case(
    "logcumsumexp_options",
    lambda x: [
        ops.logcumsumexp(x, 1, False, True, True)[:, :-1],
        ops.logcumsumexp(x, -1, False, True, False),
    ],
    normal(2, 5),
    only=PIR,
)
case(
    "median",
    lambda x: [x.median(), x.median(1, True), *x.median(-1, mode="min"), *x.median(0, True, "min")],
    normal(3, 4, 6),
    only=PIR,
)
case("median_of_nan", lambda x: [x.median(1), *x.median(1, mode="min")], WITH_NAN, only=PIR)
case(
    "nanmedian",
    lambda x, y: [x.nanmedian(1), x.nanmedian(), y.nanmedian([0, 2], True)],
    WITH_NAN,
    normal(2, 3, 4),
    only=PIR,
)
case("nanmedian_with_index", lambda x: x.nanmedian(1, mode="min"), WITH_NAN, only=PIR)
case(
    "mode",
    lambda x, y: [*x.mode(), *x.mode(0, True), *y.mode()],
    integers(0, 3, 4, 7),
    floats([NAN, NAN, 2, 1], [2, 1, 2, 1]),
)
case("nansum", lambda x: [ops.nansum(x, [0], None, True)], WITH_NAN, only=PIR)
case(
    "reduce_as",
    lambda x, y, i: [paddle.reduce_as(x, y), paddle.reduce_as(x, x[0]), paddle.reduce_as(i, i[0])],
    normal(2, 3, 4),
    normal(3, 1),
    integers(0, 9, 2, 3, dtype="int32"),
    only=PIR,
)
case(
    "renorm",
    lambda x: [x.renorm(2.0, 1, 5.0), x.renorm(1.0, -1, 9.0), x[0, 0].renorm(3.0, 0, 1.0)],
    normal(2, 3, 4),
)
case(
    "clip_by_norm", lambda x: [paddle.nn.clip.clip_by_norm(x, n) for n in (1.0, 99.0)], normal(2, 3)
)

REDUCTIONS = ("sum", "mean", "max", "min")
case(
    "segments",
    lambda x, ids: [getattr(paddle.geometric, f"segment_{name}")(x, ids) for name in REDUCTIONS],
    normal(5, 2),
    int32s(1, 1, 1, 3, 4),
)
case(
    "send_and_receive",
    lambda x, i, sources, targets: [
        *(paddle.geometric.send_u_recv(x, sources, targets, name) for name in REDUCTIONS),
        paddle.geometric.send_u_recv(i, sources, targets, "mean", out_size=6),
    ],
    normal(4, 2),
    integers(-9, 9, 4, 2),
    int64s(0, 1, 2, 0, 3),
    int64s(1, 2, 1, 1, 0),
)
case(
    "edge_features",
    lambda x, e, sources, targets: [
        paddle.geometric.send_ue_recv(x, e, sources, targets, "add", "max"),
        paddle.geometric.send_ue_recv(x, e, sources, targets, "div", "mean", out_size=3),
        paddle.geometric.send_uv(x, x[:, :1], sources, targets, "mul"),
        paddle.geometric.send_uv(x, x, sources, targets, "sub"),
    ],
    normal(4, 2, 3),
    normal(5, 1, 3),
    int32s(0, 1, 2, 0, 3),
    int32s(1, 2, 1, 1, 0),
)
case(
    "reindex_graph",
    lambda x, neighbors, counts: [
        *paddle.geometric.reindex_graph(x, neighbors, counts),
        *paddle.geometric.reindex_heter_graph(
            x, [neighbors, neighbors + 1], [counts, counts.flip(0)]
        ),
    ],
    int64s(5, 1, 2),
    int64s(8, 9, 5, 4, 8, 1),
    int32s(2, 0, 4),
)

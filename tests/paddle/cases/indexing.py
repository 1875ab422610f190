"""Slices, gathering, scattering, sorting and counting."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    LEGACY,
    PIR,
    PROTOBUF,
    case,
    flags,
    floats,
    int32s,
    int64s,
    integers,
    layers,
    nn,
    normal,
    op,
    ops,
    static,
    weight,
)


def assigned(x, *changes):
    return [static.setitem(x * 1, index, value) for index, value in changes]


def puts(x, index, values, reductions, includes_self):
    return [x.put_along_axis(index, values, 1, how, includes_self) for how in reductions.split()]


S = np.s_
case(
    "slice",
    lambda x: [x[1:, :-1], x[-1], x[:, -1, 1], x[0, 1, 2], x[..., -9:9], x[:, 2:2]],
    normal(2, 3, 4),
)
case(
    "slice_by_tensors",
    lambda x, i, j: [x[i], x[:, j], x[:, i:j], x[j:, i]],
    normal(4, 5),
    np.array(-3),
    np.array(3),
)
case(
    "strided",
    lambda x: [x[::2], x[::-1], x[:, 3:0:-2], x[1, ::-3], x[:, -2::-1], x[:, :-4:-1]],
    normal(4, 5),
)
case(
    "strided_edges",
    lambda x: [
        x.strided_slice([0], [start], [end], [-1])
        for start, end in ((3, -9), (9, 1), (-9, -20), (2, -1))
    ],
    normal(5),
    only=PIR,
)
case(
    "strided_through_zero",
    lambda x, n: x.strided_slice([0], [3], [-1], n),
    normal(5),
    int32s(-2),
    only=LEGACY,
)
case(
    "assign_scalars",
    lambda x: assigned(
        x, (S[1], 2), (S[:, -1], 3), (S[..., ::2], 4), (S[::-1, 1:2], 5), (S[-1, -1, -1], 6)
    ),
    normal(2, 3, 4),
)
case(
    "assign_tensors",
    lambda x, v, m: assigned(
        x, (S[0, 1], v), (S[:, 1], m), (S[:, 2:0:-1], v), (S[::-1, 0], m), (S[None, :, 1], m)
    ),
    normal(2, 3, 4),
    normal(4),
    normal(2, 4),
)
case("assign_list", lambda x: assigned(x, (S[:, :2], int64s(7, 8))), integers(0, 5, 2, 3))
case(
    "assign_at_tensor",
    lambda x, i, v: assigned(x, (S[:, i], v)),
    normal(2, 3),
    np.array(-2),
    normal(2),
)
case(
    "crop",
    lambda x, n: [paddle.crop(x, [2, -1], [1, 2]), paddle.crop(x, [1, 2], n)],
    normal(3, 5),
    int32s(2, 1),
)
case(
    "partial",
    lambda x, y: [
        op(kind, {"X": [x, y]}, start_index=1, length=n)
        for kind in ("partial_concat", "partial_sum")
        for n in (2, -1)
    ],
    normal(2, 4),
    normal(2, 4),
    only=LEGACY,
)
case("triangles", lambda x, m: [x.tril(1), x.triu(-1), m.triu()], normal(2, 3, 4), flags(3, 3))
case(
    "diagonals", lambda x: [x.diagonal(-1, 2, 0), x.diagonal(1), x.trace(-1, 1, 2)], normal(2, 3, 4)
)
case("diag", lambda v, m: [v.diag(-1, 2.0), v.diag(2), m.diag(1)], normal(3), normal(3, 3))

case(
    "gather",
    lambda x, i, k: [x.gather(i), x.gather(i, 1), x.gather(k, 1), x.index_select(i, 1)],
    normal(3, 4),
    int32s(2, 0, 2),
    np.array(1),
)
case(
    "gather_nd",
    lambda x, i: [x.gather_nd(i), x.gather_nd(i[0]), x.gather_nd(i[:, :1])],
    normal(3, 3, 2),
    integers(0, 3, 4, 2, dtype="int32"),
)
case(
    "index_by_tensors", lambda x, i: [x[i], x[:, i], x[i, i], x[x > 0]], normal(3, 4), int64s(2, 0)
)
case(
    "along_axis",
    lambda x, i: [x.index_sample(i), x.take_along_axis(i, 1), x.take_along_axis(i[:, :1], -1)],
    normal(2, 4),
    integers(0, 4, 2, 4),
)
case("embedding", lambda i: nn.embedding(i, weight(normal(5, 3)), -2), int32s([0, 3], [4, 3]))
case(
    "embedding_column",
    lambda i: op("lookup_table", {"W": weight(normal(5, 3)), "Ids": i}, padding_idx=0),
    int64s([0], [4]),
    only=PROTOBUF,
)
case(
    "multiplex",
    lambda x, y, i: paddle.multiplex([x, y], i),
    normal(3, 2),
    normal(3, 2),
    int32s([1], [0], [1]),
)
case(
    "masks",
    lambda x, m: [x.masked_select(m), x.masked_fill(m, 9.0), m.nonzero(), x.nonzero()],
    normal(2, 3),
    flags(2, 3),
)
case("nothing_selected", lambda x: [x.masked_select(x > 99), (x > 99).nonzero()], normal(2, 3))
case(
    "repeat_interleave",
    lambda x, n: [x.repeat_interleave(2), x.repeat_interleave(3, 1), x.repeat_interleave(n, 1)],
    normal(2, 3),
    int32s(2, 0, 1),
)
case(
    "scatter",
    lambda x, i, j, u: [
        x.scatter(i, u),
        x.scatter(j, u, False),
        x.scatter_nd_add(j.unsqueeze(1), u),
        x.index_add(j, 0, u),
    ],
    normal(4, 2),
    int64s(3, 0, 1),
    int32s(2, 2, 0),
    normal(3, 2),
)
case(
    "index_put",
    lambda x, i, m, v: [
        x.index_put((i, i), v),
        x.index_put((i,), v.unsqueeze(1), True),
        x.index_put((m,), v[0]),
    ],
    normal(3, 3),
    int64s(-1, 0),
    flags(3, 3),
    normal(2),
)
case(
    "put_along_axis",
    lambda x, i, v: puts(x, i, v, "add mul", True),
    normal(2, 3),
    int64s([0, 0, 1], [2, 1, 2]),
    normal(2, 3),
)
case(
    "put_extremes",
    lambda x, i, v: puts(x, i, v, "amax amin mean", True),
    normal(2, 3),
    int64s([0, 0, 1], [2, 1, 2]),
    normal(2, 3),
)
case(
    "put_without_self",
    lambda x, i, v: puts(x, i, v, "add mul amax mean", False),
    normal(2, 3),
    int64s([0, 0, 1], [2, 1, 2]),
    normal(2, 3),
)
case(
    "unpool",
    lambda x: nn.max_unpool2d(*nn.max_pool2d(x, 2, return_mask=True), 2),
    normal(1, 2, 4, 6),
)

case("top_k", lambda x: [*x.topk(2, 0), *x.topk(3, largest=False)], normal(3, 4))
case("fluid_top_k", lambda x: layers.topk(x, 2), normal(3, 4), only=FLUID)
case("sort", lambda x: [x.argsort(0), x.sort(descending=True)], normal(3, 4))
case(
    "stable_sort",
    lambda x: [x.argsort(stable=True), x.argsort(descending=True, stable=True)],
    integers(0, 3, 9),
    only=PIR,
)
case("kth_value", lambda x: [*x.kthvalue(2), *x.kthvalue(1, 0, True)], normal(3, 4))
case(
    "search_sorted",
    lambda s, v: [paddle.searchsorted(s, v), paddle.searchsorted(s[0], v, True, True)],
    floats([1, 3, 3], [0, 2, 4]),
    floats([3, 0], [9, 2]),
)
case(
    "unique",
    lambda x: [*x.unique(True, True, True), *x.unique(False, True, True, 1, "int32")],
    int32s([2, 1, 2], [0, 5, 0]),
)
case(
    "unique_consecutive",
    lambda x: [*x.unique_consecutive(True, True), *x.unique_consecutive(True, True, 0)],
    int64s([1, 1], [1, 1], [2, 1]),
)
case("bincount", lambda x, w: [x.bincount(), x.bincount(w, 6)], int64s(1, 3, 1), normal(3))
case("histogram", lambda x: [x.histogram(4), x.histogram(3, -1, 2)], normal(20))
case(
    "sorting_a_scalar",
    lambda x: [*paddle.topk(x, 1), *paddle.kthvalue(x, 1), paddle.sort(x), paddle.argsort(x)],
    normal(),
)
case(
    "searchsorted_mixed_types",
    lambda n, x: [
        paddle.searchsorted(n, x),
        paddle.searchsorted(n, x, right=True),
        paddle.searchsorted(x[:3], n),
    ],
    int64s(1, 2, 3, 5),
    floats(0.5, 2.5, 3.5, -0.5, 2, -np.inf, np.inf, np.nan),
)
case(
    "put_from_larger_values",
    lambda x, i, v: [
        paddle.put_along_axis(x, i, v, 1, how, broadcast=False) for how in ("assign", "add")
    ],
    normal(3, 4),
    int64s([2, 0]),
    normal(3, 4),
)
case(
    "backwards_past_the_start",
    lambda x, n: [
        paddle.strided_slice(x, [0], [-2], [-7], [-1]),
        paddle.strided_slice(x, [0], [9], n, [-2]),
    ],
    normal(5),
    int32s(-6),
)
case(
    "backwards_to_the_largest_end",
    lambda x, n: paddle.strided_slice(x, [0], [3], n, [-1]),
    normal(5),
    int32s(2**31 - 1),
    only=PIR,
)
case("trace_with_axes_swapped", lambda x: paddle.trace(x, -1, 1, 0), normal(3, 4, 2))
case(
    "along_axis_with_fewer_rows",
    lambda x, i, v: [
        paddle.take_along_axis(x, i, 2, broadcast=False),
        paddle.put_along_axis(x, i, v, 2, "add", broadcast=False),
    ],
    normal(2, 3, 2),
    integers(0, 2, 2, 2, 1),
    normal(2, 4, 2),
)
case(
    "put_mean_of_integers",
    lambda x, i: paddle.put_along_axis(x, i, x * 2, 0, "mean"),
    int64s(-1, 1, -3),
    int64s(0, 1, 2),
)
case(
    "diag_embed",
    lambda x: [paddle.diag_embed(x), paddle.diag_embed(x, 2, 2, 0), paddle.diag_embed(x, -1, 0, 1)],
    normal(2, 3),
)
case(
    "diagonal_scatter",
    lambda x, y: [
        paddle.diagonal_scatter(x, y, 1, 2, 0),
        paddle.diagonal_scatter(x[:, 0], y[0], -2),
    ],
    normal(4, 3, 2),
    normal(3, 2),
    only=PIR,
)
case(
    "fill_diagonal",
    lambda x: [
        op("fill_diagonal", {"X": x}, value=2.5, offset=offset, wrap=wrap)
        for offset, wrap in ((0, False), (1, True), (-1, True))
    ],
    normal(8, 3),
    only=LEGACY,
)
case(
    "unpool3d",
    lambda x: nn.max_unpool3d(*nn.max_pool3d(x, 2, return_mask=True), 2),
    normal(1, 2, 4, 2, 4),
)
case("shard_index", lambda x: paddle.shard_index(x, 20, 3, 1, -7), integers(0, 20, 9, 1))
case(
    "pir_fill_diagonal",
    lambda x: ops.fill_diagonal(x, 2.5, 1, True),
    normal(8, 3),
    only=PIR,
)
case(
    "legacy_diagonal_scatter",
    lambda x, y: op("fill_diagonal_tensor", {"X": x, "Y": y}, offset=1, dim1=2, dim2=0),
    normal(4, 3, 2),
    normal(3, 2),
    only=LEGACY,
)

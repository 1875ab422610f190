"""Products, solutions and transforms."""

import paddle

from .kit import FLUID, PIR, PROTOBUF, case, floats, integers, layers, nn, normal, op, ops


def einsums(*equations):
    return lambda x, y: [paddle.einsum(equation, x, y) for equation in equations]


case(
    "matmul",
    lambda x, y, v: [
        x.matmul(y),
        y.matmul(x, True, True),
        v.matmul(y),
        x.matmul(v),
        v.matmul(v),
        x[0, 0].mv(v),
    ],
    normal(2, 1, 3, 4),
    normal(3, 4, 2),
    normal(4),
)
case("matmul_integers", lambda x: x.matmul(x), integers(-5, 5, 3, 3), only=PIR)
case("bmm", lambda x, y: x.bmm(y), normal(2, 3, 4), normal(2, 4, 2))
case(
    "mul",
    lambda x, y: [
        op("mul", {"X": x, "Y": y}, x_num_col_dims=1, y_num_col_dims=2),
        op("matmul", {"X": x, "Y": x}, transpose_X=True, alpha=0.3),
    ],
    normal(2, 3, 2),
    normal(2, 3, 2, 2),
    only=PROTOBUF,
)
case(
    "fc",
    lambda x, w, b: op(
        "fc", {"Input": x, "W": w, "Bias": b}, in_num_col_dims=2, activation_type="relu"
    ),
    normal(2, 3, 4),
    normal(4, 2),
    normal(2),
    only=PROTOBUF,
)
case("linear", lambda x, w, b: nn.linear(x, w, b), normal(2, 3, 4), normal(4, 2), normal(2))
case(
    "linear_v2",
    lambda x, w, b: ops.linear_v2(x, w, b, False),
    normal(2, 3, 4),
    normal(4, 2),
    normal(2),
    only=PIR,
)
case(
    "addmm",
    lambda c, x, y: paddle.addmm(c, x, y, 0.5, -2.0),
    normal(1, 2),
    normal(3, 4),
    normal(4, 2),
)
case(
    "dot_and_cross",
    lambda x, y: [x.dot(y), x[0].dot(y[0]), x.cross(y), x.cross(y, -1)],
    normal(2, 3),
    normal(2, 3),
)
case(
    "einsum",
    einsums("bij,bjk->kib", "...ij,...jk", "bij,bjk->", "abc,dce->abde"),
    normal(2, 3, 4),
    normal(2, 4, 2),
)
case(
    "einsum_of_one", lambda x: [paddle.einsum(e, x) for e in ("ijk->kj", "ijk->")], normal(3, 3, 2)
)
case("einsum_outer", einsums("i,j->ij", "i,i"), normal(3), normal(3))
case(
    "bilinear",
    lambda x, y, w, b: nn.bilinear(x, y, w, b),
    normal(2, 3),
    normal(2, 4),
    normal(5, 3, 4),
    normal(1, 5),
)
case("cos_sim", lambda x, y: layers.cos_sim(x, y), normal(3, 4), normal(1, 4), only=FLUID)
case("inverse", lambda x: x.inverse(), floats([[0, 2], [1, 1]], [[3, 1], [-4, 2]]))
case(
    "least_squares",
    lambda a, b, c: [
        paddle.linalg.lstsq(a, b, driver="gels")[0],
        paddle.linalg.lstsq(a.t(), c, driver="gels")[0],
    ],
    normal(5, 3),
    normal(5, 2),
    normal(3, 1),
)
case(
    "fourier", lambda x: [paddle.fft.fft(x).as_real(), paddle.fft.ihfft(x).as_real()], normal(2, 6)
)
case(
    "addmm_skips_a_term",
    lambda a, x: [paddle.addmm(a, x, x, beta=0.0), paddle.addmm(x[:1], x, a, 2.0, alpha=0.0)],
    floats([float("nan"), 1], [1, float("inf")]),
    normal(2, 2),
)
case(
    "least_squares_of_one_system",
    lambda a, b: paddle.linalg.lstsq(a, b, driver="gels")[0],
    normal(1, 3, 2),
    normal(1, 3, 2),
)
case(
    "baddbmm",
    lambda c, x, y: paddle.baddbmm(c, x, y, 0.5, -2.0),
    normal(2, 1, 2),
    normal(2, 3, 4),
    normal(2, 4, 2),
    only=PIR,
)
case(
    "multi_dot",
    lambda v, x, y: [paddle.linalg.multi_dot(f) for f in ([x, y, x], [v, x], [y, v], [v, x, y, v])],
    normal(3),
    normal(3, 4),
    normal(4, 3),
)
case("kron", lambda x, y: [x.kron(y), y.kron(x)], normal(2, 3), normal(2, 3, 2))

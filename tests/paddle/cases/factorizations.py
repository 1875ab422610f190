"""Decompositions of matrices, and the solutions of linear systems."""

import numpy as np
import paddle

from .kit import PIR, case, floats, normal, uniform


def linalg():
    return paddle.linalg


def positive_definite(*shape):
    x = normal(*shape)
    return x @ np.swapaxes(x, -1, -2) + np.eye(shape[-1], dtype="float32") * 3


SINGULAR = floats([1, 2, 3], [2, 4, 6], [1, 0, 1])

case(
    "solve",
    lambda a, b: [linalg().solve(a, b), linalg().solve(a, b[:, 0]), linalg().solve(a, a[:, 0])],
    positive_definite(2, 3, 3),
    normal(3, 4),
)
case(
    "triangular_solve",
    lambda a, b: [
        linalg().triangular_solve(a, b),
        linalg().triangular_solve(a, b, upper=False, transpose=True),
        linalg().triangular_solve(a, b, upper=False, unitriangular=True),
    ],
    uniform(1, 2, 3, 3),
    normal(2, 3, 2),
)
case(
    "cholesky",
    lambda a, b: [
        linalg().cholesky(a),
        linalg().cholesky(a, upper=True),
        linalg().cholesky_solve(b, a),
        linalg().cholesky_solve(b, a, upper=True),
    ],
    positive_definite(2, 4, 4),
    normal(4, 2),
)
case(
    "determinants",
    lambda a, singular: [f(x) for f in (linalg().det, linalg().slogdet) for x in (a, singular)],
    normal(3, 4, 4),
    SINGULAR,
)
case("slogdet_v2", lambda a: list(paddle.compat.slogdet(a)), normal(3, 4, 4), only=PIR)
for name, matrix in (("tall", normal(2, 4, 3)), ("wide", normal(3, 5)), ("singular", SINGULAR)):
    case(
        f"lu_{name}",
        lambda a: [*linalg().lu(a, get_infos=True), *linalg().lu_unpack(*linalg().lu(a))],
        matrix,
    )
    case(f"singular_values_{name}", lambda a: linalg().svd(a)[1], matrix)
case(
    "lu_solve",
    lambda a, b: [linalg().lu_solve(b, *linalg().lu(a), trans) for trans in "NT"],
    normal(2, 3, 3),
    normal(2, 3, 2),
    only=PIR,
)
case(
    "qr",
    lambda a, b: [
        *linalg().qr(a),
        *linalg().qr(a, "complete"),
        *linalg().qr(b),
        linalg().qr(a, "r"),
    ],
    normal(2, 4, 3),
    normal(2, 3),
)
case("svdvals", lambda a: linalg().svdvals(a), normal(2, 9, 7), only=PIR)
case(
    "pseudo_inverse",
    lambda a, b, c: [linalg().pinv(a), linalg().pinv(b, 1e-5), linalg().pinv(c, hermitian=True)],
    normal(2, 3, 5),
    SINGULAR,
    normal(4, 4),
)


def nearest_rotation(a):
    u, _, vh = linalg().svd(a)
    return u @ vh


case("nearest_rotation", nearest_rotation, normal(2, 3, 3))
case("eigenvalues", lambda a: [linalg().eigvalsh(a), linalg().eigh(a, "U")[0]], normal(2, 5, 5))
case(
    "matrix_power",
    lambda a: [linalg().matrix_power(a, n) for n in (0, 1, 5, -2)],
    positive_definite(2, 3, 3),
)
RANKED = np.stack([SINGULAR, np.diag(floats(-3, 1, 0.1))])
case(
    "matrix_rank",
    lambda a, tolerance: [
        linalg().matrix_rank(a),
        linalg().matrix_rank(a, 0.5),
        linalg().matrix_rank(a, tolerance),
        linalg().matrix_rank(a, hermitian=True),
    ],
    RANKED,
    floats(2, 0.05),
)
case(
    "matrix_rank_with_two_tolerances",
    lambda a: [linalg().matrix_rank(a, atol=0.5), linalg().matrix_rank(a, atol=0.01, rtol=0.4)],
    RANKED,
    only=PIR,
)
case(
    "least_squares_of_any_rank",
    lambda a, b, singular: [
        *linalg().lstsq(a, b, driver="gelsd"),
        *linalg().lstsq(a, b)[:3],
        *linalg().lstsq(a.t(), b[:3], driver="gelss"),
        *linalg().lstsq(singular, b[:3], 1e-4, "gelsd"),
    ],
    normal(5, 3),
    normal(5, 2),
    SINGULAR[:, :2] * floats([1], [1], [0]),
)

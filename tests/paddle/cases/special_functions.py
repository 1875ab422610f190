"""Special functions, and functions of the representation of numbers."""

import numpy as np
import paddle

from .kit import PIR, case, floats, int32s, int64s, integers, normal, uniform

INF, NAN = float("inf"), float("nan")
GAMMA_POINTS = floats(1e-3, 0.5, 1, 2, 7.25, 40, -0.3, -1.5, -20.75)

case("gamma", lambda x: [x.lgamma(), x.digamma()], GAMMA_POINTS)
case("gamma_of_large", lambda x: [paddle.gammaln(x), x.digamma()], floats(1e30, 3e29), only=PIR)
case("gamma_poles", lambda x: [x.lgamma(), x.digamma()], floats(0, -1, INF, NAN), only=PIR)
case("polygamma", lambda x: [x.polygamma(n) for n in (1, 2, 5)], GAMMA_POINTS[1:])
case(
    "incomplete_gamma",
    lambda a, x: [paddle.gammaincc(a, x), paddle.gammainc(a, x)],
    floats(0.5, 0.5, 1, 3, 3, 20, 300, 300, 2, 0.01),
    floats(0.1, 4, 2, 3.9, 4.1, 15, 290, 320, 0, 0.5),
    only=PIR,
)
case("erfinv", lambda x: x.erfinv(), floats(0, 1e-6, 0.3, -0.9, 0.9999, 1, -1))
case("bessel", lambda x: [x.i0(), x.i1()], floats(0, 1e-4, 0.5, -3, 6))
case(
    "scaled_bessel",
    lambda x: [x.i0e(), x.i1e()],
    floats(0, 1e-4, -0.5, 8, 29.9, -30.1, 100, 1e4),
)
case(
    "heaviside",
    lambda x, y, i: [x.heaviside(y), i.heaviside(i + 3)],
    floats(-1, 0, 2, NAN),
    normal(2, 1),
    int64s(-2, 0, 5),
)
case(
    "copysign",
    lambda x, y, i: [paddle.copysign(x, y), paddle.copysign(i, i - 2), paddle.signbit(y)],
    normal(2, 1),
    floats(-2, -0.0, 0, 3, -INF),
    int32s(-3, 1, 4),
    only=PIR,
)


def steps(x, y):
    """The size of a step is lost in a comparison with a tolerance, unless it is scaled."""
    return (paddle.nextafter(x, y) - x) / x.abs() * (1e7 if "32" in str(x.dtype) else 1e16)


case(
    "nextafter",
    lambda x, y, wide: [steps(x, y), steps(wide, y.cast("float64"))],
    floats([1, -1, 1.9999999, 0.3, 1e30, 3e-38, -5]).repeat(3, 0),
    floats([INF], [-INF], [0.3]).repeat(7, 1),
    np.array([[1, -1, 0.3, 1e300, 6e-308, 1e-200, -5]] * 3),
)
case(
    "nextafter_at_the_ends",
    lambda x, y: [paddle.nextafter(x, y), paddle.nextafter(x, y).sign()],
    floats(0, 0, INF, 3.4028235e38, 1, 2),
    floats(1, -1, 0, INF, NAN, 2),
)
for dtype, width in (("int8", 8), ("uint8", 8), ("int32", 32), ("int64", 64)):
    case(
        f"shifts_{dtype}",
        lambda x, y: [
            shift(x, y, is_arithmetic)
            for shift in (paddle.bitwise_left_shift, paddle.bitwise_right_shift)
            for is_arithmetic in (True, False)
        ],
        np.array([[-128], [-5], [0], [101]]).astype(dtype),
        np.array([0, 1, 3, width - 1, width, -1]).astype(dtype),
        only=PIR,
    )
case(
    "truncated_divide",
    lambda x, i: [paddle.divide(y, y[0], rounding_mode="trunc") for y in (x, i)],
    uniform(1, 9, 3, 4) * floats([-1], [1], [3]),
    integers(1, 20, 3, 4) * int64s([-1], [1], [3]),
    only=PIR,
)

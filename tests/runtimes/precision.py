"""float64 and int64, which runtimes lack kernels for or compute in a narrower type."""

import math

import numpy as np
from kit import case

random = np.random.RandomState(0)
ANY = np.array([-700, -31.5, -5.9, -1, -0.3, -1e-9, 0, 1e-60, 1e-5, 0.7, 2.5, 6.5, 709.9])
LARGE = np.concatenate([ANY, [-1e200, 123456789.123, 1e10, 1e200]])
UNIT = np.array([-1 + 1e-12, -0.6, -1e-9, 0, 1e-20, 0.3, 0.999999])


def in_float64(name, body, x, answer, **rest):
    case(f"float64_{name}", body, {"x": x}, answer=answer, rtol=1e-12, **rest)


for op, x, answer in (
    ("Acos", np.append(UNIT, [-1, 1]), lambda x: np.arccos(x)),
    ("Acosh", np.abs(LARGE) + 1, lambda x: np.arccosh(x)),
    ("Asin", np.append(UNIT, [-1, 1]), lambda x: np.arcsin(x)),
    ("Asinh", LARGE, lambda x: np.arcsinh(x)),
    ("Atan", LARGE, lambda x: np.arctan(x)),
    ("Atanh", UNIT, lambda x: np.arctanh(x)),
    ("Ceil", LARGE, lambda x: np.ceil(x)),
    ("Cos", LARGE[-3:-1], lambda x: np.cos(x)),
    ("Cosh", ANY, lambda x: np.cosh(x)),
    ("Elu", ANY[:-1], lambda x: np.where(x < 0, np.expm1(x), x)),
    ("Erf", LARGE, lambda x: np.vectorize(math.erf)(x)),
    ("Floor", LARGE, lambda x: np.floor(x)),
    ("Gelu", ANY, lambda x: x * np.vectorize(math.erfc)(-x / 2**0.5) / 2),
    ("Sinh", ANY, lambda x: np.sinh(x)),
    ("Softplus", np.append(ANY, 20.5), lambda x: np.logaddexp(x, 0)),
    ("Softsign", LARGE, lambda x: x / (1 + np.abs(x))),
    ("Tan", LARGE[-3:-1], lambda x: np.tan(x)),
):
    in_float64(op, f"y = {op}(x)", x, answer)

IMAGE, FILTER = random.standard_normal((2, 2, 6)), random.standard_normal((1, 2, 3))


def windows(x):
    return np.lib.stride_tricks.sliding_window_view(x, 3, axis=2)


in_float64(
    "Conv",
    "y = Conv(x, w)",
    IMAGE,
    lambda x: np.einsum("ncik,mck->nmi", windows(x), FILTER),
    w=FILTER,
)
in_float64(
    "AveragePool", "y = AveragePool<kernel_shape = [3]>(x)", IMAGE, lambda x: windows(x).mean(-1)
)
in_float64("MaxPool", "y = MaxPool<kernel_shape = [3]>(x)", IMAGE, lambda x: windows(x).max(-1))
in_float64("ReduceProd", "y = ReduceProd<keepdims = 0>(x)", IMAGE * 1e-9, lambda x: x.prod())

PRIMES = np.array([[1000003, 1000033, 1000037, 1, 3], [-7, 999983, 999979, 999961, 1]])
case(
    "int64_ReduceProd",
    "y = ReduceProd<keepdims = 0>(x, a)",
    *({"x": PRIMES[:, :count]} for count in range(6)),
    answer=lambda x: x.prod(1),
    a=[1],
)
case(
    "int64_ReduceMean",
    "y = ReduceMean(x)",
    {"x": np.array([2**60 + 1, 2**60 + 5])},
    answer=lambda x: [2**60 + 3],
)
case(
    "int64_Pow",
    "y = Pow(x, e)",
    {"x": np.array([3, -7, 0, 5, -1, 2]), "e": np.array([39, 21, 0, 1, 2**40 + 1, 62])},
    answer=lambda x, e: x**e,
)
case(
    "int64_Pow_constants",
    "y = Pow(x, e)",
    {"x": np.array([3, 7])},
    answer=lambda x: x ** [39, 0],
    e=[39, 0],
)
for dtype, largest in ("int32", 2**14), ("int64", 2**29):
    a, b = (random.randint(-largest, largest, shape).astype(dtype) for shape in ((2, 3, 4), (4, 2)))
    case(f"{dtype}_MatMul", "y = MatMul(a, b)", {"a": a, "b": b})
    case(
        f"{dtype}_MatMul_vectors", "y = MatMul(a, v) z = MatMul(v, b)", {"a": a, "b": b}, v=b[:, 0]
    )
for depth in 200, 1000:  # Its sums pass 2^24 only in the second.
    bytes_ = {"x": np.full((1, depth), 255, "uint8")}
    case(
        f"MatMulInteger_{depth}",
        "y = MatMulInteger(x, w)",
        bytes_,
        w=np.full((depth, 1), 253, "uint8") - np.eye(depth, 1, dtype="uint8"),
    )
case(
    "int64_Pad",
    "y = Pad(x, p, v)",
    {"x": np.array([1, 2])},
    answer=lambda x: np.pad(x, 1, constant_values=2**53 + 1),
    p=[1, 1],
    v=2**53 + 1,
)
case(
    "float_Range",
    "y = Range(a, b, c)",
    *(
        dict(zip("abc", map(np.array, np.float32(bounds))))
        for bounds in ((0.1, 0.4, 0.1), (0, 1, 0.04), (1, 0, -0.01), (1, 0, 0.5))
    ),
    rtol=1e-4,
)

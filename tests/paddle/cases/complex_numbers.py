"""Complex tensors, Fourier transforms and frames. Complex results are recorded as pairs."""

import paddle

from .kit import LEGACY, PIR, case, dynamic, flags, int64s, normal, op, ops, uniform


def as_pairs(results):
    return [y.as_real() if "COMPLEX" in str(y.dtype).upper() else y for y in results]


def complex_case(name, build, *arrays, **options):
    """The first array holds the pairs of a complex input."""
    case(name, lambda z, *rest: as_pairs(build(paddle.as_complex(z), *rest)), *arrays, **options)


complex_case(
    "parts",
    lambda z, x: [
        z.real(),
        z.imag(),
        z.conj(),
        z.abs(),
        z.angle(),
        x.angle(),
        paddle.complex(x, x[0]),
    ],
    normal(2, 3, 2),
    normal(2, 3),
)
complex_case(
    "arithmetic",
    lambda z, x: [z + z[0], z - x, z * z[1], z / z[0], paddle.scale(z, 2.0, 3.0)],
    normal(2, 3, 2),
    normal(2, 3),
)
complex_case(
    "functions",
    lambda z: [z.exp(), z.log(), z.sqrt(), z.square(), z.reciprocal(), z**1.5, z.sgn()],
    normal(2, 3, 2),
    only=PIR,
)
complex_case(
    "constants",
    lambda z: [
        z * 1j,
        z + paddle.to_tensor([1 + 2j, 3j, -1], "complex64"),
        z + paddle.ones_like(z),
        z + paddle.zeros([3], "complex64"),
    ],
    normal(2, 3, 2),
    only=PIR,
)
complex_case(
    "products",
    lambda z: [
        z.matmul(z, transpose_y=True),
        paddle.einsum("ij,kj->ik", z, z.conj()),
        z.kron(z),
        z[0].dot(z[1]),
    ],
    normal(2, 3, 2),
    only=PIR,
)
complex_case(
    "layout",
    lambda z, index, mask: [
        z.transpose([1, 0]).reshape([-1]),
        paddle.concat([z, z.flip(-1)], -1),
        paddle.stack(z.unbind(0), -1),
        z.unsqueeze(-1).tile([1, 1, 2]),
        z.roll(1, -1)[:, 1:],
        z.index_select(index, 1),
        paddle.where(mask, z, z.conj()),
        paddle.nn.functional.pad(z, [0, 1, 2, 0], value=1.5),
        z.tril(),
        z.shape[0] * paddle.shape(z),
    ],
    normal(2, 3, 2),
    int64s(2, 0),
    flags(2, 3),
    only=PIR,
)
complex_case(
    "reductions",
    lambda z: [z.sum(-1), z.mean(0), z.trace(), z.cast("float64"), z.real().cast("complex128")],
    normal(2, 3, 2),
    only=PIR,
)
for norm in ("backward", "ortho", "forward"):
    complex_case(
        f"transforms_{norm}",
        lambda z, x, norm=norm: [
            paddle.fft.fftn(z, axes=(2, 0), norm=norm),
            paddle.fft.ifft(z, 7, 1, norm),
            paddle.fft.irfft2(z, norm=norm),
            paddle.fft.irfft(z, 7, 1, norm),
            paddle.fft.hfftn(z, norm=norm),
            paddle.fft.rfftn(x, norm=norm),
            paddle.fft.ihfft2(x, axes=(2, 0), norm=norm),
            paddle.fft.ifft2(x, norm=norm),
        ],
        normal(2, 5, 4, 2),
        normal(3, 4, 5),
    )
case(
    "long_transforms",
    lambda x, y: as_pairs([paddle.fft.rfft(x), paddle.fft.irfft(paddle.fft.rfft(y))]),
    normal(600, dtype="float64"),
    normal(2, 514, dtype="float64"),
)
case(
    "frames",
    lambda x: [
        paddle.signal.frame(x, 4, 3),
        paddle.signal.frame(x, 2, 1, axis=0),
        paddle.signal.frame(x[0, 0], 3, 2, axis=0),
        paddle.signal.overlap_add(x, 2),
        paddle.signal.overlap_add(x, 5),
        paddle.signal.overlap_add(x, 3, axis=0),
    ],
    normal(3, 5, 11),
)
case(
    "short_time_transform",
    lambda x: as_pairs([paddle.signal.stft(x, 8, 3, 6, normalized=True)]),
    dynamic(normal(2, 30)),
)
complex_case(
    "inverse_short_time_transform",
    lambda z: [
        paddle.signal.istft(z[:, :5], 8, 3),
        paddle.signal.frame(z, 4, 1),
    ],
    normal(2, 8, 6, 2),
    only=PIR,
)
STFT = {"n_fft": 8, "hop_length": 3, "normalized": True, "onesided": True}
case(
    "stft_operator",
    lambda x, window: ops.stft(x, window, *STFT.values()).as_real(),
    normal(2, 20),
    uniform(0.5, 1, 8),
    only=PIR,
)
case(
    "legacy_stft_operator",
    lambda x, w: op("stft", {"X": x, "Window": w}, dtype="complex64", **STFT).as_real(),
    normal(2, 20),
    uniform(0.5, 1, 8),
    only=LEGACY,
)


def scaled_by_weight(z):
    """paddle.create_parameter takes no complex type, but a layer does."""
    initializer = paddle.nn.initializer.Constant(1.5)
    return [
        z
        * paddle.nn.Layer().create_parameter(
            [3], dtype="complex64", default_initializer=initializer
        )
    ]


complex_case("complex_weight", scaled_by_weight, normal(2, 3, 2), only=PIR)

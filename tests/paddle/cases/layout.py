"""Reshaping, joining and padding."""

import paddle

from .kit import FLUID, PIR, case, dynamic, flags, int32s, int64s, integers, layers, nn, normal, op


def pads(x, amounts, layout):
    return [
        nn.pad(x, amounts, mode, 1.5, layout)
        for mode in ("constant", "reflect", "replicate", "circular")
    ]


case(
    "reshape",
    lambda x, n: [x.reshape([0, -1]), x.reshape([n, 0, -1]), x.reshape([paddle.shape(x)[2], -1])],
    normal(2, 3, 4),
    int32s(4),
)
case(
    "flatten",
    lambda x, s: [x.flatten(), x.flatten(1, -2), x.flatten(2, 2), s.flatten()],
    normal(2, 3, 2, 2),
    normal(),
)
case(
    "flatten_to_matrix",
    lambda x: [layers.flatten(x, axis) for axis in (0, 1, 2)],
    normal(2, 3, 4),
    only=FLUID,
)
case("squeeze", lambda x: [x.squeeze(), x.squeeze([-1, 1]), x.squeeze(0)], normal(1, 3, 1))
case("unsqueeze", lambda x: [x.unsqueeze([-1, -1]), x.unsqueeze([2, 0, 1])], normal(2, 3))
case("transpose", lambda x: x.transpose([2, 0, 1]), flags(2, 3, 4))
case(
    "concat",
    lambda x, y: [paddle.concat([x, y, x], -2), paddle.stack([x, x * 2], -1)],
    normal(2, 3),
    normal(1, 3),
)
case(
    "split",
    lambda x, n: [*x.split(3, -1), *x.split([1, -1, 2], 1), *x.split([n, -1], 1)],
    normal(2, 6),
    int32s(4),
)
case("unbind", lambda x: [*x.unbind(-1), *paddle.unstack(x, 0)], normal(2, 3))
case(
    "expand",
    lambda x, n, y: [
        x.expand([2, -1, 4]),
        x.expand([n, 3, paddle.shape(y)[1].cast("int32")]),
        x.expand_as(y),
        *paddle.broadcast_tensors([x, y[:1]]),
    ],
    normal(3, 1),
    int32s(2),
    normal(3, 2),
)
case(
    "expand_by_slice", lambda x, n: x.expand([n[n[0] : n[0] + 1], 2])[:, 0], normal(2), int32s(1, 3)
)
case(
    "fluid_expand",
    lambda x, y: [layers.expand(x, [2, 3]), layers.expand_as(x, y)],
    normal(2, 1),
    normal(4, 2),
    only=FLUID,
)
case(
    "tile",
    lambda x, n: [x.tile([2]), x.tile([2, 1, 2]), x.tile([n, 2])],
    integers(0, 9, 2, 3),
    int32s(3),
)
case("meshgrid", lambda x, y: paddle.meshgrid(x, y, x), normal(2), normal(3))
case("flip", lambda x: x.flip([-1, 0]), normal(2, 3, 2))
case(
    "fluid_axes",
    lambda x: [
        op("flip", {"X": x}, dims=[1]),
        op("roll", {"X": x}, shifts=[1], dims=[1]),
        layers.reverse(x, [0]),
    ],
    normal(2, 3),
    only=FLUID,
)
case(
    "roll",
    lambda x, n: [x.roll(-7), x.roll([4, -1], [-1, 0]), x.roll(n, [1])],
    normal(2, 3),
    int64s(2),
)
case("pad", lambda x: nn.pad(x, [1, 0, 0, 2], value=-2.0), normal(2, 3))
case("pad_1d", lambda x: pads(x, [2, 1], "NLC"), normal(1, 3, 2))
case("pad_2d", lambda x: pads(x, [1, 2, 0, 1], "NHWC"), normal(1, 2, 3, 2))
case("pad_3d", lambda x: pads(x, [1, 0, 0, 1, 1, 1], "NCDHW"), normal(1, 1, 2, 2, 3))
case(
    "fluid_pad",
    lambda x, y, n: [layers.pad2d(x, n, "edge"), layers.pad_constant_like(x, y, 2.0)],
    normal(1, 2, 3, 2),
    normal(1, 1, 2, 2),
    int32s(1, 0, 2, 1),
    only=FLUID,
)


def after_squeeze(x, y):
    """What each of these computes depends on the rank that the squeeze leaves."""
    squeezed = x.squeeze()
    return [
        nn.softmax(squeezed, 0) + 1,
        (squeezed * y.squeeze()).sum(0),
        squeezed.matmul(paddle.ones([3, 2])).max(),
    ]


for name, shape in (("none", (2, 2)), ("first", (1, 2)), ("second", (2, 1)), ("both", (1, 1))):
    case("squeeze_drops_" + name, after_squeeze, dynamic(normal(*shape, 3)), dynamic(normal(1, 3)))


def reshaped_nothing(x):
    rows = paddle.gather_nd(x, paddle.nonzero(x[:, 0] > 99))
    return [rows.reshape([1, paddle.shape(rows)[0], 3]), x[:, :0].reshape([0, -1])]


case("reshape_of_nothing", reshaped_nothing, normal(2, 3), only=PIR)

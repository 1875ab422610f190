"""Branches, loops and tensor arrays."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    LEGACY,
    MODERN,
    PIR,
    RELEASE,
    case,
    cond,
    int64s,
    layers,
    normal,
    ops,
    static,
    while_loop,
)


def api():
    return layers if RELEASE == "1.8" else paddle.tensor


def counter():
    return api().fill_constant([1], "int64", 0)


def branches(x, flag):
    return cond(flag, lambda: [x * 2, api().concat([x, x])], lambda: [x - 1, x * 1])


def nested(x, n):
    def body(i, total):
        inner = while_loop(lambda j, t: j < i, lambda j, t: [j + 1, t + x], [counter(), total])[1]
        return [i + 1, cond(i % 2 == 0, lambda: inner * 0.5, lambda: inner + 1)]

    return while_loop(lambda i, total: i < n, body, [counter(), x * 1])[1]


def sliding(x, n):
    state = x * 1
    return while_loop(
        lambda i, y: i < n,
        lambda i, y: [i + 1, api().concat([y, x + 1])[-3:]],
        [counter(), state.tile([3, 1])],
    )[1]


def arrays(x, n):
    array = api().array_write(x, counter())

    def body(i):
        api().array_write(api().array_read(array, i) * 2, i + 1, array)
        return [i + 1]

    last = while_loop(lambda i: i < n, body, [counter()])[0]
    api().array_write(x - 5, last * 0, array)
    join = (
        layers.tensor_array_to_tensor
        if RELEASE == "1.8"
        else paddle.tensor.manipulation.tensor_array_to_tensor
    )
    return [
        join(array, 1, use_stack=True)[0],
        *join(array, 0)[: 1 if RELEASE == "2.6" else 2],
        api().array_length(array),
    ]


def popped(x):
    array = paddle.tensor.create_array("float32", [x, x * 2, x * 3])
    return [ops.array_pop(array, 1), array[1], paddle.tensor.array_length(array)]


def overwritten(x):
    y = x * 2
    before = y + 1
    return [before, paddle.assign(x - 1, y) * 3, paddle.assign(x)]


def static_rnn(x, start):
    rnn = layers.StaticRNN()
    with rnn.step():
        before = rnn.memory(start)
        after = layers.tanh(rnn.step_input(x) + before * start)
        rnn.update_memory(before, after)
        rnn.output(after, before * 2)
    return rnn()


def asserted(x):
    def checked():
        static.nn.control_flow.Assert(x.sum() < 99, [x])
        return x * 2

    return cond(x.sum() < 99, checked, lambda: x * 3)


def with_unassigned(x, n):
    """As paddle.jit leaves a variable that is first assigned within a loop."""
    utils = paddle.jit.dy2static.utils
    last = utils.UndefinedVar("last") if RELEASE == "3.3" else utils.create_undefined_variable()
    return while_loop(
        lambda i, y: i < n,
        lambda i, y: [i + 1, (x * i.cast("float32")).cast("int32")],
        [counter(), last],
    )[1]


def overwritten_in_loop(x, n):
    def body(i, y):
        return [i + 1, static.setitem(y, (slice(None), i), x[:, 0] + 1)]

    return while_loop(lambda i, y: i < n, body, [counter().reshape([]), x * 0])[1]


def collected_from_branches(x, n):
    """As PaddleDetection joins the boxes of a batch."""
    array = paddle.tensor.create_array("float32")

    def body(i):
        rows = cond(i % 2 == 0, lambda: x[:1] * 2, lambda: x + 1)
        paddle.tensor.array_write(rows, paddle.tensor.array_length(array), array)
        return [i + 1]

    last = while_loop(lambda i: i < n, body, [counter()])[0]
    return [paddle.concat(array)[:, 1:], last]


for name, flag in (("taken", True), ("skipped", False)):
    case("branch_" + name, branches, normal(2), np.array([flag]), only=FLUID + MODERN)
for name, trips in (("never", 0), ("often", 4)):
    case("nested_" + name, nested, normal(2), int64s(trips), only=FLUID + MODERN)
    case("arrays_" + name, arrays, normal(2, 2), int64s(trips), only=FLUID + MODERN)
    case("sliding_" + name, sliding, normal(1, 2), int64s(trips))
case("pop", popped, normal(2), only=PIR)
case("overwrite", overwritten, normal(2))
case("print", lambda x: static.Print(x, first_n=1, summarize=0) * 2, normal(2))
case("static_rnn", static_rnn, normal(4, 2, 3), normal(2, 3), only=FLUID)
case(
    "cell_by_steps",
    lambda x, n: paddle.nn.RNN(paddle.nn.GRUCell(3, 2), True)(x, None, n),
    normal(2, 4, 3),
    int64s(4, 2),
)
case("assert", asserted, normal(2))
case("unassigned", with_unassigned, normal(2, 2), int64s(3))
case("set_in_loop", overwritten_in_loop, normal(2, 3), int64s(2))
case("collected", collected_from_branches, normal(2, 3), int64s(3), only=LEGACY)


def sliced_array(x, n):
    array = paddle.tensor.create_array("float32", [x, x * 2, x * 3, x * 4])
    join = paddle.tensor.manipulation.tensor_array_to_tensor
    return [join(part, 0, use_stack=True)[0] for part in (array[1:-1], array[:n])]


def popped_by_jit(x, position):
    """As paddle.jit translates `pop` in Paddle 2: by slicing, or by copying an unwritten array."""
    array = paddle.tensor.create_array("float32", [x, x * 2, x * 3])
    paddle.jit.dy2static.convert_operators.convert_pop(array, position)
    return paddle.tensor.manipulation.tensor_array_to_tensor(array, 0, use_stack=True)[0]


def written_through_view(x):
    y = x + 1
    return static.setitem(y.detach(), 0, 9) + y


def assigned_through_view(x):
    y = x + 1
    view = y.detach()
    return paddle.assign(x * 3, y) + view


case("sliced_array", sliced_array, normal(2), int64s(3))
case("popped_by_jit", lambda x: [popped_by_jit(x, i) for i in (0, 1, -1)], normal(2), only=LEGACY)
case("written_through_view", written_through_view, normal(3))
case("assigned_through_view", assigned_through_view, normal(3), only=LEGACY)

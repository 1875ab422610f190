"""Operators on tensors that are empty along each axis in turn, and slices that come out empty."""

import numpy as np
from kit import case

END = 2**63 - 1
SHAPES = (2, 4, 3), (0, 4, 3), (2, 0, 3), (2, 4, 0), (2, 1, 3)


def on_empty(name, body, *, needs=(), dtype="float32", **rest):
    """The axes in `needs` are never empty. The result is read, since Paddle can lose its memory."""
    feeds = [
        {"x": (np.arange(np.prod(shape)) % 7).reshape(shape).astype(dtype)}
        for shape in SHAPES
        if all(shape[axis] for axis in needs)
    ]
    case(f"empty_{name}", body + " y = Cast<to = 11>(r)", *feeds, **rest)


for op in "Add", "Sub", "Max", "Pow", "Less", "Mod<fmod = 1>":
    on_empty(op.partition("<")[0], f"r = {op}(x, a)", a=2.0)
on_empty("Round", "r = Round(x)")
on_empty("broadcast", "m = ReduceSum(x, a) r = Add(x, m)", a=[2])
on_empty("Where", "c = Less(x, a) r = Where(c, x, a)", a=2.0)
on_empty("Trilu", "r = Trilu(x)")
case(
    "empty_broadcast_of_two_inputs",
    "y = Div(a, b)",
    *(
        {"a": np.ones((m, 2), "int32"), "b": np.ones((n, 1), "int32")}
        for m, n in ((3, 3), (1, 3), (3, 1), (0, 1), (1, 0), (0, 0))
    ),
)

for opset in "11", "17":
    flags = ["--opset", opset]
    on_empty(f"Flatten_{opset}", "r = Flatten<axis = 2>(x)", flags=flags)
    REVERSE = "t = Transpose(x) s = Shape(t) r = Reshape<allowzero = 1>(x, s)"
    on_empty(f"Reshape_allowzero_{opset}", REVERSE, flags=flags)
    REST = "h = Shape<end = 1>(x) s = Concat<axis = 0>(m, h) r = Reshape<allowzero = 1>(x, s)"
    on_empty(f"Reshape_rest_{opset}", REST, m=[-1], flags=flags)
on_empty("Reshape_copying", "r = Reshape(x, a)", a=[0, 0, 0, 1])
on_empty("Reshape_copying_rest", "r = Reshape(x, a)", a=[0, -1], needs=[0])
case(
    "empty_Reshape_by_moved_dimension",
    """m = Add(x, w) t = Transpose<perm = [1, 0, 2]>(m) n = Shape<end = 1>(x)
    s = Concat<axis = 0>(n, rest) r = Reshape(t, s) y = Shape(r)""",
    *({"x": np.ones((n, 4, 3), "float32")} for n in (2, 0)),
    w=np.ones(3, "float32"),
    rest=[-1],
    flags=["--input-shape", "x=n,4,3"],
)
on_empty("Concat", "r = Concat<axis = 1>(x, x)")
on_empty("Expand", "r = Expand(x, a)", a=[2, 1, 1, 1])
on_empty("Pad", "r = Pad(x, a)", a=[0, 1, 0, 0, -1, 1])
on_empty("Pad_past_the_data", "r = Pad(x, a)", a=[0, -2, 0, 0, 3, 0])

for name, (start, end, step) in {
    "inner": (1, -1, 1),
    "crossed": (-2, 1, 1),
    "strided": (1, END, 2),
    "strided_past_end": (5, END, 2),
    "backwards": (-1, -END, -2),
    "backwards_bounded": (3, 1, -2),
}.items():
    on_empty(f"Slice_{name}", "r = Slice(x, a, b, c, d)", a=[start], b=[end], c=[1], d=[step])
on_empty("Gather", "r = Gather<axis = 1>(x, a)", a=[0, -1, 0], needs=[1])
on_empty("Gather_indices", "r = Gather(w, x)", dtype="int64", w=[[k, -k] for k in range(7)])
on_empty("GatherElements", "i = Sub(x, x) r = GatherElements<axis = 1>(x, i)", dtype="int64")
on_empty("ScatterElements", "i = Sub(x, x) r = ScatterElements<axis = 1>(x, i, i)", dtype="int64")

for op in "ReduceSum", "ReduceProd":
    on_empty(op, f"r = {op}<keepdims = 0>(x, a)", a=[1])
for op in "ReduceMax", "ReduceMean":
    on_empty(op, f"r = {op}(x, a)", a=[1], needs=[1, 2])
on_empty("ArgMax", "r = ArgMax<axis = 1>(x)", needs=[1, 2])
on_empty("TopK", "v, r = TopK<axis = 1>(x, a)", a=[1], needs=[1, 2])
on_empty("LogSoftmax", "r = LogSoftmax(x)")
on_empty("MatMul", "t = Transpose<perm = [0, 2, 1]>(x) r = MatMul(x, t)")
on_empty(
    "If",
    """s = Size(x) c = Less(s, a)
    r = If(c)<then_branch = t () => (float[?, ?, ?] p) { p = Neg(x) },
              else_branch = e () => (float[?, ?, ?] q) { q = Abs(x) }>""",
    a=9,
)
case(
    "empty_Resize",
    'y = Resize<mode = "linear">(x, , s)',
    *({"x": np.ones((1, 2, 4, width), "float32")} for width in (6, 1)),
    s=[1, 1, 0.5, 0.5],
)

# What fills a spare slice must never win against real elements, even at the ends of their range.
for dtype in "int32", "int64":
    for op, value in ("ReduceMax", np.iinfo(dtype).min), ("ReduceMin", np.iinfo(dtype).max):
        extremes = {"x": np.full((2, 2), value, dtype)}
        case(f"spare_{op}_{dtype}", f"y = {op}(x)", extremes, answer=lambda x: x[:1, :1])

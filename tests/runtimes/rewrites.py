"""Forms that a runtime's own optimizer, or ours, could rewrite into something else."""

import numpy as np
from kit import case

random = np.random.RandomState(0)


def normal(*shape):
    return random.standard_normal(shape).astype("float32")


case(
    "transposed_matrix_by_vector",
    "t = Transpose(a) y = MatMul(t, b)",
    {"a": normal(4, 5), "b": normal(4)},
)
case(
    "vector_by_transposed_matrix",
    "t = Transpose(a) y = MatMul(b, t)",
    {"a": normal(5, 4), "b": normal(4)},
)
for reverse in 0, 1:
    SUM = f"a = Abs(x) y = CumSum<exclusive = 1, reverse = {reverse}>(a, axis)"
    case(f"exclusive_sum_in_place_{reverse}", SUM, {"x": normal(2, 4)}, {"x": normal(1, 1)}, axis=1)
case("equal_outputs", "y = Add(a, b) z = Add(b, a)", {"a": normal(2), "b": normal(2)})
case("equal_constant_outputs", "y = Neg(a) z = Neg(a)", {"x": normal(2)}, a=[1, 2])
case(
    "equal_statistics",
    "y = BatchNormalization(x, a, a, a, a)",
    {"x": normal(2, 2, 3)},
    a=[1.0, 2.0],
)
case(
    "dimensions_that_share_a_name",
    "s = Shape(a) y = Slice(b, zero, s)",
    {"a": normal(2), "b": normal(5)},
    zero=[0],
)
case(
    "shift_before_conv",
    "c = Sub(x, m) s = Mul(c, k) y = Conv(s, w)",
    {"x": normal(1, 1, 8) * np.float32(1e-6) + np.float32(0.5)},
    m=0.5,
    k=1e6,
    w=[[[0.3]]],
)
for opset in "10", "11":
    case(
        f"nearest_downscale_{opset}",
        'y = Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(x, , s)',
        {"x": normal(1, 1, 10, 10)},
        s=[1, 1, 0.7, 1.3],
        flags=["--opset", opset, "--input-shape", "x=1,1,10,10"],
    )
case(
    "buffer_of_a_slice_10",
    "a = Abs(x) s = Slice(a, start, end) y = Neg(s) b = Relu(x) c = Exp(b) z = Neg(c)",
    {"x": normal(4, 3)},
    start=[1],
    end=[3],
    flags=["--opset", "10"],
)
for mode in "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric":
    for rank in 3, 4, 5:
        for kind in ("linear", "cubic") if rank == 4 else ("linear",):
            case(
                f"{kind}_resize_to_one_{mode}_{rank}",
                f'y = Resize<mode = "{kind}", coordinate_transformation_mode = "{mode}">(x, , , s)',
                {"x": normal(1, 1, *[5] * (rank - 2))},
                s=[1, 1, 1] + [3] * (rank - 3),
                flags=["--input-shape", "x=1,1" + ",5" * (rank - 2)],
                rtol=1e-4,
            )
for opset in "9", "17":
    flags = ["--opset", opset]
    IMAGE = {"x": normal(1, 2, 4, 4) - np.float32(3)}
    PADS = [0, 0, 1, 1, 0, 0, 1, 1]
    for pool in "MaxPool", "AveragePool":
        POOL = f"t = Pad(x, p) y = {pool}<kernel_shape = [2, 2], pads = [1, 0, 0, 0]>(t)"
        case(f"zeros_before_{pool}_{opset}", POOL, IMAGE, p=PADS, flags=flags)
    case(f"crossed_bounds_{opset}", "y = Clip(x, a, b)", IMAGE, a=1.0, b=-3.0, flags=flags)
    case(
        f"relu_then_clip_{opset}",
        "r = Relu(x) y = Clip(r, a, b)",
        IMAGE,
        a=-2.0,
        b=-1.0,
        flags=flags,
    )
    SQUEEZE = "u = Unsqueeze(x, a) r = Relu(u) y = Squeeze(r, a)"
    case(f"unordered_axes_{opset}", SQUEEZE, {"x": normal(2)}, a=[2, 0], flags=flags)
case("cast_through_integers", "i = Cast<to = 6>(x) y = Cast<to = 1>(i)", {"x": normal(5) * 3})
case(
    "reciprocal_of_integers",
    "r = Div(one, a) y = Mul(r, b)",
    {"a": np.array([2]), "b": np.array([6])},
    one=1,
)
case(
    "scaled_matmul_float64",
    "s = Mul(a, k) y = MatMul(s, b)",
    {"a": np.ones((2, 2)), "b": np.ones((2, 2))},
    k=np.float64(1 / 3),
    answer=lambda a, b: a @ b / 3,
    rtol=1e-12,
)
case("swish_float64", "s = Sigmoid(x) y = Mul(x, s)", {"x": np.ones(2) / 3}, rtol=1e-12)
case(
    "gemm_of_transposes",
    "s = Transpose(a) t = Transpose(b) m = MatMul(s, t) y = Transpose(m)",
    {"a": normal(2, 3), "b": normal(4, 2)},
)
case(
    "transposed_batch_matmul",
    "s = Transpose<perm = [1, 2, 0]>(a) y = MatMul(s, b)",
    {"a": normal(2, 3, 4), "b": normal(2, 5)},
)
case(
    "scaled_matrix_by_vector",
    "s = Mul(a, k) y = MatMul(s, b)",
    {"a": normal(2, 3), "b": normal(3)},
    k=[[[3.0]]],
)
case(
    "cubic_resize_of_the_last_axes_after_transpose",
    't = Transpose<perm = [0, 2, 3, 1]>(x) y = Resize<mode = "cubic">(t, , s)'
    " r = Round(t) z = Transpose<perm = [0, 3, 1, 2]>(r)",
    {"x": normal(1, 3, 2, 4)},
    s=[1.0, 1.0, 0.5, 3.0],
    rtol=1e-4,
)
case(
    "scale_and_shift_between_convolutions",
    "c = Conv(x, w) h = HardSwish(c) m = Mul(h, k) a = Add(m, b)"
    " y = Conv<pads = [1, 1, 1, 1]>(a, w)",
    {"x": normal(1, 2, 4, 4)},
    w=normal(2, 2, 1, 1),
    k=[0.5],
    b=[0.25],
)
case(
    "antialiased_resize",
    'y = Resize<mode = "linear", antialias = 1>(x, , , s)',
    {"x": normal(1, 1, 8, 8)},
    s=[1, 1, 3, 3],
    rtol=1e-4,
)
case(
    "scaled_layer_before_a_concat_of_one",
    "r = ReduceMax(x) g = Gemm<alpha = 0.5>(r, w, b) m = Mul(g, k) y = Concat<axis = 0>(m)",
    {"x": normal(2, 3)},
    w=normal(1, 2),
    b=1.5,
    k=[0.125, -2.125],
)
case(
    "gelu_far_below_zero",
    "a = Abs(x) t = Sub(k, a) d = Div(t, r) e = Erf(d) s = Add(e, one) m = Mul(t, s) y = Mul(m, h)",
    {"x": normal(2, 3)},
    k=-6.0,
    r=2**0.5,
    one=1.0,
    h=0.5,
)
case(
    "matmul_after_cast_of_rotated_batch",
    "t = Transpose<perm = [1, 0, 2]>(x) c = Cast<to = 11>(t) y = MatMul(c, w)",
    {"x": normal(2, 3, 4)},
    w=normal(4, 2).astype("float64"),
)

"""Forms that the passes or the kernels of Paddle's default predictor, or of Paddle Lite, get wrong.

Their shapes are static, since the writer keeps a tensor that may be empty from oneDNN altogether.
"""

import numpy as np
from kit import case

random = np.random.RandomState(0)


def normal(*shape):
    return random.standard_normal(shape).astype("float32")


def static(name, body, feed, **constants):
    shapes = [f"{key}={','.join(map(str, x.shape))}" for key, x in feed.items()]
    flags = [word for shape in shapes for word in ("--input-shape", shape)]
    case(f"paddle_{name}", body, feed, flags=flags, rtol=1e-3, **constants)


IMAGE = {"x": normal(2, 3, 6, 5)}
MATRIX = {"x": normal(4, 3)}
CONV = {"w": normal(5, 3, 1, 1), "b": normal(5)}
LINEAR = {"w": normal(3, 5), "b": normal(5)}

# Fusions
static("leaky_relu", "c = Conv(x, w, b) y = LeakyRelu<alpha = 1.5>(c)", IMAGE, **CONV)
# The last axis has as many elements as the bias, so a bias on the wrong axis raises no error.
for kind, layer, shape, weights in (
    ("volume", "Conv(x, w, b)", (1, 4, 2, 2, 4), (4, 4, 1, 1, 1)),
    ("sequence", "Conv(x, w, b)", (1, 4, 4), (4, 4, 1)),
    ("depthwise", "Conv<group = 4>(x, w, b)", (1, 4, 2, 4), (4, 1, 1, 1)),
    ("transposed", "ConvTranspose(x, w, b)", (1, 4, 2, 4), (4, 4, 1, 1)),
    ("transposed_groups", "ConvTranspose<group = 2>(x, w, b)", (1, 4, 2, 4), (4, 2, 1, 1)),
    (
        "shared",
        "Conv(x, w, b) n = Neg(x) d = Conv(n, w, b) z = Relu(d)",
        (1, 4, 2, 4),
        (4, 4, 1, 1),
    ),
):
    static(
        f"bias_of_{kind}_convolution",
        f"c = {layer} y = Relu(c)",
        {"x": normal(*shape)},
        w=normal(*weights),
        b=normal(4),
    )
static(
    "concat_of_pools",
    """c = Conv(x, w, b) p = MaxPool<kernel_shape = [3, 3]>(c)
    q = AveragePool<kernel_shape = [3, 3]>(c) j = Concat<axis = 2>(p, q) y = Relu(j)""",
    IMAGE,
    **CONV,
)
static("abs_of_sum", "s = Add(x, x) y = Abs(s)", MATRIX)
static("abs_of_integer_sum", "s = Add(x, x) y = Abs(s)", {"x": np.array([-(2**40), 3])})
static(
    "scaled_dot_product", "m = MatMul(x, x) y = Mul(m, k) z = Max(y, m)", {"x": normal(3)}, k=3.0
)
static(
    "broadcast_residual",
    "m = MatMul(x, w) y = Add(m, r)",
    MATRIX | {"r": normal(2, 1, 5)},
    w=LINEAR["w"],
)
static("scale_of_shared_product", "t = Transpose(x) y = MatMul(x, t) z = Mul(y, k)", MATRIX, k=-2.0)
static(
    "norm_of_shared_weights",
    "c = Conv(x, w) y = BatchNormalization(c, b, b, b, v) n = Neg(x) z = Conv(n, w)",
    IMAGE,
    v=[0.5] * 5,
    **CONV,
)
static("matmul_in_both_orders", "t = Transpose(x) y = MatMul(x, t) z = MatMul(t, x)", MATRIX)
static(
    "gram_of_reshape",
    "r = Reshape(x, s) t = Transpose(r) y = MatMul(r, t)",
    IMAGE,
    s=[2, -1],
)
static(
    "concat_of_reshaped_transpose",
    "t = Transpose<perm = [0, 2, 3, 1]>(x) r = Reshape(t, s) y = Concat<axis = 1>(r, r)",
    IMAGE,
    s=[2, -1, 3],
)
static(
    "almost_a_channel_shuffle",
    "r = Reshape(x, s) t = Transpose<perm = [0, 2, 1, 3, 4]>(r) y = Reshape(t, u)",
    {"x": normal(2, 6, 2, 3)},
    s=[2, 2, 3, 2, 3],
    u=[6, 2, 3, 2],
)
static(
    "keys_before_queries",
    """t = Transpose<perm = [2, 0, 3, 1, 4]>(x) k = Gather(t, i) q = Gather(t, j) v = Gather(t, l)
    c = Transpose<perm = [0, 1, 3, 2]>(k) m = MatMul(q, c) s = Softmax(m) a = MatMul(s, v)
    y = Transpose<perm = [0, 2, 1, 3]>(a)""",
    {"x": normal(1, 4, 3, 2, 16)},
    i=0,
    j=1,
    l=2,
)
static("concat_of_parameter", "y = Concat<axis = 1>(c, x)", MATRIX, c=normal(4, 2))
static("constant_output", "y = Neg(c)", MATRIX, c=normal(2))

# Operators that Paddle 3.3 runs in place
for op in "Erf(r)", "Div(r, b)", "Sin(r)":
    static(f"in_place_{op[:3]}", f"r = Tanh(x) y = {op} z = Exp(r)", MATRIX, b=normal(3))
static("in_place_after_cast", "c = Cast<to = 7>(x) a = Add(c, k) y = Mul(c, a)", MATRIX, k=5)

# oneDNN's kernels
static("smaller_numerator", "y = Div(b, x) z = Div(one, x)", MATRIX, b=normal(3), one=1.0)
static("pad_of_matrix", "y = Pad(x, p, v)", MATRIX, p=[1, 0, 0, 2], v=1.5)
static("pad_of_image", "y = Pad(x, p, v)", IMAGE, p=[0, 0, 1, 0, 0, 0, 0, 2], v=1.5)
static("norm_without_bias", "y = LayerNormalization(x, s)", MATRIX, s=normal(3))
static("split_of_conv", "c = Conv(x, w, b) y, z = Split<axis = 1>(c, s)", IMAGE, s=[2, 3], **CONV)
static("sum_of_bytes", "y = Add(x, x)", {"x": np.array([[200, 3]], "uint8")})
for mode in "align_corners", "asymmetric", "half_pixel":
    for scale in 1.5, 2:
        static(
            f"resize_{mode}_{scale}",
            f'y = Resize<mode = "linear", coordinate_transformation_mode = "{mode}">(x, , s)',
            IMAGE,
            s=[1.0, 1.0, scale, scale],
        )
case(
    "paddle_slice_before_the_start",
    "s = Slice(x, a, e, axes) y = MatMul(s, w)",
    MATRIX,
    a=[-100],
    e=[2**63 - 1],
    axes=[0],
    w=LINEAR["w"],
    rtol=1e-3,
)
case(
    "no_rows_selected_for_a_layer",
    "p = Greater(x, k) i = NonZero(p) j = Squeeze(i, a) r = Gather(t, j) y = MatMul(r, w)",
    {"x": np.float32([1, -1, 1, -1])},
    {"x": np.float32([-1, -1, -1, -1])},
    k=0.0,
    a=[0],
    t=MATRIX["x"],
    w=LINEAR["w"],
    rtol=1e-3,
)
static("negative_token", "y = Gather(w, x)", {"x": np.array([[-1, 0, 2]])}, w=LINEAR["w"])

# Lite's kernels
static("square_below_zero", "y = Pow(x, k)", MATRIX, k=2.0)
static("tied_maximum", "y = ArgMax<axis = 1>(x) z = ArgMin(x)", {"x": np.ones((2, 3), "float32")})
static(
    "outer_comparison",
    "l = Less(x, r) g = Greater(x, k) y = And(g, l)",
    {"x": normal(4, 1)},
    r=normal(3),
    k=-1.0,
)
static("sum_of_five_axes", "y = ReduceSum(x, a)", {"x": normal(2, 3, 2, 2, 3)}, a=[1, 4])
static("gelu_by_tanh", 'y = Gelu<approximate = "tanh">(x)', {"x": np.float32([[-2.7, 1]])})
static("pad_of_integers", "y = Pad(x, p, v)", {"x": np.array([[1, 2]])}, p=[0, 1, 1, 0], v=-7)
static(
    "reversed_integers", "y = Slice(x, a, e, i, a)", {"x": np.int32([1, 2])}, a=[-1], e=[-9], i=[0]
)
static(
    "seven_axes",
    "t = Transpose<perm = [1, 0, 3, 2, 5, 6, 4]>(x) y = Relu(t)",
    {"x": normal(2, 2, 2, 2, 2, 3, 2)},
)

case(
    "paddle_filter_that_changes",
    "y = Conv(x, w)",
    *({"x": normal(2, 3, 4, 4), "w": normal(2, 3, 2, 2)} for _ in range(2)),
    flags=["--input-shape", "x=2,3,4,4", "--input-shape", "w=2,3,2,2"],
    rtol=1e-3,
)
static(
    "convolution_to_one_column",
    "y = Conv<strides = [1, 2]>(x, w)",
    {"x": normal(2, 1, 4, 4)},
    w=normal(2, 1, 1, 3),
)
static("single_slope", "t = Reshape(x, k) y = PRelu(t, s)", IMAGE, k=[2, -1], s=[-2.5])

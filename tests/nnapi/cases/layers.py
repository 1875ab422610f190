def window(
    x: Tensor, top: int, left: int, height: int, width: int, dilations: tuple = (1, 1)
) -> list:
    """Each tap that lies within the image, and its cell."""
    taps = [
        (i, j, top + i * dilations[0], left + j * dilations[1]) for i, j in cells(height, width)
    ]
    return [tap for tap in taps if 0 <= tap[2] < x.type[1][1] and 0 <= tap[3] < x.type[1][2]]


x, bias = noise(1, 5, 6, 2), noise(4)
dense, depthwise, grouped = noise(4, 2, 3, 2), noise(1, 2, 3, 4), noise(4, 2, 3, 1)


def convolved(shape: list, corner: object, product: object, dilations: tuple = (1, 1)) -> Tensor:
    return table(
        shape,
        lambda _, row, column, f: (
            at(bias, f)
            + sum(product(f, *tap) for tap in window(x, *corner(row, column), 2, 3, dilations))
        ),
    )


def dense_product(f: int, i: int, j: int, row: int, column: int) -> float:
    return sum(at(x, 0, row, column, c) * at(dense, f, i, j, c) for c in range(2))


def nchw(image: Tensor) -> Tensor:
    n, h, w, c = image.type[1]
    return table([n, c, h, w], lambda b, f, row, column: at(image, b, row, column, f))


# Pads are left, right, top, bottom, and strides and dilations give the width first.
y = convolved([1, 5, 3, 4], lambda row, column: (row - 2, 2 * column - 1), dense_product, (2, 1))
case("CONV_2D", [x, dense, bias, 1, 0, 2, 0, 2, 1, 0, False, 1, 2], [y], "explicit").AddVariations(
    "float16"
)
case(
    "CONV_2D",
    [nchw(x), constant(dense), constant(bias), 1, 0, 2, 0, 2, 1, 0, True, 1, 2],
    [nchw(y)],
    "nchw",
)
# Ten operands again, but told apart by the flag. SAME puts the odd cell at the end.
y = convolved([1, 3, 6, 4], lambda row, column: (2 * row, column - 2), dense_product, (1, 2))
case("CONV_2D", [x, dense, bias, 1, 1, 2, 0, False, 2, 1], [y], "same")
y = convolved(
    [1, 4, 4, 4],
    lambda row, column: (row, column),
    lambda f, i, j, row, column: at(x, 0, row, column, f // 2) * at(depthwise, 0, i, j, f),
)
case("DEPTHWISE_CONV_2D", [x, depthwise, bias, 2, 1, 1, 2, 0], [y])
y = convolved(
    [1, 4, 4, 4],
    lambda row, column: (row, column),
    lambda f, i, j, row, column: at(x, 0, row, column, f // 2) * at(grouped, f, i, j, 0),
)
case("GROUPED_CONV_2D", [x, grouped, bias, 2, 1, 1, 2, 0, False], [y])

# The real inputs are 1, -2 and 9, the weights 1 and -0.5, and the biases 1 and 0. RELU6 clamps.
scales = SymmPerChannelQuantParams(0, [0.5, 0.125])
weights = Tensor(("TENSOR_QUANT8_SYMM_PER_CHANNEL", [2, 1, 1, 1]), [2, -4], scales)
signed = steps([1, 1, 3, 1], [-8, -14, 8], 0.5, -10, "8_ASYMM_SIGNED")
y = steps([1, 1, 3, 2], [-80, -100, -100, -90, -40, -100], 0.1, -100, "8_ASYMM_SIGNED")
case("CONV_2D", [signed, constant(weights), [4, 0], 2, 1, 1, 3], [y], "per_channel")
case(
    "TRANSPOSE_CONV_2D",
    [signed, weights, ints([2], [4, 0]), 0, 0, 0, 0, 1, 1, 3, False],
    [y],
    "per_channel",
)

line, taps = floats([1, 1, 2, 1], [1, 10]), floats([1, 1, 3, 1], [1, 2, 3])
case(
    "TRANSPOSE_CONV_2D",
    [line, taps, [0.0], [1, 1, 4, 1], 1, 2, 1, 0, False],
    [floats([1, 1, 4, 1], [1, 2, 13, 20])],
    "same",
)
case(
    "TRANSPOSE_CONV_2D",
    [line, floats([1, 1, 1, 1], [2]), [1.0], [1, 1, 6, 1], 1, 3, 1, 0, False],
    [floats([1, 1, 6, 1], [3, 1, 1, 21, 1, 1])],
    "gaps",
)

for operation, pool in {
    "AVERAGE_POOL_2D": lambda values: sum(values) / len(values),
    "L2_POOL_2D": lambda values: math.sqrt(sum(v * v for v in values) / len(values)),
    "MAX_POOL_2D": max,
}.items():
    y = table(
        [1, 3, 6, 2],
        lambda _, row, column, c, pool=pool: pool(
            [at(x, 0, tap[2], tap[3], c) for tap in window(x, 2 * row, column - 1, 2, 3)]
        ),
    )
    case(operation, [x, 1, 1, 2, 3, 2, 0], [y], "same")
    case(operation, [nchw(x), 1, 1, 0, 1, 1, 2, 3, 2, 0, True], [nchw(y)], "explicit")

case(
    "FULLY_CONNECTED",
    [floats([4, 1], [1, 2, 3, 4]), floats([1, 2], [10, -1]), [0.5], 0],
    [floats([2, 1], [8.5, 26.5])],
)
case(
    "FULLY_CONNECTED",
    [steps([1, 2], [3, 5], 0.5, 1), constant(steps([1, 2], [9, 6], 2.0, 4)), [7], 0],
    [steps([1, 1], [50], 0.5)],
    "quantized",
)
case(
    "BATCH_MATMUL",
    [floats([1, 2, 1], [1, 2]), floats([1, 2, 2], [1, 2, 3, 4]), True, True],
    [floats([1, 1, 2], [5, 11])],
)

ramp = floats([1, 1, 2, 1], [0, 12])
for operation, name, flags, values in [
    ("RESIZE_BILINEAR", "plain", [], [0, 6, 12, 12]),
    ("RESIZE_BILINEAR", "corners", [True, False], [0, 4, 8, 12]),
    ("RESIZE_BILINEAR", "half_pixel", [False, True], [0, 3, 9, 12]),
    ("RESIZE_NEAREST_NEIGHBOR", "plain", [], [0, 0, 12]),
    ("RESIZE_NEAREST_NEIGHBOR", "corners", [True, False], [0, 12, 12]),
    ("RESIZE_NEAREST_NEIGHBOR", "half_pixel", [False, True], [0, 0, 12, 12, 12]),
]:
    case(
        operation,
        [ramp, len(values), 1, False, *flags],
        [floats([1, 1, len(values), 1], values)],
        name,
    )
case(
    "RESIZE_NEAREST_NEIGHBOR",
    [ramp, 1.9, 1.2, False],
    [floats([1, 1, 3, 1], [0, 0, 12])],
    "factors",
)

# Interpolation is exact on a plane, so a bin's mean is the value at its centre.
plane = table([2, 4, 4, 1], lambda n, row, column, _: 100 * n + 10 * row + column)
box = [floats([1, 4], [0, 2, 4, 6]), ints([1], [1])]
for samples in [[2, 2], [0, 0], [1, 3], [0, 2]]:
    case(
        "ROI_ALIGN",
        [plane, *box, 1, 2, 2.0, 2.0, *samples, False],
        [floats([1, 1, 2, 1], [120.5, 121.5])],
    )
    corner = [floats([1, 4], [4, 4, 4, 4]), ints([1], [0])]
    case(
        "ROI_ALIGN",
        [plane, *corner, 1, 1, 1.0, 1.0, *samples, False],
        [floats([1, 1, 1, 1], [33])],
        "beyond_the_edge",
    )
case("ROI_POOLING", [plane, *box, 1, 2, 2.0, 2.0, False], [floats([1, 1, 2, 1], [131, 132])])
case(
    "ROI_POOLING",
    [plane, floats([1, 4], [3, 0, 4, 0]), [0], 1, 2, 1.0, 1.0, False],
    [floats([1, 1, 2, 1], [3, 0])],
    "empty_bin",
)

# A paraboloid with its top of 5 at column 1.25 and row 0.75.
hill = table(
    [1, 3, 3, 1], lambda n, row, column, _: 5 - (column - 1.25) ** 2 - 2 * (row - 0.75) ** 2
)
case(
    "HEATMAP_MAX_KEYPOINT",
    [hill, floats([1, 4], [10, 20, 16, 32]), False],
    [floats([1, 1], [5]), floats([1, 1, 2], [13.5, 25])],
)

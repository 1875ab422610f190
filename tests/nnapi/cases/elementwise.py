for operation, function in {
    "ABS": abs,
    "EXP": math.exp,
    "FLOOR": math.floor,
    "HARD_SWISH": lambda x: x * min(max(x + 3, 0), 6) / 6,
    "LOGISTIC": sigmoid,
    "NEG": lambda x: -x,
    "RELU": lambda x: max(x, 0),
    "RELU1": lambda x: min(max(x, -1), 1),
    "RELU6": lambda x: min(max(x, 0), 6),
    "SIN": math.sin,
    "TANH": math.tanh,
}.items():
    data = [-3.5, -0.25, 0.0, 1.5, 7.0]
    case(operation, [floats([5], data)], [floats([5], list(map(function, data)))]).AddVariations(
        "float16"
    )

case("LOG", [floats([2], [1, math.e])], [floats([2], [0, 1])])
case("SQRT", [floats([2], [4, 0.25])], [floats([2], [2, 0.5])])
case("RSQRT", [floats([2], [4, 0.25])], [floats([2], [0.5, 2])])
case("ELU", [floats([2], [-1, 2]), 0.5], [floats([2], [(math.exp(-1) - 1) / 2, 2])])
case("POW", [floats([2], [4, 9]), [0.5]], [floats([2], [2, 3])])

column, row = floats([2, 1], [1, 4]), floats([3], [-2, 1, 8])
case("ADD", [column, row, 3], [floats([2, 3], [0, 2, 6, 2, 5, 6])], "relu6")
case("SUB", [column, row, 1], [floats([2, 3], [3, 0, 0, 6, 3, 0])], "relu")
case("MUL", [column, row, 2], [floats([2, 3], [-1, 1, 1, -1, 1, 1])], "relu1")
case("DIV", [column, row, 0], [floats([2, 3], [-0.5, 1, 0.125, -2, 4, 0.5])])
case(
    "DIV",
    [ints([4], [7, -7, 7, 3]), ints([4], [2, 2, -2, 0]), 0],
    [ints([4], [3, -4, -4, 0])],
    "floored",
)
case("MAXIMUM", [column, row], [floats([2, 3], [1, 1, 8, 4, 4, 8])])
case("MINIMUM", [column, row], [floats([2, 3], [-2, 1, 1, -2, 1, 4])])
case("PRELU", [row, column], [floats([2, 3], [-2, 1, 8, -8, 1, 8])], "widens_its_input")
# 1 + 2.5 and 10 + 100, of which the second saturates.
case(
    "ADD",
    [steps([2], [12, 30], 0.5, 10), steps([2], [5, 200], 0.5), 0],
    [steps([2], [17, 255], 0.25, 3)],
    "quantized",
)

for operation, truth in {
    "EQUAL": [0, 1, 0],
    "NOT_EQUAL": [1, 0, 1],
    "GREATER": [0, 0, 1],
    "GREATER_EQUAL": [0, 1, 1],
    "LESS": [1, 0, 0],
    "LESS_EQUAL": [1, 1, 0],
}.items():
    case(
        operation,
        [steps([3], [129, 130, 131], 1.0, 128), steps([1], [4], 0.5)],
        [bools([3], truth)],
    )

first, second = bools([4], [0, 0, 1, 1]), bools([4], [0, 1, 0, 1])
case("LOGICAL_AND", [first, second], [bools([4], [0, 0, 0, 1])])
case("LOGICAL_OR", [first, second], [bools([4], [0, 1, 1, 1])])
case("LOGICAL_NOT", [first], [bools([4], [1, 1, 0, 0])])
case(
    "SELECT",
    [bools([2], [1, 0]), steps([2], [3, 4], 2.0), steps([2], [50, 60], 0.5)],
    [steps([2], [6, 30], 1.0)],
)

case(
    "CAST",
    [floats([4], [-3, 2.9, 255, 300])],
    [steps([4], [0, 2, 255, 255], 4.0, 100)],
    "saturates",
)
case("CAST", [steps([2], [1, 200], 4.0, 100)], [floats([2], [1, 200])], "ignores_the_scale")
case(
    "QUANTIZE",
    [floats([3], [-100, 1, 100])],
    [steps([3], [-128, 7, 127], 0.125, -1, "8_ASYMM_SIGNED")],
)
case("DEQUANTIZE", [steps([2], [0, 255], 0.5, 127)], [floats([2], [-63.5, 64])])
channels = Tensor(
    ("TENSOR_QUANT8_SYMM_PER_CHANNEL", [2, 2]),
    [1, 2, -3, 4],
    SymmPerChannelQuantParams(1, [2.0, 0.5]),
)
case("DEQUANTIZE", [channels], [floats([2, 2], [2, 1, -6, 2])], "per_channel")

grid = floats([2, 3], [1, 5, 3, 4, 2, 6])
case("ARGMAX", [grid, -1], [ints([2], [1, 2])])
case("ARGMIN", [row, 0], [ints([1], [0])])
case("MEAN", [grid, [0, -2], 1], [floats([1, 3], [2.5, 3.5, 4.5])])
case("REDUCE_MAX", [grid, [1], False], [floats([2], [5, 6])])
case("REDUCE_MIN", [grid, [1], True], [floats([2, 1], [1, 2])])
case("REDUCE_PROD", [grid, [0, 1], False], [floats([1], [720])])
case("REDUCE_SUM", [grid, [0], False], [floats([3], [5, 7, 9])])
case("REDUCE_ALL", [bools([2, 2], [1, 1, 0, 1]), [1], False], [bools([2], [1, 0])])
case("REDUCE_ANY", [bools([2, 2], [0, 0, 0, 1]), [1], False], [bools([2], [0, 1])])
case(
    "TOPK_V2",
    [floats([4], [3, 9, 1, 3]), 3],
    [floats([3], [9, 3, 3]), ints([3], [1, 3, 0])],
    "ties",
)
logits = floats([2, 1], [0, math.log(3) / 2])
case("SOFTMAX", [logits, 2.0, 0], [floats([2, 1], [0.25, 0.75])])
case("LOG_SOFTMAX", [logits, 2.0, 0], [floats([2, 1], [math.log(0.25), math.log(0.75)])])
case("L2_NORMALIZATION", [floats([2, 2], [3, 4, 0, 0])], [floats([2, 2], [0.6, 0.8, 0, 0])])
case(
    "INSTANCE_NORMALIZATION",
    [floats([1, 1, 2, 2], [1, 0, 7, 0]), 5.0, 1.0, 16.0, False],
    [floats([1, 1, 2, 2], [-2, 1, 4, 1])],
)
# The windows' sums of squares are 5, 14 and 13.
case(
    "LOCAL_RESPONSE_NORMALIZATION",
    [floats([3, 1], [1, 2, 3]), 1, 1.0, 2.0, 0.5, 0],
    [floats([3, 1], [1 / 11**0.5, 2 / 29**0.5, 3 / 27**0.5])],
)
case(
    "RANDOM_MULTINOMIAL",
    [floats([2, 3], [-99, 0, -99, -99, -99, 0]), 2, [1, 2]],
    [ints([2, 2], [1, 1, 2, 2])],
)

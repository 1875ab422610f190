case(
    "AXIS_ALIGNED_BBOX_TRANSFORM",
    [
        floats([1, 4], [2, 2, 6, 4]),
        floats([1, 8], [0.5, 0, 0, math.log(2), -1, 2, 0, 0]),
        ints([1], [1]),
        floats([2, 2], [99, 99, 7, 20]),
    ],
    [floats([1, 8], [4, 1, 8, 5, 0, 6, 2, 7])],
)

# B overlaps A by exactly a half, and C lies apart.
A, B, C = [0, 0, 4, 2], [0, 0, 2, 2], [10, 10, 12, 12]
scores = floats([4, 2], [1, 0.8, 1, 0.9, 1, 0.7, 1, 0.6])
boxes = floats([4, 8], B + B + A + A + C + C + B + B)
batches = ints([4], [3, 3, 3, 5])
for name, settings, kept in [
    ("hard", [-1, 0], [(0.9, A, 3), (0.7, C, 3), (0.6, B, 5)]),
    ("linear", [-1, 1], [(0.9, A, 3), (0.7, C, 3), (0.4, B, 3), (0.6, B, 5)]),
    ("gaussian", [-1, 2], [(0.9, A, 3), (0.7, C, 3), (0.8 * math.exp(-0.5), B, 3), (0.6, B, 5)]),
    ("limited", [1, 0], [(0.9, A, 3), (0.6, B, 5)]),
]:
    n = len(kept)
    case(
        "BOX_WITH_NMS_LIMIT",
        [scores, boxes, batches, 0.1, *settings, 0.5, 0.5, 0.1],
        [
            floats([n], [k[0] for k in kept]),
            floats([n, 4], [v for k in kept for v in k[1]]),
            ints([n], [1] * n),
            ints([n], [k[2] for k in kept]),
        ],
        name,
    )

# Two anchors in each of two cells. The second cell's A is clipped, and its B is no candidate.
case(
    "GENERATE_PROPOSALS",
    [
        floats([1, 1, 2, 2], [0.9, 0.8, 0.7, 0.6]),
        floats([1, 1, 2, 8], [0] * 16),
        floats([2, 4], A + B),
        floats([1, 2], [9, 13]),
        1.0,
        10.0,
        3,
        -1,
        0.7,
        1.0,
        False,
    ],
    [floats([3], [0.9, 0.8, 0.7]), floats([3, 4], [*A, *B, 10, 0, 13, 2]), ints([3], [0, 0, 0])],
)

# The anchors are A and B as (y, x, height, width). The second image has nothing.
ssd = [
    floats([2, 2, 3], [1, 0.9, 0.3, 1, 0.8, 0.7] + [0] * 6),
    floats([2, 2, 4], [0] * 16),
    floats([2, 4], [2, 1, 4, 2, 1, 1, 2, 2]),
    10.0,
    10.0,
    5.0,
    5.0,
]
case(
    "DETECTION_POSTPROCESSING",
    [*ssd, True, 3, 1, 2, 0.1, 0.5, False],
    [
        floats([2, 3], [0.9, 0.7, 0, 0, 0, 0]),
        floats([2, 3, 4], A + B + [0] * 16),
        ints([2, 3], [0, 1, 0, 0, 0, 0]),
        ints([2], [2, 0]),
    ],
    "by_class",
)
case(
    "DETECTION_POSTPROCESSING",
    [*ssd, False, 2, 2, 1, 0.1, 0.5, True],
    [
        floats([2, 4], [0.9, 0.3] + [0] * 6),
        floats([2, 4, 4], A + A + [0] * 24),
        ints([2, 4], [1, 2] + [0] * 6),
        ints([2], [2, 0]),
    ],
    "by_box",
)
case(
    "DETECTION_POSTPROCESSING",
    [*ssd, True, 1, 1, 1, 0.95, 0.5, True],
    [floats([2, 1], [0, 0]), floats([2, 1, 4], [0] * 8), ints([2, 1], [0, 0]), ints([2], [0, 0])],
    "nothing",
)

# No box passes, which shows only at run time, so a batch of zero goes through the layers behind.
given, image = Input("scores", scores.type), Input("image", ("TENSOR_FLOAT32", [6, 1, 1, 1]))
kept = [
    Internal("kept", type_)
    for type_ in [
        ("TENSOR_FLOAT32", [0]),
        ("TENSOR_FLOAT32", [0, 4]),
        ("TENSOR_INT32", [0]),
        ("TENSOR_INT32", [0]),
    ]
]
for name, pooling in {"ROI_ALIGN": [2, 2, False], "ROI_POOLING": [False]}.items():
    crops, result = (
        Internal("crops", ("TENSOR_FLOAT32", [0, 2, 2, 1])),
        Output("result", ("TENSOR_FLOAT32", [0, 1])),
    )
    model = Model("empty_" + name)
    model.Operation("FULLY_CONNECTED", crops, constant(noise(1, 4)), [1.0], 0).To(result)
    model.Operation(name, image, kept[1], kept[3], 2, 2, 1.0, 1.0, *pooling).To(crops)
    model.Operation(
        "BOX_WITH_NMS_LIMIT", given, constant(boxes), constant(batches), 0.95, -1, 0, 0.5, 0.5, 0.1
    ).To(kept)
    Example({given: scores.data, image: [1] * 6, result: []})

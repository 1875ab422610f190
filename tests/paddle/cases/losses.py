"""Loss functions."""

import paddle

from .kit import (
    LEGACY,
    PIR,
    RELEASE,
    case,
    floats,
    int32s,
    int64s,
    integers,
    nn,
    normal,
    op,
    ops,
    uniform,
)

case(
    "binary_cross_entropy",
    lambda p, y: [nn.binary_cross_entropy(p, y, reduction="none"), nn.log_loss(p, y)],
    floats([0], [1], [0.3], [0.9]),
    floats([1], [0], [0.2], [1]),
)
case(
    "logistic_loss",
    lambda x, y, w: [
        nn.binary_cross_entropy_with_logits(x, y, reduction="none"),
        nn.binary_cross_entropy_with_logits(x, y, reduction="none", pos_weight=w),
    ],
    normal(2, 3) * 5,
    uniform(0, 1, 2, 3),
    uniform(0.5, 3, 3),
)
case(
    "logistic_loss_ignoring",
    lambda x, y: ops.sigmoid_cross_entropy_with_logits(x, y, None, True, -1),
    normal(4),
    floats(0, -1, 1, 0.5),
    only=PIR,
)
case(
    "negative_log_likelihood",
    lambda x, y, w: [
        nn.nll_loss(x, y, w, ignore_index=1),
        nn.nll_loss(x, y, reduction="none"),
        nn.nll_loss(x[:, :, 0, 0], y[:, 0, 0], w, reduction="sum"),
    ],
    normal(3, 4, 2, 2),
    integers(0, 4, 3, 2, 2),
    uniform(0.5, 2, 4),
    only=PIR,
)
case(
    "legacy_negative_log_likelihood",
    lambda x, y, w: op("nll_loss", {"X": x, "Label": y, "Weight": w}, "Out Total_weight"),
    normal(3, 4),
    integers(0, 4, 3),
    uniform(0.5, 2, 4),
    only=LEGACY,
)
case("huber", lambda x, y: nn.smooth_l1_loss(x, y, "none", 1.5), normal(3, 4), normal(3, 4))
case("hinge", lambda x, y: ops.hinge_loss(x, y), normal(4, 1), floats([0], [1], [1], [0]), only=PIR)
case(
    "legacy_hinge",
    lambda x, y: op("hinge_loss", {"Logits": x, "Labels": y}, "Loss"),
    normal(4, 1),
    floats([0], [1], [1], [0]),
    only=LEGACY,
)
case(
    "identity_loss",
    lambda x: [op("identity_loss", {"X": x}, reduction=n) for n in range(3)],
    normal(2, 3),
    only=LEGACY,
)
case(
    "label_smooth",
    lambda x, prior: [nn.label_smooth(x), nn.label_smooth(x, prior, 0.3)],
    uniform(0, 1, 2, 3),
    uniform(0, 1, 1, 3),
)
case(
    "hierarchical_sigmoid",
    lambda x, y, w, b, nodes, branches: [
        nn.hsigmoid_loss(x, y, 6, w, b),
        nn.hsigmoid_loss(x, y, 6, w, None, nodes, branches),
    ],
    normal(3, 4),
    int64s([0], [5], [2]),
    normal(5, 4),
    normal(5, 1),
    int64s([0, 2, -1], [0, 1, 4], [3, -1, -1]),
    int64s([1, 0, -1], [0, 1, 1], [1, -1, -1]),
)
case(
    "ctc",
    lambda x, y, times, lengths: nn.ctc_loss(x, y, times, lengths, 3, "none"),
    normal(6, 4, 4),
    int32s([1, 1, 2], [0, 2, 0], [2, 2, 2], [1, 0, 0]),
    int64s(6, 4, 4, 3),
    int64s(3, 2, 3, 0),
)
case(
    "transducer",
    lambda x, y, times, lengths: nn.rnnt_loss(x, y, times, lengths, 1, 0.1, "none"),
    normal(2, 4, 4, 5),
    int32s([2, 2, 4], [3, 0, 0]),
    int32s(4, 2),
    int32s(3, 1),
)


def edit_distances(x, y, m, n):
    if RELEASE == "3.3":
        return [z for scales in (False, True) for z in ops.edit_distance(x, y, m, n, scales)]
    return [z for scales in (False, True) for z in nn.loss.edit_distance(x, y, scales, None, m, n)]


case(
    "edit_distance",
    edit_distances,
    integers(0, 3, 4, 6),
    integers(0, 3, 4, 5),
    int64s(6, 0, 3, 5),
    int64s(5, 2, 5, 1),
)


def yolo(x, boxes, labels, scores):
    anchors = [4, 6, 10, 8, 20, 24]
    loss = paddle.vision.ops.yolo_loss
    return [
        loss(x, boxes, labels, anchors, [2, 1], 3, 0.3, 8),
        loss(x, boxes, labels, anchors, [0, 2], 3, 0.5, 8, scores, False, scale_x_y=1.2),
    ]


case(
    "yolo",
    yolo,
    normal(2, 16, 4, 4) / 2,
    floats(
        [[0.3, 0.4, 0.6, 0.7], [0.32, 0.42, 0.5, 0.8], [0.8, 0.1, 0.1, 0.2]],
        [[0.6, 0.9, 0.3, 0.25], [0.5, 0.5, 0, 0], [0.1, 0.7, 0.7, 0.6]],
    ),
    integers(0, 3, 2, 3, dtype="int32"),
    uniform(0.2, 1, 2, 3),
)

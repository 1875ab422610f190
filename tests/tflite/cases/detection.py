import numpy as np

from .kit import RNG, case, normal, op


def boxes(count):
    corners = RNG.random((count, 2))
    return np.hstack([corners, corners + RNG.random((count, 2)) + 0.3]).astype("float32")


def scores(*shape):
    return RNG.random(shape).astype("float32")


def plain_nms(count, overlap, score):
    return lambda boxes, scores: op(
        "NON_MAX_SUPPRESSION_V4", boxes, scores, count, overlap, score, out=["int32"] * 2
    )


def postprocess(**options):
    settings = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": 3}
    settings |= {"nms_score_threshold": 0.5, "nms_iou_threshold": 0.3}
    settings |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
    anchors = scores(9, 4) + np.float32(0.3)
    return lambda deltas, scores: op(
        "TFLite_Detection_PostProcess",
        deltas,
        scores,
        anchors,
        out=["float32"] * 4,
        **settings | options,
    )


case("nms", plain_nms(7, 0.3, 0.2), boxes(8), scores(8))
case("nms_overlap_at_threshold", plain_nms(2, 0.5, 0.0), [[0.0, 0, 1, 2], [1, 1, 0, 0]], [0.9, 0.8])
case("nms_keeps_nothing", plain_nms(2, 0.5, 2.0), boxes(3), scores(3))
case(
    "soft_nms",
    lambda boxes, scores, overlap: op(
        "NON_MAX_SUPPRESSION_V5",
        boxes,
        scores,
        7,
        overlap,
        0.2,
        0.4,
        out=["int32", "float32", "int32"],
    ),
    boxes(8),
    scores(8),
    0.6,
)
case(
    "postprocess_by_box",
    postprocess(max_detections=2, max_classes_per_detection=2),
    normal(1, 9, 6),
    scores(1, 9, 4),
)
case(
    "postprocess_by_class",
    postprocess(use_regular_nms=True, detections_per_class=2),
    normal(1, 9, 4),
    scores(1, 9, 3),
)
case(
    "postprocess_score_at_threshold",
    postprocess(use_regular_nms=True),
    normal(1, 9, 4),
    np.float32(np.arange(36).reshape(1, 9, 4) == 6) / 2,
)

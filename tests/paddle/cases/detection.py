"""Boxes, suppression and regions."""

import numpy as np
import paddle

from .kit import (
    FLUID,
    PIR,
    RELEASE,
    boxes,
    case,
    floats,
    int32s,
    integers,
    layers,
    normal,
    op,
    ops,
    sequence,
    uniform,
)


def vision():
    return paddle.vision.ops


def suppress(boxes, scores, counts=None, **changes):
    options = {
        "score_threshold": 0.2,
        "nms_top_k": -1,
        "keep_top_k": -1,
        "nms_threshold": 0.3,
        "normalized": True,
        "nms_eta": 1.0,
        "background_label": -1,
        **changes,
    }
    if RELEASE == "3.3":
        return list(ops.multiclass_nms3(boxes, scores, counts, *options.values()))
    inputs = {"BBoxes": boxes, "Scores": scores, **({} if counts is None else {"RoisNum": counts})}
    return op("multiclass_nms3", inputs, "Out Index NmsRoisNum", **options)


def matrix(boxes, scores, threshold=0.2, **options):
    return vision().matrix_nms(boxes, scores, threshold, 0.15, return_index=True, **options)


def proposals(**options):
    return lambda *x: vision().generate_proposals(*x, 20, 5, return_rois_num=True, **options)


def proposal_inputs(*info):
    return [
        uniform(0, 1, 2, 3, 3, 3),
        normal(2, 12, 3, 3) / 4,
        floats(*info),
        boxes(3, 3, 3),
        uniform(0.5, 1, 3, 3, 3, 4),
    ]


def pyramid(rois, counts, **options):
    levels, restore, per_level = vision().distribute_fpn_proposals(
        rois, 2, 5, 4, 16, rois_num=counts, **options
    )
    return [*levels, restore, *per_level]


def collect(a, b, sa, sb, na, nb):
    if RELEASE == "3.3":
        return ops.collect_fpn_proposals([a, b], [sa, sb], [na, nb], 5)
    inputs = {"MultiLevelRois": [a, b], "MultiLevelScores": [sa, sb], "MultiLevelRoIsNum": [na, nb]}
    return op("collect_fpn_proposals", inputs, "FpnRois RoisNum", post_nms_topN=5)


def fluid_rcnn(features, scores, deltas, info, anchors, variances):
    """Which image each region belongs to travels with the regions, unseen."""
    rois, _ = layers.generate_proposals(scores, deltas, info, anchors, variances, 20, 4, 0.6, 3.0)
    levels, restore = layers.distribute_fpn_proposals(rois, 2, 3, 3, 14)
    pooled = [layers.roi_align(features, level, 2, 2, 0.25) for level in levels]
    return [
        layers.box_clip(rois * 1.5, info),
        restore,
        *pooled,
        layers.roi_pool(features, rois, 2, 2, 0.25),
    ]


case(
    "prior_box",
    lambda x, image: vision().prior_box(
        x,
        image,
        [2.0, 5.0],
        [4.0, 7.0],
        [2.0, 0.5, 1.0, 3.0],
        flip=True,
        clip=True,
        min_max_aspect_ratios_order=True,
    ),
    normal(1, 1, 2, 3),
    normal(1, 1, 9, 12),
)
case(
    "density_prior_box",
    lambda x, image: layers.density_prior_box(
        x, image, [3, 1], [4.0, 9.0], [1.0, 2.0], flatten_to_2d=True
    ),
    normal(1, 1, 2, 3),
    normal(1, 1, 17, 22),
    only=FLUID,
)
case(
    "anchor_generator",
    lambda x: layers.anchor_generator(x, [32.0, 64.0], [0.5, 2.0], stride=[16.0, 8.0]),
    normal(1, 1, 2, 3),
    only=FLUID,
)
case(
    "encode",
    lambda p, v, t: [
        vision().box_coder(p, v, t, box_normalized=False),
        vision().box_coder(p, [0.1, 0.2, 0.3, 0.4], t),
    ],
    boxes(3),
    uniform(0.1, 1, 3, 4),
    boxes(2),
)
case(
    "decode",
    lambda p, v, t: [
        vision().box_coder(p, v, t, "decode_center_size", normalized, axis)
        for normalized, axis in ((True, 0), (False, 1))
    ],
    boxes(3),
    uniform(0.1, 1, 3, 4),
    normal(3, 3, 4),
)
case(
    "yolo_box",
    lambda x, n: vision().yolo_box(x, n, [10, 13, 33, 23], 2, 0.4, 16, scale_x_y=1.05),
    normal(2, 14, 2, 3),
    int32s([40, 60], [90, 30]),
)
case(
    "yolo_box_iou",
    lambda x, n: vision().yolo_box(
        x, n, [10, 13, 33, 23], 1, 0.4, 8, False, iou_aware=True, iou_aware_factor=0.3
    ),
    normal(2, 14, 3, 2),
    int32s([40, 60], [90, 30]),
)

case(
    "nms",
    lambda b, s: suppress(b, s, nms_top_k=8, keep_top_k=7, background_label=1),
    boxes(3, 12),
    uniform(0, 1, 3, 3, 12),
)
case(
    "nms_pixels",
    lambda b, s: suppress(b, s, normalized=False),
    boxes(2, 12),
    uniform(0, 1, 2, 2, 12),
)
case(
    "nms_tiny_pixel_boxes",
    lambda b, s: suppress(b, s, normalized=False, nms_threshold=0.1),
    boxes(1, 16, size=2),
    uniform(0, 1, 1, 2, 16),
)
case(
    "nms_inverted_boxes",
    lambda b, s: suppress(b, s, nms_threshold=0.1),
    normal(2, 20, 4),
    uniform(0, 1, 2, 2, 20),
)
case(
    "nms_boxes_without_area",
    lambda b, s: suppress(b, s),
    floats([[1, 1, 1, 1], [1, 1, 1, 1], [0, 0, 2, 2], [5, 5, 5, 9]]),
    floats([[0.9, 0.8, 0.7, 0.6]]),
)
case(
    "nms_ties",
    lambda b, s: suppress(b, s, keep_top_k=5),
    boxes(1, 12),
    integers(1, 3, 1, 3, 12, dtype="float32"),
)
case(
    "nms_eta",
    lambda b, s: suppress(b, s, nms_threshold=0.8, nms_eta=0.8, keep_top_k=12),
    boxes(2, 16),
    uniform(0, 1, 2, 2, 16),
)
case(
    "nms_nothing",
    lambda b, s: suppress(b, s, score_threshold=2.0, keep_top_k=3),
    boxes(2, 4),
    uniform(0, 1, 2, 2, 4),
)
case(
    "nms_of_regions",
    lambda b, s, n: suppress(b, s, n, keep_top_k=6, background_label=2, normalized=False),
    boxes(12, 3),
    uniform(0, 1, 12, 3),
    int32s(7, 0, 5),
)
case(
    "fluid_nms",
    lambda b, s: [layers.multiclass_nms(b, s, threshold, 5, 4) for threshold in (0.3, 2.0)],
    boxes(2, 6),
    uniform(0, 1, 2, 3, 6),
    only=FLUID,
)
case(
    "fluid_nms_of_regions",
    lambda b, s: op(
        "multiclass_nms2",
        {"BBoxes": b, "Scores": s},
        "Out Index",
        score_threshold=0.2,
        nms_top_k=-1,
        keep_top_k=5,
    ),
    sequence(boxes(6, 3)),
    sequence(uniform(0, 1, 6, 3)),
    only=FLUID,
)
case(
    "matrix_nms",
    lambda b, s: matrix(b, s, nms_top_k=6, keep_top_k=9, normalized=False),
    boxes(2, 10),
    uniform(0, 1, 2, 3, 10),
)
case(
    "matrix_nms_gaussian",
    lambda b, s: matrix(b, s, nms_top_k=-1, keep_top_k=-1, use_gaussian=True, background_label=-1),
    boxes(1, 8),
    uniform(0, 1, 1, 2, 8),
)
case(
    "matrix_nms_nothing",
    lambda b, s: matrix(b, s, 2.0, nms_top_k=3, keep_top_k=3),
    boxes(2, 4),
    uniform(0, 1, 2, 2, 4),
)
case("plain_nms", lambda b, s: vision().nms(b, 0.3, s), boxes(12), uniform(0, 1, 12))

case("proposals", proposals(nms_thresh=0.5, min_size=6.0), *proposal_inputs([30, 25], [20, 30]))
case(
    "proposals_pixels",
    proposals(nms_thresh=0.7, eta=0.8, pixel_offset=True),
    *proposal_inputs([30, 25], [20, 30]),
)
case("proposals_nothing", proposals(min_size=12.0), *proposal_inputs([30, 25], [8, 8]))
case(
    "distribute",
    lambda r, n: pyramid(r, n, pixel_offset=True),
    boxes(9, size=30) * uniform(0.3, 3, 9, 1),
    int32s(3, 1, 5),
)
case(
    "distribute_at_bounds",
    pyramid,
    floats([0, 0, 8, 8], [0, 0, 16, 16], [0, 0, 32, 32], [3, 3, 1, 1]),
    int32s(4),
)
case(
    "collect",
    collect,
    boxes(4),
    boxes(3),
    uniform(0, 1, 4, 1),
    uniform(0, 1, 3, 1),
    int32s(1, 3),
    int32s(2, 1),
)
case(
    "roi_align",
    lambda x, r, n: [
        vision().roi_align(x, r, n, (2, 3), 0.25, ratio, aligned)
        for ratio in (-1, 2)
        for aligned in (True, False)
    ],
    normal(3, 2, 5, 6),
    boxes(4) - 4,
    int32s(1, 0, 3),
)
case(
    "roi_pool",
    lambda x, r, n: vision().roi_pool(x, r, n, (2, 3), 0.25),
    normal(2, 2, 5, 4),
    boxes(5, size=40) - 6,
    int32s(2, 3),
)
case(
    "fluid_rcnn",
    fluid_rcnn,
    normal(2, 2, 7, 7),
    *proposal_inputs([30, 25, 1.5], [20, 30, 0.8]),
    only=FLUID,
)
case(
    "psroi_pool",
    lambda x, r, n: vision().psroi_pool(x, r, n, (2, 3), 0.25),
    normal(2, 12, 5, 4),
    boxes(4) - 3,
    int32s(1, 3),
    only=PIR,
)
case(
    "decode_and_assign",
    lambda *x: layers.box_decoder_and_assign(*x, 0.5),
    boxes(3),
    uniform(0.1, 1, 4),
    normal(3, 12),
    uniform(0, 1, 3, 3),
    only=FLUID,
)
case(
    "iou_similarity",
    lambda x, y: [layers.iou_similarity(x, y, flag) for flag in (True, False)],
    boxes(3),
    boxes(4),
    only=FLUID,
)
case(
    "polygon_box_transform",
    lambda x: layers.polygon_box_transform(x),
    normal(2, 4, 2, 3),
    only=FLUID,
)
case(
    "plain_nms_without_area",
    lambda b: vision().nms(b, 0.3),
    floats([3, 3, 3, 3], [3, 3, 3, 3], [0, 0, 4, 4], [4, 4, 0, 0], [0, 0, 4, 3]),
)


def polygons(images, count, corners):
    """Gives star-shaped polygons. Many are concave, and every other image has clockwise ones."""
    angles = (np.arange(corners) + uniform(0, 0.8, images, count, corners)) * 2 * np.pi / corners
    angles[::2] *= -1
    points = np.stack([np.cos(angles), np.sin(angles)], -1) * uniform(
        2, 8, images, count, corners, 1
    )
    return (
        (points + uniform(0, 9, images, count, 1, 2)).reshape(images, count, -1).astype("float32")
    )


for corners in (4, 8):
    case(
        f"polygon_nms_{corners}",
        lambda *x: suppress(*x, keep_top_k=25, nms_threshold=0.25),
        polygons(2, 20, corners),
        uniform(0, 1, 2, 2, 20),
    )

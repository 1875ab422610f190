"""Boxes, NMS and regions."""

from __future__ import annotations

from typing import Any

import numpy as np
from paddle.vision import ops as vision

from ..draw import Draw
from ..framework import IS_PIR, Tensor, raw_op
from .registry import model


def boxes(d: Draw, *shape: int, degenerate: bool = False) -> Tensor:
    """Whole coordinates make boxes touch. Degenerate boxes may be inverted, or have no area."""
    corners = d.rng.uniform(0, d.pick(3, 12), [*shape, 2])
    sides = d.rng.uniform(d.pick(-2, 0) if degenerate else 1, d.pick(2, 12), [*shape, 2])
    values = np.concatenate([corners, corners + sides], -1)
    return d.feed(np.floor(values) if d.flag() else values, "float32", static_axis=-1)


def scores(d: Draw, *shape: int) -> Tensor:
    return d.uniform(0, 1, shape)


def counts(d: Draw, total: int, images: int) -> Tensor:
    """How many of the regions each image has."""
    return d.feed(np.bincount(d.rng.integers(0, images, total), minlength=images), "int32")


def threshold(d: Draw) -> float:
    return d.pick(0.0, 0.1, 0.3, 0.5, 0.7, 1.0)


def limit(d: Draw) -> int:
    return d.pick(-1, d.integer(1, 12))


def multiclass_nms(d: Draw) -> Any:
    images, classes, count = d.integer(1, 3), d.integer(1, 3), d.integer(1, 12)
    if d.flag(0.7):
        tensors = [
            boxes(d, images, count, degenerate=True),
            scores(d, images, classes, count),
            None,
        ]
    else:
        tensors = [boxes(d, count, classes), scores(d, count, classes), counts(d, count, images)]
    return raw_op(
        "multiclass_nms3",
        dict(zip(("BBoxes", "Scores", "RoisNum"), tensors)),
        "Out Index NmsRoisNum",
        score_threshold=threshold(d),
        nms_top_k=limit(d),
        keep_top_k=limit(d),
        nms_threshold=threshold(d),
        normalized=d.flag(),
        nms_eta=d.pick(1.0, 0.8),
        background_label=d.integer(-1, 1),
    )


def matrix_nms(d: Draw) -> Any:
    images, classes, count = d.integer(1, 2), d.integer(1, 3), d.integer(1, 9)
    tensors = boxes(d, images, count), scores(d, images, classes, count)
    limits = threshold(d), d.real(0.05, 0.4), limit(d), limit(d)
    decay = d.flag(), d.real(0.5, 3)
    return vision.matrix_nms(*tensors, *limits, *decay, d.integer(-1, 1), d.flag(), True)


def nms(d: Draw) -> Tensor:
    count = d.integer(1, 12)
    ranking = scores(d, count) if d.flag() else None
    return vision.nms(boxes(d, count, degenerate=True), threshold(d), ranking)


def prior_box(d: Draw) -> Any:
    features, image = d.tensor([1, 1, *d.shape(2, 2)]), d.tensor([1, 1, *d.integers(8, 20, 2)])
    sizes = [2.0, 5.0], d.pick(None, [4.0, 7.5]), d.pick([1.0], [2.0, 0.5], [3.0, 1.0, 2.0])
    steps = [d.pick(0.0, 2.5), d.pick(0.0, 4.0)]
    options = d.flag(), d.flag(), steps, d.real(0, 1), d.flag()
    return vision.prior_box(features, image, *sizes, [0.1, 0.1, 0.2, 0.2], *options)


def box_coder(d: Draw) -> Tensor:
    priors, others, axis = d.size(), d.size(), d.integer(0, 1)
    variance = d.uniform(0.1, 1, [priors, 4]) if d.flag() else [0.1, 0.2, 0.3, 0.4]
    if d.flag():
        return vision.box_coder(
            boxes(d, priors), variance, boxes(d, others), box_normalized=d.flag()
        )
    deltas = d.uniform(-1, 1, [priors, others, 4] if axis else [others, priors, 4])
    return vision.box_coder(
        boxes(d, priors), variance, deltas, "decode_center_size", d.flag(), axis
    )


def yolo_box(d: Draw) -> Any:
    images, anchors, classes, iou_aware = *d.integers(1, 2, 3), d.flag()
    x = d.uniform(-3, 3, [images, anchors * (5 + classes + iou_aware), *d.shape(2, 2)])
    sizes = d.indices(20, 90, [images, 2], "int32")
    settings = d.integers(5, 40, 2 * anchors), classes, threshold(d), d.pick(8, 32), d.flag()
    return vision.yolo_box(x, sizes, *settings, None, d.pick(1.0, 1.2), iou_aware, d.real(0, 1))


def proposals(d: Draw) -> Any:
    images, anchors, height, width = d.integers(1, 3, 4)
    return vision.generate_proposals(
        scores(d, images, anchors, height, width),
        d.uniform(-0.5, 0.5, [images, 4 * anchors, height, width]),
        d.indices(8, 30, [images, 2], "float32"),
        boxes(d, height, width, anchors),
        d.uniform(0.5, 1, [height, width, anchors, 4]),
        *(d.integer(1, 20), d.integer(1, 8), threshold(d), d.real(0, 6), d.pick(1.0, 0.8)),
        pixel_offset=d.flag(),
        return_rois_num=True,
    )


def distribute(d: Draw) -> Any:
    count = d.integer(2, 9)  # Paddle gives a single region to every image.
    regions, per_image = boxes(d, count, degenerate=True), counts(d, count, d.integer(1, 3))
    return vision.distribute_fpn_proposals(regions, 2, 5, 4, d.pick(4, 8), d.flag(), per_image)


def pooled_regions(d: Draw, channels: int = 2, degenerate: bool = True) -> list[Any]:
    """An image, its regions, their counts, the pooled size and the scale."""
    images, count = d.integer(1, 2), d.size()
    x = d.tensor([images, channels, *d.integers(2, 8, 2)])
    size = (2, 2) if channels == 8 else tuple(d.integers(1, 3, 2))
    regions = boxes(d, count, degenerate=degenerate) - d.pick(0, 2)
    return [x, regions, counts(d, count, images), size, d.pick(0.25, 0.5, 1.0)]


def roi_align(d: Draw) -> Tensor:
    """Paddle's CPU kernel divides 0 by 0 for a region that gets no samples, so each gets some."""
    samples, aligned = d.pick(-1, 1, 2), d.flag()
    regions = pooled_regions(d, degenerate=samples > 0 or not aligned)
    return vision.roi_align(*regions, samples, aligned)


model("multiclass_nms", multiclass_nms)
model("matrix_nms", matrix_nms)
model("nms", nms)
model("prior_box", prior_box)
model("box_coder", box_coder)
model("yolo_box", yolo_box)
model("generate_proposals", proposals)
model("distribute_fpn_proposals", distribute)
model("roi_align", roi_align)
model("roi_pool", lambda d: vision.roi_pool(*pooled_regions(d)))
model("psroi_pool", lambda d: vision.psroi_pool(*pooled_regions(d, channels=8)), when=IS_PIR)

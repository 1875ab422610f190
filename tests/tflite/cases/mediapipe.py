"""MediaPipe's custom operators. LiteRT lacks them, so loops in NumPy state their outputs."""

import itertools

import numpy as np

from .kit import case, integers, normal, op

SAME, VALID = 1, 2
FILTER, BIAS = normal(2, 4, 2, 3), normal(2)


def upsampled(x):
    whole = np.zeros((1, 8, 6, 2), "float32")
    for row, column in np.ndindex(3, 3):
        whole[0, 2 * row : 2 * row + 4, 2 * column : 2 * column + 2] += (
            FILTER @ x[0, row, column]
        ).transpose(1, 2, 0)
    return [whole[:, 1:7] + BIAS]


def pooled(x):
    padded = np.pad(x, [(0, 0), (0, 1), (0, 0), (0, 0)], constant_values=-np.inf)
    cells = padded.reshape(1, 2, 2, 2, 3, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 2, 2, 2, 6)
    return [cells.max(-1), np.float32(cells.argmax(-1)) + np.float32(0.1)]


def unpooled(x, indices):
    y = np.zeros((1, 4, 6, 2), "float32")
    for row, column, channel in np.ndindex(2, 2, 2):
        down, across = divmod(int(indices[0, row, column, channel]), 3)
        y[0, 2 * row + down, 3 * column + across, channel] = x[0, row, column, channel]
    return [y]


def interpolated(image, x, y):
    total = np.zeros(image.shape[2])
    for row, column in np.ndindex(image.shape[:2]):
        total += image[row, column] * max(1 - abs(y - row), 0) * max(1 - abs(x - column), 0)
    return total


def resampled(x, points):
    return [np.float32([[[interpolated(x[0], *point) for point in row] for row in points[0]]])]


def warped(image, matrix):
    result = np.zeros((1, 3, 5, 2), "float32")
    for row, column in itertools.product(range(3), range(5)):
        x, y = (matrix[0] @ [column + 0.5, row + 0.5, 0, 1])[:2] - 0.5
        if 0 <= x <= 4 and 0 <= y <= 3:
            result[0, row, column] = interpolated(image[0], x, y)
    return [result]


def moved(landmarks, matrix):
    return [np.float32([[[*(matrix[0] @ [x, y, 0, 1])[:2], z] for x, y, z in landmarks[0]]])]


def affine(angle=0.0, scale=(1, 1), shift=(0, 0)):
    matrix = np.eye(4)
    matrix[:2, :2] = (
        np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * scale
    )
    matrix[:2, 3] = shift
    return matrix


def crop_matrix(landmarks):
    points = landmarks[0, :, :2]
    across, down = points[3] - points[1]
    angle = 0.4 - np.arctan2(down, across)
    turned = points[[0, 2, 4, 5]] @ affine(angle)[:2, :2].T
    centre = affine(-angle)[:2, :2] @ (turned.min(0) + turned.max(0)) / 2
    scale = np.ptp(turned, axis=0) * [1.5, 1.2] / [16, 8]
    return [
        np.float32(
            [affine(shift=centre) @ affine(-angle) @ affine(scale=scale) @ affine(shift=(-8, -4))]
        )
    ]


POOL = [SAME, 3, 2, 3, 2, 0, 0, 0, 0, 0]
MATRIX = np.float32([affine(0.3, (0.9, 1.1), (0.7, -0.2))])

case(
    "transposed_convolution",
    lambda x: op("Convolution2DTransposeBias", x, FILTER, BIAS, struct=[SAME, 2, 2]),
    normal(1, 3, 3, 3),
    expected=upsampled,
)
case(
    "pool_with_indices",
    lambda x: op("MaxPoolingWithArgmax2D", x, out=[x, x], struct=POOL),
    normal(1, 3, 6, 2),
    expected=pooled,
)
case(
    "unpool",
    lambda x, indices: op("MaxUnpooling2D", x, indices, struct=POOL),
    normal(1, 2, 2, 2),
    np.float32(integers(0, 6, 1, 2, 2, 2) + 0.1),
    expected=unpooled,
)
case(
    "resample",
    lambda x, points: op("Resampler", x, points),
    normal(1, 3, 4, 2),
    normal(1, 3, 4, 2) + 1,
    expected=resampled,
)
case(
    "warp",
    lambda x, matrix: op(
        "TransformTensorBilinear",
        x,
        matrix,
        version=2,
        mode="bilinear",
        output_height=3,
        output_width=5,
    ),
    normal(1, 4, 5, 2),
    MATRIX,
    expected=warped,
)
case(
    "transform_landmarks",
    lambda x, matrix: op("TransformLandmarks", x, matrix, version=2),
    normal(1, 4, 3),
    MATRIX,
    expected=moved,
)
case(
    "landmarks_to_matrix",
    lambda x: op(
        "Landmarks2TransformMatrix",
        x,
        version=2,
        left_rotation_idx=1,
        right_rotation_idx=3,
        target_rotation_radians=0.4,
        subset_idxs=[0, 2, 4, 5],
        output_width=16,
        output_height=8,
        scale_x=1.5,
        scale_y=1.2,
    ),
    normal(1, 6, 3),
    expected=crop_matrix,
)

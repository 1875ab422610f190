"""Trains the example model in detector/, which finds squares and rings in a 64 x 64 image.

Run it with Paddle 3.3. It also records Paddle's outputs for one image.
"""

from pathlib import Path
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import nn

FOLDER = Path(__file__).parent / "detector"
SIZE, STRIDE = 64, 8
CELLS = SIZE // STRIDE

#: An object's class, the column and row of its center, and its radius.
Object = tuple[int, int, int, int]


def draw(objects: list[Object], random: np.random.Generator) -> NDArray[np.float32]:
    rows, columns = np.indices((SIZE, SIZE)) + 0.5
    image = random.normal(0, 0.1, (1, SIZE, SIZE))
    for label, x, y, radius in objects:
        square = np.maximum(abs(columns - x), abs(rows - y)) < radius
        ring = abs(np.hypot(columns - x, rows - y) - radius + 1) < 1
        image += [square, ring][label]
    return np.asarray(image, np.float32)


def make_batch(random: np.random.Generator) -> tuple[Any, Any, Any]:
    """Returns images, and for each cell its classes and the box of the object centered in it."""
    images, classes, boxes = [], np.zeros((16, 2, CELLS, CELLS)), np.zeros((16, 4, CELLS, CELLS))
    for i in range(16):
        objects = []
        for left in (0, SIZE // 2):
            label, x, y, radius = random.integers((0, left + 8, 8, 4), (2, left + 25, 57, 9))
            objects.append((label, x, y, radius))
            classes[i, label, y // STRIDE, x // STRIDE] = 1
            boxes[i, :, y // STRIDE, x // STRIDE] = x - radius, y - radius, x + radius, y + radius
        images.append(draw(objects, random))
    return (
        paddle.to_tensor(np.stack(images)),
        paddle.to_tensor(classes, "float32"),
        paddle.to_tensor(boxes, "float32"),
    )


class Detector(nn.Layer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        layers = []
        for inputs, outputs, stride in ((1, 8, 2), (8, 16, 2), (16, 24, 2), (24, 24, 1)):
            layers += [nn.Conv2D(inputs, outputs, 3, stride, 1), nn.BatchNorm2D(outputs), nn.ReLU()]
        self.network = nn.Sequential(*layers, nn.Conv2D(24, 6, 1))
        rows, columns = (np.indices((CELLS, CELLS)) + 0.5) * STRIDE
        usual_boxes = np.stack([columns - 6, rows - 6, columns + 6, rows + 6])
        self.register_buffer("anchors", paddle.to_tensor(usual_boxes[None], "float32"))

    def predict(self, image: Any) -> tuple[Any, Any]:
        logits, offsets = paddle.split(self.network(image), [2, 4], axis=1)
        return logits, self.anchors + 4 * offsets

    def forward(self, image: Any) -> tuple[Any, Any]:
        """Returns rows of class, score and box, and their count, as in PaddleDetection."""
        logits, boxes = self.predict(image)
        scores = nn.functional.sigmoid(logits).flatten(2)
        boxes = boxes.flatten(2).transpose([0, 2, 1])
        rows, _, count = paddle._C_ops.multiclass_nms3(
            boxes, scores, None, 0.5, 64, 10, 0.3, True, 1.0, -1
        )
        return rows, count


def main() -> None:
    paddle.seed(1)
    random = np.random.default_rng(1)
    model = Detector()
    rate = paddle.optimizer.lr.CosineAnnealingDecay(0.02, 500)
    optimizer = paddle.optimizer.Adam(rate, parameters=model.parameters())
    for _ in range(500):
        images, classes, boxes = make_batch(random)
        logits, found = model.predict(images)
        class_loss = nn.functional.binary_cross_entropy_with_logits(logits, classes)
        box_loss = (abs(found - boxes) * classes.sum(1, keepdim=True)).mean()
        (class_loss + box_loss).backward()
        optimizer.step()
        optimizer.clear_grad()
        rate.step()

    model.eval()
    prefix = str(FOLDER / "model")
    paddle.jit.save(model, prefix, [paddle.static.InputSpec([None, 1, SIZE, SIZE], name="image")])
    image = draw([(0, 20, 20, 7), (1, 44, 44, 7)], random)[None]
    outputs = paddle.jit.load(prefix)(paddle.to_tensor(image))
    np.savez(FOLDER / "inputs.npz", image=image)
    np.savez(FOLDER / "outputs.npz", *[output.numpy() for output in outputs])


if __name__ == "__main__":
    main()

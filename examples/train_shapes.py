"""Trains the example model in shapes/, which tells rows, columns and diagonals apart.

Run it with Paddle 2.6. It also records Paddle's outputs for three images.
"""

import zlib  # noqa: F401  Paddle 2.6 crashes in zlib unless the system's is loaded first.
from pathlib import Path

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import nn
from paddle.base.proto.framework_pb2 import ProgramDesc

FOLDER = Path(__file__).parent / "shapes"


def draw(labels: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.float32]:
    """A noisy image with a line of each label's kind."""
    rows, columns = np.indices((16, 16))
    lines = [
        [rows, columns, rows - columns + 8][label] == random.integers(3, 13) for label in labels
    ]
    images = np.stack(lines)[:, None] + random.normal(0, 0.2, (len(labels), 1, 16, 16))
    return np.asarray(images, np.float32)


def strip_call_stacks(path: Path) -> None:
    """They hold the paths of the machine that saved the graph."""
    program = ProgramDesc.FromString(path.read_bytes())
    for op in program.blocks[0].ops:
        for attribute in op.attrs:
            if attribute.name == "op_callstack":
                del attribute.strings[:]
    path.write_bytes(program.SerializeToString())


def main() -> None:
    paddle.seed(1)
    random = np.random.default_rng(1)
    features = [nn.Conv2D(1, 6, 3, padding=1), nn.BatchNorm2D(6), nn.ReLU(), nn.MaxPool2D(2)]
    features += [nn.Conv2D(6, 8, 3), nn.Hardswish(), nn.AdaptiveAvgPool2D(1), nn.Flatten()]
    network = nn.Sequential(*features, nn.Linear(8, 3))
    optimizer = paddle.optimizer.Adam(0.01, parameters=network.parameters())
    for _ in range(60):
        labels = random.integers(0, 3, 32)
        scores = network(paddle.to_tensor(draw(labels, random)))
        nn.functional.cross_entropy(scores, paddle.to_tensor(labels)).backward()
        optimizer.step()
        optimizer.clear_grad()

    model = nn.Sequential(network, nn.Softmax())
    model.eval()
    paddle.jit.save(
        model, str(FOLDER / "model"), [paddle.static.InputSpec([None, 1, None, None], name="image")]
    )
    (FOLDER / "model.pdiparams.info").unlink()
    strip_call_stacks(FOLDER / "model.pdmodel")

    predictor = paddle.inference.create_predictor(
        paddle.inference.Config(str(FOLDER / "model.pdmodel"), str(FOLDER / "model.pdiparams"))
    )
    images = draw(np.arange(3), random)
    predictor.get_input_handle("image").copy_from_cpu(images)
    predictor.run()
    outputs = {
        name: predictor.get_output_handle(name).copy_to_cpu()
        for name in predictor.get_output_names()
    }
    np.savez(FOLDER / "inputs.npz", image=images)
    np.savez(FOLDER / "outputs.npz", **outputs)


if __name__ == "__main__":
    main()

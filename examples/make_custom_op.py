"""Saves the example model in custom_op/, which has a Paddle operator that is written in C++.

Run it with Paddle 3.3 and a C++ compiler. It also records Paddle's outputs for three inputs.
"""

import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn
from paddle.utils import cpp_extension

FOLDER = Path(__file__).parent / "custom_op"
SOURCE = """
#include <cmath>
#include "paddle/extension.h"

std::vector<paddle::Tensor> SoftClip(const paddle::Tensor& x, float limit) {
  paddle::Tensor out = paddle::empty_like(x);
  for (int64_t i = 0; i < x.numel(); ++i)
    out.data<float>()[i] = limit * std::tanh(x.data<float>()[i] / limit);
  return {out};
}

PD_BUILD_OP(soft_clip)
    .Inputs({"X"})
    .Outputs({"Out"})
    .Attrs({"limit: float"})
    .SetKernelFn(PD_KERNEL(SoftClip));
"""


class Network(nn.Layer):  # type: ignore[misc]
    def __init__(self, operators: Any) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        self.soft_clip = operators.soft_clip

    def forward(self, x: Any) -> Any:
        return self.soft_clip(self.layers(x), 2.0)


def main() -> None:
    paddle.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "soft_clip.cc")
        source.write_text(SOURCE)
        model = Network(cpp_extension.load("example_ops", [str(source)], build_directory=scratch))
        model.eval()
        x = np.random.default_rng(1).normal(0, 4, (3, 4)).astype("float32")
        np.savez(FOLDER / "inputs.npz", x=x)
        np.savez(FOLDER / "outputs.npz", model(paddle.to_tensor(x)).numpy())
        paddle.jit.save(model, f"{scratch}/model", [paddle.static.InputSpec([None, 4], name="x")])
        with zipfile.ZipFile(FOLDER / "model.zip", "w") as archive:
            for name in ("model.json", "model.pdiparams"):
                archive.writestr(zipfile.ZipInfo(name), Path(scratch, name).read_bytes())


if __name__ == "__main__":
    main()

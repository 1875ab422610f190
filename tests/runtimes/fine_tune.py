"""Converts models to Paddle 3's JSON, and trains each for five steps after `paddle.jit.load`.

usage: python tests/runtimes/fine_tune.py GRAPHFERRY SHARED     with the Python of Paddle 3
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import paddle

# Each model, with the name of one of its weights.
MODELS = {
    "onnx_exports/efficientnet_legacy": "conv_stem.weight",
    "onnx_exports/bert_dynamo": "m.encoder.layer.0.attention.self.query.weight",
    "onnx_exports/vit_legacy": "m.embeddings.cls_token",
    "onnx_exports/bilstm_legacy": ".weight",
    "paddle/ppocr_v2_cls": "conv1_bn_scale",
}


def train(model, inputs):
    """Returns the loss before each step, and after the last."""
    optimizer = paddle.optimizer.Adam(1e-4, parameters=model.parameters())
    losses = []
    for _ in range(6):
        outputs = model(*inputs)
        outputs = outputs if isinstance(outputs, list | tuple) else [outputs]
        loss = sum(((y[..., 0] - 1) ** 2).mean() for y in outputs)
        loss.backward()
        for weight in model.parameters():
            assert weight.stop_gradient or weight.grad is not None, weight.name
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    return losses


def check(graphferry, cases, case, weight_name, work):
    source = cases.stage(case, work)
    command = [graphferry, "convert", source, "-o", work / "m.json", "--no-check"]
    subprocess.run(command, check=True, capture_output=True)
    model = paddle.jit.load(str(work / "m"))
    model.train()
    trainable = [weight for weight in model.parameters() if not weight.stop_gradient]
    assert any(weight_name in weight.name for weight in trainable)
    for weight in trainable:
        assert weight.dtype == paddle.float32, weight.name
        assert not any(word in weight.name for word in ("onnx::", "_mean", "_variance")), (
            weight.name
        )
    example = cases.manifest(case)["examples"][0]
    losses = train(model, [paddle.to_tensor(x) for x in cases.tensors(case, example, "in")])
    print(f"{case.name}: {len(trainable)} weights, loss from {losses[0]:.5g} to {losses[-1]:.5g}")
    assert losses[-1] < losses[0]


if __name__ == "__main__":
    shared = Path(sys.argv[2])
    sys.path.insert(0, str(shared / "tools"))
    cases = importlib.import_module("cases")
    for name, weight_name in MODELS.items():
        with tempfile.TemporaryDirectory() as work:
            case = shared / "corpus" / f"{name}.expected.npz"
            check(sys.argv[1], cases, case, weight_name, Path(work))

"""The drop-in replacement for Paddle2ONNX, under the code of its real callers.

PaddleX and PaddleNLP are installed without their many dependencies, so they can't be imported.
These tests take the functions that call Paddle2ONNX from their source, and run those unchanged.
PaddleOCR 3 converts through PaddleX.
"""

import ast
import importlib.metadata
import importlib.util
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import graphferry
import numpy as np
import onnxruntime
import pytest

needs_paddle = pytest.mark.skipif(not importlib.util.find_spec("paddle"), reason="needs Paddle")


def define(scope, package, file, *names):
    """Defines the named functions or methods of an installed file in `scope`."""
    path = Path(importlib.util.find_spec(package).origin).parent / file
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.FunctionDef) and node.name in names:
            node.decorator_list = []
            code = "from __future__ import annotations\n" + ast.unparse(node)
            exec(compile(code, path, "exec"), scope)
    return scope[names[-1]]


def assert_gives_recorded_outputs(model, example, tolerance=1e-4):
    found = onnxruntime.InferenceSession(model).run(None, dict(np.load(f"{example}/inputs.npz")))
    for array, expected in zip(found, np.load(f"{example}/outputs.npz").values(), strict=True):
        np.testing.assert_allclose(array, expected, atol=tolerance)


@pytest.mark.parametrize("example", ["examples/shapes", "examples/detector"])
def test_paddlex(example):
    for path in list(Path(example).glob("model.*")):
        path.rename(path.with_stem("inference"))
    Path(example, "inference.yml").write_text("Global: {model_name: example}\n")
    modules = (importlib, logging, shutil, subprocess, sys)
    scope = {"Path": Path, "MODEL_FILE_PREFIX": "inference", **{x.__name__: x for x in modules}}
    checks = "get_dep_version", "is_dep_available", "is_paddle2onnx_plugin_available"
    define(scope, "paddlex", "utils/deps.py", *checks)
    define(scope, "paddlex", "inference/models/utils/model_paths.py", "get_model_paths")
    define(scope, "paddlex", "paddlex_cli.py", "paddle_to_onnx")(example, "onnx", opset_version=7)
    assert sorted(os.listdir("onnx")) == ["inference.onnx", "inference.yml"]
    assert_gives_recorded_outputs("onnx/inference.onnx", example)


@pytest.mark.filterwarnings("ignore")
def test_paddlenlp():
    prepare = define({"os": os}, "paddlenlp", "taskflow/task.py", "_prepare_onnx_mode")
    task = SimpleNamespace(
        export_type=None,
        kwargs={"device_id": 0},
        _task_path="task",
        _static_model_file="examples/shapes/model.pdmodel",
        _static_params_file="examples/shapes/model.pdiparams",
        _param_updated=False,
        _num_threads=1,
    )
    # Its last step, after the conversion, insists on a GPU.
    with pytest.raises(AssertionError, match="GPU inference"):
        prepare(task)
    assert_gives_recorded_outputs("task/onnx/model.onnx", "examples/shapes")
    assert_gives_recorded_outputs("task/onnx/fp16_model.onnx", "examples/shapes", 1e-2)


def test_submodules_need_no_import(shell):
    shell("python -c 'import paddle2onnx; paddle2onnx.command.c_paddle_to_onnx'")


@pytest.fixture
def layer_and_sample():
    """A layer in training mode, but for one frozen part, with an input and its inference result."""
    import paddle
    from paddle import nn

    layer = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1D(8), nn.Dropout(0.5), nn.Linear(8, 2))
    x = np.random.default_rng(0).normal(size=(3, 4)).astype("float32")
    layer.eval()
    expected = layer(paddle.to_tensor(x)).numpy()
    layer.train()
    layer[1].eval()
    yield layer, [paddle.static.InputSpec([None, 4], name="x")], x, expected
    assert [part.training for part in layer] == [True, False, True, True]


@needs_paddle
@pytest.mark.filterwarnings("ignore")
def test_paddle_onnx_export(layer_and_sample):
    import paddle

    layer, input_spec, x, expected = layer_and_sample
    paddle.onnx.export(layer, "out/model", input_spec, 13, enable_onnx_checker=True)
    assert os.listdir("out") == ["model.onnx"]
    assert graphferry.inspect("out/model.onnx").format == "ONNX opset 13"
    (found,) = onnxruntime.InferenceSession("out/model.onnx").run(None, {"x": x})
    np.testing.assert_allclose(found, expected, atol=1e-5)


@needs_paddle
@pytest.mark.filterwarnings("ignore")
def test_convert_takes_a_layer(layer_and_sample):
    layer, input_spec, x, expected = layer_and_sample
    model = graphferry.convert(layer, input_spec=input_spec)
    (found,) = onnxruntime.InferenceSession(model).run(None, {"x": x})
    np.testing.assert_allclose(found, expected, atol=1e-5)

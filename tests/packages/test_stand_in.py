"""The stand-in for Paddle2ONNX."""

import os
import shutil
from pathlib import Path

import graphferry
import numpy as np
import onnxruntime
import pytest

FLAGS = (
    "--model_dir examples/shapes --model_filename model.pdmodel --params_filename model.pdiparams"
)
FILES = "examples/shapes/model.pdmodel", "examples/shapes/model.pdiparams"


def assert_is_the_example(model, tolerance=1e-5):
    found = onnxruntime.InferenceSession(model).run(
        None, dict(np.load("examples/shapes/inputs.npz"))
    )
    expected = list(np.load("examples/shapes/outputs.npz").values())
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.parametrize(
    ("arguments", "opset"),
    [
        (FLAGS, 9),
        (f"{FLAGS} --opset_version 7", 7),
        (f"{FLAGS} --opset_version=10 --enable_onnx_checker=True", 10),
        (f"{FLAGS} --opset 11 --enable_dev_version True --deploy_backend onnxruntime", 11),
        (f"{FLAGS} --custom_ops {{}} --external_filename data --enable_paddle_fallback False", 9),
        (f"{FLAGS} --optimize_tool None --enable_dist_prim_all True --enable_verbose True", 9),
        ("-m examples/shapes -mf model.pdmodel -pf model.pdiparams -ov 13", 13),
        ("-m examples/shapes", 9),
    ],
)
def test_flags(shell, arguments, opset):
    assert "\nmatch" in shell(f"graphferry paddle2onnx {arguments} --save_file new/folder/m.onnx")
    assert graphferry.inspect("new/folder/m.onnx").format == f"ONNX opset {opset}"
    assert_is_the_example("new/folder/m.onnx")


def test_it_goes_by_its_name(shell):
    os.symlink(shutil.which("graphferry"), "paddle2onnx")
    os.mkdir("native")
    os.symlink(Path(os.environ["CMAKE_PREFIX_PATH"], "bin/graphferry"), "native/paddle2onnx")
    for command in ("./paddle2onnx", "native/paddle2onnx", "paddle2onnx"):
        assert "drop-in replacement" in shell(f"{command} -v")
    shell(f"./paddle2onnx {FLAGS} -s model.json")
    assert_is_the_example("model.json")


@pytest.mark.parametrize("shape", ["{'image':[-1,1,16,16]}", '{ "image": (None, 1, 16, 16,), }'])
def test_input_shape_dict(shell, monkeypatch, shape):
    monkeypatch.setenv("SHAPE", shape)
    shell(f'paddle2onnx {FLAGS} -s m.onnx --input_shape_dict="$SHAPE"')
    batch, *rest = graphferry.inspect("m.onnx").inputs[0].shape
    assert isinstance(batch, str) and rest == [1, 16, 16]


def test_the_opset_rises_unless_that_is_forbidden(shell):
    step = "{onnx: CumSum, inputs: [X, {value: 1, type: int64}]}"  # New in opset 11.
    Path("my.yaml").write_text(f"version: 1\npaddle: [{{op: relu, steps: [{step}]}}]")
    command = f"paddle2onnx {FLAGS} -s out/m.onnx --mappings my.yaml -ov 7"
    assert "the lowest that can is 11" in shell(f"{command} --enable_auto_update_opset False", 3)
    assert not os.path.exists("out")
    assert "raised from 7 to 11" in shell(command)


@pytest.mark.parametrize(
    "arguments",
    [
        "--deploy_backend abacus",
        "--custom_ops relu",
        "--enable_paddle_fallback True",
        "--enable_onnx_checker maybe",
        "--optimize_tool onnxsim",
        "--opset_version eleven",
        "--input_shape_dict [1,2]",
        """--input_shape_dict "{'image': [1, 1" """,
        "--output_names y",
        "--enable True",
        "--opset_version",
        "stray",
    ],
)
def test_what_it_cannot_honour_is_an_error(shell, arguments):
    assert arguments.split()[0] in shell(f"paddle2onnx {FLAGS} -s m.onnx {arguments}", 2)
    assert not os.path.exists("m.onnx")


def test_export():
    assert_is_the_example(graphferry.paddle2onnx.export(*FILES))
    assert graphferry.paddle2onnx.export(*FILES, Path("m.onnx"), 13, export_fp16_model=True) is None
    assert "Cast" in graphferry.inspect("m.onnx").operators
    assert_is_the_example("m.onnx", 1e-2)
    assert b"MyRelu" in graphferry.paddle2onnx.export(*FILES, custom_op_info={"relu": "MyRelu"})


def test_the_modules_under_their_own_names(shell):
    from paddle2onnx.command import c_paddle_to_onnx

    c_paddle_to_onnx(
        model_file=FILES[0], params_file=FILES[1], save_file="m.onnx", opset_version=13
    )
    shell("""python -m paddle2onnx.optimize --input_model m.onnx --output_model m.onnx \
        --input_shape_dict "{'image': [3, 1, 16, 16]}" """)
    info = graphferry.inspect("m.onnx")
    assert (info.format, info.inputs[0].shape) == ("ONNX opset 13", [3, 1, 16, 16])
    assert_is_the_example("m.onnx")

"""The drop-in replacement for X2Paddle."""

import os

import graphferry
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def model(scratch):
    graphferry.convert("examples/shapes", "m.onnx", rename={"image": "in.put:0"}, check=False)


@pytest.mark.parametrize(
    ("arguments", "graph"),
    [
        ("--framework=onnx --model=m.onnx --save_dir=pd", "model.pdmodel"),
        ("-f onnx -m m.onnx -s pd -eo True -df True -oc False", "model.pdmodel"),
        ("-f onnx -m m.onnx -s pd --paddle_format json", "model.json"),
    ],
)
def test_it_writes_where_x2paddle_does(shell, arguments, graph):
    assert "no x2paddle_code.py" in shell(f"graphferry x2paddle {arguments}")
    assert set(os.listdir("pd/inference_model")) == {graph, "model.pdiparams"}
    image = np.load("examples/shapes/inputs.npz")["image"]
    found = graphferry.run("pd/inference_model", {"x2paddle_in_put_0": image})
    expected = np.load("examples/shapes/outputs.npz")
    np.testing.assert_allclose(list(found.values()), list(expected.values()), atol=1e-5)


def test_shapes_and_lite(shell):
    printed = shell("""graphferry x2paddle -f onnx -m m.onnx -s pd --to_lite True -vp x86 \
        -isd "{'in.put:0': [1, 1, 16, 16]}" """)
    assert "Paddle Lite" in printed and "--valid_targets=x86" in printed
    assert graphferry.inspect("pd/inference_model").inputs[0].shape == [1, 1, 16, 16]


@pytest.mark.parametrize("arguments", ["--framework caffe", "--prototxt a", "--to_lite maybe"])
def test_what_it_cannot_do_is_an_error(shell, arguments):
    assert arguments.split()[0] in shell(f"graphferry x2paddle -m m.onnx -s pd {arguments}", 2)
    assert not os.path.exists("pd")

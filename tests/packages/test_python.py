"""The Python package."""

import importlib.util
import os
import pickle
from pathlib import Path

import graphferry
import numpy as np
import onnx
import onnxruntime
import pytest

MODEL = "examples/shapes"
#: Reads hard_swish as something else.
WRONG = "version: 1\npaddle: [{op: hard_swish, steps: [{onnx: Relu}]}]"


@pytest.fixture
def inputs():
    return dict(np.load(f"{MODEL}/inputs.npz"))


@pytest.fixture
def outputs():
    return dict(np.load(f"{MODEL}/outputs.npz"))


def test_convert_writes_what_onnxruntime_runs(inputs, outputs):
    metadata = {"character": "@\n" + "字\n" * 100_000}
    result = graphferry.convert(
        Path(MODEL),
        "-m.onnx",
        opset=11,
        metadata=metadata,
        input_shapes={"image": ["N", 1, 16, None]},
    )
    assert (result.check.verdict, result.opset) == ("match", 11)
    assert result.inputs[0].shape[:3] == ["N", 1, 16]
    assert result.bytes == os.path.getsize("-m.onnx")
    session = onnxruntime.InferenceSession("-m.onnx")
    assert session.get_modelmeta().custom_metadata_map == metadata
    np.testing.assert_allclose(session.run(None, inputs), list(outputs.values()), atol=1e-5)
    assert graphferry.inspect("-m.onnx").format == "ONNX opset 11"


def test_models_may_be_objects(inputs, outputs):
    data = graphferry.convert(MODEL)
    assert os.listdir() == ["examples"]
    proto = onnx.load_from_string(data)
    for model in (data, proto):
        found = graphferry.run(model, inputs)
        np.testing.assert_allclose(list(found.values()), list(outputs.values()), atol=1e-5)
    assert graphferry.check(proto, graphferry.convert(proto, opset=11)).verdict == "match"
    assert graphferry.convert(proto, "new/m.json").check.verdict == "match"
    with pytest.raises(graphferry.BadInputError, match="two files"):
        graphferry.convert(proto, target="paddle")
    with pytest.raises(graphferry.BadInputError, match="input_spec"):
        graphferry.convert(proto, input_spec=[])
    with pytest.raises(TypeError, match="not GraphProto"):
        graphferry.inspect(proto.graph)


def test_bytes_come_with_a_warning_if_they_are_unchecked():
    with pytest.warns(UserWarning, match="unchecked"):
        graphferry.convert(MODEL, inputs={"image": np.full((1, 1, 16, 16), np.nan, "float32")})


def test_tensors():
    tensors = graphferry.tensors(MODEL, input_shapes={"image": [1, 1, 16, 16]})
    assert tensors[0] == graphferry.Tensor("conv2d_0.tmp_0", "float32", [1, 6, 16, 16], "conv2d")


def test_an_error_has_no_control_characters():
    with pytest.raises(graphferry.BadInputError, match=r"'\\x1b\[2J'"):
        graphferry.run(MODEL, outputs=["\x1b[2J"])


def test_numpy_reads_names_that_are_not_ascii(inputs):
    name = graphferry.inspect(MODEL).outputs[0].name
    model = graphferry.convert(MODEL, rename={"image": "图像", name: "得分"})
    assert list(graphferry.run(model, {"图像": inputs["image"]})) == ["得分"]


def test_convert_raises_on_a_mismatch(inputs, outputs):
    Path("wrong.yaml").write_text(WRONG)
    with pytest.raises(graphferry.MismatchError, match="differs from its source") as caught:
        graphferry.convert(MODEL, "m.onnx", mappings="wrong.yaml", inputs=inputs, expect=outputs)
    assert pickle.loads(pickle.dumps(caught.value)).check.verdict == "mismatch"
    assert not os.path.exists("m.onnx")


def test_run_takes_arrays_as_numpy_has_them(inputs, outputs):
    image = inputs["image"]
    for given in (image, np.asfortranarray(image), image.astype("float64"), image.tolist()):
        found = graphferry.run(MODEL, {"image": given})
        assert list(found) == list(outputs)
        np.testing.assert_allclose(list(found.values()), list(outputs.values()), atol=1e-5)


def test_run_passes_on_warnings():
    Path("wrong.yaml").write_text(WRONG)
    with pytest.warns(UserWarning, match="wrong.yaml:2"):
        graphferry.run(MODEL, mappings=[Path("wrong.yaml")])


def test_inspect(root):
    info = graphferry.inspect(MODEL)
    assert (info.path, info.operators["conv2d"], info.obstacles) == (
        f"{MODEL}/model.pdmodel",
        2,
        [],
    )
    blocked = graphferry.inspect(root / "tests/cntk/files/user_function")
    assert [(x.op, x.count) for x in blocked.obstacles] == [("UserFunction Twice", 1)]


def test_errors_have_types(root, inputs):
    with pytest.raises(graphferry.BadInputError, match="absent"):
        graphferry.inspect("absent")
    with pytest.raises(graphferry.BadInputError, match="opset"):
        graphferry.convert(MODEL, "m.onnx", opset=3)
    with pytest.raises(graphferry.BadInputError, match="image"):
        graphferry.run(MODEL, {"file": inputs["image"]})
    with pytest.raises(graphferry.UnsupportedError, match="Twice"):
        graphferry.convert(root / "tests/cntk/files/user_function", "m.onnx")
    with pytest.raises(TypeError, match="input_shape"):
        graphferry.run(MODEL, input_shape={})
    with pytest.raises(TypeError, match="dictionary of arrays"):
        graphferry.run(MODEL, inputs["image"])


def test_a_fault_of_the_program_is_an_internal_error(monkeypatch):
    program = Path("program").absolute()
    program.write_text("""#!/bin/sh\necho '{"error": "internal", "message": "a slip"}'\nexit 5""")
    program.chmod(0o755)
    monkeypatch.setattr("graphferry._program.PROGRAM", program)
    with pytest.raises(graphferry.InternalError, match="a slip"):
        graphferry.inspect(MODEL)


def test_no_output_replaces_a_file_that_is_read():
    weights, inputs = Path(MODEL, "model.pdiparams"), Path(MODEL, "inputs.npz")
    before = weights.read_bytes(), inputs.read_bytes()
    with pytest.raises(graphferry.BadInputError, match="would replace"):
        graphferry.paddle2onnx.export(f"{MODEL}/model.pdmodel", weights, weights)
    graphferry.convert(MODEL, "m.onnx")
    Path("r.html").symlink_to(inputs)
    with pytest.raises(graphferry.BadInputError, match="would replace"):
        graphferry.check(MODEL, "m.onnx", reference="onnxruntime", inputs=inputs, report="r.html")
    assert (weights.read_bytes(), inputs.read_bytes()) == before


def test_check_blames_an_operator():
    Path("wrong.yaml").write_text(WRONG)
    graphferry.convert(MODEL, "m.onnx", mappings="wrong.yaml", python=False)
    result = graphferry.check(MODEL, "m.onnx")
    assert (result.verdict, result.first_mismatch.source_op) == ("mismatch", "hard_swish")


def test_the_runtimes_beside_the_package_are_used(monkeypatch, shell):
    graphferry.convert(MODEL, "m.onnx")
    monkeypatch.delenv("GRAPHFERRY_PYTHON")
    runtimes = graphferry.check("m.onnx", "m.onnx").runtimes
    assert [(x.name, x.verdict) for x in runtimes] == [("onnxruntime", "match")] * 2
    assert graphferry.check("m.onnx", "m.onnx", python=False).runtimes == []
    assert "the converted model in onnxruntime 1" in shell("graphferry check m.onnx m.onnx")
    assert "in onnxruntime" not in shell("graphferry check m.onnx m.onnx --no-python")


def test_several_samples_and_strictness():
    samples = [{"image": np.full((1, 1, 16, 16), x, "float32")} for x in (0.5, np.nan)]
    assert graphferry.convert(MODEL, "m.onnx", inputs=samples).check.verdict == "match"
    with pytest.raises(graphferry.UncheckedError):
        graphferry.convert(MODEL, "n.onnx", inputs=samples[1], strict=True)
    assert not Path("n.onnx").exists()


def test_onnxruntime_as_the_reference_sees_a_misreading(inputs):
    graphferry.convert(MODEL, "m.onnx", input_shapes={"image": [3, 1, 16, 16]})
    assert graphferry.check(MODEL, "m.onnx", reference="onnxruntime").verdict == "match"
    Path("wrong.yaml").write_text(
        WRONG.replace("paddle", "onnx").replace("hard_swish", "HardSwish")
    )
    misread = {"mappings": "wrong.yaml", "inputs": inputs}
    assert graphferry.check("m.onnx", "m.onnx", python=False, **misread).verdict == "match"
    result = graphferry.check("m.onnx", "m.onnx", reference="onnxruntime", **misread)
    assert (result.verdict, result.first_mismatch.blame) == ("mismatch", "reading")
    with pytest.raises(graphferry.BadInputError, match="neither"):
        graphferry.check(MODEL, MODEL, reference="onnxruntime")


@pytest.mark.skipif(not importlib.util.find_spec("paddle"), reason="Paddle is not installed")
@pytest.mark.filterwarnings("ignore:hard_swish")
def test_paddle_as_the_reference_sees_a_misreading():
    graphferry.convert(MODEL, "m.onnx")
    for converted in "m.onnx", MODEL:
        assert graphferry.check(MODEL, converted, reference="paddle").verdict == "match"
    Path("wrong.yaml").write_text(WRONG)
    graphferry.convert(MODEL, "m.onnx", mappings="wrong.yaml", python=False)
    result = graphferry.check(MODEL, "m.onnx", reference="paddle", mappings="wrong.yaml")
    assert result.verdict == "mismatch"

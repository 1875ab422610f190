"""Tests the page on small models, and on bad input."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from playwright.sync_api import expect
from visitor import ROOT, SITE

SHAPES = ROOT / "examples/shapes"
GRAPH, WEIGHTS = SHAPES / "model.pdmodel", SHAPES / "model.pdiparams"
MATCH = "The outputs match"
HOSTILE = "'\"><img src=x onerror=alert(1)>{limit}$& 名字"


def floats(name, shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def save_model(path, nodes, inputs, outputs, constants=()):
    graph = helper.make_graph(nodes, "graph", inputs, outputs, constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("custom", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def shape_of(port):
    return [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]


def assert_is_the_example(path):
    inputs, expected = np.load(SHAPES / "inputs.npz"), np.load(SHAPES / "outputs.npz")
    outputs = onnxruntime.InferenceSession(path).run(expected.files, dict(inputs))
    np.testing.assert_allclose(outputs, list(expected.values()), atol=1e-5)


@pytest.mark.parametrize("paths", [[SHAPES], [GRAPH, WEIGHTS]], ids=["folder", "files"])
def test_a_dropped_model_converts_without_the_network(visitor, paths):
    visitor.page.context.set_offline(True)
    visitor.drop(*paths)
    assert "image" in visitor.text("#inputs")
    assert MATCH in visitor.convert()
    assert_is_the_example(*visitor.download())


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_converts(visitor, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "packed", kind, SHAPES.parent, SHAPES.name)
    visitor.drop(archive)
    assert MATCH in visitor.convert()
    assert_is_the_example(*visitor.download())


def test_the_page_works_from_disk(visit):
    visitor = visit((SITE / "index.html").as_uri())
    visitor.choose(SHAPES)
    assert MATCH in visitor.convert()
    expect(visitor.report.locator("h1 b")).to_have_text("match")
    assert_is_the_example(*visitor.download())


def test_the_keyboard_alone_converts_the_example(visitor):
    page = visitor.page

    def press(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {selector}")

    press("#try-example")
    visitor.wait_until_read()
    press("#start")
    expect(page.locator("#result-title")).to_be_focused()
    with page.expect_download() as started:
        press(".download")
    assert started.value.suggested_filename == "shapes.onnx"


def test_the_options_reach_the_download(visitor):
    visitor.choose(SHAPES)
    visitor.page.select_option("[name=opset]", "13")
    visitor.page.fill("#shapes input", "batch, 1, 8, 8")
    visitor.page.click("#more summary")
    visitor.page.fill("[name=cut]", "hardswish_0.tmp_0")
    visitor.page.check("[name=fp16]")
    assert MATCH in visitor.convert()
    model = onnx.load(*visitor.download())
    assert model.opset_import[0].version == 13
    assert shape_of(model.graph.input[0]) == ["batch", 1, 8, 8]
    assert [port.name for port in model.graph.output] == ["hardswish_0.tmp_0"]
    assert TensorProto.FLOAT16 in {tensor.data_type for tensor in model.graph.initializer}

    visitor.page.fill("#shapes input", "2x, 1, 8, 8")
    assert "invalid dimension '2x'" in visitor.convert()
    expect(visitor.page.locator(".download")).to_have_count(0)


def test_the_language_changes_what_is_already_shown(visitor):
    visitor.choose(SHAPES)
    visitor.convert()
    visitor.page.click("#language")
    assert "输出一致" in visitor.text("#verdict")
    assert "AI 模型翻译" in visitor.text("footer")
    visitor.page.reload()
    expect(visitor.page.locator("html")).to_have_attribute("lang", "zh-Hans")


def test_the_report_sorts_its_table(visitor):
    visitor.choose(SHAPES)
    visitor.convert()
    header = visitor.report.locator("#operators th").first
    header.click()
    expect(header).to_have_attribute("aria-sort", "descending")


def test_the_policy_blocks_requests_from_the_page_the_worker_and_the_report(
    visitor, site, other_site
):
    page = visitor.page
    visitor.choose(SHAPES)
    page.evaluate("() => { Worker.prototype.terminate = () => {} }")
    with page.expect_worker() as started:
        visitor.convert()
    expect(visitor.report.locator("h1")).to_be_visible()
    attempt = "url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'blocked')"
    for scope in (page, started.value, page.frames[1]):
        for url, paths in (site, other_site):
            assert scope.evaluate(attempt, url + "leak") == "blocked"
            assert "/leak" not in paths
    assert all("Content Security Policy" in error for error in visitor.errors)
    visitor.errors.clear()
    # The other site does answer a page that has no policy.
    assert page.context.new_page().goto(other_site[0]).ok
    visitor.requests.remove(other_site[0])


def test_hostile_names_stay_text(visit, tmp_path):
    visitor = visit(viewport={"width": 360, "height": 740})
    long_name = "</td></table><script>alert(2)</script>" + "W" * 300
    nodes = [helper.make_node("Mul", [HOSTILE, "__proto__"], [long_name], name=HOSTILE)]
    inputs = [floats(HOSTILE, ["N", 3, "H", "W"]), floats("__proto__", ["M"])]
    outputs = [floats(long_name, ["N", 3, "H", "W"])]
    visitor.choose(save_model(tmp_path / f"-{HOSTILE}.onnx", nodes, inputs, outputs))
    assert HOSTILE in visitor.text("#inputs") and HOSTILE in visitor.text("#model-path")
    assert long_name in visitor.text("#outputs")
    visitor.page.get_by_role("textbox", name=HOSTILE).fill("2, 3, 4, 5")
    visitor.page.get_by_label("__proto__").fill("5")
    assert MATCH in visitor.convert()
    expect(visitor.report.locator("body")).to_contain_text(long_name)
    assert visitor.report.locator("img").count() == visitor.page.locator("main img").count() == 0
    assert not visitor.overflows()
    (path,) = visitor.download()
    assert path.name == "img_src_x_onerror_alert_1_limit_名字.onnx"
    shapes = {port.name: shape_of(port) for port in onnx.load(path).graph.input}
    assert shapes == {HOSTILE: [2, 3, 4, 5], "__proto__": [5]}


def test_an_unknown_operator_is_listed_and_refused(visitor, tmp_path):
    nodes = [helper.make_node(HOSTILE, ["x"], ["y"], domain="custom")]
    visitor.choose(save_model(tmp_path / "m.onnx", nodes, [floats("x", [2])], [floats("y", [2])]))
    assert HOSTILE in visitor.text("#obstacles .bad")
    visitor.page.check("[value='.pdmodel']")
    refusal = visitor.convert()
    assert "This model can’t be converted" in refusal and HOSTILE in refusal
    assert visitor.page.locator("main img, .download").count() == 0


def test_a_remedy_fills_the_form(visitor, tmp_path):
    nodes = [helper.make_node("Relu", [HOSTILE], ["a"]), helper.make_node("NonZero", ["a"], ["y"])]
    inputs = [floats(HOSTILE, ["N", 3, "H", "W"])]
    outputs = [helper.make_tensor_value_info("y", TensorProto.INT64, [4, None])]
    visitor.choose(save_model(tmp_path / "m.onnx", nodes, inputs, outputs))
    visitor.page.select_option("[name=target]", "rknn")
    visitor.page.get_by_role("button", name="Use them").click()
    expect(visitor.page.locator("#obstacles")).to_have_text("Every operator is supported.")
    assert MATCH in visitor.convert()
    graph = onnx.load(*visitor.download()).graph
    assert (graph.output[0].name, shape_of(graph.input[0])) == ("a", [1, 3, 320, 320])


def test_a_model_above_the_limit_is_refused(visitor, tmp_path):
    assert "500 MB" in visitor.text("#limit")
    with open(tmp_path / "large.onnx", "wb") as file:
        file.truncate(500_000_001)
    visitor.choose(tmp_path / "large.onnx")
    assert "hold 501 MB, and this page takes at most 500 MB" in visitor.text("#model-status")
    expect(visitor.page.locator("#convert")).to_be_hidden()


@pytest.mark.parametrize("size", [0, 3000])
def test_a_damaged_graph_is_named(visitor, tmp_path, size):
    (tmp_path / "cut.pdmodel").write_bytes(GRAPH.read_bytes()[:size])
    visitor.choose(tmp_path / "cut.pdmodel")
    assert "A file or an option is wrong\ncut.pdmodel: " in visitor.text("#model-status")
    expect(visitor.page.locator("#convert")).to_be_hidden()


def test_missing_weights_are_named(visitor):
    visitor.choose(GRAPH)
    assert "model.pdiparams" in visitor.text("#model-warnings")
    failure = visitor.convert()
    assert "A file or an option is wrong" in failure and "model.pdiparams" in failure


def test_a_file_that_vanishes_is_reported(visitor, tmp_path):
    visitor.choose(shutil.copytree(SHAPES, tmp_path / "shapes"))
    (tmp_path / "shapes/model.pdiparams").unlink()
    assert "Choose the files again" in visitor.convert()


def test_one_of_several_models_can_be_picked(visitor, tmp_path):
    folder = shutil.copytree(SHAPES, tmp_path / "两个 models")
    shutil.copy(GRAPH, folder / "other.pdmodel")
    visitor.drop(folder)
    assert "several models" in visitor.text("#model-status")
    visitor.page.select_option("#graph", "两个 models/model.pdmodel")
    visitor.wait_until_read()
    assert MATCH in visitor.convert()
    assert [path.name for path in visitor.download()] == ["两个_models.onnx"]


@pytest.mark.parametrize("size", [2**29, 2**30 + 1, 2**32 + 1, 2**47])
def test_a_tensor_that_32_bits_cannot_hold_is_never_checked(visitor, tmp_path, size):
    nodes = [
        helper.make_node("Expand", ["x", "shape"], ["wide"]),
        helper.make_node("Softmax", ["wide"], ["y"]),
    ]
    shape = numpy_helper.from_array(np.array([size]), "shape")
    ports = [floats("x", [1])], [floats("y", [size])]
    visitor.choose(save_model(tmp_path / "m.onnx", nodes, *ports, [shape]))
    assert "Converted, but not checked" in visitor.convert()
    assert shape_of(onnx.load(*visitor.download()).graph.output[0]) == [size]


def test_a_check_that_exhausts_the_memory_says_so(visitor, tmp_path):
    """The two tensors are within the check's own limits, but not within the page's 2 GiB."""
    size = 2**28 - 1024
    nodes = [
        helper.make_node("Expand", ["x", "shape"], ["wide"]),
        helper.make_node("Neg", ["wide"], ["y"]),
    ]
    shape = numpy_helper.from_array(np.array([size]), "shape")
    ports = [floats("x", [1])], [floats("y", [size])]
    visitor.choose(save_model(tmp_path / "m.onnx", nodes, *ports, [shape]))
    assert "not enough memory" in visitor.convert()


def test_an_offset_is_not_cut_to_32_bits(visitor, tmp_path):
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2])
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="m.data")
    weights.external_data.add(key="offset", value=str(2**32))
    (tmp_path / "m.data").write_bytes(bytes(8))
    nodes = [helper.make_node("Add", ["x", "w"], ["y"])]
    model = save_model(
        tmp_path / "m.onnx", nodes, [floats("x", [2])], [floats("y", [2])], [weights]
    )
    visitor.choose(model, tmp_path / "m.data")
    assert "A file or an option is wrong" in visitor.text("#model-status")


def test_a_long_chain_fits_the_stack(visitor, tmp_path):
    count = 10_000
    nodes = [helper.make_node("Sin", [f"t{i}"], [f"t{i + 1}"]) for i in range(count)]
    ports = [floats("t0", [4])], [floats(f"t{count}", [4])]
    visitor.choose(save_model(tmp_path / "m.onnx", nodes, *ports))
    assert MATCH in visitor.convert()


def test_deep_branches_fit_the_stack(visitor, tmp_path):
    def branch(node):
        return helper.make_graph([node], "branch", [], [floats(node.output[0], [4])])

    node = helper.make_node("Sin", ["x"], ["y0"])
    for depth in range(1, 31):
        other = branch(helper.make_node("Cos", ["x"], [f"z{depth}"]))
        node = helper.make_node(
            "If", ["c"], [f"y{depth}"], then_branch=branch(node), else_branch=other
        )
    inputs = [floats("x", [4]), helper.make_tensor_value_info("c", TensorProto.BOOL, [])]
    visitor.choose(save_model(tmp_path / "m.onnx", [node], inputs, [floats("y30", [4])]))
    assert MATCH in visitor.convert()

"""Converts real models through the page, and has the corpus's judge run the downloads."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from visitor import ROOT

SHARED = Path(os.environ["GRAPHFERRY_SHARED"])
RUNTIMES = Path(os.environ["GRAPHFERRY_RUNTIMES"])
ROUTES = {
    ".onnx": ("onnx", "onnx"),
    ".pdmodel": ("paddle2", "pdmodel"),
    ".json": ("paddle3", "pir"),
}


def run_tool(runtime, tool, *arguments):
    command = [RUNTIMES / runtime / "bin/python", "-B", SHARED / "tools" / tool, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def case_file(case):
    return SHARED / f"corpus/{case}.expected.npz"


def whole_model(case, folder):
    """Many of the corpus's models get their weights only here."""
    return Path(run_tool("onnx", "cases.py", case_file(case), folder))


def judge(case, extension, downloads, folder):
    """The judge calls `PROGRAM convert MODEL -o OUT`. This program hands over the downloads."""
    program = folder / "hand-over"
    copies = [f'cp {shlex.quote(str(path))} "${{4%.*}}{path.suffix}"' for path in downloads]
    program.write_text("\n".join(["#!/bin/sh -e", *copies, ""]))
    program.chmod(0o755)
    runtime, route = ROUTES[extension]
    verdicts = folder / "verdicts.tsv"
    options = ["--via", route, "--graphferry", program, "--tsv", verdicts]
    run_tool(runtime, "judge", *options, case_file(case))
    return verdicts.read_text().split()


@pytest.mark.parametrize(
    "case, extension",
    [
        ("paddle/ppocrv3_det", ".onnx"),
        ("paddle/pir_ppocrv5_mobile_rec", ".onnx"),
        ("cntk/v1_resnet20", ".onnx"),
        ("cntk/atis_lstm_tagger", ".onnx"),
        ("tflite/mobilenet_v2_int8_per_channel", ".onnx"),
        ("tflite/blazeface_short_fp16", ".pdmodel"),
        ("cntk/node_mnist_conv", ".json"),
        ("large/resnet50", ".onnx"),
        ("large/encoder_base", ".onnx"),
    ],
)
def test_the_judge_matches_the_download(visitor, tmp_path, case, extension):
    visitor.choose(whole_model(case, tmp_path))
    visitor.page.check(f"[value='{extension}']")
    verdict = visitor.convert(seconds=600)
    print(case, visitor.text("#model-weights"), *verdict.split("\n")[:3])
    assert "The outputs match" in verdict
    expect(visitor.report.locator("h1 b")).to_have_text("match")
    assert judge(case, extension, visitor.download(), tmp_path) == [case, "match"]


def test_cancel_ends_the_worker_and_the_page_goes_on(visitor, tmp_path):
    page = visitor.page
    visitor.choose(whole_model("large/resnet50", tmp_path))
    with page.expect_worker() as started:
        page.click("#start")
    expect(page.locator("#activity")).to_contain_text("Running")
    expect(page.locator("#bar[value]")).to_be_visible()
    with started.value.expect_event("close"):
        page.click("#cancel")
    expect(page.locator("#convert-status")).to_contain_text("Cancelled")
    expect(page.locator("#result")).to_be_hidden()
    expect(page.locator("#start")).to_be_focused()
    visitor.choose(ROOT / "examples/shapes")
    assert "The outputs match" in visitor.convert()


def test_the_examples_of_a_spec_can_be_chosen(visitor):
    visitor.choose(SHARED / "corpus/nnapi/V1_2/add_v1_2.mod.py")
    assert "float16" in visitor.text("#inputs")
    last = visitor.page.locator("#example option", has_text="quant8").first.inner_text()
    visitor.page.select_option("#example", last)
    visitor.wait_until_read()
    assert "uint8" in visitor.text("#inputs")
    assert "The outputs match" in visitor.convert()


PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DEVICES = {
    "desktop": {"viewport": {"width": 1200, "height": 800}},
    "dark": {"viewport": {"width": 1200, "height": 800}, "color_scheme": "dark"},
    "phone": {**PHONE, "device_scale_factor": 2},
}


@pytest.mark.parametrize("locale, verdict", [("en-US", "The outputs match"), ("zh-CN", "输出一致")])
@pytest.mark.parametrize("device", DEVICES)
def test_the_page_fits_the_screen(visit, tmp_path, pictures, device, locale, verdict):
    visitor = visit(locale=locale, **DEVICES[device])

    def look(moment):
        visitor.page.screenshot(path=pictures / f"{device}-{locale}-{moment}.png", full_page=True)
        assert not visitor.overflows()

    look("start")
    visitor.choose(whole_model("paddle/ppocr_v2_cls", tmp_path))
    assert verdict in visitor.convert()
    expect(visitor.report.locator("h1")).to_be_visible()
    look("result")
    visitor.page.click("#more summary")
    visitor.page.select_option("[name=target]", "ncnn")
    visitor.wait_until_read()
    look("obstacles")

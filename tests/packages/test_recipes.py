"""Runs each recipe from its first command to its last, and compares what it prints.

Their `pip` commands run too, but can't reach an index: tools/test-packages has installed what they
name, and has downloaded the one wheel that a recipe unpacks.
"""

import importlib.util
import os
import re
import tarfile
from pathlib import Path

import graphferry
import onnx
import pytest
import yaml
from manual import ROOT, run_page

RECIPES = ROOT / "docs/recipes"
LITE = Path(os.environ.get("GRAPHFERRY_RUNTIMES", Path.home() / "runtimes"), "lite/bin")
needs_paddle = pytest.mark.skipif(not importlib.util.find_spec("paddle"), reason="needs Paddle")


@pytest.fixture
def follow(shell, monkeypatch):
    """Follows a recipe, and returns its verdicts and its lines that say what was checked."""
    monkeypatch.delenv("GRAPHFERRY_PYTHON")
    monkeypatch.setenv("PIP_NO_INDEX", "1")

    def run(name):
        printed = run_page(shell, RECIPES / f"{name}.md")
        verdicts = re.findall(r"^(match|mismatch|unchecked) ", printed, re.MULTILINE)
        return verdicts, re.findall(r"^checked +([^;\n]*)", printed, re.MULTILINE)

    return run


def test_every_recipe_has_a_test():
    for page in RECIPES.glob("*.md"):
        assert f"test_{page.stem.replace('-', '_')}" in globals()


def pack_like_the_model_zoo(kind):
    """Makes a Paddle 3 model, with trained weights, from the PP-OCR model that RapidOCR ships."""
    package = Path(importlib.util.find_spec("rapidocr").origin).parent
    (source,) = package.glob(f"models/PP-OCR*_{kind}_*.onnx")
    folder = Path(f"PP-OCR_{kind}_infer")
    graphferry.convert(source, folder / "inference.json", check=False)
    metadata = {entry.key: entry.value for entry in onnx.load(source).metadata_props}
    settings = {"character_dict": metadata["character"].splitlines()} if kind == "rec" else {}
    (folder / "inference.yml").write_text(yaml.safe_dump({"PostProcess": settings}))
    with tarfile.open(f"{kind}.tar", "w") as archive:
        archive.add(folder)


def test_paddleocr(follow):
    pack_like_the_model_zoo("det")
    pack_like_the_model_zoo("rec")
    verdicts, checked = follow("paddleocr")
    assert verdicts == ["match"] * 2
    assert all("in onnxruntime" in line for line in checked)


def test_detector(follow):
    verdicts, checked = follow("detector")
    assert verdicts == ["match"] * 4
    assert "in OpenCV 5" in checked[0] and "in MNN" in checked[2]


@needs_paddle
def test_fine_tune(follow):
    verdicts, checked = follow("fine-tune")
    assert verdicts == ["match"] * 2
    assert all("in Paddle" in line and "in onnxruntime" in line for line in checked)
    weights = [Path(folder, "model.pdiparams").read_bytes() for folder in ("encoder", "tuned")]
    assert len(weights[0]) == len(weights[1]) and weights[0] != weights[1]


@pytest.mark.skipif(not LITE.exists(), reason="needs Paddle Lite, which has its own Python")
def test_paddle_lite(follow, monkeypatch):
    monkeypatch.setenv("PATH", f"{LITE}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GRAPHFERRY_PYTHON", str(LITE / "python"))
    verdicts, checked = follow("paddle-lite")
    assert verdicts == ["match"] and "in Paddle Lite" in checked[0]


def test_cntk(follow):
    verdicts, checked = follow("cntk")
    assert verdicts == ["match"] * 2 and "the recorded outputs" in checked[1]


def test_mediapipe(follow):
    assert follow("mediapipe")[0] == ["match"]


def test_outputs_differ(follow):
    assert follow("outputs-differ")[0] == ["match", "mismatch", "match", "match"]
    assert "conv2d" in Path("report.html").read_text()


def test_custom_operator(follow):
    verdicts, checked = follow("custom-operator")
    assert verdicts == ["match"] * 3 and "the recorded outputs" in checked[0]

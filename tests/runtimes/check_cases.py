"""Runs the cases of corpus/check, and the check in each runtime that --python knows.

usage: python tests/runtimes/check_cases.py PROGRAM SHARED RUNTIMES
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

program, shared, runtimes = (Path(word).resolve() for word in sys.argv[1:])
SHAPES = Path(__file__).resolve().parents[2] / "examples/shapes"


def result_of(folder, *words):
    done = subprocess.run([program, *words, "--json"], cwd=folder, capture_output=True)
    return json.loads(done.stdout)


def check(name, *words):
    return result_of(shared / "corpus/check" / name, *words)


def python(name):
    return "--python", runtimes / name / "bin/python"


with tempfile.TemporaryDirectory() as work:
    assert check("rare_branch", "check", "model.onnx", "converted.onnx")["verdict"] == "mismatch"
    fault = check("runtime_fault", "check", "model.onnx", "converted.onnx", *python("onnx"))
    assert fault["first_mismatch"]["blame"] == "runtime"
    first = check("first_fault_is_leaky_relu", "check", "model.json", "converted.onnx")
    assert first["first_mismatch"]["place"] == "block 0, op 171"
    other = check("nms_from_another_tool", "check", "model.pdmodel", "converted.onnx")
    assert other["verdict"] == "match"
    for name, verdict in ("right", "match"), ("wrong", "mismatch"):
        words = "-o", f"{work}/m.onnx", "--inputs", "inputs.npz", "--expect", f"{name}.npz"
        assert check("tied_detections", "convert", ".", *words)["verdict"] == verdict

    for environment, target, output, count in [
        ("paddle2", "paddle", "m.pdmodel", 2),
        ("lite", "paddle-lite", "m.pdmodel", 1),
        ("openvino", "openvino", "m.onnx", 1),
        ("onnx", "opencv4", "m.onnx", 1),
        ("edge", "mnn", "m.onnx", 1),
        ("edge", "ncnn", "m.onnx", 1),
    ]:
        words = "-o", output, "--target", target, "--input-shape", "image=2,1,16,16"
        result = result_of(work, "convert", SHAPES, *words, *python(environment))
        assert [each["verdict"] for each in result["runtimes"]] == ["match"] * count, result

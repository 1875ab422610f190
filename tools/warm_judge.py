"""Runs the corpus's judge in a process where ONNX and onnxruntime have already been used.

usage: python tools/warm_judge.py JUDGE ARGUMENT...

The judge forks once for each case. Both libraries register all their operators on first use, which
takes longer than a small case does. Done here, before the forks, that happens only once.
"""

from __future__ import annotations

import runpy
import sys
from pathlib import Path

import onnx
import onnxruntime

MODEL = """
<ir_version: 8, opset_import: ["": 17]>
relu (float[1] x) => (float[1] y) { y = Relu(x) }
"""


def warm_up() -> None:
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A fork would inherit a thread pool without its threads.
    onnxruntime.InferenceSession(model.SerializeToString(), options)


if __name__ == "__main__":
    warm_up()
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    runpy.run_path(sys.argv[0], run_name="__main__")

"""Times models that compute the same thing in one runtime, and prints JSON.

usage: python tools/measure/inference.py RUNTIME INPUTS.npz SECONDS MODEL...

Run it with a Python that has the runtime. The models take turns on one thread, with the runtime's
defaults otherwise. Each gets its least CPU time, which other load on the machine changes least,
and its largest difference from the first model, relative to that one's largest output.
"""

from __future__ import annotations

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[], list[Any]]
MIN_ROUNDS = 5


def in_onnxruntime(model: Path, feed: dict[str, Any]) -> Run:
    onnxruntime = importlib.import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options)
    return lambda: list(session.run(None, feed))


def in_openvino(model: Path, feed: dict[str, Any]) -> Run:
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    core = importlib.import_module("openvino").Core()
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: list(request.infer(feed).to_tuple())


def in_paddle(model: Path, feed: dict[str, Any]) -> Run:
    inference = importlib.import_module("paddle.inference")
    config = inference.Config(str(model), str(model.with_suffix(".pdiparams")))
    config.disable_glog_info()
    predictor = inference.create_predictor(config)

    def run() -> list[Any]:
        for name, array in feed.items():
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        return [predictor.get_output_handle(y).copy_to_cpu() for y in predictor.get_output_names()]

    return run


RUNTIMES = {"onnxruntime": in_onnxruntime, "openvino": in_openvino, "paddle": in_paddle}


def difference(expected: list[Any], actual: list[Any]) -> float:
    largest = 0.0
    for a, b in zip(expected, actual):
        if np.size(a) != np.size(b):
            return float("inf")
        a, b = (np.ravel(x).astype("float64") for x in (a, b))
        largest = max(largest, np.abs(a - b).max(initial=0) / np.abs(a).max(initial=1e-30))
    return largest


def main() -> None:
    runtime, inputs, seconds, *models = sys.argv[1:]
    feed = dict(np.load(inputs))
    runs = [RUNTIMES[runtime](Path(model), feed) for model in models]
    outputs = [run() for run in runs]
    times: list[list[float]] = [[] for _ in runs]
    while len(times[0]) < MIN_ROUNDS or sum(map(sum, times)) < float(seconds):
        for run, taken in zip(runs, times):
            start = time.process_time()
            run()
            taken.append(time.process_time() - start)
    differences = [difference(outputs[0], each) for each in outputs]
    print(json.dumps({"seconds": list(map(min, times)), "differences": differences}))


if __name__ == "__main__":
    main()

"""The ways in which graphferry computes a model's outputs."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path
from typing import Callable

import numpy as np
import onnxruntime

from .framework import SUFFIX, Array, run_model

VERDICTS_BY_EXIT_CODE = {1: "self-check", 2: "bad-input", 3: "unsupported"}
TIMEOUT_SECONDS = 60


class Stop(Exception):
    """Ends a trial with a verdict other than `match`."""

    def __init__(self, verdict: str, detail: str) -> None:
        super().__init__(detail)
        self.verdict = verdict


def call(*command: str | Path) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Stop("crash", f"no answer in {TIMEOUT_SECONDS} s") from None
    if done.returncode != 0:
        message = (done.stderr or done.stdout).replace(tempfile.gettempdir(), "")
        raise Stop(VERDICTS_BY_EXIT_CODE.get(done.returncode, "crash"), message)


def via_onnx(graphferry: Path, model: Path, feeds: dict[str, Array]) -> list[Array]:
    converted = model.with_name("converted.onnx")
    call(graphferry, "convert", model, "-o", converted)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(converted, options)
    return list(session.run(None, {port.name: feeds[port.name] for port in session.get_inputs()}))


def via_run(graphferry: Path, model: Path, feeds: dict[str, Array]) -> list[Array]:
    inputs, outputs = model.with_name("inputs.npz"), model.with_name("evaluated.npz")
    call(graphferry, "run", model, "-o", outputs, *(["--inputs", str(inputs)] if feeds else []))
    with np.load(outputs) as arrays:
        return [arrays[name] for name in arrays.files]


def widened(array: Array) -> Array:
    """An input or output as a model that is converted to Paddle has it: int16 becomes int32."""
    return array.astype("int32") if array.dtype == "int16" else array


def via_paddle(graphferry: Path, model: Path, feeds: dict[str, Array]) -> list[Array]:
    converted = model.with_name("converted" + SUFFIX)
    call(graphferry, "convert", model, "-o", converted)
    return run_model(converted, {name: widened(array) for name, array in feeds.items()})


ROUTES: dict[str, Callable[[Path, Path, dict[str, Array]], list[Array]]] = {
    "onnx": via_onnx,
    "run": via_run,
    "paddle": via_paddle,
}

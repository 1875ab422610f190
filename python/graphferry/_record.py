"""Runs a model in its own framework, and saves what that computes.

usage: python -m graphferry._record RUNTIME GRAPH WEIGHTS INPUTS.npz OUTPUTS.npz

This runs in its own process, because a framework may crash on a model, and is slow to unload.
"""

from __future__ import annotations

import os
import sys
import zlib  # noqa: F401  Paddle 2.6 crashes in zlib unless the system's is loaded first.
from typing import TYPE_CHECKING, Any

from graphferry import _arrays

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Arrays = dict[str, NDArray[Any]]


def run_in_paddle(graph: str, weights: str, inputs: Arrays) -> Arrays:
    from paddle import inference

    folder, stem = os.path.dirname(graph), os.path.splitext(graph)[0]
    usual = [stem + ".pdiparams", stem + ".params"]
    usual += [os.path.join(folder, name) for name in ("__params__", "params")]
    weights = weights or next(filter(os.path.isfile, usual), "")
    config = inference.Config(graph, weights) if weights else inference.Config(folder or ".")
    config.disable_glog_info()
    # The reference is the graph as it was saved, without Paddle's fusions.
    config.disable_mkldnn()
    config.switch_ir_optim(False)
    predictor = inference.create_predictor(config)
    for name, array in inputs.items():
        predictor.get_input_handle(name).copy_from_cpu(array.copy(order="C"))
    predictor.run()
    names = predictor.get_output_names()
    return {name: predictor.get_output_handle(name).copy_to_cpu() for name in names}


def run_in_onnxruntime(graph: str, _weights: str, inputs: Arrays) -> Arrays:
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    return dict(zip((port.name for port in session.get_outputs()), session.run(None, inputs)))


if __name__ == "__main__":
    runtime, graph, weights, inputs, outputs = sys.argv[1:]
    run = run_in_paddle if runtime == "paddle" else run_in_onnxruntime
    _arrays.save(outputs, run(graph, weights, _arrays.load(inputs)))

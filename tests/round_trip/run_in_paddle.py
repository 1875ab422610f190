"""Runs the models that the property tests kept in real Paddle, and compares their outputs.

usage: run_in_paddle.py FOLDER

Paddle 2 takes the .pdmodel files, and Paddle 3 the JSON ones. Each goes twice through the
predictor, and once through paddle.jit.load.
"""

import multiprocessing
import os
import sys
import zlib  # noqa: F401  Paddle 2.6 crashes in zlib unless the system's is loaded first.
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import paddle
from paddle import inference

Arrays = dict[str, np.ndarray]


def runs(graph: Path, inputs: Arrays) -> Iterator[tuple[str, list[np.ndarray]]]:
    config = inference.Config(str(graph), str(graph.with_suffix(".pdiparams")))
    config.disable_glog_info()
    config.disable_mkldnn()
    config.switch_ir_optim(False)
    predictor = inference.create_predictor(config)
    for attempt in ("first", "second"):
        for name, value in inputs.items():
            predictor.get_input_handle(name).copy_from_cpu(value)
        predictor.run()
        handles = map(predictor.get_output_handle, predictor.get_output_names())
        yield f"the predictor's {attempt} run", [handle.copy_to_cpu() for handle in handles]
    layer = paddle.jit.load(str(graph.with_suffix("")))
    layer.eval()
    yield "jit.load", [y.numpy() for y in layer(*map(paddle.to_tensor, inputs.values()))]


def check(graph: Path) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    expected = dict(np.load(graph.parent / "outputs.npz"))
    try:
        for stage, outputs in runs(graph, dict(np.load(graph.parent / "inputs.npz"))):
            for (name, wanted), found in zip(expected.items(), outputs, strict=True):
                scale = np.abs(wanted).mean() if wanted.size else 0
                np.testing.assert_allclose(
                    found, wanted, 1e-3, 1e-4 * scale, err_msg=f"{name} of {stage}"
                )
    except Exception as error:
        cause = " ".join(str(error).split("Error Message Summary:")[-1].split())
        print(f"{graph.parent.name}: {cause[:400]}", flush=True)
        sys.exit(1)


def main() -> int:
    pattern = "*/model.json" if paddle.__version__ >= "3" else "*/model.pdmodel"
    graphs = sorted(Path(sys.argv[1]).glob(pattern))
    failures = 0
    for graph in graphs:
        # A process for each, since a bad model can crash Paddle.
        child = multiprocessing.get_context("fork").Process(target=check, args=(graph,))
        child.start()
        child.join()
        if (child.exitcode or 0) < 0:
            print(f"{graph.parent.name}: Paddle crashed", flush=True)
        failures += child.exitcode != 0
    print(f"Paddle {paddle.__version__}: {len(graphs) - failures} of {len(graphs)} match")
    return 1 if failures or not graphs else 0


if __name__ == "__main__":
    sys.exit(main())

"""Compares our ONNX graphs with Paddle2ONNX's: their nodes, and their time in onnxruntime.

usage: python tools/measure/graphs.py SHARED RUNTIMES [--graphferry PROGRAM]

SHARED holds corpus/ and tools/, and RUNTIMES the environments that its setup-runtimes makes. Run
it with the Python of RUNTIMES/onnx. It exits 1 unless our graphs have at most 0.7 of the nodes, are
no slower on average, and are nowhere more than 10% slower.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import onnx
import onnxruntime

SECONDS_PER_MODEL = 3


def count_nodes(graph: Any) -> int:
    """Counts nodes, including those in subgraphs but not constants."""
    inner = (a.g for node in graph.node for a in node.attribute if a.HasField("g"))
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(count_nodes, inner))


def rival_command(runtimes: Path, folder: Path, about: dict[str, Any], out: Path) -> list[str]:
    """The release that suits the file, at its newest opset and with its default optimizer."""
    release, opset = ("paddle3", 17) if about["graph"].endswith(".json") else ("paddle2", 16)
    params = about.get("params", Path(about["graph"]).stem + ".pdiparams")
    return [
        str(runtimes / release / "bin/paddle2onnx"),
        *("--model_dir", str(folder), "--model_filename", about["graph"]),
        *("--params_filename", params or "", "--save_file", str(out)),
        *("--opset_version", str(opset)),
    ]


def median_times(paths: list[Path], feed: dict[str, Any]) -> list[float]:
    """The models take turns on one thread, so that changes in machine load affect them equally."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = [onnxruntime.InferenceSession(path, options) for path in paths]
    times: list[list[float]] = [[] for _ in paths]
    end = time.perf_counter() + SECONDS_PER_MODEL
    while time.perf_counter() < end or len(times[0]) < 7:
        for session, taken in zip(sessions, times):
            start = time.perf_counter()
            session.run(None, feed)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def measure(case: Path, options: argparse.Namespace, work: Path) -> tuple[float, float] | None:
    """Prints a row, and gives the ratios of nodes and of time. None if either has no model."""
    cases = importlib.import_module("cases")
    about, folder = cases.manifest(case), cases.stage(case, work)
    example = about["examples"][0]
    feed = {x["name"]: v for x, v in zip(example["inputs"], cases.tensors(case, example, "in"))}
    paths = [work / "ours.onnx", work / "rival.onnx"]
    ours = subprocess.run(
        [options.graphferry, "convert", folder, "-o", paths[0], "--no-check"],
        stdout=subprocess.DEVNULL,
    )
    if ours.returncode == 3:  # The model is refused, and the message says why.
        return None
    ours.check_returncode()
    onnxruntime.InferenceSession(paths[0]).run(None, feed)
    # The rival's optimizer leaves copies of the weights in its working directory.
    rival = rival_command(options.runtimes.resolve(), folder.resolve(), about, paths[1])
    subprocess.run(rival, capture_output=True, cwd=work)
    try:
        times = median_times(paths, feed)
    except Exception:  # Ours has just run, so the failure is the rival's.
        return None
    nodes = [count_nodes(onnx.load(path).graph) for path in paths]
    print(
        f"{folder.name:36} {nodes[0]:6} {nodes[1]:6} {nodes[0] / nodes[1]:6.2f}"
        f" {times[0] * 1e3:9.2f} {times[1] * 1e3:9.2f} {times[0] / times[1]:6.2f}",
        flush=True,
    )
    return nodes[0] / nodes[1], times[0] / times[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("runtimes", type=Path)
    parser.add_argument("--graphferry", default="build/bin/graphferry")
    parser.add_argument("--only", default="*", help="a pattern for the models' names")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    sys.path.append(str(options.shared / "tools"))

    print(f"{'':36} {'nodes':>6} {'rival':>6} {'ratio':>6} {'ms':>9} {'rival':>9} {'ratio':>6}")
    ratios = []
    for case in sorted(options.shared.glob(f"corpus/paddle/{options.only}.expected.npz")):
        with tempfile.TemporaryDirectory() as work:
            measured = measure(case, options, Path(work))
        if measured:
            ratios.append(measured)
    nodes, times = (statistics.geometric_mean(column) for column in zip(*ratios))
    worst = max(slowness for _, slowness in ratios)
    print(f"{len(ratios)} models: nodes {nodes:.2f}, time {times:.2f}, and at worst {worst:.2f}")
    return 0 if nodes <= 0.7 and times <= 1 and worst <= 1.1 else 1


if __name__ == "__main__":
    sys.exit(main())

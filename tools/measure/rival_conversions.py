"""Converts Paddle cases with Paddle2ONNX, and has the judge tell which results are wrong.

usage: python tools/measure/rival_conversions.py SHARED RUNTIMES WORK

It fills WORK with a model for each case of corpus/paddle_ops that converts, and verdicts.tsv.
Run it with the Python of RUNTIMES/onnx.
"""

from __future__ import annotations

import importlib
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

# For each folder of cases, the environment whose Paddle2ONNX suits it, and its newest opset.
RIVALS = {"fluid": ("paddle2", 16), "legacy": ("paddle2", 16), "pir": ("paddle3", 17)}


def result_of(graph: Path, work: Path) -> Path:
    """Below the graph's whole path, which is all that the judge tells a converter."""
    return work / graph.relative_to("/").with_name(graph.name + ".onnx")


def convert_folder(shared: Path, name: str, work: Path) -> None:
    """Imports the rival once, and forks for each case, since it aborts on many."""
    sys.path.append(str(shared / "tools"))
    cases, rival = importlib.import_module("cases"), importlib.import_module("paddle2onnx.command")
    for case in cases.find([shared / "corpus/paddle_ops" / name]):
        about = cases.manifest(case)
        model = case.parent / about["model"]
        graph = model / about["graph"] if model.is_dir() else model
        words = about.get("args", [])
        opset = dict(zip(words[::2], words[1::2])).get("--opset", RIVALS[name][1])
        result_of(graph, work).parent.mkdir(parents=True, exist_ok=True)
        sys.argv[1:] = [
            f"--model_dir={graph.parent}",
            f"--model_filename={graph.name}",
            f"--save_file={result_of(graph, work)}",
            f"--opset_version={opset}",
        ]
        params = graph.with_name(about.get("params") or graph.stem + ".pdiparams")
        if params.exists():
            sys.argv.append(f"--params_filename={params.name}")
        process = multiprocessing.get_context("fork").Process(target=rival.main)
        process.start()
        process.join(60)
        process.kill()


def main(shared: Path, runtimes: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    for name, (release, _) in RIVALS.items():
        subprocess.run(
            [
                runtimes / release / "bin/python",
                "-B",
                Path(__file__).resolve(),
                shared,
                runtimes,
                work,
            ],
            env={**os.environ, "CASES": name},
            cwd=work,
            capture_output=True,
            check=True,
        )
    subprocess.run(
        [
            *(sys.executable, "-B", str(shared / "tools/judge"), str(shared / "corpus/paddle_ops")),
            *("--converter", f"cp '{work}{{dir}}/{{graph}}.onnx' {{out}}", "--show", "0"),
            *("--keep", str(work / "kept"), "--tsv", str(work / "verdicts.tsv")),
            *("--graphferry", str(Path("build/bin/graphferry").resolve())),
        ]
    )


if __name__ == "__main__":
    folders = [Path(word).resolve() for word in sys.argv[1:]]
    if len(folders) != 3:
        sys.exit(__doc__)
    if "CASES" in os.environ:
        convert_folder(folders[0], os.environ["CASES"], folders[2])
    else:
        main(*folders)

"""What the benchmarks share: timing commands and models in turns, and a table of the results."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Command = Sequence[str | Path]
Feed = dict[str, Any]

MINILM = "Xenova/all-MiniLM-L6-v2/resolve/main/onnx"
PIPER = "rhasspy/piper-voices/resolve/main/en/en_US/ljspeech/medium"
PUBLISHED_MODELS = {
    "MiniLM": f"{MINILM}/model.onnx",
    "MiniLM int8": f"{MINILM}/model_quantized.onnx",
    "Piper": f"{PIPER}/en_US-ljspeech-medium.onnx",
    "Kokoro": "onnx-community/Kokoro-82M-v1.0-ONNX/resolve/main/onnx/model.onnx",
}


@dataclass
class Row:
    label: str
    ours: float
    rival: float | None
    """With a rival, the figure is the ratio. Without one, it is `ours`."""
    limit: float

    @property
    def figure(self) -> float:
        return self.ours if self.rival is None else self.ours / self.rival

    def __str__(self) -> str:
        verdict = "ok" if self.figure <= self.limit else "MISSED"
        both = "" if self.rival is None else f"{self.ours:9.4g} {self.rival:9.4g}"
        return f"{self.label:64} {both:19} {self.figure:8.3f} {self.limit:8.2f}  {verdict}"


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.program = options.graphferry.resolve()
        self.runtimes: Path = options.runtimes.resolve()
        self.shared: Path = options.shared.resolve()
        self.models: Path = (options.models or scratch / "models").resolve()
        self.rounds: int = options.rounds
        self.gigabytes: float = options.gigabytes
        self.counts_cpu: bool = options.clock == "cpu"
        self.cases = importlib.import_module("cases")
        # Commands run in `out`, which is emptied before each: replacing a file costs extra.
        self.out = scratch / "out"
        self.kept = scratch / "kept"
        self.kept.mkdir()

    def python(self, runtime: str) -> Path:
        return self.runtimes / runtime / "bin/python"

    def case(self, name: str) -> Path:
        return self.shared / f"corpus/large/{name}.expected.npz"

    def model(self, name: str) -> Path:
        if not (self.models / name).exists():
            self.cases.stage(self.case(name), self.models)
        return self.models / name

    def recorded_feed(self, case: Path) -> Feed:
        example = self.cases.manifest(case)["examples"][0]
        arrays = self.cases.tensors(case, example, "in")
        return {port["name"]: array for port, array in zip(example["inputs"], arrays)}

    def published_model(self, name: str) -> Path:
        path = self.models / f"{name.replace(' ', '_')}.onnx"
        if not path.exists():
            self.models.mkdir(parents=True, exist_ok=True)
            url = f"https://huggingface.co/{PUBLISHED_MODELS[name]}"
            urllib.request.urlretrieve(url, path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
        return path

    def convert(self, model: Path, output: str, checked: bool) -> Command:
        flag = "--json" if checked else "--no-check"
        return [self.program, "convert", model, "-o", output, flag]

    def start(self, command: Command) -> tuple[subprocess.Popen[bytes], float]:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        environment = os.environ | ({"OMP_NUM_THREADS": "1"} if self.counts_cpu else {})
        with open(self.out / "log", "w") as log:
            start = self.now()
            process = subprocess.Popen(
                command, cwd=self.out, stdout=log, stderr=log, env=environment
            )
            return process, start

    def finish(self, command: Command, process: subprocess.Popen[bytes]) -> None:
        status, log = process.wait(), (self.out / "log").read_text()
        skipped_check = "convert" in command and "--json" in command and '"match"' not in log
        if status != 0 or skipped_check:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log}")

    def now(self) -> float:
        return cpu_seconds_of_children() if self.counts_cpu else time.perf_counter()

    def seconds(self, command: Command) -> float:
        process, start = self.start(command)
        process.wait()
        taken = self.now() - start
        self.finish(command, process)
        return taken

    def race(self, *commands: Command) -> list[float]:
        """The commands take turns, so that changes in machine load affect them equally."""
        if not self.counts_cpu:
            self.seconds(commands[0])  # Warm up the file cache, so that no command waits for it.
        rounds = [[self.seconds(command) for command in commands] for _ in range(self.rounds)]
        return [min(each) if self.counts_cpu else statistics.median(each) for each in zip(*rounds)]

    def megabytes(self, command: Command, field: str) -> float:
        """The peak of a line of the process's status, which is read every millisecond."""
        process, _ = self.start(command)
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            found = re.search(rf"{field}:\s*(\d+) kB", status)
            if found:
                peak = max(peak, int(found[1]))
            time.sleep(0.001)
        self.finish(command, process)
        return peak * 1024 / 1e6

    def keep(self, folder: str, command: Command) -> Path:
        """Runs the command, and returns a folder with what it has written."""
        self.seconds(command)
        shutil.rmtree(self.kept / folder, ignore_errors=True)
        return self.out.rename(self.kept / folder)

    def converted(self, folder: str, model: Path, *flags: str, name: str = "model.onnx") -> Path:
        return self.keep(folder, [*self.convert(model, name, checked=False), *flags]) / name

    def saved(self, feed: Feed) -> Path:
        np.savez(self.kept / "inputs.npz", **feed)
        return self.kept / "inputs.npz"

    def inference(
        self, environment: str, runtime: str, feed: Feed, *models: Path
    ) -> tuple[list[float], list[float]] | None:
        """The times and the differences from inference.py, or None if a model fails."""
        script, seconds = Path(__file__).with_name("inference.py"), str(self.rounds / 10)
        command: Command = [self.python(environment), script, runtime, self.saved(feed), seconds]
        done = subprocess.run([*command, *models], capture_output=True, text=True)
        if done.returncode != 0:
            return None
        found = json.loads(done.stdout.splitlines()[-1])
        return found["seconds"], found["differences"]

    def run_times(self, environment: str, runtime: str, feed: Feed, *models: Path) -> list[float]:
        found = self.inference(environment, runtime, feed, *models)
        if found is None:
            sys.exit(f"{runtime} fails on one of {', '.join(map(str, models))}")
        return found[0]


def published_feed(name: str) -> Feed:
    """Inputs for one of `PUBLISHED_MODELS`: a paragraph to embed, or a few words to speak."""
    random = np.random.default_rng(0)
    if name.startswith("MiniLM"):
        tokens = random.integers(1000, 20000, (1, 128))
        ones = np.ones_like(tokens)
        return {"input_ids": tokens, "attention_mask": ones, "token_type_ids": 0 * ones}
    tokens = random.integers(16, 100, (1, 12))
    if name == "Piper":  # Without noise, every run has the same length.
        scales = np.array([0, 1, 0], "float32")
        return {"input": tokens, "input_lengths": np.array([12]), "scales": scales}
    style = random.normal(0, 0.1, (1, 256)).astype("float32")
    return {"input_ids": tokens, "style": style, "speed": np.ones(1, "float32")}


Parts = dict[str, Callable[[Benchmark], Iterator[Row]]]


def run_parts(description: str, parts: Parts) -> int:
    """Prints the rows of the parts that the command line names. Returns 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path)
    parser.add_argument("runtimes", type=Path)
    parser.add_argument("--graphferry", type=Path, default="build/bin/graphferry")
    parser.add_argument("--only", choices=parts, action="append", help="may be repeated")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--clock",
        choices=("wall", "cpu"),
        default="wall",
        help="of commands: the median wall time, or the least CPU time on one thread",
    )
    parser.add_argument("--gigabytes", type=float, default=7, help="of the language models")
    parser.add_argument("--models", type=Path, help="a folder that keeps them for the next time")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "tools"))

    print(f"{'':64} {'ours':>9} {'rival':>9} {'figure':>8} {'at most':>8}")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Benchmark(options, Path(scratch))
        for part in options.only or parts:
            for row in parts[part](bench):
                print(row, flush=True)
                missed |= row.figure > row.limit
    return 1 if missed else 0

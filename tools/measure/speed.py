"""Times graphferry beside Paddle2ONNX, cp and onnxruntime, and holds the ratios to their targets.

usage: python tools/measure/speed.py SHARED RUNTIMES [--graphferry PROGRAM] [--only PART]

SHARED holds corpus/ and tools/, and RUNTIMES the environments that its setup-runtimes makes. Run
it with the Python of RUNTIMES/onnx, on an idle machine with 12 GB of free disk. It exits 1 if a
target is missed. docs/figures.md gives the method.
"""

from __future__ import annotations

import argparse
import importlib
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from graphs import rival_command

Command = Sequence[str | Path]


@dataclass
class Row:
    label: str
    ours: float
    """Seconds if there is a rival to compare with, or else megabytes."""
    rival: float | None
    limit: float

    @property
    def figure(self) -> float:
        return self.ours if self.rival is None else self.ours / self.rival

    def __str__(self) -> str:
        verdict = "ok" if self.figure <= self.limit else "MISSED"
        if self.rival is None:
            return f"{self.label:58} {'':17} {self.ours:5.0f} MB {self.limit:5.0f} MB  {verdict}"
        times = f"{self.ours:8.3f} {self.rival:8.3f}"
        return f"{self.label:58} {times} {self.figure:8.3f} {self.limit:8.2f}  {verdict}"


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.program = options.graphferry.resolve()
        self.runtimes: Path = options.runtimes.resolve()
        self.shared: Path = options.shared.resolve()
        self.models: Path = (options.models or scratch / "models").resolve()
        self.rounds: int = options.rounds
        self.cases = importlib.import_module("cases")
        # Commands run in `out`, which is emptied before each: replacing a file costs extra.
        self.out = scratch / "out"
        self.kept = scratch / "kept"

    def case(self, name: str) -> Path:
        return self.shared / f"corpus/large/{name}.expected.npz"

    def model(self, name: str) -> Path:
        if not (self.models / name).exists():
            self.cases.stage(self.case(name), self.models)
        return self.models / name

    def convert(self, model: Path, output: str, checked: bool) -> Command:
        flag = "--json" if checked else "--no-check"
        return [self.program, "convert", model, "-o", output, flag]

    def start(self, command: Command) -> tuple[subprocess.Popen[bytes], float]:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        with open(self.out / "log", "w") as log:
            start = time.perf_counter()
            return subprocess.Popen(command, cwd=self.out, stdout=log, stderr=log), start

    def finish(self, command: Command, process: subprocess.Popen[bytes]) -> None:
        status, log = process.wait(), (self.out / "log").read_text()
        skipped_check = "convert" in command and "--json" in command and '"match"' not in log
        if status != 0 or skipped_check:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log}")

    def seconds(self, command: Command) -> float:
        process, start = self.start(command)
        process.wait()
        taken = time.perf_counter() - start
        self.finish(command, process)
        return taken

    def race(self, *commands: Command) -> list[float]:
        """The commands take turns, so that changes in machine load affect them equally."""
        self.seconds(commands[0])  # Warm up the file cache, so that no command pays for it.
        rounds = [[self.seconds(command) for command in commands] for _ in range(self.rounds)]
        return [statistics.median(times) for times in zip(*rounds)]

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

    def keep_onnx(self, name: str) -> Path:
        self.seconds(self.convert(self.model(name), "model.onnx", checked=False))
        shutil.rmtree(self.kept, ignore_errors=True)
        return self.out.rename(self.kept) / "model.onnx"


def against_paddle2onnx(bench: Benchmark) -> Iterator[Row]:
    for name in ("resnet50", "resnet50_pir", "encoder_base", "encoder_base_pir"):
        model, about = bench.model(name), bench.cases.manifest(bench.case(name))
        unchecked, checked, rival = bench.race(
            bench.convert(model, "model.onnx", checked=False),
            bench.convert(model, "model.onnx", checked=True),
            rival_command(bench.runtimes, model, about, bench.out / "model.onnx"),
        )
        yield Row(f"{name}, --no-check / Paddle2ONNX", unchecked, rival, 0.1)
        yield Row(f"{name}, checked / Paddle2ONNX", checked, rival, 0.5)


def against_cp(bench: Benchmark) -> Iterator[Row]:
    name = "encoder_over_2gb"
    onnx = bench.keep_onnx(name)
    for label, model, files, output in (
        (f"{name} to ONNX", bench.model(name), bench.model(name), "model.onnx"),
        ("that ONNX to .pdmodel", onnx, onnx.parent, "model.pdmodel"),
        ("that ONNX to .json", onnx, onnx.parent, "model.json"),
    ):
        unchecked, checked = (bench.convert(model, output, flag) for flag in (False, True))
        ours, copy = bench.race(unchecked, ["cp", "-r", files, "copy"])
        yield Row(f"{label}, --no-check / cp", ours, copy, 1.5)
        yield Row(f"{label}, --no-check, resident", bench.megabytes(unchecked, "VmHWM"), None, 200)
        yield Row(f"{label}, checked, heap", bench.megabytes(checked, "RssAnon"), None, 1000)


def against_depth(bench: Benchmark) -> Iterator[Row]:
    models = [bench.model(f"encoder_{layers}_thin_layers") for layers in (120, 12)]
    deep, shallow = bench.race(*(bench.convert(m, "model.onnx", checked=True) for m in models))
    yield Row("120 layers / 12 layers, checked", deep, shallow, 12)


def time_onnxruntime(model: Path, feed: dict[str, object]) -> tuple[float, float]:
    """To load and run once, and then to run again with everything warm."""
    marks = [time.perf_counter()]
    session = onnxruntime.InferenceSession(model)
    for _ in range(4):
        session.run(None, feed)
        marks.append(time.perf_counter())
    return marks[1] - marks[0], statistics.median(b - a for a, b in zip(marks[1:], marks[2:]))


def against_onnxruntime(bench: Benchmark) -> Iterator[Row]:
    for name in ("resnet50", "encoder_base"):
        model, case = bench.keep_onnx(name), bench.case(name)
        example = bench.cases.manifest(case)["examples"][0]
        arrays = bench.cases.tensors(case, example, "in")
        feed = {port["name"]: array for port, array in zip(example["inputs"], arrays)}
        inputs = bench.kept / "inputs.npz"
        np.savez(inputs, **feed)
        rounds = []
        for _ in range(bench.rounds):
            run = [bench.program, "run", model, "--inputs", inputs, "-o", "out.npz", "--json"]
            whole = bench.seconds(run)
            evaluation = json.loads((bench.out / "log").read_text())["evaluation_seconds"]
            rounds.append((whole, evaluation, *time_onnxruntime(model, feed)))
        whole, evaluation, loaded, warm = map(statistics.median, zip(*rounds))
        yield Row(f"{name}, run / onnxruntime's load and run", whole, loaded, 1)
        yield Row(f"{name}, evaluation / onnxruntime's warm run", evaluation, warm, 1.5)


PARTS: dict[str, Callable[[Benchmark], Iterator[Row]]] = {
    "paddle2onnx": against_paddle2onnx,
    "cp": against_cp,
    "depth": against_depth,
    "onnxruntime": against_onnxruntime,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("runtimes", type=Path)
    parser.add_argument("--graphferry", type=Path, default="build/bin/graphferry")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--rounds", type=int, default=5, help="of which the median counts")
    parser.add_argument("--models", type=Path, help="a folder that keeps them for the next time")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "tools"))

    print(f"{'':58} {'ours, s':>8} {'rival, s':>8} {'figure':>8} {'at most':>8}")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Benchmark(options, Path(scratch))
        for part in options.only or PARTS:
            for row in PARTS[part](bench):
                print(row, flush=True)
                missed |= row.figure > row.limit
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

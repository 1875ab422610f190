"""Times graphferry beside its rivals, cp and onnxruntime, and holds the ratios to their targets.

usage: python tools/measure/speed.py SHARED RUNTIMES [--graphferry PROGRAM] [--only PART]

SHARED holds corpus/ and tools/, and RUNTIMES the environments that its setup-runtimes makes. Run
it with the Python of RUNTIMES/onnx, on an idle machine with 12 GB of free disk. It exits 1 if a
target is missed. docs/figures.md gives the method. The part `tf2onnx` first installs that
converter and TensorFlow into RUNTIMES/tf2onnx.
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


def install_tf2onnx(runtimes: Path) -> Path:
    """Returns the Python of an environment that has the rival."""
    folder = runtimes / "tf2onnx"
    if not list(folder.glob("lib/*/site-packages/tf2onnx")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        packages = ["tensorflow-cpu==2.22.1", "tf2onnx==1.17.0"]
        subprocess.run([folder / "bin/pip", "install", "-q", *packages], check=True)
    return folder / "bin/python"


def warm_runs(models: Sequence[Path], arrays: Sequence[object], rounds: int) -> list[float]:
    """The models take turns, each on one thread, so that none waits for another's idle threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = [onnxruntime.InferenceSession(model, options) for model in models]
    times: list[list[float]] = [[] for _ in models]
    for _ in range(rounds):
        for session, taken in zip(sessions, times):
            feed = {port.name: array for port, array in zip(session.get_inputs(), arrays)}
            start = time.perf_counter()
            session.run(None, feed)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def against_tf2onnx(bench: Benchmark) -> Iterator[Row]:
    model = bench.shared / "corpus/tflite/mobilenet_v2_int8_per_channel.tflite"
    ours = bench.convert(model, "model.onnx", checked=True)
    rival: Command = [
        *(install_tf2onnx(bench.runtimes), "-m", "tf2onnx.convert", "--tflite", model),
        *("--output", "model.onnx", "--opset", "17"),
    ]
    checked, unchecked_rival = bench.race(ours, rival)
    yield Row("MobileNetV2 int8, checked / tf2onnx", checked, unchecked_rival, 0.05)

    bench.kept.mkdir(exist_ok=True)
    results = []
    for name, command in (("ours", ours), ("rival", rival)):
        bench.seconds(command)
        results.append((bench.out / "model.onnx").rename(bench.kept / f"{name}.onnx"))
    case = model.with_suffix(bench.cases.SUFFIX)
    arrays = bench.cases.tensors(case, bench.cases.manifest(case)["examples"][0], "in")
    our_run, rival_run = warm_runs(results, arrays, 20 * bench.rounds)
    yield Row("MobileNetV2 int8, run in onnxruntime / tf2onnx's result", our_run, rival_run, 1)


PARTS: dict[str, Callable[[Benchmark], Iterator[Row]]] = {
    "paddle2onnx": against_paddle2onnx,
    "cp": against_cp,
    "depth": against_depth,
    "onnxruntime": against_onnxruntime,
    "tf2onnx": against_tf2onnx,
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

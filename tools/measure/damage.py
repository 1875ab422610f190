"""Converts corpus models with seeded cuts and changed bytes, and reports each wrong reaction.

usage: python tools/measure/damage.py PROGRAM SHARED [--count N] [--first N] [--keep FOLDER]

Each conversion gets 4 GB and 10 seconds. It must succeed, or else leave the output's folder as it
was and name the file and a cause. It needs NumPy, to give graph-only models their weights.
"""

import argparse
import importlib
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

MEMORY = 4_000_000_000
# CPU time summed over all cores, so that a busy machine makes no difference.
SECONDS = 10
# A wall-clock limit, for a program that hangs without using the CPU.
TIMEOUT_SECONDS = 600
# Real models take longest, and most of their bytes are weights.
SHARES = {
    "paddle": 2,
    "cntk": 3,
    "onnx": 10,
    "linalg": 5,
    "paddle_ops": 40,
    "cntk_ops": 20,
    "nnapi": 20,
    "tflite": 3,
    "tflite_ops": 30,
}


def damaged(data: bytes, rng: random.Random) -> bytes:
    if not data or rng.random() < 0.2:
        return data[: rng.randrange(len(data) + 1)]
    result = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(data))
        flipped = data[at] ^ 1 << rng.randrange(8)
        digit = rng.choice(b"0123456789-")
        result[at] = rng.choice([flipped, flipped, digit, 0, 0x7F, 0xFF, rng.randrange(256)])
    return bytes(result)


def copy_damaged(model: Path, folder: Path, rng: random.Random) -> Path:
    """A copy of the model in `folder`, with one of its files damaged."""
    copy = folder / model.name
    if model.is_dir():
        shutil.copytree(model, copy, copy_function=shutil.copyfile)
        files = sorted(path for path in copy.rglob("*") if path.is_file())
    else:
        parts = [path for path in [model, model.with_suffix(".pdiparams")] if path.exists()]
        files = [Path(shutil.copyfile(path, folder / path.name)) for path in parts]
    graphs = [path for path in files if path.suffix in (".pdmodel", ".json")]
    victim = rng.choice(graphs if graphs and rng.random() < 0.7 else files)
    victim.write_bytes(damaged(victim.read_bytes(), rng))
    return copy


def set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS + 1))


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def convert(program: Path, model: Path, output: Path) -> tuple[str, str]:
    """The outcome, and what was wrong with it, if anything."""
    output.parent.mkdir()
    output.write_text("old")
    command: list[str | Path] = [program, "convert", model, "-o", output]
    try:
        run = subprocess.run(
            command,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            preexec_fn=set_limits,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "hang", "no answer"
    outcome, said = f"exit {run.returncode}", run.stderr.decode(errors="replace")
    if run.returncode == -signal.SIGXCPU:
        return "hang", f"no answer in {SECONDS} s"
    if run.returncode not in range(4) or "internal error" in said:
        return "crash", f"{outcome}: {said}"
    if run.returncode == 0:
        return outcome, "" if output.read_bytes() != b"old" else "nothing was written"
    if list(output.parent.iterdir()) != [output] or output.read_bytes() != b"old":
        return outcome, "the output was touched"
    names_both = re.match(rf"graphferry: {re.escape(str(model.parent))}/[^:]+: \S+ \S+", said)
    return outcome, "" if run.returncode == 1 or names_both else f"no file and cause: {said}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder for the files of each fault")
    options = parser.parse_args()
    program = options.program.resolve()
    sys.path.append(str(options.shared / "tools"))
    cases = importlib.import_module("cases")
    groups = [cases.find([options.shared / "corpus" / name]) for name in SHARES]

    outcomes: Counter[str] = Counter()
    faults, slowest = 0, (0.0, 0)
    with tempfile.TemporaryDirectory() as whole:
        models: dict[Path, Path] = {}
        for seed in range(options.first, options.first + options.count):
            rng = random.Random(seed)
            case = rng.choice(rng.choices(groups, list(SHARES.values()))[0])
            if case not in models:
                models[case] = cases.stage(case, Path(whole, str(seed)))
            with tempfile.TemporaryDirectory() as folder:
                model = copy_damaged(models[case], Path(folder), rng)
                name = rng.choice(["m.onnx", "m.onnx", "m.pdmodel", "m.json"])
                start = processor_seconds()
                outcome, fault = convert(program, model, Path(folder, "out", name))
                slowest = max(slowest, (processor_seconds() - start, seed))
                outcomes[outcome] += 1
                faults += bool(fault)
                if fault or outcome == "exit 1":
                    print(f"seed {seed}, {model.name} to {name}: {fault or outcome}", flush=True)
                    if options.keep:
                        shutil.copytree(folder, options.keep / str(seed), dirs_exist_ok=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    print(f"{faults} faults; the slowest took {slowest[0]:.1f} s, with seed {slowest[1]}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

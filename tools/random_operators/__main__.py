"""Compares graphferry with the installed Paddle, on small random models of each operator.

usage: python -m tools.random_operators FIRST:END [OPTIONS]

For each seed and each generator in generators/, it builds a model, saves it (as .pdmodel in
Paddle 2, as JSON in Paddle 3), runs it in Paddle, and compares that with each route:

  onnx     convert to ONNX, and run in onnxruntime with its default settings
  run      evaluate with `graphferry run`
  paddle   convert to the installed Paddle's format, and run in Paddle

It exits 1 on any verdict but `match`, `unsupported`, and `rejected`, which means that Paddle
itself fails on the model. The Python that runs it needs paddlepaddle and onnxruntime.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from .framework import FORMAT
from .generators import GENERATORS
from .isolation import run_isolated
from .routes import ROUTES
from .trial import Case, Settings


def seed_range(text: str) -> range:
    first, end = text.split(":")
    return range(int(first), int(end))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("seeds", type=seed_range, metavar="FIRST:END", help="END is not included")
    add("--only", default="", metavar="REGEX", help="only generators whose name matches")
    add("--via", action="append", choices=ROUTES, help="repeatable (default: onnx)")
    add("--graphferry", type=Path, default=Path("build/bin/graphferry"), metavar="PATH")
    add("--keep", type=Path, metavar="DIR", help="keep the files of each failure there")
    add("--verbose", action="store_true", help="also print refusals, and Paddle's rejections")
    return parser.parse_args()


def convertible_operators(graphferry: Path) -> set[str]:
    listing = json.loads(subprocess.check_output([graphferry, "ops", "--json"]))["operators"]
    return {op["name"] for op in listing if op["format"] == FORMAT and not op["refusal"]}


def main() -> int:
    options = parse_arguments()
    settings = Settings(options.graphferry, options.via or ["onnx"], options.keep)
    names = [name for name in GENERATORS if re.search(options.only, name)]
    cases = [Case(name, seed) for seed in options.seeds for name in names]
    verdicts: Counter[str] = Counter()
    exercised: set[str] = set()
    failures = 0
    for case, result in run_isolated(cases, settings):
        verdicts[result.verdict] += 1
        exercised |= result.operators
        failures += result.is_failure
        if result.is_failure or (options.verbose and result.verdict != "match"):
            print(f"{result.verdict:11} {case.generator} {case.seed}: {result.detail}", flush=True)
    if not options.only:
        missing = sorted(convertible_operators(options.graphferry) - exercised)
        print(f"convertible, but in no model that Paddle ran ({len(missing)}): {' '.join(missing)}")
    print(", ".join(f"{verdict} {count}" for verdict, count in verdicts.most_common()))
    return 1 if failures or not verdicts["match"] else 0


if __name__ == "__main__":
    sys.exit(main())

"""Counts the check's verdicts on the corpus's cases.

usage: python tools/measure/verdicts.py SHARED FOLDER... [--rival WORK] [--recorded-inputs]

By default it converts each case, which should come out as `match`. With --rival it checks the
conversions that rival_conversions.py left in WORK, and sets the verdicts beside the judge's.
"""

from __future__ import annotations

import argparse
import collections
import importlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

Verdict = tuple[str, str]


def verdict_of(command: list[Any]) -> Verdict:
    result = json.loads(subprocess.run([*command, "--json"], capture_output=True).stdout)
    if "error" in result:
        return result["error"], result["message"]
    first = result.get("first_mismatch", {})
    return result["verdict"], result.get(
        "reason", f"{first.get('source_op')}: {first.get('detail')}"
    )


def own_verdicts(
    case: Path, options: argparse.Namespace, work: Path
) -> Iterator[tuple[str, Verdict]]:
    cases = importlib.import_module("cases")
    about = cases.manifest(case)
    convert = [options.graphferry, "convert", cases.stage(case, work), "-o", work / options.output]
    if not about["model"].endswith(".mod.py"):
        yield "", verdict_of(convert + about.get("args", []))
        return
    for example in (e for e in about["examples"] if "skip" not in e):
        yield f":{example['name']}", verdict_of([*convert, "--example", example["name"]])


def rival_verdict(case: Path, model: Path, options: argparse.Namespace, work: Path) -> Verdict:
    cases = importlib.import_module("cases")
    check = [options.graphferry, "check", cases.stage(case, work), model]
    if not options.recorded_inputs:
        return verdict_of(check)
    for example in cases.manifest(case)["examples"]:
        names = (port["name"] for port in example["inputs"])
        np.savez(work / "in.npz", **dict(zip(names, cases.tensors(case, example, "in"))))
        verdict = verdict_of([*check, "--inputs", work / "in.npz"])
        if verdict[0] == "mismatch":
            break
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folders", nargs="+", help="below SHARED/corpus")
    parser.add_argument("--graphferry", default="build/bin/graphferry")
    parser.add_argument("--only", default="", help="a pattern for the cases' names")
    parser.add_argument("--output", default="model.onnx", help="its extension picks the target")
    parser.add_argument("--rival", type=Path, metavar="WORK")
    parser.add_argument("--recorded-inputs", action="store_true", help="for the rival's models")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "tools"))
    cases = importlib.import_module("cases")
    lines = (options.rival / "verdicts.tsv").read_text().splitlines() if options.rival else []
    judged = dict(line.split("\t")[:2] for line in lines)

    counts: collections.Counter[str] = collections.Counter()

    def count(name: str, kind: str, detail: str) -> None:
        counts[kind] += 1
        if kind not in ("match", "judged match, match", "judged wrong, mismatch"):
            print(f"{kind}: {name}: {' '.join(detail.split())[:200]}", flush=True)

    for case in cases.find(options.shared / "corpus" / folder for folder in options.folders):
        name = f"{case.parent.name}/{case.name.removesuffix(cases.SUFFIX)}"
        if not re.search(options.only, name):
            continue
        with tempfile.TemporaryDirectory() as work:
            model = options.rival and options.rival / "kept" / name / "model.onnx"
            if not model:
                for example, (verdict, detail) in own_verdicts(case, options, Path(work)):
                    count(name + example, verdict, detail)
            elif judged[name] in ("match", "wrong") and model.exists():
                verdict, detail = rival_verdict(case, model, options, Path(work))
                count(name, f"judged {judged[name]}, {verdict}", detail)
    print("; ".join(f"{kind}: {n}" for kind, n in sorted(counts.items())))


if __name__ == "__main__":
    main()

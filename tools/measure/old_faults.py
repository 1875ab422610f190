"""Shows which of an old release's wrong conversions today's check would have flagged.

usage: python tools/measure/old_faults.py SHARED RUNTIMES OLD_PROGRAM

The judge converts corpus/faults with the old program by each route. Every file that the runtime
then gets wrong or rejects goes to `graphferry check --python`, first on random inputs, and then on
the case's own. Run it with the Python of RUNTIMES/onnx.
"""

from __future__ import annotations

import argparse
import collections
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

#: The environment and the file of each route.
ROUTES = {
    "onnx": ("onnx", "model.onnx"),
    "pdmodel-default": ("paddle2", "model.pdmodel"),
    "pir-default": ("paddle3", "model.json"),
}


def finding(command: list[Any]) -> str:
    result = json.loads(subprocess.run([*command, "--json"], capture_output=True).stdout)
    if "error" in result:
        return f"refused ({result['error']})"
    blame = result.get("first_mismatch", {}).get("blame")
    return f"mismatch ({blame})" if blame else str(result["verdict"])


def check(case: Path, command: list[Any], work: Path) -> str:
    cases = importlib.import_module("cases")
    found = finding(command)
    if found not in ("match", "unchecked"):
        return found
    for number, example in enumerate(cases.manifest(case)["examples"]):
        names = (port["name"] for port in example["inputs"])
        np.savez(work / f"{number}.npz", **dict(zip(names, cases.tensors(case, example, "in"))))
        command = [*command, "--inputs", work / f"{number}.npz"]
    return finding(command) + " on its own inputs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("shared", "runtimes", "old"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--graphferry", default="build/bin/graphferry")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "tools"))
    cases, corpus = importlib.import_module("cases"), options.shared / "corpus"

    counts: collections.Counter[str] = collections.Counter()
    for route, (environment, file) in ROUTES.items():
        python = options.runtimes / environment / "bin/python"
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            judge = [
                python,
                "-B",
                options.shared / "tools/judge",
                corpus / "faults",
                "--via",
                route,
            ]
            judge += ["--graphferry", options.old, "--keep", work, "--tsv", work / "verdicts"]
            subprocess.run(judge, capture_output=True)
            for line in (work / "verdicts").read_text().splitlines():
                name, verdict = line.split("\t")[:2]
                if verdict not in ("wrong", "invalid"):
                    continue
                case = corpus / (name + cases.SUFFIX)
                command = [options.graphferry, "check", cases.stage(case, work), work / name / file]
                found = check(case, [*command, "--python", python], work)
                counts[f"{verdict}: {found}"] += 1
                print(route, name, verdict, found, sep="\t", flush=True)
    print(*(f"{number} {kind}" for kind, number in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()

"""Prints mappings/unrecorded.yaml, from the cases that tools/judge-corpus runs.

usage: python tools/list_unrecorded.py GRAPHFERRY CASES... > mappings/unrecorded.yaml

Each of CASES is a folder of cases for the judge, whose manifests name the operators that they use.
"""

from __future__ import annotations

import json
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

HEAD = """\
# The supported operators that no test compares with outputs recorded in the real framework.
# tools/list_unrecorded.py writes this file, and tools/judge-corpus checks that it is current."""

FORMATS_BY_RECORDER = {
    "Android": "nnapi",
    "CNTK": "cntk",
    "onnx": "onnx",
    "Paddle": "paddle",
    "LiteRT": "tflite",
    "TFLite": "tflite",
}


def format_of(about: dict[str, Any]) -> str | None:
    """None where the answers come from elsewhere, such as NumPy."""
    if about.get("graph", about["model"]).endswith(".json"):
        return "paddle-json"
    recorder = about.get("recorded_by", "").lower()
    return next((f for who, f in FORMATS_BY_RECORDER.items() if who.lower() in recorder), None)


def main(graphferry: str, *folders: str) -> None:
    used: dict[str | None, set[str]] = defaultdict(set)
    for case in (case for folder in folders for case in Path(folder).rglob("*.expected.npz")):
        about = json.loads(str(np.load(case)["manifest"]))
        for example in (e for e in about["examples"] if "skip" not in e):
            used[format_of(about)] |= {op.removeprefix("pd_op.") for op in example.get("ops", [])}
    unrecorded: dict[str, list[str]] = {}
    for op in json.loads(subprocess.check_output([graphferry, "ops", "--json"]))["operators"]:
        names = unrecorded.setdefault(op["format"], [])
        if op["refusal"] and op["recorded"]:
            sys.exit(f"{op['name']} is refused, but `graphferry ops` calls it recorded")
        if not op["refusal"] and op["name"] not in used[op["format"]]:
            names.append(op["name"])
    print(HEAD)
    for name, ops in unrecorded.items():
        print(textwrap.fill(f"{name}: [{', '.join(ops)}]", 100, subsequent_indent="  "))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Prints docs/operators.md, from what the program's tables hold.

usage: python3 tools/operators_page.py GRAPHFERRY > docs/operators.md
"""

from __future__ import annotations

import json
import subprocess
import sys
import textwrap
from typing import Any

TITLES = {
    "paddle": "Paddle, protobuf graphs",
    "paddle-json": "Paddle 3, JSON graphs",
    "cntk": "CNTK",
    "nnapi": "Android NNAPI",
    "onnx": "ONNX",
}

INTRODUCTION = """\
# Operators

`tools/operators_page.py` writes this page from the tables in `mappings/`, as `graphferry ops` lists
them. An operator that is listed can still be refused for an attribute or a shape;
`graphferry inspect MODEL` tells. Those under "recorded" are tested against outputs of the real
framework.
"""


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def heading_of(op: dict[str, Any]) -> str:
    if op["refusal"]:
        return f"Refused, since {op['refusal']}"
    return "Converted, and recorded" if op["recorded"] else "Converted, not recorded"


def section(title: str, names_by_heading: dict[str, list[str]]) -> str:
    parts = [f"## {title}"]
    for heading, names in sorted(names_by_heading.items()):
        listed = ", ".join(f"`{name}`" for name in names)
        parts.append(paragraph(f"**{heading} ({len(names)}):** {listed}"))
    return "\n\n".join(parts) + "\n"


def main(graphferry: str) -> None:
    listing = json.loads(subprocess.check_output([graphferry, "ops", "--json"]))
    formats: dict[str, dict[str, list[str]]] = {name: {} for name in TITLES}
    for op in listing["operators"]:
        formats[op["format"]].setdefault(heading_of(op), []).append(op["name"])
    sections = [section(TITLES[name], groups) for name, groups in formats.items()]
    print("\n".join([INTRODUCTION, *sections]), end="")


if __name__ == "__main__":
    main(sys.argv[1])

"""Makes the web page's folder from its sources and the converter that Emscripten built.

usage: python3 web/pack.py PROGRAM.js FOLDER

The converter goes into a script, packed.js. A page that is opened from disk can load nothing else,
and a page that needs no `fetch` can forbid every connection.
"""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
import re
import shutil
import sys
from pathlib import Path

from lower_simd import lower_simd

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ("shapes/model.pdmodel", "shapes/model.pdiparams")


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def packed_script(program: Path) -> str:
    module = lower_simd(program.with_suffix(".wasm").read_bytes())
    contents = {
        "worker": program.read_text("utf-8") + (ROOT / "web/worker.js").read_text("utf-8"),
        "example": {path: to_base64((ROOT / "examples" / path).read_bytes()) for path in EXAMPLE},
        "wasm": to_base64(gzip.compress(module, compresslevel=6, mtime=0)),
    }
    return f"const PACKED = {json.dumps(contents, indent=1)};\n"


def report_script_hash() -> str:
    """Returns the hash by which the Content-Security-Policy allows the script of the report."""
    (script,) = re.findall(
        rb"<script>(.*?)</script>", (ROOT / "check/report/report.cpp").read_bytes(), re.S
    )
    return "sha256-" + to_base64(hashlib.sha256(script).digest())


def main(program: Path, folder: Path) -> None:
    shutil.copytree(ROOT / "web/page", folder)
    (folder / "packed.js").write_text(packed_script(program), "utf-8")
    index = folder / "index.html"
    page = index.read_text("utf-8").replace("@REPORT_SCRIPT_HASH@", report_script_hash())
    index.write_text(page, "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

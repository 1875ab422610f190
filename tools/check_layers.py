"""Checks that each source file includes only the headers that its layer may use.

usage: python3 tools/check_layers.py

The layers and what each may use come from the `graphferry_layer` calls in the CMakeLists.txt files.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
PUBLIC_HEADERS = "graphferry"
# The check and the driver give their results in the public types.
MAY_USE_PUBLIC_HEADERS = ("api", "check", "driver", "examples", "tools", "web")
# The one header of a layer that the programs may include.
PROGRAM_HEADER = "support/os/program.h"
OS_HEADER = re.compile(
    r"sys/.*|(dirent|fcntl|fnmatch|io|malloc|pthread|sched|spawn|unistd|windows)\.h"
)
MAY_USE_OS_HEADERS = ("support/os/posix/", "support/os/windows/")


def tracked(*patterns: str) -> list[str]:
    return subprocess.check_output(["git", "ls-files", *patterns], cwd=ROOT, text=True).split()


def read_layers() -> dict[str, set[str]]:
    """Maps each layer's folder to the folders that it may include from."""
    layers = {"examples": {"examples"}, "tools": {"tools"}, "web": {"tools", "web"}}
    for path in tracked("*CMakeLists.txt"):
        for call in re.findall(r"^graphferry_layer\(([^)]*)\)", (ROOT / path).read_text(), re.M):
            folder = call.split()[0]
            uses = re.search(r"USES((?:\s+[a-z/]+)*)", call)
            layers[folder] = {folder, *(uses[1].split() if uses else [])}
    for folder in MAY_USE_PUBLIC_HEADERS:
        layers[folder].add(PUBLIC_HEADERS)
    return layers


def layer_of(path: str, layers: dict[str, set[str]]) -> str | None:
    folders = (folder for folder in (*layers, PUBLIC_HEADERS) if path.startswith(folder + "/"))
    return max(folders, key=len, default=None)


def violations(path: str, layers: dict[str, set[str]]) -> Iterator[str]:
    layer = layer_of(path, layers)
    if layer is None:
        yield f"{path}: it is in no layer"
        return
    for number, line in enumerate((ROOT / path).read_text().splitlines(), 1):
        include = re.match(r'#include (["<])(.*)[">]', line)
        if not include:
            continue
        header, used = include[2], layer_of(include[2], layers)
        if include[1] == '"' and ".." in header:
            yield f"{path}:{number}: name {header} by its path from the root"
        elif used is not None and used not in layers[layer] and header != PROGRAM_HEADER:
            yield f"{path}:{number}: {layer} may not include {header}"
        elif OS_HEADER.fullmatch(header) and not path.startswith(MAY_USE_OS_HEADERS):
            yield f"{path}:{number}: only support/os may include <{header}>"


def main() -> int:
    layers = read_layers()
    sources = tracked("*.h", "*.cpp", ":!cmake", ":!tests")
    found = [violation for path in sources for violation in violations(path, layers)]
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

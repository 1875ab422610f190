"""Builds the program, and puts it in the wheel.

Set GRAPHFERRY_PROGRAM to use a prebuilt program, GRAPHFERRY_PLATFORM to name the platform that it
is for, and GRAPHFERRY_LICENSES to add a licence folder.
"""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_program(root: Path) -> Path:
    folder = root / "build-wheel"
    commands = [
        ["cmake", "-S", str(root), "-B", str(folder), "-G", "Ninja", "-DGRAPHFERRY_TESTS=OFF"],
        ["cmake", "--build", str(folder), "--target", "graphferry"],
    ]
    if any(subprocess.call(command) != 0 for command in commands):
        raise SystemExit("The build failed. docs/install.md lists the compilers that it needs.")
    return folder / "bin" / ("graphferry.exe" if sys.platform == "win32" else "graphferry")


class ProgramHook(BuildHookInterface):  # type: ignore[misc]
    def dependencies(self) -> list[str]:
        """Lets pip supply the build tools."""
        if "GRAPHFERRY_PROGRAM" in os.environ:
            return []
        return ["cmake>=3.25", "ninja"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("An editable install would lack the program. Install without -e.")
        program = Path(os.environ.get("GRAPHFERRY_PROGRAM") or build_program(Path(self.root)))
        build_data["force_include"][str(program)] = f"graphferry/bin/graphferry{program.suffix}"
        if "GRAPHFERRY_LICENSES" in os.environ:
            build_data["force_include"][os.environ["GRAPHFERRY_LICENSES"]] = "graphferry/licenses"
        this_platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = "py3-none-" + os.environ.get("GRAPHFERRY_PLATFORM", this_platform)
        build_data["pure_python"] = False

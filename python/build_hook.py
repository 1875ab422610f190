"""Builds the program, and puts it in the wheel.

Set GRAPHFERRY_PROGRAM to use a prebuilt program, and GRAPHFERRY_LICENSES to add a licence folder.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_program(root: Path) -> Path:
    folder = root / "build-wheel"
    configure = ["cmake", "-S", root, "-B", folder, "-G", "Ninja", "-DGRAPHFERRY_TESTS=OFF"]
    if not shutil.which("cmake") or subprocess.call([str(word) for word in configure]) != 0:
        packages = " ".join((root / "tools" / "build-packages.txt").read_text().split())
        raise SystemExit(f"Build tools are missing. On Debian 12, run:\n  apt install {packages}")
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.check_call(
        ["cmake", "--build", folder, "--parallel", jobs, "--target", "graphferry"]
    )
    return folder / "bin" / "graphferry"


class ProgramHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("An editable install would lack the program. Install without -e.")
        program = os.environ.get("GRAPHFERRY_PROGRAM") or build_program(Path(self.root))
        build_data["force_include"][str(program)] = "graphferry/bin/graphferry"
        if "GRAPHFERRY_LICENSES" in os.environ:
            build_data["force_include"][os.environ["GRAPHFERRY_LICENSES"]] = "graphferry/licenses"
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
        build_data["pure_python"] = False

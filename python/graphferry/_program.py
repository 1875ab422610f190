"""Calls the program that is bundled in the package.

It runs as a process of its own, not as an extension module. Its protobuf and ONNX libraries then
never meet those that Paddle and onnxruntime load, and one wheel serves every release of Python.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import warnings
from typing import TYPE_CHECKING, Any

from graphferry._results import BadInputError, Error, InternalError, UnsupportedError, printable

if TYPE_CHECKING:
    from collections.abc import Iterable

    Path = str | os.PathLike[str]

PROGRAM = os.path.join(
    os.path.dirname(__file__), "bin", "graphferry.exe" if sys.platform == "win32" else "graphferry"
)


def environment() -> dict[str, str]:
    """Lets the check use the runtimes that are installed beside this package."""
    is_python = sys.executable and not getattr(sys, "frozen", False)
    return {"GRAPHFERRY_PYTHON": sys.executable if is_python else "", **os.environ}


def operand(path: Path) -> str:
    """Returns the path in a form that can't be mistaken for a flag."""
    text = os.fspath(path)
    return os.path.join(".", text) if text.startswith("-") else text


def flags(**values: object) -> list[str]:
    """Builds command-line flags. `True` is a bare flag, and `None` and `False` are left out."""
    words = []
    for name, value in values.items():
        if value is not None and value is not False:
            words.append("--" + name.replace("_", "-"))
            if value is not True:
                words.append(operand(value) if isinstance(value, os.PathLike) else str(value))
    return words


def call(command: str, arguments: Iterable[str]) -> dict[str, Any]:
    """Runs the command and returns its JSON output. Any verdict is a result, not an error."""
    done = subprocess.run(
        [PROGRAM, command, "--json", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=environment(),
    )
    if done.returncode in (0, 1, 4) and done.stdout:
        result: dict[str, Any] = json.loads(done.stdout)
        return result
    kind = {2: BadInputError, 3: UnsupportedError, 5: InternalError}.get(done.returncode, Error)
    # If committing an output fails, stdout already has the result, and only stderr has the error.
    reply = json.loads(done.stdout) if done.returncode > 0 and done.stdout else {}
    if "error" in reply:
        raise kind(printable(reply["message"]))
    message = done.stderr.decode("utf-8", errors="replace").strip()
    raise kind(message or f"graphferry ended with status {done.returncode}")


def warn(messages: Iterable[str]) -> None:
    """Passes the program's warnings to the caller of the public function that calls this."""
    for message in messages:
        warnings.warn(printable(message), stacklevel=3)


def read_onnx_file(path: str, remedy: str) -> bytes:
    """Returns the bytes of an ONNX model that we have written to a temporary folder."""
    if os.path.exists(path + ".data"):
        raise UnsupportedError(f"a model of more than 2 GiB has two files, so {remedy}")
    with open(path, "rb") as file:
        return file.read()

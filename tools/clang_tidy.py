"""Runs clang-tidy on each source file that has not passed before in its present state.

usage: python3 tools/clang_tidy.py BUILD_FOLDER [FILE...]

The folder must have been configured for the Clang of clang-tidy's release, which then reads its
precompiled headers. Without files, every tracked .cpp file is checked.

A file that passes leaves a stamp in ~/.cache/graphferry/clang-tidy, or under XDG_CACHE_HOME. The
stamp's name is a hash of all that the verdict depends on: the file, the project's headers that it
includes, its flags, the configuration, this script, and the releases of the installed libraries.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-22"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "graphferry/clang-tidy")
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
# These count the warnings in system headers, and a file's compile commands.
CHATTER = re.compile(r"warnings? generated|Processing file")


class Command(NamedTuple):
    """One way in which the build compiles a source file."""

    words: list[str]

    def paths_after(self, *flags: str) -> list[Path]:
        words = [word for word in self.words if word != "-Xclang"]
        return [Path(value) for flag, value in zip(words, words[1:]) if flag in flags]

    def project_include_folders(self) -> list[Path]:
        folders = [Path(word[2:]) for word in self.words if word.startswith("-I")]
        folders += self.paths_after("-isystem", "-iquote")
        return [folder for folder in folders if folder.resolve().is_relative_to(ROOT)]


def read_commands(build: Path) -> dict[Path, list[Command]]:
    commands = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        commands[Path(entry["file"]).resolve()].append(Command(shlex.split(entry["command"])))
    return commands


def build_precompiled_headers(build: Path, commands: list[Command]) -> None:
    """Builds those that the commands read. Ninja first generates the headers of their targets."""
    headers = {path for command in commands for path in command.paths_after("-include-pch")}
    if headers:
        targets = sorted(str(path.resolve().relative_to(build)) for path in headers)
        subprocess.run(["ninja", "--quiet", "-C", str(build), *targets], check=True)


def files_read(source: Path, command: Command) -> dict[Path, bytes]:
    """Returns the source and every project file that it may include, whatever #if decides."""
    folders = command.project_include_folders()
    contents: dict[Path, bytes] = {}
    waiting = [source, *command.paths_after("-include")]
    while waiting:
        path = Path(os.path.normpath(waiting.pop()))
        if path not in contents and path.is_file():
            contents[path] = path.read_bytes()
            names = [name.decode() for name in INCLUDE.findall(contents[path])]
            waiting += [folder / name for name in names for folder in (path.parent, *folders)]
    return contents


def describe_setup() -> bytes:
    """Returns what all files depend on. The packages' releases stand for the system's headers."""
    releases = subprocess.check_output(["dpkg-query", "--show", "*-dev", CLANG_TIDY])
    return releases + Path(__file__).read_bytes()


def stamp_of(source: Path, commands: list[Command], setup: bytes) -> Path:
    """The checkout's own path is left out of the hash, so that clones share their stamps."""
    configurations = (folder / ".clang-tidy" for folder in source.parents)
    parts = [setup, *(path.read_bytes() for path in configurations if path.exists())]
    for command in commands:
        parts.append(shlex.join(command.words).encode())
        for path, content in sorted(files_read(source, command).items()):
            parts += [bytes(path), content]
    digests = (hashlib.sha256(part.replace(bytes(ROOT), b"ROOT")).digest() for part in parts)
    return STAMPS / hashlib.sha256(b"".join(digests)).hexdigest()


def run_clang_tidy(build: Path, source: Path) -> bool:
    """Prints the findings, and returns whether there were none."""
    command = [CLANG_TIDY, "-p", str(build), "--quiet", str(source)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    lines = (done.stdout + done.stderr).splitlines()
    findings = [line for line in lines if not CHATTER.search(line)]
    if done.returncode:
        findings.append(f"{source}: {CLANG_TIDY} exited with {done.returncode}")
    if findings:
        print("\n".join(findings), flush=True)
    return not findings


def tracked_sources() -> list[Path]:
    """Leaves out the files for Windows, which tools/release/compile-os checks with its headers."""
    command = ["git", "ls-files", "*.cpp", ":!support/os/windows"]
    names = subprocess.check_output(command, cwd=ROOT, text=True)
    return [ROOT / name for name in names.splitlines()]


def main(build_folder: str, *files: str) -> int:
    build = Path(build_folder).resolve()
    sources = [Path(file).resolve() for file in files] or tracked_sources()
    commands = read_commands(build)
    unbuilt = [str(source) for source in sources if source not in commands]
    if unbuilt:
        sys.exit(f"no target compiles these, so their flags are unknown: {' '.join(unbuilt)}")
    build_precompiled_headers(build, [each for source in sources for each in commands[source]])

    setup = describe_setup()
    stamps = {source: stamp_of(source, commands[source], setup) for source in sources}
    changed = [source for source in sources if not stamps[source].exists()]
    print(f"clang-tidy: checking {len(changed)} of {len(sources)} files", flush=True)
    STAMPS.mkdir(parents=True, exist_ok=True)

    def check(source: Path) -> bool:
        passed = run_clang_tidy(build, source)
        # If a file was edited meanwhile, it is unknown which of its versions passed.
        if passed and stamp_of(source, commands[source], setup) == stamps[source]:
            stamps[source].touch()
        return passed

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, changed))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

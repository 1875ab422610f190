"""Writes the fuzzers' first inputs, from the cases that the tests hold.

usage: seeds.py FOLDER     fills FOLDER/TARGET/ for each target
"""

import ast
import hashlib
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
LARGEST = 16_000
MARK = b"<and>"

Seeds = Iterator[tuple[str, bytes]]


def recordings(folder: str) -> Iterator[dict[str, bytes]]:
    """The .npy files of each recorded case, by name."""
    for path in sorted((TESTS / folder).rglob("*.npz")):
        cases: dict[str, dict[str, bytes]] = defaultdict(dict)
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                case, name = member.removesuffix(".npy").split("/", 1)
                cases[case][name] = archive.read(member)
        yield from cases.values()


def contents(npy: bytes) -> bytes:
    return npy[npy.index(b"\n", 10) + 1 :]


def models() -> Seeds:
    for target, folder in [
        ("cntk-v1", "cntk/recordings/v1"),
        ("cntk-v2", "cntk/recordings/v2"),
        ("onnx", "onnx/recordings"),
        ("tflite", "tflite/recordings"),
    ]:
        for case in recordings(folder):
            yield target, contents(case["graph"])
    for path in (TESTS / "cntk/files").iterdir():
        yield "cntk-v2", path.read_bytes()
    for path in (TESTS / "tflite/files").iterdir():
        yield "tflite", path.read_bytes()
    for case in recordings("paddle/recordings"):
        graph, weights = contents(case["graph"]), contents(case["weights"])
        both = graph + MARK + weights
        yield "paddle-json" if graph.startswith(b"{") else "paddle-protobuf", both
        if weights:
            yield "paddle-weights", both


def specs() -> Seeds:
    """A spec for each statement that adds cases, with the definitions that it needs."""
    folder = TESTS / "nnapi/cases"
    kit = ast.parse((folder / "kit.py").read_text()).body
    for path in sorted(set(folder.glob("*.py")) - {folder / "kit.py"}):
        definitions = list(kit)
        for statement in ast.parse(path.read_text()).body:
            if isinstance(statement, ast.Expr | ast.For):
                yield "nnapi", ast.unparse(ast.Module([*definitions, statement], [])).encode()
            else:
                definitions.append(statement)


def arrays() -> Seeds:
    yield "npz", (TESTS / "api/fortran.npz").read_bytes()
    for case in recordings("onnx/recordings"):
        yield from (("npz", npy) for name, npy in case.items() if name.startswith("in/"))


def mappings() -> Seeds:
    """Each document of mappings.yaml, with the smallest model of each format that has a relu."""
    documents = (TESTS / "fuzz/mappings.yaml").read_bytes().split(b"---\n")
    for format_name, word in [("onnx", b"Relu"), ("paddle-protobuf", b"relu")]:
        fitting = (seed for target, seed in models() if target == format_name and word in seed)
        model = min(fitting, key=len).removesuffix(MARK)
        for document in documents:
            if format_name.split("-")[0].encode() + b":" in document.split():
                yield "mappings", model + MARK + document


def main() -> None:
    for target, seed in [*models(), *specs(), *arrays(), *mappings()]:
        if len(seed) <= LARGEST:
            folder = Path(sys.argv[1], target)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()

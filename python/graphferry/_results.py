"""Result and exception types. The fields are the keys of the program's JSON."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import Literal

    Json = dict[str, Any]


@dataclass(frozen=True)
class Port:
    """An input or an output. A dynamic dimension is a string. An unknown field is None."""

    name: str
    type: str | None
    shape: list[int | str] | None


@dataclass(frozen=True)
class Tensor(Port):
    """A tensor inside a model."""

    #: The type of the source operator that computes it.
    op: str


@dataclass(frozen=True)
class Difference:
    """How one tensor compares with its reference."""

    tensor: str
    matches: bool
    #: In quantization steps if `in_steps`. None if it is infinite or not a number.
    largest_error: float | None
    in_steps: bool
    detail: str
    #: The largest error as a multiple of the tolerance. None if it is infinite.
    error_over_tolerance: float | None


@dataclass(frozen=True)
class Mismatch(Difference):
    """The earliest operator of the source that went wrong, and its result."""

    source_op: str
    place: str
    #: The file and line of the mapping table row that imports the operator.
    row: str
    blame: Literal["writing", "reading", "runtime"]
    #: All the source operators that may hold the fault.
    span: list[str]


@dataclass(frozen=True)
class RuntimeResult:
    """A run of one of the models in a real runtime."""

    name: str
    version: str
    model: Literal["source", "converted"]
    verdict: Literal["match", "mismatch", "unchecked"]
    detail: str


@dataclass(frozen=True)
class CheckResult:
    verdict: Literal["match", "mismatch", "unchecked"]
    #: Why it is unchecked.
    reason: str | None
    checked_inputs: list[Port]
    differences: list[Difference]
    first_mismatch: Mismatch | None
    #: What was compared besides the outputs, and what the verdict can't show.
    notes: list[str]
    #: One line that says what was checked, and what was not.
    coverage: str
    runtimes: list[RuntimeResult]
    unchecked_branches: list[str]
    #: For a quantized or fp16 result, the lowest cosine similarity to the float model.
    similarity: float | None


@dataclass(frozen=True)
class ConvertResult:
    source_format: str
    target_format: str
    inputs: list[Port]
    outputs: list[Port]
    #: 0 unless the target is ONNX.
    opset: int
    nodes: int
    bytes: int
    warnings: list[str]
    check: CheckResult


@dataclass(frozen=True)
class Obstacle:
    """One reason that a model can't be converted."""

    op: str
    reason: str
    count: int
    first_place: str


@dataclass(frozen=True)
class ModelInfo:
    #: The file that holds the graph.
    path: str
    format: str
    inputs: list[Port]
    outputs: list[Port]
    #: How often each operator occurs.
    operators: dict[str, int]
    weights: int
    weight_bytes: int
    obstacles: list[Obstacle]
    #: The names of an NNAPI spec's examples.
    examples: list[str]
    warnings: list[str]
    #: Command-line flags with which the model would convert, if it has obstacles.
    remedy: str | None = None
    #: The keys of a TFLite model's signatures.
    signatures: list[str] = field(default_factory=list)


class Error(Exception):
    """The base of graphferry's errors. After any of them, the output file is unchanged."""


class BadInputError(Error):
    """A file or an option is wrong. The message names the file, the location and the cause."""


class UnsupportedError(Error):
    """The model is valid, but can't be converted or run."""


class InternalError(Error):
    """A bug in graphferry, regardless of the input. Please report it."""


class UncheckedError(Error):
    """A strict conversion could not compare the models, so nothing was written."""


class MismatchError(Error):
    """The converted model gives different results from its source, so it was not written."""

    def __init__(self, check: CheckResult) -> None:
        super().__init__(check)
        self.check = check

    def __str__(self) -> str:
        first = self.check.first_mismatch
        wrong = [first] if first else [x for x in self.check.differences if not x.matches]
        blame = f" from {first.source_op} ({first.place}) on" if first and first.source_op else ""
        details = "".join(f"; {x.tensor}: {x.detail}" for x in wrong)
        notes = "".join(f"; {note}" for note in self.check.notes)
        return printable(f"the converted model differs from its source{blame}{details}{notes}")


def printable(text: str) -> str:
    """Escapes control characters, so that a name in a model can't send commands to a terminal."""
    controls = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], text)


def _pick(kind: Any, json: Json, **decoded: Any) -> Any:
    return kind(**{**{field.name: json.get(field.name) for field in fields(kind)}, **decoded})


def _ports(json: Json, *keys: str) -> Json:
    return {key: [_pick(Port, port) for port in json[key]] for key in keys}


def check_result(json: Json) -> CheckResult:
    result: CheckResult = _pick(
        CheckResult,
        json,
        **_ports(json, "checked_inputs"),
        differences=[_pick(Difference, entry) for entry in json["differences"]],
        first_mismatch=_pick(Mismatch, json["first_mismatch"])
        if "first_mismatch" in json
        else None,
        runtimes=[_pick(RuntimeResult, entry) for entry in json["runtimes"]],
    )
    return result


def convert_result(json: Json) -> ConvertResult:
    """Raises on a mismatch, since a script that ignores the result would go on without its file."""
    check = check_result(json)
    if check.verdict == "mismatch":
        raise MismatchError(check)
    if json["written"] is None:
        raise UncheckedError(printable(check.reason or ""))
    result: ConvertResult = _pick(
        ConvertResult, json, **_ports(json, "inputs", "outputs"), check=check
    )
    return result


def model_info(json: Json) -> ModelInfo:
    obstacles = [_pick(Obstacle, entry) for entry in json["obstacles"]]
    info: ModelInfo = _pick(
        ModelInfo, json, **_ports(json, "inputs", "outputs"), obstacles=obstacles
    )
    return info


def tensors(json: Json) -> list[Tensor]:
    return [_pick(Tensor, entry) for entry in json["tensors"]]

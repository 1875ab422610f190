"""The package's functions. Each runs the command of the same name."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphferry import _arrays, _results
from graphferry._program import call, flags, operand
from graphferry._results import BadInputError, UnsupportedError

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal, TypedDict

    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from graphferry._program import Path

    #: Arrays by name, or an .npz file of them.
    Arrays = Mapping[str, ArrayLike] | Path

    class Reading(TypedDict, total=False):
        """Options for reading a model. Each matches the command-line flag of that name."""

        params: Path | None
        input_shapes: Mapping[str, Sequence[int | str | None]] | None
        outputs: Sequence[str]
        start_at: Sequence[str]
        example: str | None
        dequantize: bool
        channels_first: bool
        mappings: Path | Sequence[Path]


def convert(
    model: Path,
    output: Path,
    *,
    target: str | None = None,
    opset: int | None = None,
    optimize: bool = True,
    fp16: bool = False,
    metadata: Mapping[str, str] | None = None,
    check: bool = True,
    inputs: Arrays | None = None,
    expect: Arrays | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    report: Path | None = None,
    **reading: Unpack[Reading],
) -> _results.ConvertResult:
    """Writes the model as `output` (.onnx, .pdmodel or .json), and checks it against the source.

    Raises `MismatchError`, and writes nothing, if the two compute different numbers.
    """
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [operand(model), *_source_flags(**reading)]
        arguments += flags(output=operand(output), target=target, opset=opset, fp16=bool(fp16))
        arguments += flags(no_optimize=not optimize, no_check=not check)
        arguments += flags(atol=atol, rtol=rtol, report=report)
        arguments += _array_flags(scratch, inputs=inputs, expect=expect)
        arguments += _metadata_flags(scratch, metadata or {})
        return _results.convert_result(call("convert", arguments))


def run(
    model: Path, inputs: Arrays | None = None, **reading: Unpack[Reading]
) -> dict[str, NDArray[Any]]:
    """Evaluates the model on the CPU, and returns its outputs by name and in order.

    Without `inputs`, it uses an NNAPI example's inputs, or else random inputs with a fixed seed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        outputs = os.path.join(scratch, "outputs.npz")
        arguments = [operand(model), *_source_flags(**reading), *flags(output=outputs)]
        for warning in call("run", arguments + _array_flags(scratch, inputs=inputs))["warnings"]:
            warnings.warn(warning, stacklevel=2)
        return _arrays.load(outputs)


def check(
    source: Path,
    converted: Path,
    *,
    reference: Literal["paddle", "onnxruntime"] | None = None,
    inputs: Arrays | None = None,
    expect: Arrays | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    report: Path | None = None,
    **reading: Unpack[Reading],
) -> _results.CheckResult:
    """Runs two models on the same inputs, and compares them. A mismatch is a verdict, not an error.

    With `reference`, that runtime gives the expected outputs. It runs the source if that is in its
    format, and else the converted model.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if reference is not None:
            if expect is not None:
                raise BadInputError("give either reference or expect, not both")
            if isinstance(inputs, (str, os.PathLike)) and report is not None:
                _require_different_files(report, inputs)  # The program will get a copy of them.
            inputs, expect = _record(reference, source, converted, inputs, reading, scratch)
        arguments = [operand(source), operand(converted), *_source_flags(**reading)]
        arguments += flags(atol=atol, rtol=rtol, report=report)
        arguments += _array_flags(scratch, inputs=inputs, expect=expect)
        return _results.check_result(call("check", arguments))


def inspect(model: Path, **reading: Unpack[Reading]) -> _results.ModelInfo:
    """Describes a model, even one that can't be converted or whose weights are missing."""
    return _results.model_info(call("inspect", [operand(model), *_source_flags(**reading)]))


def _require_different_files(written: Path, read: Path) -> None:
    if os.path.exists(written) and os.path.exists(read) and os.path.samefile(written, read):
        raise BadInputError(
            f"{written}: writing it would replace {read}, which this call reads; "
            "choose another name"
        )


def _source_flags(
    *,
    params: Path | None = None,
    input_shapes: Mapping[str, Sequence[int | str | None]] | None = None,
    outputs: Sequence[str] = (),
    start_at: Sequence[str] = (),
    example: str | None = None,
    dequantize: bool = False,
    channels_first: bool = False,
    mappings: Path | Sequence[Path] = (),
) -> list[str]:
    words = flags(params=params, example=example)
    words += flags(outputs=_joined(outputs) or None, start_at=_joined(start_at) or None)
    words += flags(dequantize=bool(dequantize), channels_first=bool(channels_first))
    for name, shape in (input_shapes or {}).items():
        dims = ["-1" if dim is None else str(dim) for dim in shape]
        words += flags(input_shape=f"{name}={_joined(dims)}")
    for path in [mappings] if isinstance(mappings, (str, os.PathLike)) else mappings:
        words += flags(mappings=operand(path))
    return words


def _joined(names: Sequence[str]) -> str:
    names = [names] if isinstance(names, str) else names
    for name in names:
        if "," in name:
            raise BadInputError(f"the name '{name}' has a comma, which is not supported here")
    return ",".join(names)


def _array_flags(scratch: str, **given: Arrays | None) -> list[str]:
    words = []
    for name, arrays in given.items():
        if isinstance(arrays, Mapping):
            path = os.path.join(scratch, name + ".npz")
            _arrays.save(path, arrays)
            words += flags(**{name: path})
        elif isinstance(arrays, (str, os.PathLike)):
            words += flags(**{name: operand(arrays)})
        elif arrays is not None:
            raise TypeError(f"{name} must be a dictionary of arrays by name, or an .npz file")
    return words


def _metadata_flags(scratch: str, metadata: Mapping[str, str]) -> list[str]:
    """Passes the texts in files, because an OCR dictionary may not fit on a command line."""
    words = []
    for number, (key, text) in enumerate(metadata.items()):
        if "=" in key:
            raise BadInputError(f"the metadata key '{key}' has '=', which is not supported")
        path = os.path.join(scratch, f"metadata{number}")
        with open(path, "wb") as file:
            file.write(text.encode())
        words += flags(metadata=f"{key}=@{path}")
    return words


def _record(
    runtime: str,
    source: Path,
    converted: Path,
    inputs: Arrays | None,
    reading: Reading,
    scratch: str,
) -> tuple[Arrays, Arrays]:
    """Runs one of the models in the runtime. Returns the inputs and the outputs."""
    format_name = {"paddle": "Paddle", "onnxruntime": "ONNX"}.get(runtime)
    if format_name is None:
        raise BadInputError(f"the reference must be 'paddle' or 'onnxruntime', not {runtime!r}")
    if importlib.util.find_spec(runtime) is None:
        raise ModuleNotFoundError(f"the reference {runtime} is not installed", name=runtime)
    first = _Model(source, reading)
    second = _Model(converted, {"mappings": reading.get("mappings", ())})
    model = first if first.info.format.startswith(format_name) else second
    if not model.info.format.startswith(format_name):
        raise BadInputError(f"{runtime} runs neither model, since neither is in its format")
    if any(map(model.reading.get, ("outputs", "start_at", "dequantize", "channels_first"))):
        raise BadInputError(f"{runtime} can run the source only as it is, without cuts or changes")

    # The converted model picks the sizes, because it may have made dynamic dimensions static.
    given = first.take(first.pair(second.take(None)) if inputs is None else inputs)
    fed, found = os.path.join(scratch, "fed.npz"), os.path.join(scratch, "found.npz")
    _arrays.save(fed, given if model is first else model.take(model.pair(given)))
    weights = os.fspath(model.reading.get("params") or "")
    done = subprocess.run(
        [sys.executable, "-m", "graphferry._record", runtime, model.info.path, weights, fed, found],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode != 0:
        log_tail = done.stdout.decode(errors="replace")[-1500:].strip()
        raise UnsupportedError(f"{model.info.path}: {runtime} could not run it:\n{log_tail}")
    return given, found


class _Model:
    def __init__(self, path: Path, reading: Reading) -> None:
        self.reading = reading
        self.info = inspect(path, **reading)
        self.names = [port.name for port in self.info.inputs]

    def pair(self, others: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Matches another model's inputs to this model's, by name or else by order."""
        return others if set(others) == set(self.names) else dict(zip(self.names, others.values()))

    def take(self, inputs: Arrays | None) -> dict[str, NDArray[Any]]:
        """Casts the inputs to the model's types. Given None, returns random inputs."""
        echoing = self.reading.copy()  # An input can be asked for as an output.
        others = [port.name for port in self.info.outputs if port.name not in self.names]
        echoing["outputs"] = self.names + others
        arrays = run(self.info.path, inputs, **echoing)
        return {name: arrays[name] for name in self.names}

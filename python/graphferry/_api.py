"""The package's functions. Each runs the command of the same name."""

from __future__ import annotations

import importlib.util
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast, overload

from graphferry import _arrays, _models, _results
from graphferry._program import call, flags, operand, read_onnx_file, warn
from graphferry._results import BadInputError, UnsupportedError

if TYPE_CHECKING:
    from typing import Literal, TypedDict

    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from graphferry._models import Model
    from graphferry._program import Path

    #: Arrays by name, or an .npz file of them.
    Arrays = Mapping[str, ArrayLike] | Path
    Samples = Arrays | Sequence[Arrays]

    class Reading(TypedDict, total=False):
        """Options for reading a model. Each matches the command-line flag of that name."""

        #: The inputs of a paddle.nn.Layer, as paddle.jit.save takes them. It has no flag.
        input_spec: Sequence[Any] | None
        params: Path | None
        input_shapes: Mapping[str, Sequence[int | str | None]] | None
        outputs: Sequence[str]
        start_at: Sequence[str]
        example: str | None
        signature: str | None
        expose_state: bool
        dequantize: bool
        channels_first: bool
        mappings: Path | Sequence[Path]
        dims: Mapping[str, int] | None
        nms: Literal["exact", "standard", "none"] | None
        pass_through: Sequence[str] | Mapping[str, str]

    class Converting(Reading, total=False):
        """The keywords of `convert`."""

        target: str | None
        opset: int | None
        optimize: bool
        fp16: bool
        metadata: Mapping[str, str] | None
        rename: Mapping[str, str] | None
        check: bool
        strict: bool
        python: Path | bool
        inputs: Samples | None
        expect: Samples | None
        atol: float | None
        rtol: float | None
        report: Path | None


@overload
def convert(
    model: Model, output: Path, **options: Unpack[Converting]
) -> _results.ConvertResult: ...
@overload
def convert(model: Model, output: None = None, **options: Unpack[Converting]) -> bytes: ...
def convert(
    model: Model,
    output: Path | None = None,
    *,
    target: str | None = None,
    opset: int | None = None,
    optimize: bool = True,
    fp16: bool = False,
    metadata: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    check: bool = True,
    strict: bool = False,
    python: Path | bool = True,
    inputs: Samples | None = None,
    expect: Samples | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    report: Path | None = None,
    **reading: Unpack[Reading],
) -> _results.ConvertResult | bytes:
    """Writes the model as `output` (.onnx, .pdmodel or .json), and checks it against the source.

    Without `output`, it returns the bytes of an ONNX model, and gives any warnings to `warnings`.

    Raises `MismatchError`, and writes nothing, if the two compute different numbers. With
    `strict`, it raises `UncheckedError` if they could not be compared.
    """
    if output is None and (target or "").startswith("paddle"):
        raise BadInputError("a Paddle model has two files, so give an output path")
    with tempfile.TemporaryDirectory() as scratch:
        path = os.path.join(scratch, "converted.onnx") if output is None else operand(output)
        arguments = _source_arguments(model, scratch, **reading)
        arguments += flags(output=path, target=target, opset=opset, fp16=bool(fp16))
        arguments += flags(no_optimize=not optimize, no_check=not check, strict=bool(strict))
        arguments += _python_flags(python)
        arguments += flags(atol=atol, rtol=rtol, report=report)
        arguments += _array_flags(scratch, inputs=inputs, expect=expect)
        arguments += _metadata_flags(scratch, metadata or {})
        arguments += _pair_flags("rename", rename or {})
        result = _results.convert_result(call("convert", arguments))
        if output is not None:
            return result
        warn(result.warnings)
        if check and result.check.verdict == "unchecked":
            warn([f"the model is unchecked: {result.check.reason}"])
        return read_onnx_file(path, "give an output path")


def run(
    model: Model, inputs: Arrays | None = None, **reading: Unpack[Reading]
) -> dict[str, NDArray[Any]]:
    """Evaluates the model on the CPU, and returns its outputs by name and in order.

    Without `inputs`, it uses an NNAPI example's inputs, or else random inputs with a fixed seed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        outputs = os.path.join(scratch, "outputs.npz")
        arguments = _source_arguments(model, scratch, **reading) + flags(output=outputs)
        warn(call("run", arguments + _array_flags(scratch, inputs=inputs))["warnings"])
        return _arrays.load(outputs)


def check(
    source: Model,
    converted: Model,
    *,
    reference: Literal["paddle", "litert", "onnxruntime"] | None = None,
    target: str | None = None,
    python: Path | bool = True,
    inputs: Samples | None = None,
    expect: Samples | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    report: Path | None = None,
    **reading: Unpack[Reading],
) -> _results.CheckResult:
    """Runs two models on the same inputs, and compares them. A mismatch is a verdict, not an error.

    With `reference`, it is an error if that runtime could run neither of the models.
    """
    if reference is not None:
        _require_installed(reference, expect)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = _source_arguments(source, scratch, **reading)
        arguments.insert(1, _models.path_of(converted, os.path.join(scratch, "converted")))
        arguments += flags(atol=atol, rtol=rtol, report=report, target=target)
        arguments += _python_flags(python if reference is None else sys.executable)
        arguments += _array_flags(scratch, inputs=inputs, expect=expect)
        result = _results.check_result(call("check", arguments))
    if reference is not None and result.verdict == "match":
        verdicts = [x.verdict for x in result.runtimes if x.name.lower() == reference]
        if not verdicts:
            raise BadInputError(f"{reference} ran neither model; checked were {result.coverage}")
        if "match" not in verdicts:
            raise UnsupportedError(f"{reference} gave no verdict; checked were {result.coverage}")
    return result


def inspect(
    model: Model, *, target: str | None = None, **reading: Unpack[Reading]
) -> _results.ModelInfo:
    """Describes a model, even one that can't be converted or whose weights are missing.

    With `target`, the obstacles include what that runtime can't run.
    """
    with tempfile.TemporaryDirectory() as scratch:
        arguments = _source_arguments(model, scratch, **reading) + flags(target=target)
        return _results.model_info(call("inspect", arguments))


def tensors(model: Model, **reading: Unpack[Reading]) -> list[_results.Tensor]:
    """Lists the tensors that `outputs` can name, in the order in which they are computed."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = _source_arguments(model, scratch, **reading) + flags(tensors=True)
        return _results.tensors(call("inspect", arguments))


def _require_installed(reference: str, expect: Samples | None) -> None:
    modules = {"litert": "ai_edge_litert", "paddle": "paddle", "onnxruntime": "onnxruntime"}
    if reference not in modules:
        raise BadInputError(
            f"the reference must be 'litert', 'paddle' or 'onnxruntime', not {reference!r}"
        )
    if expect is not None:
        raise BadInputError("give either reference or expect, not both")
    if importlib.util.find_spec(modules[reference]) is None:
        raise ModuleNotFoundError(f"the reference {reference} is not installed", name=reference)


def _python_flags(python: Path | bool) -> list[str]:
    return (
        flags(no_python=not python) if isinstance(python, bool) else flags(python=operand(python))
    )


def _source_arguments(
    model: Model,
    scratch: str,
    *,
    input_spec: Sequence[Any] | None = None,
    params: Path | None = None,
    input_shapes: Mapping[str, Sequence[int | str | None]] | None = None,
    outputs: Sequence[str] = (),
    start_at: Sequence[str] = (),
    example: str | None = None,
    signature: str | None = None,
    expose_state: bool = False,
    dequantize: bool = False,
    channels_first: bool = False,
    mappings: Path | Sequence[Path] = (),
    dims: Mapping[str, int] | None = None,
    nms: str | None = None,
    pass_through: Sequence[str] | Mapping[str, str] = (),
) -> list[str]:
    words = [_models.path_of(model, os.path.join(scratch, "source"), input_spec)]
    words += flags(params=params, example=example, nms=nms) + _pair_flags("dim", dims or {})
    if not isinstance(pass_through, Mapping):
        types = [pass_through] if isinstance(pass_through, str) else pass_through
        pass_through = dict.fromkeys(types, "")
    words += _pair_flags("pass_through", pass_through)
    words += flags(outputs=_joined(outputs) or None, start_at=_joined(start_at) or None)
    words += flags(signature=signature, expose_state=bool(expose_state))
    words += flags(dequantize=bool(dequantize), channels_first=bool(channels_first))
    for name, shape in (input_shapes or {}).items():
        sizes = ["-1" if dim is None else str(dim) for dim in shape]
        words += flags(input_shape=f"{name}={_joined(sizes)}")
    for path in [mappings] if isinstance(mappings, (str, os.PathLike)) else mappings:
        words += flags(mappings=operand(path))
    return words


def _pair_flags(flag: str, pairs: Mapping[str, object]) -> list[str]:
    return [word for name, value in pairs.items() for word in flags(**{flag: f"{name}={value}"})]


def _joined(names: Sequence[str]) -> str:
    names = [names] if isinstance(names, str) else names
    for name in names:
        if "," in name:
            raise BadInputError(f"the name '{name}' has a comma, which is not supported here")
    return ",".join(names)


def _array_flags(scratch: str, **given: Samples | None) -> list[str]:
    words: list[str] = []
    for name, samples in given.items():
        is_list = isinstance(samples, Sequence) and not isinstance(samples, str)
        for arrays in cast("Sequence[Arrays | None]", samples if is_list else [samples]):
            if isinstance(arrays, Mapping):
                path = os.path.join(scratch, f"{name}{len(words) // 2}.npz")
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

"""A drop-in replacement for Paddle2ONNX's Python API: `from graphferry import paddle2onnx`."""

from __future__ import annotations

import os
import tempfile
from typing import TYPE_CHECKING, Any

from graphferry._models import save_layer
from graphferry._program import call, read_onnx_file, warn
from graphferry._results import BadInputError, convert_result

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from graphferry._program import Path

__all__ = ["c_paddle_to_onnx", "dygraph2onnx", "export"]

#: The keywords that `dygraph2onnx` passes to paddle.jit.save.
_SAVE_KEYWORDS = (
    "clip_extra",
    "combine_params",
    "input_names_after_prune",
    "output_spec",
    "skip_forward",
    "skip_prune_program",
    "with_hook",
)


def export(
    model_filename: Path | None = None,
    params_filename: Path | None = None,
    save_file: Path | None = None,
    opset_version: int = 7,
    auto_upgrade_opset: bool = True,
    *,
    dist_prim_all: bool = False,
    verbose: bool = False,
    enable_onnx_checker: bool = True,
    enable_experimental_op: bool = True,
    enable_optimize: bool = True,
    custom_op_info: Mapping[str, str] | None = None,
    deploy_backend: str = "onnxruntime",
    calibration_file: Path = "",
    external_file: Path = "",
    export_fp16_model: bool = False,
    optimize_tool: str | None = "polygraphy",
    model_file: Path | None = None,
    params_file: Path | None = None,
) -> bytes | None:
    """Converts a Paddle model to ONNX. Without `save_file`, returns the model's bytes.

    Paddle2ONNX's releases order the arguments after the fifth differently, so those go by keyword.
    `model_file` and `params_file` are the names that 1.0 had for the first two.
    """
    graph = model_filename or model_file
    if not graph:
        raise TypeError("export() needs model_filename")
    if not enable_experimental_op:
        raise BadInputError("enable_experimental_op: graphferry has no such operators to leave out")
    settings = {
        "model_filename": graph,
        "params_filename": params_filename or params_file or "",
        "opset_version": opset_version,
        "enable_auto_update_opset": bool(auto_upgrade_opset),
        "enable_dist_prim_all": bool(dist_prim_all),
        "enable_onnx_checker": bool(enable_onnx_checker),
        "enable_optimization": bool(enable_optimize),
        "custom_ops": dict(custom_op_info or {}),
        "deploy_backend": deploy_backend.lower(),
        "save_calibration_file": calibration_file or None,
        "external_filename": external_file or None,
        "export_fp16_model": bool(export_fp16_model),
        "optimize_tool": str(optimize_tool),
    }
    with tempfile.TemporaryDirectory() as scratch:
        output = settings["save_file"] = save_file or os.path.join(scratch, "model.onnx")
        arguments = [
            f"--{name}={os.fspath(value) if isinstance(value, os.PathLike) else value}"
            for name, value in settings.items()
            if value is not None
        ]
        result = convert_result(call("paddle2onnx", arguments))
        warn(result.warnings)
        if verbose:
            print(f"{graph}: {result.target_format}, {result.nodes} nodes, {result.check.verdict}")
        return None if save_file else read_onnx_file(os.fspath(output), "give save_file")


def c_paddle_to_onnx(
    model_file: Path,
    params_file: Path = "",
    save_file: Path | None = None,
    opset_version: int = 7,
    auto_upgrade_opset: bool = True,
    verbose: bool = True,
    enable_onnx_checker: bool = True,
    enable_experimental_op: bool = True,
    enable_optimize: bool = True,
    deploy_backend: str = "onnxruntime",
    calibration_file: Path = "",
    external_file: Path = "",
    export_fp16_model: bool = False,
    **options: Any,
) -> bytes | None:
    """Like `export`, with the order of arguments that Paddle2ONNX 1.0 had. PaddleNLP calls this."""
    return export(
        model_file,
        params_file,
        save_file,
        opset_version,
        auto_upgrade_opset,
        verbose=verbose,
        enable_onnx_checker=enable_onnx_checker,
        enable_experimental_op=enable_experimental_op,
        enable_optimize=enable_optimize,
        deploy_backend=deploy_backend,
        calibration_file=calibration_file,
        external_file=external_file,
        export_fp16_model=export_fp16_model,
        **options,
    )


def dygraph2onnx(
    layer: Any,
    save_file: Path,
    input_spec: Sequence[Any] | None = None,
    opset_version: int = 9,
    **configs: Any,
) -> None:
    """Exports a paddle.nn.Layer, and converts it. `paddle.onnx.export` calls this.

    `configs` may have the keywords of paddle.jit.save, and those of `export`.
    """
    settings = {name: configs.pop(name) for name in _SAVE_KEYWORDS if name in configs}
    with tempfile.TemporaryDirectory() as scratch:
        prefix = os.path.join(scratch, "model")
        save_layer(layer, prefix, input_spec, **settings)
        export(prefix, None, save_file, opset_version, **configs)

"""Saves models that are Python objects, so that the program can read them.

Neither Paddle nor ONNX is imported here. Whoever has such an object has imported its framework.
"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from graphferry._program import operand
from graphferry._results import BadInputError

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Protocol

    from graphferry._program import Path

    class ModelProto(Protocol):
        def SerializeToString(self) -> bytes: ...

    class Layer(Protocol):
        def sublayers(self) -> Any: ...

    Model = Path | bytes | ModelProto | Layer


def path_of(model: Model, prefix: str, input_spec: Sequence[Any] | None = None) -> str:
    """Returns a path for the command line. An object is first saved under `prefix`."""
    if _is_instance(model, "paddle.nn", "Layer"):
        save_layer(model, prefix, input_spec)
        return prefix
    if input_spec is not None:
        raise BadInputError("input_spec is for a paddle.nn.Layer; for a file, use input_shapes")
    if isinstance(model, (str, os.PathLike)):
        return operand(model)
    if _is_instance(model, "onnx", "ModelProto"):
        model = _serialize(model)
    if not isinstance(model, (bytes, bytearray)):
        raise TypeError(
            "a model must be a path, bytes, an onnx.ModelProto or a paddle.nn.Layer, "
            f"not {type(model).__name__}"
        )
    with open(prefix, "wb") as file:
        file.write(model)
    return prefix


def save_layer(layer: Any, prefix: str, input_spec: Sequence[Any] | None, **settings: Any) -> None:
    """Exports a layer or a function in evaluation mode, and then restores the layer's mode."""
    layers = layer.sublayers(include_self=True) if hasattr(layer, "sublayers") else []
    modes = [sublayer.training for sublayer in layers]
    try:
        if layers:
            layer.eval()
        sys.modules["paddle"].jit.save(layer, prefix, input_spec, **settings)
    finally:
        if layers and modes[0]:
            layer.train()  # This also switches a mode that Paddle keeps for all layers.
        for sublayer, mode in zip(layers, modes):
            sublayer.training = mode


def _is_instance(model: object, module: str, name: str) -> bool:
    return isinstance(model, getattr(sys.modules.get(module), name, ()))


def _serialize(model: Any) -> bytes:
    try:
        serialized: bytes = model.SerializeToString()
    except (ValueError, sys.modules["google.protobuf.message"].Error) as error:
        raise BadInputError(
            f"the ModelProto can't be serialized: {error}. If it has more than 2 GiB, save it with "
            "external data, and give its path"
        ) from error
    return serialized

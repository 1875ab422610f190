"""Converts Paddle, CNTK, NNAPI, TFLite and ONNX models to ONNX or Paddle, and checks the result."""

from graphferry import paddle2onnx
from graphferry._api import check, convert, inspect, run, tensors
from graphferry._results import (
    BadInputError,
    CheckResult,
    ConvertResult,
    Difference,
    Error,
    InternalError,
    Mismatch,
    MismatchError,
    ModelInfo,
    Obstacle,
    Port,
    RuntimeResult,
    Tensor,
    UncheckedError,
    UnsupportedError,
)

__all__ = [
    "BadInputError",
    "CheckResult",
    "ConvertResult",
    "Difference",
    "Error",
    "InternalError",
    "Mismatch",
    "MismatchError",
    "ModelInfo",
    "Obstacle",
    "Port",
    "RuntimeResult",
    "Tensor",
    "UncheckedError",
    "UnsupportedError",
    "check",
    "convert",
    "inspect",
    "paddle2onnx",
    "run",
    "tensors",
]

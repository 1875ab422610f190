"""The module in which Paddle2ONNX defines its functions."""

from graphferry.paddle2onnx import dygraph2onnx, export

__all__ = ["dygraph2onnx", "export"]

"""graphferry, under the name of Paddle2ONNX."""

from importlib.metadata import version

from graphferry.paddle2onnx import dygraph2onnx, export

from paddle2onnx import command, convert

__all__ = ["command", "convert", "dygraph2onnx", "export"]
__version__ = version("paddle2onnx")

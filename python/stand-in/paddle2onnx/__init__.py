"""graphferry, under the name of Paddle2ONNX."""

from importlib.metadata import version

from graphferry.paddle2onnx import export

__all__ = ["export"]
__version__ = version("paddle2onnx")

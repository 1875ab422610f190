"""What callers of Paddle2ONNX 1.0, such as PaddleNLP, import."""

from graphferry.paddle2onnx import c_paddle_to_onnx

__all__ = ["c_paddle_to_onnx"]

"""Writes the ONNX models that the benchmarks generate. All weights are seeded."""

from __future__ import annotations

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Model:
    """A graph under construction."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self.weights: list[Any] = []

    def input(self, name: str, shape: list[int | str], dtype: int = TensorProto.FLOAT) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def constant(self, values: Any, dtype: str = "float32") -> str:
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def normal(self, *shape: int, deviation: float = 0.05) -> str:
        return self.constant(self.random.standard_normal(shape) * deviation)

    def op(self, kind: str, *operands: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, operands, [name], **attributes))
        return name

    def save(self, path: Path, result: str, rank: int, dtype: int = TensorProto.FLOAT) -> Path:
        output = helper.make_tensor_value_info(result, dtype, [None] * rank)
        graph = helper.make_graph(self.nodes, path.stem, self.inputs, [output], self.weights)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        path.parent.mkdir(parents=True, exist_ok=True)
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
        return path


def deep(path: Path, nodes: int) -> Path:
    """One chain, with a weight of its own in every other node."""
    model = Model()
    x = model.input("x", ["N", 8])
    for _ in range(nodes // 4):
        x = model.op("Sin", model.op("Add", x, model.normal(8)))
        x = model.op("Tanh", model.op("Mul", x, model.normal(8, deviation=2)))
    return model.save(path, x, 2)


def wide(path: Path, nodes: int) -> Path:
    """Short branches from one input, which one node joins."""
    model = Model()
    x = model.input("x", ["N", 8])
    branches = [model.op("Tanh", model.op("Add", x, model.normal(8))) for _ in range(nodes // 2)]
    return model.save(path, model.op("Concat", *branches, axis=1), 2)


def convolutions_1d(path: Path) -> Path:
    """Dilated layers, as in a vocoder."""
    model = Model()
    x = model.input("x", [1, 128, 4096])
    for dilation in (1, 3, 5) * 2:
        weights = model.normal(128, 128, 7, deviation=0.04)
        x = model.op("Conv", x, weights, dilations=[dilation], pads=[3 * dilation] * 2)
    return model.save(path, x, 3)


def transposed_convolutions(path: Path) -> Path:
    """Layers that double an image, as in a generator."""
    model = Model()
    x = model.input("x", [1, 512, 16, 16])
    for channels in (512, 256, 128, 64):
        weights = model.normal(channels, channels // 2, 4, 4, deviation=0.03)
        x = model.op("ConvTranspose", x, weights, strides=[2, 2], pads=[1] * 4)
    return model.save(path, x, 4)


def integer_convolutions(path: Path) -> Path:
    """Unsigned on both sides, since onnxruntime's signed kernels may saturate."""
    model = Model()
    x = model.input("x", [1, 128, 56, 56], TensorProto.UINT8)
    step, filter_step = model.constant(0.1), model.constant(0.0004)
    zero = model.constant(128, "uint8")
    for size in (3, 1) * 4:
        weights = model.constant(model.random.integers(0, 256, (128, 128, size, size)), "uint8")
        operands = (x, step, zero, weights, filter_step, zero, step, zero)
        x = model.op("QLinearConv", *operands, pads=[size // 2] * 4)
    return model.save(path, x, 4, TensorProto.UINT8)


def attention(path: Path) -> Path:
    model = Model()
    x = model.input("x", [1, 12, 512, 64])
    for _ in range(6):
        scores = model.op("MatMul", x, model.op("Transpose", x, perm=[0, 1, 3, 2]))
        scaled = model.op("Mul", scores, model.constant(0.02))
        x = model.op("MatMul", model.op("Softmax", scaled, axis=-1), x)
    return model.save(path, x, 4)


class LanguageModel(Model):
    """A decoder of Llama's proportions. Its weights go to the file `data` as they are made."""

    WIDTH, HIDDEN, HEADS, VOCABULARY, BLOCK = 4096, 11008, 32, 128256, 32

    def __init__(self, data: BinaryIO, bits: int) -> None:
        super().__init__()
        self.data, self.bits = data, bits

    def external(self, dtype: int, shape: list[int], pool: Any, count: int) -> str:
        """Writes `count` items, in runs that start at random places of `pool`."""
        tensor = TensorProto(name=f"w{len(self.weights)}", data_type=dtype, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        start, run = self.data.tell(), len(pool) // 2
        for first in range(0, count, run):
            self.data.write(pool[self.random.integers(run) :][: min(run, count - first)].data)
        place = {"location": Path(self.data.name).name, "offset": start}
        for key, value in {**place, "length": self.data.tell() - start}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.weights.append(tensor)
        return str(tensor.name)

    def bfloat16(self, rows: int, columns: int) -> str:
        floats = self.random.standard_normal(1 << 20, "float32") / np.float32(64)
        pool = (floats.view("uint32") >> 16).astype("uint16")
        weights = self.external(TensorProto.BFLOAT16, [rows, columns], pool, rows * columns)
        return self.op("Cast", weights, to=TensorProto.FLOAT)

    def blocks(self, rows: int, shape: list[int]) -> tuple[str, str]:
        """Levels of 4 bits with this shape for each row, and their scales."""
        count = rows * int(np.prod(shape))
        levels = self.random.integers(1, 16, (2, 1 << 20), "uint8")
        scales = self.random.uniform(0.002, 0.005, 1 << 18).astype("float32")
        blocks = 2 * count // self.BLOCK
        return (
            self.external(TensorProto.UINT8, [rows, *shape], levels[0] << 4 | levels[1], count),
            self.external(TensorProto.FLOAT, [rows, blocks // rows], scales, blocks),
        )

    def embed(self, tokens: str) -> str:
        if self.bits == 16:
            return self.op("Gather", self.bfloat16(self.VOCABULARY, self.WIDTH), tokens)
        levels, scales = self.blocks(self.VOCABULARY, [self.WIDTH // 2])
        sizes = {"bits": 4, "block_size": self.BLOCK}
        return self.op(
            "GatherBlockQuantized", levels, tokens, scales, domain="com.microsoft", **sizes
        )

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        if self.bits == 16:
            return self.op("MatMul", x, self.bfloat16(inputs, outputs))
        weights = self.blocks(outputs, [inputs // self.BLOCK, self.BLOCK // 2])
        sizes = {"K": inputs, "N": outputs, "bits": 4, "block_size": self.BLOCK}
        return self.op("MatMulNBits", x, *weights, domain="com.microsoft", **sizes)

    def normalize(self, x: str) -> str:
        mean = self.op("ReduceMean", self.op("Mul", x, x), axes=[-1])
        unit = self.op("Div", x, self.op("Sqrt", self.op("Add", mean, self.constant(1e-5))))
        return self.op("Mul", unit, self.normal(self.WIDTH, deviation=1))

    def attend(self, x: str) -> str:
        def heads(order: list[int]) -> str:
            shape = self.constant([0, 0, self.HEADS, -1], "int64")
            split = self.op("Reshape", self.linear(x, self.WIDTH, self.WIDTH), shape)
            return self.op("Transpose", split, perm=order)

        scores = self.op("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1]))
        shares = self.op("Softmax", self.op("Mul", scores, self.constant(0.088)), axis=-1)
        mixed = self.op("MatMul", shares, heads([0, 2, 1, 3]))
        shape = self.constant([0, 0, self.WIDTH], "int64")
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), shape)
        return self.linear(joined, self.WIDTH, self.WIDTH)

    def feed_forward(self, x: str) -> str:
        gate, up = (self.linear(x, self.WIDTH, self.HIDDEN) for _ in range(2))
        hidden = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
        return self.linear(hidden, self.HIDDEN, self.WIDTH)


def language_model(path: Path, bits: int, size: float) -> Path:
    """Adds layers, at least one, until the weights, of 16 or of 4 bits, take `size` bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.data", "wb") as data:
        model = LanguageModel(data, bits)
        x = model.embed(model.input("input_ids", ["batch", "tokens"], TensorProto.INT64))
        table_size = data.tell()  # The last layer takes as much.
        while data.tell() == table_size or data.tell() + table_size < size:
            x = model.op("Add", x, model.attend(model.normalize(x)))
            x = model.op("Add", x, model.feed_forward(model.normalize(x)))
        logits = model.linear(model.normalize(x), model.WIDTH, model.VOCABULARY)
    return model.save(path, logits, 3)

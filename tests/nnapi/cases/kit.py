"""The start of every spec here. A family's file follows it, and states each expected value outright
or works it out with simple loops from the operation's definition."""

import collections
import itertools
import math
import random

Tensor = collections.namedtuple("Tensor", "type data channels", defaults=[None])
RANDOM = random.Random(1)


def floats(shape: list, data: list) -> Tensor:
    return Tensor(("TENSOR_FLOAT32", shape), data)


def ints(shape: list, data: list) -> Tensor:
    return Tensor(("TENSOR_INT32", shape), data)


def bools(shape: list, data: list) -> Tensor:
    return Tensor(("TENSOR_BOOL8", shape), data)


def steps(shape: list, data: list, scale: float, zero: int = 0, kind: str = "8_ASYMM") -> Tensor:
    return Tensor(("TENSOR_QUANT" + kind, shape, scale, zero), data)


def cells(*shape: int) -> list:
    """Every index into a tensor of that shape, in order."""
    return list(itertools.product(*[range(extent) for extent in shape]))


def noise(*shape: int) -> Tensor:
    return floats(list(shape), [RANDOM.randint(-16, 16) / 16 for _ in cells(*shape)])


def at(tensor: Tensor, *index: int) -> float:
    position = 0
    for extent, i in zip(tensor.type[1], index):
        position = position * extent + i
    return tensor.data[position]


def table(shape: list, element: object) -> Tensor:
    return floats(shape, [element(*index) for index in cells(*shape)])


def constant(tensor: Tensor) -> object:
    return Parameter("constant", tensor.type, tensor.data, extraParams=tensor.channels)


def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


NOTHING = floats([0], [])


def case(operation: str, operands: list, results: list, name: str = "") -> object:
    """Tensors become inputs, and the other operands constants."""
    data = {}

    def declare(role: object, tensor: Tensor) -> object:
        operand = role("x", tensor.type, extraParams=tensor.channels)
        data[operand] = tensor.data
        return operand

    given = [declare(Input, x) if isinstance(x, tuple) else x for x in operands]
    Model(operation).Operation(operation, *given).To([declare(Output, y) for y in results])
    return Example(data, name=name)

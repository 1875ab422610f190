"""The random choices that a generator makes: attributes, shapes, element types and inputs."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import paddle

from .framework import Array, Tensor

T = TypeVar("T")
Shape = Sequence[int]

# Element types. One that is listed twice is drawn twice as often.
FLOAT32 = ("float32",)
FLOATS = ("float32", "float32", "float32", "float64")
INDICES = ("int32", "int64")
INTEGERS = (*INDICES * 4, "int8", "uint8", "int16")
NUMBERS = (*FLOATS, *INDICES)
ANY = (*FLOATS * 3, *INTEGERS, "bool", "bool")


class Draw:
    """A seeded source of choices. It declares the model's inputs, and keeps their values."""

    def __init__(self, generator: str, seed: int, static: bool = False) -> None:
        self.rng = np.random.default_rng([zlib.crc32(generator.encode()), seed])
        self.inputs: list[Tensor] = []
        self.feeds: dict[str, Array] = {}
        self._values: list[tuple[Tensor, Array]] = []
        self._dynamic_share = self.pick(0.0, 0.5, 1.0) * (not static)

    # Attributes

    def flag(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def pick(self, *options: T) -> T:
        return options[self.rng.integers(len(options))]

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def integers(self, low: int, high: int, count: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def real(self, low: float = -3, high: float = 3) -> float:
        """Often a multiple of 0.5, which inputs hit exactly, or a short decimal."""
        value = float(self.rng.uniform(low, high))
        return float(min(max(self.pick(round(value * 2) / 2, round(value, 2)), low), high))

    def permutation(self, count: int) -> list[int]:
        return [int(index) for index in self.rng.permutation(count)]

    def axis(self, x: Tensor, extra: int = 0) -> int:
        """An axis of `x` with `extra` more dimensions, counted from either end."""
        rank = max(len(x.shape) + extra, 1)
        return self.integer(-rank, rank - 1)

    def axes(self, x: Tensor, min_count: int = 1) -> list[int]:
        """Distinct axes in any order, each counted from either end."""
        rank = len(x.shape)
        chosen = self.permutation(rank)[: self.integer(min(min_count, rank), rank)]
        return [axis - self.pick(0, rank) for axis in chosen]

    # Shapes

    def size(self) -> int:
        return self.pick(1, 1, 2, 2, 3, 3, 4, 5, 7)

    def shape(self, min_rank: int = 0, max_rank: int = 4) -> list[int]:
        return [self.size() for _ in range(self.integer(min_rank, max_rank))]

    def broadcastable(self, shape: Shape) -> list[int]:
        """A shape that broadcasts to `shape`."""
        trailing = shape[self.pick(0, self.integer(0, len(shape))) :]
        return [self.pick(size, size, 1) for size in trailing]

    # Values

    def array(self, shape: Shape, dtype: str, edges: Sequence[float] = ()) -> Array:
        """Values with ties, zeros and negatives. Some of them may be taken from `edges`."""
        kind = np.dtype(dtype).kind
        if kind == "b":
            return np.asarray(self.rng.random(shape) < self.pick(0.1, 0.5, 0.9))
        if kind != "f":
            values = np.asarray(self.rng.integers(-6 * (kind == "i"), 7, shape), dtype)
            limits = np.iinfo(dtype)
            edges = [e for e in edges if isinstance(e, int) and limits.min <= e <= limits.max]
        elif self.flag():
            values = np.asarray(self.rng.integers(-8, 9, shape) / 2, dtype)
        else:
            values = np.asarray(self.rng.standard_normal(shape) * 2, dtype)
        if edges and self.flag():
            extremes = self.rng.choice(np.array(edges, dtype), shape)
            values = np.where(self.rng.random(shape) < 0.5, extremes, values)
        return values

    def value_of(self, x: Tensor) -> Array:
        """What a tensor that was drawn here holds."""
        return next(array for tensor, array in self._values if tensor is x)

    def shape_of(self, x: Tensor) -> list[int]:
        """The shape at run time, where `x.shape` has -1 for a dynamic dimension."""
        return list(self.value_of(x).shape)

    def dtype_of(self, x: Tensor) -> str:
        return self.value_of(x).dtype.name

    # Tensors

    def feed(
        self,
        values: Any,
        dtype: str | None = None,
        static: bool = False,
        static_axis: int | None = None,
    ) -> Tensor:
        """A new input with these values. Dimensions that need not be static may be dynamic."""
        array = np.asarray(values, dtype)
        share = 0 if static else self._dynamic_share
        declared = [-1 if self.flag(share) else size for size in array.shape]
        if static_axis is not None:
            declared[static_axis] = array.shape[static_axis]
        name = f"x{len(self.feeds)}"
        tensor = paddle.static.data(name, declared, array.dtype.name)
        self.inputs.append(tensor)
        self.feeds[name] = array
        self._values.append((tensor, array))
        return tensor

    def weight(self, array: Array) -> Tensor:
        """A parameter with these values, or sometimes an input of a static shape."""
        if array.dtype != "float32" or self.flag(0.3):
            return self.feed(array, static=True)
        initializer = paddle.nn.initializer.Assign(array)
        tensor = paddle.create_parameter(
            list(array.shape), array.dtype.name, default_initializer=initializer
        )
        self._values.append((tensor, array))
        return tensor

    def tensor(
        self,
        shape: Shape,
        dtype: str = "float32",
        edges: Sequence[float] = (),
        static_axis: int | None = None,
    ) -> Tensor:
        return self.feed(self.array(shape, dtype, edges), static_axis=static_axis)

    def like(self, x: Tensor, shape: Shape | None = None, edges: Sequence[float] = ()) -> Tensor:
        """Another input of the type of `x`, and of its shape unless one is given."""
        return self.tensor(self.shape_of(x) if shape is None else shape, self.dtype_of(x), edges)

    def weight_like(self, x: Tensor, *shape: int) -> Tensor:
        return self.weight(self.array(shape, self.dtype_of(x)))

    def uniform(self, low: float, high: float, shape: Shape, dtype: str = "float32") -> Tensor:
        return self.feed(self.rng.uniform(low, high, shape), dtype)

    def indices(self, low: int, end: int, shape: Shape, dtype: str | None = None) -> Tensor:
        """An input of integers from `low` up to `end`, which is not included."""
        return self.feed(self.rng.integers(low, end, shape), dtype or self.pick(*INDICES))

    def scalar(self, value: float, dtype: str = "int32") -> Any:
        """A setting that is a number, or sometimes an input."""
        return self.feed([value], dtype, static=True) if self.flag(0.3) else value

    def vector(self, values: Sequence[int], dtype: str = "int32") -> Any:
        """A setting that is a list of numbers, an input, or a list that mixes the two."""
        form = self.pick("numbers", "numbers", "input", "mixed")
        if form == "input" and values:
            return self.feed(values, dtype, static=True)
        return [self.scalar(value, dtype) if form == "mixed" else value for value in values]

"""Helpers for writing cases. A case is a function of its inputs, and their values."""

import zlib
from collections import namedtuple

import cntk as C
import numpy as np

Case = namedtuple("Case", "name build inputs outputs expect also_v1")
CASES = []
random = np.random.RandomState(0)

# The sequences of a batch have different lengths.
KEEP = [[1, 0, 1, 1, 0], [0, 0, 0, 1, 0], [1, 1, 1, 1, 0]]


def reseed(name):
    random.seed(zlib.crc32(name.encode()))


def case(name, build, *inputs, outputs=(), expect=None, also_v1=True):
    """`expect` computes the result by its definition, where CNTK can't on a CPU."""
    CASES.append(Case(name, build, inputs, outputs, expect, also_v1))
    # The next case's data depends on this name alone, so that adding a case disturbs one other.
    reseed(name + " next")


class Input:
    def __init__(self, array, axes, free=()):
        self.array = np.asarray(array, getattr(array, "dtype", "float32"))
        self.axes = axes
        sample = self.array.shape[len(axes) :]
        self.shape = tuple(C.FreeDimension if i in free else n for i, n in enumerate(sample))

    def declare(self, name):
        return C.input_variable(self.shape, self.array.dtype, dynamic_axes=self.axes, name=name)


def normal(*shape, dtype="float32"):
    return np.asarray(random.standard_normal(shape), dtype)


def batch_of(array, free=()):
    return Input(array, [C.Axis.default_batch_axis()], free)


def sequences_of(array, axis="steps"):
    return Input(array, [C.Axis.default_batch_axis(), C.Axis(axis)])


def batch(*shape, free=(), dtype="float32"):
    return batch_of(normal(3, *shape, dtype=dtype), free)


def within(low, high, *shape):
    return batch_of(random.uniform(low, high, (3,) + shape).astype("float32"))


def sequences(*shape, steps=5, axis="steps", dtype="float32"):
    return sequences_of(normal(3, steps, *shape, dtype=dtype), axis)


def one_hots(count, *dynamic):
    return np.eye(count, dtype="float32")[random.randint(count, size=dynamic)]


def weights(*shape, dtype="float32"):
    return C.parameter(init=normal(*shape, dtype=dtype) * np.dtype(dtype).type(0.5))


def primitive(name, *operands):
    """One of the operators that the Python API reaches only by loading a v1 file."""
    from .v1_writer import Network

    network = Network(31)
    leaves = [network.input(x.name, x.shape) for x in operands]
    network.node(name, "y", leaves)
    model = network.load()
    by_name = {x.name: x for x in operands}
    return model.clone("share", {x: by_name[x.name] for x in model.arguments})

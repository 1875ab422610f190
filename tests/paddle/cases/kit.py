"""What the cases are written with. A case is a function of its inputs, and their values."""

import types
import zlib
from collections import namedtuple

import numpy as np
import paddle

RELEASE = ".".join(paddle.__version__.split(".")[:2])
if RELEASE == "1.8":
    from paddle import fluid

    static, layers, nn, ops = fluid, fluid.layers, None, None
    cond, while_loop = layers.cond, layers.while_loop
else:
    from paddle import base as fluid

    static, layers, nn, ops = paddle.static, None, paddle.nn.functional, paddle._C_ops
    cond, while_loop = static.nn.cond, static.nn.while_loop

# The releases that a case is recorded in.
FLUID, LEGACY, PIR = ("1.8",), ("2.6",), ("3.3",)
PROTOBUF, MODERN = FLUID + LEGACY, LEGACY + PIR

Case = namedtuple("Case", "name build arrays reference save_options")
CASES = []
_state = types.SimpleNamespace(random=None)


def start_family():
    CASES.clear()
    _state.random = np.random.RandomState(0)


def case(name, build, *arrays, only=MODERN, reference=None, **save_options):
    """A `reference` gives the outputs in place of `build`, if Paddle has no CPU kernel for that."""
    if RELEASE in only:
        CASES.append(Case(name, build, arrays, reference, save_options))
    # The next case's data depends on this name alone, so that adding a case disturbs one other.
    _state.random = np.random.RandomState(zlib.crc32(name.encode()))


def normal(*shape, dtype="float32"):
    return np.asarray(_state.random.standard_normal(shape) * 2, dtype)


def uniform(low, high, *shape):
    return np.asarray(_state.random.uniform(low, high, shape), "float32")


def integers(low, high, *shape, dtype="int64"):
    return np.asarray(_state.random.randint(low, high, shape), dtype)


def flags(*shape):
    return integers(0, 2, *shape, dtype="bool")


def floats(*values):
    return np.array(values, "float32")


def int32s(*values):
    return np.array(values, "int32")


def int64s(*values):
    return np.array(values, "int64")


def boxes(*shape, size=30):
    corner = uniform(0, size * 0.6, *shape, 2)
    return np.concatenate([corner, corner + uniform(size * 0.2, size * 0.6, *shape, 2)], -1)


class Sequence(np.ndarray):
    """An input whose rows are one sequence."""


def sequence(array):
    return array.view(Sequence)


class Dynamic(np.ndarray):
    """An input whose dimensions are dynamic, but for the last."""


def dynamic(array):
    return array.view(Dynamic)


def declare(name, array):
    if isinstance(array, Dynamic):
        return static.data(name, [-1] * (array.ndim - 1) + [array.shape[-1]], str(array.dtype))
    if isinstance(array, Sequence):
        return static.data(name, [-1, *array.shape[1:]], str(array.dtype), lod_level=1)
    return static.data(name, list(array.shape), str(array.dtype))


def to_feed(arrays):
    def convert(array):
        if not isinstance(array, Sequence):
            return np.asarray(array)
        return fluid.create_lod_tensor(np.asarray(array), [[len(array)]], fluid.CPUPlace())

    return {name: convert(array) for name, array in arrays.items()}


def weight(array):
    if RELEASE == "1.8":
        initializer = fluid.initializer.NumpyArrayInitializer(array)
        create = layers.create_parameter
    else:
        initializer, create = paddle.nn.initializer.Assign(array), paddle.create_parameter
    return create(list(array.shape), str(array.dtype), default_initializer=initializer)


def op(kind, inputs, outputs="Out", dtype=None, **attributes):
    """Appends an operator to a protobuf graph. An output with a leading _ is not returned."""
    block = static.default_main_program().current_block()
    first = next(iter(inputs.values()), None)
    first = first[0] if isinstance(first, list) else first
    made = {
        slot: block.create_var(
            name=fluid.unique_name.generate(kind), dtype=dtype or first.dtype, lod_level=0
        )
        for slot in outputs.split()
    }
    slots = {slot.lstrip("_"): variable for slot, variable in made.items()}
    block.append_op(type=kind, inputs=inputs, outputs=slots, attrs=attributes)
    results = [variable for slot, variable in made.items() if not slot.startswith("_")]
    return results[0] if len(results) == 1 else results

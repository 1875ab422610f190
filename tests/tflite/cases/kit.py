"""Builds small .tflite files with LiteRT's own schema, which owes nothing to ours."""

import inspect
import itertools
from dataclasses import dataclass, field, replace

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

CASES = []
RNG = np.random.default_rng(0)
SAME, VALID = 0, 1
RELU, RELU6, TANH = 1, 3, 4

# The tables of options whose names don't follow from the operator's.
TABLES = {
    "Pool2D": ["AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"],
    "Reducer": ["MEAN", "SUM", *(f"REDUCE_{x}" for x in ("ALL", "ANY", "MAX", "MIN", "PROD"))],
    "L2Norm": ["L2_NORMALIZATION"],
    "Conv3D": ["CONV_3D_TRANSPOSE"],
    "SequenceRNN": ["UNIDIRECTIONAL_SEQUENCE_RNN"],
}


@dataclass(eq=False)
class Tensor:
    """A tensor that is constant if it has `data`, and computed if it has a `producer`."""

    dtype: str
    shape: tuple = ()
    data: np.ndarray | None = None
    scale: object = None
    zero: object = 0
    axis: int = 0
    is_state: bool = False
    #: Fields of the schema's tensor that the others don't cover.
    extras: dict = field(default_factory=dict)
    block_scales: object = None
    producer: object = None


@dataclass(eq=False)
class Operator:
    name: str
    inputs: list
    outputs: list
    options: dict
    order: int


@dataclass
class Subgraph:
    """A function of tensors like `arguments`, as the value of an option."""

    function: object
    arguments: list


@dataclass
class Case:
    name: str
    family: str
    function: object
    inputs: list
    #: The tolerance of quantized outputs in steps, or of hybrid ones as a fraction of their range.
    steps: int
    noise: float
    #: For an operator that LiteRT lacks, a function that computes the outputs with NumPy.
    expected: object


def case(name, function, *inputs, steps=1, noise=0.0, expected=None):
    family = inspect.stack()[1].frame.f_globals["__name__"].split(".")[-1]
    CASES.append(Case(name, family, function, [tensor(x) for x in inputs], steps, noise, expected))


def normal(*shape):
    return RNG.standard_normal(shape).astype("float32")


def positive(*shape):
    return np.abs(normal(*shape)) + np.float32(0.1)


def integers(low, high, *shape, dtype="int32"):
    return RNG.integers(low, high, shape).astype(dtype)


def booleans(*shape):
    return normal(*shape) > 0


def tensor(value):
    """Python's numbers become int32 or float32."""
    if value is None or isinstance(value, Tensor):
        return value
    array = np.asarray(value)
    if not isinstance(value, np.ndarray | np.generic) and array.dtype.kind != "b":
        array = array.astype("int32" if array.dtype.kind == "i" or not array.size else "float32")
    return Tensor(array.dtype.name, array.shape, array)


def quantized(scale, zero=0, dtype="int8", axis=0):
    """The type of a quantized result."""
    return Tensor(dtype, scale=scale, zero=zero, axis=axis)


def levels(shape, scale, zero=0, dtype="int8", axis=0):
    """Random quantized data."""
    high = 8 if dtype == "int4" else 3000 if dtype in ("int32", "int64") else np.iinfo(dtype).max
    data = integers(0 if dtype == "uint8" else -high, high, *shape, dtype=dtype.replace("t4", "t8"))
    return Tensor(dtype, shape, data, scale, zero, axis)


def state(*shape, like=None):
    return replace(like or Tensor("float32"), shape=shape, is_state=True)


def blank(like):
    """A tensor of the type of `like`, which may be a type's name."""
    if isinstance(like, str):
        return Tensor(like)
    like = tensor(like)
    return Tensor(like.dtype, like.shape, None, like.scale, like.zero, like.axis)


_numbers = itertools.count()


def op(code, *inputs, out=None, **options):
    """Returns the results. `out` has their types, by default the first operand's with no shape."""
    inputs = [tensor(x) for x in inputs]
    outputs = [
        blank(x) for x in (out if isinstance(out, list) else [out or replace(inputs[0], shape=())])
    ]
    operator = Operator(code, inputs, outputs, options, next(_numbers))
    for output in outputs:
        output.producer = operator
    return (outputs or operator) if isinstance(out, list) else outputs[0]


def operators_of(results):
    """`results` may also hold operators that have no outputs."""
    found, pending = set(), list(results)
    while pending:
        item = pending.pop()
        operator = item if isinstance(item, Operator) or item is None else item.producer
        if operator is not None and operator not in found:
            found.add(operator)
            pending += operator.inputs
    return sorted(found, key=lambda operator: operator.order)


def record(kind, **fields):
    """An object of the schema. Its fields are named as in schema.fbs of LiteRT."""
    made = getattr(schema, kind + "T")()
    for name, value in fields.items():
        first, *rest = name.split("_")
        camel_case = first + "".join(word.title() for word in rest)
        getattr(made, camel_case)
        setattr(made, camel_case, value)
    return made


class Writer:
    def __init__(self):
        self.model = record("Model", version=3, operator_codes=[], subgraphs=[], buffers=[])
        self.buffer(b"")

    def buffer(self, data):
        self.model.buffers.append(record("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def subgraph(self, function, arguments):
        """Adds a subgraph, whose inputs are x0, x1... and whose outputs are y0, y1..."""
        graph, number = record("SubGraph", tensors=[]), len(self.model.subgraphs)
        self.model.subgraphs.append(graph)
        inputs = [blank(x) for x in arguments]
        results = function(*inputs)
        results = results if isinstance(results, list | tuple) else [results]
        outputs = [y for y in results if isinstance(y, Tensor)]
        names = {y: f"y{i}" for i, y in enumerate(outputs)}
        names |= {x: f"x{i}" for i, x in enumerate(inputs)}
        indices = {None: -1}

        def index(x):
            if x not in indices:
                encoded = self.tensor(x, names.get(x, ""), index)
                indices[x] = len(graph.tensors)
                graph.tensors.append(encoded)
            return indices[x]

        graph.inputs = [index(x) for x in inputs]
        graph.operators = [self.operator(each, index) for each in operators_of(results)]
        graph.outputs = [index(y) for y in outputs]
        return number

    def tensor(self, x, name, index):
        made = record("Tensor", name=name, shape=list(x.shape), is_variable=x.is_state, **x.extras)
        made.type = getattr(schema.TensorType, x.dtype.upper())
        if x.data is not None:
            data = x.data.ravel()
            if x.dtype == "int4":
                data = np.append(data, [0] * (data.size % 2)).astype("uint8")
                data = data[0::2] & 15 | data[1::2] << 4
            made.buffer = self.buffer(data.tobytes())
        if x.scale is not None:
            scales = np.ravel(x.scale).astype("float32")
            zeros = np.broadcast_to(x.zero, scales.shape).astype("int64")
            made.quantization = record(
                "QuantizationParameters", scale=scales, zero_point=zeros, quantized_dimension=x.axis
            )
        if x.block_scales is not None:
            size, scales = x.data.size // x.block_scales.size, index(tensor(x.block_scales))
            blocks = record("BlockwiseQuantization", scales=scales, zero_points=-1, block_size=size)
            made.quantization = record("QuantizationParameters", details_type=2, details=blocks)
        return made

    def operator(self, source, index):
        options = {name: self.option(value) for name, value in source.options.items()}
        made = record(
            "Operator",
            opcode_index=len(self.model.operatorCodes),
            inputs=[index(x) for x in source.inputs],
            outputs=[index(y) for y in source.outputs],
            intermediates=[index(x) for x in options.pop("intermediates", [])],
        )
        number = getattr(schema.BuiltinOperator, source.name, schema.BuiltinOperator.CUSTOM)
        code = record("OperatorCode", builtin_code=number, deprecated_builtin_code=min(number, 127))
        code.version = options.pop("version", 1)
        self.model.operatorCodes.append(code)
        if number == schema.BuiltinOperator.CUSTOM:
            code.customCode = source.name
            packed = np.int32(options["struct"]).tobytes() if "struct" in options else None
            made.customOptions = np.frombuffer(packed or flexbuffers.Dumps(options), np.uint8)
        elif options:
            self.add_options(made, source.name, options)
        return made

    def option(self, value):
        if isinstance(value, list):
            return [self.option(item) for item in value]
        return (
            self.subgraph(value.function, value.arguments) if isinstance(value, Subgraph) else value
        )

    @staticmethod
    def add_options(made, name, options):
        table = next((table for table, names in TABLES.items() if name in names), name)
        wanted = table.replace("_", "").lower() + "options"
        for suffix in ("", "2"):
            for kind, number in vars(getattr(schema, "BuiltinOptions" + suffix)).items():
                if kind.lower() == wanted:
                    setattr(made, f"builtinOptions{suffix}Type", number)
                    return setattr(made, f"builtinOptions{suffix}", record(kind, **options))
        raise KeyError(f"{name} has no table of options")

    def finish(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def to_file(function, *inputs):
    writer = Writer()
    writer.subgraph(function, inputs)
    return writer.finish()

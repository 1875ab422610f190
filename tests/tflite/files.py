"""The models in files/, for what one recorded run can't show. record.py saves them."""

import io
import zipfile
from dataclasses import replace

import flatbuffers
import numpy as np
from cases.kit import (
    RELU,
    SAME,
    Subgraph,
    Tensor,
    Writer,
    levels,
    normal,
    op,
    quantized,
    record,
    state,
    to_file,
)

FILES = {}
VECTOR = Tensor("float32", (3,))


def saved(function):
    FILES[function.__name__] = function
    return function


@saved
def two_signatures():
    writer = Writer()
    writer.model.signatureDefs = []
    for key, name in (("negate", "NEG"), ("square", "SQUARE")):
        index = writer.subgraph(lambda x, name=name: op(name, x), [VECTOR])
        inputs = [record("TensorMap", name="value", tensor_index=0)]
        outputs = [record("TensorMap", name=key + "d", tensor_index=1)]
        writer.model.signatureDefs.append(
            record(
                "SignatureDef",
                signature_key=key,
                subgraph_index=index,
                inputs=inputs,
                outputs=outputs,
            )
        )
    return writer.finish()


@saved
def repeated_names():
    writer = Writer()
    writer.subgraph(lambda a, b: [op("SUB", a, b)] * 2, [VECTOR, VECTOR])
    for tensor, name in zip(writer.model.subgraphs[0].tensors, ["same", "same", ""]):
        tensor.name = name
    return writer.finish()


@saved
def residual_int8():
    """Two convolutions and a sum, with a dynamic batch."""
    inner = quantized(0.05, -20)

    def convolved(x):
        weights, bias = levels((3, 3, 3, 3), [0.002] * 3), levels((3,), [1e-4] * 3, dtype="int32")
        return op(
            "CONV_2D",
            x,
            weights,
            bias,
            padding=SAME,
            stride_h=1,
            stride_w=1,
            fused_activation_function=RELU,
        )

    def network(x):
        x.extras = {"shape_signature": [-1, 6, 5, 3]}
        first = convolved(op("QUANTIZE", x, out=inner))
        padded = op("PAD", op("ADD", first, convolved(first)), [[0, 0], [1, 1], [1, 1], [0, 0]])
        return op("DEQUANTIZE", convolved(padded), out=x)

    return to_file(network, Tensor("float32", (1, 6, 5, 3)))


def table(builder, *fields):
    """Builds a table. A field is None, a byte, text, an array, a tuple for a table, or a list."""

    def offset(value):
        if isinstance(value, str):
            return builder.CreateString(value)
        if isinstance(value, np.ndarray):
            return builder.CreateNumpyVector(value)
        if isinstance(value, tuple):
            return table(builder, *value)
        items = [offset(item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    offsets = {i: offset(x) for i, x in enumerate(fields) if not isinstance(x, int | None)}
    builder.StartObject(len(fields))
    for i, value in enumerate(fields):
        if i in offsets:
            builder.PrependUOffsetTRelativeSlot(i, offsets[i], 0)
        elif value is not None:
            builder.PrependInt8Slot(i, value, 0)
    return builder.EndObject()


@saved
def with_metadata():
    normalization = (1, (np.float32([127.5, 0.25]), np.float32([2])))
    image = ("image", None, None, None, [normalization])
    scores = ("scores", "How likely", None, None, None, None, [("names.txt", None, 2)])
    builder = flatbuffers.Builder()
    builder.Finish(table(builder, "Tiny", None, "v1", [(None, None, [image], [scores])]), b"M001")
    writer = Writer()
    writer.subgraph(lambda x: op("NEG", x), [VECTOR])
    buffer = writer.buffer(bytes(builder.Output()))
    writer.model.metadata = [record("Metadata", name="TFLITE_METADATA", buffer=buffer)]
    file = io.BytesIO(writer.finish())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo("names.txt"), "cat\ndog\nbird\n")
    return file.getvalue()


@saved
def weights_after_the_model():
    """Adds [1, 2, 3], which lies at an odd offset after the FlatBuffer."""
    writer = Writer()
    writer.subgraph(lambda x: op("ADD", x, np.zeros(3, "float32")), [VECTOR])
    writer.model.buffers[1] = record("Buffer", offset=1001, size=12)
    return writer.finish().ljust(1001, b"\0") + np.float32([1, 2, 3]).tobytes()


@saved
def custom_operator():
    def network(x):
        return op("Scale", x, factor=2.5, out=quantized(0.5))

    return to_file(network, replace(quantized(0.2), shape=(3,)))


@saved
def unsupported():
    def network(x):
        results = [op(name, x) for name in ("edgetpu-custom-op", "FlexErf", "STABLEHLO_CBRT")]
        results.append(op("ADD", x, x, fused_activation_function=4))
        results.append(op("FULLY_CONNECTED", x, normal(2, 3), None, weights_format=1))
        results.append(op("SOFTMAX", op("CAST", op("CAST", x, out="string"), out=x), beta=1.0))
        words = [op("QUANTIZE", x, out=quantized(scale, 0, "int16")) for scale in (0.1, 0.2)]
        results.append(op("LESS", *words, out="bool"))
        features = op("QUANTIZE", op("RESHAPE", x, [1, 3]), out=quantized(0.1))
        weights = levels((2, 3), 0.1), levels((2, 4), 0.1, 0, "int16"), None
        memory = state(1, 8, like=quantized(0.1, 0, "int16"))
        results.append(
            op("SVDF", features, *weights, memory, rank=1, fused_activation_function=RELU)
        )
        return [*results, op("MUL", x, state(3))]

    return to_file(network, VECTOR)


@saved
def calls_itself():
    def call(x):
        return op("STABLEHLO_COMPOSITE", x, name="again", decomposition_subgraph_index=1)

    return to_file(
        lambda x: op(
            "STABLEHLO_COMPOSITE", x, name="first", decomposition_subgraph_index=Subgraph(call, [x])
        ),
        VECTOR,
    )


@saved
def random():
    def network(logits):
        draws = [
            op(name, [4000], out=logits) for name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL")
        ]
        return [*draws, op("MULTINOMIAL", logits, 4000, out="int64")]

    return to_file(network, Tensor("float32", (1, 2)))


@saved
def lsh_projection():
    seeds = np.float32([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    return to_file(
        lambda x: [op("LSH_PROJECTION", seeds, x, out="int32", type=kind) for kind in (1, 2)],
        Tensor("int32", (3, 1)),
    )

"""Writes v1 files of any version, which no CNTK that still installs can. Shapes are NumPy's."""

import struct
import tempfile

import cntk as C
import numpy as np


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def text(string):
    return string.encode("utf-16-le") + b"\0\0"


def shape(extents):
    return pack(f"{len(extents) + 1}I", len(extents), *extents[::-1])


def flags(*values):
    return pack(f"Q{len(values)}?", len(values), *values[::-1])


def matrix(array):
    rows = array.shape[-1] if array.ndim else 1
    header = pack("Q", array.itemsize) + text("unnamed") + pack("iQQ", 0, rows, array.size // rows)
    return b"d" + text("BMAT") + header + array.tobytes() + text("EMAT")


class Network:
    def __init__(self, version, dtype="float32"):
        self.version, self.dtype = version, np.dtype(dtype)
        self.nodes = []

    def since(self, version, payload):
        return payload if self.version >= version else b""

    def real(self, value):
        return np.array(value, self.dtype).tobytes()

    def node(self, kind, name, operands=(), payload=b"", precision=None):
        self.nodes.append((kind, name, operands, payload, precision))
        return name

    def input(self, name, extents):
        is_oldest = self.version == 1 and len(extents) == 3  # Width, 0, height, channels.
        layout = pack("4I", extents[1], 0, extents[0], extents[2]) if is_oldest else shape(extents)
        payload = pack("QQ", int(np.prod(extents)), 0) + layout
        payload += self.since(8, pack("I", 1) + text("")) + self.since(10, pack("f", 0))
        return self.node("InputValue", name, payload=payload)

    def parameter(self, array):
        array = np.asarray(array, self.dtype)
        if self.version >= 3:
            payload = pack("f", 1) + shape(array.shape)
        else:
            payload = pack("?QQ", True, array.shape[-1], array.size // array.shape[-1])
        return self.node(
            "LearnableParameter", f"p{len(self.nodes)}", payload=payload + matrix(array)
        )

    def times(self, name, left, right):
        payload = self.since(3, pack("Q", 1)) + self.since(12, pack("i", -1))
        return self.node("Times", name, [left, right], payload)

    def window(self, kernel, maps, strides, padded, kind=0, layout=1, lower=(0,), upper=(0,)):
        """What convolution and pooling share, from version 5 on."""
        payload = shape(kernel) + shape(maps) + shape(strides) + flags(True) + flags(*padded)
        payload += shape(lower) + shape(upper) + pack("iiQ", kind, layout, 0) + self.since(9, b"\0")
        return payload + self.since(20, shape([0])) + self.since(21, b"\0") + self.since(23, b"\0")

    def save(self, outputs=(), criteria=()):
        data = text("BCN") + self.since(
            2, text("BVersion") + pack("Q", self.version) + text("EVersion")
        )
        data += pack("Q", len(self.nodes)) + text("BNodeList")
        usual = "float" if self.dtype == "float32" else "double"
        for kind, name, _, payload, precision in self.nodes:
            data += self.since(7, text(precision or usual)) + text(kind) + text(name) + payload
        data += text("ENodeList") + text("BRelation")
        for _, name, operands, _, _ in self.nodes:
            data += text(name) + pack("Q", len(operands)) + b"".join(map(text, operands))
        data += text("ERelation") + text("BRootNodes")
        criterion = "Criteria" if self.version == 1 else "Criterion"
        for group, names in (
            ("Feature", ()),
            ("Label", ()),
            (criterion, criteria),
            ("Output", outputs),
        ):
            data += text(f"B{group}Nodes") + pack("Q", len(names)) + b"".join(map(text, names))
            data += text(f"E{group}Nodes")
        return data + text("ERootNodes") + text("ECN")

    def load(self):
        with tempfile.NamedTemporaryFile() as file:
            file.write(self.save())
            file.flush()
            return C.load_model(file.name)

"""Finishes the lowering of a WebAssembly module from 64-bit to 32-bit addresses.

Binaryen's --memory64-lowering misses the SIMD instructions that load or store part of a vector, and
leaves their addresses as i64. This wraps each to i32. A browser rejects a module in which one is
missed or wrapped twice, so a fault here can't give wrong numbers.
"""

from __future__ import annotations

TYPE_SECTION, FUNCTION_SECTION, CODE_SECTION = 1, 3, 10
BR_TABLE, TYPED_SELECT, MISC_PREFIX, SIMD_PREFIX = 0x0E, 0x1C, 0xFC, 0xFD
LOCAL_GET, LOCAL_SET, WRAP, V128 = b"\x20", b"\x21", b"\xa7", b"\x7b"

# The immediates of the instructions, by opcode: how many LEB128 numbers, or how many bytes.
NUMBERS = {
    **dict.fromkeys([2, 3, 4, 6, 7, 8, 9, 0x0C, 0x0D, 0x10, 0x12, 0x18, 0xD0, 0xD2], 1),
    **dict.fromkeys([*range(0x20, 0x27), *range(0x3F, 0x43)], 1),
    **dict.fromkeys([0x11, 0x13, *range(0x28, 0x3F)], 2),
}
BYTES = {0x43: 4, 0x44: 8}
MISC_NUMBERS = {8: 2, 9: 1, 10: 2, 11: 1, 12: 2, 13: 1, 14: 2, 15: 1, 16: 1, 17: 1}
PARTIAL_LOADS = {*range(1, 11), 92, 93}
LANE_ACCESSES = set(range(84, 92))
SIMD_NUMBERS = dict.fromkeys([0, 11, *PARTIAL_LOADS, *LANE_ACCESSES], 2)
SIMD_BYTES = {12: 16, 13: 16, **dict.fromkeys([*range(21, 35), *LANE_ACCESSES], 1)}


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def has_more(self) -> bool:
        return self.at < len(self.data)

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self) -> int:
        (byte,) = self.take(1)
        return byte if byte < 0x80 else byte & 0x7F | self.number() << 7

    def sized(self) -> bytes:
        return self.take(self.number())


def encode(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + encode(number >> 7)


def with_size(data: bytes) -> bytes:
    return encode(len(data)) + data


def skip_instruction(code: Reader) -> int | None:
    """Returns the instruction's SIMD opcode, if it has one."""
    (opcode,) = code.take(1)
    numbers, size, simd = NUMBERS.get(opcode, 0), BYTES.get(opcode, 0), None
    if opcode in (BR_TABLE, TYPED_SELECT):
        numbers = code.number() + (opcode == BR_TABLE)
    elif opcode == MISC_PREFIX:
        numbers = MISC_NUMBERS.get(code.number(), 0)
    elif opcode == SIMD_PREFIX:
        simd = code.number()
        numbers, size = SIMD_NUMBERS.get(simd, 0), SIMD_BYTES.get(simd, 0)
    for _ in range(numbers):
        code.number()
    code.take(size)
    return simd


def lower_function(body: bytes, parameters: int) -> bytes:
    if SIMD_PREFIX not in body:
        return body
    code = Reader(body)
    groups = [(code.number(), code.take(1)) for _ in range(code.number())]
    # A lane's address lies under its vector on the stack, so the vector waits in a new local.
    spare = encode(parameters + sum(count for count, _ in groups))
    groups.append((1, V128))
    parts = [encode(len(groups)), *(encode(count) + kind for count, kind in groups)]
    while code.has_more():
        start = code.at
        simd = skip_instruction(code)
        if simd in PARTIAL_LOADS:
            parts.append(WRAP)
        elif simd in LANE_ACCESSES:
            parts.append(LOCAL_SET + spare + WRAP + LOCAL_GET + spare)
        parts.append(body[start : code.at])
    return b"".join(parts)


def lower_simd(module: bytes) -> bytes:
    file = Reader(module)
    parts = [file.take(8)]
    parameters_of_type, parameters = [], []
    while file.has_more():
        kind, section = file.number(), Reader(file.sized())
        content = section.data
        if kind == TYPE_SECTION:
            for _ in range(section.number()):
                _form, inputs, _results = section.take(1), section.sized(), section.sized()
                parameters_of_type.append(len(inputs))
        elif kind == FUNCTION_SECTION:
            parameters = [parameters_of_type[section.number()] for _ in range(section.number())]
        elif kind == CODE_SECTION:
            content = encode(section.number()) + b"".join(
                with_size(lower_function(section.sized(), count)) for count in parameters
            )
        parts.append(encode(kind) + with_size(content))
    return b"".join(parts)

def count(*shape: int) -> Tensor:
    return floats(list(shape), list(range(len(cells(*shape)))))


grid = count(2, 3)
case("RESHAPE", [grid, [3, -1]], [count(3, 2)])
case("RESHAPE", [grid, ints([2], [3, -1])], [count(3, 2)], "shape_as_input")
case("EXPAND_DIMS", [grid, -1], [count(2, 3, 1)])
case("SQUEEZE", [count(1, 2, 1), [0]], [count(2, 1)])
case("SQUEEZE", [count(1, 1), NOTHING], [count(1)], "all")
case("TRANSPOSE", [grid, NOTHING], [floats([3, 2], [0, 3, 1, 4, 2, 5])])
case(
    "TRANSPOSE",
    [count(1, 2, 2), ints([3], [2, 0, 1])],
    [floats([2, 1, 2], [0, 2, 1, 3])],
    "setting",
)
case(
    "CONCATENATION",
    [steps([1], [8], 0.5), steps([2], [1, 2], 4.0), 0],
    [steps([3], [14, 14, 18], 1.0, 10)],
)
case("PACK", [1, count(2), floats([2], [7, 8])], [floats([2, 2], [0, 7, 1, 8])])
case("SPLIT", [count(2, 2), 1, 2], [floats([2, 1], [0, 2]), floats([2, 1], [1, 3])])
case("TILE", [count(2, 1), [1, 2]], [floats([2, 2], [0, 0, 1, 1])])
case("REVERSE", [grid, [1]], [floats([2, 3], [2, 1, 0, 5, 4, 3])])
case("FILL", [ints([2], [1, 2]), 7], [ints([1, 2], [7, 7])])
case("RANK", [grid], [Tensor(("INT32", []), [2])])
pair = constant(ints([1, 2], [1, 2]))
case("PAD", [steps([1], [50], 1.0, 9), pair], [steps([4], [9, 50, 9, 9], 1.0, 9)])
case("PAD_V2", [count(1), pair, 4.5], [floats([4], [4.5, 0, 4.5, 4.5])])
case("MIRROR_PAD", [count(3), pair, 0], [floats([6], [1, 0, 1, 2, 1, 0])], "reflect")
case("MIRROR_PAD", [count(3), pair, 1], [floats([6], [0, 0, 1, 2, 2, 1])], "symmetric")
case("CHANNEL_SHUFFLE", [count(6), 2, -1], [floats([6], [0, 3, 1, 4, 2, 5])])

deep, wide = count(1, 1, 2, 4), floats([1, 2, 4, 1], [0, 1, 4, 5, 2, 3, 6, 7])
case("DEPTH_TO_SPACE", [deep, 2], [wide])
case("SPACE_TO_DEPTH", [wide, 2], [deep])
case(
    "DEPTH_TO_SPACE",
    [count(1, 8, 1, 1), 2, True],
    [floats([1, 2, 2, 2], [0, 2, 4, 6, 1, 3, 5, 7])],
    "nchw",
)
case("BATCH_TO_SPACE_ND", [count(4, 1, 1, 1), [1, 2]], [floats([2, 1, 2, 1], [0, 2, 1, 3])])
case(
    "SPACE_TO_BATCH_ND",
    [steps([1, 1, 3, 1], [10, 20, 30], 1.0, 5), [1, 2], constant(ints([2, 2], [0, 0, 1, 0]))],
    [steps([2, 1, 2, 1], [5, 20, 10, 30], 1.0, 5)],
)

case("GATHER", [grid, 1, ints([2], [2, 0])], [floats([2, 2], [2, 0, 5, 3])])
case("EMBEDDING_LOOKUP", [ints([1], [1]), grid], [floats([1, 3], [3, 4, 5])])
case(
    "HASHTABLE_LOOKUP",
    [ints([2], [9, 4]), ints([2], [-1, 9]), grid],
    [floats([2, 3], [3, 4, 5, 0, 0, 0]), steps([2], [1, 0], 1.0)],
)
case("SLICE", [grid, ints([2], [1, 1]), [1, -1]], [floats([1, 2], [4, 5])])
case("STRIDED_SLICE", [grid, [1, 0], [2, 0], [1, -2], 2, 2, 1], [floats([2], [5, 3])], "masks")
# Row 0 has blocks 0 and 1, and row 1 has block 1. A block is one row by two columns.
case(
    "DENSIFY",
    [
        steps([6], [11, 12, 13, 14, 15, 16], 1.0, 5),
        [0, 1, 2],
        [1],
        [0, 1, 0],
        [2, 2, 2],
        [],
        [],
        [0, 2, 3],
        [0, 1, 1],
        [],
        [],
    ],
    [steps([2, 4], [11, 12, 13, 14, 5, 5, 15, 16], 1.0, 5)],
)


def fingerprint(seed: int, item: int) -> int:
    """FarmHash's Fingerprint64 of eight bytes, signed. The words are 16-bit limbs, lowest first."""

    def word(limbs: list) -> list:
        carry, result = 0, []
        for limb in limbs:
            result.append((carry + limb) & 0xFFFF)
            carry = (carry + limb) >> 16
        return result

    def plus(a: list, b: list) -> list:
        return word([a[i] + b[i] for i in range(4)])

    def times(a: list, b: list) -> list:
        return word([sum(a[j] * b[i - j] for j in range(i + 1)) for i in range(4)])

    def xor(a: list, b: list) -> list:
        return [a[i] ^ b[i] for i in range(4)]

    def down(a: list, by: int, wraps: bool) -> list:
        limbs = (a + (a if wraps else [0] * 4))[by // 16 :]
        return [(limbs[i] | limbs[i + 1] << 16) >> by % 16 & 0xFFFF for i in range(4)]

    def mix(a: list) -> list:
        return xor(a, down(a, 47, False))

    k2 = [0x404F, 0x2F90, 0x6A3B, 0x9AE1]
    factor = plus(k2, [16, 0, 0, 0])
    b = word([seed, 0, 0, 0])[:2] + word([item, 0, 0, 0])[:2]
    a = plus(b, k2)
    c = plus(times(down(b, 37, True), factor), a)
    d = times(plus(down(a, 25, True), b), factor)
    top = times(mix(times(xor(d, mix(times(xor(c, d), factor))), factor)), factor)
    return (top[3] - (top[3] >> 15 << 16)) * 2**32 + top[2] * 2**16 + top[1]


# The seeds 1, 2, 0.5 and -1 as the bits of a float32.
seeds = [0x3F800000, 0x40000000, 0x3F000000, 0xBF800000]
bits = [int(0.25 * fingerprint(seed, 7) - 2 * fingerprint(seed, 12345) > 0) for seed in seeds]
hashing = [
    constant(floats([2, 2], [1, 2, 0.5, -1])),
    ints([2], [7, 12345]),
    floats([2], [0.25, -2]),
]
case("LSH_PROJECTION", [*hashing, 2], [ints([4], bits)], "dense")
case(
    "LSH_PROJECTION",
    [*hashing, 3],
    [ints([2], [2 * bits[0] + bits[1], 4 + 2 * bits[2] + bits[3]])],
    "sparse",
)

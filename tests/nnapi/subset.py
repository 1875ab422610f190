"""The Python that specs may use. Every assertion holds in CPython with NumPy too."""

import collections
import copy
import functools
import itertools
import math
import random
from itertools import chain as joined

import numpy as np

# Numbers
assert [7 // 2, -7 // 2, 7 % -2, -7 % 2, 7 / 2, -7.5 // 2, -7.5 % 2] == [3, -4, -1, 1, 3.5, -4, 0.5]
assert [-(2**2), 2**-1, 2**3**2, 1 + 2 * 3 << 1 | 1, ~5 & 7 ^ 1] == [-4, 0.5, 512, 15, 3]
assert [0x1F, 0b11, 1_000, 1e3, 2.5e-1, True + True] == [31, 3, 1000, 1000, 0.25, 2]
assert [round(2.5), round(-3.5), round(2.675, 2), int(-2.9), int("12")] == [2, -4, 2.67, -2, 12]
assert [abs(-2), min(3, 1, 2), max([1, -5], key=abs), sum([[1], [2]], [])] == [2, 1, -5, [1, 2]]
assert [math.floor(-0.5), math.ceil(0.5), math.pow(2, 3), math.sqrt(9)] == [-1, 1, 8, 3]
assert 1 < 2 <= 2 != 3 and not 1 < 2 < 2 and (1, 2) < (1, 3) and 2 not in [1] and "b" in "abc"
assert isinstance(True, int) and isinstance([], (str, list)) and not isinstance((), list)
zero = 0
assert (zero or 5, zero and 1 / zero, 1 if zero else 2) == (5, 0, 2)

# Text
assert "{%d, %s}, %g, %.2f%%" % (3.7, [1, "a"], 1e-5, 0.5) == "{3, [1, 'a']}, 1e-05, 0.50%"  # noqa: UP031
assert "{{{}}} {name} {:.1f}".format(2.0, 0.25, name=(1,)) == "{2.0} (1,) 0.2"  # noqa: UP032
assert ", ".join(map(str, [1e16, None, True])).upper() == "1E+16, NONE, TRUE"

# Lists are shared, and slices are copies.
a = b = [0, 1, 2, 3]
a += [4]
c = a[::-2]
a[0], a[-1] = a[-1], a[0]
a[1:3] = [7, 8]
a[1] *= 2
assert b == [4, 14, 8, 3, 0] and c == [4, 2, 0] and a[7:] == [] and a[-9:1] == [4]
a.insert(-1, a.pop(0))
assert a == [14, 8, 3, 4, 0] and sorted(a, reverse=True)[:2] == [14, 8]
assert list(range(5, 0, -2)) == [5, 3, 1] and [0, 1] * 2 == [0, 1, 0, 1] and [*a[:1], 1] == [14, 1]
assert [(i, j) for i in range(3) if i for j in range(i)] == [(1, 0), (2, 0), (2, 1)]
assert list(zip(*enumerate("ab", 1))) == [(1, 2), ("a", "b")]
d = {key: [key] for key in (2, 1)}
e = copy.deepcopy(d)
d[1.0].append(5)
assert list(d.items()) == [(2, [2]), (1, [1, 5])] and e[1] == [1] and d.get(3, 4) == 4


# Functions and loops
def describe(first: int, second: int = 2, *rest: int, last: int = 9, **others: int) -> list:
    return [first, second, rest, last, others]


def first_odd_square(limit: int) -> int:
    n = 1
    while True:
        n += 1
        if n % 2 == 0:
            continue
        elif n > limit:
            break
        else:
            return n * n
    return -1


assert describe(1) == [1, 2, (), 9, {}]
assert describe(*[1, 3, 5], **dict(last=0, z=1)) == [1, 3, (5,), 0, {"z": 1}]
assert [first_odd_square(9), first_odd_square(2)] == [9, -1]
assert (lambda x: lambda y: x - y)(5)(3) == 2

# Modules
Point = collections.namedtuple("Point", "x, y", defaults=[7])
assert Point(1) == (1, 7) and Point(y=2, x=3).y == 2
assert list(itertools.product([0, 1], repeat=2)) == [(0, 0), (0, 1), (1, 0), (1, 1)]
assert list(joined([1], (2,))) == [1, 2] and functools.reduce(lambda x, y: x * y, [2, 3], 4) == 24
deck = list(range(8))
random.seed(0)
random.shuffle(deck)
assert deck == [4, 1, 5, 2, 0, 3, 7, 6]
r = random.Random(2**40 + 5)
assert [r.random(), r.randint(-5, 1000), r.uniform(1, 3), r.choice("abcdef")] == [
    0.5043802970418443,
    270,
    2.327596559014716,
    "a",
]

grid = np.arange(6).reshape(2, -1)
assert grid.transpose().tolist() == [[0, 3], [1, 4], [2, 5]] and np.prod(grid.shape) == 6
assert grid[:, ::-1][1].tolist() == [5, 4, 3] and grid[1, -1] == 5
assert (np.array([[1], [2]]) * grid[0] / 2).flatten().tolist() == [0, 0.5, 1, 0, 1, 2]
assert np.concatenate(np.split(grid, 2), axis=1).tolist() == [[0, 1, 2, 3, 4, 5]]
assert np.pad([1, 2], [[1, 0]], "constant", constant_values=3.9).tolist() == [3, 1, 2]
assert np.pad([1, 2, 3], [(4, 1)], mode="reflect").tolist() == [1, 2, 3, 2, 1, 2, 3, 2]
assert np.pad([1, 2, 3], 2, mode="symmetric").tolist() == [2, 1, 1, 2, 3, 3, 2]
assert list(np.maximum(np.linspace(-1, 1, 5), 0)) == [0, 0, 0, 0.5, 1]

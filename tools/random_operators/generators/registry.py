"""How a generator is declared. It builds a model in Paddle's default program, and returns the
outputs. A model that Paddle rejects is skipped, so a generator need only be valid most of the time.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, nan
from typing import Any, Callable

from ..draw import FLOATS, Draw
from ..framework import Tensor

GENERATORS: dict[str, Callable[[Draw], Any]] = {}

# Edge values. Integer tensors take only the integers that they can hold.
LARGE = (2**24 + 1, -(2**24) - 3, 2**31 - 1, 2**53 + 1, -(2**53) - 3)
TINY = (0.0, -0.0, 1e-9, -3e-9, 1e-16, 2e-8)
STEEP = (30.0, -30.0, 19.5, 60.0, -60.0, 1e-6)
NON_FINITE = (inf, -inf, nan)


def model(name: str, build: Callable[[Draw], Any], when: bool = True) -> None:
    """Registers a generator that draws all its inputs itself. `when` limits it to some releases."""
    if when:
        assert name not in GENERATORS, f"two generators are named {name}"
        GENERATORS[name] = build


def operator(
    name: str,
    build: Callable[[Draw, Tensor], Any],
    dtypes: Sequence[str] = FLOATS,
    ranks: tuple[int, int] = (0, 4),
    edges: Sequence[float] = (),
    when: bool = True,
) -> None:
    """Registers a generator that is given a first input, of one of these types and ranks."""
    model(name, lambda d: build(d, d.tensor(d.shape(*ranks), d.pick(*dtypes), edges)), when)

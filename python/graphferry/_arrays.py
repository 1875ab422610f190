"""Reads and writes .npz files."""

from __future__ import annotations

import zipfile
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, NDArray

# NumPy is imported late, so that it doesn't slow down the command's startup.


def save(path: str, arrays: Mapping[str, ArrayLike]) -> None:
    """Saves the arrays. Unlike `numpy.savez`, this accepts any name, such as "file"."""
    import numpy as np

    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(name + ".npy", "w", force_zip64=True) as entry:
                np.save(entry, np.asarray(array), allow_pickle=False)


def load(path: str) -> dict[str, NDArray[Any]]:
    import numpy as np

    with np.load(path) as archive:
        return dict(archive)

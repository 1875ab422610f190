"""The generators of random models, by family. Importing a family registers its generators."""

from . import (
    control,
    creation,
    detection,
    elementwise,
    image,
    indexing,
    layers,
    layout,
    legacy,
    linear_algebra,
    quantization,
    reduction,
)
from .registry import GENERATORS

__all__ = [
    "GENERATORS",
    "control",
    "creation",
    "detection",
    "elementwise",
    "image",
    "indexing",
    "layers",
    "layout",
    "legacy",
    "linear_algebra",
    "quantization",
    "reduction",
]

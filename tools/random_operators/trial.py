"""One trial: a random model, run in Paddle and by each route, and the comparison."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np

from .draw import Draw
from .framework import SUFFIX, Array, Tensor, run_model, save_model
from .generators import GENERATORS
from .routes import ROUTES, Stop, widened

# Relative and absolute. Paddle keeps settings and image coordinates in float32 for any tensor.
TOLERANCES = {"float32": (1e-3, 1e-4), "float64": (1e-5, 1e-5)}


@dataclass(frozen=True)
class Case:
    generator: str
    seed: int


@dataclass(frozen=True)
class Settings:
    graphferry: Path
    routes: list[str]
    keep: Path | None


@dataclass(frozen=True)
class Result:
    verdict: str
    detail: str = ""
    # The operators of the model, if Paddle ran it.
    operators: frozenset[str] = frozenset()

    @property
    def is_failure(self) -> bool:
        return self.verdict not in ("match", "unsupported", "rejected")


class Recording(NamedTuple):
    feeds: dict[str, Any]
    outputs: list[Array]
    operators: frozenset[str]


def flattened(results: Any) -> list[Tensor]:
    if isinstance(results, (list, tuple)):
        return [tensor for result in results for tensor in flattened(result)]
    return [] if results is None else [results]


def compare(expected: list[Array], actual: list[Array]) -> None:
    if len(actual) != len(expected):
        raise Stop("invalid", f"{len(actual)} outputs, expected {len(expected)}")
    for position, (wanted, got) in enumerate(zip(expected, actual)):
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            types = f"{got.dtype}{list(got.shape)}, expected {wanted.dtype}{list(wanted.shape)}"
            raise Stop("wrong", f"output {position} is {types}")
        if wanted.dtype.name in TOLERANCES:
            close = np.isclose(got, wanted, *TOLERANCES[wanted.dtype.name], equal_nan=True)
        else:
            close = got == wanted
        if not close.all():
            first = int(np.argmin(close))
            values = f"{got.flat[first]}, expected {wanted.flat[first]}"
            raise Stop("wrong", f"element {first} of output {position} ({got.dtype}) is {values}")


def summary(error: Exception) -> str:
    return " ".join(str(error).split("Error Message Summary:")[-1].split())[-300:]


def record(draw: Draw, generator: str, model: Path) -> Recording:
    saved = save_model(model, lambda: (draw.inputs, flattened(GENERATORS[generator](draw))))
    feeds = {name: draw.feeds[name] for name in saved.inputs}
    return Recording(feeds, run_model(model, feeds), saved.operators)


def record_any_way(case: Case, model: Path) -> Recording:
    """Falls back to static shapes, since many of Paddle's checks fail on a dynamic dimension."""
    try:
        return record(Draw(case.generator, case.seed), case.generator, model)
    except Exception:
        return record(Draw(case.generator, case.seed, static=True), case.generator, model)


def attempt(case: Case, settings: Settings, model: Path, on_accepted: Callable[[], None]) -> Result:
    try:
        feeds, expected, operators = record_any_way(case, model)
    except Exception as error:
        return Result("rejected", f"{type(error).__name__}: {summary(error)}")
    on_accepted()
    np.savez(model.with_name("inputs.npz"), **feeds)
    np.savez(model.with_name("expected.npz"), *expected)
    result = Result("match", "", operators)
    for route in settings.routes:
        wanted = [widened(array) for array in expected] if route == "paddle" else expected
        try:
            compare(wanted, ROUTES[route](settings.graphferry, model, feeds))
        except Exception as error:
            verdict = error.verdict if isinstance(error, Stop) else "invalid"
            result = Result(verdict, f"via {route}: {summary(error)}", operators)
        if result.is_failure:
            break
    return result


def run_trial(case: Case, settings: Settings, on_accepted: Callable[[], None]) -> Result:
    """Calls `on_accepted` once Paddle has run the model, before anything of ours runs."""
    with tempfile.TemporaryDirectory() as folder:
        result = attempt(case, settings, Path(folder, "model" + SUFFIX), on_accepted)
        if settings.keep and result.is_failure:
            kept = settings.keep / f"{case.generator}_{case.seed}"
            shutil.copytree(folder, kept, dirs_exist_ok=True)
    return result

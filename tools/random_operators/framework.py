"""Saves and runs models in the installed Paddle, whether it is release 2 or 3."""

from __future__ import annotations

import zlib  # noqa: F401  Paddle 2.6 crashes in zlib unless the system's is loaded first.
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
import numpy.typing as npt
import paddle

Array = npt.NDArray[Any]
# A symbolic tensor: a Variable in Paddle 2, a pir.Value in Paddle 3.
Tensor = Any

RELEASE = tuple(int(part) for part in paddle.__version__.split(".")[:2])
IS_PIR = RELEASE >= (3, 0)
FORMAT = "paddle-json" if IS_PIR else "paddle"
SUFFIX = ".json" if IS_PIR else ".pdmodel"


class Model(NamedTuple):
    inputs: list[str]
    operators: frozenset[str]


def save_model(path: Path, build: Callable[[], tuple[list[Tensor], list[Tensor]]]) -> Model:
    """Saves the program whose inputs and outputs `build` gives. Unread inputs are left out."""
    paddle.enable_static()
    main, startup = paddle.static.Program(), paddle.static.Program()
    scope = paddle.static.scope_guard(paddle.static.Scope())
    with scope, paddle.static.program_guard(main, startup), paddle.utils.unique_name.guard():
        inputs, outputs = build()
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(startup)
        used = [x for x in inputs if is_read(x, main)]
        paddle.static.save_inference_model(str(path.with_suffix("")), used, outputs, executor)
    return Model([x.name for x in used], frozenset(operator_types(main)))


def is_read(x: Tensor, program: Any) -> bool:
    if IS_PIR:
        return not x.use_empty()
    return any(x.name in op.input_arg_names for block in program.blocks for op in block.ops)


def operator_types(program: Any) -> Iterator[str]:
    for op in (op for block in program.blocks for op in block.ops):
        name = op.name().partition(".")[2] if IS_PIR else op.type
        yield from (name, name.rstrip("_"))


def run_model(path: Path, feeds: dict[str, Array]) -> list[Array]:
    """Runs a saved model in the executor, which applies none of the predictor's optimizations."""
    executor = paddle.static.Executor(paddle.CPUPlace())
    with paddle.static.scope_guard(paddle.static.Scope()):
        prefix = str(path.with_suffix(""))
        program, names, outputs = paddle.static.load_inference_model(prefix, executor)
        # An in-place operator would write through to the caller's array.
        feed = {name: feeds[name].copy() for name in names}
        values = executor.run(program, feed=feed, fetch_list=outputs, return_numpy=False)
        return [np.array(value) for value in values]


def legacy_op(kind: str, inputs: dict[str, Tensor], outputs: str = "Out", **attributes: Any) -> Any:
    """Appends an operator that has no function in Paddle 2.

    `outputs` lists the slots. One with a leading underscore is not returned.
    """
    block = paddle.static.default_main_program().current_block()
    first = next(iter(inputs.values()))
    dtype = (first[0] if isinstance(first, list) else first).dtype
    made = {
        slot: block.create_var(name=paddle.utils.unique_name.generate(kind), dtype=dtype)
        for slot in outputs.split()
    }
    slots = {slot.lstrip("_"): variable for slot, variable in made.items()}
    block.append_op(type=kind, inputs=inputs, outputs=slots, attrs=attributes)
    return [variable for slot, variable in made.items() if not slot.startswith("_")]


def raw_op(kind: str, inputs: dict[str, Tensor], outputs: str = "Out", **attributes: Any) -> Any:
    """As `legacy_op`, in either release. Inputs and attributes must be in Paddle 3's order."""
    if not IS_PIR:
        present = {slot: tensor for slot, tensor in inputs.items() if tensor is not None}
        return legacy_op(kind, present, outputs, **attributes)
    results = getattr(paddle._C_ops, kind)(*inputs.values(), *attributes.values())
    results = results if isinstance(results, (list, tuple)) else [results]
    return [result for slot, result in zip(outputs.split(), results) if not slot.startswith("_")]

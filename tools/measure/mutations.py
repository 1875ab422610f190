"""Damages converted models, and counts how many of the faults `graphferry check` finds and names.

usage: python tools/measure/mutations.py SHARED [FOLDER...] [OPTION...]

Run it with a Python that has onnx and onnxruntime. A mutation counts if onnxruntime runs the
damaged model, and its result then fails the corpus's recording. It exits 1 unless the check
catches all of those, names the right source operator for 90% of them, and passes each undamaged
model.
"""

from __future__ import annotations

import argparse
import collections
import importlib
import json
import multiprocessing
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

ATTEMPTS = 4
# Damages one node of a graph, or says that it doesn't apply.
Mutation = Callable[[Any, Any, random.Random], bool]


def attribute(node: Any, name: str) -> Any:
    return next((a for a in node.attribute if a.name == name), None)


def damage_weights(node: Any, graph: Any, rng: random.Random) -> bool:
    floats = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)
    tensors = [t for t in graph.initializer if t.name in node.input and t.data_type in floats]
    if not tensors:
        return False
    tensor = max(tensors, key=lambda t: np.prod(t.dims))
    if sum(tensor.name in other.input for other in nodes_of(graph)) > 1:
        return False
    values = numpy_helper.to_array(tensor).copy()
    flat = values.reshape(-1)
    start = rng.randrange(max(flat.size, 1))
    count, factor = rng.choice([(1, -2), (flat.size // 16 + 1, 1.5), (flat.size, 1.05)])
    flat[np.arange(start, start + min(count, flat.size)) % max(flat.size, 1)] *= factor
    tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    return True


def shift_pads(node: Any, graph: Any, rng: random.Random) -> bool:
    pads = attribute(node, "pads")
    if not pads:
        return False
    begin = rng.randrange(len(pads.ints) // 2)
    pads.ints[begin] += 1
    pads.ints[begin + len(pads.ints) // 2] = max(pads.ints[begin + len(pads.ints) // 2] - 1, 0)
    return True


def change_stride(node: Any, graph: Any, rng: random.Random) -> bool:
    strides = attribute(node, "strides")
    if not strides:
        return False
    axis = rng.randrange(len(strides.ints))
    strides.ints[axis] = 2 if strides.ints[axis] == 1 else 1
    return True


def change_axis(node: Any, graph: Any, rng: random.Random) -> bool:
    axis, axes = attribute(node, "axis"), attribute(node, "axes") or attribute(node, "perm")
    if axis:
        axis.i += -1 if axis.i != 0 else 1
    elif axes and axes.name == "perm":
        axes.ints[-1], axes.ints[-2] = axes.ints[-2], axes.ints[-1]
    elif axes:
        first = list(axes.ints).index(min(axes.ints))
        axes.ints[first] += -1 if axes.ints[first] != 0 else 1
    elif node.op_type in ("LogSoftmax", "Softmax"):
        node.attribute.append(onnx.helper.make_attribute("axis", -2))
    else:
        return False
    return True


def swap_operands(node: Any, graph: Any, rng: random.Random) -> bool:
    if node.op_type not in ("Concat", "Div", "Greater", "Less", "MatMul", "Pow", "Sub", "Where"):
        return False
    if len(node.input) > 1:
        node.input[-1], node.input[-2] = node.input[-2], node.input[-1]
    return len(node.input) > 1


MUTATIONS: list[Mutation] = [damage_weights, shift_pads, change_stride, change_axis, swap_operands]


def graphs_of(graph: Any) -> Iterator[Any]:
    yield graph
    for inner in (a.g for node in graph.node for a in node.attribute if a.HasField("g")):
        yield from graphs_of(inner)


def nodes_of(graph: Any) -> list[Any]:
    return [node for inner in graphs_of(graph) for node in inner.node]


def remove_names(graph: Any) -> None:
    """Renames every tensor except the inputs and outputs, as another converter might."""
    kept = {"", *(port.name for port in [*graph.input, *graph.output])}
    numbers: dict[str, int] = {}

    def renamed(name: str) -> str:
        return name if name in kept else f"t{numbers.setdefault(name, len(numbers))}"

    for inner in graphs_of(graph):
        for item in [*inner.input, *inner.output, *inner.initializer]:
            item.name = renamed(item.name)
        for node in inner.node:
            node.input[:], node.output[:] = map(renamed, node.input), map(renamed, node.output)


def changes_result(model: Any, case: Path, slack: float) -> bool:
    """Runs `differs` in a process of its own, since onnxruntime crashes on some damaged models."""
    context = multiprocessing.get_context("fork")
    process = context.Process(target=lambda: sys.exit(int(differs(model, case, slack))))
    process.start()
    process.join(30)
    process.kill()
    return process.exitcode == 1


def differs(model: Any, case: Path, slack: float) -> bool:
    """Whether an output is further from the recording than `slack` of its largest value."""
    cases = importlib.import_module("cases")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnx.shape_inference.infer_shapes(model, strict_mode=True)
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        for example in cases.manifest(case)["examples"]:
            names = (port["name"] for port in example["inputs"])
            results = session.run(None, dict(zip(names, cases.tensors(case, example, "in"))))
            for port, y, x in zip(example["outputs"], cases.tensors(case, example, "out"), results):
                atol = max(port["atol"], slack * np.abs(y.astype("f8")).max(initial=0))
                if x.size != y.size or not np.allclose(x.ravel(), y.ravel(), port["rtol"], atol):
                    return True
    except Exception:  # A model that the runtime rejects misleads nobody.
        return False
    return False


def mutants(model: Any, case: Path, seed: int, slack: float) -> Iterator[tuple[str, Any, str]]:
    """For each kind of mutation that can change the result: its name, a model and the culprit."""
    for mutation in MUTATIONS:
        rng = random.Random(f"{seed} {case.name} {mutation.__name__}")
        count = len(nodes_of(model.graph))
        copy, attempts = onnx.ModelProto(), 0
        copy.CopyFrom(model)
        nodes = nodes_of(copy.graph)
        for index in rng.sample(range(count), count):
            if not mutation(nodes[index], copy.graph, rng):
                continue
            if changes_result(copy, case, slack):
                yield mutation.__name__, copy, nodes[index].doc_string
                break
            attempts += 1
            if attempts == ATTEMPTS:
                break
            copy.CopyFrom(model)
            nodes = nodes_of(copy.graph)


def outcomes(case: Path, options: argparse.Namespace, work: Path) -> Iterator[str]:
    cases = importlib.import_module("cases")
    source, path = cases.stage(case, work), work / "model.onnx"
    flags = cases.manifest(case).get("args", [])
    convert = [options.graphferry, "convert", source, "-o", path, "--no-check", *flags]
    convert += ["--fp16"] * options.fp16
    slack = 0.02 if options.fp16 else 0
    if subprocess.run(convert, capture_output=True).returncode != 0:
        return
    model = onnx.load(path)
    if changes_result(model, case, slack):
        return
    flags = [word for pair in zip(flags[::2], flags[1::2]) for word in pair if pair[0] != "--opset"]
    check = [options.graphferry, "check", source, path, "--json", *flags]
    if subprocess.run(check, capture_output=True).returncode != 0:
        print(f"alarm   {source.name}, undamaged", flush=True)
        yield "alarm"
    for kind, mutant, culprit in mutants(model, case, options.seed, slack):
        for node in nodes_of(mutant.graph):
            node.doc_string = ""
        if options.nameless:
            remove_names(mutant.graph)
        onnx.save(mutant, path)
        result = json.loads(subprocess.run(check, capture_output=True).stdout)
        first = result.get("first_mismatch", {})
        is_named = culprit.startswith(f"{first.get('place')} (")
        outcome = "named" if is_named else "caught" if first else "missed"
        if not is_named:
            said = (
                f"{first['place']} ({first['source_op']})"
                if first
                else result.get("verdict", result)
            )
            print(f"{outcome:7} {source.name}, {kind} in {culprit}: {said}", flush=True)
            if options.keep:
                shutil.copytree(work, options.keep / f"{source.name}-{kind}", dirs_exist_ok=True)
        yield outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folders", nargs="*", default=["cntk", "onnx", "paddle"])
    parser.add_argument("--fp16", action="store_true", help="damage half-precision conversions")
    parser.add_argument("--graphferry", default="build/bin/graphferry")
    parser.add_argument("--nameless", action="store_true", help="rename all inner tensors too")
    parser.add_argument("--keep", type=Path, help="a folder for those that were not named")
    parser.add_argument("--only", default="", help="a pattern for the models' names")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    onnx.defs.get_all_schemas()  # Done once, this is inherited by every fork.
    onnxruntime.set_default_logger_severity(4)
    sys.path.append(str(options.shared / "tools"))

    counts: collections.Counter[str] = collections.Counter()
    for folder in options.folders:
        for case in sorted((options.shared / "corpus" / folder).glob("*.expected.npz")):
            with tempfile.TemporaryDirectory() as work:
                if re.search(options.only, f"{folder}/{case.name}"):
                    counts.update(outcomes(case, options, Path(work)))
    alarms = counts.pop("alarm", 0)
    total = counts.total()
    print(f"{total} mutations: {total - counts['missed']} caught, {counts['named']} named")
    print(f"{alarms} undamaged models failed")
    return (
        0 if total > 0 and counts["missed"] + alarms == 0 and counts["named"] >= 0.9 * total else 1
    )


if __name__ == "__main__":
    sys.exit(main())

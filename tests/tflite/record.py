"""Records what LiteRT computes for each case in cases/, and saves the models of files.py.

    python tests/tflite/record.py

It needs the package ai-edge-litert, and rewrites recordings/litert/FAMILY.npz. That holds for each
case the arrays CASE/graph, CASE/in/NAME, CASE/out/POSITION, and for a quantized output
CASE/atol/POSITION. The cases that state their own outputs go to recordings/numpy/ instead.
"""

import importlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from cases.kit import CASES, to_file
from files import FILES

HERE = Path(__file__).parent


def run(graph, arrays):
    """Returns each output, and whether it is quantized."""
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=graph, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), arrays):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    return [
        (interpreter.get_tensor(port["index"]), port["quantization_parameters"]["scales"].size > 0)
        for port in interpreter.get_output_details()
    ]


def arrays_of(case):
    graph, feed = to_file(case.function, *case.inputs), [x.data for x in case.inputs]
    results = [(y, False) for y in case.expected(*feed)] if case.expected else run(graph, feed)
    arrays = {"graph": np.frombuffer(graph, np.uint8)}
    arrays |= {f"in/x{i}": x for i, x in enumerate(feed)}
    for i, (y, is_quantized) in enumerate(results):
        arrays[f"out/{i}"] = y
        if is_quantized or case.noise:
            arrays[f"atol/{i}"] = np.float64(case.steps if is_quantized else case.noise * np.ptp(y))
    return arrays


def main():
    for path in sorted(HERE.glob("cases/*.py")):
        importlib.import_module(f"cases.{path.stem}")
    families = defaultdict(dict)
    for case in CASES:
        family = families["numpy" if case.expected else "litert", case.family]
        try:
            family |= {f"{case.name}/{key}": array for key, array in arrays_of(case).items()}
        except Exception as error:
            raise RuntimeError(case.name) from error
    for (recorder, name), arrays in families.items():
        np.savez_compressed(HERE / f"recordings/{recorder}/{name}.npz", **arrays)
    for name, build in FILES.items():
        (HERE / f"files/{name}.tflite").write_bytes(build())


if __name__ == "__main__":
    main()

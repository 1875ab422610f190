"""Builds small ONNX models, and writes them as cases for the corpus's judge."""

import json

import numpy as np
import onnx
import onnxruntime

CASES = {}


def literal(value):
    array = np.asarray(value)
    if array.dtype == "float64" and not isinstance(value, np.ndarray | np.generic):
        array = array.astype("float32")
    element = {"float64": "double", "float32": "float"}.get(array.dtype.name, array.dtype.name)
    shape = str(list(array.shape)) if array.ndim else ""
    return f"{element}{shape} {{{', '.join(f'{x}' for x in array.ravel())}}}"


def declare(name, array, dimensions):
    element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, element, dimensions)


def case(name, body, *feeds, answer=None, rtol=1e-5, flags=(), **constants):
    """`body` is in ONNX's text syntax, and computes y and perhaps z from the arrays of each feed.

    All dimensions are dynamic, and axis 0 of every input has the same name. Each of `constants` is
    a Constant node, where Python's floats are float32. `answer` takes a feed's arrays and gives y.
    Without it, onnxruntime does, with its optimizers off.
    """
    nodes = "".join(f"{key} = Constant<value = {literal(x)}>()\n" for key, x in constants.items())
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 20]> case () => () {{ {nodes} {body} }}'
    )
    graph = model.graph
    for key, array in feeds[0].items():
        dimensions = [f"{key}{axis}" if axis else "n" for axis in range(array.ndim)]
        graph.input.append(declare(key, array, dimensions))
    written = {output for node in graph.node for output in node.output}
    outputs = [output for output in "yz" if output in written]
    if answer:
        results = [[np.asarray(answer(**feed))] for feed in feeds]
    else:
        graph.output.extend(onnx.ValueInfoProto(name=output) for output in outputs)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        results = [session.run(None, feed) for feed in feeds]
        del graph.output[:]
    graph.output.extend(declare(key, y, [None] * y.ndim) for key, y in zip(outputs, results[0]))
    assert name not in CASES, name
    CASES[name] = model, feeds, results, rtol, list(flags)


def write_cases(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, (model, feeds, results, rtol, flags) in CASES.items():
        onnx.save(model, folder / f"{name}.onnx")
        arrays, examples = {}, []
        for k, (feed, outputs) in enumerate(zip(feeds, results)):
            arrays |= {f"feed{k}/in/{i}": x for i, x in enumerate(feed.values())}
            arrays |= {f"feed{k}/out/{i}": y for i, y in enumerate(outputs)}
            allowed = [rtol if y.dtype.kind == "f" else 0 for y in outputs]
            ports = [
                {"name": port.name, "rtol": error, "atol": error / 10}
                for port, error in zip(model.graph.output, allowed)
            ]
            inputs = [{"name": key} for key in feed]
            examples.append({"name": f"feed{k}", "inputs": inputs, "outputs": ports})
        manifest = {"model": f"{name}.onnx", "args": flags, "examples": examples}
        np.savez(folder / f"{name}.expected.npz", manifest=json.dumps(manifest), **arrays)

"""Records what onnxruntime computes for each case in cases.py and its siblings.

    python tests/onnx/record.py     with onnx 1.22 or later

It rewrites recordings/onnxruntime/operators.npz, which holds for each case the arrays CASE/graph,
CASE/in/NAME and CASE/out/POSITION.
"""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxruntime_cases  # noqa: F401
import recent_cases  # noqa: F401
from cases import CASES


def to_model(case):
    """The inputs are a, b, c... and the outputs those of y, z and w that the body writes."""
    feed = dict(zip("abcdefgh", case.arrays))
    domains = f'"": {case.opset}, "own": 1' + ', "com.microsoft": 1' * ("microsoft" in case.body)
    header = f"<ir_version: 10, opset_import: [{domains}]>"
    model = onnx.parser.parse_model(f"{header} case () => () {{ {case.body} }} {case.functions}")
    graph = model.graph
    for name, array in feed.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, element, array.shape))
    for name, (element, shape, data) in case.weights.items():
        number = onnx.TensorProto.DataType.Value(element)
        graph.initializer.add(name=name, data_type=number, dims=shape, raw_data=data)
    written = {name for node in graph.node for name in node.output}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in "yzw" if name in written)
    return model.SerializeToString(), feed


def main():
    arrays = {}
    # Without this, onnxruntime rounds the activations that it multiplies by quantized weights.
    exact = onnxruntime.SessionOptions()
    exact.add_session_config_entry("session.qdq_matmulnbits_accuracy_level", "0")
    for case in CASES:
        try:
            graph, feed = to_model(case)
            results = onnxruntime.InferenceSession(graph, exact).run(None, feed)
        except Exception as error:
            raise RuntimeError(case.name) from error
        arrays[f"{case.name}/graph"] = np.frombuffer(graph, np.uint8)
        arrays.update({f"{case.name}/in/{name}": x for name, x in feed.items()})
        arrays.update({f"{case.name}/out/{i}": y for i, y in enumerate(results)})
    np.savez_compressed(Path(__file__).parent / "recordings/onnxruntime/operators.npz", **arrays)


if __name__ == "__main__":
    main()

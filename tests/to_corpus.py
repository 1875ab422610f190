"""Writes the recordings as cases for the corpus's judge, which runs conversions in onnxruntime.

usage: python tests/to_corpus.py GRAPHFERRY OUT_DIR FORMAT...
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np


def tolerance(array, atol):
    """As tight as in the corpus. A quantized output has a recorded `atol`."""
    if atol is not None:
        return {"atol": float(atol), "rtol": 0}
    if array.dtype.kind != "f":
        return {"atol": 0, "rtol": 0}
    sizes = np.abs(array.astype("f8"))
    return {"atol": 1e-5 * sizes[sizes < 1e38].max(initial=1e-2), "rtol": 1e-4}


def write_case(graphferry, stem, arrays, framework):
    paddle_suffix = ".json" if arrays["graph"][0] == ord("{") else ".pdmodel"
    model = stem.parent / (stem.name + (paddle_suffix if "weights" in arrays else ".bin"))
    flags = ["--outputs", arrays["outputs"].tobytes().decode()] if "outputs" in arrays else []
    model.write_bytes(arrays["graph"].tobytes())
    if "weights" in arrays and arrays["weights"].size:
        model.with_suffix(".pdiparams").write_bytes(arrays["weights"].tobytes())
    described = subprocess.run(
        [graphferry, "inspect", "--json", model, *flags], capture_output=True, check=True
    )
    ports = json.loads(described.stdout)
    inputs = [arrays["in/" + port["name"]] for port in ports["inputs"]]
    outputs = [arrays[f"out/{i}"] for i in range(len(ports["outputs"]))]
    example = {
        "name": "example",
        "ops": list(ports["operators"]),
        "inputs": [{"name": port["name"]} for port in ports["inputs"]],
        "outputs": [
            {"name": port["name"], **tolerance(outputs[i], arrays.get(f"atol/{i}"))}
            for i, port in enumerate(ports["outputs"])
        ],
    }
    np.savez(
        f"{stem}.expected.npz",
        manifest=json.dumps(
            {"model": model.name, "recorded_by": framework, "args": flags, "examples": [example]}
        ),
        **{f"example/in/{i}": x for i, x in enumerate(inputs)},
        **{f"example/out/{i}": y for i, y in enumerate(outputs)},
    )


def main(graphferry, out_dir, *formats):
    here = Path(__file__).parent
    for path in sorted(p for name in formats for p in here.glob(f"{name}/recordings/*/*.npz")):
        folder = Path(out_dir) / f"{path.stem}_{path.parent.name}"
        folder.mkdir(parents=True, exist_ok=True)
        cases = {}
        for key, array in np.load(path).items():
            name, _, part = key.partition("/")
            cases.setdefault(name, {})[part] = array
        recorder = "NumPy" if path.parent.name == "numpy" else path.parents[2].name
        for name, arrays in cases.items():
            write_case(graphferry, folder / name, arrays, recorder)


if __name__ == "__main__":
    main(*sys.argv[1:])

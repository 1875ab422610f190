"""Times conversions, the check and the evaluator beside their rivals.

usage: python tools/measure/speed.py SHARED RUNTIMES [--graphferry PROGRAM] [--only PART]

SHARED holds corpus/ and tools/, and RUNTIMES the environments that its setup-runtimes makes. Run
it with the Python of RUNTIMES/onnx, with 16 GB of free disk. On a busy machine, use `--clock cpu`.
It exits 1 if a target is missed. docs/figures.md gives the method. Some parts download models, and
`tf2onnx` first installs that converter and TensorFlow into RUNTIMES/tf2onnx.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import generated
import numpy as np
from benchmark import (
    PUBLISHED_MODELS,
    Benchmark,
    Command,
    Feed,
    Parts,
    Row,
    published_feed,
    run_parts,
)
from graphs import rival_command


def against_paddle2onnx(bench: Benchmark) -> Iterator[Row]:
    for name in ("resnet50", "resnet50_pir", "encoder_base", "encoder_base_pir"):
        model, about = bench.model(name), bench.cases.manifest(bench.case(name))
        unchecked, checked, rival = bench.race(
            bench.convert(model, "model.onnx", checked=False),
            bench.convert(model, "model.onnx", checked=True),
            rival_command(bench.runtimes, model, about, bench.out / "model.onnx"),
        )
        yield Row(f"{name}, --no-check / Paddle2ONNX", unchecked, rival, 0.1)
        yield Row(f"{name}, checked / Paddle2ONNX", checked, rival, 0.5)


def against_cp(bench: Benchmark) -> Iterator[Row]:
    name = "encoder_over_2gb"
    onnx = bench.converted("onnx", bench.model(name))
    for label, model, files, output in (
        (f"{name} to ONNX", bench.model(name), bench.model(name), "model.onnx"),
        ("that ONNX to .pdmodel", onnx, onnx.parent, "model.pdmodel"),
        ("that ONNX to .json", onnx, onnx.parent, "model.json"),
    ):
        unchecked, checked = (bench.convert(model, output, flag) for flag in (False, True))
        ours, copy = bench.race(unchecked, ["cp", "-r", files, "copy"])
        yield Row(f"{label}, --no-check / cp", ours, copy, 1.5)
        resident = bench.megabytes(unchecked, "VmHWM")
        yield Row(f"{label}, --no-check, resident MB", resident, None, 200)
        yield Row(f"{label}, checked, heap MB", bench.megabytes(checked, "RssAnon"), None, 1000)


def against_depth(bench: Benchmark) -> Iterator[Row]:
    models = [bench.model(f"encoder_{layers}_thin_layers") for layers in (120, 12)]
    deep, shallow = bench.race(*(bench.convert(m, "model.onnx", checked=True) for m in models))
    yield Row("120 layers / 12 layers, checked", deep, shallow, 12)


def language_models(bench: Benchmark) -> Iterator[Row]:
    for bits, kind in ((16, "bfloat16"), (4, "4 bits")):
        path = bench.kept / "language/model.onnx"
        model = generated.language_model(path, bits, bench.gigabytes * 1e9)
        label = f"{Path(f'{model}.data').stat().st_size / 1e9:.1f} GB in {kind}"
        unchecked, checked = (bench.convert(model, "model.onnx", flag) for flag in (False, True))
        ours, copy = bench.race(unchecked, ["cp", "-r", model.parent, "copy"])
        yield Row(f"{label}, --no-check / cp", ours, copy, 1.2)
        yield Row(f"{label}, checked, heap MB", bench.megabytes(checked, "RssAnon"), None, 1000)
        shutil.rmtree(model.parent)


def large_graphs(bench: Benchmark) -> Iterator[Row]:
    for generate in (generated.deep, generated.wide):
        models = [generate(bench.kept / f"{nodes}.onnx", nodes) for nodes in (100_000, 10_000)]
        large, small = bench.race(*(bench.convert(m, "model.onnx", checked=True) for m in models))
        yield Row(f"100,000 nodes, {generate.__name__}, checked, seconds", large, None, 3)
        yield Row("that / 10,000 nodes", large, small, 12)


def against_onnxslim(bench: Benchmark) -> Iterator[Row]:
    models = {name: bench.published_model(name) for name in PUBLISHED_MODELS}
    for path in sorted(bench.shared.glob("corpus/onnx_exports/diffusion_block_*.onnx")):
        models[path.stem] = path
    for name, model in models.items():
        ours, rival = bench.race(
            bench.convert(model, "model.onnx", checked=True),
            [bench.python("edge"), "-m", "onnxslim", model, "model.onnx"],
        )
        yield Row(f"{name}, checked / onnxslim", ours, rival, 0.5)


def evaluator_workloads(bench: Benchmark) -> Iterator[tuple[str, Path, Feed, float]]:
    """Each has a name, an ONNX file, inputs, and the ratio to reach."""
    for name in ("resnet50", "encoder_base"):
        model = bench.converted("onnx", bench.model(name))
        yield name, model, bench.recorded_feed(bench.case(name)), 1.1
    for name in PUBLISHED_MODELS:
        yield name, bench.published_model(name), published_feed(name), 2 if "int8" in name else 1.1
    random = np.random.default_rng(0)
    for generate, x in (
        (generated.convolutions_1d, random.standard_normal((1, 128, 4096), "float32")),
        (generated.transposed_convolutions, random.standard_normal((1, 512, 16, 16), "float32")),
        (generated.attention, random.standard_normal((1, 12, 512, 64), "float32")),
        (generated.integer_convolutions, random.integers(0, 256, (1, 128, 56, 56), "uint8")),
    ):
        limit = 2 if x.dtype == "uint8" else 1.1
        yield generate.__name__, generate(bench.kept / "layers.onnx"), {"x": x}, limit


def against_onnxruntime(bench: Benchmark) -> Iterator[Row]:
    """Our only run is the time of `run` less that of `inspect`, which loads the model too."""
    if not bench.counts_cpu:
        sys.exit("the part `onnxruntime` needs --clock cpu")
    for name, model, feed, limit in evaluator_workloads(bench):
        run: Command = [bench.program, "run", model, "--inputs", bench.saved(feed), "-o", "y.npz"]
        whole, loading = bench.race(run, [bench.program, "inspect", model])
        (warm,) = bench.run_times("onnx", "onnxruntime", feed, model)
        yield Row(f"{name}, evaluation / onnxruntime's warm run", whole - loading, warm, limit)


def install_tf2onnx(runtimes: Path) -> Path:
    """Returns the Python of an environment that has the rival."""
    folder = runtimes / "tf2onnx"
    if not list(folder.glob("lib/*/site-packages/tf2onnx")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        packages = ["tensorflow-cpu==2.22.1", "tf2onnx==1.17.0"]
        subprocess.run([folder / "bin/pip", "install", "-q", *packages], check=True)
    return folder / "bin/python"


def against_tf2onnx(bench: Benchmark) -> Iterator[Row]:
    model = bench.shared / "corpus/tflite/mobilenet_v2_int8_per_channel.tflite"
    ours = bench.convert(model, "model.onnx", checked=True)
    rival: Command = [
        *(install_tf2onnx(bench.runtimes), "-m", "tf2onnx.convert", "--tflite", model),
        *("--output", "model.onnx", "--opset", "17"),
    ]
    checked, unchecked_rival = bench.race(ours, rival)
    yield Row("MobileNetV2 int8, checked / tf2onnx", checked, unchecked_rival, 0.05)

    results = (bench.keep("ours", ours) / "model.onnx", bench.keep("rival", rival) / "model.onnx")
    feed = bench.recorded_feed(model.with_suffix(bench.cases.SUFFIX))
    our_run, rival_run = bench.run_times("onnx", "onnxruntime", feed, *results)
    yield Row("MobileNetV2 int8, run in onnxruntime / tf2onnx's result", our_run, rival_run, 1)


PARTS: Parts = {
    "paddle2onnx": against_paddle2onnx,
    "cp": against_cp,
    "language-models": language_models,
    "depth": against_depth,
    "large-graphs": large_graphs,
    "onnxslim": against_onnxslim,
    "onnxruntime": against_onnxruntime,
    "tf2onnx": against_tf2onnx,
}


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, PARTS))

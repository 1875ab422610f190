"""Times the converted models in real runtimes, beside their sources and a rival's conversions.

usage: python tools/measure/converted.py SHARED RUNTIMES [--graphferry PROGRAM] [--only PART]

SHARED holds corpus/ and tools/, and RUNTIMES the environments that its setup-runtimes makes. Run
it with the Python of RUNTIMES/onnx. It exits 1 if a target is missed. inference.py has the method.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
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


def onnx_sources(bench: Benchmark) -> Iterator[tuple[str, Path, Feed]]:
    for name in PUBLISHED_MODELS:
        yield name, bench.published_model(name), published_feed(name)
    for case in bench.cases.find([bench.shared / "corpus/onnx_exports"]):
        model = bench.cases.stage(case, bench.kept)
        yield model.stem, model, bench.recorded_feed(case)


def against_onnx_sources(bench: Benchmark) -> Iterator[Row]:
    for name, source, feed in onnx_sources(bench):
        plain = bench.converted("plain", source)
        targeted = bench.converted("targeted", source, "--target", "onnxruntime")
        theirs, *ours = bench.run_times("onnx", "onnxruntime", feed, source, plain, targeted)
        yield Row(f"{name}, time / the source's", ours[0], theirs, 1.05)
        yield Row(f"{name}, time with --target onnxruntime", ours[1], theirs, 1.05)
        yield Row(f"{name}, size", plain.stat().st_size, source.stat().st_size, 1.05)


def operators_in_onnxruntime(bench: Benchmark, model: Path) -> Counter[str]:
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(bench.kept / "optimized.onnx")
    options.log_severity_level = 4
    onnxruntime.InferenceSession(model, options)
    return Counter(node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node)


def against_float_model(bench: Benchmark) -> Iterator[Row]:
    source = bench.shared / "corpus/paddle/ppocr_v2_cls_qat"
    ours = bench.converted("int8", source, "--target", "onnxruntime")
    floats = bench.converted("floats", source, "--dequantize")
    operators = operators_in_onnxruntime(bench, ours)
    layers = sum(node.op_type == "Conv" for node in onnx.load(floats).graph.node)
    in_floats = operators["Conv"] + operators["FusedConv"]
    yield Row(f"{source.name}, convolutions that run in floats / all", in_floats, layers, 0.1)
    feed = {"x": np.random.default_rng(0).uniform(-1, 1, (1, 3, 32, 100)).astype("float32")}
    int8_run, float_run = bench.run_times("onnx", "onnxruntime", feed, ours, floats)
    yield Row(f"{source.name}, time / the float model's", int8_run, float_run, 1.5)


def against_fused_operators(bench: Benchmark) -> Iterator[Row]:
    """Shows whether onnxruntime's Attention and SkipLayerNormalization would be worth writing."""
    source = bench.published_model("MiniLM")
    optimizer: Command = [
        *(bench.python("edge"), "-m", "onnxruntime.transformers.optimizer", "--input", source),
        *("--output", "model.onnx", "--model_type", "bert", "--opt_level", "0"),
    ]
    models = (bench.converted("ours", source), bench.keep("fused", optimizer) / "model.onnx")
    ours, fused = bench.run_times("onnx", "onnxruntime", published_feed("MiniLM"), *models)
    yield Row("MiniLM, ours / with fused attention and normalization", ours, fused, 1.05)


def against_native_paddle(bench: Benchmark) -> Iterator[Row]:
    for name in ("resnet50", "encoder_base"):
        about, feed = bench.cases.manifest(bench.case(name)), bench.recorded_feed(bench.case(name))
        export = rival_command(bench.runtimes, bench.model(name), about, bench.out / "model.onnx")
        exported = bench.keep("exported", export) / "model.onnx"
        for release, saved_as in (("paddle2", name), ("paddle3", f"{name}_pir")):
            native = bench.model(saved_as) / bench.cases.manifest(bench.case(saved_as))["graph"]
            ours = bench.converted("back", exported, name=f"model{native.suffix}")
            back, theirs = bench.run_times(release, "paddle", feed, ours, native)
            yield Row(f"{name}, back from ONNX / native, in {release}", back, theirs, 1.05)


def slimmed_export(bench: Benchmark, case: Path, model: Path) -> Path | None:
    """Paddle2ONNX's conversion after onnxslim, if both succeed."""
    exported, slimmed = bench.kept / "exported.onnx", bench.kept / "slimmed.onnx"
    for path in (exported, slimmed):
        path.unlink(missing_ok=True)
    for command in (
        rival_command(bench.runtimes, model, bench.cases.manifest(case), exported),
        [str(bench.python("edge")), "-m", "onnxslim", str(exported), str(slimmed)],
    ):
        subprocess.run(command, capture_output=True, cwd=bench.kept)
    return slimmed if slimmed.exists() else None


def against_paddle2onnx(bench: Benchmark) -> Iterator[Row]:
    """Each runtime gets our conversion for its target."""
    ratios: dict[str, list[float]] = {"onnxruntime": [], "openvino": []}
    for case in bench.cases.find([bench.shared / "corpus/paddle"]):
        model = bench.cases.stage(case, bench.kept)
        rival = slimmed_export(bench, case, model)
        for environment, runtime in (("onnx", "onnxruntime"), ("openvino", "openvino")):
            ours = bench.kept / f"{model.name}.{runtime}.onnx"
            command = [*bench.convert(model, str(ours), checked=False), "--target", runtime]
            if rival is None or subprocess.run(command, capture_output=True).returncode != 0:
                continue
            found = bench.inference(environment, runtime, bench.recorded_feed(case), ours, rival)
            if found is not None:
                our_run, rival_run = found[0]
                ratios[runtime].append(our_run / rival_run)
                yield Row(f"{model.name}, in {runtime} / the rival's", our_run, rival_run, 1.05)
    for runtime, each in ratios.items():
        mean = statistics.geometric_mean(each)
        yield Row(f"geometric mean of {len(each)} models in {runtime}", mean, None, 0.9)


PARTS: Parts = {
    "onnx": against_onnx_sources,
    "int8": against_float_model,
    "fused": against_fused_operators,
    "paddle": against_native_paddle,
    "paddle2onnx": against_paddle2onnx,
}

if __name__ == "__main__":
    sys.exit(run_parts(__doc__, PARTS))

"""Runs a text model and its conversions as a user would, with each runtime's default settings.

usage: python tools/measure/text_models.py GRAPHFERRY MODEL.onnx TOKENIZER.json

It converts the model to ONNX, and to the format of the Paddle that this Python has. An encoder
embeds some sentences, and a language model with a KV cache continues a prompt greedily. It needs
onnxruntime, paddlepaddle and tokenizers 0.22.
"""

from __future__ import annotations

import argparse
import importlib
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, Any]
Model = Callable[[Arrays], list[Any]]

SENTENCES = [
    "The ferry leaves the harbour at dawn, and reaches the island before noon.",
    "A converter must never hand over a wrong model in silence.",
    "Cats sleep.",
]
NEW_TOKENS = 32


def in_onnxruntime(path: Path) -> Model:
    session = importlib.import_module("onnxruntime").InferenceSession(path)
    return lambda feed: list(session.run(None, feed))


def in_paddle(path: Path) -> Model:
    inference = importlib.import_module("paddle.inference")
    config = inference.Config(str(path), str(path.with_suffix(".pdiparams")))
    config.disable_glog_info()
    predictor = inference.create_predictor(config)

    def run(feed: Arrays) -> list[Any]:
        for name, array in feed.items():
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        names = predictor.get_output_names()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in names]

    return run


def embed(model: Model, tokenizer: Any) -> Any:
    tokenizer.enable_padding()
    batch = tokenizer.encode_batch(SENTENCES)
    ids = np.array([each.ids for each in batch])
    mask = np.array([each.attention_mask for each in batch])
    states = model({"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
    total = (states * mask[..., None]).sum(1)
    return total / np.linalg.norm(total, axis=1, keepdims=True)


def generate(model: Model, tokenizer: Any, caches: list[Any]) -> list[int]:
    tokens, seen = list(tokenizer.encode(SENTENCES[0]).ids), 0
    past = [np.zeros((1, cache.shape[1], 0, cache.shape[3]), "float32") for cache in caches]
    for _ in range(NEW_TOKENS):
        feed = {cache.name: array for cache, array in zip(caches, past)}
        feed["input_ids"] = np.array([tokens[seen:]])
        feed["attention_mask"] = np.ones((1, len(tokens)), "int64")
        feed["position_ids"] = np.arange(seen, len(tokens))[None]
        logits, *past = model(feed)
        seen = len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
    return tokens[-NEW_TOKENS:]


def best_of(runs: int, task: Callable[[Model], Any], model: Model) -> tuple[Any, float]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = task(model)
        times.append(time.perf_counter() - start)
    return result, min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "graphferry", "model", "tokenizer":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    tokenizer = importlib.import_module("tokenizers").Tokenizer.from_file(str(arguments.tokenizer))
    inputs = importlib.import_module("onnxruntime").InferenceSession(arguments.model).get_inputs()
    caches = [port for port in inputs if port.name.startswith("past_key_values")]
    runs = 2 if caches else 50

    def task(model: Model) -> Any:
        return generate(model, tokenizer, caches) if caches else embed(model, tokenizer)

    expected, source_time = best_of(runs, task, in_onnxruntime(arguments.model))
    if caches:
        print("source:", repr(tokenizer.decode(expected)))
    is_old_paddle = importlib.import_module("paddle").__version__.startswith("2.")
    for suffix in ".onnx", ".pdmodel" if is_old_paddle else ".json":
        with tempfile.TemporaryDirectory() as work:
            path = Path(work) / f"model{suffix}"
            command = [arguments.graphferry, "convert", arguments.model, "-o", path]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            size = sum(file.stat().st_size for file in Path(work).iterdir())
            load = in_onnxruntime if suffix == ".onnx" else in_paddle
            result, seconds = best_of(runs, task, load(path))
        agreement = (
            f"{np.equal(result, expected).sum()} of {NEW_TOKENS} tokens are the same"
            if caches
            else f"lowest cosine similarity {(result * expected).sum(1).min():.6f}"
        )
        print(
            f"{suffix}: {agreement}, {seconds / source_time:.2f} times the source's time, "
            f"{size / arguments.model.stat().st_size:.2f} times its size"
        )


if __name__ == "__main__":
    main()

"""Runs a model in a real runtime, for graphferry's check. The program carries this file.

usage: python run_in_runtime.py

It reads request.json from its own folder. After each step it rewrites answer.json there, so that
the caller can tell how far it got if the runtime crashes. It must work in any Python from 3.7 on.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import threading
import time
import zlib  # noqa: F401  Paddle 2.6 crashes in zlib unless the system's is loaded first.
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    Json = dict[str, Any]
    #: Takes arrays by the names of the inputs, and returns the outputs in order.
    Model = Callable[[dict[str, Any]], list[Any]]

FOLDER = os.path.dirname(os.path.abspath(__file__))


class TooOldError(Exception):
    """This release of the runtime doesn't know the file's format."""


def in_32_bits(array: Any) -> Any:
    return array.astype("float32" if array.dtype.kind == "f" else "int32", order="C")


def load_onnxruntime(onnxruntime: Any, request: Json) -> Model:
    options = onnxruntime.SessionOptions()
    if not request["optimizes"]:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(
            request["model"], options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:
        if "Unsupported model IR version" in str(error) or "ValidateOpset" in str(error):
            raise TooOldError from error
        raise
    return lambda inputs: list(session.run(None, inputs))


def sequence_inputs(paddle: Any, graph: str) -> set[str]:
    """Returns the names of the variables that need the offsets of their sequences."""
    core = (getattr(paddle, "base", None) or paddle.fluid).core
    with open(graph, "rb") as file:
        program = core.ProgramDesc(file.read())  # It owns the variables, so it must stay alive.
    variables = program.block(0).all_vars()
    return {each.name() for each in variables if each.need_check_feed() and each.lod_level() > 0}


def load_paddle(paddle: Any, request: Json) -> Model:
    graph, weights = request["model"], request["weights"]
    with open(graph, "rb") as file:
        is_json = file.read(4).lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{")
    if is_json and paddle.__version__.startswith(("1.", "2.")):
        raise TooOldError
    inference = importlib.import_module("paddle.inference")
    config = (
        inference.Config(weights) if os.path.isdir(weights) else inference.Config(graph, weights)
    )
    config.disable_gpu()
    config.disable_glog_info()
    if not request["optimizes"]:
        config.switch_ir_optim(False)
        config.disable_mkldnn()
    predictor = inference.create_predictor(config)
    sequences = set() if is_json else sequence_inputs(paddle, graph)

    def run(inputs: dict[str, Any]) -> list[Any]:
        for name, array in inputs.items():
            handle = predictor.get_input_handle(name)
            handle.copy_from_cpu(array)
            if name in sequences:
                handle.set_lod([[0, len(array)]])
        predictor.run()
        return [predictor.get_output_handle(x).copy_to_cpu() for x in predictor.get_output_names()]

    return run


def load_paddle_lite(_: Any, request: Json) -> Model:
    lite = importlib.import_module("paddlelite.lite")
    optimizer = lite.Opt()
    optimizer.set_model_file(request["model"])
    optimizer.set_param_file(request["weights"])
    optimizer.set_valid_places("x86" if platform.machine() in ("x86_64", "AMD64") else "arm")
    optimizer.set_model_type("naive_buffer")
    optimizer.set_optimize_out("model")
    optimizer.run()
    config = lite.MobileConfig()
    config.set_model_from_file("model.nb")
    predictor = lite.create_paddle_predictor(config)

    def run(inputs: dict[str, Any]) -> list[Any]:
        for index, name in enumerate(predictor.get_input_names()):
            predictor.get_input(index).from_numpy(inputs[name])
        predictor.run()
        return [predictor.get_output(i).numpy().copy() for i in range(len(request["outputs"]))]

    return run


def load_litert(_: Any, request: Json) -> Model:
    litert = importlib.import_module("ai_edge_litert.interpreter")
    # The reference kernels lack a few operators and have known faults, so the built-in ones judge.
    kernels = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES

    def run(inputs: dict[str, Any]) -> list[Any]:
        """Each run has its own interpreter, so that recurrent state and variables start afresh."""
        interpreter = litert.Interpreter(request["model"], experimental_op_resolver_type=kernels)
        if request["signature"]:
            by_name = interpreter.get_signature_runner(request["signature"])(**inputs)
            return [by_name[name] for name in request["outputs"]]
        for port, array in zip(interpreter.get_input_details(), inputs.values()):
            interpreter.resize_tensor_input(port["index"], array.shape)
        interpreter.allocate_tensors()
        for port, array in zip(interpreter.get_input_details(), inputs.values()):
            interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    return run


def load_openvino(openvino: Any, request: Json) -> Model:
    # Some processors default to bfloat16, whose errors would hide a fault.
    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    model = openvino.Core().compile_model(request["model"], "CPU", settings)

    def run(inputs: dict[str, Any]) -> list[Any]:
        results = model(
            {port: inputs[name] for port in model.inputs for name in port.names & set(inputs)}
        )
        return [results[port] for port in model.outputs]

    return run


def load_opencv(cv2: Any, request: Json) -> Model:
    if not request["runtime"].endswith(cv2.__version__.split(".")[0]):
        raise ImportError(f"the installed release is {cv2.__version__}")
    network = cv2.dnn.readNetFromONNX(request["model"])

    def run(inputs: dict[str, Any]) -> list[Any]:
        for name, array in inputs.items():
            network.setInput(array, name)
        return [output.copy() for output in network.forward(request["outputs"])]

    return run


def load_mnn(mnn: Any, request: Json) -> Model:
    # MNN's own command would send statistics, so its converter is called directly.
    convert = [
        sys.executable,
        "-c",
        "import sys, _tools; _tools.mnnconvert(sys.argv)",
        "-f",
        "ONNX",
    ]
    convert += ["--modelFile", request["model"], "--MNNModel", "model.mnn", "--bizCode", "check"]
    subprocess.run(convert, stdin=subprocess.DEVNULL, check=False)
    if not os.path.exists("model.mnn"):
        raise RuntimeError("MNN's converter fails on it")
    module = mnn.nn.load_module_from_file("model.mnn", request["inputs"], request["outputs"])
    expr, numpy = mnn.expr, importlib.import_module("numpy")

    def run(inputs: dict[str, Any]) -> list[Any]:
        arrays = [in_32_bits(array) for array in inputs.values()]
        results = module.forward(
            [
                expr.const(
                    x, list(x.shape), expr.NCHW, expr.float if x.dtype.kind == "f" else expr.int
                )
                for x in arrays
            ]
        )
        return [
            numpy.zeros(y.shape) if 0 in y.shape else numpy.array(expr.convert(y, expr.NCHW).read())
            for y in results
        ]

    return run


def load_ncnn(ncnn: Any, request: Json) -> Model:
    pnnx = importlib.util.find_spec("pnnx")
    if pnnx is None or pnnx.origin is None:
        raise ImportError("its converter pnnx is not installed")
    shutil.copyfile(request["model"], "network.onnx")  # pnnx writes its results beside the model.
    command = [os.path.join(os.path.dirname(pnnx.origin), "pnnx"), "network.onnx", "fp16=0"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=False)
    network, numpy = ncnn.Net(), importlib.import_module("numpy")
    for option in ("fp16_storage", "fp16_packed", "fp16_arithmetic", "bf16_storage"):
        setattr(network.opt, "use_" + option, False)
    if network.load_param("network.ncnn.param") or network.load_model("network.ncnn.bin"):
        raise RuntimeError("ncnn can't load what pnnx made of it")

    def run_one(arrays: list[Any]) -> list[Any]:
        extractor = network.create_extractor()
        for index, array in enumerate(arrays):
            extractor.input(f"in{index}", ncnn.Mat(array).clone())
        return [
            numpy.array(extractor.extract(f"out{i}")[1]) for i in range(len(request["outputs"]))
        ]

    def run(inputs: dict[str, Any]) -> list[Any]:
        """ncnn has no batch axis, so each sample runs by itself."""
        samples = [run_one([in_32_bits(x) for x in sample]) for sample in zip(*inputs.values())]
        return [numpy.stack(parts) for parts in zip(*samples)]

    return run


#: The module and the loader of each runtime.
RUNTIMES: dict[str, tuple[str, Callable[[Any, Json], Model]]] = {
    "litert": ("ai_edge_litert", load_litert),
    "mnn": ("MNN", load_mnn),
    "ncnn": ("ncnn", load_ncnn),
    "onnxruntime": ("onnxruntime", load_onnxruntime),
    "opencv4": ("cv2", load_opencv),
    "opencv5": ("cv2", load_opencv),
    "openvino": ("openvino", load_openvino),
    "paddle": ("paddle", load_paddle),
    "paddle-lite": ("paddlelite", load_paddle_lite),
}


def end_with_the_caller() -> None:
    """Standard input ends only when the caller is interrupted, which then can't clean up."""
    if sys.platform == "win32":
        # A blocked read would stall every library that looks at standard input as it loads.
        pipe = importlib.import_module("msvcrt").get_osfhandle(0)
        with contextlib.suppress(OSError):
            while True:
                importlib.import_module("_winapi").PeekNamedPipe(pipe)
                time.sleep(0.1)
    else:
        os.read(0, 1)
    os.chdir(os.path.dirname(FOLDER))  # Windows can't delete the working directory.
    shutil.rmtree(FOLDER, ignore_errors=True)
    if sys.platform == "win32":
        os._exit(1)
    os.killpg(0, signal.SIGKILL)


def describe(error: Exception) -> str:
    text = " ".join(str(error).split("Error Message Summary:")[-1].strip("-\n ").split())
    return text[:300] or type(error).__name__


def main() -> None:
    os.chdir(FOLDER)
    threading.Thread(target=end_with_the_caller, daemon=True).start()
    with open("request.json", encoding="utf-8") as file:
        request = json.load(file)
    request["model"], request["weights"] = (
        os.fsdecode(bytes(request[key])) for key in ("model", "weights")
    )
    answer: Json = {"version": "", "detail": "", "errors": []}

    def report(**changes: Any) -> None:
        answer.update(changes)
        with open("answer.tmp", "w", encoding="ascii") as file:
            json.dump(answer, file)
        os.replace("answer.tmp", "answer.json")

    name, load = RUNTIMES[request["runtime"]]
    if importlib.util.find_spec(name) is None:
        return report(step="missing", detail="not installed")
    report(step="importing")
    try:
        module, numpy = importlib.import_module(name), importlib.import_module("numpy")
    except Exception as error:
        return report(step="missing", detail="it can't be imported: " + describe(error))
    report(step="loading", version=str(getattr(module, "__version__", "")).split("-")[0])
    try:
        model = load(module, request)
    except ImportError as error:
        return report(step="missing", detail=describe(error))
    except TooOldError:
        return report(step="too old")
    except Exception as error:
        return report(step="failed", detail=describe(error))
    report(step="running")
    for index in range(request["samples"]):
        with numpy.load(f"inputs{index}.npz") as arrays:
            inputs = {name: arrays[str(i)] for i, name in enumerate(request["inputs"])}
        try:
            numpy.savez(f"outputs{index}.npz", *model(inputs))
            report(errors=[*answer["errors"], ""])
        except Exception as error:
            report(errors=[*answer["errors"], describe(error)])
    return report(step="done")


if __name__ == "__main__":
    main()
    os._exit(0)  # Some runtimes are slow to unload, or crash in it.

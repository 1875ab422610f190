"""Records what the installed Paddle computes for each case in cases/.

Run it with Paddle 1.8, 2.6 and 3.3, each in an environment of its own:

    python tests/paddle/record.py [FAMILY ...]

It rewrites recordings/RELEASE/FAMILY.npz, which holds for each case the arrays CASE/graph,
CASE/weights, CASE/in/NAME and CASE/out/POSITION.
"""

import importlib
import sys
import tempfile
import zlib  # noqa: F401  Paddle 2.6 crashes in zlib unless the system's is loaded first.
from pathlib import Path

import numpy as np
import paddle
from cases import kit

HERE = Path(__file__).parent


def save_model(folder, inputs, outputs, executor, options):
    """Saves the default program as the release's users do, and gives its two files."""
    if kit.RELEASE == "1.8":
        names = [x.name for x in inputs]
        kit.static.io.save_inference_model(
            str(folder), names, outputs, executor, None, "m.pdmodel", "m.pdiparams"
        )
    else:
        kit.static.save_inference_model(str(folder / "m"), inputs, outputs, executor, **options)
    weights = folder / "m.pdiparams"
    if kit.RELEASE == "3.3":
        graph = (folder / "m.json").read_bytes()
    else:
        graph = without_call_stacks((folder / "m.pdmodel").read_bytes())
    return graph, weights.read_bytes() if weights.exists() else b""


def run_saved_model(folder, feed, executor):
    """Saving prunes and rewrites a program, so it is the saved one that must run."""
    if kit.RELEASE == "1.8":
        weights = "m.pdiparams" if (folder / "m.pdiparams").exists() else None
        loaded = kit.static.io.load_inference_model(str(folder), executor, "m.pdmodel", weights)
    else:
        loaded = kit.static.load_inference_model(str(folder / "m"), executor)
    program, names, outputs = loaded
    feed = kit.to_feed({name: feed[name] for name in names})
    values = executor.run(program, feed=feed, fetch_list=outputs, return_numpy=False)
    return [np.array(value) for value in values]


def without_call_stacks(graph):
    """They hold the paths of the machine that made the recording."""
    program = kit.fluid.proto.framework_pb2.ProgramDesc.FromString(graph)
    for block in program.blocks:
        for op in block.ops:
            for attribute in op.attrs:
                if attribute.name == "op_callstack":
                    del attribute.strings[:]
    return program.SerializeToString()


def save_and_run(build, feed, options, runs):
    main, startup = kit.static.Program(), kit.static.Program()
    with kit.static.program_guard(main, startup), kit.fluid.unique_name.guard():
        inputs = [kit.declare(name, array) for name, array in feed.items()]
        results = build(*inputs)
        outputs = list(results) if isinstance(results, (list, tuple)) else [results]
        executor = kit.static.Executor(kit.fluid.CPUPlace())
        executor.run(startup)
        with tempfile.TemporaryDirectory() as folder:
            graph, weights = save_model(Path(folder), inputs, outputs, executor, options)
            return graph, weights, run_saved_model(Path(folder), feed, executor) if runs else None


def record(case):
    feed = {f"x{i}": array for i, array in enumerate(case.arrays)}
    graph, weights, values = save_and_run(
        case.build, feed, case.save_options, runs=case.reference is None
    )
    if case.reference:
        values = save_and_run(case.reference, feed, case.save_options, runs=True)[2]
    return {
        "graph": np.frombuffer(graph, np.uint8),
        "weights": np.frombuffer(weights, np.uint8),
        **{f"in/{name}": np.asarray(array) for name, array in feed.items()},
        **{f"out/{i}": value for i, value in enumerate(values)},
    }


def main():
    if kit.RELEASE != "1.8":
        paddle.enable_static()
    everything = sorted(path.stem for path in (HERE / "cases").glob("*.py") if path.stem != "kit")
    failures = 0
    for family in sys.argv[1:] or everything:
        kit.start_family()
        importlib.import_module(f"cases.{family}")
        arrays = {}
        for case in kit.CASES:
            try:
                arrays.update({f"{case.name}/{key}": x for key, x in record(case).items()})
            except Exception as error:
                failures += 1
                print(f"{family}/{case.name}: {' '.join(str(error).split())[-300:]}")
        if arrays:
            (HERE / "recordings" / kit.RELEASE).mkdir(parents=True, exist_ok=True)
            np.savez_compressed(HERE / "recordings" / kit.RELEASE / f"{family}.npz", **arrays)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

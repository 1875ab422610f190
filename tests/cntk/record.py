"""Records what CNTK 2.7 computes for each case in cases/.

    python tests/cntk/record.py [FAMILY ...]

It rewrites recordings/FORMAT/FAMILY.npz, which holds for each case the arrays CASE/graph,
CASE/in/NAME and CASE/out/POSITION. A case is saved as v2, and as v1 too where CNTK reads that
back to the same results. Where the data decides a sequence's length, it is padded with zeros.
"""

import importlib
import sys
import tempfile
from pathlib import Path

import cntk as C
import numpy as np
from cases import kit

HERE = Path(__file__).parent


def stacked(result):
    if not isinstance(result, list):
        return np.asarray(result)
    longest = max(len(sequence) for sequence in result)
    widths = [(0, 0)] * (result[0].ndim - 1)
    return np.stack([np.pad(s, [(0, longest - len(s))] + widths, "constant") for s in result])


def evaluate(path, feed, outputs):
    """Runs the saved file, since that is what is converted."""
    model = C.load_model(str(path))
    if outputs:
        model = C.combine([model.find_by_name(name) for name in outputs])
    arguments = {}
    for x in model.arguments:
        array = feed[x.name]
        has_steps = array.ndim - len(x.shape) == 2
        arguments[x] = array if has_steps or len(x.dynamic_axes) < 2 else array[:, None]
    _, values = model.forward(arguments, model.outputs)
    results = [stacked(values[y]) for y in model.outputs]
    if any(arguments[x].ndim > feed[x.name].ndim for x in arguments):  # An unused sequence axis.
        results = [
            r[:, 0] if len(y.dynamic_axes) == 2 else r for r, y in zip(results, model.outputs)
        ]
    return results


def arrays_of(path, feed, results, outputs):
    arrays = {"graph": np.frombuffer(path.read_bytes(), np.uint8)}
    if outputs:
        arrays["outputs"] = np.frombuffer(",".join(outputs).encode(), np.uint8)
    arrays.update({f"in/{name}": array for name, array in feed.items()})
    arrays.update({f"out/{i}": array for i, array in enumerate(results)})
    return arrays


def record(case, folder):
    """Gives the arrays by format."""
    feed = {f"x{i}": given.array for i, given in enumerate(case.inputs)}
    path = folder / "model"
    built = case.build(*[given.declare(name) for name, given in zip(feed, case.inputs)])
    if isinstance(built, bytes):  # A v1 file that the case wrote itself.
        path.write_bytes(built)
        results = (
            [case.expect(*feed.values())] if case.expect else evaluate(path, feed, case.outputs)
        )
        return {
            "v1": arrays_of(path, feed, [y.astype(feed["x0"].dtype) for y in results], case.outputs)
        }

    model = C.combine(built if isinstance(built, (list, tuple)) else [built])
    model.save(str(path))
    results = [case.expect(*feed.values())] if case.expect else evaluate(path, feed, case.outputs)
    recorded = {"v2": arrays_of(path, feed, results, case.outputs)}
    if case.also_v1 and len(results) == 1:
        try:
            C.debugging.save_as_legacy_model(model, str(path))
            again = evaluate(path, feed, case.outputs)
        except (ValueError, RuntimeError, TypeError):
            return recorded
        if again[0].shape == results[0].shape and np.allclose(again[0], results[0], equal_nan=True):
            recorded["v1"] = arrays_of(path, feed, again, case.outputs)
    return recorded


def main():
    everything = sorted(path.stem for path in (HERE / "cases").glob("*.py"))
    failures = 0
    for family in sys.argv[1:] or [name for name in everything if name not in ("kit", "v1_writer")]:
        kit.CASES.clear()
        importlib.import_module(f"cases.{family}")
        by_format = {}
        for case in kit.CASES:
            kit.reseed(case.name)
            try:
                with tempfile.TemporaryDirectory() as folder:
                    recorded = record(case, Path(folder))
            except (ValueError, RuntimeError) as error:
                failures += 1
                print(f"{family}/{case.name}: {str(error).splitlines()[0]}")
                continue
            for name, arrays in recorded.items():
                by_format.setdefault(name, {}).update(
                    {f"{case.name}/{key}": x for key, x in arrays.items()}
                )
        for name, arrays in by_format.items():
            (HERE / "recordings" / name).mkdir(parents=True, exist_ok=True)
            np.savez_compressed(str(HERE / "recordings" / name / f"{family}.npz"), **arrays)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

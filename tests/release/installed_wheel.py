"""Installs a wheel under a path with Chinese characters and spaces, and uses it there.

usage: python installed_wheel.py WHEEL [FOLDER_OF_WHEELS]

It needs only the checkout, so it also runs on the release workflow's machines. NumPy and
onnxruntime come from the folder if one is given.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "shapes"


def install(wheel, wheels, target):
    offline = ["--no-index", "--find-links", wheels] if wheels else []
    pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.check_call(
        [*pip, "--no-compile", "--target", target, *offline, wheel, "onnxruntime"]
    )
    os.environ["PYTHONPATH"] = str(target)


def command(*words):
    line = [sys.executable, "-m", "graphferry", *map(str, words)]
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


def test_the_command_asks_onnxruntime(model, output):
    code, text = command("convert", model, "-o", output)
    assert code == 0 and "\nmatch" in text and output.name in text, text
    assert "the converted model in onnxruntime 1." in text, text


def test_the_package_converts_onto_its_source(output):
    script = (
        "import sys, graphferry, numpy, onnxruntime\n"
        "assert graphferry.convert(sys.argv[1], sys.argv[1]).check.verdict == 'match'\n"
        "session = onnxruntime.InferenceSession(sys.argv[1])\n"
        "(port,) = session.get_inputs()\n"
        "shape = [size if isinstance(size, int) else 16 for size in port.shape]\n"
        "inputs = {port.name: numpy.random.default_rng(0).random(shape, 'float32')}\n"
        "ours = list(graphferry.run(sys.argv[2], inputs).values())\n"
        "numpy.testing.assert_allclose(session.run(None, inputs)[0], ours[0], atol=1e-5)\n"
    )
    subprocess.check_call([sys.executable, "-c", script, output, EXAMPLE])
    assert os.listdir(output.parent) == [output.name]


def test_an_error_names_the_file(missing):
    code, text = command("inspect", missing)
    assert code == 2 and missing.name in text, text


def test_a_kill_leaves_only_the_old_file(program, model, output, folder):
    """Kills the program while its output is staged, and its check waits for a slow runtime."""
    started = folder / "started"
    (folder / "slow" / "onnxruntime").mkdir(parents=True)
    (folder / "slow" / "onnxruntime" / "__init__.py").write_text(
        f"import time; open({str(started)!a}, 'w').close(); time.sleep(60)"
    )
    output.write_bytes(b"old")
    process = subprocess.Popen(
        [program, "convert", model, "-o", output, "--python", sys.executable],
        env={**os.environ, "PYTHONPATH": str(folder / "slow")},
    )
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.1)
    process.kill()
    process.wait()
    assert os.listdir(output.parent) == [output.name] and output.read_bytes() == b"old"


def main():
    folder = Path(tempfile.mkdtemp(prefix="用户 文件 "))
    packages, model, output = folder / "库", folder / "我的 模型", folder / "输出" / "结果 1.onnx"
    install(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None, packages)
    shutil.copytree(EXAMPLE, model)
    test_the_command_asks_onnxruntime(model, output)
    test_the_package_converts_onto_its_source(output)
    test_an_error_names_the_file(folder / "没有.onnx")
    (program,) = (packages / "graphferry" / "bin").iterdir()
    test_a_kill_leaves_only_the_old_file(program, model, output, folder)
    shutil.rmtree(folder, ignore_errors=True)
    print("The installed wheel works.")


if __name__ == "__main__":
    main()

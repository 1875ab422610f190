"""Opens the report of a damaged model in Chromium, and tests what a reader gets.

usage: python tests/report/in_browser.py GRAPHFERRY [PICTURE.png]

It needs the onnx package.
"""

import html
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import numpy_helper

HOSTILE = (
    "</td></table><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
)

# Runs after the page's own script, and leaves its findings in the document.
PROBE = """<script>
const column = n => [...document.querySelectorAll("#operators tbody tr")].map(row => row.cells[n]);
const keys = n => column(n).map(cell => +cell.dataset.key);
const click = n => document.querySelectorAll("#operators th button")[n].click();
const size = query => document.querySelector(query).getBoundingClientRect();
const fault = document.querySelector("#graph .fault");
const found = {
  title: document.title,
  loaded: performance.getEntriesByType("resource").length,
  images: document.images.length,
  text: document.body.innerText,
  dots: document.querySelectorAll("#errors circle").length,
  plot_width: size("#errors .carried").width,
  fault: document.querySelector("#graph .fault text").textContent,
  fault_row: document.querySelector(fault.href.baseVal).cells[3].textContent,
  overflows: document.documentElement.scrollWidth > innerWidth,
  unsorted: keys(4),
};
click(4); found.descending = keys(4);
click(4); found.ascending = keys(4);
document.body.innerHTML = "<pre></pre>";
document.body.firstChild.textContent = JSON.stringify(found);
</script>"""


def chromium(work, page, *flags):
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={work}/profile", *flags]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    return subprocess.run(
        [*command, *offline, page.as_uri()], capture_output=True, text=True, check=True, timeout=120
    ).stdout


def report_of_damage(graphferry, work, source):
    """Scales the weights of the second convolution."""
    subprocess.run(
        [graphferry, "convert", source, "-o", "model.onnx"],
        cwd=work,
        check=True,
        capture_output=True,
    )
    model = onnx.load(work / "model.onnx")
    name = [node for node in model.graph.node if node.op_type == "Conv"][1].input[1]
    weights = next(tensor for tensor in model.graph.initializer if tensor.name == name)
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * 1.05, name))
    onnx.save(model, work / "model.onnx")
    check = [graphferry, "check", source, "model.onnx", "--report", "report.html"]
    assert subprocess.run(check, cwd=work, capture_output=True).returncode == 1
    return work / "report.html"


def with_hostile_names(graphferry, work):
    convert = [graphferry, "convert", "shapes", "-o", "hostile.onnx", "--no-optimize"]
    subprocess.run(convert, cwd=work, check=True, capture_output=True)
    model = onnx.load(work / "hostile.onnx")
    for port in [*model.graph.input, *model.graph.output, *model.graph.initializer]:
        port.name = HOSTILE + port.name
    for node in model.graph.node:
        node.name = HOSTILE
        for names in (node.input, node.output):
            names[:] = [HOSTILE + name for name in names]
    onnx.save(model, work / "hostile.onnx")
    return "hostile.onnx"


def main(graphferry, picture=None):
    graphferry = Path(graphferry).resolve()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "shapes").symlink_to(Path(__file__).resolve().parents[2] / "examples/shapes")
        if picture:
            page = report_of_damage(graphferry, work, "shapes")
            chromium(
                work,
                page,
                f"--screenshot={Path(picture).resolve()}",
                "--window-size=1000,1000",
                "--hide-scrollbars",
            )
        page = report_of_damage(graphferry, work, with_hostile_names(graphferry, work))
        page.write_bytes(page.read_bytes() + PROBE.encode())
        found = json.loads(
            html.unescape(re.search("<pre>(.*)</pre>", chromium(work, page, "--dump-dom"))[1])
        )

    assert found["title"] == "mismatch: model.onnx against hostile.onnx", found["title"]
    assert found["loaded"] == found["images"] == 0
    assert HOSTILE + "image" in found["text"]
    assert (found["fault"], found["fault_row"]) == ("Conv", "first fault")
    assert found["dots"] > 5 and found["plot_width"] > 300 and not found["overflows"]
    assert found["ascending"] == sorted(found["unsorted"]) != found["unsorted"]
    assert found["descending"] == found["ascending"][::-1]
    print("the report works in Chromium")


if __name__ == "__main__":
    main(*sys.argv[1:])

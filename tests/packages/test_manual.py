"""Runs the code in the manual, page by page.

A block whose first line is a comment with a file's name becomes that file. A block after a line
`<!-- not run: REASON -->` is left out. A block without a language that follows a `sh` block is
what that prints, but for its numbers.
"""

import re
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
#: These are for contributors, and their commands build, record or measure.
NOT_RUN = {"adding-an-operator.md", "architecture.md", "figures.md"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .* -->\n)?```(\w*)\n((?s:.*?))^```\n", re.MULTILINE)


def without_numbers(text):
    return re.sub(r"\d[\d.]*(e[-+]\d+)?", "N", text)


def run_cpp(shell, fragments):
    """Compiles them as one program, against the installed library."""
    lines = "".join("{\n" + fragment + "}\n" for fragment in fragments).splitlines(keepends=True)
    includes = "".join(line for line in lines if line.startswith("#include"))
    body = "".join(line for line in lines if not line.startswith("#include"))
    Path("page.cpp").write_text(f"{includes}int main() {{\n{body}}}\n")
    folders = '-I"$CMAKE_PREFIX_PATH/include" -L"$CMAKE_PREFIX_PATH/lib"'
    shell(f"c++ -std=c++20 page.cpp {folders} -lgraphferry; ./a.out")


@pytest.mark.parametrize("page", [x for x in PAGES if x.name not in NOT_RUN], ids=lambda x: x.name)
def test_examples(shell, page):
    shutil.copy(ROOT / "tests/cntk/files/checkpoint", "model.dnn")
    printed, fragments = None, []
    for is_left_out, language, code in BLOCK.findall(page.read_text()):
        file_name = re.match(r"# (\S+\.\w+)\n", code)
        before, printed = printed, None
        if is_left_out:
            continue
        if file_name:
            Path(file_name[1]).write_text(code)
        elif language == "sh":
            printed = shell(code)
        elif language == "python":
            Path("block.py").write_text(code)
            shell(f"'{sys.executable}' block.py")
        elif language == "cpp":
            fragments.append(code)
        elif not language and before is not None:
            assert without_numbers(code) == without_numbers(before)
    if fragments:
        run_cpp(shell, fragments)


@pytest.mark.parametrize("page", PAGES, ids=lambda x: x.name)
def test_links_lead_somewhere(page):
    for name, section in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())
    ):
        target = page.parent / name if name else page
        assert target.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert section in [
                re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings
            ]


def test_every_page_is_listed_in_the_readme():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


@pytest.mark.parametrize("command", ["convert", "run", "check", "inspect", "paddle2onnx"])
def test_every_flag_is_described(shell, command):
    page = "paddle2onnx.md" if command == "paddle2onnx" else "command-line.md"
    flags = set(re.findall(r"--[\w-]+", shell(f"graphferry {command} --help")))
    described = set(re.findall(r"--[\w-]+", (ROOT / "docs" / page).read_text()))
    assert flags - described == set()


def test_the_build_packages_are_those_listed():
    line = re.search(
        r"apt install git python3-venv ((?:.*\\\n)*.*)", (ROOT / "docs/install.md").read_text()
    )
    assert (
        line[1].replace("\\", "").split() == (ROOT / "tools/build-packages.txt").read_text().split()
    )

"""Runs the code in a page of the manual.

A block whose first line is a comment with a file's name becomes that file. A block after a line
`<!-- not run: REASON -->` is left out. A block without a language that follows a `sh` or `python`
block is what that prints. In it, a line `...` stands for any lines.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^(<!-- not run: .* -->\n)?```(\w*)\n((?s:.*?))^```\n", re.MULTILINE)


def blocks_of(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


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


def run_page(shell, page, normalize=str):
    """Returns all that the page's code prints. `normalize` removes what may vary in it."""
    printed, transcript, fragments = None, "", []
    for is_left_out, language, code in blocks_of(page):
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
            printed = shell("python block.py 2>log || { cat log; false; }")
        elif language == "cpp":
            fragments.append(code)
        elif not language and before is not None:
            parts = re.split(r"^\.\.\.\n", code, flags=re.MULTILINE)
            pattern = r"(?:.*\n)*".join(re.escape(normalize(part)) for part in parts)
            assert re.fullmatch(pattern, normalize(before)), f"expected:\n{code}\ngot:\n{before}"
        transcript += printed or ""
    if fragments:
        run_cpp(shell, fragments)
    return transcript

"""Runs the code in the manual's reference pages, and checks their links and lists."""

import re
import shutil

import pytest
from manual import BLOCK, ROOT, blocks_of, run_page, without_numbers

#: These are for contributors, and their commands build, record or measure.
NOT_RUN = {"adding-an-operator.md", "architecture.md", "figures.md"}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RECIPES = sorted(ROOT.glob("docs/recipes/*.md"))
#: Each English page that is translated, with its translation.
TRANSLATIONS = {
    ROOT / "README.md": ROOT / "README.zh.md",
    **{page: page.parent / "zh" / page.name for page in RECIPES},
}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [x for x in PAGES if x.name not in NOT_RUN], ids=name_of)
def test_examples(shell, page):
    shutil.copy(ROOT / "tests/cntk/files/checkpoint", "model.dnn")
    run_page(shell, page, without_numbers)


@pytest.mark.parametrize(
    "page", [*PAGES, *RECIPES, *TRANSLATIONS.values(), ROOT / "CHANGELOG.md"], ids=name_of
)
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
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] + RECIPES if f"({name_of(page)})" not in readme] == []


@pytest.mark.parametrize("page", TRANSLATIONS, ids=name_of)
def test_a_translation_has_the_same_code(page):
    assert blocks_of(TRANSLATIONS[page]) == blocks_of(page)
    assert "由语言模型译自" in TRANSLATIONS[page].read_text()


def test_the_translated_readme_has_the_same_figures():
    def figures(name):
        rows = re.findall(r"^\|.*", (ROOT / name).read_text(), re.MULTILINE)
        return re.findall(r"[\d,]+ / [\d,]+", "".join(rows))

    assert figures("README.zh.md") == figures("README.md") != []


@pytest.mark.parametrize(
    "command", ["convert", "run", "check", "inspect", "paddle2onnx", "x2paddle"]
)
def test_every_flag_is_described(shell, command):
    page = f"{command}.md" if "paddle" in command else "command-line.md"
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

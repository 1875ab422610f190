"""The completions and the manual page, in the real shells and in groff."""

import os
import re
from pathlib import Path

import pytest


def complete_in_bash(shell, line):
    return shell(f"""source <(graphferry completion bash)
        COMP_WORDS=(graphferry {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _graphferry || true; echo "${{COMPREPLY[@]}}" """).split()


def complete_in_fish(shell, line):
    Path("script").write_text(
        f"graphferry completion fish | source; complete -C 'graphferry {line}'"
    )
    return [row.split("\t")[0] for row in shell("fish --no-config script").splitlines()]


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish])
def test_completion(shell, complete):
    assert complete(shell, "conv") == ["convert"]
    assert complete(shell, "inspect m --ten") == ["--tensors"]
    assert complete(shell, "convert m --target openc") == ["opencv4", "opencv5"]
    assert complete(shell, "run m --nms st") == ["standard"]
    assert complete(shell, "paddle2onnx --save_f") == ["--save_file"]
    assert complete(shell, "completion z") == ["zsh"]


def test_zsh_completion(shell):
    Path("script").write_text("""autoload -U compinit && compinit -u -D
        source <(graphferry completion zsh)
        echo $_comps[graphferry]
        COMP_WORDS=(graphferry convert --tar) COMP_CWORD=2
        compgen -F _graphferry""")
    assert shell("zsh -f script").split()[:4] == ["_bash_complete", "-o", "default", "-F"]
    assert "--target" in shell("zsh -f script")


def test_the_manual_page_has_every_flag(shell):
    assert shell("graphferry man | groff -man -ww -z") == ""
    page = shell("graphferry man | groff -man -Tascii -P-cbou -rLL=200n")
    for command in ("convert", "run", "check", "inspect", "ops", "paddle2onnx", "x2paddle"):
        section = page.split(f"\n   graphferry {command}")[1].split("\n   graphferry ")[0]
        flags = re.findall(r"--[\w-]+", shell(f"graphferry {command} --help"))
        assert [flag for flag in flags if flag not in section] == []


def test_they_are_installed(shell):
    share = Path(os.environ["CMAKE_PREFIX_PATH"], "share")
    assert (share / "man/man1/graphferry.1").read_text() == shell("graphferry man")
    assert "complete" in (share / "bash-completion/completions/graphferry").read_text()

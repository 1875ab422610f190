"""These tests use graphferry as it is installed. tools/test-packages runs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test runs in a folder that holds only the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # Like a new user's, this Python has no runtimes. Tests that want them say so.
    monkeypatch.setenv("GRAPHFERRY_PYTHON", os.path.join(sys.base_prefix, "bin", "python3"))
    return tmp_path


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def shell():
    def run(script, status=0):
        done = subprocess.run(
            ["bash", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == status, f"{script}\n{done.stdout}"
        return done.stdout

    return run

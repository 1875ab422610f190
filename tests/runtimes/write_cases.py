"""Writes the cases for faults that only a real runtime has. The corpus's judge runs them.

usage: python tests/runtimes/write_cases.py OUT_DIR
"""

import sys
from pathlib import Path

import empty_tensors  # noqa: F401
import paddle_defaults  # noqa: F401
import precision  # noqa: F401
import rewrites  # noqa: F401
from kit import write_cases

if __name__ == "__main__":
    write_cases(Path(sys.argv[1]))

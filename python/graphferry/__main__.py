"""The `graphferry` command."""

import os
import signal
import sys

from graphferry._program import PROGRAM


def main() -> None:
    # Python ignores these, which the program would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # The program goes by the name that it was called with, which may be paddle2onnx.
    os.execv(PROGRAM, sys.argv)


if __name__ == "__main__":
    main()

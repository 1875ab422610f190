"""The `graphferry` command."""

import os
import signal
import sys

from graphferry._program import PROGRAM, environment


def main() -> None:
    # Restore the signals that Python ignores, or the program would ignore them too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # The program picks its mode from the name in argv[0], which may be paddle2onnx.
    os.execve(PROGRAM, sys.argv, environment())


if __name__ == "__main__":
    main()

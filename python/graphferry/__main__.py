"""The `graphferry` command."""

import os
import signal
import subprocess
import sys

from graphferry._program import PROGRAM, environment

#: Under one of these names, the command stands for the subcommand of that name.
DROP_INS = ("paddle2onnx", "x2paddle")


def main() -> None:
    name = os.path.splitext(os.path.basename(sys.argv[0]))[0]
    command = [PROGRAM, *([name] if name in DROP_INS else []), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows can't replace a process. Ctrl-C reaches the program too, so wait for it to exit.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        sys.exit(subprocess.call(command, env=environment()))
    else:
        # Restore the signals that Python ignores, or the program would ignore them too.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execve(PROGRAM, command, environment())


if __name__ == "__main__":
    main()

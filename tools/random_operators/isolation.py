"""Runs trials in a worker process, since Paddle crashes or hangs on some random models."""

from __future__ import annotations

import multiprocessing
import os
import tempfile
from collections import deque
from collections.abc import Iterator
from multiprocessing.connection import Connection

from .trial import Case, Result, Settings, run_trial

PADDLE_TIMEOUT_SECONDS = 20
# More than all routes together allow graphferry.
ROUTES_TIMEOUT_SECONDS = 200
# Paddle keeps something of every program, so a worker is replaced after this many.
MAX_TRIALS_PER_WORKER = 200


def serve(pipe: Connection, parents_end: Connection, settings: Settings, scratch: str) -> None:
    """Answers each case with None once Paddle has run the model, and then with the result."""
    parents_end.close()  # Then `recv` fails if the parent is killed, which ends this process too.
    tempfile.tempdir = scratch
    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    while True:
        pipe.send(run_trial(pipe.recv(), settings, lambda: pipe.send(None)))


class Worker:
    """A fork of this process, which therefore doesn't import Paddle again."""

    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("fork")
        self.scratch = tempfile.TemporaryDirectory()
        self.pipe, far_end = context.Pipe()
        arguments = far_end, self.pipe, settings, self.scratch.name
        self.process = context.Process(target=serve, args=arguments)
        self.process.start()
        far_end.close()
        self.trials = 0
        self.is_alive = True

    def run(self, case: Case) -> Result:
        self.trials += 1
        if_lost = Result("rejected", "Paddle crashed or hung")
        timeout = PADDLE_TIMEOUT_SECONDS
        try:
            self.pipe.send(case)
            while self.pipe.poll(timeout):
                result: Result | None = self.pipe.recv()
                if result is not None:
                    return result
                timeout = ROUTES_TIMEOUT_SECONDS
                if_lost = Result("invalid", "the runtime crashed or hung on the converted model")
        except (EOFError, ConnectionError):
            pass
        self.is_alive = False
        return if_lost

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()
        self.scratch.cleanup()


def run_isolated(cases: list[Case], settings: Settings) -> Iterator[tuple[Case, Result]]:
    """A failure counts only in a fresh worker: an earlier model may have corrupted the memory."""
    waiting = deque(cases)
    while waiting:
        worker = Worker(settings)
        try:
            while waiting and worker.is_alive and worker.trials < MAX_TRIALS_PER_WORKER:
                result = worker.run(waiting[0])
                if worker.trials > 1 and (result.is_failure or not worker.is_alive):
                    break
                yield waiting.popleft(), result
        finally:
            worker.stop()

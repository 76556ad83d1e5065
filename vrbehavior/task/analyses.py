"""Run ``check --plan`` and ``report`` in other processes, so that they never hold up a post."""

import os
import subprocess
import sys
import threading
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import vrbehavior


@dataclass(frozen=True)
class Printed:
    """A command's exit status, and all that it printed."""

    status: int
    text: str


class Analyses:
    """Runs one command at a time, and remembers each result until its inputs change."""

    def __init__(self) -> None:
        self._worker, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._jobs: dict[tuple[str, ...], tuple[Hashable, Future[Printed]]] = {}
        self._process: subprocess.Popen[str] | None = None

    def _run(self, arguments: tuple[str, ...]) -> Printed:
        with subprocess.Popen(
            [sys.executable, "-m", "vrbehavior", *arguments],
            cwd=Path(vrbehavior.__file__).parents[1],  # so that it is this copy of the package
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as self._process:
            text, _ = self._process.communicate()
            return Printed(self._process.returncode, text.strip())

    def result(self, *arguments: str | Path, inputs: Hashable) -> Printed | None:
        """Return what a command printed, or None if it has yet to end. Start it if need be."""
        command = tuple(map(str, arguments))
        with self._lock:
            if command not in self._jobs or self._jobs[command][0] != inputs:
                self._jobs[command] = inputs, self._worker.submit(self._run, command)
            job = self._jobs[command][1]
        return job.result() if job.done() else None

    def close(self) -> None:
        """Stop the command that is running, and drop those that wait."""
        self._worker.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.terminate()
        self._worker.shutdown()

"""Time whole processes. They take turns, so that a busy machine slows each alike."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

COMMAND = [sys.executable, "-m", "vrbehavior"]


class Cost(NamedTuple):
    """Seconds on the clock, seconds of processor time, and peak memory."""

    wall_s: float
    cpu_s: float
    peak_gb: float


def python(code, *arguments):
    return [sys.executable, "-c", code, *arguments]


def run_once(command, expected_status=0):
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected_status:
        raise RuntimeError(f"{command} exited with {process.returncode}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9)


def medians(commands, rounds):
    """Run each named command ``rounds`` times, print the medians, and return them."""
    runs = [{name: run_once(command) for name, command in commands.items()} for _ in range(rounds)]
    costs = {
        name: Cost(*map(statistics.median, zip(*(run[name] for run in runs), strict=True)))
        for name in commands
    }
    for name, cost in costs.items():
        print(f"{name:42} {cost.wall_s:6.2f} s  (cpu {cost.cpu_s:6.2f} s)  {cost.peak_gb:5.2f} GB")
    return costs

"""The script that a careful lab would write: the default detector, one trial at a time.

Usage: per_trial_loop.py numpy|detecta LOG OUTPUT
"""

import json
import math
import sys

import numpy as np
import pandas as pd

RATE_HZ, THRESHOLD, EDGE = 100, 150, 25
COLUMNS = ["subject_ID", "vr_setup", "session_ID", "trial_ID", "angular_disparity"]
TRACE = ["thumbstick_time_sec", "thumbstick_angle", "response_time_sec"]


def runs_by_numpy(velocity):
    direction = np.sign(velocity) * (np.abs(velocity) > EDGE)
    changes = np.flatnonzero(np.diff(direction, prepend=0, append=0))
    return [
        (start, stop)
        for start, stop in zip(changes[:-1], changes[1:], strict=True)  # noqa: RUF007
        if direction[start] and np.abs(velocity[start:stop]).max() > THRESHOLD
    ]


def runs_by_detecta(velocity):
    from detecta import detect_onset

    found = detect_onset(np.abs(velocity), EDGE, threshold2=THRESHOLD, n_above2=1)
    return [(start, last + 1) for start, last in found]


def analyse(times, angles, rt_s, find_runs):
    time_s, angle_deg = json.loads(times), json.loads(angles)
    if not time_s:
        return 0, math.nan, math.nan, math.nan
    grid = np.arange(math.ceil(rt_s * RATE_HZ) + 1) / RATE_HZ
    runs = find_runs(np.diff(np.interp(grid, time_s, np.unwrap(angle_deg, period=360))) * RATE_HZ)
    if not runs:
        return 0, math.nan, math.nan, math.nan
    onset_s, offset_s = grid[runs[0][0]], min(grid[runs[-1][1]], rt_s)
    return len(runs), onset_s, offset_s - onset_s, rt_s - offset_s


def main(method, log, output):
    find_runs = {"numpy": runs_by_numpy, "detecta": runs_by_detecta}[method]
    table = pd.read_csv(log, usecols=COLUMNS + TRACE)
    rows = [
        analyse(*cells, find_runs)
        for cells in zip(*(table[c].tolist() for c in TRACE), strict=True)
    ]
    results = pd.DataFrame(rows, columns=["n_actions", "planning_s", "action_s", "decision_s"])
    table[COLUMNS].join(results).to_csv(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])

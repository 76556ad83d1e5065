"""Both methods on simulated hand-held turns, with a real hand's tremor and with lost frames.

The tremor is that of the right hand, from 60 to 125 s, in the sample of Questset (Baldoni et al.
2024). Give that file's path, or name the folder that holds ``questset`` in VRBEHAVIOR_DATA.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
from scipy.spatial.transform import Rotation, Slerp

import vrbehavior as vb

QUATERNION, AXIS = ["qx", "qy", "qz", "qw"], ["axis_x", "axis_y", "axis_z"]
# A slower turn takes longer to reach the edge threshold, and so is found later.
PACES = {"0.3 to 1.2 s": 0.8, "0.4 to 1.5 s": 1.0}


def resting_hand(path, *, with_sway):
    """Besides its tremor, the hand sways below 1 Hz, now and then by 15° within a second."""
    log = pd.read_csv(path).query("60 <= time <= 125")
    poses = Rotation.from_quat(
        log[[f"RightTouchOrientation{p}" for p in "XYZW"]].to_numpy(copy=True)
    )
    if not with_sway:
        above_1_hz = scipy.signal.butter(2, 1, "highpass", fs=60, output="sos")
        vectors = (poses * poses.mean().inv()).as_rotvec()
        poses = Rotation.from_rotvec(scipy.signal.sosfiltfilt(above_1_hz, vectors, axis=0).copy())
    return Slerp(log["time"].to_numpy(copy=True), poses)


def one_trial(tremor, pace, rng):
    """Up to three minimum-jerk turns of 30° to 220°, and up to two losses of up to 0.09 s."""
    turns, end_s = [], rng.uniform(0.4, 1)
    for _ in range(rng.integers(4)):
        size_deg, axis = rng.uniform(30, 220), Rotation.random(None, rng).apply([1, 0, 0])
        duration_s = pace * (0.4 + size_deg / 250) * rng.uniform(0.8, 1.2)
        turns.append((end_s, duration_s, size_deg, *axis))
        end_s += duration_s + rng.uniform(0.3, 0.8)
    rate_hz = rng.choice([60, 72, 90, 120])
    time_s = np.arange(0, end_s + 0.3, 1 / rate_hz)
    poses = Rotation.random(None, rng)
    for onset_s, duration_s, size_deg, *axis in turns:
        tau = ((time_s - onset_s) / duration_s).clip(0, 1)
        done_deg = size_deg * (10 * tau**3 - 15 * tau**4 + 6 * tau**5)
        poses = Rotation.from_rotvec(np.outer(done_deg, axis), degrees=True) * poses
    # In the object's own frame, so that sway before a turn does not tilt that turn's axis.
    poses = poses * tremor(time_s + rng.uniform(60.1, 124.9 - time_s[-1]))
    pose_at, logged = Slerp(time_s, poses), poses.as_quat().round(4)
    for n, (onset_s, duration_s, _, *axis) in enumerate(turns):
        made = (pose_at(onset_s + duration_s) * pose_at(onset_s).inv()).as_rotvec(degrees=True)
        made_deg = np.linalg.norm(made)
        turns[n] += (made_deg if made @ axis > 0 else 360 - made_deg,)
    for half in range(rng.integers(3)):
        first = rng.integers(1, len(time_s) // 2 - 12) + half * len(time_s) // 2
        as_logged = [np.nan, 0, [0, 0, 0, 1], logged[first - 1]][rng.integers(4)]
        logged[first : first + rng.integers(1, 0.09 * rate_hz + 1)] = as_logged
    return np.column_stack([time_s, logged]), turns


def score(path, n_trials, seed, method="hand", pace=PACES["0.3 to 1.2 s"], with_sway=False):
    """The share of right counts, and the 95th percentile of each error in the trials with one."""
    rng, tremor = np.random.default_rng(seed), resting_hand(path, with_sway=with_sway)
    frames, turns = zip(*(one_trial(tremor, pace, rng) for _ in range(n_trials)), strict=True)
    log = pd.DataFrame(np.vstack(frames), columns=["time_s", *QUATERNION])
    log["trial"] = np.repeat(np.arange(n_trials), list(map(len, frames)))
    log["rt_s"] = log.groupby("trial")["time_s"].transform("max")
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        behavior = vb.analyze(vb.read(log.assign(participant="simulated")), method=method)
    right = behavior.trials["n_actions"].fillna(-1).to_numpy() == list(map(len, turns))
    found = behavior.filter(right).actions
    truth = np.array([turn for trial in np.flatnonzero(right) for turn in turns[trial]])
    cosine = (found[AXIS].mul(np.sign(found["amplitude_deg"]), axis=0) * truth[:, 3:6]).sum(axis=1)
    errors = {
        "onset (s)": found["onset_s"] - truth[:, 0],
        "amplitude (°)": found["amplitude_deg"].abs() - truth[:, 2],
        "amplitude, sway included (°)": found["amplitude_deg"].abs() - truth[:, 6],
        "axis (°)": np.degrees(np.arccos(cosine.clip(-1, 1))),
    }
    return {"counts right": right.mean()} | {n: e.abs().quantile(0.95) for n, e in errors.items()}


if __name__ == "__main__":
    folder = Path(os.environ.get("VRBEHAVIOR_DATA", ""), "questset")
    sample = sys.argv[1] if sys.argv[1:] else folder / "sample_movement_data.csv"
    cases = {
        (method, turns, hand): score(sample, 1000, 1, method, PACES[turns], hand == "with sway")
        for method, turns, hand in [
            ("hand", "0.3 to 1.2 s", "tremor"),
            ("hand", "0.4 to 1.5 s", "tremor"),
            ("hand", "0.3 to 1.2 s", "with sway"),
            ("hysteresis", "0.3 to 1.2 s", "tremor"),
        ]
    }
    print(pd.DataFrame(cases).T.round(3).to_string())

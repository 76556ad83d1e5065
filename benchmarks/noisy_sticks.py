"""Simulated sticks whose log is sound, but noisy or rounded: is each count right, or not given?

Give the number of studies and a seed, or take 150 and 1.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import vrbehavior as vb

QUATERNION, EULER = ["qx", "qy", "qz", "qw"], ["rot_z", "rot_x", "rot_y"]
FORMS = ["angle", "quaternion", "whole degrees", "whole Euler degrees", "two decimals"]


def pushes(gain_deg_s, rng):
    """Return the corners of a trial's angle: pushes last from 0.09 s, and rests from 0.15 s."""
    n_pushes = rng.integers(4)
    lasts_s = rng.uniform([0.09, 0.15], [0.7, 0.8], (n_pushes, 2))
    levels = rng.choice([-1, 1], n_pushes) * rng.choice([1, 1, rng.uniform(0.6, 1)], n_pushes)
    turns_deg = lasts_s * np.outer(levels, [gain_deg_s, 0])
    return np.cumsum([0, rng.uniform(0.4, 1), *lasts_s.flat]), np.cumsum([0, 0, *turns_deg.flat])


def as_logged(angle_deg, form, noise_deg, rng):
    """Return a trial's columns of rotation. The noise is the SD about each axis."""
    noise_deg = rng.normal(0, noise_deg, (len(angle_deg), 3))
    if form in ("angle", "whole degrees"):
        angle_deg = (rng.uniform(0, 360) + angle_deg + noise_deg[:, 1]) % 360
        return {"angle_deg": angle_deg.round(4 * (form == "angle"))}
    turns = Rotation.from_rotvec(np.outer(angle_deg, [0, 1, 0]), degrees=True)
    poses = Rotation.from_rotvec(noise_deg, degrees=True) * turns * Rotation.random(None, rng)
    if form == "whole Euler degrees":
        return dict(zip(EULER, poses.as_euler("zxy", degrees=True).round().T, strict=True))
    parts = poses.as_quat().round(2 if form == "two decimals" else 6)
    return dict(zip(QUATERNION, parts.T, strict=True))


def simulated_study(gain_deg_s, form, noise_deg, rate_hz, rng, n_trials=20):
    """Return a frame log, and each trial's true number of pushes and planning time."""
    logs, truths = [], []
    for trial in range(1, n_trials + 1):
        corners_s, corners_deg = pushes(gain_deg_s, rng)
        rt_s = corners_s[-1] + 0.2
        time_s = np.arange(0, rt_s, 1 / rate_hz)
        columns = as_logged(np.interp(time_s, corners_s, corners_deg), form, noise_deg, rng)
        logs.append(pd.DataFrame({"trial": trial, "rt_s": rt_s, "time_s": time_s, **columns}))
        truths.append({"n_actions": len(corners_s) // 2 - 1, "planning_s": corners_s[1]})
    return pd.concat(logs).assign(participant="simulated", correct=True), pd.DataFrame(truths)


def judged_study(seed):
    """Analyse one study with default options, and count its trials of each outcome."""
    rng = np.random.default_rng(seed)
    form = rng.choice(FORMS)
    noises_deg = [0.02, 0.05, 0.1, 0.2, 0.5, 1] if form in FORMS[:2] else [0, 0, 0.05, 0.2]
    lab = {
        "gain_deg_s": rng.choice([60, 60, 90, 120, 200, 360, 720]),
        "form": form,
        "noise_deg": rng.choice(noises_deg),
        "rate_hz": rng.choice([30, 50, 60, 72, 90, 120, 144]),
    }
    log, truth = simulated_study(**lab, rng=rng)
    stated = [{}, {}, {"turned_by": "stick"}, {"gain_deg_s": lab["gain_deg_s"]}][rng.integers(4)]
    row = lab | {"seed": seed, "stated": "".join(stated)}
    with warnings.catch_warnings(action="ignore"):
        try:
            trials = vb.analyze(vb.read(log.assign(**stated))).trials
        except vb.InputError:
            return row | {"refused": len(truth)}
    is_right = trials["n_actions"] == truth["n_actions"]
    off_s = (trials["planning_s"] - truth["planning_s"])[is_right.fillna(False)].abs()
    counts = {"right": is_right.sum(), "unknown": is_right.isna().sum(), "wrong": (~is_right).sum()}
    return row | counts | {"planning_off_s": off_s.median()}


def judged_studies(n_studies, seed):
    table = pd.DataFrame(map(judged_study, range(seed * 10_000, seed * 10_000 + n_studies)))
    outcomes = table.reindex(columns=["right", "unknown", "refused", "wrong"]).fillna(0).astype(int)
    return table.assign(**outcomes)


if __name__ == "__main__":
    table = judged_studies(*map(int, sys.argv[1:]), *(150, 1)[len(sys.argv) - 1 :])
    print(table[["right", "unknown", "refused", "wrong"]].sum().to_string())
    print("A study's median error of planning time, in seconds:")
    print(table["planning_off_s"].quantile([0.5, 0.95, 1]).round(3).to_string())
    print(table[table["right"] < 20].round(3).to_string(index=False))

"""Simulated studies of minimum-jerk turns, whose sizes and times are known."""

import warnings

import numpy as np
import pandas as pd

import vrbehavior as vb
from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import counting_from


def design(n_people, n_trials, **columns):
    """Correct match trials that alternate between conditions a and b. Half the people are old."""
    person, trial = np.divmod(np.arange(n_people * n_trials), n_trials)
    trials = {
        "participant": [f"P{n:03}" for n in person],
        "trial": trial + 1,
        "condition": np.where(trial % 2, "b", "a"),
        "group": np.where(person % 2, "young", "old"),
        "movable_deg": 0.0,
        "target_deg": 90.0,
        "rt_s": 2.0,
    }
    return pd.DataFrame(
        trials | dict.fromkeys(["is_match", "correct", "has_trace"], True) | columns
    )


def position(progress):
    tau = np.clip(progress, 0, 1)
    return tau**3 * (10 - 15 * tau + 6 * tau**2)


def turned(
    trials, *turns, axis=None, rate_hz=90, tremor_deg=0, jitter_s=0, shape=position, **options
):
    """Analyse trials with turns, each an onset, a duration and an amplitude, or a column of those.

    With an ``axis``, orientations are logged. ``jitter_s`` is an error of the timestamps.
    """
    rng, n_frames = np.random.default_rng(0), (trials["rt_s"].to_numpy() * rate_hz).astype(int) + 1
    trial = np.repeat(np.arange(len(trials)), n_frames)
    time_s = counting_from(0 * n_frames, n_frames) / rate_hz
    angle_deg = tremor_deg * np.sin(2 * np.pi * rng.uniform(8, 12, len(trials))[trial] * time_s)
    for turn in turns:
        onset_s, duration_s, size_deg = (np.broadcast_to(x, len(trials))[trial] for x in turn)
        angle_deg += size_deg * shape((time_s - onset_s) / duration_s)
    samples = trials[["participant", "trial"]].take(trial)
    samples = samples.assign(time_s=(time_s + rng.uniform(-1, 1, len(trial)) * jitter_s).clip(0))
    trials = trials.assign(disparity_deg=trials["target_deg"].abs())
    if axis is None:
        samples["angle_deg"] = angle_deg
    else:
        unit = quaternions.directions(np.array(axis, float))
        samples[list(quaternions.PARTS)] = quaternions.from_vectors(np.outer(unit, angle_deg)).T
        goal = quaternions.from_vectors(np.outer(unit, trials.pop("target_deg")))
        trials = trials.drop(columns="movable_deg")
        trials[[f"target_{part}" for part in quaternions.PARTS]] = goal.T
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        return vb.analyze(vb.Study(trials, samples), **options)


def power_law(exponent, n_people=6, n_trials=30, at_90_s=0.6, sizes_deg=(20, 170), **options):
    """Turns whose peak speed has this exponent, so that their duration has 1 minus it."""
    rng, n = np.random.default_rng(1), n_people * n_trials
    size_deg = np.exp(rng.uniform(*np.log(sizes_deg), n))
    duration_s = at_90_s * (size_deg / 90) ** (1 - exponent)
    trials = design(n_people, n_trials, target_deg=size_deg, rt_s=duration_s + 1.4)
    return turned(trials, (rng.uniform(0.6, 0.8, n), duration_s, size_deg), **options)


def submovements(n_trials, overlap=(-0.3, 0.3), **options):
    """Return trials of one to three submovements, each smaller than the last, and their number.

    Each begins when a share in the range ``overlap`` of the shorter of the two is left of the last.
    """
    rng = np.random.default_rng(2)
    planted, turns = rng.integers(1, 4, n_trials), []
    onset_s, size_deg = rng.uniform(0.5, 0.7, n_trials), rng.uniform(60, 140, n_trials)
    durations_s = rng.uniform(0.3, 0.6, (4, n_trials))
    for n in range(3):
        turns.append((onset_s, durations_s[n], size_deg * (n < planted)))
        shared_s = rng.uniform(*overlap, n_trials) * durations_s[n : n + 2].min(axis=0)
        onset_s = onset_s + durations_s[n] - shared_s
        size_deg = (size_deg * rng.uniform(0.3, 0.8, n_trials)).clip(18)
    return turned(design(1, n_trials, rt_s=3.2), *turns, **options), planted


def no_effect(n_studies, kind, n_people=10, n_trials=24, seed=0):
    """Studies in which a and b, or old and young, make the same movement.

    In "later answers" b and the young wait longer after their turn, and in "never resting" they
    turn for longer at the same speed. Frames come at 30 Hz, to save time.
    """
    rng, n = np.random.default_rng(seed), n_studies * n_people * n_trials
    trials = design(n_studies * n_people, n_trials, study=np.arange(n) // (n_people * n_trials))
    slow = trials["group"] == "young" if "groups" in kind else trials["condition"] == "b"
    pace = np.repeat(rng.lognormal(0, 0.2, n_studies * n_people), n_trials)
    onset_s, duration_s = 0.6 * pace * rng.lognormal(0, 0.35, n), rng.uniform(0.4, 0.8, n)
    longer_s = 0 if kind.startswith("nothing") else 0.15 if "slightly" in kind else 0.8
    rt_s = onset_s + duration_s + (0.3 + longer_s * slow) * rng.lognormal(0, 0.3, n)
    trials = trials.assign(rt_s=rt_s.round(4))
    if "never resting" in kind:
        speed_deg_s = 100 * pace * rng.lognormal(0, 0.1, n)
        return turned(trials, (0, 1, speed_deg_s), shape=lambda x: x, rate_hz=30, method="hand")
    turn = onset_s, duration_s, rng.normal(90, 15, n)
    return turned(trials, turn, rate_hz=30, tremor_deg=0.05, method="hand")

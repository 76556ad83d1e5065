"""A simulated frame log of people who grab an object and turn it by hand."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.quaternions import directions, from_vectors, length, multiply
from vrbehavior.data import schema, targets
from vrbehavior.errors import check_range
from vrbehavior.synthetic.logs import ACCURACY, CONDITIONS, SHAPES, SimulatedLog, participant_names

_AXES = {"X": [1.0, 0, 0], "Y": [0, 1.0, 0], "Z": [0, 0, 1.0], "oblique": None}
_SMALLEST_TURN_DEG, _LARGEST_TURN_DEG = 30.0, 220.0
_GRIP_S = 0.12  # the object is held this long before and after each turn
_MAX_TRIALS = 20_000

Turn = tuple[float, float, Floats]  # onset, offset and rotation vector


def _turns(
    start: Floats, target: Floats, aim: float, pace: float, rng: np.random.Generator
) -> list[Turn]:
    """Draw aimed turns, each of which misses in size and in axis, until the object is near."""
    turns: list[Turn] = []
    pose, time_s = start, pace * rng.lognormal(0, 0.25)
    while len(turns) < 4:
        remaining = quaternions.turn_deg(pose, target)
        if length(remaining) < _SMALLEST_TURN_DEG:
            break
        aimed_deg = length(remaining) * rng.lognormal(-0.15, 0.2)
        size_deg = float(np.clip(aimed_deg, _SMALLEST_TURN_DEG, _LARGEST_TURN_DEG))
        turn = size_deg * directions(directions(remaining) + rng.normal(0, aim, 3))
        duration_s = pace**0.5 * (0.35 + size_deg / 250) * rng.uniform(0.85, 1.15)
        turns.append((time_s, time_s + duration_s, turn))
        pose, time_s = multiply(from_vectors(turn), pose), turns[-1][1] + rng.uniform(0.3, 0.8)
    return turns


def _poses(
    start: Floats, turns: list[Turn], time_s: Floats, tremor_deg: float, rng: np.random.Generator
) -> Floats:
    """Return each frame's orientation: minimum-jerk turns (Flash and Hogan 1985), with tremor."""
    poses = np.repeat(start[:, None], len(time_s), axis=1)
    for onset_s, offset_s, turn in turns:
        tau = ((time_s - onset_s) / (offset_s - onset_s)).clip(0, 1)
        poses = multiply(
            from_vectors(np.outer(turn, 10 * tau**3 - 15 * tau**4 + 6 * tau**5)), poses
        )
    tremor = tremor_deg * np.sin(2 * np.pi * rng.uniform(8, 12, (3, 1)) * time_s)
    return multiply(from_vectors(tremor), poses)


def grabbing_log(
    n_participants: int = 6,
    n_trials: int = 32,
    *,
    frame_rate_hz: float = 90.0,
    tremor_deg: float = 0.1,
    loss_share: float = 0.0,
    seed: int = 0,
) -> SimulatedLog:
    """Simulate a frame log of people who grab the object and turn it by hand.

    The target is turned about X, Y, Z or an oblique axis, which the column ``axis`` names and
    which has no effect on behaviour. People differ in their speed and in how well they aim.

    Parameters
    ----------
    n_participants : int, default 6
        How many people to simulate.
    n_trials : int, default 32
        How many trials each of them does.
    frame_rate_hz : float, default 90
        The headset's frame rate.
    tremor_deg : float, default 0.1
        The amplitude of the hand's tremor about each axis.
    loss_share : float, default 0
        The share of trials in which tracking is lost, for up to 0.08 s.
    seed : int, default 0
        The same seed gives the same data.

    Returns
    -------
    SimulatedLog
        The ``true_actions``, and the ``log``. That has a row for each frame, with the object's
        quaternion, whether it is ``held``, and the trial's ``shape`` and target orientation.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> simulated = vb.synthetic.grabbing_log(n_participants=2, n_trials=16)
    >>> found = vb.analyze(vb.read(simulated.log)).actions
    >>> len(found) == len(simulated.true_actions)
    True
    """
    check_range("the frame rate (frame_rate_hz)", frame_rate_hz, 30, 240, "Hz")
    check_range("the tremor (tremor_deg)", tremor_deg, 0, 5, "degrees")
    check_range("the share of trials that lose tracking (loss_share)", loss_share, 0, 1, "")
    participants = participant_names(n_participants, n_trials, seed, _MAX_TRIALS)
    rng = np.random.default_rng(seed)
    trials: list[dict[str, Any]] = []
    frames, truth = [], []
    for participant in participants:
        aim, pace = rng.uniform(0.1, 0.3), rng.lognormal(0, 0.2)
        for trial, cell in enumerate(rng.permutation(n_trials), 1):
            disparity_deg, is_match = CONDITIONS[cell % len(CONDITIONS)]
            name = list(_AXES)[cell // len(CONDITIONS) % len(_AXES)]
            axis = directions(np.array(_AXES[name] or rng.normal(size=3))) * rng.choice([-1, 1])
            start = directions(rng.normal(size=4))
            target = multiply(from_vectors(axis * disparity_deg), start)
            turns = _turns(start, target, aim, pace, rng)
            rt_s = round((turns[-1][1] if turns else 1) + pace * rng.lognormal(-0.2, 0.3), 4)
            time_s = np.arange(int(rt_s * frame_rate_hz) + 1) / frame_rate_hz
            poses = _poses(start, turns, time_s, tremor_deg, rng)
            lost_s, for_s = rng.uniform(0.1, rt_s - 0.1), rng.uniform(0.02, 0.08)
            poses[:, (rng.random() < loss_share) & (abs(time_s - lost_s) < for_s / 2)] = np.nan
            held = sum(
                (abs(time_s - (a + b) / 2) < (b - a) / 2 + _GRIP_S for a, b, _ in turns), 0 * time_s
            )
            frames.append(np.vstack([time_s.round(5), poses.round(6), held]))
            trials.append(
                {
                    "participant": participant,
                    "trial": trial,
                    "simulated": True,
                    "shape": str(rng.choice(SHAPES)),
                    "axis": name,
                    "is_match": is_match,
                    "response_match": is_match == (rng.random() < ACCURACY),
                    "rt_s": rt_s,
                    **dict(zip(targets.TARGET, target.round(6), strict=True)),
                }
            )
            truth += [
                (participant, trial, number, onset_s, offset_s, length(turn), *directions(turn))
                for number, (onset_s, offset_s, turn) in enumerate(turns, 1)
            ]
    log = pd.DataFrame(trials).take(np.repeat(range(len(trials)), [f.shape[1] for f in frames]))
    log[["time_s", *quaternions.PARTS, "held"]] = np.hstack(frames).T
    columns = ["action", "onset_s", "offset_s", "amplitude_deg", *targets.AXIS]
    true_actions = schema.conform(
        pd.DataFrame(truth, columns=["participant", "trial", *columns]), "actions"
    )
    return SimulatedLog(
        log.astype({"held": bool}).reset_index(drop=True), true_actions[[*schema.KEY, *columns]]
    )

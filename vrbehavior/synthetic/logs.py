"""Simulated Quest logs, whose true actions are known."""

import itertools
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema
from vrbehavior.errors import check_range, refuse

CONDITIONS = list(itertools.product((0, 60, 120, 180), (True, False)))
SHAPES = ("bbbdddrrb", "uuubbrrrf", "lbbddllll", "ffuulllbb")
_FULL_SPEED_DEG_S = 360.0
ACCURACY = 0.95
_MAX_TRIALS = 1_000_000


@dataclass(frozen=True)
class SimulatedLog:
    """A simulated log, with the actions that it was made from.

    Attributes
    ----------
    log : pandas.DataFrame
        The log, which ``vb.read`` takes.
    true_actions : pandas.DataFrame
        A row for each simulated action: its trial's key, ``action``, ``onset_s``, ``offset_s`` and
        ``amplitude_deg``. Turns by hand also have ``axis_x``, ``axis_y`` and ``axis_z``.
    """

    log: pd.DataFrame
    true_actions: pd.DataFrame


class _Movement(NamedTuple):
    rest_before_s: float  # 0 only for a turn straight back
    amplitude_deg: float
    is_drift: bool = False


def _movements(remaining_deg: float, eagerness: float, rng: np.random.Generator) -> list[_Movement]:
    """Draw aimed turns, now and then with a full circle, a turn straight back or a slow drift."""
    movements: list[_Movement] = []
    while abs(remaining_deg) > 30 and len(movements) < 4 and rng.random() < eagerness:
        amplitude_deg = np.sign(remaining_deg) * max(
            abs(remaining_deg) * rng.lognormal(-0.1, 0.3), 20
        )
        amplitude_deg += np.sign(amplitude_deg) * 360 * (rng.random() < 0.04)
        reverses = bool(movements) and amplitude_deg * movements[-1].amplitude_deg < 0
        at_once = reverses and rng.random() < 0.5
        movements.append(_Movement(0 if at_once else rng.uniform(0.2, 0.7), amplitude_deg))
        remaining_deg = float(angles.wrap(remaining_deg - amplitude_deg))
    if rng.random() < 0.1:
        movements.append(_Movement(rng.uniform(0.2, 0.7), rng.uniform(-20, 20), is_drift=True))
    return movements


def _steps_deg(movement: _Movement, frame_rate_hz: float, rng: np.random.Generator) -> Floats:
    """Return the turn in each frame. An action starts at half speed, as a flicked stick does."""
    speed_deg_s = (
        rng.uniform(10, 90) if movement.is_drift else rng.uniform(0.7, 1) * _FULL_SPEED_DEG_S
    )
    n_frames = max(round(abs(movement.amplitude_deg) / speed_deg_s * frame_rate_hz), 5)
    profile = np.minimum(1, 0.5 + 0.25 * np.arange(n_frames))
    return np.asarray(np.sign(movement.amplitude_deg) * speed_deg_s / frame_rate_hz * profile)


def _logged(
    movements: list[_Movement], frame_rate_hz: float, jitter_s: float, rng: np.random.Generator
) -> tuple[list[float], list[float], list[tuple[float, float, float]]]:
    """Return the times and unwrapped angles of the frames with movement, and the true actions."""
    time_s: list[float] = []
    angle_deg: list[float] = []
    actions = []
    frame = round(rng.lognormal(0.2, 0.25) * frame_rate_hz)
    for movement in movements:
        frame += round(movement.rest_before_s * frame_rate_hz)
        steps_deg = _steps_deg(movement, frame_rate_hz, rng)
        frames = frame + np.arange(len(steps_deg) + 1)
        times = (frames / frame_rate_hz + rng.uniform(-jitter_s, jitter_s, len(frames))).round(6)
        turned = (sum(angle_deg[-1:]) + np.append(0, np.cumsum(steps_deg))).round(2)
        shared = int(movement.rest_before_s == 0)  # the frame at which it turns back
        onset_s = time_s[-1] if shared else times[0]
        time_s += times[shared:].tolist()
        angle_deg += turned[shared:].tolist()
        frame = int(frames[-1])
        if not movement.is_drift:
            actions.append((onset_s, times[-1], round(turned[-1] - turned[0], 2)))
    return time_s, angle_deg, actions


def participant_names(
    n_participants: int, n_trials: int, seed: int, most: int = _MAX_TRIALS
) -> list[str]:
    """Check the size and seed of a simulation, and return its participants' names."""
    if min(n_participants, n_trials) < 1 or n_participants * n_trials > most or seed < 0:
        raise refuse(
            f"the package cannot simulate {n_participants} participants with {n_trials} trials "
            f"each and the seed {seed}",
            f"Ask for at least one participant and one trial, at most {most:,} trials in all, and "
            "a seed of 0 or more",
        )
    return [f"simulated-{number + 1:02}" for number in range(n_participants)]


def quest_log(
    n_participants: int = 6,
    n_trials: int = 40,
    *,
    frame_rate_hz: float = 72.0,
    jitter_s: float = 0.0005,
    seed: int = 0,
) -> SimulatedLog:
    """Simulate a Quest trial log of people who turn the object with a thumbstick.

    As on a headset, the angle wraps at 360° and is logged only during movement. Some turns pass a
    full circle, some go straight back, and some trials end in a drift too slow to be an action.

    Parameters
    ----------
    n_participants : int, default 6
        How many people to simulate.
    n_trials : int, default 40
        How many trials each of them does.
    frame_rate_hz : float, default 72
        The headset's frame rate.
    jitter_s : float, default 0.0005
        The largest error of a sample's time, in seconds.
    seed : int, default 0
        The same seed gives the same data.

    Returns
    -------
    SimulatedLog
        The ``log``, with a row for each trial, and the ``true_actions``.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> simulated = vb.synthetic.quest_log(n_participants=2, n_trials=16)
    >>> found = vb.analyze(vb.read(simulated.log)).actions
    >>> len(found) == len(simulated.true_actions)
    True
    """
    check_range("the frame rate (frame_rate_hz)", frame_rate_hz, 30, 1000, "Hz")
    check_range("the jitter (jitter_s)", jitter_s, 0, 0.2 / frame_rate_hz, "s")
    participants = participant_names(n_participants, n_trials, seed)
    rng = np.random.default_rng(seed)
    rows: list[dict[str, Any]] = []
    truth: list[tuple[Any, ...]] = []
    for participant in participants:
        eagerness, pace = rng.uniform(0.65, 0.95), rng.lognormal(0, 0.2)
        for trial, condition in enumerate(rng.permutation(n_trials) % len(CONDITIONS), 1):
            disparity_deg, is_match = CONDITIONS[condition]
            target_deg, remaining_deg = (
                int(rng.integers(360)),
                int(rng.choice([-1, 1])) * disparity_deg,
            )
            movements = _movements(remaining_deg, eagerness, rng)
            time_s, angle_deg, actions = _logged(movements, frame_rate_hz, jitter_s, rng)
            thought_s = 1 + disparity_deg / 100  # what a trial without actions takes instead
            says_match = is_match == (rng.random() < ACCURACY)
            rows.append(
                {
                    "subject_ID": participant,
                    "vr_setup": "Action",
                    "session_ID": 1,
                    "trial_ID": trial,
                    "simulated": True,
                    "shape_description": str(rng.choice(SHAPES)),
                    "trial_condition": "Match" if is_match else "Mismatch",
                    "angular_disparity": disparity_deg,
                    "object_angles": str(
                        {"1": target_deg, "2": (target_deg - remaining_deg) % 360}
                    ),
                    "response_decision": "Match" if says_match else "Mismatch",
                    "response_time_sec": round(
                        max(time_s, default=thought_s) + pace * rng.lognormal(0, 0.35), 6
                    ),
                    "thumbstick_time_sec": json.dumps(time_s),
                    "thumbstick_angle": json.dumps([round(angle % 360, 2) for angle in angle_deg]),
                }
            )
            key = (participant, "Action", 1, trial)
            truth += [(*key, number, *action) for number, action in enumerate(actions, 1)]
    columns = [*schema.KEY, "action", "onset_s", "offset_s", "amplitude_deg"]
    true_actions = schema.conform(pd.DataFrame(truth, columns=columns), "actions")[columns]
    return SimulatedLog(pd.DataFrame(rows), true_actions)

"""Measure how well the detection method suits each session's traces."""

from typing import cast

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import devices, schema
from vrbehavior.data.kinematics import Kinematics
from vrbehavior.quality.measuring.traces import counts_of
from vrbehavior.quality.sessions import Measured, Sessions

MOST_TWITCHES = 0.25  # in the study of Khazoum et al., under 10% of anyone's actions are

_BRIEF_S = 0.1
_SMALL_S = 10 / 150  # a small action goes no farther than the threshold speed would in this time
_FEWEST_TWITCHES = 5
_LEAST_MISSED_DEG = 30.0  # of one trial: less could be a resting hand


def twitch_shares(
    sessions: Sessions, actions: pd.DataFrame, trial: Integers, threshold_deg_s: float | Floats
) -> "pd.Series[float]":
    """Return each session's share of actions that are too brief and small to be meant."""
    session = sessions.number.to_numpy()[trial]
    is_small = actions["path_deg"].to_numpy() < _SMALL_S * threshold_deg_s
    is_twitch = is_small & (actions["duration_s"].to_numpy() <= _BRIEF_S)
    n_twitches, n_actions = np.bincount(session, is_twitch), np.bincount(session)
    return pd.Series(n_twitches / np.where(n_twitches >= _FEWEST_TWITCHES, n_actions, np.nan))


def rotation_sums(
    sessions: Sessions, actions: pd.DataFrame, trial: Integers, missed_deg: Floats
) -> pd.DataFrame:
    """Return each session's rotation inside and outside actions, and its trials with the latter."""
    session, n_sessions = sessions.number.to_numpy(), len(sessions.keys)
    is_missed = missed_deg > _LEAST_MISSED_DEG
    return pd.DataFrame(
        {
            "inside_deg": np.bincount(session[trial], actions["path_deg"], n_sessions),
            "missed_deg": np.bincount(session, missed_deg * is_missed, n_sessions),
            "n_missed": np.bincount(session, is_missed, n_sessions),
        }
    )


def _actions(sessions: Sessions) -> tuple[pd.DataFrame, Integers]:
    """Return the actions, and the position of each one's trial."""
    actions, trial = cast("pd.DataFrame", sessions.contents.actions), sessions.trial_of_action
    if trial is None:
        trial = schema.positions_in(sessions.trials, actions, schema.KEY)
    return actions, trial


def share_of_twitches(sessions: Sessions) -> Measured:
    """Return the share of twitches among the actions, apart from trials with snap turns."""
    (actions, trial), threshold_deg_s = _actions(sessions), np.zeros(len(sessions.trials))
    for detector, own in devices.detectors_of(sessions.contents):
        threshold_deg_s[own] = detector.get("threshold_deg_s", 0)
    turned = counts_of(sessions, "n_jumps")[trial] == 0
    return twitch_shares(sessions, actions[turned], trial[turned], threshold_deg_s[trial[turned]])


def share_outside_actions(sessions: Sessions) -> Measured:
    """Return the share of the rotation that is in no action."""
    missed_deg = sessions.missed_deg
    if missed_deg is None:
        missed_deg = Kinematics.of(sessions.contents).missed_deg
    sums = rotation_sums(sessions, *_actions(sessions), missed_deg)
    return sums["missed_deg"] / (sums["missed_deg"] + sums["inside_deg"])

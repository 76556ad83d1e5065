"""Measure how well the detection method suits each session's traces."""

from typing import Any, cast

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema
from vrbehavior.data.kinematics import Kinematics
from vrbehavior.data.traces import FREE
from vrbehavior.quality.sessions import Measured, Sessions

# In the study of Khazoum et al., under 10% of anyone's actions are twitches, by any method.
_BRIEF_S, _SMALL_DEG, _SMALL_BRIEF_S = 0.03, 10.0, 0.1
_FEWEST_TWITCHES = 5
_LEAST_PATH_DEG = 30.0  # of one trial: less could be a resting hand


def _actions(sessions: Sessions, column: str) -> Floats:
    return cast("pd.DataFrame", sessions.contents.actions)[column].to_numpy(float)


def _sums(sessions: Sessions, *per_action: Any) -> list[Floats]:
    """Return each session's sum of each of some arrays, which hold a value for each action."""
    contents, trial = sessions.contents, sessions.trial_of_action
    if trial is None:
        actions = cast("pd.DataFrame", contents.actions)
        trial = schema.positions_in(contents.trials, actions, contents.key)
    number = sessions.number.to_numpy()[trial]
    return [np.bincount(number, values, len(sessions.keys)).astype(float) for values in per_action]


def _detector(sessions: Sessions) -> Any:
    return sessions.contents.settings["detector"]


def share_of_twitches(sessions: Sessions) -> Measured:
    """Return the share of actions that are too brief or too small to be meant."""
    duration_s = _actions(sessions, "duration_s")
    is_brief = duration_s <= max(_BRIEF_S, 1 / _detector(sessions)["rate_hz"])
    is_small = (duration_s <= _SMALL_BRIEF_S) & (_actions(sessions, "path_deg") < _SMALL_DEG)
    n_twitches, n_actions = _sums(sessions, is_brief | is_small, np.ones_like(duration_s))
    return pd.Series(n_twitches / np.where(n_twitches >= _FEWEST_TWITCHES, n_actions, np.nan))


def share_outside_actions(sessions: Sessions, *, with_grabs: bool) -> Measured:
    """Return the share of the rotation that is in no action, for logs with or without grabs."""
    contents, path_deg = sessions.contents, sessions.path_deg
    if _detector(sessions)["method"] == "hand" or with_grabs != (contents.traces.held is not None):
        return pd.Series([], dtype=float)
    if path_deg is None:
        path_deg = np.nan_to_num(Kinematics.of(contents).of_speed["path_deg"])
    (inside_deg,) = _sums(sessions, _actions(sessions, "path_deg"))
    whole_deg, n_turned = (
        np.bincount(sessions.number, per_trial, len(sessions.keys))
        for per_trial in (path_deg, path_deg > _LEAST_PATH_DEG)
    )
    return pd.Series(1 - inside_deg / np.where(n_turned > 0, whole_deg, np.nan))


def trials_off_axis(sessions: Sessions) -> Measured:
    """Count the trials that keep to none of X, Y and Z, if the published method was used."""
    is_published = _detector(sessions)["method"] == "published"
    return sessions.counting(np.logical_and(sessions.contents.traces.axes == FREE, is_published))

"""Measure how well the detection method suits each session's traces."""

from typing import cast

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Integers
from vrbehavior.data import schema
from vrbehavior.data.kinematics import Kinematics
from vrbehavior.data.traces import FREE
from vrbehavior.quality.sessions import Measured, Sessions

# In the study of Khazoum et al., under 10% of anyone's actions are twitches, by any method.
_BRIEF_S, _SMALL_DEG, _SMALL_BRIEF_S = 0.03, 10.0, 0.1
_FEWEST_TWITCHES = 5
_LEAST_PATH_DEG = 30.0  # of one trial: less could be a resting hand


def _by_action(sessions: Sessions) -> tuple[pd.DataFrame, Integers]:
    """Return the actions, and the number of each one's session."""
    actions, trial = cast("pd.DataFrame", sessions.contents.actions), sessions.trial_of_action
    if trial is None:
        trial = schema.positions_in(sessions.trials, actions, schema.KEY)
    return actions, np.asarray(sessions.number, np.int64)[trial]


def share_of_twitches(sessions: Sessions) -> Measured:
    """Return the share of actions that are too brief or too small to be meant."""
    actions, session = _by_action(sessions)
    step_s = 1 / sessions.contents.settings["detector"]["rate_hz"]
    is_brief = actions["duration_s"] <= max(_BRIEF_S, step_s)
    is_small = (actions["duration_s"] <= _SMALL_BRIEF_S) & (actions["path_deg"] < _SMALL_DEG)
    n_twitches, n_actions = np.bincount(session, is_brief | is_small), np.bincount(session)
    return pd.Series(n_twitches / np.where(n_twitches >= _FEWEST_TWITCHES, n_actions, np.nan))


def share_outside_actions(sessions: Sessions, *, with_grabs: bool) -> Measured:
    """Return the share of the rotation that is in no action, for logs with or without grabs."""
    contents, path_deg = sessions.contents, sessions.path_deg
    has_grabs = contents.traces.held is not None
    if contents.settings["detector"]["method"] == "hand" or has_grabs != with_grabs:
        return pd.Series([], dtype=float)
    if path_deg is None:
        path_deg = Kinematics.of(contents).paths["path_deg"]
    actions, session = _by_action(sessions)
    inside_deg = np.bincount(session, actions["path_deg"], len(sessions.keys))
    whole_deg = np.bincount(sessions.number, np.nan_to_num(path_deg), len(sessions.keys))
    n_turned = np.bincount(sessions.number, path_deg > _LEAST_PATH_DEG, len(sessions.keys))
    return pd.Series(1 - inside_deg / np.where(n_turned > 0, whole_deg, np.nan))


def trials_off_axis(sessions: Sessions) -> Measured:
    """Count the trials that keep to none of X, Y and Z, if the published method was used."""
    is_published = sessions.contents.settings["detector"]["method"] == "published"
    return sessions.counting((sessions.contents.traces.axes == FREE) & is_published)

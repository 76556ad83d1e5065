"""Why a trial's actions, sizes or residual are unknown: the values of ``why_unknown``."""

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import schema
from vrbehavior.errors import counted

COLUMN = "why_unknown"

NO_FRAMES = "no frames were logged"
NO_LIST = "there is no list of samples"
STARTS_LATE = "the frames begin after stimulus onset"
ENDS_EARLY = "the frames do not reach the response"
NO_ONSET = "the log does not say when the stimulus appeared"
PAUSED = "no frame was logged for 0.3 s or more"
LOST = "tracking was lost for long enough to hide a movement"
FROZEN = "the tracker froze"
JUMPS = "the object jumps from one frame to the next"
NO_GAIN = "the stick's gain is not stated"
NO_SIGN = "the disparity lacks its sign"
DISAGREES = "the logged disparity disagrees with the two objects' orientations"
NOT_FROM_ZERO = "the logged angle does not start at 0"

_LAYOUT = "in a layout file (--layout), under [trace], write"
_MEND_TRACKING = "The movement cannot be restored, so report these trials as missing"
_ONLY_MOVEMENT = (
    f"If frames are logged only while the object moves, then {_LAYOUT} only_movement = true. "
    "Otherwise report these trials as missing"
)
# What to do about each reason.
REASONS = {
    NO_FRAMES: "Add the missing frames. Or, if the object did not move, give the trials a column "
    "has_trace that says True there",
    NO_LIST: "If the object did not move, write [] in the empty cells to count 0 actions",
    STARTS_LATE: _ONLY_MOVEMENT,
    ENDS_EARLY: _ONLY_MOVEMENT,
    NO_ONSET: "Add a column start_time with the time of each stimulus onset, on the frames' clock",
    PAUSED: _ONLY_MOVEMENT,
    LOST: _MEND_TRACKING,
    FROZEN: "If the object stopped because it was let go, log a column held. Otherwise report "
    "these trials as missing",
    JUMPS: f"If these are snap turns, then {_LAYOUT} their size, as in snap_deg = 45. A reset or "
    "lost tracking cannot be undone",
    NO_GAIN: f"To state it, {_LAYOUT} the object's speed at full deflection, as in "
    "gain_deg_s = 360",
    NO_SIGN: "Log the disparity as positive or negative by the direction from start to target, "
    "or log the target's orientation. If every target lies on the positive side, write the axis "
    "with its sign, as in +y",
    DISAGREES: "Correct whichever is wrong in the log. Results by disparity use the logged one",
    NOT_FROM_ZERO: "Log the rotation since stimulus onset",
}
_OF_TARGET = (NO_SIGN, DISAGREES, NOT_FROM_ZERO)


def has(trials: pd.DataFrame, *reasons: str) -> Flags:
    """Return a mask of the trials with one of some reasons."""
    if COLUMN not in trials:
        return np.zeros(len(trials), bool)
    return trials[COLUMN].isin(reasons).to_numpy(bool)


def lacks_sizes(trials: pd.DataFrame) -> Flags:
    """Return a mask of the trials whose angles are only on a nominal scale."""
    return has(trials, NO_GAIN)


def lacks_target(trials: pd.DataFrame) -> Flags:
    """Return a mask of the trials in which the angle to the target is unknown."""
    return has(trials, NO_GAIN, *_OF_TARGET)


def mark(trials: pd.DataFrame, chosen: Flags, reason: str) -> None:
    """Give some trials a reason, in place, unless they have one that already covers as much."""
    if chosen.any():
        old = trials.get(COLUMN, pd.Series(None, trials.index, schema.TEXT)).astype(schema.TEXT)
        lesser = () if reason in _OF_TARGET else (*_OF_TARGET, NO_GAIN)
        trials[COLUMN] = old.mask(chosen & (old.isna() | old.isin(lesser)), reason)


def what_is_unknown(reason: str) -> str:
    """Return the subject and verb of a sentence on what a reason leaves unknown."""
    if reason in _OF_TARGET:
        return "the angle left to the target is"
    return "the sizes of the actions are" if reason == NO_GAIN else "the actions are"


def sentences(trials: pd.DataFrame) -> list[str]:
    """Return a sentence for each reason that occurs, with its number of trials."""
    counts = {reason: int(has(trials, reason).sum()) for reason in REASONS}
    return [
        f"In {counted(n, 'trial')} {what_is_unknown(reason)} unknown, because {reason}."
        for reason, n in counts.items()
        if n
    ]

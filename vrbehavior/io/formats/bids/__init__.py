"""The Motion-BIDS data set that ``share`` writes: where things are, and what they are called."""

import os
from pathlib import Path

from vrbehavior._utils import quaternions

# BIDS leaves the folders code and derivatives to us.
MANIFEST = "code/vrbehavior_bids.json"
RESULTS = "derivatives/vrbehavior"
EXCLUSIONS = f"{RESULTS}/exclusions.tsv"
PARTICIPANTS = "participants.tsv"

# Columns of events.tsv that say where a trial's samples are, and what its angle is about.
PLACING = {"sample": "integer", "n_samples": "integer", "trace_axis": "string"}
AXIS_NAMES = ("x", "y", "z", "free")  # indexed by the axes of data.traces

TRIAL_TIME, ANGLE, HELD = "trial_time", "angle", "held"
QUATERNION = tuple(f"quat_{part[1]}" for part in quaternions.PARTS)


def is_shared(folder: Path) -> bool:
    """Whether ``share`` wrote this folder, even if its manifest is now lost."""
    return any(os.path.isfile(folder / name) for name in (MANIFEST, EXCLUSIONS))  # noqa: PTH113


def data_set_around(folder: Path) -> Path | None:
    """Return the shared data set that is this folder, or that holds it."""
    return next(filter(is_shared, [folder, *folder.parents]), None)


def key_file_of(folder: Path) -> Path:
    """Return where the key to an anonymised data set goes: beside it, and never within."""
    return Path(f"{os.path.abspath(folder)}.key.csv")  # noqa: PTH100

"""Measure how one session differs from its planned list of trials."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Flags
from vrbehavior.data import schema, targets
from vrbehavior.errors import numbered
from vrbehavior.quality.sessions import Measured, Sessions

TOLERANCE_DEG = 6.0  # a first frame may come after one frame's turn at full deflection


def _counting(labels: "pd.Series[Any]") -> pd.DataFrame:
    different = labels.drop_duplicates()
    return pd.DataFrame({"value": [labels.nunique()], "trials": numbered(list(different), "trial")})


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _differences(session: Sessions) -> dict[str, Flags]:
    """For each thing that both the log and the plan tell, flag the trials in which it differs."""
    logged = session.trials
    row = schema.positions_in(session.plan, logged, ["trial"])
    planned = session.plan.reset_index(drop=True).reindex(row).set_axis(logged.index)
    found = {}
    for name in ("is_match", "shape", "movable_shape", "block"):
        if name in planned and name in logged and logged[name][row >= 0].notna().any():
            ours, theirs = (schema.as_text(table[name]).str.lower() for table in (planned, logged))
            found[name] = ((ours != theirs) & ours.notna()).to_numpy()
    if session.plan["setup"].nunique() > 1:  # a lone setup may have another name in the log
        ours, theirs = (table["setup"].map(_letters, "ignore") for table in (planned, logged))
        found["setup"] = ((ours != theirs) & ours.notna()).to_numpy()
    apart_deg = {
        name: angles.fold(logged[name] - planned[name])
        for name in ("disparity_deg", "target_deg", "movable_deg")
    }
    for role, columns in (("target", targets.TARGET), ("movable object", targets.MOVABLE)):
        turn = quaternions.turn_deg(*(targets.rows_of(t, columns) for t in (planned, logged)))
        apart_deg[f"the {role}'s orientation"] = quaternions.length(turn)
    known = {name: apart for name, apart in apart_deg.items() if not np.isnan(apart).all()}
    return found | {name: apart > TOLERANCE_DEG for name, apart in known.items()}


def missing_trials(session: Sessions) -> Measured:
    """Count the planned trials that the log lacks."""
    planned = session.plan["trial"]
    return _counting(planned[~planned.isin([*session.trials["trial"], *session.unread["trial"]])])


def repeated_trials(session: Sessions) -> Measured:
    """Count the trials that the log holds more than once."""
    return _counting(session.unread["trial"][session.unread["kind"] == "repeated"])


def unreadable_trials(session: Sessions) -> Measured:
    """Count the trials that reading left out for another fault."""
    return _counting(session.unread["trial"][session.unread["kind"] != "repeated"])


def n_comparable(session: Sessions) -> Measured:
    """Count the things that both the log and the plan tell, if they share any trial."""
    shares_trials = session.trials["trial"].isin(session.plan["trial"]).any()
    return pd.Series([len(_differences(session)) if shares_trials else np.nan])


def changed_trials(session: Sessions) -> Measured:
    """Count the trials that show something else than the plan, and name the ``columns``."""
    differing = pd.DataFrame(_differences(session), session.trials.index, dtype=bool)
    columns = ", ".join(differing.columns[differing.any()])
    return session.counting(differing.any(axis=1)).assign(columns=columns)

"""The experiment of Hamrick & Griffiths 2013, its scores, and their fit to people's times."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.files import PathLike
from vrbehavior._utils.progress import progress
from vrbehavior.errors import refuse
from vrbehavior.io.formats.plain_tables import read_plain_table
from vrbehavior.modeling.quadrature import shapes
from vrbehavior.modeling.quadrature.constants import DEFAULTS, RING_DEG, WHOLE_DEGREES, Constants
from vrbehavior.modeling.quadrature.observers import OBSERVERS

GOLD = "gold standard"
PAIR = ["shape", "angle_deg", "is_match"]

_ANGLES_DEG = np.arange(0.0, 360, 20)
_PEOPLES_COLUMNS = {
    "stimulus": "integer",
    "theta": "number",
    "flipped": "string",
    "rt_ms": "number",
}


def run(n_shapes: int = 20, *, seed: int = 0, constants: Constants = DEFAULTS) -> pd.DataFrame:
    """Show each polygon with itself and with its mirror image, every 20°, to the three observers.

    There is a row for each ``observer``, ``shape`` (from 0), ``angle_deg`` and ``is_match``, with
    ``response_match``, ``correct`` and ``effort``: the number of angles that the observer saw.
    """
    rows: list[tuple[Any, ...]] = []
    with progress("Judging polygons", n_shapes) as advance:
        for shape, polygon in enumerate(shapes.polygons(n_shapes, seed=seed, constants=constants)):
            threshold = shapes.threshold(len(polygon), constants)
            for pair in itertools.product(_ANGLES_DEG.tolist(), (True, False)):
                second = shapes.partner(polygon, *pair)
                says_match = shapes.likelihood_ratio(polygon, second, constants) > 1
                rows.append((GOLD, shape, *pair, says_match, len(WHOLE_DEGREES)))
                ring = shapes.similarity(polygon, second, RING_DEG)
                for name, observer in OBSERVERS.items():
                    search = observer(ring, threshold, constants)
                    rows.append((name, shape, *pair, search.says_match, search.effort))
            advance(1)
    results = pd.DataFrame(rows, columns=["observer", *PAIR, "response_match", "effort"])
    return results.assign(
        correct=results["response_match"] == results["is_match"],
        disparity_deg=angles.fold(results["angle_deg"]),
    )


def checked(results: pd.DataFrame) -> pd.DataFrame:
    """Refuse what ``run`` did not return."""
    if not isinstance(results, pd.DataFrame) or not {"observer", "effort", *PAIR} <= set(results):
        raise refuse("these are not the observers' results", "Pass what quadrature.run() returns")
    return results


def _r(first: Any, second: Any) -> float:
    varies = min(len(np.unique(first)), len(np.unique(second))) > 1
    return float(np.corrcoef(first, second)[0, 1]) if varies else np.nan


def scores(results: pd.DataFrame) -> pd.DataFrame:
    """Return each observer's ``error``, and how its effort follows the angle of "same" pairs.

    ``rho`` is the paper's score: Pearson's r over the mean effort of correct pairs at each angle.
    ``trial_r`` is the same over single pairs.
    """
    rows = []
    for observer, pairs in checked(results).groupby("observer", sort=False):
        same = pairs[pairs["correct"] & pairs["is_match"]]
        means = same.groupby("disparity_deg")["effort"].mean()
        rows.append(
            {
                "observer": observer,
                "error": 1 - pairs["correct"].mean(),
                "rho": _r(means.index, means),
                "trial_r": _r(same["disparity_deg"], same["effort"]),
                "n_pairs": len(pairs),
            }
        )
    return pd.DataFrame(rows)


def against_people(results: pd.DataFrame, people: PathLike) -> pd.DataFrame:
    """Return Pearson's r of each observer's effort, and of the angle, with people's mean time.

    ``people`` is a table with a row for each pair in ``results``: ``stimulus`` (the shape, from
    0), ``theta`` (degrees), ``flipped`` ("same" or "flipped") and ``rt_ms``. Those are the terms
    of Hamrick & Griffiths' 2014 experiment, whose shapes are the default ones.
    """
    means = read_plain_table(Path(people), _PEOPLES_COLUMNS, required=list(_PEOPLES_COLUMNS))
    is_match = means["flipped"].str.lower().map({"same": True, "flipped": False})
    means = means.assign(shape=means["stimulus"], angle_deg=means["theta"], is_match=is_match)
    pairs = checked(results).drop_duplicates(PAIR)
    if means.duplicated(PAIR).any() or len(pairs.merge(means, on=PAIR)) != len(pairs):
        what = f"it does not have one row for each of the {len(pairs):,} pairs"
        raise refuse(what, "Give each stimulus, theta and 'same' or 'flipped' once", file=people)
    by_angle = pairs.assign(observer="the angle alone", effort=pairs["disparity_deg"])
    both = pd.concat([results[results["observer"] != GOLD], by_angle]).merge(means, on=PAIR)
    rows = []
    for observer, own in both.groupby("observer", sort=False):
        parts = {"r": own, "r_same": own[own["is_match"]], "r_mirror": own[~own["is_match"]]}
        correlations = {name: _r(part["effort"], part["rt_ms"]) for name, part in parts.items()}
        rows.append({"observer": observer, **correlations, "n_pairs": len(own)})
    return pd.DataFrame(rows)

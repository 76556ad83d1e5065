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
from vrbehavior.stats.display.result import Result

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
    """Run the simulated experiment of Hamrick & Griffiths 2013.

    Each polygon is shown with itself and with its mirror image, at every 20°, to three observers:
    an exhaustive search (the "gold standard"), a hill-climber, and Bayesian quadrature.

    Parameters
    ----------
    n_shapes : int, default 20
        How many random polygons are shown.
    seed : int, default 0
        The seed of the polygons. The default gives those of the authors' 2014 experiment.
    constants : Constants, optional
        Other values for the constants that the paper omits.

    Returns
    -------
    pandas.DataFrame
        A row for each ``observer``, ``shape`` (from 0), ``angle_deg`` and ``is_match``, with
        ``disparity_deg``, ``response_match``, ``correct`` and ``effort``, which is the number of
        angles that the observer looked at.

    Examples
    --------
    >>> from vrbehavior.modeling import quadrature
    >>> quadrature.run(n_shapes=1)["observer"].unique().tolist()
    ['gold standard', 'hill-climbing', 'quadrature']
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
        what = "this is not a table of the simulated observers' results"
        raise refuse(what, "Pass the table that vb.modeling.quadrature.run() returns")
    return results


def _r(first: Any, second: Any) -> float:
    varies = min(len(np.unique(first)), len(np.unique(second))) > 1
    return float(np.corrcoef(first, second)[0, 1]) if varies else np.nan


def scores(results: pd.DataFrame) -> Result:
    """Score each observer's errors, and how its effort rises with the angle.

    Parameters
    ----------
    results : pandas.DataFrame
        The table that ``run`` returns.

    Returns
    -------
    Result
        A row for each ``observer``, with its share of wrong answers in ``error``, and ``n_pairs``.
        ``rho`` is the paper's score: Pearson's r between the disparity and the mean effort on
        correct "same" pairs. ``trial_r`` is the same correlation over single pairs.

    Examples
    --------
    >>> from vrbehavior.modeling import quadrature
    >>> quadrature.scores(quadrature.run(n_shapes=1))[["observer", "n_pairs"]]
            observer  n_pairs
    0  gold standard       36
    1  hill-climbing       36
    2     quadrature       36
    """
    rows = []
    for observer, pairs in checked(results).groupby("observer", sort=False):
        same = pairs[pairs["correct"] & pairs["is_match"]]
        means = same.groupby("disparity_deg")["effort"].mean()
        rho, trial_r = _r(means.index, means), _r(same["disparity_deg"], same["effort"])
        rows.append((observer, 1 - pairs["correct"].mean(), rho, trial_r, len(pairs)))
    return Result(rows, columns=["observer", "error", "rho", "trial_r", "n_pairs"])


def against_people(results: pd.DataFrame, people: PathLike) -> Result:
    """Correlate each observer's effort, and the angle alone, with people's mean response times.

    Parameters
    ----------
    results : pandas.DataFrame
        The table that ``run`` returns.
    people : str or path
        A table with a row for each pair in ``results``. It has ``stimulus`` (the shape, from 0),
        ``theta`` (in degrees), ``flipped`` ("same" or "flipped") and ``rt_ms``. Those are the terms
        of Hamrick & Griffiths' 2014 experiment, whose shapes are the default ones.

    Returns
    -------
    Result
        A row for each ``observer``, with Pearson's ``r`` over all ``n_pairs``, and ``r_same`` and
        ``r_mirror`` over each kind of pair.

    Examples
    --------
    Simulated people whose time depends only on the angle:

    >>> import pandas as pd
    >>> from vrbehavior.modeling import quadrature
    >>> kinds = ("same", "flipped")
    >>> rows = [(0, a, kind, 900 + min(a, 360 - a)) for a in range(0, 360, 20) for kind in kinds]
    >>> people = pd.DataFrame(rows, columns=["stimulus", "theta", "flipped", "rt_ms"])
    >>> people.to_csv("people.csv", index=False)
    >>> quadrature.against_people(quadrature.run(1), "people.csv")[["observer", "r"]].tail(1)
              observer    r
    2  the angle alone  1.0
    """
    means = read_plain_table(Path(people), _PEOPLES_COLUMNS, required=list(_PEOPLES_COLUMNS))
    is_match = means["flipped"].str.lower().map({"same": True, "flipped": False})
    means = means.assign(shape=means["stimulus"], angle_deg=means["theta"], is_match=is_match)
    pairs = checked(results).drop_duplicates(PAIR)
    if means.duplicated(PAIR).any() or len(pairs.merge(means, on=PAIR)) != len(pairs):
        what = f"the table does not have one row for each of the {len(pairs):,} simulated pairs"
        remedy = "Give one mean time for each stimulus and theta, both as 'same' and as 'flipped'"
        raise refuse(what, remedy, file=people)
    by_angle = pairs.assign(observer="the angle alone", effort=pairs["disparity_deg"])
    both = pd.concat([results[results["observer"] != GOLD], by_angle]).merge(means, on=PAIR)
    rows = []
    for observer, own in both.groupby("observer", sort=False):
        parts = {"r": own, "r_same": own[own["is_match"]], "r_mirror": own[~own["is_match"]]}
        correlations = {name: _r(part["effort"], part["rt_ms"]) for name, part in parts.items()}
        rows.append({"observer": observer, **correlations, "n_pairs": len(own)})
    return Result(rows)

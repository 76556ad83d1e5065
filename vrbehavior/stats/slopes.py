"""How fast response time grows with disparity."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vrbehavior.data.measures import VALUE, condition_of, having, trials_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats import intervals
from vrbehavior.stats.tables import (
    TEST,
    By,
    Row,
    counts_of,
    left_out_note,
    need_participants,
    tabulate,
)

_METHODS = {"mixed": "mixed model", "participants": "participant slopes"}


def slope_name(dv: str) -> str:
    """With its unit. Slopes of times are in milliseconds a degree, as papers give them."""
    if dv == "rt_s":
        return "slope_ms_per_deg"
    return f"{dv.removesuffix('_s')}_slope_{'ms_' if dv.endswith('_s') else ''}per_deg"


def _scale(dv: str) -> float:
    return 1000.0 if dv.endswith("_s") else 1.0


def _points(trials: pd.DataFrame, dv: str) -> pd.DataFrame:
    used = having(trials, dv).dropna(subset="disparity_deg")
    if (n_disparities := used["disparity_deg"].nunique()) < 2:
        raise NoResultError(f"A slope needs 2 disparities, and has {n_disparities}.")
    return used


def own_lines(used: pd.DataFrame, keys: Sequence[str] = ("participant",)) -> pd.DataFrame:
    """Least squares for each participant, or each cell of ``keys``, that has two disparities."""
    person, pair = [used[key] for key in keys], used[["disparity_deg", VALUE]]
    centres = pair.groupby(person).mean()
    x, y = (pair - pair.groupby(person).transform("mean")).to_numpy().T
    sums = (
        pd.DataFrame({"xx": x * x, "xy": x * y, "yy": y * y, "n": 1}, used.index)
        .groupby(person)
        .sum()
    )
    sums = sums[used.groupby(person)["disparity_deg"].nunique() > 1]
    slope = sums["xy"] / sums["xx"]
    intercept = (centres[VALUE] - slope * centres["disparity_deg"]).dropna()
    return sums.assign(slope=slope, intercept=intercept)


def _mixed(used: pd.DataFrame, scale: float) -> Row:
    from vrbehavior.stats._estimators.mixed import fit_line

    need_participants(len(own_lines(used)), 3, " with two disparities")
    if used[VALUE].nunique() < 2:
        raise NoResultError("The values do not vary, so there is no model.")
    group, people = pd.factorize(used["participant"])
    line = fit_line(used["disparity_deg"].to_numpy(), used[VALUE].to_numpy(), group)
    df = len(people) - 1
    row = intervals.t_test(line.slope * scale, line.slope_se * scale, df)
    if line.is_singular:
        row["note"] = "The fit is singular: slopes barely differ, or follow from intercepts."
    return row | {
        "se": line.slope_se * scale,
        "intercept": line.intercept,
        "sd_participants": line.slope_sd * scale,
        "effect_size": line.slope / np.hypot(line.slope, line.slope_se * np.sqrt(df)),
        "effect_size_name": "r from t",
    }


def _mean_of_own(used: pd.DataFrame, scale: float) -> Row:
    lines = own_lines(used)
    slopes = lines["slope"] * scale
    row = intervals.one_sample_test(slopes, " with two disparities")
    row.setdefault("note", left_out_note(used, lines.index, "having one disparity"))
    return row | {
        "se": slopes.std() / np.sqrt(len(slopes)),
        "intercept": lines["intercept"].mean(),
        "sd_participants": slopes.std(),
        "n_trials": lines["n"].sum(),
    }


def rotation_slope(
    data: Record,
    *,
    dv: str = "rt_s",
    method: str = "mixed",
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """Milliseconds of response time for each degree of disparity.

    ``method="mixed"`` fits ``rt_s ~ disparity_deg + (disparity_deg | participant)`` by REML, and
    reports it only if two optimisers agree. ``"participants"`` takes the mean of each one's own
    slope. Both use t with participants - 1 degrees of freedom. ``intercept`` is in ``dv``'s unit.
    """
    if method not in _METHODS:
        raise refuse(f"there is no method {quoted(method)}", f"Choose {', '.join(_METHODS)}")

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = _points(trials, dv)
        row = (_mixed if method == "mixed" else _mean_of_own)(used, _scale(dv))
        yield counts_of(used) | row | {"also": condition_of(dv)}

    return tabulate(
        data,
        trials_of(data, dv),
        compute,
        measure=slope_name(dv),
        subset=subset,
        by=[by],
        weighting=_METHODS[method],
        columns=["se", *TEST, "intercept", "sd_participants"],
    )


def participant_slopes(
    data: Record, *, dv: str = "rt_s", by: By = None, subset: str = "correct_match"
) -> pd.DataFrame:
    """Each participant's least-squares slope, in the unit of ``rotation_slope``."""

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = _points(trials, dv)
        line = own_lines(used).iloc[0]
        slope, df = line["slope"] * _scale(dv), line["n"] - 2
        row: Row = {"estimate": slope, "note": "Two trials give no interval."}
        if df:
            se = np.sqrt(max(line["yy"] - line["slope"] * line["xy"], 0) / df / line["xx"])
            row = intervals.t_test(slope, se * _scale(dv), df)
        if line["yy"] > 0:
            r = line["xy"] / np.sqrt(line["xx"] * line["yy"])
            row |= {"effect_size": r, "effect_size_name": "Pearson's r"}
        yield row | counts_of(used) | {"intercept": line["intercept"], "also": condition_of(dv)}

    return tabulate(
        data,
        trials_of(data, dv),
        compute,
        measure=slope_name(dv),
        subset=subset,
        by=[by, "participant"],
        weighting="the participant's trials",
        columns=[*TEST, "intercept"],
    )

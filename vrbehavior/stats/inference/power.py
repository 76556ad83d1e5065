"""Power of a contrast between groups or within people, from participants like a pilot's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtrit

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers, counting_from, starts_of
from vrbehavior._utils.progress import progress
from vrbehavior.data.measures import VALUE
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, check_range, quoted, refuse
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.scores import EX_GAUSSIAN, SLOPE, group_scores
from vrbehavior.stats.grouping.tables import ESTIMATE, By, Row, Sample, need_participants, tabulate
from vrbehavior.stats.inference.contrast_weights import (
    Weights,
    check_weights,
    key_in_words,
    label_of,
    pairwise,
    rows_at,
    words_of,
)

GROUP_SIZES = (8, 12, 16, 24, 32, 48, 64, 96, 128)
N_STUDIES = 4000
MAX_GROUP_SIZE, MAX_TRIALS, MAX_CHOICES = 1000, 5000, 50

_POOL = 10_000  # simulated participants, from whom the studies' groups are drawn
_TRIALS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Cell:
    """Every trial of one visit or condition, sorted by participant."""

    dv: str
    person: Integers
    disparity_deg: Floats
    residual: Floats  # NaN outside the subset

    @classmethod
    def of(cls, shown: pd.DataFrame, used: pd.DataFrame, dv: str) -> "_Cell":
        """Take residuals from each participant's own line, less the curvature that all share."""
        person, x = used["participant"], used["disparity_deg"].fillna(0)
        x_off, y_off = (v - v.groupby(person).transform("mean") for v in (x, used[VALUE]))
        x_share = (x_off / (x_off**2).groupby(person).transform("sum")).fillna(0)
        residual = y_off - x_off * (x_share * y_off).groupby(person).transform("sum")
        residual -= residual.groupby(angles.bin_centres(x)).transform("mean")
        leverage = 1 / person.groupby(person).transform("size") + x_share * x_off
        residual /= np.sqrt((1 - leverage).clip(1e-6))
        shown = shown[shown["participant"].isin(person)].sort_values("participant", kind="stable")
        columns = shown["disparity_deg"].to_numpy(), residual.reindex(shown.index).to_numpy()
        return cls(dv, pd.factorize(shown["participant"])[0], *columns)

    def errors(self, copied: Integers, n_trials: int | None, rng: np.random.Generator) -> Floats:
        """Return the error in the scores of new participants, each ``copied`` from the pilot."""
        sizes = np.bincount(self.person)
        lengths = sizes[copied] if n_trials is None else np.full(len(copied), n_trials)
        new = np.repeat(np.arange(len(copied)), lengths)
        # Going round a shuffled list of a person's trials keeps the design as balanced as theirs.
        shuffled = np.lexsort([rng.random(len(self.person)), self.person])
        place = counting_from(rng.integers(sizes[copied]), lengths) % sizes[copied][new]
        trial = shuffled[starts_of(sizes)[copied][new] + place]
        is_scored = ~np.isnan(self.residual[trial])
        new, trial = new[is_scored], trial[is_scored]
        noise = self.residual[trial] * rng.choice([-1, 1], len(trial))
        return group_scores(self.dv, new, self.disparity_deg[trial], noise, len(copied))


def _errors(
    cells: list[_Cell], weights: Floats, n_trials: int | None, rng: np.random.Generator
) -> Floats:
    sizes = np.bincount(cells[0].person)
    n_parts = max(int(_POOL * (n_trials or sizes.max()) // _TRIALS_AT_ONCE), 20)
    parts = np.array_split(np.arange(_POOL) % len(sizes), min(n_parts, _POOL))
    errors = [[cell.errors(copied, n_trials, rng) for cell in cells] for copied in parts]
    return np.asarray(np.abs(weights) @ np.hstack(errors))


def _t_test_power(
    scores: Floats,
    differences: Floats,
    n_groups: int,
    size: int,
    alpha: float,
    rng: np.random.Generator,
) -> Floats:
    """Return the power of one group's t test, or of Welch's, at each true difference."""
    groups = np.ma.masked_invalid(rng.choice(scores, (n_groups, N_STUDIES, size)))
    n = groups.count(axis=2).clip(2)
    variances = (groups.var(axis=2, ddof=1) / n).filled(np.nan)
    apart = np.array([1, -1])[:n_groups] @ groups.mean(axis=2).filled(np.nan) + differences[:, None]
    with np.errstate(all="ignore"):
        df = variances.sum(axis=0) ** 2 / (variances**2 / (n - 1)).sum(axis=0)
        critical = stdtrit(df, 1 - alpha / 2) * np.sqrt(variances.sum(axis=0))
    return np.asarray((np.abs(apart) > critical).mean(axis=1))


def _pilot(sample: Sample, factors: Factors, weights: Weights) -> tuple[list[_Cell], float, int]:
    """Return the pilot's cells, the variance of its scores within groups, and that one's df."""
    dv, shown, used = sample.dv, sample.table.take(sample.group_rows), factors.complete(sample)
    in_cells = [rows_at(sample.table, factors.within, cell) for cell in weights]
    parts = [(shown[rows[shown.index]], used[rows[used.index]]) for rows in in_cells] or [
        (shown, used)
    ]
    for cell, (_, part) in zip(weights, parts, strict=False):
        if part.empty:
            raise NoResultError(
                f"There are no such trials at {key_in_words(factors.within, cell)}."
            )
    table = pd.concat([sample.scores(part) for _, part in parts], axis=1).dropna()
    scores = (table * (list(weights.values()) or 1)).sum(axis=1)
    people = factors.people(used).loc[scores.index]
    groups = scores.groupby([people[name] for name in factors.between] or np.zeros(len(scores)))
    need_participants(len(scores), 2 + max(groups.ngroups, 1))
    df = len(scores) - groups.ngroups
    variance = float(np.square(scores - groups.transform("mean")).sum() / df)
    if not variance > 1e-18:
        raise NoResultError("The pilot's participants do not vary.")
    kept = [(own, part[part["participant"].isin(scores.index)]) for own, part in parts]
    sample.keep_people(used, scores.index, "too few trials")
    return [_Cell.of(*part, dv) for part in kept], variance, df


def _planned_weights(pilot: Record, names: list[str], weights: Weights | None) -> Weights:
    """Return the weights given, or else those of the second level minus the first."""
    if isinstance(weights, str):
        raise refuse("power is for one contrast", "Give its weights, such as {180: 1, 120: -1}")
    if weights is not None:
        check_weights(weights)
        return weights
    trials = contents_of(pilot).trials
    if names and (n := math.prod(trials[name].nunique() for name in names)) != 2:
        what = f"{quoted(' x '.join(names))} has {n} levels, and a change needs 2"
        raise refuse(what, "Keep two with a filter, or give weights")
    return dict(reversed([*pairwise(trials, names)[0].items()]))


def _choices(name: str, values: int | Sequence[int], least: int, most: int) -> list[int]:
    given = np.unique(values).tolist()
    if not 0 < len(given) <= MAX_CHOICES or not all(
        isinstance(n, int) and least <= n <= most for n in given
    ):
        what = f"the {name} cannot be {quoted(given)}"
        raise refuse(what, f"Give up to {MAX_CHOICES} whole numbers from {least} to {most:,}")
    return list(given)


def power(
    pilot: Record,
    difference: float,
    *,
    dv: str = SLOPE,
    change_over: str | None = None,
    within: By = None,
    weights: Weights | None = None,
    between: By = None,
    group_sizes: int | Sequence[int] = GROUP_SIZES,
    n_trials: int | Sequence[int] | None = None,
    alpha: float = 0.05,
    subset: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Return the share of 4,000 simulated studies that find a ``difference``.

    It lies between two groups or, with ``within`` or ``weights``, within the participants of one.
    Each study is tested as ``contrast`` tests it. The pilot gives only how much people and trials
    vary. ``power_low`` and ``power_high`` follow from the 95% interval of its SD, and show how
    little a small pilot settles.

    Parameters
    ----------
    difference
        The smallest one of interest, in ``dv``'s unit: by default ms/° of rotation slope.
    change_over
        A column with two levels, such as ``"visit"``. The groups then differ in their change.
    within, weights
        A contrast within participants, as in ``contrast``, whose true value is ``difference``. A
        column with two levels needs no weights, and weights alone are for the disparities.
    between
        The pilot's own groups, whose differences are not to count as noise.
    n_trials
        For each participant and each level that is compared, counting those outside ``subset``. By
        default the pilot's.
    """
    check_range("the difference", difference, -1e9, 1e9, f"in the unit of {dv}")
    check_range("alpha", alpha, 1e-6, 0.5, "(a share)")
    check_range("the seed", seed, 0, 2**32, "(a whole number)")
    sizes = _choices("group sizes", group_sizes, 2, MAX_GROUP_SIZE)
    lengths = [None] if n_trials is None else _choices("numbers of trials", n_trials, 4, MAX_TRIALS)
    if dv in EX_GAUSSIAN:
        raise refuse(
            "power is not simulated for ex-Gaussian parameters", "Choose a mean or the slope"
        )
    if change_over and within:
        raise refuse("change_over is for two groups, and within for one", "Give one of them")
    n_groups = 2 if change_over or not (within or weights is not None) else 1
    compared = change_over or within or ("disparity_deg" if n_groups == 1 else None)
    factors = Factors.of(pilot, dv, compared, between, None)
    planned = _planned_weights(pilot, factors.within, weights)
    sizes_of_weights = np.array(list(planned.values()) or [1.0])

    def curves(sample: Sample) -> Iterator[Row]:
        cells, variance, df = _pilot(sample, factors, planned)
        rng = np.random.default_rng(seed)
        # What trials do not explain of the pilot's variance is how people truly differ.
        noise = float(np.nanvar(_errors(cells, sizes_of_weights, None, rng)))
        true_sd = np.sqrt(max(variance - noise, 0))
        shrink = np.sqrt(variance / max(variance, noise))
        differences = difference * np.sqrt(np.append(df, chdtri(df, [0.975, 0.025])) / df)
        typical = round(np.mean([np.bincount(cell.person).mean() for cell in cells]))
        for length in lengths:
            scores = shrink * _errors(cells, sizes_of_weights, length, rng) + rng.normal(
                0, true_sd, _POOL
            )
            for size in sizes:
                studies = np.random.default_rng([seed, size])
                found = _t_test_power(
                    scores - np.nanmean(scores), differences, n_groups, size, alpha, studies
                )
                shares = dict(zip(("power", "power_low", "power_high"), found, strict=True))
                facts = {"group_size": size, "planned": length or typical, "sd": np.nanstd(scores)}
                yield shares | facts
                advance(1)

    n_rows = len(sizes) * len(lengths) * contents_of(pilot).trials["setup"].nunique()
    with progress("Simulating studies", n_rows) as advance:
        labels = ["group_size", "planned", "power", "power_low", "power_high"]
        measure = f"change in {dv} over {change_over}" if change_over else dv
        measure = measure if n_groups == 2 else f"{label_of(planned, factors.within)} in {dv}"
        table = tabulate(
            "power",
            pilot,
            curves,
            dv,
            subset,
            measure=measure,
            weighting="simulated studies",
            labels=labels,
            columns=["difference", "alpha", "sd"],
            across=factors.names,
            estimator="welch" if n_groups == 2 else "paired",
            in_words=words_of(planned, factors.within),
        )
    table = table.drop(columns=ESTIMATE[1:]).assign(difference=float(difference), alpha=alpha)
    names = {"n_trials": "pilot_trials", "n_participants": "pilot_participants"}
    return Result(table.rename(columns=names | {"planned": "n_trials"}))

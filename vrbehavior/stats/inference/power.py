"""Power of a contrast between groups or within people, from participants like a pilot's.

It is simulated because no formula says what more or fewer trials would do. With the pilot's own
number of trials, the tests hold it to the formulas of statsmodels.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtrit

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.progress import progress
from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import VALUE
from vrbehavior.data.scores import EX_GAUSSIAN, MEDIAN_SLOPE, SCORES, SLOPE, needs_of
from vrbehavior.errors import NoResultError, check_range, quoted, refuse
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.factors import LACKED_A_CELL, Factors
from vrbehavior.stats.grouping.levels import cells_of, numbered
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import Points, group_scores, kind_of
from vrbehavior.stats.grouping.tables import ESTIMATE, Analysis, By, Row, need_participants
from vrbehavior.stats.inference import contrast_weights
from vrbehavior.stats.inference.contrast_weights import Contrast, Weights

GROUP_SIZES = (8, 12, 16, 24, 32, 48, 64, 96, 128)
N_STUDIES = 4000
MAX_GROUP_SIZE, MAX_TRIALS, MAX_CHOICES = 1000, 5000, 50

_POOL = 10_000  # simulated participants, from whom the studies' groups are drawn
_TRIALS_AT_ONCE = 1_000_000
_TOO_FEW = "With so few trials, most participants would have no score. Plan more trials."


@dataclass(frozen=True)
class _Cell:
    """Every trial of one visit or condition, sorted by participant."""

    dv: str
    person: Integers
    is_scored: Flags  # whether it is in the subset, and has a value
    points: Points  # with residuals as ``y``, if the score is linear in them
    stratum: Integers  # the same for the trials of one participant, disparity and type

    @property
    def is_linear(self) -> bool:
        """Whether a score's error is the score of the residuals. If not, trials are resampled."""
        return kind_of(self.dv) in ("mean", "line") and self.dv != MEDIAN_SLOPE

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
        place = used.index.get_indexer(shown.index)
        binned = shown.assign(disparity_deg=angles.bin_centres(shown["disparity_deg"]))
        strata = numbered(binned, ["participant", "disparity_deg", "is_match"])
        points = Points.of(used, dv).take(place)
        cell = cls(dv, pd.factorize(shown["participant"])[0], place >= 0, points, strata)
        if not cell.is_linear:
            return cell
        return replace(cell, points=points._replace(y=residual.to_numpy()[place]))

    def _scores(self, new: Integers, trial: Integers, n: int) -> Floats:
        kept = self.is_scored[trial]
        return group_scores(self.dv, new[kept], self.points.take(trial[kept]), n)

    def _resampled(
        self, copied: Integers, new: Integers, trial: Integers, rng: np.random.Generator
    ) -> Floats:
        """Return the errors of scores whose trials are each drawn from those like it."""
        sizes, by_stratum = np.bincount(self.stratum), np.argsort(self.stratum, kind="stable")
        own = self.stratum[trial]
        drawn = by_stratum[starts_of(sizes)[own] + rng.integers(sizes[own])]
        truth = self._scores(self.person, np.arange(len(self.person)), self.person.max() + 1)
        # Drawing from m trials gives (m - 1) / m of their population's variance.
        share = max(1 - len(sizes) / len(self.stratum), 0.5)
        return np.asarray((self._scores(new, drawn, len(copied)) - truth[copied]) / np.sqrt(share))

    def errors(self, copied: Integers, n_trials: int | None, rng: np.random.Generator) -> Floats:
        """Return the error in the scores of new participants, each ``copied`` from the pilot."""
        sizes = np.bincount(self.person)
        lengths = sizes[copied] if n_trials is None else np.full(len(copied), n_trials)
        new = np.repeat(np.arange(len(copied)), lengths)
        # Going round a shuffled list of a person's trials keeps the design as balanced as theirs.
        shuffled = np.lexsort([rng.random(len(self.person)), self.person])
        place = counting_from(rng.integers(sizes[copied]), lengths) % sizes[copied][new]
        trial = shuffled[starts_of(sizes)[copied][new] + place]
        if not self.is_linear:
            return self._resampled(copied, new, trial, rng)
        new, points = new[self.is_scored[trial]], self.points.take(trial[self.is_scored[trial]])
        noise = points.y * rng.choice([-1, 1], len(new))
        return group_scores(self.dv, new, points._replace(y=noise), len(copied))


def _errors(
    cells: list[_Cell], weights: list[float], n_trials: int | None, rng: np.random.Generator
) -> Floats:
    sizes = np.bincount(cells[0].person)
    n_parts = max(int(_POOL * (n_trials or sizes.max()) // _TRIALS_AT_ONCE), 20)
    parts = np.array_split(np.arange(_POOL) % len(sizes), min(n_parts, _POOL))
    errors = [[cell.errors(copied, n_trials, rng) for cell in cells] for copied in parts]
    return np.asarray((np.abs(weights) if cells[0].is_linear else weights) @ np.hstack(errors))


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


def _pilot(sample: Sample, factors: Factors, planned: Contrast) -> tuple[list[_Cell], float, int]:
    """Return the pilot's cells, the variance of its scores within groups, and that one's df."""
    used = factors.usable_trials(sample)
    parts = planned.trials_by_cell(sample, used)
    table = planned.scores(sample, parts, factors.between)
    scores = (table * planned.weights).sum(axis=1)
    people = factors.people(used).loc[scores.index]
    groups = scores.groupby([people[name] for name in factors.between] or np.zeros(len(scores)))
    need_participants(len(scores), 2 + max(groups.ngroups, 1))
    df = len(scores) - groups.ngroups
    variance = float(np.square(scores - groups.transform("mean")).sum() / df)
    if not variance > 1e-18:
        raise NoResultError(
            "Power cannot be estimated: all pilot participants have the same score. Use a larger "
            "pilot, or another measure."
        )
    shown = planned.trials_by_cell(sample, sample.table.take(sample.group_rows))
    kept = [part[part["participant"].isin(scores.index)] for part in parts]
    sample.keep_people(used, scores.index, LACKED_A_CELL if planned.has_factors else "")
    return [_Cell.of(*pair, sample.dv) for pair in zip(shown, kept, strict=True)], variance, df


def _planned_contrast(trials: pd.DataFrame, names: list[str], weights: Weights | None) -> Contrast:
    """Return the weights given, or else those of the second level minus the first."""
    if isinstance(weights, str):
        what = "power is computed for one contrast, and not for all pairs"
        raise refuse(what, "Give that contrast's weights, such as {180: 1, 120: -1}")
    if weights is not None:
        contrast_weights.check_weights(weights)
        return Contrast.of(weights, names)
    if names and (n := math.prod(trials[name].nunique() for name in names)) != 2:
        what = f"{quoted(' x '.join(names))} has {n} levels, so it is unclear which two to compare"
        raise refuse(
            what,
            "Say which two by giving them the weights 1 and -1, with weights= in Python or "
            "--weight on the command line",
        )
    cells = cells_of(trials, names)
    return Contrast(cells, [-1, 1] if names else [1])


def _choices(name: str, values: int | Sequence[int], least: int, most: int) -> list[int]:
    given = np.unique(values).tolist()
    if not 0 < len(given) <= MAX_CHOICES or not all(
        isinstance(n, int) and least <= n <= most for n in given
    ):
        what = f"{name} cannot be {quoted(', '.join(map(str, given)))}"
        raise refuse(what, f"Give up to {MAX_CHOICES} whole numbers from {least} to {most:,}")
    return list(given)


def power(
    pilot: Data,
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
) -> Result:
    """Estimate the power of a planned study, by simulating participants like those of a pilot.

    By default the planned study compares two groups. With ``within`` or ``weights``, it compares
    conditions within one group.

    Parameters
    ----------
    pilot : Behavior, Study or DataFrame
        The pilot's trials. They supply only how much participants and trials vary.
    difference : float
        The smallest effect of interest, in the unit of ``dv``.
    dv : str, default "slope_ms_per_deg"
        The measure, as in :func:`means`, but no ex-Gaussian parameter.
    change_over : str, optional
        A column with two levels, such as ``"visit"``. The two groups are then compared on their
        change from the first level to the second.
    within : str or list of str, optional
        The factors of a contrast within participants. One with two levels needs no ``weights``.
    weights : dict, optional
        That contrast's weights, as in :func:`contrast`. Without ``within``, they refer to the
        disparities.
    between : str or list of str, optional
        The pilot's own groups, so that differences between them do not count as noise.
    group_sizes : int or list of int, default 8, 12, 16, 24, 32, 48, 64, 96 and 128
        The numbers of participants in each group to try.
    n_trials : int or list of int, optional
        The numbers of trials to try, for each participant and each compared level. They include
        the trials outside ``subset``. By default, each participant has as many as in the pilot.
    alpha : float, default 0.05
        The two-sided significance level.
    subset : str, optional
        The trials to use, as in :func:`means`.
    seed : int, default 0
        The seed of the random numbers. The same seed and data give the same result.

    Returns
    -------
    Result
        A row for each setup, ``group_size`` and planned ``n_trials``. It has the shared columns of
        :mod:`vrbehavior.stats`, but no ``estimate`` or interval.

        - ``power``: the proportion of 4,000 simulated studies with a significant result.
        - ``power_low``, ``power_high``: the power at the ends of the 95% confidence interval of
          the pilot's standard deviation. With a small pilot, they lie far apart.
        - ``difference``, ``alpha``: as you gave them.
        - ``sd``: the standard deviation of the simulated participants' scores.
        - ``pilot_participants``, ``pilot_trials``: how much data the pilot supplied.

    Notes
    -----
    Each simulated study is tested as :func:`contrast` would test it. The groups are equal in size
    and variance, and nobody drops out.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> pilot = vb.synthetic.response_times()  # simulated
    >>> result = vb.stats.power(pilot, 5, group_sizes=[12, 24])
    >>> result[["group_size", "power", "power_low", "power_high"]].round(2)
       group_size  power  power_low  power_high
    0          12   0.89       0.51        0.99
    1          24   0.99       0.83        1.00
    """
    check_range("the option difference", difference, -1e9, 1e9, f"in the unit of {dv}")
    check_range("the option alpha", alpha, 1e-6, 0.5, "(the significance level)")
    check_range("the option seed", seed, 0, 2**32, "(a whole number)")
    sizes = _choices("group_sizes (--group-size)", group_sizes, 2, MAX_GROUP_SIZE)
    lengths = (
        [None] if n_trials is None else _choices("n_trials (--trials)", n_trials, 4, MAX_TRIALS)
    )
    analysis = Analysis("power", pilot, dv, subset)
    if (dv := analysis.dv) in EX_GAUSSIAN:
        what = "power cannot be simulated for ex-Gaussian parameters"
        raise refuse(what, "Choose the rotation slope, or a measure of single trials such as rt_s")
    if change_over and within:
        what = "the options change_over and within cannot be used together"
        raise refuse(what, "Give change_over to compare two groups, or within for a single group")
    n_groups = 2 if change_over or not (within or weights is not None) else 1
    compared = change_over or within or ("disparity_deg" if n_groups == 1 else None)
    factors = Factors.of(analysis, compared, between, None)
    planned = _planned_contrast(analysis.trials, factors.within, weights)
    has_repeats = analysis.trials.duplicated(["participant", *factors.within]).any()
    if n_trials is not None and isinstance(pilot, pd.DataFrame) and not has_repeats:
        what = "the number of trials cannot be planned from one row per participant and condition"
        raise refuse(what, "Leave out n_trials, or pass a table with a row for each trial")

    def curves(sample: Sample) -> Iterator[Row]:
        cells, variance, df = _pilot(sample, factors, planned)
        rng = np.random.default_rng(seed)
        # What trials do not explain of the pilot's variance is how people truly differ.
        noise = float(np.nanvar(_errors(cells, planned.weights, None, rng)))
        true_sd = np.sqrt(max(variance - noise, 0))
        shrink = np.sqrt(variance / max(variance, noise))
        differences = difference * np.sqrt(np.append(df, chdtri(df, [0.975, 0.025])) / df)
        typical = round(np.mean([np.bincount(cell.person).mean() for cell in cells]))
        for length in lengths:
            scores = shrink * _errors(cells, planned.weights, length, rng)
            scores += rng.normal(0, true_sd, _POOL)
            for size in sizes:
                facts: Row = {"group_size": size, "planned": length or typical}
                if np.isnan(scores).mean() > 0.5:
                    needs = f" {needs_of(dv)}" if dv in SCORES else ""
                    yield facts | {"note": _TOO_FEW + needs}
                    continue
                studies = np.random.default_rng([seed, size])
                found = _t_test_power(
                    scores - np.nanmean(scores), differences, n_groups, size, alpha, studies
                )
                shares = dict(zip(("power", "power_low", "power_high"), found, strict=True))
                yield shares | facts | {"sd": np.nanstd(scores)}
                advance(1)

    named = contrast_weights.names_of(planned)
    measure = f"change in {dv} over {change_over}" if change_over else dv
    n_rows = len(sizes) * len(lengths) * analysis.trials["setup"].nunique()
    with progress("Simulating studies", n_rows) as advance:
        table = analysis.tabulate(
            curves,
            measure=measure if n_groups == 2 else f"{named['contrast']} in {dv}",
            weighting="simulated studies",
            labels=["group_size", "planned", "power", "power_low", "power_high"],
            columns=["difference", "alpha", "sd"],
            across=factors.names,
            estimator="welch" if n_groups == 2 else "paired",
            in_words=named["in_words"],
        )
    table = table.drop(columns=ESTIMATE[1:]).assign(difference=float(difference), alpha=alpha)
    names = {"n_trials": "pilot_trials", "n_participants": "pilot_participants"}
    return Result(table.rename(columns=names | {"planned": "n_trials"}))

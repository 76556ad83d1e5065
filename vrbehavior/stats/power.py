"""Power of a comparison between two groups, by simulating participants like a pilot's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.stats

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior._utils.progress import progress
from vrbehavior.data.measures import VALUE, condition_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, check_range, quoted, refuse
from vrbehavior.stats.factors import SLOPE, Factors, cell_values, levels_of, measured_trials, usable
from vrbehavior.stats.reliability import group_scores
from vrbehavior.stats.tables import (
    By,
    Row,
    choose,
    counts_of,
    leading,
    left_out_note,
    need_participants,
    tabulate,
)

GROUP_SIZES = (8, 12, 16, 24, 32, 48, 64, 96, 128)
N_STUDIES = 4000
MAX_GROUP_SIZE, MAX_TRIALS, MAX_CHOICES = 1000, 5000, 50

_POOL = 10_000  # simulated participants, from whom the studies' groups are drawn
_TRIALS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Visit:
    """Every trial of one visit, sorted by participant. Those that do not count take time too."""

    person: Integers
    counts: Flags
    disparity_deg: Floats | None
    residual: Floats

    @classmethod
    def of(
        cls, shown: pd.DataFrame, used: pd.DataFrame, dv: str, people: "pd.Index[str]"
    ) -> "_Visit":
        """Residuals are from a participant's own line, less the bend that all of them share."""
        person, x = used["participant"], used["disparity_deg"].fillna(0)
        x_off, y_off = (v - v.groupby(person).transform("mean") for v in (x, used[VALUE]))
        x_share = (x_off / (x_off**2).groupby(person).transform("sum")).fillna(0)
        residual = y_off - x_off * (x_share * y_off).groupby(person).transform("sum")
        residual -= residual.groupby(angles.bin_centres(x)).transform("mean")
        leverage = 1 / person.groupby(person).transform("size") + x_share * x_off
        shown = shown.assign(person=people.get_indexer(pd.Index(shown["participant"]))).query(
            "person >= 0"
        )
        shown = shown.sort_values("person", kind="stable")
        residual = (residual / np.sqrt((1 - leverage).clip(1e-6))).reindex(shown.index)
        disparity_deg = shown["disparity_deg"].to_numpy() if dv == SLOPE else None
        return cls(
            shown["person"].to_numpy(),
            residual.notna().to_numpy(),
            disparity_deg,
            residual.to_numpy(),
        )

    def errors(self, like: Integers, n_trials: int | None, rng: np.random.Generator) -> Floats:
        """How far new participants' scores would be off, with so many trials or their model's."""
        sizes = np.bincount(self.person)
        lengths = sizes[like] if n_trials is None else np.full(len(like), n_trials)
        new = np.repeat(np.arange(len(like)), lengths)
        place = np.arange(len(new)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        # Going round a shuffled list of a person's trials keeps the design as balanced as theirs.
        shuffled = np.lexsort([rng.random(len(self.person)), self.person])
        place = (place + rng.integers(sizes[like])[new]) % sizes[like][new]
        trial = shuffled[(np.cumsum(sizes) - sizes)[like][new] + place]
        new, trial = new[self.counts[trial]], trial[self.counts[trial]]
        noise = self.residual[trial] * rng.choice([-1, 1], len(trial))
        return group_scores(
            new, noise, None if self.disparity_deg is None else self.disparity_deg[trial], len(like)
        )


def _errors(visits: list[_Visit], n_trials: int | None, rng: np.random.Generator) -> Floats:
    sizes = np.bincount(visits[0].person)
    n_parts = max(int(_POOL * (n_trials or sizes.max()) // _TRIALS_AT_ONCE), 20)
    parts = np.array_split(np.arange(_POOL) % len(sizes), min(n_parts, _POOL))
    return np.concatenate(
        [sum(visit.errors(like, n_trials, rng) for visit in visits) for like in parts]
    )  # type: ignore[arg-type,unused-ignore]


def _share_found(
    scores: Floats, differences: Floats, size: int, alpha: float, rng: np.random.Generator
) -> Floats:
    """By Welch's test, for each of some true differences. A participant without a score is lost."""
    groups = np.ma.masked_invalid(rng.choice(scores, (2, N_STUDIES, size)))
    n = groups.count(axis=2).clip(2)
    variances = (groups.var(axis=2, ddof=1) / n).filled(np.nan)
    apart = np.subtract(*groups.mean(axis=2).filled(np.nan)) + differences[:, None]
    with np.errstate(all="ignore"):
        df = variances.sum(axis=0) ** 2 / (variances**2 / (n - 1)).sum(axis=0)
        reach = scipy.stats.t.isf(alpha / 2, df) * np.sqrt(variances.sum(axis=0))
    return np.asarray((np.abs(apart) > reach).mean(axis=1))


def _pilot(
    shown: pd.DataFrame, dv: str, factors: Factors, subset: str
) -> tuple[list[_Visit], float, int, Row]:
    """Its visits, the variance of its participants' scores within groups, and its df."""
    used, note = factors.complete(usable(choose(shown, subset)[0], dv))
    parts = [(shown, used)]
    for name in factors.within:
        if len(levels := levels_of(used[name])) != 2:
            raise refuse(
                f"{quoted(name)} has {len(levels)} levels, and a change needs 2",
                "Keep two with a filter",
            )
        parts = [(shown[shown[name] == level], used[used[name] == level]) for level in levels]
    table = pd.concat([cell_values(part, dv, []) for _, part in parts], axis=1).dropna()
    scores = table.iloc[:, -1] - (table.iloc[:, 0] if factors.within else 0)
    people = factors.people(used).loc[scores.index]
    groups = scores.groupby([people[name] for name in factors.between] or np.zeros(len(scores)))
    need_participants(len(scores), 2 + max(groups.ngroups, 1))
    df = len(scores) - groups.ngroups
    variance = float(np.square(scores - groups.transform("mean")).sum() / df)
    if not variance > 1e-18:
        raise NoResultError("The pilot's participants do not vary.")
    kept = [
        (everything, part[part["participant"].isin(scores.index)]) for everything, part in parts
    ]
    note += " " + left_out_note(used, scores.index, "too few trials")
    context = counts_of(used[used["participant"].isin(scores.index)]) | {"note": note.strip()}
    return [_Visit.of(*part, dv, scores.index) for part in kept], variance, df, context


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
    between: By = None,
    group_sizes: int | Sequence[int] = GROUP_SIZES,
    n_trials: int | Sequence[int] | None = None,
    alpha: float = 0.05,
    subset: str = "correct_match",
    seed: int = 0,
) -> pd.DataFrame:
    """The share of 4,000 simulated studies that find a ``difference`` between two groups.

    Each study is tested as ``contrast`` tests it. The pilot gives only how much people and trials
    vary. ``power_low`` and ``power_high`` follow from the 95% interval of its SD, and show how
    little a small pilot settles.

    Parameters
    ----------
    difference
        The smallest one of interest, in ``dv``'s unit: by default ms/° of rotation slope.
    change_over
        A column with two levels, such as ``"visit"``. The groups then differ in their change.
    between
        The pilot's own groups, whose differences are not to count as noise.
    n_trials
        For each participant (and visit), counting those outside ``subset``. By default the pilot's.
    """
    check_range("the difference", difference, -1e9, 1e9, f"in the unit of {dv}")
    check_range("alpha", alpha, 1e-6, 0.5, "(a share)")
    check_range("the seed", seed, 0, 2**32, "(a whole number)")
    sizes = _choices("group sizes", group_sizes, 2, MAX_GROUP_SIZE)
    lengths = [None] if n_trials is None else _choices("numbers of trials", n_trials, 4, MAX_TRIALS)
    all_trials = measured_trials(pilot, dv)
    factors = Factors.of(all_trials, dv, change_over, between, None)

    def curves(shown: pd.DataFrame, advance: Callable[[float], None]) -> Iterator[Row]:
        visits, variance, df, context = _pilot(shown, dv, factors, subset)
        rng = np.random.default_rng(seed)
        # What trials do not explain of the pilot's variance is how people truly differ.
        noise = float(np.nanvar(_errors(visits, None, rng)))
        true_sd, shrink = (
            np.sqrt(max(variance - noise, 0)),
            np.sqrt(variance / max(variance, noise)),
        )
        differences = difference * np.sqrt(
            np.append(df, scipy.stats.chi2.ppf([0.025, 0.975], df)) / df
        )
        typical = round(np.mean([np.bincount(visit.person).mean() for visit in visits]))
        for length in lengths:
            scores = shrink * _errors(visits, length, rng) + rng.normal(0, true_sd, _POOL)
            for size in sizes:
                found = _share_found(
                    scores, differences, size, alpha, np.random.default_rng([seed, size])
                )
                shares = dict(zip(("power", "power_low", "power_high"), found, strict=True))
                facts = {"group_size": size, "planned": length or typical, "sd": np.nanstd(scores)}
                yield context | shares | facts | {"also": condition_of(dv)}
                advance(1)

    with progress(
        "Simulating studies", len(sizes) * len(lengths) * all_trials["setup"].nunique()
    ) as advance:

        def compute(chosen: pd.DataFrame) -> Iterator[Row]:
            apart = [
                name for name in ("model", "setup") if name in chosen and name not in factors.names
            ]
            same = (all_trials[apart] == chosen[apart].iloc[0]).all(axis=1)
            return curves(all_trials[same], advance)

        columns = ["group_size", "planned", "power", "power_low", "power_high", "sd"]
        measure = f"change in {dv} over {change_over}" if change_over else dv
        table = tabulate(
            pilot,
            all_trials,
            compute,
            measure=measure,
            subset=subset,
            by=[],
            weighting="simulated studies",
            columns=columns,
            across=factors.names,
        )
    table = leading(table.drop(columns=["estimate", "ci_low", "ci_high"]), *columns[:-1])
    table.insert(table.columns.tolist().index("sd"), "difference", float(difference))
    table.insert(table.columns.tolist().index("sd"), "alpha", alpha)
    names = {
        "planned": "n_trials",
        "n_trials": "pilot_trials",
        "n_participants": "pilot_participants",
    }
    return table.rename(columns=names)

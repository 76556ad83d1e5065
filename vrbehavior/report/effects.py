"""The means behind each row of an ANOVA, a model or a contrast, which give its direction."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import stats
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import selection
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.words import words_of
from vrbehavior.report.directions import Axis, Effect
from vrbehavior.stats.display.formatting import unit_of
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.levels import cell_name, levels_of
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, Row
from vrbehavior.stats.inference.anova import cell_scores
from vrbehavior.stats.inference.contrast_weights import Contrast, key_in_words, names_of, pairwise

Options = Mapping[str, Any]  # every argument of the function of ``stats``


def rows_of(result: pd.DataFrame) -> list[Row]:
    """Return a result's rows."""
    return result.rename(columns=str).to_dict("records")  # type: ignore[return-value]


def part_of(row: Row) -> Row:
    """Return the setup and the levels of ``by`` to which a row applies."""
    labels = ("effect", "contrast", "covariate", "measure", "group_size")
    return dict(itertools.takewhile(lambda item: item[0] not in labels, row.items()))


@dataclass(frozen=True, eq=False)
class _Fit:
    """A design's axes, and each effect's coefficients as ``stats.grouping.coding`` codes them."""

    axes: dict[str, Axis]
    coefficients: dict[str, Floats]

    def means(self, effect: str) -> tuple[tuple[Axis, ...], Floats]:
        """Return an effect's axes and the means along them, averaged over all other factors."""
        axes = tuple(self.axes[name] for name in self._factors(effect))
        sizes = [len(axis.labels) or 2 for axis in axes]
        means = np.zeros(sizes)
        for term, coefficients in self.coefficients.items():
            if set(names := self._factors(term)) <= {axis.name for axis in axes}:
                shape = [n - 1 if a.name in names else 1 for a, n in zip(axes, sizes, strict=True)]
                part = coefficients.reshape(shape)
                for place, (axis, n) in enumerate(zip(axes, sizes, strict=True)):
                    if axis.name in names:
                        codes = np.eye(n)[:, 1:] - 1 / n
                        part = np.moveaxis(np.tensordot(codes, part, (1, place)), 0, place)
                means += part
        return axes, means

    def _factors(self, effect: str) -> list[str]:
        return [name for name in self.axes if f" x {name} x " in f" x {effect} x "]


def _axes(factors: Factors, trials: pd.DataFrame, numbers: list[str]) -> dict[str, Axis]:
    return {
        name: Axis(name)
        if name in (*numbers, *factors.covariates)
        else Axis.of(name, levels_of(trials[name]), is_between=name in factors.between)
        for name in factors.names
    }


def _fit_of_anova(sample: Sample, factors: Factors) -> _Fit:
    scores, cells, people = cell_scores(sample, factors)
    within = coding.within_terms(pd.DataFrame(cells), factors.within, slopes=[])
    between = coding.between_terms(people, factors, people)
    of_people, of_cells = (np.linalg.pinv(coding.stacked(terms)) for terms in (between, within))
    solved = of_people @ scores.to_numpy() @ of_cells.T
    coefficients = {
        " x ".join(first.factors + second.factors): solved[rows, columns] / first.scale
        for first, rows in zip(between, coding.places(between), strict=True)
        for second, columns in zip(within, coding.places(within), strict=True)
    }
    return _Fit(_axes(factors, sample.trials(), []), coefficients)


def of_a_design(
    behavior: Behavior, options: Options, result: pd.DataFrame
) -> Iterator[tuple[Row, Effect]]:
    """Yield the row that tests each effect of an ANOVA or a model, and that effect."""
    rows = [row for row in rows_of(result) if pd.notna(row["p"])]
    kind, dv = rows[0]["result_of"], rows[0]["dv"]
    analysis = Analysis(kind, behavior, dv, rows[0]["trial_subset"], options["by"])
    factors = Factors.of(analysis, options["within"], options["between"], options["covariates"])

    def compute(sample: Sample) -> Iterator[Row]:
        if kind == "anova":
            yield {"fit": _fit_of_anova(sample, factors)}
        else:
            used = factors.usable_trials(sample, *filter(None, [options["items"]]))
            numbers = selection.column_names(used, options["slopes"])
            yield {"fit": _Fit(_axes(factors, used, numbers), {})}

    fits = rows_of(analysis.tabulate(compute, columns=["fit"], across=factors.names))
    unit = unit_of(dv) if kind in ("anova", "mixed_model") else None  # the others are logarithms
    for found in (found for found in fits if isinstance(found["fit"], _Fit)):
        fit, part = found["fit"], cell_name(part_of(found))
        own = (row for row in rows if cell_name(part_of(row)) == part)
        effects = [list(some) for _, some in itertools.groupby(own, lambda row: row["effect"])]
        for some in effects if kind != "anova" else ():
            singles = [row for row in some if row["comparison"] != "any"]
            estimates = [
                row["estimate"] / (1000 if row["unit"] == "ms/°" else 1) for row in singles
            ]
            fit.coefficients[some[0]["effect"]] = np.array(estimates)
        for test, *_ in effects:  # an effect's joint test, where it has one, comes first
            yield test, Effect(f"the {words_of(dv)}", unit, *fit.means(test["effect"]))


def _axes_of(
    contrast: Contrast, trials: pd.DataFrame, *, is_between: bool
) -> tuple[list[Axis], list[tuple[int, ...]], list[str]]:
    """Return a contrast's axes, each cell's place on them, and the levels that all cells share."""
    # Weights that were typed are text, and the data give the levels their type and order.
    cells = [
        trials.loc[selection.select(trials, cell), list(cell)].iloc[0] for cell in contrast.cells
    ]
    levels = {n: levels_of(pd.Series([cell[n] for cell in cells])) for n in contrast.cells[0]}
    axes = {name: Axis.of(name, own, is_between=is_between) for name, own in levels.items()}
    varying = [name for name, own in levels.items() if len(own) > 1]
    shared = [axis.places[0] for name, axis in axes.items() if name not in varying]
    places = [tuple(levels[name].index(cell[name]) for name in varying) for cell in cells]
    signed = {weight * (-1) ** sum(at) for weight, at in zip(contrast.weights, places, strict=True)}
    if (
        len(cells) == 2 ** len(varying)
        and max(map(len, levels.values()), default=1) < 3
        and len(signed) == 1
    ):
        return [axes[name] for name in varying], places, shared
    # Any other contrast compares the cells with a positive weight with those with a negative one.
    sides: list[tuple[int, ...]] = [(int(weight > 0),) for weight in contrast.weights]
    names = [key_in_words({name: cell[name] for name in varying}) for cell in cells]
    labels = tuple(
        " and ".join(name for name, (own,) in zip(names, sides, strict=True) if own == side)
        for side in (0, 1)
    )
    axis = Axis("condition", labels, tuple(f"for {label}" for label in labels), False, is_between)
    return [axis], sides, shared


def of_contrasts(
    behavior: Behavior, options: Options, result: pd.DataFrame
) -> Iterator[tuple[Row, Effect]]:
    """Yield each row of a contrast, and its effect."""
    trials, weights = behavior.trials, options.get("weights")
    within, between, by = (
        selection.column_names(trials, options.get(key)) for key in ("within", "between", "by")
    )
    contrasts = (
        [Contrast.of(weights, names)]
        if isinstance(weights, Mapping) and names == (within or between)
        else pairwise(trials, names)
        for names in (between, within)
    )
    pairs = {names_of(*pair)["contrast"]: pair for pair in itertools.product(*contrasts)}
    means = None
    for row in (row for row in rows_of(result) if pd.notna(row["p"])):
        (groups, cells), dv = pairs[row["contrast"]], row["dv"]
        (outer, of_groups, some), (inner, of_cells, more) = (
            _axes_of(own, trials, is_between=own is groups) for own in (groups, cells)
        )
        axes = (*outer, *inner)
        if len(axes) > 1 and means is None:
            chosen = {"by": [*by, *between, *within], "subset": row["trial_subset"]}
            means = rows_of(stats.means(behavior, dv, by_disparity=False, **chosen))
        part = cell_name(part_of(row))
        own = pd.DataFrame(
            m for m in means or [] if cell_name({n: m[n] for n in part_of(row)}) == part
        )
        signed, sums = np.zeros((2, *[2] * len(axes)))
        for (group, a, first), (cell, b, second) in itertools.product(
            zip(groups.cells, groups.weights, of_groups, strict=True),
            zip(cells.cells, cells.weights, of_cells, strict=True),
        ):
            signed[*first, *second] += a * b
            if len(own):
                sums[*first, *second] += (
                    a * b * own["estimate"][selection.select(own, group | cell)].sum()
                )
        # The cells' means only choose the verb. The direction is that of the tested estimate.
        values = sums / signed + (row["estimate"] - sums.sum()) * signed / (signed**2).sum()
        measure = " ".join([f"the {words_of(dv)}", *more, *some])
        yield row, Effect(measure, unit_of(dv), axes, values)


def of_learning(
    behavior: Behavior, options: Options, result: pd.DataFrame
) -> Iterator[tuple[Row, Effect]]:
    """Yield each row of a test of learning, and its effect."""
    trials, rows = behavior.trials, [row for row in rows_of(result) if pd.notna(row["p"])]
    between, by = (selection.column_names(trials, options[key]) for key in ("between", "by"))
    measure, practice = f"the {words_of(options['dv'])}", Axis(f"practice over {options['over']}s")
    if not between:
        for row in rows:
            yield row, Effect(measure, None, (practice,), np.array([0, row["estimate"]]))
        return
    apart: Options = {**options, "between": None, "by": [*by, *between]}
    of_groups = rows_of(stats.learning(behavior, **apart))
    pairs = {names_of(pair)["contrast"]: pair for pair in pairwise(trials, between)}
    for row in rows:
        groups, part = pairs[row["contrast"]], part_of(row)
        own = pd.DataFrame(
            r for r in of_groups if cell_name({n: r[n] for n in part}) == cell_name(part)
        )
        middle = np.mean([own["estimate"][selection.select(own, c)].sum() for c in groups.cells])
        axes, places, _ = _axes_of(groups, trials, is_between=True)
        values = np.zeros((2, 2))
        for (place, *_), weight in zip(places, groups.weights, strict=True):
            values[1, place] = middle + weight * row["estimate"] / 2
        yield row, Effect(measure, None, (practice, axes[0]), values)

"""Each planned test under other rules of exclusion and summaries of time: where does it hold?"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior import plot, stats
from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.table import TEXT, Columns, Table
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measured import with_measures
from vrbehavior.data.scores import SUMMARIES
from vrbehavior.data.words import words_of
from vrbehavior.errors import DataWarning
from vrbehavior.report import effects
from vrbehavior.report.blocks import Section, picture
from vrbehavior.report.effects import part_of, rows_of
from vrbehavior.report.result_tables import COUNT, labelled
from vrbehavior.stats.consistency.exclusion_rules import RULES
from vrbehavior.stats.display.formatting import effect_in_words, p_value
from vrbehavior.stats.grouping.tables import SUMMARY, Row
from vrbehavior.stats.sentences.claims import KINDS
from vrbehavior.stats.sentences.phrases import ALPHA, verdict
from vrbehavior.study_file import PlannedTest

DOUBTED_BELOW = 0.8  # the share of analyses in which a finding should hold

_SUMMARIES = {"mean": "means", "median": "medians", "log": "logarithms"}
_KEY, _SIGN = " key", " sign"  # helper columns


def key_of(row: Row) -> str:
    """Return what a row tests, in a form that is the same whatever summary of time it uses."""
    plain = {new: old for own in SUMMARIES.values() for old, new in own.items()}
    dv = plain.get(row["dv"], row["dv"]) if row.get("is_summarised") else row["dv"]
    labels = [row.get(name) for name in ("effect", "comparison", "contrast", "covariate")]
    return repr([*map(str, part_of(row).values()), *map(str, labels), dv])


def _tested(result: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that are tests. Of clusters, the largest decides."""
    table = pd.DataFrame(result)
    return table[~(table["cluster"] > 1)] if "cluster" in table else table


def _pattern(values: Floats) -> Floats:
    """Return an effect's means without its lower effects."""
    for axis in range(values.ndim):
        values = values - values.mean(axis=axis, keepdims=True)
    return values


def _directions(behavior: Behavior, test: PlannedTest, result: pd.DataFrame) -> list[Floats]:
    """Return each row's estimate or, for an F test, which has no sign, the pattern of its means."""
    signed = result["cluster_mass" if "cluster_mass" in result else "estimate"]
    patterns = {}
    if "F" in result and result["F"].notna().any():
        found = effects.of_a_design(behavior, test.arguments(), result)
        patterns = {key_of(row): _pattern(e.values) for row, e in found if pd.notna(row["F"])}
    return [
        patterns.get(key_of(row), np.array(size))
        for row, size in zip(rows_of(result), signed, strict=True)
    ]


@dataclass(frozen=True)
class Outcome:
    """What became of one row of a planned test, with a value for each analysis."""

    is_significant: bool  # as planned
    rows: pd.DataFrame

    @property
    def p(self) -> "pd.Series[float]":
        """The p values, adjusted if the test adjusts them."""
        return self.rows["p_adjusted" if "p_adjusted" in self.rows else "p"]

    @property
    def agrees(self) -> "pd.Series[bool]":
        """Whether the effect is significant, in the direction of the planned estimate."""
        return (self.p < ALPHA) & (self.rows[_SIGN] > 0)

    @property
    def holds(self) -> "pd.Series[bool]":
        """Whether the verdict is the planned one. An analysis with no result has none."""
        return self.agrees if self.is_significant else self.p >= ALPHA

    @property
    def sentence(self) -> str:
        """Say in what share of the analyses the planned answer holds."""
        n, n_held = len(self.rows), int(self.holds.sum())
        share = f"all {n}" if n_held == n else f"{n_held} of {n}"
        share += " analyses" + ("" if n_held == n else f" ({np.floor(100 * n_held / n):.0f}%)")
        if not self.is_significant:
            return f"It stays not significant in {share}."
        n_reversed = int(((self.p < ALPHA) & ~self.agrees).sum())
        reverse = f", and is significant the other way in {n_reversed}" if n_reversed else ""
        return f"This holds, in that direction, in {share}{reverse}."


def outcomes(
    behavior: Behavior, before: Behavior, test: PlannedTest, result: pd.DataFrame, within: Any
) -> dict[str, Outcome]:
    """Run a test over the exclusions of the data as they were ``before`` the study's own rules."""
    if KINDS[result["result_of"].iloc[0]].essential != "p" and test.kind != "correlation":
        return {}
    planned = _tested(result).dropna(subset="p")
    keys = [key_of(row) for row in rows_of(planned)]
    expected = dict(zip(keys, _directions(behavior, test, planned), strict=True))

    def statistic(kept: Behavior) -> pd.DataFrame:
        table = _tested(getattr(stats, test.kind)(kept, **test.arguments()))
        is_summarised = kept.settings.get(SUMMARY, "mean") != "mean"
        own = [key_of(row | {"is_summarised": is_summarised}) for row in rows_of(table)]
        signs = [
            np.sum(found * expected[key]) if np.shape(expected.get(key, [])) == found.shape else 0.0
            for key, found in zip(own, _directions(kept, test, table), strict=True)
        ]
        return table.assign(**{_KEY: own}).assign(**{_SIGN: np.array(signs)})

    options = {} if within is None else {"trim_within": within}
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        data = with_measures(before, test.factors)
        sweep = pd.DataFrame(stats.sensitivity(data, statistic, over="exclusions", **options))
    found = {}
    for key, row in zip(keys, rows_of(planned), strict=True):
        own = sweep[sweep[_KEY] == key].drop_duplicates("specification")
        # An analysis that gave no row for this effect still counts.
        tried = sweep.drop_duplicates("specification")[["specification", *RULES]]
        tried = tried[tried["summary"].isin(own["summary"])]
        own = tried.merge(own.drop(columns=[*RULES]), how="left", on="specification")
        if len(own):
            found[key] = Outcome(verdict(row) == "significant", own)
    return found


def _table(title: str, result: pd.DataFrame, found: dict[str, Outcome]) -> Table:
    tested = _tested(result).drop(columns=["align", "cluster"], errors="ignore")
    keys = [key_of(row) for row in rows_of(_tested(result))]
    tested = tested[[key in found for key in keys]]
    shown, leading = labelled(tested, tested)

    def counts(own: Outcome) -> Iterator[tuple[str, Any]]:
        yield "planned", "significant" if own.is_significant else "not significant"
        yield "n", len(own.rows)
        yield "same", own.agrees.sum()
        yield "other", ((own.p < ALPHA) & ~own.agrees).sum()
        yield "neither", (own.p >= ALPHA).sum()
        yield "none", own.p.isna().sum() or np.nan
        yield "range", " to ".join(dict.fromkeys(map(p_value, (own.p.min(), own.p.max()))))
        yield from own.holds.groupby(own.rows["summary"]).mean().items()  # type: ignore[misc]

    numbers = pd.DataFrame([dict(counts(found[key])) for key in keys if key in found], shown.index)
    dvs = shown["dv"].map(words_of)
    columns: Columns = {
        **leading,
        " dv": ("Measure", TEXT),
        " planned": ("As planned", TEXT),
        " n": ("Analyses", COUNT),
        " same": ("Significant, same direction", COUNT),
        " other": ("Significant, other direction", COUNT),
        " neither": ("Not significant", COUNT),
        " none": ("No result", COUNT),
        " range": ("p", str),
        **{f" {name}": (f"Holds with {words}", "{:.0%}") for name, words in _SUMMARIES.items()},
    }
    shown = shown.join(numbers.assign(dv=dvs if dvs.nunique() > 1 else None).add_prefix(" "))
    has_f = "F" in tested and tested["F"].notna().any()
    basis = (
        "An F test has the same direction if its pattern of means correlates positively with "
        "the planned one."
    )
    return Table.of(title, shown, columns, basis=basis if has_f else "", methods=["robustness"])


def _curve(rows: pd.DataFrame, ax: Axes) -> None:
    value = next(
        n for n in ("cluster_mass", "estimate", "F") if n in rows and rows[n].notna().any()
    )
    plot.specification_curve(rows, value=value, ax=ax)


def section(
    tests: Sequence[tuple[str, pd.DataFrame, dict[str, Outcome], str]], *, has_others: bool
) -> Section:
    """Take each test's title, table and outcomes, and the key of its most important effect."""
    lead = (
        "Each planned test was repeated with other exclusions in place of the study's own limits "
        "on accuracy and times, and with medians and logarithms where it tests response times. "
        "A significant result holds where it is significant in the same direction, and any other "
        "where it stays not significant. The analyses share their data, so a share is no p value."
    )
    if has_others:
        lead += " Means, reliability and power have no verdict, so they were not repeated."
    tables, pictures, doubts = [], [], []
    for title, result, found, main in tests:
        tables.append(_table(title, result, found))
        if first := found.get(main):
            row = rows_of(first.rows.dropna(subset="dv"))[0]
            about = effect_in_words(row["effect"]) if "effect" in row else ""
            pictures.append(
                picture(f"{title}: {about}" if about else title, _curve, first.rows, is_tall=True)
            )
            if (share := first.holds.mean()) < DOUBTED_BELOW:
                doubts.append(
                    f"The answer of the test “{title}” holds in only {share:.0%} of the analyses "
                    "with other exclusions."
                )
    return Section("Robustness", lead, pictures, tables, doubts=doubts)

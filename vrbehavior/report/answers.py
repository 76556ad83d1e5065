"""What a test found, in plain sentences, the most important first."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior import stats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.words import words_of
from vrbehavior.plot.drawing.labels import capitalised
from vrbehavior.report import directions, effects
from vrbehavior.report.effects import part_of, rows_of
from vrbehavior.stats.display.formatting import bounded, effect_in_words, quantity, unit_of
from vrbehavior.stats.grouping.levels import cell_in_words
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stats.sentences import movement, phrases
from vrbehavior.study_file import PlannedTest


def _is_significant(row: Row) -> bool:
    """Return whether a row's test is significant, by its adjusted p if it has one."""
    return phrases.verdict(row) == "significant"


def _p_value(row: Row) -> str:
    """Return the adjusted p alone, where there is one."""
    return phrases.p_values(row).rpartition(", ")[2]


def _of_effect(row: Row, effect: directions.Effect) -> str:
    text = directions.sentence(effect, is_significant=_is_significant(row), evidence=_p_value(row))
    if phrases.has(row, "p_equivalence") and row["p_equivalence"] < phrases.ALPHA:
        bound = quantity(row["equivalence_bound"], unit_of(row["dv"]), row["equivalence_bound"])
        text += f", and the test of equivalence puts the difference within ±{bound}"
    return text


def _of_correlation(row: Row) -> str:
    measure, covariate = words_of(row["dv"]), words_of(row["covariate"])
    symbol = "rs" if row["estimator"] == "spearman" else "r"
    evidence = f"{symbol} = {bounded(row['estimate'])}, {_p_value(row)}"
    if not _is_significant(row):
        return f"the correlation of the {measure} with {covariate} was not significant ({evidence})"
    verb = "rose" if row["estimate"] > 0 else "fell"
    return f"across participants, the {measure} {verb} with {covariate} ({evidence})"


def _of_curves(row: Row) -> str:
    text = f"{movement.sought(row)} was {phrases.verdict(row)} ({phrases.p_values(row)})"
    return text + (", but durations differed too" if row["durations_differ"] else "")


def _of_means(result: pd.DataFrame) -> Iterator[tuple[Row, str]]:
    for dv, own in result.dropna(subset="estimate").groupby("dv", sort=False):
        rows, ends = sorted(rows_of(own), key=lambda row: row["estimate"]), []
        for row in (rows[0], rows[-1]):
            where = {k: v for k, v in part_of(row).items() if own[k].nunique() > 1}
            value = quantity(row["estimate"], unit_of(str(dv)))
            ends.append(f"{value} ({cell_in_words(where)})" if where else value)
        value = f"was {ends[0]}" if len(rows) == 1 else f"ranged from {ends[0]} to {ends[1]}"
        yield {}, f"the mean {words_of(str(dv))} {value}"


def _found(behavior: Behavior, test: PlannedTest, result: pd.DataFrame) -> list[tuple[Row, str]]:
    if test.kind == "means":
        return list(_of_means(result))
    if test.kind in ("reliability", "power"):
        known = result.dropna(subset="power" if test.kind == "power" else "estimate")
        texts = stats.apa(known.assign(is_simulated=False))  # which the page says at its top
        return [({}, re.sub(", assuming.*|.$", "", text)) for text in texts]
    if test.kind == "correlation":
        return [(row, _of_correlation(row)) for row in rows_of(result.dropna(subset="p"))]
    if test.kind == "cluster_test":  # whose largest cluster decides
        largest = result[result["p"].notna() & ~(result["cluster"] > 1)]
        return [(row, _of_curves(row)) for row in rows_of(largest)]
    options = test.arguments()
    if test.kind in ("contrast", "strategies"):
        found = list(effects.of_contrasts(behavior, options, result))
        if test.kind == "strategies":
            found.sort(key=lambda pair: not _is_significant(pair[0]))
    elif test.kind == "learning":
        found = list(effects.of_learning(behavior, options, result))
    else:
        found = list(effects.of_a_design(behavior, options, result))
        # A design is planned for its highest interaction, and a covariate only serves it.
        covariates = set(options["covariates"] or ())
        orders = [len(e.axes) * covariates.isdisjoint(a.name for a in e.axes) for _, e in found]
        ranks = [
            (order < max(orders), not _is_significant(row), -order)
            for order, (row, _) in zip(orders, found, strict=True)
        ]
        found = [found[n] for n in sorted(range(len(found)), key=ranks.__getitem__)]
    return [(row, _of_effect(row, effect)) for row, effect in found]


def _placed(row: Row, text: str, result: pd.DataFrame) -> str:
    """Return a whole sentence, led by the setup and the levels to which its row applies."""
    part = {name: level for name, level in part_of(row).items() if result[name].nunique() > 1}
    return f"{capitalised(cell_in_words(part))}: {text}." if part else f"{capitalised(text)}."


def of_slopes(result: pd.DataFrame) -> list[str]:
    """Return a sentence for each row of ``stats.rotation_slope`` that has a result."""
    sentences: list[str] = []
    for row in rows_of(result.dropna(subset="estimate")):
        text = f"the rotation slope was {quantity(row['estimate'], 'ms/°')}, and cannot be tested"
        if pd.notna(row["p"]):
            axes, means_s = (
                (directions.Axis("disparity_deg"),),
                np.array([0, row["estimate"] / 1e3]),
            )
            text = _of_effect(row, directions.Effect("the response time", "s", axes, means_s))
        sentences.append(_placed(row, text, result))
    return sentences


def of_means(result: pd.DataFrame) -> list[str]:
    """Return a sentence on the range of each measure in a result of ``stats.means``."""
    return [_placed(row, text, result) for row, text in _of_means(result)]


def with_rows(behavior: Behavior, test: PlannedTest, result: pd.DataFrame) -> list[tuple[Row, str]]:
    """Return each effect that a test has a result for: its row, if it has one, and its sentence."""
    sentences = []
    for row, text in _found(behavior, test, result):
        trials = phrases.on_trials(row) if row and test.subset else ""
        sentences.append((row, _placed(row, phrases.joined(trials, text), result)))
    return sentences


def last_not_significant(rows: list[Row], result: pd.DataFrame) -> list[str]:
    """Name the effects that end a design's answer and are not significant, but never its first."""
    names: list[str] = []
    for row in itertools.takewhile(lambda row: not _is_significant(row), reversed(rows[1:])):
        part = {name: level for name, level in part_of(row).items() if result[name].nunique() > 1}
        evidence = filter(None, [cell_in_words(part) if part else "", _p_value(row)])
        names.insert(0, f"{effect_in_words(row['effect'])} ({', '.join(evidence)})")
    return names


def of_test(behavior: Behavior, test: PlannedTest, result: pd.DataFrame) -> list[str]:
    """Return those sentences alone."""
    return [sentence for _, sentence in with_rows(behavior, test, result)]

"""One analysis under many rules of exclusion and summaries of time (Steegen et al. 2016)."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import exclude
from vrbehavior._utils.progress import progress
from vrbehavior.data.record import Record, contents_of, record_of
from vrbehavior.data.scores import SUMMARIES
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import DataWarning, InputError, quoted, refuse
from vrbehavior.stats.grouping.tables import SUMMARY, excluded_before

RULES: dict[str, Sequence[Any]] = {
    "min_accuracy": (0, 0.6, 0.7, 0.8),
    "trim": (
        "none",
        *(f"{limit} {spread}" for spread in ("SD", "MAD") for limit in (2, 2.5, 3)),
        *("0.2 to 10 s", "0.3 to 20 s"),
    ),
    "summary": tuple(SUMMARIES),
}
OPTIONS = [*RULES, "trim_within"]

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_TRIM = re.compile(rf"none|{_NUMBER} *(sd|mad)s?|{_NUMBER} *(?:to|-) *{_NUMBER} *s", re.IGNORECASE)

Table = Callable[[Any], pd.DataFrame]


def _trimmed(data: Record, rule: object, within: Sequence[str] | None) -> Record:
    if not (isinstance(rule, str) and (found := _TRIM.fullmatch(rule.strip()))):
        what = f"there is no rule of trimming {quoted(rule)}"
        raise refuse(what, 'Write each rule as in "none", "2.5 SD", "3 MAD" or "0.2 to 10 s"')
    limit, spread, min_s, max_s = found.groups()
    if spread:
        cells: dict[str, Any] = {} if within is None else {"within": within}
        cells[spread.lower()] = float(limit)
        return exclude.by_rt_spread(data, **cells)
    return exclude.by_rt_limits(data, min_s=float(min_s), max_s=float(max_s)) if min_s else data


def _accurate(data: Record, minimum: float | None) -> Record:
    return exclude.by_accuracy(data, minimum) if minimum else data


def _grid(data: Record, given: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """Return the values to try. A default rule that would take half of the trials is not one."""
    trials = contents_of(data).trials
    accuracy = trials["correct"].astype(float).groupby(trials["participant"]).transform("mean")
    usual = {
        "min_accuracy": [n for n in RULES["min_accuracy"] if not n or (accuracy >= n).mean() > 0.5],
        "trim": [
            rule
            for rule in RULES["trim"][: None if trials["rt_s"].notna().any() else 1]
            if " to " not in rule or 2 * len(_trimmed(data, rule, None)) > len(data)
        ],
    }
    for summary in given.get("summary", ()):
        check_choice("summary", summary, SUMMARIES)
    return {name: given.get(name, usual.get(name, RULES[name])) for name in RULES}


def _summarised(data: Record, summary: str) -> Record:
    contents = contents_of(data)
    return record_of(
        type(data), replace(contents, settings={**contents.settings, SUMMARY: summary})
    )


def _new_rows(result: pd.DataFrame, of_means: pd.DataFrame) -> pd.DataFrame:
    """Return the rows to which a summary of times applies: it leaves an accuracy as it was."""
    if "dv" in result and "dv" in of_means:
        return result[~result["dv"].isin(of_means["dv"])]
    return result.iloc[:0] if result.equals(of_means) else result


def _without_result(like: pd.DataFrame, error: InputError) -> pd.DataFrame:
    """Return the rows of an analysis that some exclusions made impossible."""
    first = next((name for name in ("estimate", "power") if name in like), like.columns[0])
    numbers = like.loc[:, first:].select_dtypes("number").columns
    why = error.problems[0].what
    return like.assign(**dict.fromkeys(numbers, np.nan), note=f"With these exclusions, {why}.")


def _kept(
    data: Record, grid: Mapping[str, Sequence[Any]], within: Sequence[str] | None
) -> Iterator[tuple[dict[str, Any], Record]]:
    """Yield each combination of rules, and the data that it leaves."""
    for minimum in grid["min_accuracy"]:
        accurate = _accurate(data, minimum)
        for rule in grid["trim"]:
            yield {"min_accuracy": minimum or 0.0, "trim": rule}, _trimmed(accurate, rule, within)


def _identity(data: Record) -> bytes:
    trials = contents_of(data).trials[[*contents_of(data).key, "rt_s"]]
    return pd.util.hash_pandas_object(trials, index=False).to_numpy().tobytes()


def _run(table_of: Table, data: Record, summary: str, like: pd.DataFrame) -> pd.DataFrame:
    """Return the rows for the same measures as ``like``, the table without exclusions."""
    try:
        if not len(data):
            raise refuse("no trial is left", "Try less strict rules")
        table = table_of(_summarised(data, summary))
    except InputError as error:
        return _without_result(like, error)
    return table[table["dv"].isin(like["dv"])] if "dv" in table and "dv" in like else table


def results(
    data: Record, table_of: Table, given: Mapping[str, Sequence[Any]]
) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return each specification with its table. Rules that keep the same trials are run once."""
    if earlier := contents_of(data).settings.get("exclusion_rules"):
        message = (
            f"Exclusion rules were already applied to these data (such as: {earlier[0]}), and "
            "those trials stay excluded in every analysis. To vary them too, pass the data as they "
            "were before."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    grid, of_means, found = _grid(data, given), table_of(data), []
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        whole = {
            name: of_means if name == "mean" else _new_rows(table_of(own), of_means)
            for name, own in ((name, _summarised(data, name)) for name in grid["summary"])
        }
        if not (whole := {name: table for name, table in whole.items() if len(table)}):
            what = "this analysis gives the same result for every summary of the response times"
            raise refuse(what, 'Leave out the option summary, or include "mean" in it')

        known = {_identity(data): whole}
        n_rules = len(grid["min_accuracy"]) * len(grid["trim"])
        with progress("Trying exclusion rules", n_rules) as advance:
            for rules, own in _kept(data, grid, given.get("trim_within")):
                if (key := _identity(own)) not in known:
                    known[key] = {
                        name: _run(table_of, own, name, like) for name, like in whole.items()
                    }
                for summary, table in known[key].items():
                    facts: dict[str, Any] = {"n_excluded": len(data) - len(own)}
                    if "excluded" in table:
                        facts["excluded"] = excluded_before(contents_of(own))
                    found.append((rules | {"summary": summary}, table.assign(**facts)))
                advance(1)
    return found

"""What all statistics share: choosing trials, splitting them into groups, and the table's form."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, counted, quoted, refuse

By = str | Sequence[str] | None
Row = dict[str, Any]

SUBSETS = {
    "correct_match": {"correct": True, "is_match": True},
    "correct_mirror": {"correct": True, "is_match": False},
    "correct": {"correct": True},
    "match": {"is_match": True},
    "mirror": {"is_match": False},
    "all": {},
}
WEIGHTINGS = {"participants": "participant means", "trials": "pooled trials"}
ESTIMATE = ["measure", "estimate", "ci_low", "ci_high"]
TEST = ["t", "df", "p", "effect_size", "effect_size_name"]
CONTEXT = ["n_participants", "n_trials", "filter", "weighting", "excluded", "note"]

_MAX_REASONS = 8
_MAX_NAMES = 10


def choose(trials: pd.DataFrame, subset: str) -> tuple[pd.DataFrame, str]:
    """A subset of trials, and its name. A default does not ask for what the task never records."""
    if subset not in SUBSETS:
        raise refuse(f"there is no subset {quoted(subset)}", f"Choose {', '.join(SUBSETS)}")
    wanted = SUBSETS[subset]
    if subset == "correct_match" and len(trials):
        wanted = {name: value for name, value in wanted.items() if trials[name].notna().any()}
    words = {
        ("correct", True): "correct",
        ("is_match", True): "match",
        ("is_match", False): "mirror",
    }
    label = " ".join(words[item] for item in wanted.items()) or "all"
    return trials[selection.select(trials, wanted)], f"{label} trials"


def excluded_text(exclusions: pd.DataFrame) -> str:
    """How many trials were left out before, and why."""
    counts = exclusions["reason"].value_counts(sort=False)
    parts = [f"{counted(n, 'trial')}: {reason}" for reason, n in counts.head(_MAX_REASONS).items()]
    if len(counts) > _MAX_REASONS:
        parts.append(f"{counts.iloc[_MAX_REASONS:].sum():,} more: see the exclusions table")
    return "; ".join(parts) or "none"


def some_names(names: Iterable[str]) -> str:
    """Participants, for a note."""
    ordered = sorted(names, key=natural_key)
    more = f" and {len(ordered) - _MAX_NAMES} more" if len(ordered) > _MAX_NAMES else ""
    return ", ".join(ordered[:_MAX_NAMES]) + more


def left_out_note(trials: pd.DataFrame, used: Iterable[str], why: str) -> str:
    """Names the participants who are in ``trials`` but not among those ``used``."""
    absent = set(trials["participant"].unique()) - set(used)
    return f"Left out for {why}: {some_names(absent)}." if absent else ""


def need_participants(count: int, least: int, having: str = "") -> None:
    """Stop a result that rests on too few people."""
    if count < least:
        raise NoResultError(f"This needs {least} participants{having}, and has {count}.")


def counts_of(trials: pd.DataFrame) -> Row:
    """The n of a result."""
    return {"n_participants": trials["participant"].nunique(), "n_trials": len(trials)}


def groups_of(trials: pd.DataFrame, columns: list[str]) -> Iterator[tuple[Row, pd.DataFrame]]:
    """Groups in natural order. A missing value makes a group of its own, and comes last."""
    if not columns or trials.empty:
        yield {}, trials
        return

    def order(group: tuple[tuple[Any, ...], pd.DataFrame]) -> list[Any]:
        return [
            (1, 0)
            if pd.isna(value)
            else (0, natural_key(value) if isinstance(value, str) else value)
            for value in group[0]
        ]

    for values, group in sorted(trials.groupby(columns, dropna=False, sort=False), key=order):
        yield dict(zip(columns, values, strict=True)), group


def leading(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    """With the columns that say what a row is about moved to just before ``measure``."""
    for name in names:
        table.insert(table.columns.tolist().index("measure"), name, table.pop(name))
    return table


def tabulate(
    data: Record,
    trials: pd.DataFrame,
    compute: Callable[[pd.DataFrame], Iterable[Row]],
    *,
    measure: str,
    subset: str,
    by: Sequence[By],
    weighting: str,
    columns: Sequence[str] = (),
    across: Sequence[str] = (),
) -> pd.DataFrame:
    """The rows that ``compute`` gives for each group of ``trials``, with their context.

    Setups and models are never pooled, unless they are among the factors compared ``across``.
    A row's ``also`` names a further condition on its trials.
    """
    contents = contents_of(data)
    apart = [name for name in ("model", "setup") if name in contents.key and name not in across]
    grouping = selection.column_names(contents.trials, apart, *by)
    layout = [*ESTIMATE, *columns, *CONTEXT]
    for name in set(grouping) & {*layout, *across}:
        what = f"the result cannot be split by {quoted(name)}, which it already uses"
        raise refuse(what, "Leave it out of by, or copy it to another name with .assign")
    context = {"measure": measure, "weighting": weighting, "note": ""}
    context["excluded"] = excluded_text(contents.exclusions)
    simulated = " (simulated)" if contents.is_simulated else ""
    in_subset, subset_label = choose(trials, subset)
    is_chosen = pd.Series(trials.index.isin(in_subset.index), trials.index)
    rows = []
    for key, group in groups_of(trials, grouping):
        chosen = group[is_chosen[group.index]]
        base = key | context | counts_of(chosen)
        absent = left_out_note(group, chosen["participant"].unique(), f"having no {subset_label}")
        try:
            if chosen.empty:
                raise NoResultError(f"There are no {subset_label} here.")
            results = list(compute(chosen))
        except NoResultError as reason:
            results = [{"note": str(reason)}]
        for result in results:
            also = result.pop("also", "")
            if len(chosen):
                result["note"] = f"{result.get('note', '')} {absent}".strip()
            rows.append(base | result | {"filter": f"{subset_label}{also}{simulated}"})
    table = pd.DataFrame(rows).reindex(columns=[*grouping, *layout])
    return table.replace([np.inf, -np.inf], np.nan)

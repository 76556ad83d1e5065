"""Find the trials that share a key, and the column that may tell them apart."""

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.errors import quoted
from vrbehavior.io.layout.columns import layout_lines, toml_list, toml_text
from vrbehavior.io.layout.findings import ABORTED, BOOKKEEPING, FAULT, FILE, ROW, Findings, Part


def _restarting_factor(copies: pd.DataFrame) -> str | None:
    """Find a lab's own column, such as a visit or a run, in whose levels trial numbers restart."""
    most_copies = copies.groupby(schema.KEY).size().max()
    for name in copies.columns.drop([*schema.names("trials"), *BOOKKEEPING], errors="ignore"):
        is_factor = copies[name].nunique() <= most_copies and not name.startswith(" ")
        if is_factor and not copies.duplicated([*schema.KEY, name]).any():
            return str(name)
    return None


def reject_duplicates(whole: Part, findings: Findings) -> None:
    """Mark every copy of a repeated key as invalid, since nothing says which is right."""
    trials = whole.trials
    # A trial in which the experiment was stopped may be run again.
    counts = trials[schema.KEY].notna().all(axis=1) & (trials[FAULT] != ABORTED)
    repeated = (
        trials[schema.KEY][counts].duplicated(keep=False).reindex(trials.index, fill_value=False)
    )
    if not repeated.any():
        return
    copies = trials.loc[repeated, [*schema.KEY, FILE, ROW]]
    copies = copies.assign(place=copies[FILE] + ", row " + copies[ROW].astype(schema.TEXT))
    places = copies.groupby(schema.KEY)["place"]
    other = places.shift(1).fillna(places.transform("last"))
    keys = copies[schema.KEY].to_dict("index")

    def what(trial: int) -> str:
        key = schema.describe_key(keys[trial])
        return f"this trial is logged twice: {key} is also at {other[trial]}"

    remedy = (
        "If one is a copy, remove it. If they are different trials, give each its own "
        "participant, setup, session, block or trial number"
    )
    if factor := _restarting_factor(trials[repeated]):
        choices = (f"{name} = {toml_text(factor)}" for name in ("session", "block"))
        line = layout_lines("columns", *choices)
        remedy = f"The column {quoted(factor)} tells the copies apart. {line}, whichever it is"
    is_numbered_table = "trial" in whole.columns and not whole.has_traces
    if is_numbered_table and copies.duplicated([*schema.KEY, FILE]).any():
        line = layout_lines("columns", f"ignore = {toml_list([whole.columns['trial']])}")
        remedy += f". Or the order of the rows can number the trials. {line}"
    later = repeated & trials[repeated].duplicated(schema.KEY).reindex(
        trials.index, fill_value=False
    )
    # A later copy's problem names the first copy too, which so needs no problem of its own.
    for rows, noted in ((repeated & ~later, Findings()), (later, findings)):
        whole.reject(noted, rows.to_numpy(), what, remedy, whole.columns.get("trial"), "repeated")

"""Merge the trials of all sources into one sorted table, with the participants sheet's columns."""

from pathlib import Path

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema
from vrbehavior.data.order import with_order_shown
from vrbehavior.data.record import Contents, stacked_exclusions
from vrbehavior.data.traces import Traces
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.layout.columns import Layout, is_called
from vrbehavior.io.layout.findings import (
    BOOKKEEPING,
    FAULT,
    LOGGED_RT,
    SIGNED,
    Findings,
    Part,
    combined,
)
from vrbehavior.io.merging import identity, labels
from vrbehavior.io.merging.duplicates import reject_duplicates
from vrbehavior.io.merging.participants import with_participants
from vrbehavior.io.opening import Opened


def _valid_trials(whole: Part, findings: Findings) -> tuple[pd.DataFrame, Traces]:
    """List the invalid trials as exclusions, and return the others, sorted, with their traces."""
    trials, valid = with_order_shown(whole.trials), whole.trials[FAULT].isna()
    findings.exclude(trials[~valid], trials[FAULT][~valid])
    order = np.flatnonzero(valid)[natural_order(trials.loc[valid, schema.KEY], schema.KEY)]
    if SIGNED in trials and (trials[SIGNED] < 0).any():  # only then is the sign worth a column
        signed = trials.get("signed_disparity_deg", trials[SIGNED]).fillna(trials[SIGNED])
        trials = trials.assign(signed_disparity_deg=signed)
    trials = trials.drop(columns=[*BOOKKEEPING, SIGNED, LOGGED_RT], errors="ignore")
    trials = schema.conform(trials.take(order), "trials")
    # A file in which nothing was lost and nothing jumped has no columns to count that in.
    for name in trials.columns.intersection(schema.names("trials", ("tracking",))):
        if schema.type_of(trials[name]) == "integer":
            trials[name] = trials[name].mask(trials[name].isna() & trials["has_trace"], 0)
    return trials, whole.traces.take(order)


def _check_ignore_was_used(layout: Layout, findings: Findings) -> None:
    for stated in layout.section("columns").get("ignore", ()):
        if not any(is_called(column, stated) for column in findings.ignored):
            what = f"no file has the column {quoted(stated)}, which the layout file ignores"
            raise refuse(what, "Correct its name in the line ignore = [...], or remove it there")


def merge(
    opened: Opened, sheet: Path | None, name_pattern: str | None, layout: Layout, findings: Findings
) -> Contents:
    """Return the valid trials of all sources, with their exclusions, settings and warnings."""
    labels.unify_column_names(opened.logs + opened.saved)
    whole = combined(opened.logs + opened.saved)
    # One saved folder was settled when it was first read.
    if opened.logs or len(opened.saved) > 1:
        labels.unify_levels(whole.trials, findings)
        identity.settle_similar_names(whole.trials, layout, findings)
        identity.settle_groups(whole, layout, name_pattern)
    if opened.logs:
        _check_ignore_was_used(layout, findings)
    reject_duplicates(whole, findings)
    trials, traces = _valid_trials(whole, findings)
    labels.warn_of_uneven_columns(trials, findings)
    logged, hashes = trials.columns, opened.hashes
    if sheet is not None and len(trials):
        trials, sheet_hash = with_participants(trials, sheet, layout, findings)
        identity.check_groups_of_sheet(trials, trials.columns.difference(logged), layout)
        hashes = hashes | sheet_hash

    earlier = opened.earlier
    reasons = [reason for c in earlier for reason in c.settings.get("reading_exclusions", ())]
    reasons += [reason for table in findings.exclusions for reason in table["reason"]]
    from_sheets = [name for c in earlier for name in c.settings.get("participant_columns", ())]
    stated = {
        "participant_columns": sorted({*from_sheets, *trials.columns.difference(logged)}),
        "name_pattern": name_pattern if opened.logs else None,
        "layout": layout.stated,
        "reading_exclusions": list(dict.fromkeys(reasons)),
    }
    saved = {} if opened.logs else earlier[0].settings
    kept = {name: value for name, value in saved.items() if name not in ("detector", "detection")}
    exclusions = stacked_exclusions([*(c.exclusions for c in earlier), *findings.exclusions])
    said = [*(warning for c in earlier for warning in c.warnings), *findings.notices()]
    return Contents(
        trials,
        traces,
        exclusions=exclusions.drop_duplicates(ignore_index=True),
        settings=kept | {name: value for name, value in stated.items() if value},
        sources=hashes,
        warnings=tuple(dict.fromkeys(said)),
    )

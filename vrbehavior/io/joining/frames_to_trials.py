"""Join frame logs to the trial-level files that were given with them."""

import numpy as np
import pandas as pd

from vrbehavior.data import schema, unknown
from vrbehavior.errors import counted, refuse
from vrbehavior.io.layout.findings import (
    BOOKKEEPING,
    FAULT,
    FILE,
    ROW,
    START,
    Findings,
    Part,
    combined,
)


def _shared_key(frames: Part, table: Part) -> list[str]:
    shared = {"trial", *(frames.columns.keys() & table.columns.keys())}
    if frames.trials["participant"].isin(table.trials["participant"]).all():
        shared.add("participant")  # even with no such column, if the files are named after them
    return [name for name in schema.KEY if name in shared]


def _check_one_to_one(part: Part, key: list[str]) -> None:
    repeats = part.trials[part.trials.duplicated(key)]
    if len(repeats):
        first = repeats.iloc[0]
        raise refuse(
            f"frames cannot be joined to trials, as {schema.describe_key(first[key])} occurs twice",
            f"Give both files the columns that tell trials apart: {', '.join(schema.KEY)}",
            file=first[FILE],
            row=int(first[ROW]),
        )


def _copy_from_frames(table: Part, from_frames: pd.DataFrame, findings: Findings) -> None:
    for name in from_frames.columns.drop([*schema.KEY, *BOOKKEEPING, "has_trace"], errors="ignore"):
        theirs = from_frames[name]
        if name not in table.trials:
            table.trials[name] = theirs
        elif name in schema.names("trials"):
            own = table.trials[name]
            differs = ~np.isclose(own, theirs) if own.dtype == float else own != theirs
            wrong = (own.notna() & theirs.notna() & differs).to_numpy(bool, na_value=False)
            what = f"this trial's {name} differs from the frame log's"
            table.reject(findings, wrong, what, "Correct it in one of the two files")
            table.trials[name] = own.fillna(theirs)
    for name in (FAULT, START):
        table.trials[name] = table.trials[name].fillna(from_frames[name])


def joined(frame_logs: list[Part], tables: list[Part], findings: Findings) -> list[Part]:
    """Join the files into one part if they describe the same trials, or else return them."""
    frames, table = combined(frame_logs), combined(tables)
    key = _shared_key(frames, table)
    if "rt" in frames.columns and not ("participant" in key and "trial" in table.columns):
        return [*frame_logs, *tables]  # whole logs, with nothing to say that they share trials
    if "trial" not in table.columns:
        what = "this table has no trial column, so its rows cannot be matched with the frame log"
        raise refuse(what, "Add a column with the frame log's trial numbers", file=table.file)
    has_row = schema.positions_in(table.trials.drop_duplicates(key), frames.trials, key) >= 0
    if not has_row.any():
        if "rt" in frames.columns:
            return [*frame_logs, *tables]
        what = f"this file holds frames, but none of its trials is in {table.file}"
        remedy = f"Write the same values in both files for {', '.join(key)}"
        raise refuse(what, remedy, file=frames.file)
    _check_one_to_one(frames, key)
    _check_one_to_one(table, key)
    position = schema.positions_in(frames.trials, table.trials, key)
    from_frames = frames.trials.reindex(position).reset_index(drop=True)
    for name in (frames.columns.keys() - table.columns.keys()) & set(schema.KEY):
        table.trials[name] = from_frames[name].fillna(table.trials[name])
    _copy_from_frames(table, from_frames, findings)
    setup = table.trials["setup"]
    absent = (position < 0) & setup.isin(setup[position >= 0].unique())
    if "has_trace" not in table.columns:
        unknown.mark(table.trials, np.asarray(absent, bool), unknown.NO_FRAMES)
    table.trials["has_trace"] |= np.append(frames.trials["has_trace"], False)[position]
    if not has_row.all():
        findings.exclude(frames.trials[~has_row], f"it has frames, but no row in {table.file}")
        trials = counted((~has_row).sum(), "trial")
        what = f"vrbehavior left out {trials} with frames but no row in {table.file}"
        remedy = "The exclusions table lists them. To keep them, add their rows to that table"
        findings.warn(what, remedy, frames.file)
    traces, columns = frames.traces.take(position), frames.columns | table.columns
    return [Part(table.file, table.trials, traces, columns, on_own_clock=True)]

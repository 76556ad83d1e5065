"""Open each source: a log becomes a Part, and so does a folder that we wrote ourselves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.progress import progress
from vrbehavior.data import schema, storage
from vrbehavior.data.behavior import load_contents
from vrbehavior.data.record import Contents
from vrbehavior.errors import InputError, refuse
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.choosing import PartReader
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import BOOKKEEPING, FAULT, FILE, ROW, Findings, Part


@dataclass
class Opened:
    """``logs`` have yet to be joined and repaired. ``saved`` parts come from our own folders."""

    hashes: dict[str, str]  # of each file that was opened
    logs: list[Part] = field(default_factory=list)
    saved: list[Part] = field(default_factory=list)
    earlier: list[Contents] = field(default_factory=list)  # all that each of those folders holds
    is_judged: bool = True  # whether every source came with its warnings, as a saved folder does


def _open_our_folder(folder: Path, opened: Opened, findings: Findings) -> None:
    if bids.is_shared(folder):
        from vrbehavior.io.formats.bids.reading import read_data_set

        contents, table = read_data_set(folder, findings), folder
        opened.is_judged = False
    else:
        contents, table = load_contents(folder), folder / "trials.csv"
    if contents.key != schema.KEY:
        what = "this folder holds a model's simulated results, and not the logs of participants"
        raise refuse(what, "Open it in Python with vb.load", file=folder)
    trials = contents.trials.drop(columns=schema.names("trials", ("analysed",)), errors="ignore")
    if contents.has_actions_without_samples:
        trials["has_trace"] = False
        what = (
            "this folder holds actions but not the movement in which they were found, so they "
            "cannot be detected again and are now unknown"
        )
        remedy = (
            "To keep them, run the command on this folder and no other log, or open it in Python "
            "with vb.load"
        )
        findings.warn(what, remedy, str(folder))
    place: dict[str, Any] = {FILE: str(table), ROW: np.arange(len(trials)) + 2}
    trials = trials.reindex(columns=[*trials, *BOOKKEEPING]).assign(**place)
    opened.saved.append(Part(str(folder), trials.astype({FAULT: schema.TEXT}), contents.traces, {}))
    opened.earlier.append(contents)
    opened.hashes |= contents.sources


def open_all(sources: Sequence[Path | pd.DataFrame], layout: Layout, findings: Findings) -> Opened:
    """Open every source, going on past a bad one so that all their problems are found."""
    reader = PartReader(layout, findings)
    opened = Opened(reader.opener.sources)
    with progress("Reading", len(sources)) as advance:
        for number, item in enumerate(sources, 1):
            with findings.collect_errors():
                if isinstance(item, Path) and (storage.is_saved(item) or bids.is_shared(item)):
                    _open_our_folder(item, opened, findings)
                else:
                    opened.logs.append(reader.part(item, f"table {number}"))
                    opened.is_judged = False
            advance(1)
    if opened.logs and not findings.fatal:
        with findings.collect_errors():
            reader.check_keep_was_used()
    return opened


def open_plan(file: Path) -> pd.DataFrame:
    """Return the planned trials in the table that ``design`` wrote."""
    findings = Findings()
    part = PartReader(Layout(), findings).part(file, "the plan")
    if findings.problems():
        raise InputError(findings.problems())
    if not {"participant", "trial", "is_match"} <= part.columns.keys():
        what = "this is not a plan, as it lacks one of the columns participant, trial and is_match"
        raise refuse(what, "Give --plan the folder that vrbehavior design wrote", file=file)
    if (twice := part.trials.duplicated(["participant", "trial"])).any():
        what = "this trial is planned twice for the same participant"
        row = int(part.trials[ROW][twice].iloc[0])
        raise refuse(what, "Give each trial its own number", file=file, row=row)
    return part.trials

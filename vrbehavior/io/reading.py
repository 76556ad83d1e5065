"""From files to a Study."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_order
from vrbehavior._utils.progress import progress
from vrbehavior.data import schema
from vrbehavior.data.behavior import load
from vrbehavior.data.record import Contents, contents_of, no_exclusions, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.traces import Traces
from vrbehavior.errors import DataWarning, InputError, Notice, Problem, refuse
from vrbehavior.io.assemble.plausibility import warn_of_implausible
from vrbehavior.io.finding.discovery import Found, Source, find_sources, is_ours
from vrbehavior.io.finding.text_files import why_no_log
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.choosing import PartReader
from vrbehavior.io.joining import derived_columns, frames_to_trials, labels
from vrbehavior.io.joining.duplicates import reject_duplicates
from vrbehavior.io.joining.file_names import NamePattern, add_named_factors
from vrbehavior.io.joining.participants import with_participants
from vrbehavior.io.joining.target_orientations import add_targets
from vrbehavior.io.joining.time_outs import mark_time_outs
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import BOOKKEEPING, FAULT, FILE, ROW, Findings, Part
from vrbehavior.io.repair import bridging, clocks


def _saved_part(folder: Path, reader: PartReader) -> tuple[Part, Contents]:
    if bids.is_shared(folder):
        from vrbehavior.io.formats.bids.reading import read_data_set

        contents, table = read_data_set(folder, reader.findings), folder
    else:
        contents, table = contents_of(load(folder)), folder / "trials.csv"
    if contents.key != schema.KEY:
        raise refuse("this holds an agent's results, not logs", "Open it with load", file=folder)
    trials = contents.trials.drop(columns=schema.names("trials", ("analysed",)), errors="ignore")
    if contents.has_actions_without_samples:
        trials["has_trace"] = False
        what = "its actions came with no samples, so reading it as a log leaves them unknown"
        remedy = "To keep them, give this folder alone to a command, or open it with load"
        reader.findings.warn(what, remedy, str(folder))
    place: dict[str, Any] = {FILE: str(table), ROW: np.arange(len(trials)) + 2}
    trials = (
        trials.reindex(columns=[*trials, *BOOKKEEPING]).assign(**place).astype({FAULT: schema.TEXT})
    )
    reader.findings.saved_warnings += map(Notice, contents.warnings)
    reader.opener.sources |= contents.sources
    return Part(str(folder), trials, contents.traces, {}), contents


def _join_and_complete(parts: list[Part], layout: Layout, findings: Findings) -> list[Part]:
    """Join frames to their trials, derive the missing columns, and set the clocks."""
    traced = [part for part in parts if part.has_traces]
    frame_logs = [part for part in traced if part.on_own_clock and "rt" not in part.columns]
    tables = [part for part in parts if not part.has_traces]
    frame_logs = frame_logs or [part for part in traced if part.on_own_clock]
    if frame_logs and tables:
        others = [part for part in traced if part not in frame_logs]
        parts = others + frames_to_trials.joined(frame_logs, tables, findings)
    mark_time_outs(parts, findings)
    for part in parts:
        with findings.collect_errors():
            derived_columns.check_stated_columns(
                part, layout, with_traces=part.has_traces or not traced
            )
            if part.on_own_clock:
                clocks.start_at_onset(part, findings)
                bridging.finish_frames(part, layout, findings)
            else:
                add_targets(part, layout, findings)
            derived_columns.complete(part, findings)
            clocks.check_timing(part, findings)
    return parts


def _logs_among(found: Found, layout: Layout) -> tuple[list[Path | pd.DataFrame], list[Problem]]:
    """Return the sources that hold logs, and a warning for each text file that does not."""
    texts = [item for item in found.sources if isinstance(item, Path) and item in found.optional]
    others = {path: why for path in texts if (why := why_no_log(path, layout))}
    if len(others) == len(found.sources):  # with no log at all, say what the likeliest ones lack
        notes = {path: why for path, why in others.items() if why.kind == "notes"}
        others = notes if len(notes) < len(others) else {}
    logs = [item for item in found.sources if not (isinstance(item, Path) and item in others)]
    return logs, list(others.values())


def _read_parts(found: Found, reader: PartReader) -> tuple[list[Part], list[tuple[Part, Contents]]]:
    """Read each source, into the parts of logs and those of saved folders."""
    findings, parts, saved = reader.findings, [], []
    sources, passed_over = _logs_among(found, reader.layout)
    findings.warnings += [*found.notes, *passed_over]
    with progress("Reading", len(sources)) as advance:
        for number, item in enumerate(sources, 1):
            with findings.collect_errors():
                if isinstance(item, Path) and is_ours(item):
                    saved.append(_saved_part(item, reader))
                else:
                    parts.append(reader.part(item, f"table {number}"))
            advance(1)
    return parts, saved


def _valid_trials(whole: Part, findings: Findings) -> tuple[pd.DataFrame, Traces]:
    """List the invalid trials as exclusions, and return the others, sorted, with their traces."""
    reject_duplicates(whole, findings)
    valid = whole.trials[FAULT].isna()
    findings.exclude(whole.trials[~valid], whole.trials[FAULT][~valid])
    order = np.flatnonzero(valid)[natural_order(whole.trials[valid], schema.KEY)]
    trials = derived_columns.with_signed_disparity(whole.trials.drop(columns=BOOKKEEPING))
    return schema.conform(trials.take(order), "trials"), whole.traces.take(order)


def read_with_findings(
    source: Source | Iterable[Source],
    layout: PathLike | None = None,
    participants: PathLike | None = None,
    name_pattern: str | None = None,
) -> tuple[Study | None, Findings]:
    """Read as far as possible: the valid trials, unless a problem is fatal, and all findings."""
    for name, given in {"layout": layout, "participants sheet": participants}.items():
        if not isinstance(given, str | os.PathLike | None):
            remedy = "Write it to a file, and give that file's name"
            raise refuse(f"the {name} is not a path", remedy)
    sheet = None if participants is None else Path(participants).expanduser()
    pattern = None if name_pattern is None else NamePattern(name_pattern)
    findings = Findings()
    reader = PartReader(Layout() if layout is None else Layout.from_file(Path(layout)), findings)
    parts, saved = _read_parts(find_sources(source, sheet), reader)
    if parts and not findings.fatal:
        with findings.collect_errors():
            reader.check_keep_was_used()
            add_named_factors(parts, pattern)
            labels.number_trials_by_block(parts)
            parts = _join_and_complete(parts, reader.layout, findings)
    if findings.fatal:
        return None, findings
    whole = frames_to_trials.combined(parts + [part for part, _ in saved])
    if parts:
        labels.unify_levels(whole.trials, findings)
    trials, traces = _valid_trials(whole, findings)
    bridging.fill_counts(trials)
    derived_columns.warn_of_similar_names(trials, findings)
    derived_columns.warn_of_uneven_columns(trials, findings)
    if parts or any(bids.is_shared(Path(part.file)) for part, _ in saved):  # it keeps no warnings
        warn_of_implausible(trials, traces, findings)
    logged = trials.columns
    if sheet is not None and len(trials):
        trials, digest = with_participants(trials, sheet, reader.layout, findings)
        reader.opener.sources |= digest
    earlier = [contents for _, contents in saved]
    reasons = [reason for c in earlier for reason in c.settings.get("reading_exclusions", ())]
    reasons += [reason for table in findings.exclusions for reason in table["reason"]]
    settings = dict(earlier[0].settings) if earlier and not parts else {}
    settings.pop("detector", None)
    from_sheets = [name for c in earlier for name in c.settings.get("participant_columns", ())]
    stated = {
        "participant_columns": sorted({*from_sheets, *trials.columns.difference(logged)}),
        "name_pattern": name_pattern if parts else None,
        "layout": reader.layout.stated,
        "reading_exclusions": list(dict.fromkeys(reasons)),
    }
    exclusions = [no_exclusions(), *(c.exclusions for c in earlier), *findings.exclusions]
    contents = Contents(
        trials,
        traces,
        exclusions=schema.conform(pd.concat(exclusions).drop_duplicates(), "exclusions"),
        settings=settings | {name: value for name, value in stated.items() if value},
        sources=reader.opener.sources,
        warnings=findings.notices(),
    )
    return record_of(Study, contents), findings


def read(
    source: Source | Iterable[Source],
    *,
    layout: PathLike | None = None,
    participants: PathLike | None = None,
    name_pattern: str | None = None,
    skip_invalid: bool = False,
) -> Study:
    """Read logs into a ``Study``, with its trials sorted by participant, setup, session and trial.

    Parameters
    ----------
    source
        A file, a folder, a DataFrame, or a list of them: Quest trial logs, frame logs, UXF
        sessions, trial tables, saved folders, or data sets that ``share`` wrote.
    layout
        A TOML file that names the columns and units, where they are not the usual ones.
    participants
        A CSV or Excel sheet with a row for each participant. Its columns, such as ``group``, are
        added to the trials.
    name_pattern
        Factors from the files' names, as in ``"{participant}_{group}_{visit}.csv"``.
    skip_invalid
        Go on past invalid trials, and list them under ``Study.exclusions``.

    Raises
    ------
    InputError
        With the file, row, column and remedy of every problem.
    """
    study, findings = read_with_findings(source, layout, participants, name_pattern)
    if study is None or (
        findings.invalid and (not skip_invalid or contents_of(study).trials.empty)
    ):
        raise InputError(findings.problems())
    for message in study.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    if findings.invalid:
        message = f"Invalid trials or rows left out: {len(study.exclusions):,}. See the exclusions."
        warnings.warn(f"{message}\n{InputError(findings.problems())}", DataWarning, stacklevel=2)
    return study

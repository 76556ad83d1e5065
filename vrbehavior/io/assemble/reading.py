"""From files to a Study."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key, natural_order
from vrbehavior._utils.progress import progress
from vrbehavior.data import schema, storage
from vrbehavior.data.behavior import load
from vrbehavior.data.record import Contents, contents_of, no_exclusions, record_of
from vrbehavior.data.study import Study
from vrbehavior.errors import DataWarning, InputError, Notice, refuse
from vrbehavior.io.assemble import clocks, derived_columns, joining
from vrbehavior.io.assemble.file_names import NamePattern, add_named_factors
from vrbehavior.io.assemble.participants import with_participants
from vrbehavior.io.assemble.parts import PartReader
from vrbehavior.io.formats import uxf
from vrbehavior.io.layout.columns import TRACE_KINDS, Layout
from vrbehavior.io.layout.findings import BOOKKEEPING, FAULT, FILE, ROW, Findings, Part

Source = PathLike | pd.DataFrame
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".gz")


def _is_saved(path: Path) -> bool:
    return (path / storage.MANIFEST).is_file()


def _files_in(folder: Path) -> list[Path]:
    """The tables in a folder and below it. Of a UXF experiment, only the sessions' results."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in TABLE_SUFFIXES
        and path.is_file()
        and not any(name.startswith((".", "~$")) for name in path.relative_to(folder).parts)
    ]
    sessions = {path.parent for path in files if uxf.is_results_file(path)}
    for path in files if sessions else ():
        if uxf.is_tracker_file(path) and not sessions & set(path.parents):
            what = "this UXF tracker's session has no trial_results.csv, as after a crash"
            raise refuse(what, "Move that session's folder out of the experiment", file=path)
    saved = {path.parent for path in files if _is_saved(path.parent)}
    found = saved | {
        path
        for path in files
        if uxf.is_results_file(path) or not (path.parent in saved or sessions & set(path.parents))
    }
    if not found:
        what = f"this folder holds no file that ends in {', '.join(TABLE_SUFFIXES)}"
        raise refuse(what, "Give the folder of the logs, or name the files", file=folder)
    return sorted(found, key=lambda path: natural_key(str(path)))


def expand(source: Source | Iterable[Source]) -> list[Path | pd.DataFrame]:
    """Every file, saved folder and DataFrame that a read takes in."""
    kinds = (str, os.PathLike, pd.DataFrame)
    is_one = isinstance(source, kinds) or not isinstance(source, Iterable)
    given: list[Any] = [source] if is_one else list(cast("Iterable[Source]", source))
    if not all(isinstance(item, kinds) for item in given):
        raise refuse("this is not something to read", "Give a path, a DataFrame, or a list of them")
    if not given:
        raise refuse("no log was given", "Name a file or a folder")
    sources: list[Path | pd.DataFrame] = []
    for item in given:
        if isinstance(item, pd.DataFrame):
            sources.append(item)
        else:
            path = Path(item).expanduser()
            sources += _files_in(path) if path.is_dir() and not _is_saved(path) else [path]
    return sources


def _apart_from(
    sheet: Path | None, sources: list[Path | pd.DataFrame]
) -> list[Path | pd.DataFrame]:
    """A participants sheet often lies among the logs."""
    logs = [
        s for s in sources if not (sheet and isinstance(s, Path) and s.resolve() == sheet.resolve())
    ]
    if not logs:
        raise refuse("this is the only table that was given", "Also name the logs", file=sheet)
    return logs


def input_files(paths: list[Path]) -> list[Path]:
    """Every file that reading these may open: of a saved folder or a UXF session, all in it."""
    files = []
    for path in (source for source in expand(paths) if isinstance(source, Path)):
        folder = path if path.is_dir() else path.parent if uxf.is_results_file(path) else None
        files += (
            [path]
            if folder is None
            else [file for file in folder.rglob("*") if file.suffix != ".html"]
        )
    return files


def _saved_part(folder: Path, reader: PartReader) -> tuple[Part, Contents]:
    contents = contents_of(load(folder))
    if contents.key != schema.KEY:
        raise refuse("this holds an agent's results, not logs", "Open it with load", file=folder)
    trials = contents.trials.drop(columns=schema.names("trials", ("analysed",)), errors="ignore")
    place: dict[str, Any] = {FILE: str(folder / "trials.csv"), ROW: np.arange(len(trials)) + 2}
    trials = (
        trials.reindex(columns=[*trials, *BOOKKEEPING]).assign(**place).astype({FAULT: schema.TEXT})
    )
    reader.findings.exclusions.append(contents.exclusions)
    reader.findings.warnings += map(Notice, contents.warnings)
    reader.opener.sources |= contents.sources
    return Part(str(folder), trials, contents.traces, {}), contents


def _finished(parts: list[Part], layout: Layout, findings: Findings) -> list[Part]:
    """Join frames to their trials, and then do what needs both."""
    traced = [part for part in parts if part.columns.keys() & set(TRACE_KINDS)]
    frame_logs = [part for part in traced if part.on_own_clock and "rt" not in part.columns]
    tables = [part for part in parts if not any(part is other for other in traced)]
    frame_logs = frame_logs or [part for part in traced if part.on_own_clock]
    if frame_logs and tables:
        others = [part for part in traced if not any(part is log for log in frame_logs)]
        parts = others + joining.joined(frame_logs, tables, findings)
    for part in parts:
        with findings.going_on():
            has_traces = bool(part.columns.keys() & set(TRACE_KINDS))
            derived_columns.check_stated_columns(part, layout, with_traces=has_traces or not traced)
            derived_columns.complete(part, findings)
            if part.on_own_clock:
                clocks.start_at_onset(part, findings)
            clocks.check_timing(part, findings)
    return parts


def _reject_duplicates(whole: Part, findings: Findings) -> None:
    """Every copy is invalid, since nothing says which is right."""
    trials = whole.trials
    repeated = trials.duplicated(schema.KEY, keep=False) & trials[schema.KEY].notna().all(axis=1)
    if not repeated.any():
        return
    copies = trials.loc[repeated, [*schema.KEY, FILE, ROW]]
    places = (copies[FILE] + ", row " + copies[ROW].astype(schema.TEXT)).groupby(
        [copies[k] for k in schema.KEY]
    )
    other = places.shift(1).fillna(places.transform("last"))
    keys = copies[schema.KEY].to_dict("index")

    def what(trial: int) -> str:
        return f"the duplicate key {schema.describe_key(keys[trial])} is also at {other[trial]}"

    remedy = "Remove one copy, or give each trial its own participant, setup, session or trial"
    whole.reject(findings, repeated.to_numpy(), what, remedy, whole.columns.get("trial"))


def survey(
    source: Source | Iterable[Source],
    layout: PathLike | None = None,
    participants: PathLike | None = None,
    name_pattern: str | None = None,
) -> tuple[Study | None, Findings]:
    """Read as far as possible: the valid trials, unless a problem is fatal, and all findings."""
    for name, given in {"layout": layout, "participants sheet": participants}.items():
        if not isinstance(given, str | os.PathLike | None):
            raise refuse(
                f"the {name} is not a path", "Write it to a file, and give that file's name"
            )
    sheet = None if participants is None else Path(participants).expanduser()
    pattern = None if name_pattern is None else NamePattern(name_pattern)
    findings = Findings()
    reader = PartReader(Layout() if layout is None else Layout.from_file(Path(layout)), findings)
    sources, parts, saved = _apart_from(sheet, expand(source)), [], []
    with progress("Reading", len(sources)) as advance:
        for number, item in enumerate(sources, 1):
            with findings.going_on():
                if isinstance(item, Path) and _is_saved(item):
                    saved.append(_saved_part(item, reader))
                else:
                    parts.append(reader.part(item, f"table {number}"))
            advance(1)
    if parts and not findings.fatal:
        with findings.going_on():
            reader.check_keep_was_used()
            add_named_factors(parts, pattern)
            parts = _finished(parts, reader.layout, findings)
    findings.warnings = list(dict.fromkeys(findings.warnings))
    if findings.fatal:
        return None, findings
    whole = joining.combined(parts + [part for part, _ in saved])
    _reject_duplicates(whole, findings)
    valid = whole.trials[FAULT].isna()
    findings.exclude(whole.trials[~valid], whole.trials[FAULT][~valid])
    order = np.flatnonzero(valid)[natural_order(whole.trials[valid], schema.KEY)]
    trials = schema.conform(whole.trials.drop(columns=BOOKKEEPING).take(order), "trials")
    derived_columns.warn_of_near_twins(trials, findings)
    derived_columns.warn_of_uneven_columns(trials, findings)
    if sheet is not None and len(trials):
        stated = reader.layout.columns.get("participant")
        trials, digest = with_participants(trials, sheet, stated, findings)
        reader.opener.sources |= digest
    settings = dict(saved[0][1].settings) if saved and not parts else {}
    settings |= {"name_pattern": name_pattern} if name_pattern and parts else {}
    settings.pop("detector", None)
    if reader.layout.stated:
        settings["layout"] = reader.layout.stated
    exclusions = pd.concat([no_exclusions(), *findings.exclusions])
    contents = Contents(
        trials,
        whole.traces.take(order),
        exclusions=schema.conform(exclusions, "exclusions").drop_duplicates(ignore_index=True),
        settings=settings,
        sources=reader.opener.sources,
        warnings=tuple(dict.fromkeys(findings.warnings)),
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
        sessions, trial tables, or saved folders.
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
    study, findings = survey(source, layout, participants, name_pattern)
    if study is None or (
        findings.invalid and (not skip_invalid or contents_of(study).trials.empty)
    ):
        raise InputError(findings.problems())
    for message in study.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    if findings.invalid:
        message = f"Invalid trials or rows left out: {len(study.exclusions):,}. See the exclusions."
        warnings.warn(message, DataWarning, stacklevel=2)
    return study

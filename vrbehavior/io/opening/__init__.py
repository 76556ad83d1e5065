"""Open each source: a log becomes a Part, and so does a folder that we wrote ourselves."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import sha256_of
from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.progress import progress
from vrbehavior.data import schema, storage
from vrbehavior.data.behavior import load_contents
from vrbehavior.data.record import Contents
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.io.finding.folders import UNLIKELY_SUFFIXES, Found, suffix_of
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.bids import names as bids_names
from vrbehavior.io.formats.choosing import PartReader
from vrbehavior.io.formats.keys_in_names import has_keys
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import BOOKKEEPING, FAULT, FILE, ROW, Findings, Part
from vrbehavior.io.opening import side_files
from vrbehavior.io.opening.candidates import Candidate
from vrbehavior.io.opening.copies import copies


@dataclass
class Opened:
    """``logs`` have yet to be joined and repaired. ``saved`` parts come from our own folders."""

    hashes: dict[str, str]  # of each file that was opened
    logs: list[Part] = field(default_factory=list)
    saved: list[Part] = field(default_factory=list)
    earlier: list[Contents] = field(default_factory=list)  # all that each of those folders holds
    is_judged: bool = True  # whether every source came with its warnings, as a saved folder does
    lookalikes: set[str] = field(default_factory=set)  # opened only for being like a log

    def explained(self, problem: Problem) -> Problem:
        """Add to a problem why its file was opened, if that may not be a log at all."""
        if problem.file not in self.lookalikes:
            return problem
        more = (
            "It was opened because its name, header or rows are like a log's. If it is none, move "
            "it out of the folder"
        )
        return replace(problem, remedy=f"{problem.remedy}. {more}")


def _open_our_folder(folder: Path, opened: Opened, findings: Findings) -> None:
    if bids.is_shared(folder):
        from vrbehavior.io.formats.bids.reading import read_data_set

        contents, table = read_data_set(folder, findings), folder
        opened.is_judged = False
    else:
        contents, table = load_contents(folder), folder / "trials.csv"
        files = (folder / name for name in storage.FILES)
        opened.hashes |= {str(file): sha256_of(file) for file in files if file.is_file()}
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


def _look_at(file: Candidate, reader: PartReader) -> None:
    if not (bids_names.is_motion(file.path) or file.path.is_dir()):
        try:
            file.look_at(reader.opener.sheet(file.path), reader.layout)
        except InputError as error:
            if error.problems[0].kind == "too_large":
                raise
            file.error = error


def _look_at_all(
    found: Found, reader: PartReader, parts: dict[Path, list[Part]], *, has_pattern: bool
) -> list[Candidate]:
    """Open each file once. A frame log is read there and then, as its text takes much memory."""
    paths = dict.fromkeys(p for p in found.sources if isinstance(p, Path) and p not in found.ours)
    files = [Candidate(p, found.folder_of.get(p), has_pattern or has_keys(p)) for p in paths]
    unlikely = {f for f in files if f.folder and suffix_of(f.path) in UNLIKELY_SUFFIXES}
    with_logs = set()
    with progress("Reading", len(files)) as advance:
        for file in sorted(files, key=unlikely.__contains__):
            if file not in unlikely or file.folder not in with_logs:
                _look_at(file, reader)
            is_log = side_files.holds_trials(file, reader.layout)
            with_logs |= {file.folder} if file.measures and file not in unlikely else set()
            if is_log and "frames" in file.measures:
                parts[file.path] = []
                with reader.findings.collect_errors():
                    parts[file.path].append(reader.part(file.path, file.sheet))
                file.sheet = None
            elif not is_log and (not file.measures or (file.is_bare_recording and len(files) > 1)):
                file.sheet = None
                reader.opener.forget(file.path)
            advance(1)
    return files


def _logs_among(files: list[Candidate], found: Found, reader: PartReader) -> list[Candidate]:
    """Return the files to read, and list the others in the receipt."""
    with_saves = [folder for path, folder in found.folder_of.items() if path in found.ours]
    reasons = side_files.side_files(files, reader.layout, with_saves)
    reasons |= copies([file for file in files if file not in reasons])
    logs = [file for file in files if file not in reasons]
    forms = {log.form_of_name for log in logs}
    for file, why in reasons.items():
        reader.opener.forget(file.path)
        reader.findings.pass_over(file.path, why)
        if why == side_files.EMPTY and (file.columns or file.form_of_name in forms):
            what = "this log was passed over, as it holds no trials"
            remedy = "If that session did take place, find its complete log"
            reader.findings.warn(what, remedy, str(file.path))
    return logs


def _list_the_rest(found: Found, opened: Opened, findings: Findings) -> None:
    """List what was passed over by its name, but for the sidecars and recordings that logs used."""
    files = {*opened.hashes, *(note.file for note in findings.notes)}
    listed = {Path(file).absolute() for file in files}
    for path in sorted(found.passed_over, key=lambda path: natural_key(str(path))):
        if path.absolute() not in listed:
            findings.pass_over(path, found.passed_over[path])


def open_all(found: Found, layout: Layout, findings: Findings, *, has_pattern: bool) -> Opened:
    """Open every source, going on past a bad one so that all their problems are found."""
    reader, parts = PartReader(layout, findings), dict[Path, list[Part]]()
    opened = Opened(reader.opener.sources)
    logs: dict[Path, Candidate] = {}
    with findings.collect_errors():
        files = _look_at_all(found, reader, parts, has_pattern=has_pattern)
        logs = {file.path: file for file in _logs_among(files, found, reader)}
    opened.lookalikes = {str(path) for path, file in logs.items() if file.is_lookalike}
    with progress("Reading trials", len(found.sources)) as advance:
        for number, item in enumerate(found.sources, 1):
            with findings.collect_errors():
                if isinstance(item, pd.DataFrame):
                    opened.logs.append(reader.part_of_frame(item, f"table {number}"))
                elif item in found.ours:
                    _open_our_folder(item, opened, findings)
                elif item in parts:
                    opened.logs += parts.pop(item)
                elif item in logs:
                    opened.logs.append(reader.part(item, logs[item].sheet))
                    logs[item].sheet = None
            advance(1)
    _list_the_rest(found, opened, findings)
    if opened.logs and not findings.fatal:
        opened.is_judged = False
        with findings.collect_errors():
            reader.check_keep_was_used()
    return opened


def open_plan(file: Path) -> pd.DataFrame:
    """Return the planned trials in the table that ``design`` wrote."""
    findings = Findings()
    part = PartReader(Layout(), findings).part(file)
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

"""Tell a folder's logs from the side files that programs save with them.

The rule: a file is a log if it holds response times, answers or rotation, or if it is like a file
that does, in its name, its header or its rows. So a damaged log is still opened, and stops the run.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from vrbehavior.errors import refuse
from vrbehavior.io.finding.folders import SPREADSHEET_SUFFIXES, TABLE_SUFFIXES, suffix_of
from vrbehavior.io.formats import uxf
from vrbehavior.io.formats.bids import names as bids_names
from vrbehavior.io.formats.trial_table import ANSWER, STIMULUS, TRUE_OR_FALSE
from vrbehavior.io.layout.columns import TRACE_KINDS, USUAL_NAMES, Layout
from vrbehavior.io.opening.candidates import Candidate, words_of
from vrbehavior.io.sheets.sheet import plain

EMPTY = "empty, or only a header"
_UNLIKE = "no response times, answers or rotation, and unlike the logs in name and columns"
_SUMMARY = "a summary or a list of participants, and no table of single trials"
_OTHER_TASK = "BIDS files of another task or run, or with no response times, answers or motion"
_MANY = 4  # times as many rows for each trial
_NARROWEST_ROW = 3  # cells, below which any two tables look alike


def holds_trials(file: Candidate, layout: Layout) -> bool:
    """Whether a file is a log whatever lies beside it."""
    if file.folder is None or (uxf.is_results_file(file.path) and not file.is_empty):
        return True
    if file.path.is_dir():  # a UXF session with only its trackers
        return True
    if file.is_summary or bids_names.Name.of_data(file.path):
        return False
    if "names" in layout.stated:  # any file of the right width gets those columns
        fits = file.sheet and len(file.sheet.rows) > len(file.sheet.damaged)
        return bool(file.measures and fits and not file.has_header)
    if "frames" in file.measures:
        is_asked_for = file.has_keys_in_name or layout.columns.keys() & set(TRACE_KINDS)
        return bool(is_asked_for) or not file.is_bare_recording
    # A layout's rt = "time" does not make a log of every file with a column of that name.
    stated = layout.columns.keys() - {"time", "start_time"}
    fits_layout = 2 * len(stated & file.columns.keys()) >= len(stated)
    if "rt" in file.measures:
        return fits_layout or plain(file.columns["rt"]) in USUAL_NAMES["rt"]
    # With no names they may be the key to a list of stimuli, and with no stimuli a quiz.
    is_of_task = "participant" in file.columns and bool(file.columns.keys() & STIMULUS)
    return "answers" in file.measures and is_of_task


def _differ_by_a_cell(shape: str, other: str) -> bool:
    short, long = sorted([shape, other], key=len)
    return short == long or any(long[:n] + long[n + 1 :] == short for n in range(len(long)))


def _is_like(file: Candidate, log: Candidate) -> bool:
    """Whether a file has most of a log's header or, with other names or none, rows like its."""
    same_suffix = suffix_of(file.path) == suffix_of(log.path)
    if file.lines is None:  # nothing shows that it is a side file
        return same_suffix or (suffix_of(file.path) in TABLE_SUFFIXES and not file.is_other_format)
    names = [words for words in map(words_of, log.header) if words]
    lines = map(words_of, file.lines)
    n_shared = max((sum(name <= line for name in names) for line in lines), default=0)
    if file.is_summary:
        return n_shared == len(names) > 0 and len(file.header) == len(log.header)
    if "time" in file.columns and file.rows_a_trial > _MANY * log.rows_a_trial > 0:
        return False  # such as gaze or the mouse, with the trial's columns on each row
    if n_shared > len(names) / 2 and (file.shapes or same_suffix):
        return True
    if not (same_suffix and file.shapes and log.shapes):
        return False
    ((shape, n_lines),) = file.shapes.most_common(1)
    if len(shape) < _NARROWEST_ROW or 2 * n_lines < len(file.lines):
        return False
    if file.has_header:
        return shape in log.shapes
    return any(_differ_by_a_cell(shape, other) for other in log.shapes)


def _describes_frames(file: Candidate, logs: Collection[Candidate]) -> bool:
    """Whether a table may give the trials of frame logs something that no log has."""
    if file.is_summary or not any("frames" in log.measures for log in logs):
        return False
    lacking = {*STIMULUS, *ANSWER, "rt"}.difference(*(log.columns for log in logs))
    if len(lacking & set(TRUE_OR_FALSE)) == 1:  # any two give the third
        lacking -= set(TRUE_OR_FALSE)
    if {"target", "movable"}.isdisjoint(lacking):
        lacking -= {"disparity"}
    return bool(lacking & file.columns.keys()) or (file.rows_a_trial == 1 and "rt" in lacking)


def _bids_logs(files: Sequence[Candidate], layout: Layout) -> list[Candidate]:
    """Choose among events and beh files by their task: each is read for everyone, or for no one."""
    series, kept = defaultdict(list), layout.kept_cells
    for file in files:
        name = bids_names.Name.of_data(file.path)
        if name and all(name.entities[k].lower() in kept[k] for k in name.entities.keys() & kept):
            series[name.entities["task"], name.suffix].append(file)

    def has_data(file: Candidate) -> bool:
        has_motion = bids_names.is_motion(file.path) or bids_names.recordings_of(file.path)
        return bool(file.measures or has_motion or (file.error and not file.is_empty))

    read = {kind: own for kind, own in series.items() if any(map(has_data, own))}
    of_rotation = set(STIMULUS) - {"target"}  # many tasks have a target
    tasks = {task for (task, _), own in read.items() for f in own if of_rotation & f.columns.keys()}
    return [file for (task, _), own in read.items() if task in tasks or not tasks for file in own]


def _likeliest(files: Sequence[Candidate]) -> list[Candidate]:
    """Choose what to open in a folder with no plain log, so as to say what it lacks."""
    filled = [file for file in files if not file.is_empty]
    longest = sorted(filled, key=lambda file: (file.shapes.total(), file.error is not None))[-1:]
    return (
        [file for file in filled if file.measures and not file.is_summary]
        or [file for file in filled if file.measures]
        or [file for file in filled if file.is_other_format]
        or longest
        or list(files)
    )


def _has_only_other_screens(file: Candidate, logs: Collection[Candidate]) -> bool:
    """Whether jsPsych or lab.js timed only such screens here as are no trials in the other logs."""
    if not (file.folder and file.screens) or file.has_task:
        return False
    of_trials = set[str]().union(*(log.screens for log in logs if log.has_task))
    if file.screens & of_trials:
        what = "this file has screens like the other logs' trials, but no stimuli or answers"
        remedy = "If the session ended before its first trial, move the file out of the folder. "
        raise refuse(what, remedy + "Otherwise, name its columns as in the others", file=file.path)
    return bool(of_trials)


def _is_named_alike(file: Candidate, forms: set[str], logs: Collection[Candidate]) -> bool:
    """Whether a file is named as the logs are, or is one of them that a spreadsheet saved anew."""
    if suffix_of(file.path) in SPREADSHEET_SUFFIXES:
        stems = {Path(form).with_suffix("") for form in forms}
        is_copy = any(log.path.stem == file.path.stem for log in logs)
        return Path(file.form_of_name).with_suffix("") in stems and not is_copy
    return file.form_of_name in forms and not bids_names.Name.of_data(file.path)


def _why_no_log(file: Candidate, logs: Collection[Candidate]) -> str | None:
    """Say why a file is a side file, or return None if it is like one of the logs."""
    if bids_names.Name.of_data(file.path):
        return _OTHER_TASK
    if any(_is_like(file, log) for log in logs) or _describes_frames(file, logs):
        return None
    if file.is_bare_recording:
        return "movement with nothing to say whose it is, or in which trial"
    if file.is_other_format or file.lines is None:
        return "in a format that vrbehavior cannot read"
    return _SUMMARY if file.is_summary and "participant" in file.columns else _UNLIKE


def side_files(
    files: Sequence[Candidate], layout: Layout, with_saves: Collection[Path]
) -> dict[Candidate, str]:
    """Return the files that are no logs, each with the reason, and mark those that look like one.

    Every folder must give a log, but for those ``with_saves`` of our own in them.
    """
    logs = {*(file for file in files if holds_trials(file, layout)), *_bids_logs(files, layout)}
    forced = set()
    for folder in {file.folder for file in files} - {*with_saves, *(log.folder for log in logs)}:
        forced |= set(_likeliest([file for file in files if file.folder == folder]))
    logs |= forced
    forms = {log.form_of_name for log in logs}
    # One log stands for all those with its header.
    kinds = {(*log.header, suffix_of(log.path)): log for log in files if log in logs}.values()
    reasons = {}
    for file in (file for file in files if file.folder and file not in forced):
        if not file.measures and file.is_empty:
            is_note = file.lines and not file.columns and file.form_of_name not in forms
            reasons[file] = _UNLIKE if is_note else EMPTY
        elif _has_only_other_screens(file, logs):
            reasons[file] = "only screens that are no trials, such as instructions or a survey"
        elif file not in logs:
            if not _is_named_alike(file, forms, logs) and (why := _why_no_log(file, kinds)):
                reasons[file] = why
            file.is_lookalike = file not in reasons
    return reasons

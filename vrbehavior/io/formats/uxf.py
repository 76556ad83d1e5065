"""A session of the Unity Experiment Framework: trial_results.csv, and a tracker file a trial."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior.data import schema
from vrbehavior.data.traces import Traces
from vrbehavior.errors import InputError, Problem, quoted, refuse
from vrbehavior.io.formats.frames import PER_FRAME, read_samples
from vrbehavior.io.formats.rotation import claim_unity_columns
from vrbehavior.io.formats.trial_table import read_trials
from vrbehavior.io.layout.columns import layout_lines, named, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import FAULT, ROW, START, Findings, Part, counted_rows
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Sheet, matches, plain

RESULTS_STEM = "trial_results"
DECIMAL_MARKS = ",_"  # versions 2.0 to 2.1.3 write 1_5 for 1.5 where the locale has a comma

# UXF takes the end of a name such as Cube.001 for a suffix, and writes cube_T001.001_movement.
_TRACKER_NAME = re.compile(
    r"(?P<tracker>.+)_T(?P<trial>\d+)(?=\.)(?P<rest>\.[^.]+_[a-z]+)?(\.csv|\.csv\.gz|\.xlsx)?",
    re.IGNORECASE,
)
_TRIAL_LENGTH = ("endtimestarttime", "endtimeminusstarttime")  # as a layout's rt, without signs
_PATH_COLUMN = re.compile(r"_(relpath|filename|location_\d+)$", re.IGNORECASE)
_DETAILS = "participant_details.csv"
_SESSION_FOLDER = re.compile(r"S0*(\d+)")
_UNDERSCORED = r"^\s*(-?\d+(_\d+)?([eE][+-]?\d+)?)?\s*$"


def is_results_file(path: Path) -> bool:
    """Return whether a file is named as UXF names a session's results."""
    return path.name.lower().partition(".")[0] == RESULTS_STEM


def is_tracker_file(path: Path) -> bool:
    """Return whether a file is named as UXF names one trial's tracker."""
    return bool(_TRACKER_NAME.fullmatch(path.name))


def is_session_folder(path: Path) -> bool:
    """Return whether a path is a folder that is named as UXF names a session's."""
    return bool(_SESSION_FOLDER.fullmatch(path.name)) and path.is_dir()


def session_of(tracker: Path) -> Path | None:
    """Return the session folder of a movement tracker's file, if it lies in one."""
    folder = tracker.absolute().parent
    folder = folder.parent if folder.name.lower() == "trackers" else folder
    is_ours = is_tracker_file(tracker) and "movement" in tracker.name.lower()
    return folder if is_ours and is_session_folder(folder) else None


def is_results(fields: Fields) -> bool:
    """Return whether a sheet has the columns that UXF always writes."""
    return {"trialnum", "starttime", "endtime"} <= set(map(plain, fields.sheet.columns))


def _object_name(tracker: str) -> str:
    return tracker.lower().removesuffix("_movement").removeprefix("movement_")


def _trackers(fields: Fields, session: Path) -> tuple[dict[str, dict[int, Path]], set[str]]:
    """Return each tracker's file for each trial number, and which trackers log movement.

    Files are found by name, since stored paths go stale. The others may be saved tables.
    """
    found = sorted([*session.glob("*"), *session.glob("[Tt]rackers/*")])
    # A tracker that the results name still counts when all its files are gone.
    stored = [
        PureWindowsPath(cell.strip())
        for column, text in fields.sheet.columns.items()
        for cell in (text[:1].to_pylist() if _PATH_COLUMN.search(column) else ())
    ]
    trackers: dict[str, dict[int, Path]] = defaultdict(dict)
    of_movement = set()
    for path in [*found, *(path for path in stored if path.parent.name != "other")]:
        if (match := _TRACKER_NAME.fullmatch(path.name)) and not path.name.startswith((".", "~$")):
            files = trackers[name := _object_name(match["tracker"] + (match["rest"] or ""))]
            if "movement" in path.name.lower() or path.parent.name.lower() == "trackers":
                of_movement.add(name)
            if isinstance(path, Path) and files.setdefault(int(match["trial"]), path) != path:
                what = (
                    f"this file and {files[int(match['trial'])]} are both tracker files of the "
                    "same trial"
                )
                raise refuse(what, "Move one of them out of the session's folder", file=path)
    return trackers, of_movement


def _tracker_files(fields: Fields, session: Path) -> dict[int, Path]:
    """Return the chosen tracker's file for each trial number."""
    trackers, of_movement = _trackers(fields, session)
    stated = fields.layout.section("trace").get("tracker")
    names = [name for name in trackers if stated is not None or name in (of_movement or trackers)]
    fitting = [name for name in names if stated is None or name == _object_name(stated)]
    if len(fitting) == 1 or not names:
        for name, files in trackers.items():
            if name in fitting:
                fields.findings.note("Tracker", quoted(name), fields.sheet.file)
            for path in files.values() if name not in fitting else ():
                fields.findings.pass_over(path, "of another tracker than the movable object's")
        return trackers[fitting[0]] if fitting else {}
    what = "the session has several trackers, and it is not known which is the movable object"
    if stated is not None:
        what = f"there is no tracker {quoted(stated)} in this session"
    lines = (f"tracker = {toml_text(name)}" for name in names)
    remedy = f"{layout_lines('trace', *lines)}, whichever is the object that participants turned"
    raise refuse(what, remedy, file=session, kind="layout")


def _read_tracker(fields: Fields) -> tuple[Traces, str | None]:
    """Return one trial's trace, and the fault that makes it invalid, if there is one."""
    fields.decimal_marks = DECIMAL_MARKS
    fields.columns = {name: column for name, column in fields.columns.items() if name in PER_FRAME}
    claim_unity_columns(fields, yaw_alone=True)
    traces = read_samples(fields, np.zeros(1, np.int64))
    faults = [*fields.sheet.damaged, *fields.faults.values()]
    return traces, str(faults[0]) if faults else None


def _take_trial_length(part: Part, fields: Fields) -> None:
    """Use end minus start as the response time, if asked: a trial may outlast the answer."""
    stated = fields.layout.columns.get("rt")
    if stated is None:
        what = (
            "the response times are unknown, as no column is known to hold them, and a UXF trial "
            "may go on after the answer"
        )
        lines = (
            'rt = "..." if a column holds the time of the answer,',
            'rt = "end_time - start_time" if the answer ends each trial',
        )
        fields.findings.warn(what, layout_lines("columns", *lines), kind="layout")
    elif plain(stated) in _TRIAL_LENGTH:
        end = str(named(fields.sheet, "end_time"))
        end_s = cells.numbers(fields.sheet.columns[end], DECIMAL_MARKS).values
        rt_s = (end_s - part.trials[START].to_numpy()).round(9)
        remedy = "Correct its start_time or its end_time"
        part.reject(fields.findings, rt_s < 0, "the trial ends before it starts", remedy, end)
        part.trials["rt_s"], part.columns["rt"] = rt_s, end
        fields.findings.read_as("rt", end, part.file, "minus the trial's start, in seconds")


def _with_details(sheet: Sheet, session: Path, open_fields: Callable[[Path], Fields]) -> Sheet:
    """Add what the experimenter typed about the participant, unless the results have it too."""
    columns, taken = dict(sheet.columns), set(map(plain, sheet.columns))
    for path in sorted(session.glob(f"**/{_DETAILS}"))[:1]:
        try:
            details = open_fields(path).sheet.columns
        except InputError as error:
            if error.problems[0].kind != "empty":  # it is empty if the experimenter typed nothing
                raise
            details = {}
        for name, text in details.items():
            if len(text) and plain(name) not in taken:
                columns[name] = text.take(np.zeros(len(sheet.rows), np.int64))
    return replace(sheet, columns=columns)


def _with_decimal_points(fields: Fields) -> Sheet:
    """Where the times show that 1_5 means 1.5, respell the columns that no field reads."""
    sheet = fields.sheet
    times = (sheet.columns[str(named(sheet, name))] for name in ("start_time", "end_time"))
    if not any(matches(text, "_").any() for text in times):
        return sheet
    keys = {fields.columns.get(name) for name in (*schema.KEY, "cohort", "shape")}
    respelled = {
        name: pc.replace_substring(text, "_", ".")
        for name, text in sheet.columns.items()
        if name not in keys and (matches(text, _UNDERSCORED) | cells.is_missing(text)).all()
    }
    return replace(sheet, columns=sheet.columns | respelled)


def results_from_trackers(session: Path) -> Sheet:
    """Return a table with only the keys of a session's trials, from its trackers' names."""
    names = (_TRACKER_NAME.fullmatch(p.name) for p in session.rglob("*") if session_of(p))
    numbers = sorted({int(match["trial"]) for match in names if match})
    keys = {"ppid": session.parent.name, "session_num": _SESSION_FOLDER.sub(r"\1", session.name)}
    columns = {name: [value] * len(numbers) for name, value in keys.items()}
    columns["trial_num"] = list(map(str, numbers))
    what = f"there is no {RESULTS_STEM}.csv, so each tracker file was read as one whole trial"
    lacks = Problem(what, "Restore that file to get the answers and response times", str(session))
    text = {name: pa.chunked_array([values]) for name, values in columns.items()}
    return Sheet(str(session), text, np.array(numbers), warnings=(lacks,))


def _names_trackers(fields: Fields, files: dict[int, Path]) -> bool:
    return bool(files) or any(map(_PATH_COLUMN.search, fields.sheet.columns))


def _warn_of_absent_traces(part: Part, fields: Fields, n_without_file: int) -> None:
    rows = part.trials[ROW][~part.trials["has_trace"]].to_numpy()
    if len(rows):
        what = f"there is no tracker file for the trials in {counted_rows(rows)}"
        what += ", or only one with no frames" if len(rows) > n_without_file else ""
        remedy = "The actions there are unknown. Restore the tracker files if you have them"
        fields.warn(None, what, remedy)


def _add_traces(
    part: Part, paths: list[Path | None], open_fields: Callable[[Path], Fields], findings: Findings
) -> None:
    """Give each trial the trace in its tracker's file."""
    traces = [Traces.empty(1) for _ in paths]
    for position, tracker in enumerate(paths):
        if tracker is None:
            continue
        try:
            frames = open_fields(tracker)
            if not len(frames.sheet.rows) and not frames.sheet.damaged:  # it recorded nothing
                part.trials.loc[position, "has_trace"] = False
                continue
            traces[position], fault = _read_tracker(frames)
            part.columns = frames.columns | part.columns
        except InputError as error:
            findings.invalid += error.problems
            fault = str(error.problems[0])
        if fault:
            part.trials.loc[position, FAULT] = fault
    part.traces, part.on_own_clock = Traces.concatenate(traces), True


def read_session(fields: Fields, session: Path, open_fields: Callable[[Path], Fields]) -> Part:
    """Return a session's trials, with the rotation of one tracker."""
    fields.decimal_marks = DECIMAL_MARKS
    fields.columns = {name: c for name, c in fields.columns.items() if name not in PER_FRAME}
    fields.sheet = _with_details(fields.sheet, session, open_fields)
    if has_times := is_results(fields):
        fields.sheet = _with_decimal_points(fields)
    files = _tracker_files(fields, session)
    numbers = cells.numbers(fields.sheet.columns[str(named(fields.sheet, "trial_num"))]).values
    paths = [files.get(number) for number in numbers.tolist()]
    part = read_trials(fields, has_trace=np.array([path is not None for path in paths], bool))
    if "participant" not in fields and "session" in fields:
        # Version 1.0.0 has one identifier for both.
        part.trials["participant"] = part.trials["session"]
        part.columns["participant"] = part.columns["session"]
    _add_traces(part, paths, open_fields, fields.findings)
    if not part.has_traces and "rt" not in fields and _names_trackers(fields, files):
        # Without this it would pass for a table of trials, to be joined to the other sessions.
        stated = {name: c for name, c in fields.layout.columns.items() if name in PER_FRAME}
        part.columns |= stated or {"angle": ""}
    if has_times and "rt" not in fields:
        _take_trial_length(part, fields)
    _warn_of_absent_traces(part, fields, n_without_file=paths.count(None))
    for number in sorted(files.keys() - set(numbers.tolist())):
        fields.findings.pass_over(
            files[number], "a tracker's file whose trial is not in the results"
        )
    return part

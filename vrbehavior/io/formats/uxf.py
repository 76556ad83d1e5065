"""A session of the Unity Experiment Framework: trial_results.csv, and a tracker file a trial."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import numpy as np

from vrbehavior.data.traces import Traces
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.io.formats.frames import PER_FRAME, read_samples
from vrbehavior.io.formats.trial_table import read_trials
from vrbehavior.io.layout.columns import TRACE_KINDS, layout_lines, named, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import FAULT, ROW, START, Part, counted_rows
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import plain

RESULTS_STEM = "trial_results"
DECIMAL_MARKS = ",_"  # versions 2.0 to 2.1.3 write 1_5 for 1.5 where the locale has a comma

_TRACKER_NAME = re.compile(r"(?P<tracker>.+)_T(?P<trial>\d+)\.(csv|csv\.gz|xlsx)", re.IGNORECASE)
_PATH_COLUMN = re.compile(r"_(relpath|filename|location_\d+)$", re.IGNORECASE)


def is_results_file(path: Path) -> bool:
    """Return whether a file is named as UXF names a session's results."""
    return path.name.lower().partition(".")[0] == RESULTS_STEM


def is_tracker_file(path: Path) -> bool:
    """Return whether a file is named as UXF names one trial's tracker."""
    return bool(_TRACKER_NAME.fullmatch(path.name))


def is_results(fields: Fields) -> bool:
    """Return whether a sheet has the columns that UXF always writes."""
    return {"trialnum", "starttime", "endtime"} <= set(map(plain, fields.sheet.columns))


def _object_name(tracker: str) -> str:
    return tracker.lower().removesuffix("_movement").removeprefix("movement_")


def _tracker_files(fields: Fields, session: Path) -> dict[int, Path]:
    """Return the chosen tracker's file for each trial number, by name: stored paths go stale."""
    trackers: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in sorted([*session.glob("*"), *session.glob("[Tt]rackers/*")]):
        if (match := _TRACKER_NAME.fullmatch(path.name)) and not path.name.startswith((".", "~$")):
            files = trackers[_object_name(match["tracker"])]
            if files.setdefault(int(match["trial"]), path) != path:
                what = f"this and {files[int(match['trial'])]} are the same trial's tracker"
                raise refuse(what, "Remove one", file=path)
    # A tracker that the results name still counts when all its files are gone.
    for column, text in fields.sheet.columns.items():
        if _PATH_COLUMN.search(column):
            for stored in text[:1].to_pylist():
                if match := _TRACKER_NAME.fullmatch(PureWindowsPath(stored.strip()).name):
                    trackers.setdefault(_object_name(match["tracker"]), {})
    stated = fields.layout.section("trace").get("tracker")
    if stated is None and len(trackers) <= 1:
        return next(iter(trackers.values()), {})
    if stated is not None and (not trackers or _object_name(stated) in trackers):
        return trackers[_object_name(stated)]
    what = (
        "the session has several trackers"
        if stated is None
        else f"there is no tracker {quoted(stated)}"
    )
    lines = (f"tracker = {toml_text(name)}" for name in trackers)
    raise refuse(what, layout_lines("trace", *lines), file=session, kind="layout")


def _read_tracker(fields: Fields) -> tuple[Traces, str | None]:
    """Return one trial's trace, and the fault that makes it invalid, if there is one."""
    fields.decimal_marks = DECIMAL_MARKS
    fields.columns = {name: column for name, column in fields.columns.items() if name in PER_FRAME}
    if not fields.layout.columns.keys() & set(TRACE_KINDS) and (
        yaw := named(fields.sheet, "rot_y")
    ):
        fields.columns = {name: fields.columns[name] for name in fields.columns.keys() & {"time"}}
        fields.columns["angle"] = yaw
    traces = read_samples(fields, np.zeros(1, np.int64))
    faults = [*fields.sheet.damaged, *fields.faults.values()]
    return traces, str(faults[0]) if faults else None


def _use_trial_length_as_rt(part: Part, fields: Fields) -> None:
    end = str(named(fields.sheet, "end_time"))
    end_s = cells.numbers(fields.sheet.columns[end], DECIMAL_MARKS).values
    rt_s = (end_s - part.trials[START].to_numpy()).round(9)
    part.reject(fields.findings, rt_s < 0, "the trial ends before it starts", "Correct it", end)
    part.trials["rt_s"], part.columns["rt"] = rt_s, end
    what = "no column is known to hold the response time, so end_time minus start_time serves"
    fields.findings.warn(what, layout_lines("columns", 'rt = "..." to use another'), kind="layout")


def read_session(fields: Fields, path: Path, open_fields: Callable[[Path], Fields]) -> Part:
    """Return a session's trials, with the rotation of one tracker."""
    fields.decimal_marks = DECIMAL_MARKS
    fields.columns = {
        name: column for name, column in fields.columns.items() if name not in PER_FRAME
    }
    files = _tracker_files(fields, path.parent)
    numbers = cells.numbers(fields.sheet.columns[str(named(fields.sheet, "trial_num"))]).values
    paths = [files.get(number) for number in numbers.tolist()]
    part = read_trials(fields, has_trace=np.array([path is not None for path in paths], bool))
    if "participant" not in fields and "session" in fields:
        # Version 1.0.0 has one identifier for both.
        part.trials["participant"] = part.trials["session"]
        part.columns["participant"] = part.columns["session"]
    traces = [Traces.empty(1) for _ in paths]
    for position, tracker in enumerate(paths):
        if tracker is None:
            continue
        try:
            frames = open_fields(tracker)
            traces[position], fault = _read_tracker(frames)
            part.columns = frames.columns | part.columns
        except InputError as error:
            fields.findings.invalid += error.problems
            fault = str(error.problems[0])
        if fault:
            part.trials.loc[position, FAULT] = fault
    part.traces, part.on_own_clock = Traces.concatenate(traces), True
    if "rt" not in fields and "rt" not in fields.layout.columns:
        _use_trial_length_as_rt(part, fields)
    absent = ~part.trials["has_trace"]
    if absent.any():
        what = f"no tracker file belongs to {counted_rows(part.trials[ROW][absent].to_numpy())}"
        fields.findings.warn(what, "The actions of those trials are unknown", part.file)
    if orphans := sorted(files.keys() - set(numbers.tolist())):
        what = f"{len(orphans)} tracker files, such as {files[orphans[0]].name}, have no trial here"
        fields.findings.warn(what, "They were not read", part.file)
    return part

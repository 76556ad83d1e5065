"""Tell a folder's logs from the side files that programs save with them.

The rule: a file is a log if it holds response times, answers or rotation, or if it is like a file
that does, in its name, its header or its rows. So a damaged log is still opened, and stops the run.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from vrbehavior.io.finding.folders import TABLE_SUFFIXES, suffix_of
from vrbehavior.io.formats import uxf
from vrbehavior.io.formats.bids import names as bids_names
from vrbehavior.io.layout.columns import USUAL_NAMES, Layout
from vrbehavior.io.opening.candidates import ANSWERS, STIMULUS, Candidate, words_of
from vrbehavior.io.sheets.sheet import plain

EMPTY = "empty, or only a header"
_UNLIKE = "no response times, answers or rotation, and unlike the logs in name and columns"
_SUMMARY = "a summary or a list of participants, and no table of single trials"
_OTHER_TASK = "BIDS files of another task or run, or with no response times, answers or motion"
_NARROWEST_ROW = 3  # cells, below which any two tables look alike


def holds_trials(file: Candidate, layout: Layout) -> bool:
    """Whether a file is a log whatever lies beside it."""
    if not file.name or (uxf.is_results_file(file.path) and not file.is_empty):
        return True
    if file.is_summary or bids_names.Name.of_data(file.path):
        return False
    if "names" in layout.stated:  # any file of the right width gets those columns
        fits = file.sheet and len(file.sheet.rows) > len(file.sheet.damaged)
        return bool(file.measures and fits and not file.has_header)
    if "frames" in file.measures:
        return True
    # A layout's rt = "time" does not make a log of every file with a column of that name.
    stated = layout.columns.keys() - {"time", "start_time"}
    fits_layout = 2 * len(stated & file.columns.keys()) >= len(stated)
    if "rt" in file.measures:
        return fits_layout or plain(file.columns["rt"]) in USUAL_NAMES["rt"]
    # Without names of people, a column of answers may be the answer key of a list of stimuli.
    return "answers" in file.measures and "participant" in file.columns


def _differ_by_a_cell(shape: str, other: str) -> bool:
    short, long = sorted([shape, other], key=len)
    return short == long or any(long[:n] + long[n + 1 :] == short for n in range(len(long)))


def _is_like(file: Candidate, log: Candidate) -> bool:
    """Whether a file has most of a log's header or, with other names or none, rows like its."""
    same_suffix = suffix_of(file.path) == suffix_of(log.path)
    if file.lines is None:  # nothing shows that it is a side file
        is_named_format = file.error and file.error.problems[0].kind == "other_format"
        return same_suffix or (suffix_of(file.path) in TABLE_SUFFIXES and not is_named_format)
    names = [words for words in map(words_of, log.header) if words]
    shared = (sum(name <= line for name in names) for line in map(words_of, file.lines))
    if file.is_summary:
        return max(shared, default=0) == len(names) > 0 and len(file.header) == len(log.header)
    if max(shared, default=0) > len(names) / 2 and (file.shapes or same_suffix):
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
    lacking = {*STIMULUS, *ANSWERS, "rt"}.difference(*(log.columns for log in logs))
    return bool(lacking & file.columns.keys()) or (file.has_a_row_a_trial and "rt" in lacking)


def _bids_logs(files: Sequence[Candidate], layout: Layout) -> list[Candidate]:
    """Choose among events and beh files by their task: each is read for everyone, or for no one."""
    series = defaultdict(list)
    for file in files:
        name, kept = bids_names.Name.of_data(file.path), layout.kept_cells
        if name and all(
            name.entities[key].lower() in kept[key] for key in name.entities.keys() & kept
        ):
            series[name.entities["task"], name.suffix].append(file)
    read, rotations = set(), set()
    for kind, own in series.items():
        has_motion = any(
            bids_names.is_motion(f.path) or bids_names.recordings_of(f.path) for f in own
        )
        if has_motion or any(file.measures for file in own):
            read.add(kind)
            rotations |= {kind[0] for f in own if f.columns.keys() & (STIMULUS - {"target"})}
    return [f for kind in read if kind[0] in (rotations or kind) for f in series[kind]]


def _first_logs(files: Sequence[Candidate], layout: Layout) -> list[Candidate]:
    """Return the files that hold trials by themselves or, if none does, the likeliest."""
    logs = [file for file in files if holds_trials(file, layout)]
    logs += [file for file in _bids_logs(files, layout) if file.name]
    others = [file for file in files if not file.is_empty] if not logs else []
    logs = logs or [file for file in others if file.measures and not file.is_summary]
    logs = logs or [file for file in others if file.measures]
    logs = logs or [f for f in others if f.error and f.error.problems[0].kind == "other_format"]
    # Opening it says what it lacks, such as a layout file.
    likeliest = max(others, key=lambda f: (f.shapes.total(), f.error is not None), default=None)
    return logs or ([likeliest] if likeliest else list(files))


def side_files(files: Sequence[Candidate], layout: Layout) -> dict[Candidate, str]:
    """Return the files that are no logs, each with the reason."""
    logs = set(_first_logs(files, layout))
    if all(file.name and file.is_empty for file in logs):
        return {file: _UNLIKE for file in files if file not in logs}
    forms = {log.form_of_name for log in logs}
    kinds = {(tuple(log.header), suffix_of(log.path)): log for log in files if log in logs}
    reasons = {}
    for file in files:
        if file.name and not file.measures and file.is_empty:
            reasons[file] = EMPTY
        elif file in logs:
            continue
        elif bids_names.Name.of_data(file.path):
            reasons[file] = _OTHER_TASK
        elif not (
            file.form_of_name in forms
            or any(_is_like(file, log) for log in kinds.values())
            or _describes_frames(file, kinds.values())
        ):
            is_of_people = file.is_summary and (file.measures or "participant" in file.columns)
            reasons[file] = _SUMMARY if is_of_people else _UNLIKE
            if file.error and file.error.problems[0].kind == "other_format":
                reasons[file] = "in a format that vrbehavior cannot read"
    return reasons

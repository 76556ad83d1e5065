"""The participant, session and trial, where a program gives them in the path, or only once."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior.io.formats.bids.names import Name
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.header import REPEATED_HEADERS
from vrbehavior.io.sheets.json_records import RESULT, with_results
from vrbehavior.io.sheets.sheet import Sheet, Text, is_blank

IN_NAME = "_in_name"  # ends the name of a column that holds a part of the file's path

_PATHS = {
    "SightLab": re.compile(
        r"/\d+-\d+-\d+[-\d]*_(?P<participant>[^/]+?)_"
        r"(experiment_summary|(trial|tracking)_data_(trial_)?(?P<trial>\d+))\.\w+$"
    ),
    "JATOS": re.compile(r"/(?P<participant>study_result_\d+)/comp-result_(?P<block>\d+)/"),
}
_OF_A_RUN = ("acq", "run")  # the BIDS entities that tell apart the files of one session


def _repeated(value: str, sheet: Sheet) -> Text:
    return pa.chunked_array([pa.repeat(pa.scalar(value), len(sheet.rows))])


def screen_column(sheet: Sheet) -> str | None:
    """Return the column in which jsPsych or lab.js says what kind of screen a row is."""
    marks = {"trial_type": "time_elapsed", "sender": "ended_on"}
    return next((kind for kind in marks if sheet.columns.keys() >= {kind, marks[kind]}), None)


def has_keys(path: Path) -> bool:
    """Whether SightLab or JATOS gave a file this path."""
    return any(form.search(path.absolute().as_posix()) for form in _PATHS.values())


def with_participant_throughout(sheet: Sheet, layout: Layout) -> Sheet:
    """Give a run's one name to all its rows: lab.js and jsPsych may log it on one screen only."""
    if screen_column(sheet) is None:
        return sheet
    column = layout.find(sheet).get("participant")
    headers = dict(sheet.passed_over).get(REPEATED_HEADERS)  # JATOS writes one for each result
    if headers and (column is None or is_blank(sheet.columns[column]).any()):
        sheet = with_results(sheet, np.searchsorted(headers, sheet.rows) + 1)
    if column is None:
        return sheet
    text = cells.trimmed(sheet.columns[column])
    names = cells.as_series(text, is_blank(text))
    runs = names.groupby(np.asarray(sheet.columns.get(RESULT, np.zeros(len(names)))))
    names = names.fillna(runs.transform("first").where(runs.transform("nunique") == 1))
    filled = pa.chunked_array([names.fillna("").tolist()], pa.string())
    return replace(sheet, columns=sheet.columns | {column: filled})


def with_entities(sheet: Sheet, path: Path) -> Sheet:
    """Add a BIDS file's task, acq and run as columns, by which a layout may choose trials."""
    entities = name.entities if (name := Name.of_data(path)) else {}
    own = {key: _repeated(entities[key], sheet) for key in ("task", *_OF_A_RUN) if key in entities}
    return replace(sheet, columns=own | sheet.columns) if own else sheet


def _take(fields: Fields, name: str, text: Text, source: str) -> None:
    columns = fields.sheet.columns | {name + IN_NAME: text}
    fields.sheet, fields.columns[name] = replace(fields.sheet, columns=columns), name + IN_NAME
    fields.findings.read_as(name, "", fields.sheet.file, source)


def _take_bids_keys(fields: Fields, entities: dict[str, str]) -> None:
    keys = {"participant": "sub", "session": "ses", "setup": "task"}
    for name, key in keys.items():
        is_settled = name in fields and (name in fields.layout.columns or name == "setup")
        if key in entities and not is_settled:
            label = f"sub-{entities[key]}" if key == "sub" else entities[key]
            _take(fields, name, _repeated(label, fields.sheet), f"{key}- in the file's name")
    if run := [entities[key] for key in _OF_A_RUN if key in entities]:
        own = [fields.text("block")] if "block" in fields else []
        text = pc.binary_join_element_wise(_repeated("-".join(run), fields.sheet), *own, "-")
        source = "the run in the file's name" + (", and the file's own block" if own else "")
        _take(fields, "block", text, source)


def take_keys(fields: Fields, path: Path) -> None:
    """Give the trials the keys that a program wrote in the path, and not in a column."""
    if name := Name.of_data(path):
        _take_bids_keys(fields, name.entities)
    for program, form in _PATHS.items():
        found = form.search(path.absolute().as_posix())
        for key, value in found.groupdict().items() if found else ():
            if value and key not in fields:
                source = f"the file's path, as {program} names it"
                _take(fields, key, _repeated(value, fields.sheet), source)
    if RESULT in fields.sheet.columns and "participant" not in fields:
        source = "the file's name, and the number of each result in it"
        _take(fields, "participant", fields.sheet.columns.pop(RESULT), source)

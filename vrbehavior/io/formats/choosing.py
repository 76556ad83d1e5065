"""Open one file, tell which format it has, and hand it to that format's reader."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior.data import schema
from vrbehavior.errors import InputError, Problem, quoted, refuse
from vrbehavior.io.formats import choice_trials, frames, keys_in_names, quest, uxf
from vrbehavior.io.formats.bids import names as bids_names
from vrbehavior.io.formats.bids.events import read_events, whole_recording
from vrbehavior.io.formats.trial_table import read_trial_table
from vrbehavior.io.layout.columns import Layout, layout_lines, named, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Findings, Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.header import without_repeated_headers
from vrbehavior.io.sheets.sheet import Sheet, plain, sheet_of_frame

_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average", "median", "sd"}
_MEASURED = ("rt", "time", "correct", "response_match", "choice")


def _refuse_headerless(fields: Fields) -> None:
    names = pa.array(" ".join(fields.sheet.columns).split(), pa.string())
    is_number = np.isfinite(cells.numbers(names, ",").values)
    if not fields.columns.keys() & _MEASURED and is_number.sum() >= max(len(names) / 3, 1):
        what = "the file seems to have no header, since its first row holds numbers"
        remedy = (
            "Add a first row with the name of each column, or list the names at the top of a "
            'layout file (--layout): names = ["trial", "..."]'
        )
        raise refuse(what, remedy, file=fields.sheet.file)


class PartReader:
    """Reads the files of one call to ``read``."""

    def __init__(self, layout: Layout, findings: Findings) -> None:
        self.layout, self.findings = layout, findings
        self.opener = layout.opener()
        self._keep_columns_seen: set[str] = set()
        self._without_keep_column: dict[str, list[str]] = {}

    def _apply_keep(self, sheet: Sheet) -> Sheet:
        keep = np.ones(len(sheet.rows), bool)
        for stated, wanted in self.layout.kept_cells.items():
            if (column := named(sheet, stated)) is None:
                if "rt" in self.layout.find(sheet):
                    self._without_keep_column.setdefault(stated, []).append(sheet.file)
                continue
            self._keep_columns_seen.add(stated)
            words = cells.lowered(sheet.columns[column])
            keep &= cells.among(words, wanted)
            if len(keep) and not keep.any():
                found = ", ".join(map(quoted, words.unique()[:6].to_pylist()))
                what = (
                    "no row has a value that the layout file lists under [keep], as this column "
                    f"holds {found}"
                )
                raise sheet.error(what, "Correct the values under [keep], or omit the file", column)
        why = "not among the values that the layout file lists under [keep]"
        self.findings.pass_over(sheet.file, why, [*sheet.rows[~keep], *sheet.unkept_rows])
        return sheet.keeping(keep)

    def _without_totals(self, sheet: Sheet) -> Sheet:
        """Drop rows of totals under a table, which would pass for very slow trials."""
        while len(sheet.rows) > 1:
            text = next((text for text in sheet.columns.values() if text[-1].as_py().strip()), None)
            if text is None or plain(text[-1].as_py()) not in _TOTALS or text[-1] == text[-2]:
                break
            why = f"a row of totals under the table, which begins with {quoted(text[-1])}"
            self.findings.pass_over(sheet.file, why, sheet.rows[-1:])
            sheet = sheet.keeping(sheet.rows != sheet.rows[-1])
        return sheet

    def check_keep_was_used(self) -> None:
        """Refuse a column under [keep] that a log of trials lacks, which would let every row in."""
        for stated in self.layout.section("keep").keys() - self._keep_columns_seen:
            what = (
                f"no file has the column {quoted(stated)}, which the layout file names under [keep]"
            )
            raise refuse(what, "Correct the column's name in the layout file")
        for stated, files in self._without_keep_column.items():
            what = (
                f"the file has no column {quoted(stated)}, by which [keep] in the layout file "
                "chooses rows, so it is not known which of its rows to keep"
            )
            remedy = "Add that column to the file, or correct its name"
            raise InputError([Problem(what, remedy, file) for file in files])

    def _fields(self, sheet: Sheet) -> Fields:
        self.findings.invalid += sheet.damaged
        self.findings.record(sheet)
        sheet = keys_in_names.with_participant_throughout(sheet, self.layout)
        sheet = self._apply_keep(self._without_totals(sheet))
        fields = Fields(sheet, self.layout.find(sheet), self.layout, self.findings)
        choice_trials.merge_columns(fields)
        return fields

    def _open(self, path: Path) -> Fields:
        return self._fields(self.opener.sheet(path))

    def _resolve_bare_angle(self, fields: Fields) -> None:
        column = fields.columns.get("angle", "")
        is_bare = plain(column) == "angle" and "angle" not in self.layout.columns
        if not is_bare or frames.angle_is_a_trace(fields):
            return
        if "disparity" in fields and "time" not in fields:
            del fields.columns["angle"]
            return
        name = toml_text(column)
        lines = f"disparity = {name} if it is the disparity,", f"angle = {name} if it is the angle"
        what = "this column could hold each trial's disparity, or the object's angle in each frame"
        raise fields.error("angle", what, layout_lines("columns", *lines))

    def _read_by_format(self, fields: Fields, path: Path | None) -> Part:
        if path and uxf.is_results(fields) and (uxf.is_results_file(path) or "time" not in fields):
            return uxf.read_session(fields, path.parent, self._open)
        if path and (bids_names.Name.of_trials(path) or bids_names.is_motion(path)):
            self._resolve_bare_angle(fields)
            if not (frames.holds_frames(fields) or quest.has_lists(fields)):
                return read_events(fields, path, self.opener)
        if quest.has_lists(fields) or plain(fields.columns.get("time", "")) == "thumbsticktimesec":
            quest.check_columns(fields)
            if quest.has_lists(fields) or cells.is_missing(fields.text("time")).all():
                return quest.with_movable_shapes(quest.read_lists(fields), fields)
        self._resolve_bare_angle(fields)
        if frames.holds_frames(fields):
            return frames.read_frames(fields)
        quest.check_columns(fields)
        return quest.with_movable_shapes(read_trial_table(fields), fields)

    def _taken(self, path: Path, sheet: Sheet | None) -> Sheet:
        """Open a file, or take an open sheet's text from it, so that a reader can free it."""
        if sheet is None:
            return whole_recording(path) if bids_names.is_motion(path) else self.opener.sheet(path)
        taken = replace(sheet, columns=dict(sheet.columns))
        sheet.columns.clear()
        return taken

    def part(self, path: Path, sheet: Sheet | None = None) -> Part:
        """Read the trials in a file, whose ``sheet`` may be open already."""
        if uxf.is_session_folder(path):
            return uxf.read_session(self._fields(uxf.results_from_trackers(path)), path, self._open)
        fields = self._fields(keys_in_names.with_entities(self._taken(path, sheet), path))
        keys_in_names.take_keys(fields, path)
        part = self._part(fields, path)
        if (block := part.columns.get("block", "")).endswith(keys_in_names.IN_NAME):
            del part.trials[block]  # a block's column is otherwise kept as a factor
        return part

    def part_of_frame(self, frame: pd.DataFrame, name: str) -> Part:
        """Read the trials in a DataFrame, which messages call ``name``."""
        return self._part(self._fields(without_repeated_headers(sheet_of_frame(frame, name))), None)

    def _part(self, fields: Fields, path: Path | None) -> Part:
        _refuse_headerless(fields)
        sheet = fields.sheet
        if not len(sheet.rows) and sheet.damaged:
            raise InputError(sheet.damaged)
        if not len(sheet.rows):
            what = "the file has no usable rows under its header"
            remedy = "Give a log with at least one trial, or move this file out of the folder"
            raise sheet.error(what, remedy)
        if sheet.damaged:
            reasons = pd.Series(map(str, sheet.damaged))
            self.findings.exclude(pd.DataFrame(index=reasons.index, columns=schema.KEY), reasons)
        part = self._read_by_format(fields, path)
        if part.trials.empty:
            what = "none of its rows is a trial, as none has a stimulus or an answer"
            raise sheet.error(
                what,
                "If it is a log, name its columns under [columns] in a layout file (--layout). "
                "Otherwise, leave the file out",
            )
        return part

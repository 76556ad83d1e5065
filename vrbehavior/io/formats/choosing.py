"""Open one file, tell which shape of input it is, and hand it to that shape's reader."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior.data import schema
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.io.formats import frames, quest, uxf
from vrbehavior.io.formats.trial_table import read_trial_table
from vrbehavior.io.layout.columns import (
    Layout,
    layout_lines,
    named,
    toml_text,
)
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Findings, Part, counted_rows
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.header import without_repeated_headers
from vrbehavior.io.sheets.sheet import Sheet, flags, plain, sheet_of_frame

_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average", "median", "sd"}
_MEASURED = ("rt", "time", "correct", "response_match")


def _refuse_headerless(fields: Fields) -> None:
    names = pa.array(" ".join(fields.sheet.columns).split(), pa.string())
    is_number = np.isfinite(cells.numbers(names, ",").values)
    if not fields.columns.keys() & _MEASURED and is_number.sum() >= max(len(names) / 3, 1):
        what = "the file has no header, as its rows begin with numbers"
        remedy = 'Begin a layout file (--layout) with names = ["participant", "..."], one a column'
        raise refuse(what, remedy, file=fields.sheet.file)


class PartReader:
    """Reads the files of one call to ``read``."""

    def __init__(self, layout: Layout, findings: Findings) -> None:
        self.layout, self.findings = layout, findings
        self.opener = layout.opener()
        self._keep_columns_seen: set[str] = set()

    def _apply_keep(self, sheet: Sheet) -> Sheet:
        keep = np.ones(len(sheet.rows), bool)
        for stated, wanted in self.layout.kept_cells.items():
            if (column := named(sheet, stated)) is None:
                if "rt" in self.layout.find(sheet):
                    what = f"all rows were kept, as there is no column {quoted(stated)} for [keep]"
                    self.findings.warn(what, "Check that this is right", sheet.file)
                continue
            self._keep_columns_seen.add(stated)
            words = pc.utf8_lower(cells.trimmed(sheet.columns[column]))
            keep &= flags(pc.is_in(words, pa.array(wanted, pa.string())))
            if len(keep) and not keep.any():
                found = ", ".join(map(quoted, words.unique()[:6].to_pylist()))
                what = f"[keep] leaves no row, as the column holds {found}"
                raise sheet.error(what, "Correct the layout, or leave out this file", column)
        if len(left_out := np.sort([*sheet.rows[~keep], *sheet.unkept_rows])):
            what = f"left out {counted_rows(left_out)}"
            self.findings.warn(what, "The layout's [keep] section asks for that", sheet.file)
        return sheet.keeping(keep)

    def _without_totals(self, sheet: Sheet) -> Sheet:
        """Drop rows of totals under a table, which would pass for very slow trials."""
        for text in sheet.columns.values():
            if len(text) < 2 or not text[-1].as_py().strip():
                continue
            if plain(text[-1].as_py()) in _TOTALS and text[-1] != text[-2]:
                what = f"left out row {sheet.rows[-1]}, which begins with {quoted(text[-1])}"
                self.findings.warn(what, "Check that it is no trial", sheet.file)
                return self._without_totals(sheet.keeping(sheet.rows != sheet.rows[-1]))
            break
        return sheet

    def check_keep_was_used(self) -> None:
        """Refuse a column under [keep] that no file has, which would let every row through."""
        for stated in self.layout.section("keep").keys() - self._keep_columns_seen:
            what = f"no file has the column {quoted(stated)}, which the layout names under [keep]"
            raise refuse(what, "Correct its name")

    def _fields(self, sheet: Sheet) -> Fields:
        self.findings.invalid += sheet.damaged
        self.findings.warnings += sheet.warnings
        sheet = self._apply_keep(self._without_totals(sheet))
        return Fields(sheet, self.layout.find(sheet), self.layout, self.findings)

    def _open(self, path: Path) -> Fields:
        return self._fields(self.opener.sheet(path))

    def _resolve_bare_angle(self, fields: Fields) -> None:
        column = fields.columns.get("angle", "")
        if (
            plain(column) != "angle"
            or "angle" in self.layout.columns
            or frames.angle_is_a_trace(fields)
        ):
            return
        if "disparity" in fields and "time" not in fields:
            del fields.columns["angle"]
            return
        lines = (f"{name} = {toml_text(column)}" for name in ("disparity", "angle"))
        what = "this could be the disparity, or the object's rotation in a frame log"
        raise fields.sheet.error(what, layout_lines("columns", *lines), column, "layout")

    def _read_by_format(self, fields: Fields, path: Path | None) -> Part:
        if (
            path is not None
            and uxf.is_results(fields)
            and (uxf.is_results_file(path) or "time" not in fields)
        ):
            return uxf.read_session(fields, path.parent, self._open)
        if quest.has_lists(fields) or plain(fields.columns.get("time", "")) == "thumbsticktimesec":
            if quest.is_quest_log(fields):
                quest.check_columns(fields)
            if quest.has_lists(fields) or cells.is_missing(fields.text("time")).all():
                return quest.with_movable_shapes(quest.read_lists(fields), fields)
        self._resolve_bare_angle(fields)
        if frames.holds_frames(fields):
            return frames.read_frames(fields)
        if quest.is_quest_log(fields):
            quest.check_columns(fields)
        return quest.with_movable_shapes(read_trial_table(fields), fields)

    def part(self, source: Path | pd.DataFrame, name: str) -> Part:
        """Read the trials in a file, or in a DataFrame that messages call ``name``."""
        path = source if isinstance(source, Path) else None
        if path and uxf.is_session_folder(path):
            return uxf.read_session(self._fields(uxf.results_from_trackers(path)), path, self._open)
        fields = (
            self._open(source)
            if isinstance(source, Path)
            else self._fields(without_repeated_headers(sheet_of_frame(source, name)))
        )
        _refuse_headerless(fields)
        sheet = fields.sheet
        if not len(sheet.rows) and sheet.damaged:
            raise InputError(sheet.damaged)
        if not len(sheet.rows):
            raise sheet.error("there are no usable rows under its header", "Give a log with trials")
        if sheet.damaged:
            reasons = pd.Series(map(str, sheet.damaged))
            self.findings.exclude(pd.DataFrame(index=reasons.index, columns=schema.KEY), reasons)
        part = self._read_by_format(fields, path)
        if part.trials.empty:
            raise sheet.error("none of its rows is a trial", "Check which columns were chosen")
        return part

"""The pictures that a user asks an agent to judge: a table of file names, a folder or one file."""

import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.progress import progress
from vrbehavior.data.choices import MAX_ALTERNATIVES
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import DataWarning, InputError, Problem, refuse
from vrbehavior.io.layout import choice_columns
from vrbehavior.io.layout.alternatives import numbering_of, spelt
from vrbehavior.io.layout.columns import (
    Layout,
    layout_lines,
    named,
    names_files,
    toml_list,
    toml_text,
)
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Findings, counted_rows
from vrbehavior.io.layout.words import Words, canonical
from vrbehavior.io.sheets.cells import is_missing
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.io.sheets.sheet import Sheet, plain
from vrbehavior.modeling import pictures
from vrbehavior.modeling.figures import figures_in
from vrbehavior.modeling.running import restating
from vrbehavior.stimuli.images import SUFFIXES

_ALTERNATIVES = [f"alternative_{number}" for number in range(1, MAX_ALTERNATIVES + 1)]
_PICTURES = ["image", "target", "movable", *_ALTERNATIVES]
_FACTS = ["is_match", "disparity_deg", "correct_choice"]
_HOW_TO_LIST = (
    "Name each item's one picture file in a column named image, or a file for each figure in "
    "columns named target and movable, or target, alternative_1, alternative_2 and so on"
)
# In a judged table these are always the agent's, so a user's own never keep such a name.
_OF_AN_AGENT = {"response_match", "p_match", "p_correct", "choice", "rt_s", "n_actions", "steps"}


def _how_to_list(sheet: Sheet, used: Collection[str] = ()) -> str:
    """Say how to name the pictures, with the line for any other columns that name files."""
    if not (others := [c for c in sheet.columns if c not in used and names_files(sheet, c)]):
        return _HOW_TO_LIST
    if len(others) == 1:
        line = f"{'movable' if used else 'image'} = {toml_text(others[0])}"
    elif used:
        line = f"alternatives = {toml_list(others)}"
    else:
        rest = f"movable = {toml_text(others[1])}"
        rest = rest if len(others) == 2 else f"alternatives = {toml_list(others[1:])}"
        line = f"target = {toml_text(others[0])} and {rest}"
    return f"{_HOW_TO_LIST}. Or keep your names. {layout_lines('columns', line)}, if that fits"


def _with_pictures(sheet: Sheet, columns: list[str]) -> Sheet:
    """Return a sheet without the rows that name no picture at all, such as instructions."""
    is_blank = np.all([is_missing(sheet.columns[column]) for column in columns], axis=0)
    if is_blank.all() or not is_blank.any():
        return sheet
    message = f"No picture is named in {counted_rows(sheet.rows[is_blank])} of {sheet.file}"
    warnings.warn(f"{message}. Such rows are left out.", DataWarning, stacklevel=5)
    return sheet.keeping(~is_blank)


def _facts(sheet: Sheet, layout: Layout) -> dict[str, Any]:
    """Return what a table says of its items, in the words that a log may use. None is needed."""
    facts: dict[str, Any] = {}
    if column := named(sheet, "disparity_deg"):
        facts["disparity_deg"] = pd.array(sheet.columns[column], TEXT)
    if column := named(sheet, layout.columns.get("is_match", "is_match")):
        fields = Fields(sheet, {"is_match": column}, layout, Findings())
        meanings = Words(fields, "is_match").meanings
        said = [meanings.get(canonical(cell)) for cell in sheet.columns[column].to_pylist()]
        facts["is_match"] = np.array(said, float)
    usual = [c for c in sheet.columns if plain(c) in choice_columns.PLAIN_NAMES["correct_choice"]]
    if columns := layout.choice_columns(sheet).get("correct_choice") or usual[:1]:
        text = choice_columns.merged(sheet, columns)
        numbering = numbering_of(choice_columns.counted_cells(text), Counter(), layout.alternatives)
        if numbering.is_ordered:
            keys = [numbering.of(spelt(cell)) or () for cell in text.to_pylist()]
            facts["correct_choice"] = pd.array([" ".join(map(str, k)) or None for k in keys], TEXT)
    return facts


class PictureList:
    """``table`` has the user's rows as text, and ``paths`` has the files that each row names."""

    def __init__(
        self, source: PathLike, images: PathLike | None = None, layout: PathLike | None = None
    ) -> None:
        source = Path(source)
        if (source / "pairs.csv").is_file():  # as the stimuli command writes it
            source = source / "pairs.csv"
        if source.is_dir() or source.suffix.lower() in SUFFIXES:
            self._list_files(source)
        else:
            self._read_table(source, images, Layout.from_file(Path(layout)) if layout else Layout())
        files = self._known.filter(_PICTURES).fillna("").to_numpy()
        self.paths = [tuple(Path(name) for name in row if name) for row in files]
        self.is_first = ~pd.Series(self.paths).duplicated().to_numpy()  # of the rows of one item
        self.files = [source, Path(layout)] if layout else [source]
        self.files += {path for paths in self.paths for path in paths}

    def _list_files(self, source: Path) -> None:
        folder = source if source.is_dir() else source.parent
        found = source.rglob("*") if source.is_dir() else [source]
        names = [
            path.relative_to(folder).as_posix()
            for path in found
            if path.suffix.lower() in SUFFIXES and path.is_file() and not path.name.startswith(".")
        ]
        if not names:
            remedy = f"Give a file that ends in {', '.join(SUFFIXES)}, or a folder of them"
            raise refuse("no picture file was found here", remedy, file=source)
        names.sort(key=natural_key)
        self.table = pd.DataFrame({"image": pd.array(names, TEXT)})
        self._known = pictures.located(self.table, folder)

    def _read_table(self, path: Path, images: PathLike | None, layout: Layout) -> None:
        names = frozenset(map(plain, _PICTURES)) | layout.picture_names
        sheet = Opener(names, is_typed=True).sheet(path)
        if sheet.damaged:
            raise InputError(sheet.damaged)
        if not len(sheet.rows):
            raise sheet.error("this table has a header but no rows", "Add a row for each item")
        ours = layout.pictures(sheet)
        layout.check_pictures(ours.values(), sheet.file)
        sheet = _with_pictures(sheet, list(ours))
        table = pd.DataFrame({n: pd.array(text, TEXT) for n, text in sheet.columns.items()})
        cells = pd.DataFrame({name: table[own].str.strip() for own, name in ours.items()})
        cells = cells.mask(cells == "").assign(**_facts(sheet, layout))
        # The pictures get our names, as in a study, so that a comparison finds them.
        taken = {c: f"{c}_in_file" for c in table if plain(c) in map(plain, ours.values())}
        self.table = table.rename(columns=taken | ours)
        if not (columns := pictures.file_columns(cells)):
            raise sheet.error("no column of this table names picture files", _how_to_list(sheet))
        has = cells[columns].reindex(columns=_PICTURES).notna()
        offered = has[_ALTERNATIVES].to_numpy()
        in_order = np.asarray((offered[:, :-1] >= offered[:, 1:]).all(axis=1))
        is_apart = has["target"] & (has["movable"] != offered.any(axis=1)) & in_order
        if (lacking := sheet.rows[~(is_apart | has["image"])]).size:
            what = "this row does not name a picture of each of its figures"
            remedy = _how_to_list(sheet, ours)
            raise InputError([Problem(what, remedy, sheet.file, int(n)) for n in lacking])
        for name in columns:  # separate files come before one that holds all the figures
            cells[name] = cells[name].where(is_apart != (name == "image"))
        self._known = pictures.located(cells.filter([*columns, *_FACTS]), images, [str(path)])
        rows = dict(enumerate(sheet.rows.tolist(), 2))
        with restating(lambda fault: replace(fault, file=sheet.file, row=rows[fault.row or 2])):
            pictures.require_files(self._known)

    def stimuli(self, agent: object = None) -> pd.DataFrame:
        """Return the items as an agent is given them, with the figures in each picture counted.

        ``reason`` is added, and says why the figures of a picture could not be found.
        """
        known = self._known.reindex(columns=["image", *_FACTS]).astype(TEXT)
        counts, reasons, flat = {}, {}, getattr(agent, "sees_flat_figures", False)
        with progress("Finding the figures", known["image"].nunique()) as advance:
            for path in known["image"].dropna().unique():
                if isinstance(figures := figures_in(path, None, flat=flat), str):
                    reasons[path] = figures
                elif len(figures) == 1 and not flat:  # the flat aligner has a remedy of its own
                    reasons[path] = f"the picture {Path(path).name} holds only one figure"
                elif len(figures) > 2:
                    counts[path] = len(figures) - 1
                advance(1)
        listed = self._known.filter(_ALTERNATIVES).notna().sum(axis=1)
        n_alternatives = listed.where(listed > 0, known["image"].map(counts).astype(float))
        is_pair, right = n_alternatives.isna(), known["correct_choice"]
        is_offered = [
            set(str(text).split()) <= set(map(str, np.arange(1, n + 1)))
            for text, n in zip(right, n_alternatives.fillna(0).astype(int), strict=True)
        ]
        return self._known.assign(
            is_match=known["is_match"].astype(float).where(is_pair),
            disparity_deg=pd.to_numeric(known["disparity_deg"], errors="coerce").astype(float),
            n_alternatives=n_alternatives,
            correct_choice=right.where(np.array(is_offered)),
            reason=known["image"].map(reasons).astype(TEXT),
        )

    def beside(self, answers: pd.DataFrame) -> pd.DataFrame:
        """The rows with the answers. A column whose name is taken gets the ending ``_in_file``."""
        table, taken = self.table, {*_OF_AN_AGENT, *answers}
        for name in self.table:
            if str(name).lower() in taken:
                kept = f"{name}_in_file"
                while kept in table:
                    kept += "_in_file"
                table = table.rename(columns={name: kept})
        return table.join(answers)

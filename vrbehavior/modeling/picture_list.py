"""The pictures that a user asks an agent to judge: a table of file names, a folder or one file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.progress import progress
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.io.layout.columns import named
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.modeling import pictures
from vrbehavior.modeling.figures import figures_in
from vrbehavior.modeling.running import restating
from vrbehavior.stimuli.images import SUFFIXES
from vrbehavior.stimuli.segmentation.arrangement import MOST_ALTERNATIVES

_ALTERNATIVES = [f"alternative_{number}" for number in range(1, MOST_ALTERNATIVES + 1)]
_PICTURES = ["image", "target", "movable", *_ALTERNATIVES]
_FACTS = ["is_match", "disparity_deg", "correct_choice"]
_IS_TRUE = {"true": 1.0, "1": 1.0, "false": 0.0, "0": 0.0}
_HOW_TO_LIST = (
    "Name each item's one picture file in a column named image, or a file for each figure in "
    "columns named target and movable, or target, alternative_1, alternative_2 and so on"
)
# In a judged table these are always the agent's, so a user's own never keep such a name.
_OF_AN_AGENT = {"response_match", "p_match", "p_correct", "choice", "rt_s", "n_actions", "steps"}


class PictureList:
    """``table`` has the user's rows as text, and ``paths`` has the files that each row names."""

    def __init__(self, source: PathLike, images: PathLike | None = None) -> None:
        self.source = source = Path(source)
        if (source / "pairs.csv").is_file():  # as the stimuli command writes it
            self.source = source = source / "pairs.csv"
        if source.is_dir() or source.suffix.lower() in SUFFIXES:
            self._list_files(source)
        else:
            self._read_table(source, images)
        files = self._known.filter(_PICTURES).fillna("").to_numpy()
        self.paths = [tuple(Path(name) for name in row if name) for row in files]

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

    def _read_table(self, path: Path, images: PathLike | None) -> None:
        sheet = Opener(frozenset(_PICTURES), is_typed=True).sheet(path)
        if sheet.damaged:
            raise InputError(sheet.damaged)
        if not len(sheet.rows):
            raise sheet.error("this table has a header but no rows", "Add a row for each item")
        self.table = pd.DataFrame({n: pd.array(text, TEXT) for n, text in sheet.columns.items()})
        ours = {name: own for name in _PICTURES + _FACTS if (own := named(sheet, name))}
        cells = pd.DataFrame({name: self.table[own].str.strip() for name, own in ours.items()})
        cells = cells.mask(cells == "")
        if not (columns := pictures.picture_columns(cells)):
            raise sheet.error("no column of this table names picture files", _HOW_TO_LIST)
        has = cells[columns].reindex(columns=_PICTURES).notna()
        offered = has[_ALTERNATIVES].to_numpy()
        in_order = np.asarray((offered[:, :-1] >= offered[:, 1:]).all(axis=1))
        is_apart = has["target"] & (has["movable"] != offered.any(axis=1)) & in_order
        if (lacking := sheet.rows[~(is_apart | has["image"])]).size:
            what = "this row does not name a picture of each of its figures"
            raise InputError([Problem(what, _HOW_TO_LIST, sheet.file, int(n)) for n in lacking])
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
            is_match=known["is_match"].str.lower().map(_IS_TRUE).astype(float).where(is_pair),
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

"""Run the networks on the image files that a table of pairs names."""

from pathlib import Path

import numpy as np
import pandas as pd

from vrbehavior.data.schema import TEXT
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.io.layout.columns import named
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.modeling.neural.networks.model import Networks
from vrbehavior.modeling.neural.outcomes import Pairs, run_trials
from vrbehavior.stimuli.images import read_image

ROLES = ("target", "movable")
ADDED = ["response_match", "n_actions"]


class PairsFile:
    """A table whose columns ``target`` and ``movable`` name images, absolutely or from itself."""

    def __init__(self, path: Path) -> None:
        self._sheet = sheet = Opener(frozenset(ROLES), is_typed=True).sheet(path)
        if sheet.damaged:
            raise InputError(sheet.damaged)
        self.paths: dict[str, list[Path]] = {}
        for role in ROLES:
            if (column := named(sheet, role)) is None:
                remedy = "Name each pair's image files in the columns target and movable"
                raise sheet.error("this column is missing", remedy, role)
            cells = (cell.strip().replace("\\", "/") for cell in sheet.columns[column].to_pylist())
            self.paths[role] = [path.parent / cell for cell in cells]
        if not len(sheet.rows):
            raise sheet.error("there are no rows under its header", "List one pair or more")
        absent = [
            Problem(f"there is no file {image}", "Correct the cell", sheet.file, int(row), role)
            for role, images in self.paths.items()
            for row, image in zip(sheet.rows, images, strict=True)
            if not image.is_file()
        ]
        if absent:
            raise InputError(absent)

    def _image(self, role: str, position: int) -> np.ndarray:
        try:
            return read_image(self.paths[role][position])
        except InputError as error:
            (fault,), row = error.problems, int(self._sheet.rows[position])
            what = f"{fault.file}: {fault.what}"
            raise refuse(what, fault.remedy, file=self._sheet.file, row=row, column=role) from None

    def _pairs(self, part: slice) -> Pairs:
        targets, movables = (
            np.stack([self._image(role, position) for position in range(part.start, part.stop)])
            for role in ROLES
        )
        return targets, movables

    def judged(self, networks: Networks) -> pd.DataFrame:
        """The rows as they were, with the agent's answer and its number of rotations."""
        responses, _ = run_trials(networks, len(self._sheet.rows), self._pairs)
        rows = pd.DataFrame(
            {name: pd.array(text, TEXT) for name, text in self._sheet.columns.items()}
        )
        for name in ADDED:  # a table of people's trials has these too, and keeps them
            kept = name
            while kept in rows:
                kept += "_in_file"
            rows = rows.rename(columns={name: kept})
        return rows.join(responses[ADDED])

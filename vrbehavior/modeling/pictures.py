"""The picture files that trials name: which columns hold them, and in which folder they are."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.files import PathLike
from vrbehavior.data import choices, schema
from vrbehavior.data.record import Record, contents_of, record_of
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.stimuli.images import SUFFIXES

Data = TypeVar("Data", bound=Record)

HOW_TO_FIND = (
    "Correct the file name, or give the pictures' folder with --images (images= in Python)"
)


def _spelled(names: "pd.Series[str]") -> "pd.Series[str]":
    return schema.as_text(names).str.strip().str.replace("\\", "/")


def picture_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that name picture files. A ``target`` that holds letters is none."""
    return [
        name
        for name in choices.picture_columns(map(str, table))
        if _spelled(table[name].drop_duplicates()).str.lower().str.endswith(SUFFIXES).any()
    ]


def has_pictures(stimuli: pd.DataFrame) -> Flags:
    """Return which trials name their pictures."""
    return np.asarray(stimuli[picture_columns(stimuli)].notna().any(axis=1), bool)


def located(
    trials: pd.DataFrame, images: PathLike | None = None, logs: Iterable[str] = ()
) -> pd.DataFrame:
    """Return trials whose pictures are named by absolute paths.

    Without ``images``, they are looked for in the folder of the ``logs``, and then in the current
    one. No file need exist yet, since an agent may do without the pictures.
    """
    names = {column: _spelled(trials[column]) for column in picture_columns(trials)}
    if images is not None and not Path(images).is_dir():
        remedy = "Give the folder that holds the pictures"
        raise refuse("there is no such folder", remedy, file=Path(images))
    if not names:
        return trials
    every = pd.concat(names.values()).dropna().unique()
    folders = [Path(images or ".")]
    if images is None and (beside := {Path(log).absolute().parent for log in logs}):
        folders = [*sorted(beside, key=lambda path: (len(path.parts), path))[:1], *folders]
    folder = max(folders, key=lambda path: sum((path / name).is_file() for name in every))
    paths = {name: str((folder / name).absolute()) for name in every}
    return trials.assign(**{n: text.map(paths).astype(schema.TEXT) for n, text in names.items()})


def with_pictures(data: Data, images: PathLike | None) -> Data:
    """Return a Study or a Behavior whose pictures are named by absolute paths."""
    if images is None:
        return data  # whoever needs the pictures looks beside the logs
    contents = contents_of(data)
    return record_of(type(data), replace(contents, trials=located(contents.trials, images)))


def require_files(stimuli: pd.DataFrame) -> None:
    """Refuse trials that name a picture file which does not exist."""
    absent = [
        Problem(f"there is no file {path}", HOW_TO_FIND, schema.place_of("trials"), row + 2, column)
        for column in picture_columns(stimuli)
        for row, path in stimuli[column].reset_index(drop=True).drop_duplicates().dropna().items()
        if isinstance(row, int) and not Path(path).is_file()
    ]
    if absent:
        raise InputError(absent)

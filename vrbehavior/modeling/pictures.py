"""The picture files that trials name: which columns hold them, and in which folder they are."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.files import PathLike, sha256_of
from vrbehavior.data import choices, schema
from vrbehavior.data.record import Record, contents_of, record_of
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.stimuli.images import SUFFIXES

Data = TypeVar("Data", bound=Record)
Version = tuple[str, int, int]  # a file's absolute path, its size, and when it was written

HOW_TO_FIND = (
    "Correct the file name, or give the pictures' folder with --images (images= in Python)"
)
_N_NAMES_TRIED = 50
_ANY_FOLDER = "*"  # in the path of a picture whose name fits different files beside several logs


def _spelled(names: "pd.Series[str]") -> "pd.Series[str]":
    return schema.as_text(names).str.strip().str.replace("\\", "/")


def file_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that name picture files. A ``target`` that holds letters is none."""
    return [
        name
        for name in choices.picture_columns(map(str, table))
        if _spelled(table[name].drop_duplicates()).str.lower().str.endswith(SUFFIXES).any()
    ]


def has_pictures(stimuli: pd.DataFrame) -> Flags:
    """Return which trials name their pictures."""
    return np.asarray(stimuli[file_columns(stimuli)].notna().any(axis=1), bool)


def files_named(stimuli: pd.DataFrame) -> set[str]:
    """Return every picture file that some trials name."""
    return {path for name in file_columns(stimuli) for path in stimuli[name].dropna().unique()}


def version_of(path: PathLike) -> Version | None:
    """Return what shows that a name has come to mean another picture, or None without a file."""
    try:
        found = os.stat(path)  # noqa: PTH116 - a fit asks this of every file hundreds of times
    except (OSError, ValueError):
        return None
    return os.path.abspath(path), found.st_size, found.st_mtime_ns  # noqa: PTH100


@cache
def _content(version: Version) -> str:
    return sha256_of(Path(version[0]))


def _shortened(name: str, n_dropped: int) -> str:
    """Return a picture's name without so many of its leading folders, or all of them."""
    return name.split("/", n_dropped)[-1]


def _in_folders(name: str, folders: list[Path]) -> Path:
    found = [version for folder in folders if (version := version_of(folder / name))]
    if len(set(found)) > 1 and len(set(map(_content, found))) > 1:
        return folders[0].parent / _ANY_FOLDER / name
    return Path(found[0][0]) if found else folders[0] / name


def _paths_of(names: list[str], places: list[list[Path]]) -> list[Path]:
    """Look for all the names in the same way: in that one of the places which holds the most.

    If none holds any, as for a log from another computer, the names lose their first folder, and
    then the next, as long as different names stay different.
    """
    some = names[:: 1 + len(names) // _N_NAMES_TRIED]
    for n_dropped in range(1 + max(name.count("/") for name in names)):
        if len({_shortened(name, n_dropped) for name in names}) < len(names):
            break
        n_found = [
            sum(any(version_of(x / _shortened(name, n_dropped)) for x in place) for name in some)
            for place in places
        ]
        if any(n_found):
            place = places[n_found.index(max(n_found))]
            return [_in_folders(_shortened(name, n_dropped), place) for name in names]
    return [_in_folders(name, places[0]) for name in names]


def located(
    trials: pd.DataFrame, images: PathLike | None = None, logs: Iterable[str] = ()
) -> pd.DataFrame:
    """Return trials whose pictures are named by absolute paths.

    Without ``images``, they are looked for in the folders of the ``logs``, in those above, and in
    the current one. No name is refused here, since an agent may do without the pictures.
    """
    names = {column: _spelled(trials[column]) for column in file_columns(trials)}
    if images is not None and not Path(images).is_dir():
        remedy = "Give the folder that holds the pictures"
        raise refuse("there is no such folder", remedy, file=Path(images))
    if not names:
        return trials
    every = pd.concat(names.values()).dropna().unique().tolist()
    places = [[Path(images or ".").absolute()]]
    if images is None and (folders := {Path(log).absolute().parent for log in logs}):
        places = [sorted(folders), sorted({folder.parent for folder in folders}), *places]
    by_name = dict(zip(every, map(str, _paths_of(every, places)), strict=True))
    return trials.assign(**{n: text.map(by_name).astype(schema.TEXT) for n, text in names.items()})


def with_pictures(data: Data, images: PathLike | None) -> Data:
    """Return a Study or a Behavior whose pictures are named by absolute paths."""
    if images is None:
        return data  # whoever needs the pictures looks beside the logs
    contents = contents_of(data)
    trials = located(contents.trials, images)
    if (files := files_named(trials)) and not any(map(version_of, files)):
        # Or else they would be looked for again, and perhaps found in another folder.
        name = Path(min(files)).name
        what = f"this folder holds none of the pictures that the logs name, such as {name}"
        raise refuse(what, "Give the folder that holds the pictures", file=Path(images))
    return record_of(type(data), replace(contents, trials=trials))


def _why_absent(path: Path) -> tuple[str, str]:
    if _ANY_FOLDER not in path.parts:
        return f"there is no file {path}", HOW_TO_FIND
    return (
        f"the folders of several logs hold different pictures named {path.name}",
        f"Begin each picture's name in the logs with its folder, as in P01/{path.name}, and give "
        "the folder that holds those with --images (images= in Python)",
    )


def require_files(stimuli: pd.DataFrame) -> None:
    """Refuse trials that name a picture file which does not exist."""
    absent = [
        Problem(*_why_absent(Path(path)), schema.place_of("trials"), row + 2, column)
        for column in file_columns(stimuli)
        for row, path in stimuli[column].reset_index(drop=True).drop_duplicates().dropna().items()
        if isinstance(row, int) and not Path(path).is_file()
    ]
    if absent:
        raise InputError(absent)

"""Find the files behind what a user names: files, folders, saved folders and DataFrames."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import storage
from vrbehavior.errors import refuse
from vrbehavior.io.formats import uxf

Source = PathLike | pd.DataFrame
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".gz")


def is_saved(path: Path) -> bool:
    """Whether ``save`` or ``convert`` wrote this folder."""
    return (path / storage.MANIFEST).is_file()


def _files_in(folder: Path) -> list[Path]:
    """The tables in a folder and below it. Of a UXF experiment, only the sessions' results."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in TABLE_SUFFIXES
        and path.is_file()
        and not any(name.startswith((".", "~$")) for name in path.relative_to(folder).parts)
    ]
    sessions = {path.parent for path in files if uxf.is_results_file(path)}
    for path in files if sessions else ():
        if uxf.is_tracker_file(path) and not sessions & set(path.parents):
            what = "this UXF tracker's session has no trial_results.csv, as after a crash"
            raise refuse(what, "Move that session's folder out of the experiment", file=path)
    saved = {path.parent for path in files if is_saved(path.parent)}
    found = saved | {
        path
        for path in files
        if uxf.is_results_file(path) or not (path.parent in saved or sessions & set(path.parents))
    }
    if not found:
        what = f"this folder holds no file that ends in {', '.join(TABLE_SUFFIXES)}"
        raise refuse(what, "Give the folder of the logs, or name the files", file=folder)
    return sorted(found, key=lambda path: natural_key(str(path)))


def find_sources(
    source: Source | Iterable[Source], sheet: Path | None = None
) -> list[Path | pd.DataFrame]:
    """List every file, saved folder and DataFrame to read, except the participants ``sheet``."""
    kinds = (str, os.PathLike, pd.DataFrame)
    is_one = isinstance(source, kinds) or not isinstance(source, Iterable)
    given: list[Any] = [source] if is_one else list(cast("Iterable[Source]", source))
    if not all(isinstance(item, kinds) for item in given):
        raise refuse("this is not something to read", "Give a path, a DataFrame, or a list of them")
    if not given:
        raise refuse("no log was given", "Name a file or a folder")
    sources: list[Path | pd.DataFrame] = []
    for item in given:
        if isinstance(item, pd.DataFrame):
            sources.append(item)
        else:
            path = Path(item).expanduser()
            sources += _files_in(path) if path.is_dir() and not is_saved(path) else [path]
    if sheet:
        sources = [s for s in sources if not isinstance(s, Path) or s.resolve() != sheet.resolve()]
    if not sources:
        raise refuse("this is the only table that was given", "Also name the logs", file=sheet)
    return sources


def input_files(paths: list[Path]) -> list[Path]:
    """List the files that reading may open, which include all of a saved folder or UXF session."""
    files = []
    for path in (source for source in find_sources(paths) if isinstance(source, Path)):
        folder = path if path.is_dir() else path.parent if uxf.is_results_file(path) else None
        files += [f for f in folder.rglob("*") if f.suffix != ".html"] if folder else [path]
    return files

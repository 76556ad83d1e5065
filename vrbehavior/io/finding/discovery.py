"""Find the files behind what a user names: files, folders, saved folders and DataFrames."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.errors import refuse
from vrbehavior.io.finding.folders import Found, add_folder, is_ours
from vrbehavior.io.formats import uxf

Source = PathLike | pd.DataFrame


def find_sources(source: Source | Iterable[Source], sheet: Path | None = None) -> Found:
    """List every file, saved folder and DataFrame that may be read, except the ``sheet``."""
    kinds = (str, os.PathLike, pd.DataFrame)
    is_one = isinstance(source, kinds) or not isinstance(source, Iterable)
    given: list[Any] = [source] if is_one else list(cast("Iterable[Source]", source))
    for item in (item for item in given if not isinstance(item, kinds)):
        what = (
            f"vb.read was given a {type(item).__name__}, which is neither a file, a folder nor a "
            "table"
        )
        raise refuse(what, "Give vb.read the path of a log, a DataFrame, or a list of them")
    if not given:
        raise refuse("no log was given", "Name a file or a folder")
    found = Found(sheet)
    for item in given:
        path = item if isinstance(item, pd.DataFrame) else Path(item).expanduser()
        # Unlike Path.is_dir, this leaves a name that cannot be looked up for the reader to explain.
        if isinstance(path, Path) and os.path.isdir(path) and not is_ours(path):  # noqa: PTH112
            add_folder(path, found)
        elif not (isinstance(path, Path) and found.is_sheet(path)):
            found.sources.append(path)
    if not found.sources:
        what = "this participants sheet is the only table that was given"
        raise refuse(what, "Also name the logs", file=found.sheet)
    found.ours = {path for path in found.sources if isinstance(path, Path) and is_ours(path)}
    return found


def input_files(paths: list[Path]) -> list[Path]:
    """List the files that reading may open, which include all of a saved folder or UXF session."""
    found = find_sources(paths)
    files = [*found.described_by, *filter(None, [found.sheet])]
    for path in (source for source in found.sources if isinstance(source, Path)):
        folder = path.parent if uxf.is_results_file(path) else None
        folder = path if path in found.ours or uxf.is_session_folder(path) else folder
        files += [f for f in folder.rglob("*") if f.suffix != ".html"] if folder else [path]
    return files

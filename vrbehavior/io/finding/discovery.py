"""Find the files behind what a user names: files, folders, saved folders and DataFrames."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import pandas as pd

from vrbehavior._utils.files import PathLike, is_clutter
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import storage
from vrbehavior.errors import Problem, counted, first_few, refuse
from vrbehavior.io.formats import bids, uxf

Source = PathLike | pd.DataFrame
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".gz")
TEXT_SUFFIXES = (".txt", ".dat", ".iqdat", ".tab")  # may hold a log, or just notes

# Tried only in a folder with no table, so that the refusal names their format.
_OTHER_LOG_SUFFIXES = (".log", ".json", ".jsonl", ".xls", ".sav", ".mat", ".edat2", ".edat3")
_UXF_OWN = ("participant_details.csv", "settings.json", "log.csv", "log.txt")


@dataclass
class Found:
    """What to read. ``optional`` ones need not be logs, and ``notes`` list what is passed over."""

    sources: list[Path | pd.DataFrame] = field(default_factory=list)
    optional: set[Path] = field(default_factory=set)
    notes: list[Problem] = field(default_factory=list)


def _is_ours(path: Path) -> bool:
    """Whether this is a saved folder or a shared data set, either of which is read as a whole."""
    return storage.is_saved(path) or bids.is_shared(path)


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and not is_clutter(name)


def _walk(folder: Path, found: Found) -> list[Path]:
    """List the files in and below a folder, following links once, and note unreadable folders."""

    def note(error: OSError) -> None:
        what = f"this folder cannot be read ({error.strerror})"
        remedy = "Get permission to read it, and run again"
        if Path(error.filename) == folder:
            raise refuse(what, remedy, file=folder)
        found.notes.append(Problem(f"{what}, and was passed over", remedy, error.filename))

    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=note, followlinks=True):
        is_new = (real := Path(parent).resolve()) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and _is_visible(name))
        files += [Path(parent, name) for name in names if is_new and _is_visible(name)]
    return sorted(files, key=lambda path: natural_key(str(path)))


def _is_uxf_own(path: Path) -> bool:
    return uxf.is_tracker_file(path) or path.name.lower() in _UXF_OWN


def _without_uxf_sessions(files: list[Path]) -> tuple[list[Path], list[Path]]:
    """Keep only the results of each UXF session, whose reader opens the other files.

    Also return the files in a session that UXF did not write, which are listed and not read.
    """
    sessions = {path.parent for path in files if uxf.is_results_file(path)}
    kept = [p for p in files if uxf.is_results_file(p) or not sessions & set(p.parents)]
    for path in kept if sessions else ():
        if uxf.is_tracker_file(path):
            what = (
                "this UXF tracker file belongs to a session that has no trial_results.csv, as "
                "after a crash"
            )
            raise refuse(
                what,
                "Restore that file, or move the session's folder out of the experiment's folder",
                file=path,
            )
    outside = set(kept)
    return kept, [path for path in files if path not in outside and not _is_uxf_own(path)]


def _without_data_sets(files: list[Path]) -> tuple[list[Path], list[Path]]:
    """Return the files that are neither in a shared data set nor its key, and those data sets."""
    marks = (path for path in files if path.name == Path(bids.MANIFEST).name)
    data_sets = [path.parent.parent for path in marks if bids.is_shared(path.parent.parent)]
    keys = {bids.key_file_of(folder).name for folder in data_sets}
    own = (p for p in files if p.name not in keys and not any(map(p.is_relative_to, data_sets)))
    return list(own), data_sets


def _refuse_part_of_data_set(folder: Path) -> None:
    for parent in folder.resolve().parents[:3]:
        if bids.is_shared(parent) and folder.resolve().relative_to(parent).parts[0][:4] == "sub-":
            what = "this folder is part of a shared data set, and cannot be read on its own"
            raise refuse(what, f"Give the whole data set's folder, {parent}", file=folder)


def _note_passed_over(files: list[Path], folder: Path, found: Found) -> None:
    by_suffix = defaultdict(list)
    for path in files:
        by_suffix[path.suffix.lower()].append(str(path.relative_to(folder)))
    by_suffix.pop(".toml", None)  # our own layout and study files
    if by_suffix:
        listed = "; ".join(map(first_few, by_suffix.values()))
        what = (
            f"vrbehavior passed over {counted(sum(map(len, by_suffix.values())), 'file')} "
            f"({listed})"
        )
        what += ", which did not seem to hold trials"
        remedy = (
            "If one of them is a log, give the path of that file itself and not only its folder"
        )
        found.notes.append(Problem(what, remedy, str(folder)))


def _add_folder(folder: Path, found: Found, sheet: Path | None) -> None:
    _refuse_part_of_data_set(folder)
    files, data_sets = _without_data_sets(_walk(folder, found))
    files, strays = _without_uxf_sessions(files)
    bare = set(filter(None, map(uxf.session_of, files)))  # UXF sessions with only their trackers
    files = [path for path in files if not (bare and uxf.is_read_with_its_session(path))]
    no_logs = {p for p in files if uxf.is_participant_list(p) or bare & set(p.absolute().parents)}
    saved = set(filter(storage.is_saved, {path.parent for path in files}))
    files = [path for path in files if not (path.parent in saved and path.name in storage.FILES)]

    def ending_in(suffixes: tuple[str, ...]) -> set[Path]:
        return {p for p in files if p.suffix.lower() in suffixes and p.parent not in saved}

    tables = (saved | bare | ending_in(TABLE_SUFFIXES)) - no_logs
    for data_set in data_sets if tables else ():
        what = (
            "this data set, which `vrbehavior share` wrote, was passed over, since it may repeat "
            "the logs beside it"
        )
        found.notes.append(Problem(what, "To read it, give this folder itself", str(data_set)))
    tables = tables or set(data_sets)
    optional = ending_in(TEXT_SUFFIXES + (() if tables else _OTHER_LOG_SUFFIXES)) - no_logs
    logs = tables | optional
    if not logs:
        what = f"this folder holds no readable {', '.join(TABLE_SUFFIXES + TEXT_SUFFIXES)} file"
        raise refuse(what, "Give the folder of the logs, or name the files", file=folder)
    found.sources += sorted(logs, key=lambda path: natural_key(str(path)))
    found.optional |= optional
    others = [p for p in [*files, *strays] if p not in logs]
    _note_passed_over(
        [p for p in others if p.resolve() != (sheet and sheet.resolve())], folder, found
    )


def find_sources(source: Source | Iterable[Source], sheet: Path | None = None) -> Found:
    """List every file, saved folder and DataFrame to read, except the participants ``sheet``."""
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
    found = Found()
    for item in given:
        path = item if isinstance(item, pd.DataFrame) else Path(item).expanduser()
        # Unlike Path.is_dir, this leaves a name that cannot be looked up for the reader to explain.
        if isinstance(path, Path) and os.path.isdir(path) and not _is_ours(path):  # noqa: PTH112
            _add_folder(path, found, sheet)
        else:
            found.sources.append(path)
    if sheet:
        found.sources = [
            s for s in found.sources if not isinstance(s, Path) or s.resolve() != sheet.resolve()
        ]
    if not found.sources:
        what = "this participants sheet is the only table that was given"
        raise refuse(what, "Also name the logs", file=sheet)
    return found


def input_files(paths: list[Path]) -> list[Path]:
    """List the files that reading may open, which include all of a saved folder or UXF session."""
    files = []
    for path in (source for source in find_sources(paths).sources if isinstance(source, Path)):
        folder = path.parent if uxf.is_results_file(path) else None
        folder = path if _is_ours(path) or uxf.is_session_folder(path) else folder
        files += [f for f in folder.rglob("*") if f.suffix != ".html"] if folder else [path]
    return files

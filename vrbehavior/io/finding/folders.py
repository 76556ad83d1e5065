"""Sort the files of a folder by their names alone: which may be logs, and which cannot be."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from vrbehavior._utils.files import is_clutter
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import storage
from vrbehavior.errors import refuse
from vrbehavior.io.formats import bids, uxf
from vrbehavior.io.formats.bids import names as bids_names

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".sav", ".zsav", ".parquet", ".gz")
TEXT_SUFFIXES = (".txt", ".dat", ".iqdat", ".tab", ".json", ".jsonl", ".ndjson")
# These are opened only if they are like a log or there is none, and most are then refused by name.
SPREADSHEET_SUFFIXES = (".ods", ".xlsm", ".xlsb", ".numbers")
UNLIKELY_SUFFIXES = (
    *("", ".log", ".out", ".data", ".text", ".asc", ".cvs"),
    *(".mat", ".edat2", ".edat3", ".xdf", ".zip", ".jrzip", *SPREADSHEET_SUFFIXES),
)

_UXF_OWN = ("participant_details.csv", "settings.json", "log.csv", "log.txt")
_ABOUT_THE_DATA = ("readme", "license", "changes", "changelog")


@dataclass
class Found:
    """What may be read, and what cannot be.

    A file in ``folder_of`` was not named by the user, and so may yet prove to be a side file.
    """

    sheet: Path | None  # of the participants
    sources: list[Path | pd.DataFrame] = field(default_factory=list)
    ours: set[Path] = field(default_factory=set)  # those that are read as a whole folder
    folder_of: dict[Path, Path] = field(default_factory=dict)
    passed_over: dict[Path, str] = field(default_factory=dict)  # with the reason
    described_by: list[Path] = field(default_factory=list)  # which a log's reader may open too

    def is_sheet(self, path: Path) -> bool:
        """Whether this file is the participants sheet."""
        return self.sheet is not None and path.resolve() == self.sheet.resolve()

    def without(self, files: list[Path], others: Iterable[Path], why: str | None) -> list[Path]:
        """Return the files but for some ``others``, which are listed if there is a reason."""
        left_out = dict.fromkeys(others, why or "")
        self.passed_over |= left_out if why else {}
        return [path for path in files if path not in left_out]


def is_ours(path: Path) -> bool:
    """Whether this is a saved folder or a shared data set, either of which is read as a whole."""
    return storage.is_saved(path) or bids.is_shared(path)


def suffix_of(path: Path) -> str:
    """Return a file's suffix in lower case. That of a.nii.gz is .nii, and that of a.gz is .gz."""
    suffix, inner = path.suffix.lower(), Path(path.stem).suffix.lower()
    return inner if suffix == ".gz" and inner[1:].isalpha() else suffix


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and not is_clutter(name)


def _walk(folder: Path) -> list[Path]:
    """List the files in and below a folder, following each link once."""

    def stop(error: OSError) -> None:
        what = f"this folder cannot be read ({error.strerror}), and may hold logs"
        remedy = "Get permission to read it, or name the other folders and files one by one"
        raise refuse(what, remedy, file=error.filename)

    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=stop, followlinks=True):
        is_new = (real := Path(parent).resolve()) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and _is_visible(name))
        files += [Path(parent, name) for name in names if is_new and _is_visible(name)]
    return files


def _without_data_sets(files: list[Path], folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the files that are neither in a shared data set nor its key, and those data sets."""
    for parent in folder.resolve().parents[:3]:
        if bids.is_shared(parent) and folder.resolve().relative_to(parent).parts[0][:4] == "sub-":
            what = "this folder is part of a shared data set, and cannot be read on its own"
            raise refuse(what, f"Give the whole data set's folder, {parent}", file=folder)
    marks = (path for path in files if path.name == Path(bids.MANIFEST).name)
    data_sets = [path.parent.parent for path in marks if bids.is_shared(path.parent.parent)]
    keys = {bids.key_file_of(folder).name for folder in data_sets}
    own = (p for p in files if p.name not in keys and not any(map(p.is_relative_to, data_sets)))
    return list(own), data_sets


def _without_plans(files: list[Path], found: Found) -> list[Path]:
    """Keep only the logs of a folder that ``design`` wrote, and not its lists of trials to run."""
    folders = {path.parent for path in files if path.name == "study.toml"}
    plans = [f for f in folders if (f / "trials.csv").is_file() and (f / "logs").is_dir()]
    for plan in plans:
        inside = (path for path in files if path.is_relative_to(plan))
        files = found.without(files, (p for p in inside if plan / "logs" not in p.parents), None)
        found.passed_over[plan / "trials.csv"] = "the plan of the study, as is all outside its logs"
    return files


def _with_saved_folders(files: list[Path], found: Found) -> list[Path]:
    """Put each saved folder in the place of its files."""
    saved = set(filter(storage.is_saved, {path.parent for path in files}))
    inside = [path for path in files if path.parent in saved]
    added = (path for path in inside if path.name not in storage.FILES)
    files = found.without(files, added, "added to a folder that vrbehavior saved")
    return [*found.without(files, inside, None), *saved]


def _with_uxf_sessions(files: list[Path], found: Found) -> list[Path]:
    """Keep the results of each UXF session, or its folder if it has only trackers."""
    trackers = [path for path in files if uxf.is_tracker_file(path)]
    results = {path.parent.absolute() for path in files if uxf.is_results_file(path)}
    bare = set(filter(None, map(uxf.session_of, trackers))) - results
    for path in (p for p in trackers if results and results.isdisjoint(p.absolute().parents)):
        what = (
            "this UXF tracker file belongs to a session that has no trial_results.csv, as after a "
            "crash"
        )
        remedy = "Restore that file, or move the session's folder out of the experiment's folder"
        raise refuse(what, remedy, file=path)
    # Another program may call its file trial_results.csv too, and keep other logs beside it.
    tracked = {folder for path in trackers for folder in path.absolute().parents[:2]}
    sessions = bare | {f for f in results if uxf.is_session_folder(f) or f in tracked}
    inside = [p for p in files if sessions and not sessions.isdisjoint(p.absolute().parents)]
    inside = [path for path in inside if not uxf.is_results_file(path)]
    own = [path for path in inside if uxf.is_tracker_file(path) or path.name.lower() in _UXF_OWN]
    found.described_by += own
    files = found.without(files, own, None)
    why = "in a UXF session, but neither its trial_results.csv nor a tracker's file"
    return [*found.without(files, sorted(set(inside) - set(own)), why), *bare]


def _with_bids_trials(files: list[Path], found: Found) -> list[Path]:
    """Keep the events and beh files of each BIDS data set, and recordings that have no events."""
    of_trials = [path for path in files if bids_names.Name.of_trials(path)]
    motion = [path for path in files if bids_names.is_motion(path)]
    roots = {bids_names.root_of(path) for path in [*of_trials, *motion]}
    if not roots:
        return files
    not_raw = {root / name for root in roots for name in bids_names.NOT_RAW}
    outside = [path for path in files if not not_raw.isdisjoint(path.absolute().parents)]
    files = found.without(files, outside, "not among the raw data of the BIDS data set")
    people = [p for p in files if p.name == bids.PARTICIPANTS and p.absolute().parent in roots]
    if found.sheet is None and len(people) == 1:
        found.sheet = people[0]
    kept = {*of_trials, *(path for path in motion if not bids_names.events_of(path))}
    named = [(path, bids_names.Name.of(path)) for path in files if path not in kept]
    parts = [path for path, name in named if name and name.entities]
    parts += [path for path in files if path.suffix == ".json" and path.absolute().parent in roots]
    found.described_by += parts
    return found.without(files, parts, "other parts of the BIDS data set")


def add_folder(folder: Path, found: Found) -> None:
    """Add what may be a log in and below a folder, and list the rest as passed over."""
    files, data_sets = _without_data_sets(_walk(folder), folder)
    files = _without_plans(files, found)
    files = [path for path in files if path.suffix.lower() != ".toml"]  # our own settings
    files = _with_bids_trials(files, found)
    files = [path for path in files if not found.is_sheet(path)]
    files = _with_uxf_sessions(_with_saved_folders(files, found), found)
    suffixes = (*TABLE_SUFFIXES, *TEXT_SUFFIXES, *UNLIKELY_SUFFIXES)
    others = [
        path
        for path in files
        if (suffix_of(path) not in suffixes and not path.is_dir())
        or path.stem.lower() in _ABOUT_THE_DATA
    ]
    files = found.without(files, others, "not a table of data")
    if any(path.is_dir() or suffix_of(path) in TABLE_SUFFIXES for path in files):
        why = "a data set that vrbehavior shared, which may repeat the logs beside it"
        found.without(files, data_sets, why)
    else:
        files += data_sets
    if not files and found.sheet is None:
        what = f"this folder holds no {', '.join(TABLE_SUFFIXES + TEXT_SUFFIXES)} file"
        raise refuse(what, "Give the folder of the logs, or name the files", file=folder)
    found.sources += sorted(files, key=lambda path: natural_key(str(path)))
    found.folder_of |= dict.fromkeys(files, folder)

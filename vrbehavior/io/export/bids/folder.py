"""Write the files of a data set."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from vrbehavior import __version__
from vrbehavior._utils.files import is_clutter, sha256_of, whole_folder
from vrbehavior._utils.progress import progress
from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.errors import first_few, refuse
from vrbehavior.io.export.bids import codebook, names
from vrbehavior.io.export.bids.motion import TRACKING_SYSTEM, recording
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.bids import tsv
from vrbehavior.io.formats.bids.manifest import Column, Manifest

Files = Iterator[tuple[str, Any]]  # each one's place in the data set, and what ``_write`` takes

_SESSION = schema.KEY[:3]


def _write(path: Path, content: pd.DataFrame | dict[str, Any] | str) -> str:
    """Write a table, a JSON file or plain text, and return the file's hash."""
    if isinstance(content, pd.DataFrame):
        content = tsv.table_text(content, has_header=not path.name.endswith("_motion.tsv"))
    elif isinstance(content, dict):
        content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data := content.encode())
    return hashlib.sha256(data).hexdigest()


def _stored(table: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    return table[[c.name for c in columns]].set_axis([c.stored_as for c in columns], axis=1)


def _trial_files(contents: Contents, of_people: list[str], advance: Callable[[int], None]) -> Files:
    """Yield the table of participants, with the columns ``of_people``, and each session's files."""
    trials, columns = contents.trials, names.columns_of(contents.trials)
    subs, tasks, sessions = (names.labels(trials[name]) for name in _SESSION)
    in_sheet = [column for column in columns if column.name in ["participant", *of_people]]
    people = _stored(trials.drop_duplicates("participant"), in_sheet)
    people.insert(0, "participant_id", [f"sub-{subs[name]}" for name in people["participant"]])
    yield bids.PARTICIPANTS, people
    yield "participants.json", codebook.of_participants(people, in_sheet)

    columns = [column for column in columns if column.name not in of_people]
    table, described = _stored(trials, columns), codebook.codebook("trials", columns)
    for (participant, setup, session), rows in table.groupby(_SESSION, sort=False):
        sub, ses = f"sub-{subs[str(participant)]}", f"ses-{sessions[str(session)]}"
        name = f"{sub}_{ses}_task-{tasks[str(setup)]}"
        # BIDS has no empty recording.
        moved = rows["has_trace"] & bool(contents.traces.lengths[rows.index].any())
        if moved.any():
            stem = f"{sub}/{ses}/motion/{name}_tracksys-{TRACKING_SYSTEM}"
            traces = contents.traces.take(rows.index[moved].to_numpy())
            for ending, content in recording(traces, rows[moved], str(setup)).items():
                yield f"{stem}_{ending}", content
            yield f"{stem}_events.json", codebook.OF_RECORDING | described
        if not moved.all():
            yield f"{sub}/{ses}/beh/{name}_beh.tsv", rows[~moved]
            yield f"{sub}/{ses}/beh/{name}_beh.json", {"TaskName": setup} | described
        advance(len(rows))


def _other_files(contents: Contents, title: str, *, anonymised: bool) -> Files:
    yield "README", codebook.readme(contents, title, anonymised=anonymised)
    yield "dataset_description.json", codebook.about_data_set(title, "raw")
    yield f"{bids.RESULTS}/dataset_description.json", codebook.about_data_set(title, "derivative")
    for name, table in {"exclusions": contents.exclusions, "actions": contents.actions}.items():
        if table is not None:
            columns = names.columns_of(table)
            yield f"{bids.RESULTS}/{name}.tsv", _stored(table, columns)
            yield f"{bids.RESULTS}/{name}.json", codebook.codebook(name, columns)


def _replaceable(folder: Path, *, anonymised: bool) -> list[str]:
    """Return what an earlier data set left in a folder. Refuse one that holds anything else."""
    if not bids.is_shared(folder):
        return []
    earlier = Manifest.of(folder)
    held = {
        path.relative_to(folder).as_posix(): path
        for path in folder.rglob("*")
        if not is_clutter(path.name) and not (path.is_dir() and any(path.iterdir()))
    }
    others = sorted(
        name
        for name, path in held.items()
        if name != bids.MANIFEST
        and (not path.is_file() or earlier.files.get(name) != sha256_of(path))
    )
    if others:
        what = f"files were added or changed since this data set was written: {first_few(others)}"
        raise refuse(what, "Name a new folder, so that they are not lost", file=folder)
    if earlier.anonymised and not anonymised:
        what = "this folder holds an anonymised data set, and the new one would not be anonymised"
        raise refuse(
            what,
            "Name a new folder, or leave out --keep-names (in Python, keep_names=)",
            file=folder,
        )
    return [path.name for path in folder.iterdir()]


@contextmanager
def new_data_set(
    contents: Contents, folder: Path, title: str, *, anonymised: bool
) -> Iterator[None]:
    """Write the tables and settings of ``contents``. They appear only if the block succeeds."""
    trials, settings = contents.trials, contents.settings
    of_sheet = settings.get("participant_columns", [])
    personal = [c for c in trials.columns if c in of_sheet or c.lower() in codebook.OF_PEOPLE]
    n_values = trials.groupby("participant")[personal].nunique(dropna=False)
    of_people = [name for name in personal if (n_values[name] == 1).all()]
    with (
        whole_folder(folder, _replaceable(folder, anonymised=anonymised)) as draft,
        progress("Sharing", len(trials)) as advance,
    ):
        files = chain(
            _other_files(contents, title, anonymised=anonymised),
            _trial_files(contents, of_people, advance),
        )
        manifest = Manifest(
            written_by=f"vrbehavior {__version__}",
            anonymised=anonymised,
            n_withdrawn=settings.get("n_withdrawn", 0),
            detector=settings.get("detector", {}),
            exclusion_rules=settings.get("exclusion_rules", []),
            reading_exclusions=settings.get("reading_exclusions", []),
            participant_columns=of_sheet,
            trials=names.columns_of(trials),
            in_participants_file=of_people,
            exclusions=names.columns_of(contents.exclusions),
            files={name: _write(draft / name, content) for name, content in files},
        )
        _write(draft / bids.MANIFEST, manifest.model_dump())
        yield

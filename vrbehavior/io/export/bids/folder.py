"""Write the files of a data set."""

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import __version__
from vrbehavior._utils.files import is_clutter, sha256_of, whole_folder
from vrbehavior._utils.progress import progress
from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.errors import first_few, refuse
from vrbehavior.io.export.bids import codebook, names
from vrbehavior.io.export.bids.motion import TRACKING_SYSTEM, Recording
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.bids import tsv
from vrbehavior.io.formats.bids.manifest import Column, Manifest

Files = Iterator[tuple[str, str]]  # each one's place in the data set, and its text

_SESSION = schema.KEY[:3]


def _json(values: Any) -> str:
    return json.dumps(values, indent=2, ensure_ascii=False) + "\n"


def _stored(table: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    return table[[c.name for c in columns]].set_axis([c.stored_as for c in columns], axis=1)


def _motion_files(stem: str, task: dict[str, str], recording: Recording) -> Files:
    samples = recording.samples()
    channels = recording.channels(list(samples.columns))
    yield f"{stem}_motion.tsv", tsv.table_text(samples, has_header=False)
    yield f"{stem}_motion.json", _json(task | recording.sidecar(channels))
    yield f"{stem}_channels.tsv", "".join("\t".join(row) + "\n" for row in channels)


def _session_files(
    contents: Contents,
    columns: list[Column],
    labels: list[dict[str, str]],
    advance: Callable[[float], None],
) -> Files:
    trials, described = contents.trials, codebook.codebook("trials", columns)
    table = _stored(trials, columns)
    has_trace, rt_s = trials["has_trace"].to_numpy(), trials["rt_s"].to_numpy()
    sessions = trials.groupby(_SESSION, sort=False).ngroup().to_numpy()
    order, ends = np.argsort(sessions, kind="stable"), np.cumsum(np.bincount(sessions)).tolist()
    spans = list(map(slice, [0, *ends[:-1]], ends))
    for span, traces in zip(spans, contents.traces.take(order).split(spans), strict=True):
        rows = order[span]
        key = [trials[name].iat[rows[0]] for name in _SESSION]
        sub, task, ses = (label[str(value)] for label, value in zip(labels, key, strict=True))
        stem = f"sub-{sub}/ses-{ses}/{{}}/sub-{sub}_ses-{ses}_task-{task}"
        task_name = {"TaskName": str(key[1])}
        moved = has_trace[rows] & traces.lengths.any()  # BIDS has no empty recording
        if moved.any():
            recording = Recording(traces.take(np.flatnonzero(moved)), rt_s[rows[moved]])
            own = table.take(rows[moved]).reset_index(drop=True)
            motion = f"{stem.format('motion')}_tracksys-{TRACKING_SYSTEM}"
            yield from _motion_files(motion, task_name, recording)
            yield f"{motion}_events.tsv", tsv.table_text(recording.events().join(own))
            yield f"{motion}_events.json", _json(codebook.OF_RECORDING | described)
        if not moved.all():
            yield f"{stem.format('beh')}_beh.tsv", tsv.table_text(table.take(rows[~moved]))
            yield f"{stem.format('beh')}_beh.json", _json(task_name | described)
        advance(len(rows))


def _people_files(trials: pd.DataFrame, columns: list[Column], label: dict[str, str]) -> Files:
    table = _stored(trials.drop_duplicates("participant"), columns)
    table.insert(0, "participant_id", [f"sub-{label[name]}" for name in table["participant"]])
    yield bids.PARTICIPANTS, tsv.table_text(table)
    yield "participants.json", _json(codebook.codebook("trials", columns))


def _result_files(contents: Contents, title: str) -> Files:
    description = codebook.data_set_description(title, "derivative")
    yield f"{bids.RESULTS}/dataset_description.json", _json(description)
    for name, table in {"exclusions": contents.exclusions, "actions": contents.actions}.items():
        if table is not None:
            columns = names.columns_of(table)
            yield f"{bids.RESULTS}/{name}.tsv", tsv.table_text(_stored(table, columns))
            yield f"{bids.RESULTS}/{name}.json", _json(codebook.codebook(name, columns))


def replaceable(folder: Path, *, anonymised: bool) -> list[str]:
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
        raise refuse(what, "Add --anonymise, or name a new folder", file=folder)
    return [path.name for path in folder.iterdir()]


def write_data_set(contents: Contents, folder: Path, title: str, *, anonymised: bool) -> None:
    """Write everything in ``contents`` but its warnings and sources, whole or not at all."""
    trials, settings = contents.trials, contents.settings
    columns, labels = names.columns_of(trials), [names.labels(trials[name]) for name in _SESSION]
    of_sheet = settings.get("participant_columns", [])
    n_values = trials.groupby("participant")[of_sheet].nunique(dropna=False)
    of_people = [name for name in of_sheet if (n_values[name] == 1).all()]
    of_trials = [column for column in columns if column.name not in of_people]
    in_sheet = [column for column in columns if column.name in ["participant", *of_people]]

    def files(advance: Callable[[float], None]) -> Files:
        yield "dataset_description.json", _json(codebook.data_set_description(title, "raw"))
        yield "README", codebook.readme(contents, title, anonymised=anonymised)
        yield from _people_files(trials, in_sheet, labels[0])
        yield from _session_files(contents, of_trials, labels, advance)
        yield from _result_files(contents, title)

    with (
        whole_folder(folder, replaceable(folder, anonymised=anonymised)) as draft,
        progress("Sharing", len(trials)) as advance,
    ):

        def written(name: str, text: str) -> str:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data := text.encode())
            return hashlib.sha256(data).hexdigest()

        manifest = Manifest(
            written_by=f"vrbehavior {__version__}",
            anonymised=anonymised,
            n_withdrawn=settings.get("n_withdrawn", 0),
            detector=settings.get("detector", {}),
            exclusion_rules=settings.get("exclusion_rules", []),
            reading_exclusions=settings.get("reading_exclusions", []),
            participant_columns=of_sheet,
            trials=columns,
            in_participants_file=of_people,
            exclusions=names.columns_of(contents.exclusions),
            files={name: written(name, text) for name, text in files(advance)},
        )
        written(bids.MANIFEST, _json(manifest.model_dump()))

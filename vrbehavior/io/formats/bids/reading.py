"""Read back a data set that ``share`` wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior._utils.arrays import counting_from
from vrbehavior._utils.files import sha256_of
from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import devices, schema
from vrbehavior.data.csv_tables import typed_frame, unmarked
from vrbehavior.data.record import Contents
from vrbehavior.data.resampling import RATE_HZ
from vrbehavior.data.traces import FREE, Traces, X, Y, Z, quaternion_faults
from vrbehavior.detection.detector import AUTO, DEFAULTS, Detector
from vrbehavior.errors import InputError, counted, first_few, refuse
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.bids.manifest import RESTORE, Column, Manifest
from vrbehavior.io.formats.bids.tsv import read_tsv
from vrbehavior.io.layout.findings import Findings
from vrbehavior.io.sheets.sheet import MAX_BYTES, too_large

_AXES = dict(zip(bids.AXIS_NAMES, (X, Y, Z, FREE), strict=True))


def _types(columns: Sequence[Column]) -> dict[str, str]:
    return {column.stored_as: column.type for column in columns}


def _frame(table: Any, columns: Sequence[Column], manifest: Manifest) -> pd.DataFrame:
    types, has_marks = _types(columns), manifest.format_version >= 2
    table = pa.table({name: unmarked(table[name]) if has_marks else table[name] for name in types})
    return typed_frame(table, types).set_axis([column.name for column in columns], axis=1)


def _traces(events: Any, events_path: Path) -> Traces:
    """Return the samples of each trial in an events file."""
    stem = events_path.name.removesuffix("events.tsv")
    path = events_path.with_name(f"{stem}motion.tsv")
    names = read_tsv(path.with_name(f"{stem}channels.tsv"), {"name": "string"})["name"].to_pylist()
    motion = read_tsv(path, dict.fromkeys(map(str, names), "number"), has_header=False)
    first, lengths = (events[name].fill_null(0).to_numpy() for name in ("sample", "n_samples"))
    axis = [_AXES.get(name) for name in events["trace_axis"].fill_null("y").to_pylist()]
    is_inside = (np.minimum(first, lengths) >= 0) & (lengths <= len(motion) - first)
    is_whole = is_inside.all() and lengths.sum() <= len(motion)
    if not is_whole or None in axis or not {bids.TRIAL_TIME, bids.ANGLE} <= set(names):
        what = (
            "this file is incomplete: it lacks samples or channels that its session's events "
            "file lists"
        )
        raise refuse(what, RESTORE, file=path)
    rows = counting_from(first, lengths)
    channels = {name: motion[name].to_numpy()[rows] for name in motion.column_names}
    traces = Traces(
        channels[bids.TRIAL_TIME], channels[bids.ANGLE], lengths, held=channels.get(bids.HELD)
    )
    faults = [(wrong, what) for _, wrong, what, _ in traces.faults()]
    if channels.keys() & set(bids.QUATERNION):
        poses = np.array([channels.get(name, rows * np.nan) for name in bids.QUATERNION])
        faults += [(wrong, what) for wrong, what, _ in quaternion_faults(poses)]
        faults.append((np.isnan(poses[0]), "the orientation is missing"))
        traces = replace(traces, orientation=poses, axis=np.array(axis, np.int64))
    for wrong, what in faults:
        if wrong.any():
            raise refuse(what, RESTORE, file=path, row=int(rows[wrong.argmax()]) + 1)
    return traces


def _hashes(folder: Path, manifest: Manifest, findings: Findings) -> dict[str, str]:
    """Return the hash of each table by its place, and warn of those that are not as shared."""
    found = [*folder.glob("sub-*/ses-*/*/sub-*.tsv"), folder / bids.PARTICIPANTS]
    found = sorted(path for path in [*found, folder / bids.EXCLUSIONS] if path.is_file())
    if sum(path.stat().st_size for path in found) > MAX_BYTES:
        raise too_large(folder)
    hashes = {path.relative_to(folder).as_posix(): sha256_of(path) for path in found}
    listed = [name for name in manifest.files if name.startswith("sub-") and name.endswith(".tsv")]
    for names, what in (
        ([name for name in listed if name not in hashes], "went missing"),
        ([name for name in hashes if hashes[name] != manifest.files.get(name)], "changed"),
    ):
        if names:
            what = f"{counted(len(names), 'table')} {what} after sharing ({first_few(names)})"
            findings.warn(what, f"If you did not intend that, {RESTORE.lower()}", str(folder))
    return hashes


def _trials(folder: Path, manifest: Manifest, names: list[str]) -> tuple[pd.DataFrame, Traces]:
    results = schema.names("trials", ("analysed",))  # analysis finds these again
    columns = [column for column in manifest.trials if column.name not in results]
    of_people = [column for column in columns if column.name in manifest.in_participants_file]
    own = [column for column in columns if column not in of_people]
    tables, traces = [], []
    for path in (folder / name for name in names):
        has_motion = path.name.endswith("_events.tsv")
        table = read_tsv(path, _types(own) | (bids.PLACING if has_motion else {}))
        tables.append(table.select(list(_types(own))))
        traces.append(_traces(table, path) if has_motion else Traces.empty(len(table)))
    trials = _frame(pa.concat_tables(tables), own, manifest)
    if of_people:
        of_people += [column for column in own if column.name == "participant"]
        path = folder / bids.PARTICIPANTS
        people = _frame(read_tsv(path, _types(of_people)), of_people, manifest)
        if people["participant"].duplicated().any():
            raise refuse("a participant has two rows", RESTORE, file=path)
        trials = trials.merge(people, on="participant", how="left")
    # The files part a session's trials by whether they have a trace, which is no order of showing.
    order = natural_order(trials.reindex(columns=schema.KEY).fillna(""), schema.KEY)
    trials = trials[[column.name for column in columns]].take(order).reset_index(drop=True)
    return trials, Traces.concatenate(traces).take(order)


def _other_than_default(used: Mapping[str, Any], trials: pd.DataFrame, traces: Traces) -> list[str]:
    """Return the options of the authors' analysis that a default one would not take."""
    found = devices.devices_of(trials, traces) if used else []
    unset = dict.fromkeys(DEFAULTS["hand"]) | {"rate_hz": RATE_HZ, "min_gap_s": 0, "smooth_s": 0}
    defaults = [Detector.default_for(device, **unset).settings for device in found]
    return [
        f"{name}={value!r}"
        for name, value in used.items()
        if value != AUTO and any(default.get(name, 0) != value for default in defaults)
    ]


def participants_of(folder: Path) -> list[str]:
    """Return the names in a shared data set's table of participants."""
    names = read_tsv(folder / bids.PARTICIPANTS, {"participant": "string"})["participant"]
    return list(unmarked(names).to_pylist())


def read_data_set(folder: Path, findings: Findings) -> Contents:
    """Return the trials, traces and exclusions of a shared data set."""
    manifest = Manifest.of(folder)
    hashes = _hashes(folder, manifest, findings)
    if not (names := [name for name in hashes if name.endswith(("_events.tsv", "_beh.tsv"))]):
        raise refuse("this data set holds no trials", RESTORE, file=folder)
    trials, traces = _trials(folder, manifest, names)
    listed = read_tsv(folder / bids.EXCLUSIONS, _types(manifest.exclusions))
    try:
        trials = schema.conform(trials, "trials")
        exclusions = schema.conform(_frame(listed, manifest.exclusions, manifest), "exclusions")
    except InputError as error:
        faults = [replace(p, file=str(folder), row=None, remedy=RESTORE) for p in error.problems]
        raise InputError(faults) from None
    if others := _other_than_default(manifest.detector, trials, traces):
        what = f"this data set's authors found the actions with other options ({', '.join(others)})"
        remedy = "To get their numbers, analyse it with the options that its README gives"
        findings.warn(what, remedy, str(folder))
    kept = {"n_withdrawn", "exclusion_rules", "reading_exclusions", "participant_columns"}
    return Contents(
        trials,
        traces,
        exclusions=exclusions,
        settings={key: value for key, value in manifest.model_dump(include=kept).items() if value},
        sources={str(folder / name): digest for name, digest in hashes.items()},
    )

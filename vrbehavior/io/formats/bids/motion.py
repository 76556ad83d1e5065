"""Read the rotation in anyone's BIDS recording of motion, and cut it into the events' trials."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior._utils.arrays import Floats, counting_from, starts_of
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.io.formats.bids import names, sidecars
from vrbehavior.io.formats.frames import PER_FRAME, read_samples
from vrbehavior.io.layout.columns import EULER, QUATERNION, TRACE_KINDS, layout_lines, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import FAULT, START, Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.io.sheets.sheet import Sheet, distinct_names

_CHANNEL_COLUMNS = ("name", "component", "type", "tracked_point", "units")
_FIELDS = dict(
    zip(("quat_x", "quat_y", "quat_z", "quat_w", *"xyz"), QUATERNION + EULER, strict=True)
)
_TIME = "time_in_recording_s"


@dataclass
class Recording:
    """One tracked point of a motion file. ``columns`` gives the channel of each of our fields."""

    path: Path
    channels: pd.DataFrame  # all of the file's, by their names
    point: str
    columns: dict[str, str]

    @property
    def labels(self) -> list[str]:
        """What a layout's tracker may be called: the point, the tracking system, or both."""
        name = names.Name.of(self.path)
        system = name.entities.get("tracksys", "") if name else ""
        return [label.lower() for label in (self.point, system, f"{system}/{self.point}")]


def _channels(path: Path, opener: Opener) -> pd.DataFrame:
    if not (files := names.inherited(path, "channels", ".tsv")):
        what = "this recording has no channels.tsv, which says what each of its columns holds"
        raise refuse(what, "Restore that file, or download the data set again", file=path)
    sheet = opener.sheet(files[-1], names=(), known=frozenset({"name", "type"}), is_typed=True)
    if sheet.damaged:
        raise InputError(sheet.damaged)
    for name in (name for name in _CHANNEL_COLUMNS if name not in sheet.columns):
        raise sheet.error("BIDS requires this column", "Add it to the file", name)
    table = pd.DataFrame({n: cells.trimmed(text).to_pylist() for n, text in sheet.columns.items()})
    return table.assign(type=table["type"].str.upper()).set_axis(distinct_names(table["name"]))


def _rotations(path: Path, fields: Fields, opener: Opener) -> list[Recording]:
    """List the points of a file that have an orientation, or the channels that the layout names."""
    channels = _channels(path, opener)
    stated = {name: c for name, c in fields.layout.columns.items() if name in PER_FRAME}
    stated = {name: channel for name, channel in stated.items() if channel in channels.index}
    if fields.layout.columns.keys() & set(TRACE_KINDS):
        points = [channels["tracked_point"][stated[k]] for k in TRACE_KINDS if k in stated]
        return [Recording(path, channels, point, stated) for point in points]
    found = []
    for point, own in channels[channels["type"] == "ORNT"].groupby("tracked_point", sort=False):
        columns = {_FIELDS[c]: str(name) for name, c in own["component"].items() if c in _FIELDS}
        columns = {name: columns[name] for name in QUATERNION if name in columns} or columns
        if len(columns) == 1:
            columns = {"angle": str(own.index[0])}
        found += [Recording(path, channels, str(point), columns | stated)] if columns else []
    return found


def chosen_recording(paths: list[Path], fields: Fields, opener: Opener) -> Recording | None:
    """Return the one rotation in these files, or the layout's tracker. The rest is passed over."""
    tracker = fields.layout.section("trace").get("tracker", "").lower()
    every = [r for path in paths if tracker != "none" for r in _rotations(path, fields, opener)]
    fitting = [recording for recording in every if not tracker or tracker in recording.labels]
    if every and len(fitting) != 1:
        what = "several tracked points have an orientation, and any could be the movable object"
        if not fitting:
            what = f"no tracked point with an orientation is called {quoted(tracker)}"
        label = 0 if len({recording.point for recording in every}) == len(every) else 2
        lines = (f"tracker = {toml_text(recording.labels[label])}" for recording in every)
        remedy = f"{layout_lines('trace', *lines)}, whichever is the object that participants "
        remedy += 'turned. To read the trials alone, write tracker = "none"'
        raise refuse(what, remedy, file=every[0].path, kind="layout")
    for path in (path for path in paths if not fitting or path != fitting[0].path):
        fields.findings.pass_over(path, "a recording without the movable object's orientation")
    return fitting[0] if fitting else None


def _times_s(recording: Recording, motion: Sheet, fields: Fields, opener: Opener) -> Floats:
    """Return each sample's time since the first: from its LATENCY channel, or else by the rate."""
    channels = recording.channels
    for channel, unit in channels["units"][channels["type"] == "LATENCY"].items():
        time = cells.numbers(motion.columns[str(channel)]).values
        if (wrong := ~(np.diff(time, prepend=-np.inf) >= 0)).any():
            what = "this sample's time is missing, or earlier than that of the sample before it"
            row = int(motion.rows[wrong.argmax()])
            raise refuse(what, "Correct it", file=motion.file, row=row, column=str(channel))
        fields.findings.read_as("time", str(channel), fields.sheet.file, "the LATENCY channel")
        return time / 1000 if sidecars.unit_of(unit) == "ms" else time
    about = sidecars.sidecar(recording.path, "motion", opener)
    for key in ("SamplingFrequencyEffective", "SamplingFrequency"):
        if isinstance(rate_hz := about.get(key), int | float) and rate_hz > 0:
            fields.findings.read_as("time", "", fields.sheet.file, f"from the sidecar's {key}")
            return np.asarray((motion.rows - 1) / rate_hz)
    what = "the times of the samples are unknown, as no motion.json gives their SamplingFrequency"
    raise refuse(what, "Restore that file, or add the rate in Hz to it", file=recording.path)


def _frames(recording: Recording, motion: Sheet, fields: Fields, opener: Opener) -> Fields:
    """Return the channels as the fields of a frame log, with the units and order that they have."""
    stated = {**fields.layout.stated, "units": {"time": "s"}}
    layout = replace(fields.layout, stated=stated)
    own = recording.channels.loc[[c for name, c in recording.columns.items() if name != "held"]]
    units = set(own["units"].map(sidecars.unit_of)) & {"deg", "rad"}
    if unit := (units.pop() if len(units) == 1 else fields.layout.section("units").get("angle")):
        layout = sidecars.assuming(layout, "units", angle=unit)
    if "rot_x" in recording.columns and "euler_order" not in layout.section("trace"):
        about = sidecars.sidecar(recording.path, "channels", opener)
        frame = own["reference_frame"].iloc[0] if "reference_frame" in own else ""
        order = str(sidecars.entry(about, "reference_frame", "Levels", frame, "RotationOrder"))
        if sorted(order.lower()) == [*"xyz"]:
            layout = sidecars.assuming(layout, "trace", euler_order=order.lower())
        elif sum(len(motion.columns[name].unique()) > 1 for name in own.index) > 1:
            what = "no channels.json gives the RotationOrder in which these Euler angles apply"
            remedy = layout_lines("trace", 'euler_order = "zxy" for Unity, or your own order')
            raise refuse(what, remedy, file=recording.path, kind="layout")
    return Fields(motion, recording.columns | {"time": _TIME}, layout, fields.findings)


def add_traces(
    part: Part, ends_s: Floats, recording: Recording, fields: Fields, opener: Opener
) -> None:
    """Give each trial the samples from its onset to its end, both on the recording's clock."""
    motion = opener.sheet(recording.path, names=list(recording.channels.index), keep={})
    if motion.damaged:
        raise InputError(motion.damaged)
    time_s = _times_s(recording, motion, fields, opener)
    frames = _frames(recording, motion, fields, opener)
    onsets_s = part.trials[START].to_numpy()
    first = np.searchsorted(time_s, onsets_s - 1e-9)
    last = np.searchsorted(time_s, ends_s - 1e-9).clip(max=len(time_s) - 1)
    lengths = np.where(np.isnan(onsets_s), 0, last + 1 - first).clip(0)
    has_samples, rows = lengths > 0, counting_from(first, lengths)
    if not has_samples.any():
        what = f"none of these events begins within the recording {recording.path.name}"
        raise fields.sheet.error(what, "Give each onset in seconds from the first sample", "onset")
    columns = {name: motion.columns[name].take(rows) for name in recording.columns.values()}
    columns[_TIME] = pa.chunked_array([pa.array(time_s[rows]).cast(pa.string())])
    frames.sheet = replace(motion, columns=columns, rows=motion.rows[rows])
    traces = read_samples(frames, starts_of(lengths[has_samples]))
    for place, fault in frames.faults.items():
        part.trials.loc[np.flatnonzero(has_samples)[place], FAULT] = str(fault)
    part.traces = traces.take(np.where(has_samples, np.cumsum(has_samples) - 1, -1))
    part.trials["has_trace"], part.on_own_clock = has_samples, True
    part.columns |= frames.columns
    fields.findings.note("Tracked point", quoted(recording.point), part.file)

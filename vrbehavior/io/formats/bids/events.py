"""Read an events or beh file of anyone's BIDS data set, by its name and its sidecars."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from vrbehavior._utils.arrays import Floats
from vrbehavior.io.formats.bids import motion, names, sidecars
from vrbehavior.io.formats.trial_table import read_trial_table
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import ROW, START, Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.io.sheets.sheet import Sheet

_IN_WORDS = {"s": "seconds", "ms": "milliseconds", "deg": "degrees", "rad": "radians"}


def whole_recording(path: Path) -> Sheet:
    """Return one event that lasts as long as a recording which has no events file."""
    return Sheet(str(path), {"onset": pa.chunked_array([["0"]])}, np.ones(1, np.int64), 0)


def _ends_s(part: Part, events: Sheet) -> Floats:
    """Return when each trial ends: at its response, after its duration, or at the next trial."""
    onsets_s, rt_s = (part.trials[name].to_numpy(float) for name in (START, "rt_s"))
    later = np.append(np.unique(onsets_s[np.isfinite(onsets_s)]), [np.inf, np.inf])
    ends_s = later[np.searchsorted(later[:-2], onsets_s, side="right")]
    if "duration" in events.columns:
        duration_s = cells.numbers(events.columns["duration"], ",").values
        duration_s = duration_s[np.searchsorted(events.rows, part.trials[ROW])]
        ends_s = np.where(duration_s > 0, onsets_s + duration_s, ends_s)
    return np.where(rt_s > 0, onsets_s + rt_s, ends_s)


def read_events(fields: Fields, path: Path, opener: Opener) -> Part:
    """Return a file's trials, with the movement in the recording that it belongs to, if any."""
    name = names.Name.of(path)
    about = sidecars.sidecar(path, name.suffix, opener) if name else {}
    paths = [path] if names.is_motion(path) else names.recordings_of(path)
    recording = motion.chosen_recording(paths, fields, opener)
    of_motion, events = replace(fields), fields.sheet  # the sidecar's units are not the channels'
    units = sidecars.take_units(fields, about)
    sidecars.take_levels(fields, about)
    if recording:
        if "onset" not in events.columns:
            raise events.error("BIDS requires this column", "Add it to the file", "onset")
        fields.columns["start_time"] = "onset"
        fields.layout = sidecars.assuming(fields.layout, "units", time="s")
    part = read_trial_table(fields)
    for field, unit in units.items():
        how = f"in {_IN_WORDS[unit]}, as the sidecar says"
        fields.findings.read_as(field, fields.columns[field], part.file, how)
    if recording and len(part.trials):
        fields.findings.read_as("start_time", "onset", part.file, "in seconds")
        motion.add_traces(part, _ends_s(part, events), recording, of_motion, opener)
    return part

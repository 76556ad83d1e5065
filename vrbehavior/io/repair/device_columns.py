"""Read what a log or its layout states about the device, and give a stick's angles their scale."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior.data import schema, unknown
from vrbehavior.data.devices import DEVICE, GAIN, HAND, STICK
from vrbehavior.data.traces import PAPER_GAIN_DEG_S
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings, Part
from vrbehavior.io.sheets.sheet import plain

_WORDS = dict.fromkeys(("stick", "thumbstick", "joystick", "keys"), STICK)
_WORDS |= dict.fromkeys(("hand", "mouse"), HAND)
_MAX_GAIN_DEG_S = 1e5


def _claim(part: Part, name: str) -> "pd.Series[str] | None":
    """Give a column our spelling of its name, and return its cells as text."""
    column = next((c for c in part.trials.columns if plain(c) == plain(name) and c[0] != " "), None)
    if column is not None and name not in part.trials:
        part.trials = part.trials.rename(columns={column: name})
    return None if column is None else schema.as_text(part.trials[name])


def _read_columns(part: Part, findings: Findings) -> None:
    reasons = _claim(part, unknown.COLUMN)
    if reasons is not None and not reasons.dropna().isin(list(unknown.REASONS)).all():
        part.trials = part.trials.rename(columns={unknown.COLUMN: f"{unknown.COLUMN}_in_file"})
    if (words := _claim(part, DEVICE)) is not None:
        known = {word: _WORDS.get(word.strip().lower()) for word in words.dropna().unique()}
        for word in (w for w, name in known.items() if not name and w.strip().lower() != "none"):
            what = (
                f"the value {quoted(word)} does not say whether a stick or a hand turned the object"
            )
            remedy = (
                "Write stick or hand, or leave the cell empty where nothing can be turned. If the "
                'column means something else, write ignore = ["turned_by"] in a layout file'
            )
            raise refuse(what, remedy, file=part.file, column=DEVICE)
        is_ours = all(word == name for word, name in known.items())
        part.trials[DEVICE] = words if is_ours else words.map(known).astype(schema.TEXT)
    if (text := _claim(part, GAIN)) is not None:
        gain_deg_s = pd.to_numeric(part.trials[GAIN], errors="coerce").astype(float)
        wrong = (text.notna() & ~(gain_deg_s.abs() <= _MAX_GAIN_DEG_S)).to_numpy()
        remedy = "Write the object's speed at full deflection, in degrees a second"
        part.reject(findings, wrong, "this is not the gain of a stick", remedy, GAIN)
        part.trials[GAIN] = gain_deg_s.mask(wrong | (gain_deg_s == 0))


def state_devices(part: Part, layout: Layout, findings: Findings) -> None:
    """Fill in the trials' device and gain, and scale a stick's angles by that gain."""
    _read_columns(part, findings)
    trials, has_trace = part.trials, part.trials["has_trace"].to_numpy(bool)
    if not part.has_traces:
        return
    names = trials.get(DEVICE, pd.Series(None, trials.index, schema.TEXT))
    gain_deg_s = trials.get(GAIN, pd.Series(np.nan, trials.index))
    if (stated := layout.section("trace").get("gain_deg_s")) is not None:
        is_open = gain_deg_s.isna() & has_trace & (names != HAND).to_numpy(bool)
        trials[GAIN] = gain_deg_s = gain_deg_s.mask(is_open, stated)
    if "stick" in part.columns:
        trials[DEVICE] = names.mask(has_trace, STICK)
        scale = part.traces.per_sample(gain_deg_s.fillna(PAPER_GAIN_DEG_S) / PAPER_GAIN_DEG_S)
        part.traces = replace(part.traces, angle_deg=part.traces.angle_deg * scale)
        unknown.mark(trials, has_trace & gain_deg_s.isna().to_numpy(), unknown.NO_GAIN)

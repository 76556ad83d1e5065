"""What turned the object, a stick or a hand. The default detection method follows from that."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import schema, targets, unknown
from vrbehavior.data.movement import Movement, some_of
from vrbehavior.data.record import Contents
from vrbehavior.data.traces import PAPER_GAIN_DEG_S, Traces

STICK, HAND = "stick", "hand"
METHODS = {STICK: "hysteresis", HAND: "hand"}
DEVICE, GAIN = "turned_by", "gain_deg_s"  # columns of the trials
# Of full deflection. 150°/s is from Khazoum et al. 2025, Appendix A.3, and 25°/s from their data.
THRESHOLD_SHARE, EDGE_SHARE = 150 / PAPER_GAIN_DEG_S, 25 / PAPER_GAIN_DEG_S

_NEAR_THE_PAPERS_DEG_S = (295, 405)
_SLOWEST_STICK_DEG_S = 45.0
_NOISY_STICK = "the object turns at a steady speed, as with a stick, but trembles at rest"


class Device(NamedTuple):
    """What turned the object in some ``trials``, and ``why`` that is known, as a clause."""

    name: str
    gain_deg_s: float  # a stick's speed at full deflection, on the scale of the traces
    why: str
    trials: Flags
    is_gain_measured: bool = False
    is_noisy_stick: bool = False  # it needs a hand's filter, but does not sway as a hand does


def _shown_by(traces: Traces, chosen: Flags) -> tuple[str, str]:
    """Return the device that the traces of some trials show, and why."""
    if traces.held is not None and np.any(traces.total(traces.held, np.fmax)[chosen] == 1):
        return HAND, "the log says when the object was held"
    moves = Movement.of(some_of(traces, chosen))
    # Slight noise does not disturb a stick's thresholds, if those suit all of the turns.
    is_harmless = 3 * moves.tremor_deg_s < EDGE_SHARE * moves.top_deg_s
    is_harmless &= moves.slow_deg_s > THRESHOLD_SHARE * moves.top_deg_s
    if moves.tremor_deg_s > 0 and not is_harmless:
        is_stick = moves.is_steady and moves.top_deg_s >= _SLOWEST_STICK_DEG_S
        return HAND, _NOISY_STICK if is_stick else "the object trembles at rest, as in a hand"
    if not moves.is_steady:
        return HAND, "the object speeds up and slows down gradually, as in a hand"
    if moves.top_deg_s < _SLOWEST_STICK_DEG_S:
        return HAND, "the object turns more slowly than a stick turns it"
    if np.isnan(moves.top_deg_s):
        return STICK, "nothing in the traces points to a hand"
    return STICK, "the object turns at a steady speed, as with a stick"


def stated(trials: pd.DataFrame) -> tuple["pd.Series[Any]", Floats]:
    """Return each trial's stated device and gain. A gain implies a stick."""
    gain_deg_s = np.abs(targets.rows_of(trials, [GAIN])[0])
    gain_deg_s[~(gain_deg_s > 0)] = np.nan
    names = trials.get(DEVICE, pd.Series(None, trials.index, schema.TEXT)).astype(schema.TEXT)
    names = names.where(names.isin(list(METHODS)))
    return names.mask(names.isna() & (gain_deg_s > 0), STICK), gain_deg_s


def _sticks(trials: pd.DataFrame, traces: Traces, chosen: Flags, why: str) -> list[Device]:
    """Return a device for each gain among the ``chosen`` trials, which a stick turned."""
    gain_deg_s, nominal = stated(trials)[1], chosen & unknown.lacks_sizes(trials)
    known = chosen & (gain_deg_s > 0)
    found = [
        Device(STICK, gain, f"{why}, with a gain of {gain:g}°/s", known & (gain_deg_s == gain))
        for gain in np.unique(gain_deg_s[known]).tolist()
    ]
    if nominal.any():
        found.append(Device(STICK, PAPER_GAIN_DEG_S, f"{why}, whose gain is not stated", nominal))
    if (others := chosen & ~known & ~nominal).any():
        moves, (low, high) = Movement.of(some_of(traces, others)), _NEAR_THE_PAPERS_DEG_S
        gain = PAPER_GAIN_DEG_S
        if moves.is_steady and (moves.top_deg_s < low or moves.top_deg_s > high):
            gain = float(f"{max(moves.top_deg_s, _SLOWEST_STICK_DEG_S):.2g}")
            why += f", and its top speed of {gain:g}°/s was taken for full deflection"
        found.append(Device(STICK, gain, why, others, is_gain_measured=True))
    return found


def devices_of(trials: pd.DataFrame, traces: Traces) -> list[Device]:
    """Return the devices of the trials with a trace: as stated, or else as each setup's show."""
    has_trace, names = trials["has_trace"].to_numpy(bool), stated(trials)[0]
    is_open, whys = has_trace & names.isna().to_numpy(), dict[str, str]()
    is_noisy_stick = np.zeros(len(trials), bool)
    for setup in trials["setup"][is_open].unique():
        own = is_open & (trials["setup"] == setup).to_numpy(bool)
        name, why = _shown_by(traces, own)
        names, whys = names.mask(own, name), {name: why} | whys
        is_noisy_stick[own] = why == _NOISY_STICK
    by_stick, by_hand = (has_trace & (names == name).to_numpy(bool) for name in (STICK, HAND))
    found = _sticks(trials, traces, by_stick, whys.get(STICK, "the log is of a stick"))
    if by_hand.any():
        why = whys.get(HAND, "the log is of turns by hand")
        only_sticks = bool(is_noisy_stick[by_hand].all())
        found.append(Device(HAND, PAPER_GAIN_DEG_S, why, by_hand, is_noisy_stick=only_sticks))
    return found


def detectors_of(contents: Contents) -> list[tuple[Mapping[str, Any], Flags]]:
    """Return the settings of each detector of an analysis, with a mask of its trials."""
    settings, trials = contents.settings, contents.trials
    if "detector" not in settings:
        return []
    groups = settings.get("detection", {}).get("groups", [])
    if not groups:
        return [(settings["detector"], np.ones(len(trials), bool))]
    names, gain_deg_s = stated(trials)
    gains = np.where(names == STICK, np.nan_to_num(gain_deg_s), 0)
    return [
        (group["detector"], (names == group[DEVICE]).to_numpy(bool) & (gains == group[GAIN]))
        for group in groups
    ]


def as_group(device: Device, trials: pd.DataFrame) -> dict[str, Any]:
    """Return the values by which ``detectors_of`` finds a device's trials again."""
    stated_deg_s = np.nan_to_num(stated(trials)[1][device.trials.argmax()])
    return {DEVICE: device.name, GAIN: float(stated_deg_s) if device.name == STICK else 0.0}


def sentence(method: str, device: Device, *, is_one_of_several: bool) -> str:
    """Say that a method is the default for a device, and why."""
    where = f" in the {device.trials.sum():,} {device.name} trials" if is_one_of_several else ""
    return f"Actions are detected by the {method} method{where}, because {device.why}."


def method_sentences(contents: Contents) -> list[str]:
    """Say which method found the actions, or else will by default, and why."""
    if "detection" in contents.settings and "detector" in contents.settings:
        return list(contents.settings["detection"]["why"])
    if "detector" in contents.settings:
        return [f"Actions are detected by the {contents.settings['detector']['method']} method."]
    found = [] if contents.actions is not None else devices_of(contents.trials, contents.traces)
    return [sentence(METHODS[d.name], d, is_one_of_several=len(found) > 1) for d in found]

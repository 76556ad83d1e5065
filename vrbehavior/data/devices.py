"""What turned the object, a stick or a hand. The default detection method follows from that."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import schema, targets, unknown
from vrbehavior.data.movement import Movement, some_of
from vrbehavior.data.record import Contents
from vrbehavior.data.resampling import MIN_LOW_PASS_HZ, RATE_HZ
from vrbehavior.data.traces import PAPER_GAIN_DEG_S, Traces

STICK, HAND = "stick", "hand"
METHODS = {STICK: "hysteresis", HAND: "hand"}
DEVICE, GAIN = "turned_by", "gain_deg_s"  # columns of the trials
# Of full deflection. 150°/s is from Khazoum et al. 2025, Appendix A.3, and 25°/s from their data.
THRESHOLD_SHARE, EDGE_SHARE = 150 / PAPER_GAIN_DEG_S, 25 / PAPER_GAIN_DEG_S
LOWEST_CUT_HZ = 4.0  # a stronger filter joins pushes that are 0.15 s apart

_NEAR_THE_PAPERS_DEG_S = (295, 405)
_SLOWEST_STICK_DEG_S = 45.0
_FULL_SHARE = 0.75  # of the top speed
_ZIGZAG_SDS = 3.3  # what Movement measures of white noise
_BLURRED_PERIODS = 0.5  # a briefer rest does not bring the filtered speed down to the edge


class Device(NamedTuple):
    """What turned the object in some ``trials``, and ``why`` that is known, as a clause."""

    name: str
    gain_deg_s: float  # a stick's speed at full deflection, on the scale of the traces
    why: str
    trials: Flags
    is_gain_measured: bool = False
    noise_deg: float = 0.0
    low_pass_hz: float = 0.0  # the cut-off that a stick's noise calls for, or 0
    edge_deg_s: float | None = None  # the edge threshold that goes with it


def _filter_for(moves: Movement, gain_deg_s: float) -> tuple[float, float | None]:
    """Return the cut-off that a stick's noise needs, or 0, and the edge threshold with it.

    The cut-off is the highest that leaves the noise's speed an SD of a sixth of the threshold.
    """
    edge_deg_s = EDGE_SHARE * gain_deg_s
    if not moves.noise_deg > edge_deg_s * moves.frame_s:
        return 0.0, None
    # That SD goes with the cut-off to the power of 1.5. This is it for white noise at 1 Hz.
    sd_deg_s = moves.noise_deg / _ZIGZAG_SDS * (22 * moves.frame_s) ** 0.5
    cut_hz = float(f"{(edge_deg_s / sd_deg_s) ** (2 / 3):.2g}")
    cut_hz = min(max(cut_hz, MIN_LOW_PASS_HZ), RATE_HZ / 4)
    return cut_hz, round(min(max(3 * sd_deg_s * cut_hz**1.5, edge_deg_s), 3 * edge_deg_s), 1)


def _is_too_noisy(moves: Movement) -> bool:
    """Return whether the noise would hide the pushes, and the steady speed, of a stick."""
    return 0 < _filter_for(moves, max(moves.top_deg_s, _SLOWEST_STICK_DEG_S))[0] < LOWEST_CUT_HZ


def _shown_by(traces: Traces, chosen: Flags) -> tuple[str, str]:
    """Return the device that the traces of some trials show, and why."""
    if traces.held is not None and np.any(traces.total(traces.held, np.fmax)[chosen] == 1):
        return HAND, "the log says when the object was held"
    moves = Movement.of(some_of(traces, chosen))
    if _is_too_noisy(moves):
        return STICK, "the noise would hide a stick's steady speed"
    # Whoever has a stick either keeps above its threshold, or mostly pushes it all the way.
    has_one_pace = not (
        moves.slow_deg_s < THRESHOLD_SHARE * moves.top_deg_s
        and moves.usual_deg_s < _FULL_SHARE * moves.top_deg_s
    )
    is_stick = moves.is_steady and has_one_pace and moves.top_deg_s >= _SLOWEST_STICK_DEG_S
    if moves.tremor_deg_s > 0 and not is_stick:
        return HAND, "the object trembles at rest, as in a hand"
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


def _stick(traces: Traces, chosen: Flags, why: str, gain_deg_s: float | None) -> Device:
    """Return the stick of some trials, with its filter. A gain of None is measured."""
    moves, (low, high) = Movement.of(some_of(traces, chosen)), _NEAR_THE_PAPERS_DEG_S
    gain, top_deg_s = gain_deg_s or PAPER_GAIN_DEG_S, moves.top_deg_s
    may_be_steady = moves.is_steady or _is_too_noisy(moves)
    if not gain_deg_s and may_be_steady and (top_deg_s < low or top_deg_s > high):
        gain = float(f"{max(top_deg_s, _SLOWEST_STICK_DEG_S):.2g}")
        why += f", and its top speed of {gain:g}°/s was taken for full deflection"
    noise = moves.noise_deg, *_filter_for(moves, gain)
    return Device(STICK, gain, why, chosen, not gain_deg_s, *noise)


def _sticks(trials: pd.DataFrame, traces: Traces, chosen: Flags, why: str) -> list[Device]:
    """Return a device for each gain among the ``chosen`` trials, which a stick turned."""
    gain_deg_s, nominal = stated(trials)[1], chosen & unknown.lacks_sizes(trials)
    known = chosen & (gain_deg_s > 0)
    found = [
        _stick(traces, known & (gain_deg_s == gain), f"{why}, with a gain of {gain:g}°/s", gain)
        for gain in np.unique(gain_deg_s[known]).tolist()
    ]
    if nominal.any():
        found.append(_stick(traces, nominal, f"{why}, whose gain is not stated", PAPER_GAIN_DEG_S))
    if (others := chosen & ~known & ~nominal).any():
        found.append(_stick(traces, others, why, None))
    return found


def devices_of(trials: pd.DataFrame, traces: Traces) -> list[Device]:
    """Return the devices of the trials with a trace: as stated, or else as each setup's show."""
    has_trace, names = trials["has_trace"].to_numpy(bool), stated(trials)[0]
    is_open, whys = has_trace & names.isna().to_numpy(), dict[str, str]()
    for setup in trials["setup"][is_open].unique():
        own = is_open & (trials["setup"] == setup).to_numpy(bool)
        name, why = _shown_by(traces, own)
        names, whys = names.mask(own, name), {name: why} | whys
    by_stick, by_hand = (has_trace & (names == name).to_numpy(bool) for name in (STICK, HAND))
    found = _sticks(trials, traces, by_stick, whys.get(STICK, "the log is of a stick"))
    if by_hand.any():
        why = whys.get(HAND, "the log is of turns by hand")
        found.append(Device(HAND, PAPER_GAIN_DEG_S, why, by_hand))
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


def blur(low_pass_hz: float) -> str:
    """Say what a filter hides of a stick's movement, as a phrase."""
    return f"pushes and rests of under {_BLURRED_PERIODS / low_pass_hz:.2f} s"


def sentence(method: str, device: Device, low_pass_hz: float, *, is_one_of_several: bool) -> str:
    """Say that a method, with its filter, is the default for a device, and why."""
    where = f" in the {device.trials.sum():,} {device.name} trials" if is_one_of_several else ""
    said = f"Actions are detected by the {method} method{where}, because {device.why}."
    if device.low_pass_hz and low_pass_hz:
        said += (
            f" Noise or rounding of about {device.noise_deg:.1g}° is filtered out at "
            f"{low_pass_hz:g} Hz, which can hide {blur(low_pass_hz)}."
        )
    return said


def method_sentences(contents: Contents) -> list[str]:
    """Say which method found the actions, or else will by default, and why."""
    if "detection" in contents.settings and "detector" in contents.settings:
        return list(contents.settings["detection"]["why"])
    if "detector" in contents.settings:
        return [f"Actions are detected by the {contents.settings['detector']['method']} method."]
    found = [] if contents.actions is not None else devices_of(contents.trials, contents.traces)
    several = len(found) > 1
    return [sentence(METHODS[d.name], d, d.low_pass_hz, is_one_of_several=several) for d in found]

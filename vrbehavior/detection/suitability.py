"""Refuse the default method where its actions would not be the turns that people made."""

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.devices import LOWEST_CUT_HZ, STICK, Device, blur
from vrbehavior.detection.detector import Detector
from vrbehavior.errors import InputError, listed, refuse
from vrbehavior.quality.measuring import actions as measuring
from vrbehavior.quality.measuring.traces import counts_of, drift_deg_s
from vrbehavior.quality.sessions import Sessions

_FEWEST_TRIALS, _MOST_MISSED = 3, 0.15  # of a session, to show that its stick's gain is another


def _refusal(sessions: Sessions, chosen: "pd.Series[bool]", what: str, remedy: str) -> InputError:
    who = listed(sessions.keys["participant"][chosen.index[chosen]].unique(), "participant")
    return refuse(f"for {who}, {what}", remedy)


def check_noise(devices: list[Device]) -> None:
    """Raise an ``InputError`` if the filter that a stick needs would hide ordinary pushes."""
    for device in (device for device in devices if 0 < device.low_pass_hz < LOWEST_CUT_HZ):
        cut_hz = device.low_pass_hz
        raise refuse(
            f"the logged rotation has noise or rounding of about {device.noise_deg:.1g}°, which is "
            f"too much for a stick that turns at {device.gain_deg_s:g}°/s: the filter that removes "
            f"it can also hide {blur(cut_hz)}",
            f"To accept that, give --low-pass {cut_hz:g} (in Python, low_pass_hz={cut_hz:g}). If a "
            'hand turned the object, give --method hand (in Python, method="hand")',
        )


def check_default(
    sessions: Sessions, device: Device, detector: Detector, found: pd.DataFrame, missed_deg: Floats
) -> None:
    """Raise an ``InputError`` if the default method for one device does not suit its trials."""
    if not device.trials.any():
        return
    method = f"the {detector.method} method"
    threshold, edge = detector.threshold_deg_s, detector.edge_threshold_deg_s
    option, argument = f"--method {detector.method}", f'method="{detector.method}"'
    if device.low_pass_hz:
        option += f" --low-pass {detector.low_pass_hz:g} --edge-threshold {edge:g}"
        argument += f", low_pass_hz={detector.low_pass_hz:g}, edge_threshold_deg_s={edge:g}"
    as_it_is = f"To use {method} as it is, give {option} (in Python, {argument})"
    found = found[device.trials[found.index]]

    is_own = sessions.grouped(device.trials).any()
    drift = drift_deg_s(sessions).reindex(is_own.index)
    if (drifts := is_own & (drift > edge)).any():
        what = (
            f"the object never rests, but drifts at up to {drift[drifts].max():.0f}°/s, so "
            f"{method} cannot tell where actions begin and end"
        )
        above = np.ceil(1.5 * drift[drifts].max())
        remedy = (
            f"Give --edge-threshold {above:g} --threshold {max(threshold, 2 * above):g} (in "
            f"Python, edge_threshold_deg_s and threshold_deg_s). {as_it_is}"
        )
        raise _refusal(sessions, drifts, what, remedy)

    turned = found[counts_of(sessions, "n_jumps")[found.index] == 0]  # a snap turn is brief too
    twitches = measuring.twitch_shares(sessions, turned, turned.index.to_numpy(), threshold)
    if (noisy := twitches >= measuring.MOST_TWITCHES).any() and device.name == STICK:
        what = f"{method} would count noise as actions: many are very brief and small"
        remedy = (
            "Give --min-amplitude 10 to ignore them, or --method hand for a tracked hand (in "
            f'Python, min_amplitude_deg=10 or method="hand"). {as_it_is}'
        )
        raise _refusal(sessions, noisy, what, remedy)

    trial = found.index.to_numpy()
    sums = measuring.rotation_sums(sessions, found, trial, missed_deg * device.trials)
    misses = sums["missed_deg"] > sums["inside_deg"]
    if sums["missed_deg"].sum() <= sums["inside_deg"].sum():
        misses &= False
    if device.is_gain_measured:  # some sessions or trials may have had a lower gain
        is_much = sums["missed_deg"] > _MOST_MISSED * (sums["missed_deg"] + sums["inside_deg"])
        misses |= is_much & (sums["n_missed"] >= _FEWEST_TRIALS)
    if misses.any():
        total = sums[misses].sum()
        share = total["missed_deg"] / (total["missed_deg"] + total["inside_deg"])
        what = (
            f"{method} would leave {share:.0%} of the rotation outside any action, as it is slower "
            f"than the threshold of {threshold:g}°/s"
        )
        remedy = (
            f"Give lower speeds, as in --threshold {threshold / 3:.0f} --edge-threshold "
            f"{max(edge / 3, 1):.0f} (in Python, threshold_deg_s and edge_threshold_deg_s)"
        )
        if device.name == STICK:
            remedy += ", or --method hand for a tracked hand. If the stick's gain varies, log it "
            remedy += "in a column gain_deg_s"
        raise _refusal(sessions, misses, what, f"{remedy}. {as_it_is}")

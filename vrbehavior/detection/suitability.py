"""Warn where a detection method does not suit a participant's traces."""

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.traces import FREE, Traces
from vrbehavior.detection.detector import Detector
from vrbehavior.errors import Notice, counted, listed

KIND = "noisy"  # the next analysis replaces warnings of this kind

# In the study of Khazoum et al., under 10% of anyone's actions are twitches, by any method.
_BRIEF_S, _SMALL_DEG, _SMALL_BRIEF_S = 0.03, 10.0, 0.1
_TWITCH_SHARE, _FEWEST_TWITCHES = 0.25, 5
_LEAST_PATH_DEG = 30.0  # of one trial: less could be a resting hand
_INSIDE_SHARE, _INSIDE_SHARE_OF_GRABS = 0.5, 0.9  # grabs already show that hands are at work
_HAND = 'For tracked hands, use the hand method: --method hand, or method="hand"'


def method_warnings(
    participant: "pd.Series[str]",
    traces: Traces,
    actions: pd.DataFrame,
    path_deg: Floats,
    detector: Detector,
) -> list[Notice]:
    """Return the warnings. ``actions`` is indexed by trial; the other arrays hold one a trial."""
    who, names = pd.factorize(participant)
    actor, duration_s = who[actions.index], actions["duration_s"].to_numpy()
    twitches = (duration_s <= max(_BRIEF_S, 1 / detector.rate_hz)) | (
        (duration_s <= _SMALL_BRIEF_S) & (actions["path_deg"].to_numpy() < _SMALL_DEG)
    )
    n_twitches, n_actions, inside_deg = (
        np.bincount(actor, weights, len(names)) for weights in (twitches, None, actions["path_deg"])
    )
    whole_deg, n_turned = (np.bincount(who, w) for w in (path_deg, path_deg > _LEAST_PATH_DEG))
    noisy = (n_twitches >= _FEWEST_TWITCHES) & (n_twitches >= _TWITCH_SHARE * n_actions)
    share_inside = _INSIDE_SHARE if traces.held is None else _INSIDE_SHARE_OF_GRABS
    missed = (inside_deg < share_inside * whole_deg) & (n_turned > 0) & ~noisy
    messages = []
    if noisy.any():
        share = n_twitches[noisy].sum() / n_actions[noisy].sum()
        remedy = "Try" if detector.method == "hand" else f"{_HAND}. Or try"
        messages.append(
            f"The traces may be too noisy for the threshold: {share:.0%} of the actions of "
            f"{listed(names[noisy], 'participant')} are mere twitches. "
            f"{remedy} smoothing, a least amplitude or a higher threshold."
        )
    if missed.any() and detector.method != "hand":
        share = 1 - inside_deg[missed].sum() / whole_deg[missed].sum()
        messages.append(
            f"The traces may be too noisy or too slow for the threshold: {share:.0%} of the "
            f"rotation of {listed(names[missed], 'participant')} falls outside any action. "
            f"{_HAND}. Or lower the threshold."
        )
    if detector.method == "published" and (n_free := int(np.sum(traces.axes == FREE))):
        messages.append(
            "The published method sees only the angle from the start, which misses part of the "
            f"turns in {counted(n_free, 'trial')} that keep to none of X, Y and Z. Use another."
        )
    return [Notice(message, KIND) for message in messages]

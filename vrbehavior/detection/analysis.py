"""``analyze``: find the actions and phases of a Study, and return a Behavior."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.progress import progress
from vrbehavior.data import schema, targets
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Record, contents_of, record_of
from vrbehavior.data.resampling import RATE_HZ
from vrbehavior.data.study import Study
from vrbehavior.detection import suitability
from vrbehavior.detection.actions import detect_all
from vrbehavior.detection.detector import Detector
from vrbehavior.detection.phases import split_all
from vrbehavior.errors import DataWarning, Notice, refuse


def analyze(
    study: Study | Behavior,
    *,
    method: str = "hysteresis",
    threshold_deg_s: float | None = None,
    edge_threshold_deg_s: float | None = None,
    rate_hz: float = RATE_HZ,
    min_gap_s: float = 0.0,
    min_amplitude_deg: float | None = None,
    smooth_s: float = 0.0,
    low_pass_hz: float | None = None,
) -> Behavior:
    """Find each trial's actions, and split its response time into planning, action and decision.

    Parameters
    ----------
    study
        From ``vrbehavior.read``. People's ``Behavior`` is analysed again from its samples.
    method
        ``"hysteresis"`` for a stick, ``"hand"`` for a tracked hand or an object that it holds,
        ``"crossing"`` (the prose of Khazoum et al. 2025), or ``"published"``, which gives that
        paper's exact numbers but reverses or shortens many amplitudes.
    threshold_deg_s
        The speed that an action must exceed somewhere: the paper's 150, or 40 for ``"hand"``.
    edge_threshold_deg_s
        The speed at which an action starts and ends: 25, 15 for ``"hand"``, or the threshold for
        ``"crossing"``.
    rate_hz
        The rate of resampling.
    min_gap_s
        Two actions in the same direction with a shorter rest between them are one.
    min_amplitude_deg
        Smaller actions are dropped, after any merging: 0, or 10 for ``"hand"``.
    smooth_s
        The width of a centred moving average of the rotation.
    low_pass_hz
        The cut-off of a Butterworth filter with no phase shift: 0 for none, or 5 for ``"hand"``.
    """
    detector = Detector.of(
        method,
        threshold_deg_s=threshold_deg_s,
        edge_threshold_deg_s=edge_threshold_deg_s,
        rate_hz=rate_hz,
        min_gap_s=min_gap_s,
        min_amplitude_deg=min_amplitude_deg,
        smooth_s=smooth_s,
        low_pass_hz=low_pass_hz,
    )
    if not isinstance(study, Record):
        raise refuse("analyze needs a Study", "Read the data first: analyze(read(...))")
    contents = contents_of(study)
    trials, traces = contents.trials, contents.traces
    if contents.has_actions_without_samples:
        raise refuse("these actions came with no samples to analyse", "Use them as they are")
    rt_s = trials["rt_s"].to_numpy()
    with progress("Finding actions", len(traces.time_s)) as advance:
        found, path_deg = detect_all(traces, rt_s, detector, advance)
    trial = found.index.to_numpy()
    has_trace = trials["has_trace"]
    n_actions = pd.Series(np.bincount(trial, minlength=len(trials)), dtype="Int64")
    residual_deg = targets.remaining_deg(trials, traces.until(rt_s).final()).round(9)
    trials = trials.assign(
        n_actions=n_actions.where(has_trace),
        **split_all(trial, found["onset_s"].to_numpy(), found["offset_s"].to_numpy(), rt_s),
        residual_deg=np.where(has_trace, residual_deg, np.nan),
    )
    actions = contents.keyed(trial, {name: found[name].to_numpy() for name in found.columns})
    doubts = suitability.method_warnings(trials["participant"], traces, found, path_deg, detector)
    for message in doubts:
        warnings.warn(message, DataWarning, stacklevel=2)
    earlier = (old for old in contents.warnings if Notice(old).kind != suitability.KIND)
    return record_of(
        Behavior,
        replace(
            contents,
            trials=schema.conform(trials, "trials", ("always", "analysed")),
            actions=schema.conform(actions, "actions"),
            settings={**contents.settings, "detector": detector.settings},
            warnings=(*earlier, *doubts),
        ),
    )

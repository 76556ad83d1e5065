"""``analyze``: find the actions and phases of a Study, and return a Behavior."""

import warnings
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.progress import progress
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Record, contents_of, record_of
from vrbehavior.data.resampling import RATE_HZ
from vrbehavior.data.study import Study
from vrbehavior.detection.actions import THRESHOLD_DEG_S, Detector, detect_all
from vrbehavior.detection.phases import split_all
from vrbehavior.errors import DataWarning, refuse

# In the study of Khazoum et al., no more than 3% of actions are this brief by any method.
_BRIEF_S, _BRIEF_SHARE, _BRIEF_COUNT = 0.03, 0.25, 5
_NOISY = "The traces may be too noisy for the threshold"


def _noise_warnings(actions: pd.DataFrame, rate_hz: float) -> list[str]:
    brief = actions["duration_s"] <= max(_BRIEF_S, 1 / rate_hz)
    if brief.sum() < _BRIEF_COUNT or brief.mean() < _BRIEF_SHARE:
        return []
    return [
        f"{_NOISY}: {brief.mean():.0%} of the actions last only a frame or two. "
        "Try smoothing, a least amplitude or a higher threshold."
    ]


def analyze(
    study: Study | Behavior,
    *,
    method: str = "hysteresis",
    threshold_deg_s: float = THRESHOLD_DEG_S,
    edge_threshold_deg_s: float | None = None,
    rate_hz: float = RATE_HZ,
    min_gap_s: float = 0.0,
    min_amplitude_deg: float = 0.0,
    smooth_s: float = 0.0,
) -> Behavior:
    """Find each trial's actions, and split its response time into planning, action and decision.

    Parameters
    ----------
    study
        From ``vrbehavior.read``. People's ``Behavior`` is analysed again from its samples.
    method
        ``"hysteresis"``, ``"crossing"`` (the paper's prose), or ``"published"``, which gives the
        paper's exact numbers but reverses or shortens many amplitudes.
    threshold_deg_s
        The speed that an action must exceed somewhere. 150 is from Khazoum et al. 2025.
    edge_threshold_deg_s
        The speed at which an action starts and ends: 25, or the threshold for ``"crossing"``.
    rate_hz
        The rate of resampling.
    min_gap_s
        Two actions in the same direction with a shorter rest between them are one.
    min_amplitude_deg
        Smaller actions are dropped, after any merging.
    smooth_s
        The width of a centred moving average of the angle. Tracked hands need one; sticks do not.
    """
    detector = Detector.of(
        method,
        threshold_deg_s,
        edge_threshold_deg_s,
        rate_hz=rate_hz,
        min_gap_s=min_gap_s,
        min_amplitude_deg=min_amplitude_deg,
        smooth_s=smooth_s,
    )
    if not isinstance(study, Record):
        raise refuse("analyze needs a Study", "Read the data first: analyze(read(...))")
    contents = contents_of(study)
    trials, traces = contents.trials, contents.traces
    if contents.actions is not None and len(contents.actions) and not traces.lengths.any():
        raise refuse("these actions came with no samples to analyse", "Use them as they are")
    rt_s = trials["rt_s"].to_numpy()
    with progress("Finding actions", len(traces.time_s)) as advance:
        found = detect_all(traces, rt_s, detector, advance)
    trial = found.index.to_numpy()
    counted = traces.until(rt_s)
    final_deg = trials["movable_deg"] + counted.last(counted.angle_deg, 0)
    has_trace = trials["has_trace"]
    n_actions = pd.Series(np.bincount(trial, minlength=len(trials)), dtype="Int64")
    residual_deg = angles.wrap(final_deg - trials["target_deg"]).round(9)
    trials = trials.assign(
        n_actions=n_actions.where(has_trace),
        **split_all(trial, found["onset_s"].to_numpy(), found["offset_s"].to_numpy(), rt_s),
        residual_deg=np.where(has_trace, residual_deg, np.nan),
    )
    actions = contents.keyed(trial, {name: found[name].to_numpy() for name in found.columns})
    noise = _noise_warnings(found, rate_hz)
    for message in noise:
        warnings.warn(message, DataWarning, stacklevel=2)
    options = {k: v if k == "method" else float(v) for k, v in asdict(detector).items()}
    return record_of(
        Behavior,
        replace(
            contents,
            trials=schema.conform(trials, "trials", ("always", "analysed")),
            actions=schema.conform(actions, "actions"),
            settings={**contents.settings, "detector": options},
            warnings=(*(old for old in contents.warnings if not old.startswith(_NOISY)), *noise),
        ),
    )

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
from vrbehavior.detection.actions import detect_all
from vrbehavior.detection.detector import Detector
from vrbehavior.detection.phases import split_all
from vrbehavior.errors import DataWarning, Notice, refuse
from vrbehavior.quality.checks import CHECKS
from vrbehavior.quality.judging import as_warnings, judge
from vrbehavior.quality.sessions import Sessions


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

    An action is one uninterrupted turn of the object. Planning lasts from stimulus onset to the
    first action, the action phase until the last action ends, and decision until the response. If
    the method does not seem to suit the traces, a ``DataWarning`` says so.

    Parameters
    ----------
    study : Study or Behavior
        The result of ``read``. A Behavior is analysed again from its samples.
    method : str, default "hysteresis"
        Use ``"hysteresis"`` for a thumbstick, and ``"hand"`` for a tracked hand or an object that
        it holds. ``"crossing"`` follows the text of Khazoum et al. (2025). ``"published"`` gives
        that paper's exact numbers, but reverses or shortens many amplitudes.
    threshold_deg_s : float, default None
        The speed that a movement must exceed somewhere to be an action, in degrees a second. None
        means the paper's 150, or 40 for ``"hand"``.
    edge_threshold_deg_s : float, default None
        The speed at which an action starts and ends. None means 25, or 15 for ``"hand"``, or the
        threshold itself for ``"crossing"``.
    rate_hz : float, default 100
        The even rate to which the traces are resampled first.
    min_gap_s : float, default 0
        Two actions in the same direction are merged if the rest between them is shorter than this.
    min_amplitude_deg : float, default None
        Smaller actions are dropped, after any merging. None means 0, or 10 for ``"hand"``.
    smooth_s : float, default 0
        The width of a centred moving average of the rotation, in seconds. 0 means no smoothing.
    low_pass_hz : float, default None
        The cut-off of a Butterworth filter with no phase shift, or 0 for no filter. None means 0,
        or 5 for ``"hand"``.

    Returns
    -------
    Behavior
        The study, with a table of ``actions``. Its ``trials`` gain the columns ``n_actions``,
        ``planning_s``, ``action_s``, ``decision_s`` and ``residual_deg``, which is the angle that
        remains to the target at the response. The three phases are missing without an action.

    References
    ----------
    Khazoum et al. (2025). arXiv:2512.13517, Appendix A.3.

    Examples
    --------
    The example log is simulated.

    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))
    >>> behavior.trials.groupby("disparity_deg")["n_actions"].mean().round(2).tolist()
    [0.0, 0.78, 1.22, 1.18]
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
        raise refuse(
            f"vb.analyze needs a Study, and not a {type(study).__name__}",
            "Read the data first, as in vb.analyze(vb.read(data))",
        )
    contents = contents_of(study)
    trials, traces = contents.trials, contents.traces
    if contents.has_actions_without_samples:
        what = "these actions came with no recorded movement, so they cannot be detected again"
        raise refuse(what, "Leave out vb.analyze, and use the data as they are")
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
    contents = replace(
        contents,
        trials=schema.conform(trials, "trials", ("always", "analysed")),
        actions=schema.conform(actions, "actions"),
        settings={**contents.settings, "detector": detector.settings},
    )
    checks = [check for check in CHECKS if check.needs == "actions" and check.warns]
    sessions = Sessions.of(contents, trial_of_action=trial, path_deg=path_deg)
    doubts = as_warnings(judge(sessions, checks))
    for message in doubts:
        warnings.warn(message, DataWarning, stacklevel=2)
    # What was said of an earlier analysis no longer holds.
    kinds = {check.name for check in checks}
    earlier = (old for old in contents.warnings if Notice(old).kind not in kinds)
    return record_of(Behavior, replace(contents, warnings=(*earlier, *doubts)))

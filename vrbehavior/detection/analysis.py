"""``analyze``: find the actions and phases of a Study, and return a Behavior."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.progress import progress
from vrbehavior.data import devices, schema, targets, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.devices import Device
from vrbehavior.data.receipt import DETECTOR
from vrbehavior.data.record import Contents, Record, contents_of, record_of
from vrbehavior.data.resampling import RATE_HZ
from vrbehavior.data.selection import check_choice
from vrbehavior.data.study import Study
from vrbehavior.data.traces import FREE, PAPER_GAIN_DEG_S
from vrbehavior.detection.actions import detect_all
from vrbehavior.detection.detector import AUTO, DEFAULTS, Detector
from vrbehavior.detection.phases import split_all
from vrbehavior.detection.suitability import check_default, check_noise
from vrbehavior.errors import DataWarning, Notice, counted, refuse
from vrbehavior.quality.checks import CHECKS
from vrbehavior.quality.judging import as_warnings, judge
from vrbehavior.quality.sessions import Sessions

_SIZES = ["amplitude_deg", "peak_velocity_deg_s", "path_deg"]

Plan = list[tuple[Device, Detector]]


def _plan(contents: Contents, method: str, options: dict[str, Any]) -> Plan:
    """Return each device of the study, with its detector."""
    trials = contents.trials
    found = devices.devices_of(trials, contents.traces)
    if not found:
        found = [Device(devices.STICK, PAPER_GAIN_DEG_S, "", trials["has_trace"].to_numpy())]
    if method == "published" and (
        n_free := trials["has_trace"][contents.traces.axes == FREE].sum()
    ):
        raise refuse(
            "the published method sees only turns about one axis, but the object keeps to none of "
            f"the X, Y and Z axes in {counted(n_free, 'trial')}",
            "Leave out the method, so that one is chosen that suits the traces",
        )
    if method != AUTO:
        return [(device, Detector.of(method, device.gain_deg_s, **options)) for device in found]
    if options["low_pass_hz"] is None:
        check_noise(found)
    return [(device, Detector.default_for(device, **options)) for device in found]


def _detect(contents: Contents, plan: Plan) -> tuple[pd.DataFrame, Floats]:
    """Return the actions, indexed by the position of their trial, and what each trial's miss."""
    traces, rt_s = contents.traces, contents.trials["rt_s"].to_numpy()
    tables, missed_deg = [], np.zeros(len(rt_s))
    with progress("Finding actions", len(traces.time_s)) as advance:
        for device, detector in plan:
            own = traces if len(plan) == 1 else traces.without(~traces.per_sample(device.trials))
            by_hand, is_noisy = device.name == devices.HAND, device.low_pass_hz > 0
            found, missed = detect_all(
                own, rt_s, detector, advance, by_hand=by_hand, is_noisy_stick=is_noisy
            )
            tables.append(found)
            missed_deg += missed
    filled = [table for table in tables if len(table)] or tables[:1]
    return pd.concat(filled).sort_index(kind="stable"), missed_deg


def _with_settings(
    contents: Contents, plan: Plan, method: str, options: dict[str, Any]
) -> Contents:
    """Record the arguments that repeat the analysis, and say which method was used and why."""
    trials, several = contents.trials, len({detector for _, detector in plan}) > 1
    if not trials["has_trace"].any():
        why = []
    elif method == AUTO:
        why = [
            devices.sentence(d.method, own, d.low_pass_hz, is_one_of_several=len(plan) > 1)
            for own, d in plan
        ]
    else:
        why = [f"Actions are detected by the {method} method, which was asked for."]
    settings = {"detector": plan[0][1].settings, "detection": {"why": why}}
    if several:
        given = {name: float(value) for name, value in options.items() if value is not None}
        groups = [devices.as_group(own, trials) | {"detector": d.settings} for own, d in plan]
        settings = {"detector": {"method": method, **given}}
        settings["detection"] = {"why": why, "groups": groups}
        names = np.select([own.trials for own, _ in plan], [own.name for own, _ in plan], "")
        trials = trials.assign(**{devices.DEVICE: schema.as_text(pd.Series(names, dtype=object))})
    receipt = contents.receipt
    if receipt and why:
        receipt = receipt.stating(DETECTOR, " ".join(why))
    settings = {**contents.settings, **settings}
    return replace(contents, trials=trials, settings=settings, receipt=receipt)


def analyze(
    study: Study | Behavior,
    *,
    method: str = AUTO,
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
    first action, the action phase until the last action ends, and decision until the response.

    Parameters
    ----------
    study : Study or Behavior
        The result of ``read``. A Behavior is analysed again from its samples.
    method : str, default "auto"
        ``"auto"`` is ``"hysteresis"`` for a stick, and ``"hand"`` for a tracked hand or an object
        that it holds. The log or its traces show which it is, and the Behavior's ``receipt`` says
        why. ``"crossing"`` follows the text of Khazoum et al. (2025). ``"published"`` gives that
        paper's exact numbers, but reverses or shortens many amplitudes.
    threshold_deg_s : float, default None
        The speed that a movement must exceed somewhere to be an action, in degrees a second. None
        means 42% of a stick's full speed (the paper's 150 of 360), or 40 for ``"hand"``.
    edge_threshold_deg_s : float, default None
        The speed at which an action starts and ends. None means 7% of a stick's full speed (25 of
        360), or 15 for ``"hand"``, or the threshold itself for ``"crossing"``.
    rate_hz : float, default 100
        The even rate to which the traces are resampled first.
    min_gap_s : float, default 0
        Two actions in the same direction are merged if the rest between them is shorter than this.
    min_amplitude_deg : float, default None
        Smaller actions are dropped, after any merging. None means 0, or 10 for ``"hand"``.
    smooth_s : float, default 0
        The width of a centred moving average of the rotation, in seconds. 0 means no smoothing.
    low_pass_hz : float, default None
        The cut-off of a Butterworth filter with no phase shift, or 0 for no filter. None means 5
        for ``"hand"``, and otherwise 0, but ``"auto"`` filters a stick as much as its log's
        noise or rounding needs.

    Returns
    -------
    Behavior
        The study, with a table of ``actions``. Its ``trials`` gain the columns ``n_actions``,
        ``planning_s``, ``action_s``, ``decision_s`` and ``residual_deg``, which is the angle that
        remains to the target at the response. The three phases are missing without an action.
        Where a log does not settle a value, it is missing and ``why_unknown`` gives the reason.

    Raises
    ------
    InputError
        If the default method would miss most of the rotation, or count noise as actions, or if a
        stick's log is too noisy to show its pushes. The message names the options that settle it.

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
    options = {
        "threshold_deg_s": threshold_deg_s,
        "edge_threshold_deg_s": edge_threshold_deg_s,
        "rate_hz": rate_hz,
        "min_gap_s": min_gap_s,
        "min_amplitude_deg": min_amplitude_deg,
        "smooth_s": smooth_s,
        "low_pass_hz": low_pass_hz,
    }
    check_choice("detection method", method, [AUTO, *DEFAULTS])
    if not isinstance(study, Record):
        raise refuse(
            f"vb.analyze needs a Study, and not a {type(study).__name__}",
            "Read the data first, as in vb.analyze(vb.read(data))",
        )
    contents = contents_of(study)
    if contents.has_actions_without_samples:
        what = "these actions came with no recorded movement, so they cannot be detected again"
        raise refuse(what, "Leave out vb.analyze, and use the data as they are")
    untrusted = ~contents.trials["has_trace"].to_numpy() & (contents.traces.lengths > 0)
    if untrusted.any():  # a Study keeps their frames, to be looked at
        traces = contents.traces.without(contents.traces.per_sample(untrusted))
        contents = replace(contents, traces=traces)
    plan = _plan(contents, method, options)
    found, missed_deg = _detect(contents, plan)
    sessions = Sessions.of(contents)
    if method == AUTO and threshold_deg_s is None and edge_threshold_deg_s is None:
        for device, detector in plan:
            check_default(sessions, device, detector, found, missed_deg)
    contents = _with_settings(contents, plan, method, options)
    trials, traces, trial = contents.trials, contents.traces, found.index.to_numpy()
    found.loc[unknown.lacks_sizes(trials)[trial], _SIZES] = np.nan
    rt_s = trials["rt_s"].to_numpy()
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
    )
    checks = [check for check in CHECKS if check.needs == "actions" and check.warns]
    sessions = replace(sessions, contents=contents, trial_of_action=trial, missed_deg=missed_deg)
    doubts = as_warnings(judge(sessions, checks))
    for message in doubts:
        warnings.warn(message, DataWarning, stacklevel=2)
    # What was said of an earlier analysis no longer holds, even by a check of an earlier release.
    kinds = {check.name for check in checks} | {"missed_hand_rotation", "off_axis"}
    earlier = (old for old in contents.warnings if Notice(old).kind not in kinds)
    return record_of(Behavior, replace(contents, warnings=(*earlier, *doubts)))

"""Turn a log's frames into traces from their first pose, and say where tracking was lost."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import schema
from vrbehavior.errors import counted, first_few
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings, Part
from vrbehavior.io.repair import lost_frames, tracking
from vrbehavior.io.repair.target_orientations import add_targets


def _trials(part: Part, which: Flags) -> str:
    some = part.trials.loc[which, ["participant", "trial"]].head(20).to_dict("records")
    return (
        f"{counted(which.sum(), 'trial')} ({first_few(list(map(schema.describe_key, some)), '; ')})"
    )


def _warn(part: Part, repairs: tracking.Repairs, findings: Findings) -> None:
    limit, unknown = f"{lost_frames.LONGEST_BRIDGE_S:g} s", repairs.unknown
    if (bridged := (repairs.n_lost_frames > 0) & ~unknown).any():
        frames = counted(repairs.n_lost_frames[bridged].sum(), "frame")
        what = (
            f"tracking was lost, or repeated its last pose, in {frames} of {_trials(part, bridged)}"
        )
        remedy = (
            "Those frames were filled in by interpolation. The column n_lost_frames counts them"
        )
        findings.warn(what, remedy, part.file, kind="lost_tracking")
    if unknown.any():
        what = f"tracking was lost for over {limit} in {_trials(part, unknown)}"
        remedy = "That could hide an action, so the actions of those trials are unknown. Their "
        remedy += "answers and response times still count"
        findings.warn(what, remedy, part.file, kind="unknown_actions")
    if (jumped := (repairs.n_jumps > 0) & ~unknown).any():
        what = "the object jumps in one frame and stays, as after a snap turn, a reset or lost "
        what += f"tracking, in {_trials(part, jumped)}"
        remedy = "A jump counts as an action. Consider excluding trials whose n_jumps is above 0"
        findings.warn(what, remedy, part.file, kind="jump")


def finish_frames(part: Part, layout: Layout, findings: Findings) -> None:
    """Bridge lost tracking, count the rotation from each trial's first frame, and add targets."""
    is_stick = "stick" in part.columns
    rt_s = part.trials["rt_s"].to_numpy()
    traces, repairs = tracking.repair(part.traces, rt_s, is_tracked=not is_stick)
    _warn(part, repairs, findings)
    traces = traces.without(np.isnan(traces.angle_deg))  # trials that were never tracked
    if traces.orientation is not None:
        part.traces = traces.oriented()
    else:
        angle_deg = (traces if is_stick else traces.unwrapped()).angle_deg
        part.traces = replace(
            traces, angle_deg=angle_deg - traces.per_sample(traces.first(angle_deg))
        )
    add_targets(part, layout, findings)
    for name, counts in (("n_lost_frames", repairs.n_lost_frames), ("n_jumps", repairs.n_jumps)):
        if counts.any():
            part.trials[name] = pd.array(counts, "Int64")
    if repairs.unknown.any():
        part.trials["has_trace"] &= ~repairs.unknown
        part.traces = part.traces.without(part.traces.per_sample(repairs.unknown))

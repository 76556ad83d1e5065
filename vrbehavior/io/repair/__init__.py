"""Make each log's trials whole: their time-outs, clocks, lost frames and missing columns."""

from vrbehavior.data import unknown
from vrbehavior.errors import Problem, counted, first_few
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import FAULT, ROW, Findings, Part
from vrbehavior.io.repair import clocks, derived_columns, tracking
from vrbehavior.io.repair.device_columns import state_devices
from vrbehavior.io.repair.target_orientations import add_targets
from vrbehavior.io.repair.time_outs import mark_time_outs


def _warn_of_unknowns(part: Part, findings: Findings) -> None:
    reasons = part.trials[unknown.COLUMN].where(part.trials[FAULT].isna())
    for reason in reasons.dropna().unique():
        own = (reasons == reason).to_numpy(bool)
        rows = first_few(part.trials[ROW][own].tolist())
        what = (
            f"{unknown.what_is_unknown(reason)} unknown in {counted(own.sum(), 'trial')} (from "
            f"{'row' if own.sum() == 1 else 'rows'} {rows}), because {reason}"
        )
        remedy = f"Answers and response times still count. {unknown.REASONS[reason]}"
        findings.warnings.append(
            Problem(what, remedy, part.file, kind="unknown_actions", cause=reason)
        )


def _mark_absent_traces(parts: list[Part]) -> None:
    """Give a reason to the trials with no trace, in the setups in which others have one."""
    recorded = {
        s for part in parts for s in part.trials["setup"][part.trials["has_trace"]].unique()
    }
    for part in parts:
        trials = part.trials
        absent = (~trials["has_trace"] & trials["setup"].isin(recorded)).to_numpy(bool)
        unknown.mark(trials, absent, unknown.NO_FRAMES)


def repair(parts: list[Part], layout: Layout, findings: Findings) -> None:
    """Repair the parts in place, going on past a bad one so that all their problems are found."""
    mark_time_outs(parts, findings)
    any_traces = any(part.has_traces or part.on_own_clock for part in parts)
    for part in parts:
        with findings.collect_errors():
            with_traces = part.has_traces or not any_traces
            derived_columns.check_stated_columns(part, layout, with_traces=with_traces)
            state_devices(part, layout, findings)
            are_frames = part.on_own_clock
            by_first_frame = clocks.start_at_onset(part, findings)
            clocks.check_timing(part, findings)
            if are_frames:
                tracking.finish_frames(part, by_first_frame, layout, findings)
            else:
                add_targets(part, layout, findings)
            derived_columns.complete(part, findings)
            if unknown.COLUMN in part.trials and part.has_traces:
                _warn_of_unknowns(part, findings)
    if any_traces and not findings.fatal:
        _mark_absent_traces(parts)

"""Make each log's trials whole: their time-outs, clocks, lost frames and missing columns."""

from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings, Part
from vrbehavior.io.repair import clocks, derived_columns, tracking
from vrbehavior.io.repair.target_orientations import add_targets
from vrbehavior.io.repair.time_outs import mark_time_outs


def repair(parts: list[Part], layout: Layout, findings: Findings) -> None:
    """Repair the parts in place, going on past a bad one so that all their problems are found."""
    mark_time_outs(parts, findings)
    any_traces = any(part.has_traces or part.on_own_clock for part in parts)
    for part in parts:
        with findings.collect_errors():
            with_traces = part.has_traces or not any_traces
            derived_columns.check_stated_columns(part, layout, with_traces=with_traces)
            if part.on_own_clock:
                clocks.start_at_onset(part, findings)
                tracking.finish_frames(part, layout, findings)
            else:
                add_targets(part, layout, findings)
            derived_columns.complete(part, findings)
            clocks.check_timing(part, findings)

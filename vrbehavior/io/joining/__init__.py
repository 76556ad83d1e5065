"""Give each trial its full key, and by that key join frame logs to their tables of trials."""

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.io.joining import frames_to_trials
from vrbehavior.io.joining.file_names import NamePattern, add_named_factors, split_sessions
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import BLOCK, Findings, Part
from vrbehavior.io.layout.participant_names import name_participants


def _number_trials_by_block(parts: list[Part]) -> None:
    """Where trial numbers restart in each block, call trial 3 of block 2 "2-3"."""
    blocked = [part for part in parts if BLOCK in part.trials]
    if not blocked:
        return
    # A frame log and its table of trials hold the same keys, and those are no repeats.
    keys = pd.concat(
        part.trials[[*schema.KEY, BLOCK]].assign(traced=part.has_traces) for part in blocked
    )
    restarts = keys.drop_duplicates().duplicated([*schema.KEY, "traced"]).any()
    for part in blocked:
        block, trial = part.trials.pop(BLOCK), part.trials["trial"]
        if restarts:
            part.trials["trial"] = (block + "-" + trial).fillna(trial)


def join(
    parts: list[Part], pattern: NamePattern | None, layout: Layout, findings: Findings
) -> list[Part]:
    """Return parts in which each trial has all that the files say about it."""
    if pattern is not None:
        add_named_factors(parts, pattern, findings)
    name_participants(parts, layout, findings)
    if pattern is not None:
        split_sessions(parts, pattern)
    _number_trials_by_block(parts)
    tables = [part for part in parts if not part.has_traces]
    frame_logs = [part for part in parts if part.has_traces and part.on_own_clock]
    frame_logs = [part for part in frame_logs if "rt" not in part.columns] or frame_logs
    if not (frame_logs and tables):
        return parts
    others = [part for part in parts if part.has_traces and part not in frame_logs]
    return others + frames_to_trials.joined(frame_logs, tables, findings)

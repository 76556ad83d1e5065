"""The report's section on data quality: warnings, flags on participants, and exclusions."""

from pathlib import Path

from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.table import Columns, Table
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import counted
from vrbehavior.plot.drawing import labels
from vrbehavior.quality.judging import as_warnings
from vrbehavior.quality.sessions import FAST_S
from vrbehavior.report.blocks import FOLDED_ABOVE, Section
from vrbehavior.stats.descriptives.quality import judge_participants

_PARTICIPANTS: Columns = {
    "participant": ("Participant", "{}"),
    "setup": ("Setup", "{}"),
    "findings": ("Findings", "{}"),
    "n_trials": ("Trials", "{:,}"),
    "n_excluded": ("Excluded", "{:,.0f}"),
    "accuracy": ("Correct", "{:.0%}"),
    "median_rt_s": ("Median time (s)", "{:.2f}"),
    "fast": (f"Under {FAST_S} s", "{:.0%}"),
    "n_time_outs": ("Time-outs", "{:,}"),
    "rate_hz": ("Rate (Hz)", "{:.0f}"),
    "dropped_frames": ("Dropped frames", "{:.1%}"),
    "n_gaps": ("Gaps", "{:,.0f}"),
    "longest_gap_s": ("Longest gap (s)", "{:.1f}"),
    "n_lost_frames": ("Lost frames", "{:,.0f}"),
    "n_jumps": ("Jumps", "{:,.0f}"),
}
_BASIS = (
    "Answers are judged before the exclusion rules are applied, so that trimming cannot hide "
    "someone who guesses. Accuracy is near chance unless a one-sided binomial test puts it above "
    "50%. A gap is over 0.1 s without a sample. In a log that samples only movement, every rest is "
    "a gap, so gaps are no fault there."
)


def _without_folders(text: str, behavior: Behavior) -> str:
    """Return the text with input files named without their folders, which are private."""
    for source in sorted(contents_of(behavior).sources, key=len, reverse=True):
        text = text.replace(source, Path(source).name) if source in text else text
    return text


def _exclusion_tables(behavior: Behavior) -> list[Table]:
    exclusions = behavior.exclusions
    by_reason = exclusions["participant"].groupby(labels.reasons(contents_of(behavior)), sort=False)
    counts = by_reason.agg(
        n="size", who=lambda names: ", ".join(sorted(set(names.dropna()), key=natural_key))
    )
    columns: Columns = {
        "reason": ("Reason", "{}"),
        "n": ("Trials", "{:,}"),
        "who": ("Participants", "{}"),
    }
    shown = {reason: _without_folders(reason, behavior) for reason in set(exclusions["reason"])}
    exclusions["reason"] = exclusions["reason"].map(shown)
    # A line for each session and reason, or one excluded participant would fill pages of print.
    sessions = exclusions.groupby([*schema.KEY[:3], "reason"], sort=False, dropna=False)
    listed = sessions["trial"].agg(lambda trials: ", ".join(trials.fillna("?"))).reset_index()
    each: Columns = {name: (name.capitalize(), "{}") for name in [*schema.KEY[:3], "reason"]}
    return [
        Table.of("Exclusions", counts.reset_index(), columns),
        Table.of("Every excluded trial", listed, {**each, "trial": ("Trials", "{}")}, folded=True),
    ]


def section(behavior: Behavior) -> Section:
    """Return the section. Everyone who fails a check is named."""
    contents, n_excluded = contents_of(behavior), len(behavior.exclusions)
    table, failed = judge_participants(contents)
    n_named = len({failure.participant for failure in failed})
    lead = [f"The quality checks have findings for {counted(n_named, 'participant')}."]
    if not failed:
        lead = ["Every participant passes the quality checks."]
    if len(rates := table["rate_hz"].agg(["min", "max"]).dropna().round().astype(int).unique()):
        lead.append(f"Movement was sampled at {' to '.join(map(str, rates))} Hz.")
    lead.append(
        f"Excluded: {counted(n_excluded, 'trial')}." if n_excluded else "Nothing was excluded."
    )
    table["findings"] = table["findings"].mask(table["findings"] == "")
    table["n_excluded"] = table["n_excluded"] if table["n_excluded"].any() else None
    who = ["participant", "setup"]
    if repairs := [name for name in ("n_lost_frames", "n_jumps") if name in behavior]:
        table = table.join(contents.trials.groupby(who)[repairs].sum(), on=who)
    participants = Table.of(
        "Participants",
        table.drop(columns=["setup"] if (table["setup"] == "default").all() else []),
        _PARTICIPANTS,
        basis=_BASIS,
        folded=len(table) > FOLDED_ABOVE,
        links_participants=True,
    )
    tables = [participants, *(_exclusion_tables(behavior) if n_excluded else [])]
    alerts = [*as_warnings(failed, contents.warnings, "; ".join), *contents.warnings]
    shown = [_without_folders(alert, behavior) for alert in alerts]
    return Section("Data quality", " ".join(lead), [], tables, shown)

"""The report's section on data quality: warnings, flags on participants, and exclusions."""

from pathlib import Path

from vrbehavior import stats
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import counted
from vrbehavior.plot.drawing import labels
from vrbehavior.report.blocks import FOLDED_ABOVE, Columns, Section, Table, plain_table
from vrbehavior.stats.descriptives.quality import FAST_S, FLAGS

_PARTICIPANTS: Columns = {
    "participant": ("Participant", "{}"),
    "setup": ("Setup", "{}"),
    "flags": ("Flags", "{}"),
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
    "Answers are judged before the exclusion rules, so that trimming hides no guesser. Accuracy is "
    "near chance unless a one-sided binomial test puts it above 50%. A gap is over 0.1 s without a "
    "sample: a rest, if the log samples only movement."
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
    columns: Columns = {"reason": ("Reason", "{}"), "n": ("Trials", "{:,}"), "who": ("Of", "{}")}
    shown = {reason: _without_folders(reason, behavior) for reason in set(exclusions["reason"])}
    exclusions["reason"] = exclusions["reason"].map(shown)
    # A line for each session and reason, or one excluded participant would fill pages of print.
    sessions = exclusions.groupby([*schema.KEY[:3], "reason"], sort=False, dropna=False)
    listed = sessions["trial"].agg(lambda trials: ", ".join(trials.fillna("?"))).reset_index()
    each: Columns = {name: (name.capitalize(), "{}") for name in [*schema.KEY[:3], "reason"]}
    each = {**each, "trial": ("Trials", "{}")}
    return [
        plain_table("Exclusions", counts.reset_index(), columns),
        plain_table("Every excluded trial", listed, each, folded=True),
    ]


def section(behavior: Behavior) -> Section:
    """Return the section. Every flagged participant is named."""
    table, n_excluded = stats.quality(behavior), len(behavior.exclusions)
    alerts = [
        f"{labels.capitalised(words)}: {', '.join(table['participant'][table[flag]].unique())}."
        for flag, words in FLAGS.items()
        if table[flag].any()
    ]
    rates = table["rate_hz"].agg(["min", "max"]).dropna().round().astype(int).unique()
    lead = [
        "Some participants are flagged." if alerts else "No participant is flagged.",
        f"Movement was sampled at {' to '.join(map(str, rates))} Hz." if len(rates) else "",
        f"Excluded: {counted(n_excluded, 'trial')}." if n_excluded else "Nothing was excluded.",
    ]
    table["flags"] = table["flags"].mask(table["flags"] == "")
    table["n_excluded"] = table["n_excluded"] if table["n_excluded"].any() else None
    trials, who = contents_of(behavior).trials, ["participant", "setup"]
    if repairs := [name for name in ("n_lost_frames", "n_jumps") if name in trials]:
        table = table.join(trials.groupby(who)[repairs].sum(), on=who)
    participants = plain_table(
        "Participants",
        table.drop(columns=["setup"] if (table["setup"] == "default").all() else []),
        _PARTICIPANTS,
        basis=_BASIS,
        folded=len(table) > FOLDED_ABOVE,
        links_participants=True,
    )
    tables = [participants, *(_exclusion_tables(behavior) if n_excluded else [])]
    alerts += [_without_folders(warning, behavior) for warning in behavior.warnings]
    return Section("Data quality", " ".join(filter(None, lead)), [], tables, alerts)

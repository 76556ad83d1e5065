"""The report's section on data quality: warnings, flags on participants, and exclusions."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from vrbehavior._utils.natural_order import natural_key, natural_order
from vrbehavior._utils.table import TEXT, Columns, Table
from vrbehavior.data import schema, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.receipt import Receipt
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.errors import Notice, counted, first_few
from vrbehavior.plot.drawing import labels
from vrbehavior.quality.checks import CHECKS
from vrbehavior.quality.judging import FailedCheck, as_warnings
from vrbehavior.quality.sessions import FAST_S
from vrbehavior.report import factors
from vrbehavior.report.blocks import Section
from vrbehavior.stats.descriptives.quality import judge_participants

_FOLDED_ABOVE = 12  # rows
_WHO = ["participant", "setup"]
# A study file takes no options, so advice that names one must name the file's setting instead.
_SETTINGS = {
    "min-rt": "min_rt_s{} under [exclusions]",
    "max-rt": "max_rt_s{} under [exclusions]",
    "method": "method{} under [detector]",
    "threshold": "threshold_deg_s{} under [detector]",
    "min-amplitude": "min_amplitude_deg{} under [detector]",
    "smooth": "smooth_s{} under [detector]",
    "layout": "layout{} under [data]",
    "participants": "participants{} under [data]",
    "name-pattern": "name_pattern{} under [data]",
    "skip-invalid": "skip_invalid = true under [data]",
}
_OPTION = re.compile(
    rf"--({'|'.join(_SETTINGS)})(?: ([\d.]*\d|hand|hysteresis|crossing)\b)?"
    r"(?: \(in Python, [^)]*\))?"
)
_PARTICIPANTS: Columns = {
    "findings": ("Findings", "{}"),
    "n_trials": ("Trials analysed", "{:,.0f}"),
    "n_excluded": ("Excluded", "{:,.0f}"),
    "accuracy": ("Correct", "{:.0%}"),
    "median_rt_s": ("Median time (s)", "{:.2f}"),
    "fast": (f"Under {FAST_S} s", "{:.0%}"),
    "n_time_outs": ("Time-outs", "{:,.0f}"),
    "rate_hz": ("Rate (Hz)", "{:.0f}"),
    "dropped_frames": ("Dropped frames", "{:.1%}"),
    "n_gaps": ("Gaps", "{:,.0f}"),
    "longest_gap_s": ("Longest gap (s)", "{:.1f}"),
    "n_lost_frames": ("Lost frames", "{:,.0f}"),
    "n_jumps": ("Jumps", "{:,.0f}"),
}
_COUNTS: Columns = {"n": ("Trials", "{:,}"), "who": ("Participants", TEXT)}
_BASIS = (
    "Answers are judged before the exclusion rules are applied, so that trimming cannot hide "
    "someone who guesses."
)
_OF_GAPS = (
    " A gap is over 0.1 s without a sample. In a log that samples only movement, every rest is a "
    "gap, so gaps are no fault there."
)


def short_names(files: Sequence[str]) -> dict[str, str]:
    """Name files without the folders that they share or that lead to them, which are private."""
    names = {file: PurePath(file).name for file in files}
    repeated = pd.Series(names, dtype=object).loc[lambda own: own.duplicated(keep=False)]
    for _, own in repeated.groupby(repeated):
        parts = {file: PurePath(file).parts for file in own.index}
        shared = len(os.path.commonprefix(list(parts.values())))  # noqa: RUF071
        names |= {
            file: "/".join(path[max(shared, len(path) - 3) :]) for file, path in parts.items()
        }
    return names


def _without_folders(text: str, names: dict[str, str]) -> str:
    for file in sorted((file for file in names if file in text), key=len, reverse=True):
        text = text.replace(file, names[file])
    return text


def for_a_study_file(advice: str) -> str:
    """Return advice with the settings of a study file in place of the command's options."""

    def setting(option: re.Match[str]) -> str:
        name, value = option.groups()
        value = value and (f' = "{value}"' if value.isalpha() else f" = {value}")
        return f"{_SETTINGS[name].format(value or '')} in the study file"

    return _OPTION.sub(setting, advice)


def _named(participants: "pd.Series[str]") -> str:
    return ", ".join(sorted(set(participants.dropna()), key=natural_key))


def _exclusion_tables(behavior: Behavior, names: dict[str, str]) -> list[Table]:
    exclusions = behavior.exclusions
    by_reason = exclusions["participant"].groupby(labels.reasons(contents_of(behavior)), sort=False)
    counts = by_reason.agg(n="size", who=_named)
    columns: Columns = {"reason": ("Reason", TEXT), **_COUNTS}
    shown = {reason: _without_folders(reason, names) for reason in set(exclusions["reason"])}
    exclusions["reason"] = exclusions["reason"].map(shown)
    # A line for each session and reason, or one excluded participant would fill pages of print.
    sessions = exclusions.groupby([*schema.KEY[:3], "reason"], sort=False, dropna=False)
    listed = sessions["trial"].agg(lambda trials: ", ".join(trials.fillna("?"))).reset_index()
    each: Columns = {name: (name.capitalize(), "{}") for name in [*schema.KEY[:3], "reason"]}
    return [
        Table.of("Exclusions", counts.reset_index(), columns, folded=len(counts) > 4),
        Table.of("Every excluded trial", listed, {**each, "trial": ("Trials", "{}")}, folded=True),
    ]


def _participants(contents: Contents, judged: pd.DataFrame) -> Table:
    """Return a row for each participant and setup, even if all its trials were excluded."""
    trials, groups = contents.trials, factors.of_participants(contents.trials)
    counts = {"n_trials": trials, "n_excluded": contents.exclusions}
    table = pd.DataFrame({name: rows.groupby(_WHO).size() for name, rows in counts.items()})
    table = table.fillna(0).join(judged.set_index(_WHO).drop(columns=list(counts)))
    repairs = [name for name in ("n_lost_frames", "n_jumps") if name in trials]
    table = table.join(trials.groupby(_WHO)[repairs].sum()).reset_index()
    table = table.take(natural_order(table, _WHO))
    columns = {name: (name.capitalize(), TEXT) for name in _WHO}
    for name in groups:
        levels = trials.groupby("participant")[name].first().dropna()
        table[f" {name}"] = table["participant"].map(
            {who: labels.of_level(name, level) for who, level in levels.items()}
        )
        columns[f" {name}"] = (labels.of_column(name), TEXT)
    table["findings"] = table["findings"].mask(table["findings"] == "")
    table["n_excluded"] = table["n_excluded"] if table["n_excluded"].any() else None
    return Table.of(
        "Participants",
        table.drop(columns=["setup"] if (table["setup"] == "default").all() else []),
        {**columns, **_PARTICIPANTS},
        basis=_BASIS + _OF_GAPS * bool(trials["has_trace"].any()),
        folded=len(table) > _FOLDED_ABOVE,
        viewer_setups=table["setup"].tolist(),
    )


def _unknowns(trials: pd.DataFrame) -> Iterator[Table]:
    """Yield the table of why actions are unknown, if any are."""
    if unknown.COLUMN in trials and len(own := trials.dropna(subset=unknown.COLUMN)):
        rows = own.groupby(unknown.COLUMN)["participant"].agg(n="size", who=_named).reset_index()
        rows["what"] = [
            f"{labels.capitalised(unknown.what_is_unknown(why))} unknown, because {why}"
            for why in rows[unknown.COLUMN]
        ]
        columns: Columns = {"what": ("What is unknown", TEXT), **_COUNTS}
        basis = "The answers and response times of these trials count in every result."
        yield Table.of("Trials with unknown actions", rows, columns, basis=basis)


def _receipts(contents: Contents) -> Iterator[Table]:
    if entries := contents.receipt.entries:
        names = short_names([entry.file for entry in entries])
        receipt = Receipt(tuple(entry._replace(file=names[entry.file]) for entry in entries))
        yield replace(receipt.table(), title="How the files were read", folded=True)
        if receipt.is_shortened:
            title = "How the files were read, file by file"
            yield replace(receipt.table(in_full=True), title=title, folded=True)


def _doubts(contents: Contents, failed: list[FailedCheck], names: dict[str, str]) -> Iterator[str]:
    """Yield a line for each check that fails, and the gist of each other kind of warning."""
    yield from unknown.sentences(contents.trials)
    in_reading = contents.exclusions["reason"].isin(contents.settings.get("reading_exclusions", []))
    if in_reading.any():
        damaged = counted(int(in_reading.sum()), "trial")
        yield f"Left out for a damaged or incomplete log: {damaged}."
    kept = set(contents.trials["participant"])
    for check in sorted(CHECKS, key=lambda check: not check.doubts):
        people = sorted({f.participant for f in failed if f.check is check}, key=natural_key)
        if shown := [name if name in kept else f"{name} (excluded)" for name in people]:
            many = f"{counted(len(shown), 'participant')}, " if len(shown) > 3 else ""
            yield f"{labels.capitalised(check.title)}: {many}{first_few(shown)}.".replace(
                "....", "…"
            )
    said = {found.check.name for found in failed}
    for warning in contents.warnings:
        is_counted = any(f"because {why}" in warning for why in unknown.REASONS)
        if (kind := Notice(warning).kind or warning) not in said and not is_counted:
            said.add(kind)
            text = re.sub(r" \([^()]*\)", "", _without_folders(warning, names))
            yield re.split(r"(?<=\.) (?=[A-Z])", text)[0]


def section(behavior: Behavior) -> Section:
    """Return the section. Everyone who fails a check is named."""
    contents, names = contents_of(behavior), short_names(list(behavior.sources))
    judged, failed = judge_participants(contents)
    n_named = len({failure.participant for failure in failed})
    lead = [f"The quality checks have findings for {counted(n_named, 'participant')}."]
    if not failed:
        lead = ["Every participant passes the quality checks."]
    if len(rates := judged["rate_hz"].agg(["min", "max"]).dropna().round().astype(int).unique()):
        lead.append(f"Movement was sampled at {' to '.join(map(str, rates))} Hz.")
    tables = [
        _participants(contents, judged),
        *_unknowns(contents.trials),
        *_receipts(contents),
        *(_exclusion_tables(behavior, names) if len(contents.exclusions) else []),
    ]
    alerts = [*as_warnings(failed, contents.warnings, "; ".join), *contents.warnings]
    shown = [_without_folders(alert, names) for alert in alerts]
    doubts = list(dict.fromkeys(_doubts(contents, failed, names)))
    return Section("Data quality", " ".join(lead), [], tables, shown, doubts)

"""The table by disparity that ``count-actions`` prints."""

import itertools

import pandas as pd

from vrbehavior._utils.angles import BIN_DEG, MAX_DISPARITIES, bin_centres
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.cli import terminal
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.schema import describe_key

MAX_REASONS_SHOWN = 50

_COLUMNS = {
    "trials": ("Trials", ",.0f"),
    "rt_s": ("Response\ntime (s)", ".2f"),
    "n_actions": ("Actions\nper trial", ".2f"),
    "acted": ("With an\naction", ".0%"),
    "planning_s": ("Planning\n(s)", ".2f"),
    "action_s": ("Action\n(s)", ".2f"),
    "decision_s": ("Decision\n(s)", ".2f"),
}


def _print_table(title: str, trials: pd.DataFrame, *, binned: bool) -> None:
    disparity = trials["disparity_deg"]
    if binned:
        disparity = pd.Series(bin_centres(disparity) - BIN_DEG / 2, trials.index)
    measures = trials[["rt_s", "n_actions", "planning_s", "action_s", "decision_s"]].astype(float)
    groups = measures.assign(acted=measures["n_actions"].clip(upper=1)).groupby(
        disparity, dropna=False
    )
    means = groups.mean().assign(trials=groups.size())
    shown = list(_COLUMNS) if trials["has_trace"].any() else ["trials", "rt_s"]
    rows = []
    for angle, values in zip(means.index, means[shown].to_numpy(), strict=True):
        label = f"{angle:g}-{angle + BIN_DEG:g}°" if binned else f"{angle:g}°"
        cells = (
            terminal.number(v, _COLUMNS[name][1]) for name, v in zip(shown, values, strict=True)
        )
        rows.append(["unknown" if pd.isna(angle) else label, *cells])
    terminal.say(f"\n{title}")
    terminal.table(["Disparity", *(_COLUMNS[name][0] for name in shown)], rows)


def print_overview(behavior: Behavior) -> None:
    """Print pooled means for each setup: of all trials, and of the correct match trials."""
    contents = contents_of(behavior)
    trials = contents.trials
    simulated = "Simulated data. " if contents.is_simulated else ""
    n_traces = int(trials["has_trace"].sum())
    terminal.say(
        f"{simulated}Participants: {trials['participant'].nunique():,}. Trials: {len(trials):,}"
        + ("." if n_traces == len(trials) else f" ({n_traces:,} with a trace).")
        + (
            f" Actions: {trials['n_actions'].sum():,} ({behavior.settings['detector']['method']})."
            if n_traces
            else ""
        )
    )
    binned = trials["disparity_deg"].nunique() > MAX_DISPARITIES
    for setup in sorted(trials["setup"].unique(), key=natural_key):
        own = trials[trials["setup"] == setup]
        prefix = "" if setup == "default" else f"Setup {setup}: "
        _print_table(f"{prefix}all trials" if prefix else "All trials", own, binned=binned)
        has_condition = own["is_match"].notna().any()
        right = own[own["correct"] & own["is_match"]] if has_condition else own[own["correct"]]
        if len(right):
            title = "correct match trials" if has_condition else "correct trials"
            _print_table(prefix + title if prefix else title.capitalize(), right, binned=binned)
    phases = " Phases are of the trials with an action." if n_traces else ""
    terminal.say(f"\nMeans over trials.{phases}")


def note_exclusions(data: Record | pd.DataFrame, where_listed: str) -> None:
    """Give on standard error each reason for leaving out trials, with how many went."""
    exclusions = data.exclusions if isinstance(data, Record) else data
    said = data.settings.get("reading_exclusions", []) if isinstance(data, Record) else []
    # Reading has already warned of its own, once for each cause.
    by_rules = exclusions[~exclusions["reason"].isin(said)]
    reasons = by_rules.groupby("reason", sort=False)
    for reason, rows in itertools.islice(reasons, MAX_REASONS_SHOWN):
        one = describe_key(rows.iloc[0].dropna()) or "a row"
        terminal.note(f"Left out {one if len(rows) == 1 else f'{len(rows):,} trials'}: {reason}")
    if len(exclusions):
        terminal.note(f"Trials left out: {len(exclusions):,}. {where_listed}".strip())

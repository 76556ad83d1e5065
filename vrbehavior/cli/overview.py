"""The table by disparity that ``count-actions`` prints."""

import itertools
from collections.abc import Sequence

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
    "correct": ("Correct", ".0%"),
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
    measures = trials[trials.columns.intersection(list(_COLUMNS))].astype(float)
    groups = measures.assign(acted=measures["n_actions"].clip(upper=1)).groupby(
        disparity, dropna=False
    )
    has_times = trials["rt_s"].notna().any() or trials["correct"].isna().all()
    means = groups.mean().assign(trials=groups.size())
    shown = list(_COLUMNS) if trials["has_trace"].any() else ["trials", "correct", "rt_s"]
    # Accuracy stands in for the times where a study has none.
    shown = [name for name in shown if name != ("correct" if has_times else "rt_s")]
    rows = []
    for angle, values in zip(means.index, means[shown].to_numpy(), strict=True):
        label = f"{angle:g}-{angle + BIN_DEG:g}°" if binned else f"{angle:g}°"
        cells = (
            terminal.number(v, _COLUMNS[name][1]) for name, v in zip(shown, values, strict=True)
        )
        rows.append(["unknown" if pd.isna(angle) else label, *cells])
    terminal.say(f"\n{title}")
    terminal.table(["Disparity", *(_COLUMNS[name][0] for name in shown)], rows)


def print_overview(behavior: Behavior, by: Sequence[str] = ()) -> None:
    """Print means for each setup and level of ``by``, of all and of correct match trials."""
    contents = contents_of(behavior)
    trials = contents.trials
    simulated = "Simulated data. " if contents.is_simulated else ""
    method = behavior.settings.get("detector", {}).get("method", "as saved")
    n_traces = int(trials["has_trace"].sum())
    terminal.say(
        f"{simulated}Participants: {trials['participant'].nunique():,}. Trials: {len(trials):,}"
        + ("." if n_traces == len(trials) else f" ({n_traces:,} with a trace).")
        + (f" Actions: {trials['n_actions'].sum():,} ({method})." if n_traces else "")
    )
    binned = trials["disparity_deg"].nunique() > MAX_DISPARITIES
    factors = list(dict.fromkeys(["setup", *by]))
    groups = trials.groupby(factors, dropna=False)
    for levels, own in sorted(groups, key=lambda group: [natural_key(str(v)) for v in group[0]]):
        named = [] if levels[0] == "default" else [f"Setup {levels[0]}"]
        named += [f"{name} {level}" for name, level in zip(factors[1:], levels[1:], strict=True)]
        prefix = f"{', '.join(named)}: " if named else ""
        _print_table(f"{prefix}all trials" if prefix else "All trials", own, binned=binned)
        has_condition = own["is_match"].notna().any()
        right = own[own["correct"] & own["is_match"]] if has_condition else own[own["correct"]]
        if right["rt_s"].notna().any() or right["has_trace"].any():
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

"""The table by disparity that ``count-actions`` prints."""

import itertools
from collections.abc import Sequence

import pandas as pd

from vrbehavior._utils.angles import BIN_DEG, MAX_DISPARITIES, bin_centres
from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.table import Columns, Table, wrapped
from vrbehavior.cli import terminal
from vrbehavior.data import choices, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.receipt import DETECTOR, PASSED_OVER
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.schema import describe_key

MAX_REASONS_SHOWN = 50

_COLUMNS: Columns = {
    "disparity": ("Disparity", str),
    "trials": ("Trials", "{:,}"),
    "correct": ("Correct", "{:.0%}"),
    "item_score": ("Test score", "{:.0%}"),
    "rt_s": ("Response time (s)", "{:.2f}"),
    "n_actions": ("Actions per trial", "{:.2f}"),
    "acted": ("With an action", "{:.0%}"),
    "planning_s": ("Planning (s)", "{:.2f}"),
    "action_s": ("Action (s)", "{:.2f}"),
    "decision_s": ("Decision (s)", "{:.2f}"),
}


def _print_table(
    title: str, trials: pd.DataFrame, scores: Sequence[str], *, binned: bool, is_one_row: bool
) -> None:
    disparity = trials["disparity_deg"]
    if binned:
        disparity = pd.Series(bin_centres(disparity) - BIN_DEG / 2, trials.index)
    phases = ["planning_s", "action_s", "decision_s"]
    measures = trials.filter([*scores, "rt_s", "n_actions", *phases]).astype(float)
    measures["acted"] = measures["n_actions"].clip(upper=1)
    groups = measures.groupby(disparity, dropna=False)
    means, form = groups.mean(), "{:g}-{:g}°" if binned else "{:g}°"
    angles = ["unknown" if pd.isna(low) else form.format(low, low + BIN_DEG) for low in means.index]
    table = means.assign(trials=groups.size())
    terminal.say()
    terminal.show(
        Table.of(title, table if is_one_row else table.assign(disparity=angles), _COLUMNS)
    )


def print_overview(behavior: Behavior, by: Sequence[str] = ()) -> None:
    """Print the means of all trials and of correct match trials, for each setup and ``by``."""
    contents = contents_of(behavior)
    trials = contents.trials
    simulated = "Simulated data. " if contents.is_simulated else ""
    method = behavior.settings.get("detector", {}).get("method", "as saved")
    n_traces = int(trials["has_trace"].sum())
    terminal.say(
        f"{simulated}Participants: {trials['participant'].nunique():,}. Trials: {len(trials):,}"
        + ("." if n_traces == len(trials) else f" ({n_traces:,} with recorded movement).")
        + (f" Actions: {trials['n_actions'].sum():,} ({method})." if n_traces else "")
    )
    for line in [*contents.receipt.lines().get(DETECTOR, ()), *unknown.sentences(trials)]:
        terminal.say(wrapped(line))
    is_of_items = choices.is_of_items(trials)
    n_blank = int(trials["correct"].isna().sum()) if trials["correct"].notna().any() else 0
    is_test = bool(n_blank) and choices.lacks(trials, "rt_s")
    if is_test:
        trials = trials.assign(item_score=choices.credits(trials)["item_score"])
    how = {
        "binned": trials["disparity_deg"].nunique() > MAX_DISPARITIES,
        "is_one_row": is_of_items and bool(trials["disparity_deg"].isna().all()),
    }
    factors = list(dict.fromkeys(["setup", *by]))
    shown = ["disparity_deg", "is_match", "has_trace", *trials.columns.intersection(list(_COLUMNS))]
    groups = trials[list(dict.fromkeys([*factors, *shown]))].groupby(factors, dropna=False)
    for levels, own in sorted(groups, key=lambda group: [natural_key(str(v)) for v in group[0]]):
        named = [] if levels[0] == "default" else [f"Setup {levels[0]}"]
        named += [f"{name} {level}" for name, level in zip(factors[1:], levels[1:], strict=True)]
        prefix = f"{', '.join(named)}: " if named else ""
        has_score = is_of_items or own["rt_s"].isna().all()
        scores = ["correct"] * bool(has_score) + ["item_score"] * is_test
        _print_table(f"{prefix}all trials" if prefix else "All trials", own, scores, **how)
        has_condition = own["is_match"].notna().any()
        right = own[own["correct"] & own["is_match"]] if has_condition else own[own["correct"]]
        if right["rt_s"].notna().any() or right["has_trace"].any():
            title = "correct match trials" if has_condition else "correct trials"
            _print_table(prefix + title if prefix else title.capitalize(), right, (), **how)
    terminal.say("\nThe values are means over trials, with all participants pooled.")
    if n_blank and is_of_items:
        said = f"Trials with no answer ({n_blank:,}) count neither as correct nor as errors"
        terminal.say(wrapped(said + ", but as errors in the test score" * is_test + "."))
    if n_traces:
        terminal.say("Planning, action and decision times come only from trials with an action.")


def note_exclusions(data: Record, where_listed: str) -> None:
    """Say on standard error what was passed over, and why how many trials were left out."""
    for line in contents_of(data).receipt.lines().get(PASSED_OVER, ()):
        terminal.note(f"Passed over {line}")
    exclusions, said = data.exclusions, data.settings.get("reading_exclusions", [])
    # The trials that reading left out have had their warnings already.
    by_rules = exclusions[~exclusions["reason"].isin(said)]
    reasons = by_rules.groupby("reason", sort=False)
    for reason, rows in itertools.islice(reasons, MAX_REASONS_SHOWN):
        one = describe_key(rows.iloc[0].dropna()) or "a row"
        terminal.note(f"Left out {one if len(rows) == 1 else f'{len(rows):,} trials'}: {reason}")
    if len(exclusions):
        terminal.note(f"Trials left out: {len(exclusions):,}. {where_listed}".strip())

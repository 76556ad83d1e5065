"""The behavioural numbers of Khazoum et al. 2025 beside ours, recomputed from the released data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import datasets, stats
from vrbehavior._utils.files import PathLike
from vrbehavior.data import selection
from vrbehavior.data.behavior import Behavior
from vrbehavior.detection.analysis import analyze
from vrbehavior.errors import refuse
from vrbehavior.io.reading import read
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import Row

SETUPS = ("Action", "No-Action")

_NO_RECIPE = "No choice of trials or of weighting that we tried gives the paper's value."
_WHY_TABLE_1_DIFFERS = {
    ("Accuracy", "No-Action"): "The paper's 91.14% cannot be right, because it must lie between "
    "the paper's own 91.33% for match trials and 91.50% for mismatch trials.",
}
_PAIRING = (
    "Nine session numbers were each given to two participants, so it is unclear which trials the "
    "paper paired. We use every pair of trials with the same stimulus, one from each cohort."
)
_CORRELATION = (
    "The paper finds no correlation between response time and the number of actions. In the "
    "released data it is positive, mostly because moving takes time. To remove that time, use "
    "vb.stats.rt_action_correlation(data, subtract_action_time=True)."
)
_COHORT_R = {0: "0.52", 60: "0.27", 120: "0.23", 180: "0.36"}


def _row(
    quantity: str,
    printed: str,
    ours: float,
    unit: str = "",
    *,
    setup: str = "Action",
    why: str = _NO_RECIPE,
    agrees: bool | None = None,
) -> Row:
    """Return a row. What the paper ``printed`` is a number, or words if ``agrees`` is given."""
    paper = np.nan
    if agrees is None:
        paper = float(printed)
        agrees = round(ours, len(printed.partition(".")[2])) == paper
    return {
        "quantity": quantity,
        "setup": setup,
        "unit": unit,
        "paper": paper,
        "paper_says": printed,
        "ours": ours,
        "agrees": agrees,
        "explanation": "" if agrees else why,
    }


def _cell(table: pd.DataFrame, column: str = "estimate", **selectors: Any) -> float:
    values = table.loc[selection.select(table, selectors), column]
    return float(values.iloc[0]) if len(values) else np.nan


def _table_1(behavior: Behavior) -> Iterator[Row]:
    plain: dict[str, Any] = {"weighting": "unadjusted"}

    def time_s(subset: str) -> pd.DataFrame:
        return stats.response_times(behavior, by_disparity=False, subset=subset, **plain)

    def accuracy(subset: str) -> pd.DataFrame:
        return stats.accuracy(behavior, subset=subset, **plain)

    rows = [
        ("Accuracy", "%", ("95.33", "91.14"), accuracy("all")),
        ("Accuracy, match", "%", ("96.13", "91.33"), accuracy("match")),
        ("Accuracy, mismatch", "%", ("94.53", "91.50"), accuracy("mirror")),
        ("Response time, match", "s", ("3.40", "3.72"), time_s("correct_match")),
        ("Response time, mismatch", "s", ("4.21", "4.58"), time_s("correct_mirror")),
    ]
    for quantity, unit, printed, table in rows:
        for setup, value in zip(SETUPS, printed, strict=True):
            ours = _cell(table, setup=setup) * (100 if unit == "%" else 1)
            why = _WHY_TABLE_1_DIFFERS.get((quantity, setup), _NO_RECIPE)
            yield _row(quantity, value, ours, unit, setup=setup, why=why)


def _actions(action: Behavior) -> Iterator[Row]:
    pooled: dict[str, Any] = {"by_disparity": False, "weighting": "trials"}
    per_match = _cell(stats.means(action, "n_actions", **pooled))
    yield _row("Actions per successful match", "1.05", per_match)
    yield _row("Mean amplitude", "73.1", _cell(stats.amplitudes(action, **pooled)), "°")
    counts = stats.count_distribution(action, weighting="trials")
    at_0 = _cell(counts, "n_trials", disparity_deg=0)
    yield _row("Successful matches at 0°", "157", at_0)
    acted = at_0 - _cell(counts, "count", disparity_deg=0, n_actions=0)
    yield _row("Of those, with an action", "7", acted)
    at_180 = _cell(stats.means(action, "n_actions", weighting="trials"), disparity_deg=180)
    yield _row("Actions at 180°", "under 2", at_180, agrees=at_180 < 2)
    turned = action.filter(lambda trials: trials["disparity_deg"] > 0)
    for phase, about_s in (("planning", 1.75), ("decision", 1)):
        mean_s = _cell(stats.means(turned, f"{phase}_s", **pooled))
        near = abs(mean_s / about_s - 1) < 0.2
        yield _row(f"{phase.capitalize()} time", f"about {about_s}", mean_s, "s", agrees=near)


def _claims(action: Behavior) -> Iterator[Row]:
    contrast = stats.contrast(action, {180: 1, 120: -1})
    alike = _cell(contrast, "p") >= 0.05
    yield _row("Response time, 180° - 120°", "alike", _cell(contrast), "s", agrees=alike)
    correlations, cohorts = stats.rt_action_correlation(action), stats.cohort_agreement(action)
    for level in _COHORT_R:
        r, p = (_cell(correlations, name, disparity_deg=level) for name in ("pooled_r", "p"))
        quantity = f"r of time and actions, {level}°"
        yield _row(quantity, "none", r, why=_CORRELATION, agrees=p >= 0.05)
    for level, printed in _COHORT_R.items():
        r = _cell(cohorts, disparity_deg=level)
        yield _row(f"r of cohorts' times, {level}°", printed, r, why=_PAIRING)


def reproduce(folder: PathLike | None = None) -> pd.DataFrame:
    """Recompute the behavioural results of Khazoum et al. 2025 from their released data.

    Actions are detected with the ``"published"`` method, which gives the paper's own counts.

    Parameters
    ----------
    folder : path, optional
        The folder with the study's two CSV files. By default ``vb.datasets.khazoum_2025`` finds
        or downloads them.

    Returns
    -------
    DataFrame
        A row for each result in the paper, with these columns:

        - ``quantity``, ``setup`` and ``unit``: what the number is.
        - ``paper_says``: the paper's number or words, as text. ``paper`` is that number, if any.
        - ``ours``: the recomputed number, unrounded.
        - ``agrees``: whether ours rounds to the paper's number. Where the paper uses words,
          "about" means within 20%, and "alike" and "none" mean p >= .05 within participants.
        - ``explanation``: what is known about each disagreement.

    References
    ----------
    Khazoum, R., Fernandes, D., Krylov, A., Li, Q., & Deny, S. (2025). A deep learning model of
    mental rotation informed by interactive VR experiments. arXiv:2512.13517.

    Examples
    --------
    This example needs the real data, and not simulated data.

    >>> import vrbehavior as vb
    >>> table = vb.reproduce(vb.datasets.khazoum_2025()[0].parent)
    >>> table.loc[1:2, ["quantity", "setup", "paper", "ours", "agrees"]].round(2)
       quantity      setup  paper   ours  agrees
    1  Accuracy     Action  95.33  95.33    True
    2  Accuracy  No-Action  91.14  91.40   False
    """
    paths = datasets.khazoum_2025() if folder is None else datasets.study_files(Path(folder))
    behavior = analyze(read(paths), method="published")
    if set(behavior.trials["setup"]) != set(SETUPS):
        what = "these files do not hold the paper's two setups, Action and No-Action"
        raise refuse(what, "Name the folder with the files that the paper released", file=folder)
    action = behavior.filter(setup="Action")
    people = _row("Participants analysed", "15", behavior["participant"].nunique(), setup="both")
    table = pd.DataFrame([people, *_table_1(behavior), *_actions(action), *_claims(action)])
    if not datasets.are_released(paths):
        why = "These files are not identical to those that the paper released, which may be why."
        table["explanation"] = table["explanation"].where(table["agrees"], why)
    return Result(table)

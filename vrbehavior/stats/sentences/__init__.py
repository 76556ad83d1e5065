"""Results as sentences in APA style: where a row applies, what it says, and what qualifies it."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import refuse
from vrbehavior.stats.display.formatting import effect_in_words, note_in_words
from vrbehavior.stats.grouping.levels import level_in_words, level_name
from vrbehavior.stats.grouping.tables import default_subset
from vrbehavior.stats.sentences.caveats import caveats
from vrbehavior.stats.sentences.claims import CLAIMS, MODELS
from vrbehavior.stats.sentences.phrases import Row, comparison, has, on_trials

# The first column after those of ``by``, where it is not "measure".
_FIRST_LABELS = {
    **dict.fromkeys(MODELS, "effect"),
    **{"contrast": "contrast", "correlation": "covariate", "power": "group_size"},
    **{"quality": "n_trials", "sensitivity": "estimate"},
}
# The column without which a row has no result, where it is not "estimate".
_RESULTS = {**dict.fromkeys((*MODELS, "contrast"), "p"), "power": "power", "wide": ""}
# What a row without a result was to give, where it is not the measure itself.
_SOUGHT = {
    **dict.fromkeys(("rotation_slope", "participant_slopes"), "the slope of "),
    **dict.fromkeys(("correlation", "rt_action_correlation"), "the correlation of "),
    **dict.fromkeys(("cohort_agreement", "session_agreement"), "the agreement in "),
    **{"reliability": "the reliability of ", "power": "the power for "},
    "quadrant_test": "the quadrant test of ",
}


def _no_result(row: Row, note: str) -> str:
    about = _SOUGHT.get(row["result_of"], "")
    if row["result_of"] in MODELS and has(row, "effect"):
        about = f"{effect_in_words(row['effect'])} on "
    elif row["result_of"] == "contrast" and has(row, "contrast"):
        about = f"{comparison(row, 'contrast')} in "
    return f"there is no result for {about}{effect_in_words(row['dv'])}. {note}".removesuffix(". ")


def _statement(row: Row) -> str:
    note = note_in_words(row["note"]).removesuffix(".") if has(row, "note") else ""
    if (needed := _RESULTS.get(row["result_of"], "estimate")) in row and not has(row, needed):
        return _no_result(row, note)
    text = "; ".join([CLAIMS[row["result_of"]](row), *caveats(row)])
    # The Methods state the usual trials once, so that only others need saying.
    is_usual = row.get("trial_subset") in (None, default_subset(row["dv"]))
    if not is_usual and not text.startswith(trials := on_trials(row)):
        text = f"{trials}, {text}"
    lacks_interval = "ci_low" in row and not has(row, "ci_low") and not has(row, "F")
    return f"{text}. {note}" if lacks_interval and note else text


def _place(column: str, level: Any) -> str:
    if pd.isna(level) or isinstance(level, bool | np.bool_):
        is_type = column in ("is_match", "correct") and pd.notna(level)
        return level_in_words(column, level) + " trials" * is_type
    name, unit = words_and_unit(column)
    return f"{name} {level_name(level)}{' ' * (not unit.startswith('°'))}{unit}".strip()


def _opening(row: Row, split_by: list[str]) -> str:
    """Return where a row applies, such as "for setup Action at 60°, "."""
    places = ["simulated data"] * (row.get("is_simulated", row.get("simulated")) is True)
    at = "disparity_deg" in split_by and has(row, "disparity_deg")
    places += [_place(n, row[n]) for n in split_by if not (at and n == "disparity_deg")]
    parts = [f"for {', '.join(places)}"] * bool(places)
    parts += [f"at {level_name(row['disparity_deg'])}°"] if at else []
    return f"{' '.join(parts)}, " * bool(parts)


def _with_facts(result: pd.DataFrame) -> pd.DataFrame:
    """Add ``result_of`` and ``dv`` to a table that lacks them, going by its other columns."""
    columns = set(result.columns) if isinstance(result, pd.DataFrame) else set()
    if {"result_of", "dv"} <= columns:
        return result
    kinds = {
        "anova": {"effect", "measure", "p"},
        "contrast": {"contrast", "measure", "p"},
        "reliability": {"r", "measure", "weighting"},
        "quality": {"flags", "n_time_outs"},
        "wide": {"participant", "filter", "excluded"} if "measure" not in columns else {""},
        "sensitivity": {"specification", "estimate"},
    }
    for kind in (kind for kind, needed in kinds.items() if needed <= columns):
        if "measure" not in columns:
            return result.assign(result_of=kind, dv="the estimate")
        dv = result["measure"].str.removeprefix("partial_eta_squared of ")
        return result.assign(
            result_of=kind, dv=dv, is_simulated=result["filter"].str.endswith("(simulated)")
        )
    raise refuse("this is not a table of results", "Pass what a function of vb.stats returns")


def apa(result: pd.DataFrame) -> list[str]:
    """Return a sentence in APA style for each row of any table from ``stats``.

    "Significant" means that p, or ``p_adjusted`` if there is one, is below .05. An SD is that
    between participants. A sentence names the trials unless they are the default, and ends with
    what qualifies it: covariates, participants or trials left out, a singular fit, overdispersion,
    too few trials, or pooling.
    """
    table, sentences = _with_facts(result), []
    columns = table.columns.tolist()
    has_setups = "setup" in table and table["setup"].nunique() > 1
    for row in table.to_dict("records"):
        first = _FIRST_LABELS.get(row["result_of"], "measure")
        split_by = columns[: columns.index(first)] if first in row else ["participant"]
        text = _opening(row, [n for n in split_by if n != "setup" or has_setups]) + _statement(row)
        sentences.append(f"{text[0].upper()}{text[1:]}.")
    return sentences

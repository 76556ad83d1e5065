"""Results as sentences in APA style: where a row applies, what it says, and what qualifies it."""

from collections.abc import Iterator

import pandas as pd

from vrbehavior.data.words import in_words, words_of
from vrbehavior.errors import counted, quoted, refuse
from vrbehavior.stats.display.formatting import effect_in_words, without_advice
from vrbehavior.stats.grouping.levels import cell_name, level_name
from vrbehavior.stats.grouping.tables import Row, default_subset
from vrbehavior.stats.sentences import movement
from vrbehavior.stats.sentences.claims import KINDS
from vrbehavior.stats.sentences.phrases import comparison, has, on_trials

_WHOLE_TABLE = "Pass the table that a function of vb.stats returned, with all of its columns"
_DESPITE_OVERDISPERSION = {
    "glmm": "for which the test and interval were corrected",
    "cr2": "which the cluster-robust standard errors allow for",
}
_NOT_ADJUSTED = {
    "trials": "the mean pools all trials, so participants with more trials count for more",
    "unadjusted": "the mean is not adjusted for the disparities or participants in its condition",
}


def _caveats(row: Row) -> Iterator[str]:
    """Yield what a reader must know beside the result."""
    facts = {name: value for name, value in row.items() if has(row, name)}
    own = ["", *facts.get("effect", "").split(" x ")]
    if others := [name for name in facts.get("adjusted_for", "").split(", ") if name not in own]:
        yield f"the model adjusted for {in_words(others)}"
    if n := int(facts.get("n_left_out", 0)):
        total = n + int(facts.get("n_participants", facts.get("pilot_participants", 0)))
        verb = "was" if n == 1 else "were"
        yield f"{n:,} of {total:,} participants {verb} left out for lack of data"
    if "adjustments" in facts:
        yield facts["adjustments"]
    if n := int(facts.get("n_trials_left_out", 0)):
        yield f"the analysis left out {counted(n, 'trial')} on which a factor's value was missing"
    if facts.get("singular"):
        yield "the fit was singular"
    if facts.get("overdispersed"):
        so = _DESPITE_OVERDISPERSION[row["estimator"]]
        yield f"the counts were overdispersed (dispersion = {row['dispersion']:.2f}), {so}"
    if "pooled_over" in facts:
        yield f"trials were pooled over {in_words(row['pooled_over'].split(', '))}"
    if facts.get("estimator") in _NOT_ADJUSTED:
        yield _NOT_ADJUSTED[facts["estimator"]]


def _no_result(row: Row, note: str) -> str:
    kind = KINDS[row["result_of"]]
    about = kind.sought
    if kind.first_label == "effect" and has(row, "effect"):
        about = f"the effect of {effect_in_words(row['effect'])} on "
    elif kind.first_label == "contrast" and has(row, "contrast"):
        about = f"the contrast {comparison(row, 'contrast')} in {about}"
    about = movement.sought(row) or about + words_of(row["dv"])
    return f"there is no result for {about}. {note}".removesuffix(". ")


def _statement(row: Row) -> str:
    kind = KINDS[row["result_of"]]
    note = without_advice(row["note"]).removesuffix(".") if has(row, "note") else ""
    if "dv" in row and kind.essential in row and not has(row, kind.essential):
        return _no_result(row, note)
    text = "; ".join([kind.claim(row), *_caveats(row)])
    # The Methods state the usual trials once, so that only others need saying.
    if "trial_subset" in row:
        usual = default_subset(row["dv"]).replace("_", " ")
        is_usual = row["filter"].startswith(usual) and "above 0°" not in row["filter"]
        if not is_usual and not text.startswith(trials := on_trials(row)):
            text = f"{trials}, {text}"
    lacks_interval = "ci_low" in row and not has(row, "ci_low")
    lacks_interval &= not (has(row, "F") or has(row, "cluster_mass"))  # which never have one
    return f"{text}. {note}" if lacks_interval and note else text


def _opening(row: Row, split_by: list[str]) -> str:
    """Return where a row applies, such as "for setup Action at 60°, "."""
    places = ["simulated data"] if row.get("is_simulated", row.get("simulated")) is True else []
    at = "disparity_deg" in split_by and has(row, "disparity_deg")
    places += [cell_name({n: row[n]}) for n in split_by if not (at and n == "disparity_deg")]
    parts = [f"for {', '.join(places)}"] if places else []
    parts += [f"at {level_name(row['disparity_deg'])}°"] if at else []
    return f"{' '.join(parts)}, " if parts else ""


def _split_by(table: pd.DataFrame, first_label: str) -> list[str]:
    """Return the columns that tell rows apart. A sole setup, or no disparity at all, does not."""
    columns = table.columns.tolist()
    names = columns[: columns.index(first_label)] if first_label in table else ["participant"]
    if "setup" in names and table["setup"].nunique() < 2:
        names.remove("setup")
    return [name for name in names if name != "disparity_deg" or table[name].notna().any()]


def apa(result: pd.DataFrame) -> list[str]:
    """Write each row of a result as a sentence in APA style.

    Parameters
    ----------
    result : DataFrame
        A table from any function of :mod:`vrbehavior.stats`, or some of its rows, with all its
        columns. It may have been saved as CSV and read back.

    Returns
    -------
    list of str
        A sentence for each row. For a row without a result, it says why there is none.

    Notes
    -----
    "Significant" means that ``p`` is below .05, or ``p_adjusted`` if the table has that column. An
    SD is the standard deviation between participants. A test names its trials unless they are the
    default ones. The sentence ends with anything that qualifies the result: covariates,
    participants or trials that were left out, what was adjusted, a singular fit, overdispersion
    or pooling.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> (sentence,) = vb.stats.apa(vb.stats.accuracy(behavior))
    >>> print(sentence)  # doctest: +NORMALIZE_WHITESPACE
    For simulated data, on all trials, the accuracy was M = 95.0%, SD = 3.9%, 95% CI [90.9%, 99.1%],
    d against chance = 11.62, n = 6.
    """
    kinds = result.get("result_of") if isinstance(result, pd.DataFrame) else None
    if kinds is None or not kinds.isin(KINDS).all():
        what = "this is not a table of results: it has no column 'result_of' that names an analysis"
        raise refuse(what, _WHOLE_TABLE)
    split_by = {name: _split_by(result, KINDS[name].first_label) for name in kinds.unique()}
    if len({KINDS[name].first_label for name in split_by}) > 1:
        what = "this table stacks results whose columns differ, so its sentences could mislead"
        raise refuse(what, "Call apa on each result by itself")
    try:
        rows: list[Row] = result.rename(columns=str).to_dict("records")  # type: ignore[assignment]
        texts = [_opening(row, split_by[row["result_of"]]) + _statement(row) for row in rows]
    except KeyError as error:
        what = f"this table has no column {quoted(error.args[0])}, which its sentences need"
        raise refuse(what, _WHOLE_TABLE) from error
    return [f"{text[0].upper()}{text[1:]}." for text in texts]

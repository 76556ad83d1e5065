"""Number the alternatives of a choice task alike in all files, count them, and score each trial."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import choices, schema
from vrbehavior.errors import first_few, quoted, refuse
from vrbehavior.io.formats.choice_trials import N_TICKS
from vrbehavior.io.formats.responses import unanswered
from vrbehavior.io.layout.alternatives import Numbering, numbering_of, spelt
from vrbehavior.io.layout.columns import Layout, layout_lines, toml_list
from vrbehavior.io.layout.findings import FILE, Findings, Part

_ANSWERS = ("correct_choice", "choice")
_OFTEN = 5  # if each alternative is right this often, a further one would have been too (p > .98)


def _offered(part: Part, layout: Layout) -> tuple["pd.Series[float]", str]:
    """Return each trial's number of alternatives, if the file or the layout states it, and how."""
    trials, stated = part.trials, layout.alternatives
    shown = [name for name in choices.picture_columns(trials) if name.startswith("alternative")]
    if "n_alternatives" in part.columns and trials["n_alternatives"].notna().any():
        return trials["n_alternatives"], ""
    if stated:
        n = stated if isinstance(stated, int) else len(stated)
        return pd.Series(float(n), trials.index), "as the layout file says"
    if N_TICKS in trials:
        return trials[N_TICKS].astype(float), "one for each column of ticks"
    counts = trials[shown].notna().sum(axis=1)
    return counts.where(counts > 1), "one for each picture"


def _is_pair(trials: pd.DataFrame) -> "pd.Series[bool]":
    return trials[["is_match", "response_match"]].notna().any(axis=1)


def _spelt(part: Part, name: str) -> "pd.Series[Any]":
    if name not in part.columns:
        return pd.Series(None, part.trials.index, schema.TEXT)
    text = part.trials[name]
    return text.map({cell: spelt(cell) or None for cell in text.dropna().unique()}).astype(
        schema.TEXT
    )


def _cells(parts: list[Part], name: str) -> Counter[str]:
    return Counter(cell for part in parts for cell in _spelt(part, name).dropna().tolist())


def _has_a_smaller_task(parts: list[Part], numbering: Numbering, n: int) -> bool:
    """Whether the last alternative is never right in some long file, setup or block."""
    for part in parts:
        keys = _spelt(part, "correct_choice").dropna()
        has_last = keys.isin([cell for cell in keys.unique() if n in (numbering.of(cell) or ())])
        for name in part.trials.columns.intersection([FILE, "setup", "block"]):
            own = has_last.groupby(part.trials[name])
            if (~own.any() & (own.size() >= 2 * _OFTEN * n)).any():
                return True
    return False


def _counted(parts: list[Part], numbering: Numbering, keys: Counter[str]) -> tuple[int | None, str]:
    """Return the number of alternatives, if the right answers settle it, and why they do."""
    if numbering.n:
        return numbering.n, "as their names say"
    read = {cell: numbers for cell in keys if (numbers := numbering.of(cell))}
    times = Counter(k for cell, numbers in read.items() for k in numbers * keys[cell])
    n, sizes = max(times, default=0), set(map(len, read.values()))
    are_all_seen = all(times[k] >= _OFTEN for k in range(1, n + 1))
    if are_all_seen and len(sizes) == 1 and n > max(sizes):
        is_one_task = not _has_a_smaller_task(parts, numbering, n)
        if is_one_task:
            return n, f"since each is right on at least {_OFTEN} trials, and no other ever is"
    line = layout_lines("choices", "their number, as in alternatives = 4")
    return None, f"not known, and so neither is the chance of guessing right. {line}"


def _remedy(name: str, cell: str, unknown_words: list[str]) -> str:
    """Say what to do about a cell. ``unknown_words`` are its column's, if none can be read."""
    if any(" " in word for word in unknown_words):
        return "Name each alternative once, or write 1 for a tick and 0 for none in its own column"
    if unknown_words:
        line = f"alternatives = {toml_list(unknown_words[:8])}, in their order from left to right"
        return layout_lines("choices", line)
    lines = layout_lines("choices", "the number of alternatives, as in alternatives = 5")
    remedy = f"Correct it if it is a typing error. {lines}, if it is one of them"
    if name == "choice":
        remedy += f". If it means no answer, write choice = {toml_list([cell])} under [time_outs]"
    return remedy


def _numbered(
    part: Part, name: str, numbering: Numbering, n: "pd.Series[float]", findings: Findings
) -> "pd.Series[Any]":
    """Return a column as text such as "1 3", and reject the cells that name no alternative."""
    text = _spelt(part, name)
    read = {cell: numbering.of(cell) for cell in text.dropna().unique()}
    last = text.map({cell: np.inf if k is None else max(k, default=0) for cell, k in read.items()})
    wrong = (last.astype(float) > n.fillna(1e9)).to_numpy(bool)
    if wrong.any():
        remedy = _remedy(name, text[wrong].iloc[0], [] if any(read.values()) else sorted(read))
        given = part.trials[name]

        def what(row: int) -> str:
            return f"the value {quoted(given.iloc[row])} does not name alternatives of this trial"

        part.reject(findings, wrong, what, remedy, part.columns[name], "layout")
    written = {cell: " ".join(map(str, k or ())) or None for cell, k in read.items()}
    return text.map(written).astype(schema.TEXT).mask(wrong)


def _has_no_answer(part: Part) -> Flags:
    if "rt" not in part.columns:
        return np.zeros(len(part.trials), bool)
    return np.asarray((part.trials["rt_s"] <= 0) | unanswered(part))


def _score(part: Part, findings: Findings) -> None:
    """Derive whichever of the choice, the correct choice and the score follows from the others."""
    trials, has_no_answer = part.trials, _has_no_answer(part)
    choice, key = trials["choice"].mask(has_no_answer), trials["correct_choice"]
    correct, is_right = trials["correct"], choices.is_right(choice, key)
    what = "this score (correct or incorrect) contradicts the choice and the correct choice"
    remedy = (
        "Correct one of those three cells. If the column counts part credit, list it under ignore "
        "in a layout file (--layout): an item is correct only if all of its choices are"
    )
    contradicts = (is_right != correct).to_numpy(bool, na_value=False)
    part.reject(findings, contradicts, what, remedy, part.columns.get("correct"))

    def implied_by(known: "pd.Series[Any]") -> "pd.Series[Any]":
        other = known.map({"1": "2", "2": "1"}).where(trials["n_alternatives"].eq(2).fillna(False))
        return known.where(correct.fillna(False), other).where(correct.notna()).astype(schema.TEXT)

    trials["correct_choice"] = key.fillna(implied_by(choice))
    if "choice" not in part.columns:  # a time-out that is logged as incorrect is no answer
        is_untimed = trials["rt_s"].isna() & bool(trials["rt_s"].notna().any())
        choice = implied_by(key).mask(has_no_answer | is_untimed)
    trials["choice"], trials["correct"] = choice, correct.fillna(is_right)


def _refuse_unknown_order(parts: list[Part], numbering: Numbering) -> None:
    for part in parts:
        if not numbering.is_ordered and choices.picture_columns(part.trials):
            names = list(numbering.numbers)
            what = f"it is not known which picture each of {first_few(names)} stands for"
            line = f"alternatives = {toml_list(names[:8])}, in the order of the pictures"
            raise refuse(what, layout_lines("choices", line), file=part.file, kind="layout")


def _settle(parts: list[Part], layout: Layout, findings: Findings) -> None:
    """Settle the parts of one task, which share their words for the alternatives."""
    keys, answers = (_cells(parts, name) for name in _ANSWERS)
    offers = [_offered(part, layout) for part in parts]
    most = int(max(offered.fillna(0).max() for offered, _ in offers))
    names = layout.alternatives
    numbering = numbering_of(keys, answers, most if isinstance(names, int) else names)
    _refuse_unknown_order(parts, numbering)
    counted, why_counted = _counted(parts, numbering, keys)
    for part, (offered, why) in zip(parts, offers, strict=True):
        trials, n = part.trials, offered.fillna(counted or np.nan).mask(_is_pair(part.trials))
        for name, cells in zip(_ANSWERS, (keys, answers), strict=True):
            trials[name] = _numbered(part, name, numbering, n, findings)
            if name in part.columns:
                of_one = numbering.in_words(cells)
                for file in trials[FILE].unique():
                    findings.read_as(name, part.columns[name], file, of_one)
        trials["n_alternatives"] = n.astype("Int64")
        if matching := layout.section("choices").get("matching"):
            trials[choices.N_MATCHING] = pd.Series(matching, trials.index, "Int64").where(n.notna())
        _score(part, findings)
        part.trials = trials[list(dict.fromkeys([*choices.COLUMNS, *trials.columns]))].copy()
        if why := why if offered.notna().any() else why_counted:
            counts = [" or ".join(f"{k:g}" for k in sorted(n.dropna().unique())), why]
            findings.note("Alternatives", ", ".join(filter(None, counts)), part.file)
        if "correct" not in part.columns and part.columns.keys() >= set(_ANSWERS):
            rule = "correct if all the right alternatives were chosen, and no other"
            findings.note("Correct or not", rule, part.file)


def _is_choice(part: Part, layout: Layout) -> bool:
    is_told = part.columns.keys() & set(choices.COLUMNS) or _offered(part, layout)[0].notna().any()
    return bool(is_told) and not _is_pair(part.trials).all()


def _task_of(part: Part) -> object:
    """Return what the files of one task have in common: their setups and their kind of answer."""
    keys = _cells([part], "correct_choice")
    own = numbering_of(keys, Counter())
    n_right = max((len(own.of(cell) or ()) for cell, _ in keys.most_common(1)), default=0)
    return frozenset(part.trials["setup"].dropna()), own.n, n_right


def settle_choices(parts: list[Part], layout: Layout, findings: Findings) -> None:
    """Give the parts that hold a choice task its three columns, and their scores, in place."""
    tasks: dict[object, list[Part]] = {}
    for part in parts:
        layout.check_pictures(part.trials.columns, part.file)
        is_choice = _is_choice(part, layout)
        if is_choice:
            tasks.setdefault(_task_of(part), []).append(part)
        if is_choice or "is_match" not in part.columns:  # a lab's own column must not pass for ours
            ours = choices.COLUMNS if is_choice else ("n_alternatives", "correct_choice")
            theirs = {name: f"{name}_in_file" for name in ours if name not in part.columns}
            part.trials = part.trials.rename(columns=theirs)
    for own in tasks.values():
        _settle(own, layout, findings)
    for part in parts:
        part.trials = part.trials.drop(columns=N_TICKS, errors="ignore")

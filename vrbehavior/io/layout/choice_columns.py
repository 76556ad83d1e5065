"""Tell a choice task's columns from those of a same/different task, whose keys can look alike."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.io.layout.alternatives import Numbering, numbering_of, spelt
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Sheet, Text, plain

_THINGS = ("side", "alternative", "option", "position", "location", "figure")
PLAIN_NAMES = {
    "choice": ["choice", *(verb + n for verb in ("chosen", "selected") for n in ("", *_THINGS))],
    "correct_choice": ["correctchoice", "matchside", *(f"correct{noun}" for noun in _THINGS)],
    "n_alternatives": ["nalternatives", "numalternatives", "numberofalternatives"],
}
# Same/different tasks have these too, so they count only where more than the name speaks for it.
_ANY_TASK = {
    "choice": "response answer resp responseside responsekey keypress selection tick ticked marked "
    "option alternative",
    "correct_choice": "correctanswer correctresponse correctresp corrans correctkey answerkey "
    "solution key correct",
}
ANY_TASK_NAMES = {name: words.split() for name, words in _ANY_TASK.items()}
TICKED = ("1", "x", "true", "yes", "y", "on", "checked", "wahr", "\N{CHECK MARK}")
_UNTICKED = ("0", "false", "no", "n", "off", "unchecked", "falsch")
_SAME = {"same", "match", "identical", "s", "yes", "y", "true"}
_DIFFERENT = {"different", "diff", "mirror", "mirrored", "mismatch", "d", "m", "no", "n", "false"}


def counted_cells(text: Text) -> Counter[str]:
    """Count a column's cells as ``spelt`` gives them, without those that say nothing."""
    counts, found = pc.value_counts(text.filter(~cells.is_missing(text))), Counter[str]()
    for cell, count in zip(*(part.to_pylist() for part in counts.flatten()), strict=True):
        found[spelt(cell)] += count
    del found[""]
    return found


def say_same_or_different(words: Counter[str]) -> bool:
    """Whether some cells are the two answers of a same/different task."""
    return set(words) <= _SAME | _DIFFERENT and bool(_SAME & set(words) and _DIFFERENT & set(words))


def are_ticks(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether each of several columns says only whether one alternative was ticked."""
    words = sum((counted_cells(sheet.columns[column]) for column in columns), Counter[str]())
    n_marks = sum(words[word] for word in (*TICKED, *_UNTICKED))
    return len(columns) > 1 and n_marks > 0.95 * words.total()  # the others are typing errors


def family_of(sheet: Sheet, first: str) -> list[str]:
    """Return columns that are numbered as choice_1, choice_2 or tick_a, tick_b are, in order."""
    stem, sign = plain(first)[:-1], plain(first)[-1:]
    signs = {"1": "123456789", "a": "abcdefgh"}.get(sign, "")
    found = [c for c in sheet.columns if signs and re.fullmatch(f"{stem}[{signs}]", plain(c))]
    found.sort(key=lambda column: natural_key(plain(column)))
    return found if [plain(c)[-1] for c in found] == list(signs[: len(found)]) != [] else [first]


def merged(sheet: Sheet, columns: Sequence[str]) -> Text:
    """Return several columns as one, whose cells name the alternatives as "1 3" does."""
    if len(columns) == 1:
        return sheet.columns[columns[0]]
    is_of_ticks, parts = are_ticks(sheet, columns), []
    for number, column in enumerate(columns, 1):
        text = pc.replace_substring_regex(cells.lowered(sheet.columns[column]), r"[.,]0+$", "")
        is_empty = cells.is_missing(text) | cells.among(text, ["-"])
        if is_of_ticks:
            is_empty |= cells.among(text, _UNTICKED)
            unknown = pc.binary_join_element_wise("mark", text, " ")  # not to pass for a number
            text = pc.if_else(cells.among(text, TICKED), str(number), unknown)
        parts.append(pc.if_else(is_empty, "", text))
    return cells.trimmed(
        pc.replace_substring_regex(pc.binary_join_element_wise(*parts, " "), " +", " ")
    )


def _named(sheet: Sheet, free: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the column with the first of some names, or else the numbered columns with it."""
    columns = {plain(column): column for column in free}
    for name in names:
        if name in columns and name:
            return [columns[name]]
        for first in (columns[name + sign] for sign in "1a" if name + sign in columns):
            family = family_of(sheet, first)
            must_be_ticks = name in ("", "option", "alternative")  # or else they are the stimuli
            if len(family) > 1 and (not must_be_ticks or are_ticks(sheet, family)):
                return family
    return []


def pair_rows(sheet: Sheet, found: Mapping[str, str]) -> Flags:
    """Flag the rows that have a trial type or an answer of a same/different task."""
    texts = [sheet.columns[found[name]] for name in ("is_match", "response_match") if name in found]
    filled = [np.zeros(len(sheet.rows), bool), *(~cells.is_missing(text) for text in texts)]
    return np.asarray(np.any(filled, axis=0))


def _has_trial_types(sheet: Sheet) -> bool:
    """Whether any column says "same" and "different", whatever it is called."""
    heads = (counted_cells(text[:200]) for text in sheet.columns.values())
    return any(say_same_or_different(w) and bool({"same", "match"} & set(w)) for w in heads)


def _cannot_be_two_buttons(numbering: Numbering, words: Counter[str], *, sets_only: bool) -> bool:
    answers = {numbering.of(word) for word in words} - {None, ()}
    are_sets = bool(answers) and all(len(answer or ()) > 1 for answer in answers)
    return numbering.is_ordered and (are_sets or (len(answers) > 2 and not sets_only))


def _counted(sheet: Sheet, columns: Sequence[str]) -> Counter[str]:
    return counted_cells(merged(sheet, columns)) if columns else Counter()


def _is_key(column: str, keys: Counter[str], numbering: Numbering, *, is_expected: bool) -> bool:
    """Whether a column names the right alternatives, and not a score or a button."""
    name = plain(column)
    if say_same_or_different(keys):
        return False
    if name == "correct":
        return _cannot_be_two_buttons(numbering, keys, sets_only=True)
    may_be_a_score = name == "correctchoice" or name not in PLAIN_NAMES["correct_choice"]
    if may_be_a_score and set(keys) <= {"0", "1"}:
        return not keys and name == "correctchoice"
    return is_expected or _cannot_be_two_buttons(numbering, keys, sets_only=False)


def find_choices(
    sheet: Sheet,
    found: Mapping[str, str],
    free: Sequence[str],
    stated: Mapping[str, list[str]],
    alternatives: int | Sequence[str],
) -> dict[str, list[str]]:
    """Return the columns of the choice, the correct choice and the number of alternatives, if any.

    ``found`` are the other fields, and ``stated`` and ``alternatives`` come from the layout file.
    """
    unused = [column for column in free if column not in found.values()]
    own = {name: _named(sheet, unused, names) for name, names in PLAIN_NAMES.items()} | dict(stated)
    is_counted = np.zeros(len(sheet.rows), bool)
    if own["n_alternatives"]:
        is_counted = ~cells.is_missing(sheet.columns[own["n_alternatives"][0]])
    is_sure = bool(stated or alternatives)
    if not is_sure and (is_pair := pair_rows(sheet, found)).any():
        has_both_tasks = is_counted.any() and not (is_counted & is_pair).any()
        if not has_both_tasks:
            return {}
    is_sure |= bool(is_counted.any()) or "alternative2" in map(plain, unused)

    key = own["correct_choice"] or _named(sheet, free, ANY_TASK_NAMES["correct_choice"])
    if key and "correct_choice" not in stated:
        keys, is_expected = _counted(sheet, key), is_sure or bool(own["correct_choice"])
        numbering = numbering_of(keys, Counter(), alternatives)
        key = key if _is_key(key[0], keys, numbering, is_expected=is_expected) else []
    if not (key or own["choice"] or is_sure):
        return {}

    beside_rt = re.sub(r"rt$", "keys", plain(found.get("rt", "")))  # as PsychoPy names them
    keyboards = [plain(column) for column in unused if column.endswith(".keys")]
    names = [*ANY_TASK_NAMES["choice"], beside_rt, *keyboards * (len(keyboards) == 1), ""]
    answer = own["choice"] or _named(sheet, [c for c in unused if c not in key], names)
    keys, answers = _counted(sheet, key), _counted(sheet, answer)
    numbering = numbering_of(keys, answers, alternatives)
    fits = numbering.share_read(answers) > 0.5 and bool(keys or numbering.is_ordered)
    is_needless = "correct" in found and found["correct"] not in key and bool(answers) and not fits
    if "choice" not in stated and (is_needless or say_same_or_different(answers)):
        answer = []

    if not (answer or own["correct_choice"]):
        key = []  # alone, a column such as "key" may as well hold what was pressed

    tells = numbering.n or _cannot_be_two_buttons(numbering, answers, sets_only=False)
    is_sure |= plain("".join(key)) == "correctchoice"
    if not is_sure and (not (key or (answer and tells)) or _has_trial_types(sheet)):
        return {}
    return {name: c for name, c in (own | {"choice": answer, "correct_choice": key}).items() if c}

"""Anonymise by one rule: text becomes a code, unless it is ours or the user names it as safe."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.data.withdrawal import everyone
from vrbehavior.errors import quoted
from vrbehavior.io.export.bids.codebook import descriptions
from vrbehavior.io.layout.columns import unit_in_name, words_in
from vrbehavior.sharing.key_file import Key
from vrbehavior.sharing.numbering import numbered
from vrbehavior.sharing.our_text import is_ours
from vrbehavior.stats.grouping.levels import levels_of

# Plain counting. Reading calls trial 3 of block 2 "2-3".
_COUNTING = {"session": r"\d{1,3}", "block": r"\d{1,3}", "trial": r"(\d{1,3}-)?\d{1,4}"}

_LARGEST_MEASURE = 1e5  # past this lie 240305, Unix times, and student and telephone numbers
_LARGEST_MEDIAN = 1e4  # past this lie a spreadsheet's dates, 5 March 2024 as 50324, and postcodes
_LARGEST_WITH_UNIT = 1e8  # a day in milliseconds is less, and a Unix time is more
_YEARS, _MOST = (1900, 2100), 0.5
_DATED = {"date", "datum", "dob", "birth", "birthday", "birthdate", "timestamp", "year", "month"}
_MAY_BE_DATE = r"\d{4}|\d+\D\d+\D\d+"
_SMALLEST_GROUP = 3  # participants; a label that only two have may be the names of the pair
_TO_KEEP = "To publish a column as it is, check it and name it with --safe (in Python, safe=)."


def _is_their_number(people: "pd.Series[Any]", values: "pd.Series[Any]") -> bool:
    """Whether the values repeat the participants' names, as 12 does for P12."""
    pairs = pd.DataFrame({"who": people, "value": values}).dropna().drop_duplicates()
    own = pd.to_numeric(pairs["who"].str.replace(r"\D", "", regex=True), errors="coerce")
    numbers = pd.to_numeric(pairs["value"], errors="coerce").astype(float)
    is_chance = numbers.nunique() == 1 and numbers.max() < 10  # P1 may well have only session 1
    return bool((own.astype(float) == numbers).all()) and not is_chance


def _is_named_as_date(name: str) -> bool:
    return not _DATED.isdisjoint(re.findall("[a-z]+", " ".join(words_in(name))))


def _counts_as_text(trials: pd.DataFrame, name: str) -> bool:
    """Whether a column holds text, or numbers that may be dates or identifiers."""
    values, kind = trials[name].dropna(), schema.type_of(trials[name])
    if values.empty or kind == "boolean":
        return False
    if kind == "string" or name in _COUNTING:
        return True
    if name in schema.names("trials", ("always", "analysed")):
        return False
    sizes, is_known = values.abs(), name in descriptions("trials", trials.columns)
    if is_known or not unit_in_name(name):
        is_like_date = sizes.max() >= _LARGEST_MEASURE or sizes.median() >= _LARGEST_MEDIAN
        is_like_date |= values.between(*_YEARS).mean() > _MOST  # 0 or 99 may mean "no answer"
    else:
        is_like_date = sizes.max() >= _LARGEST_WITH_UNIT
    return bool(is_like_date) or (
        not is_known
        and (_is_named_as_date(name) or _is_their_number(trials["participant"], values))
    )


def _is_common(people: "pd.Series[Any]", text: "pd.Series[Any]") -> bool:
    """Whether most participants share a label, unlike a date or a count through the whole study."""
    return bool(2 * people.groupby(text).nunique().max() > people[text.notna()].nunique())


def _in_coding_order(people: "pd.Series[Any]", text: "pd.Series[Any]", name: str) -> list[str]:
    """Order conditions as the statistics do, so that "post - pre" keeps its sign once coded.

    The order of personal labels, such as names or days of testing, would say who is who. They come
    last, in the order of ``people``, which is random.
    """
    n_people = people.groupby(text, sort=False).nunique()
    is_date = n_people.index.str.contains(_MAY_BE_DATE) | _is_named_as_date(name)
    is_group = (n_people >= _SMALLEST_GROUP) & ~is_date
    personal = n_people.index[~is_group & (2 * n_people <= people.nunique())]
    if len(personal) <= 1:  # a single label cannot put people in order
        return levels_of(text)
    return [*levels_of(text[~text.isin(personal)]), *personal]


def _replacements(
    table: pd.DataFrame, name: str, codes: dict[str, dict[str, str]], notes: list[str]
) -> "pd.Series[Any]":
    """Return a column of text as it will be published. ``codes`` holds those dealt so far."""
    people, text = table["participant"], table[name]
    labels = text.dropna().drop_duplicates()
    is_counting = name in _COUNTING and labels.str.fullmatch(_COUNTING[name]).all()
    if is_counting and _is_common(people, text) and not _is_their_number(people, text):
        return text
    has_words = any(map(str.isalpha, "".join(labels)))
    if name == "trial" or (name == "session" and not (has_words and _is_common(people, text))):
        new, order = numbered(table[schema.KEY[: 3 if name == "trial" else 1]], text)
        if not new.equals(text):
            notes.append(f"Each participant's {name}s were numbered from 1, in {order}. {_TO_KEEP}")
        return "session" + new if name == "session" and has_words else new
    stem = "shape" if name == "movable_shape" else name  # a shape has one code in both columns
    for label in _in_coding_order(people, text, name):
        if not is_ours(name, label):
            codes[stem].setdefault(label, f"{stem}{len(codes[stem]) + 1}")
    return text.map({label: codes[stem].get(label, label) for label in labels}).astype(schema.TEXT)


def anonymised(contents: Contents, key: Key, safe: Collection[str], notes: list[str]) -> Contents:
    """Return the tables with codes in place of text, and add each code to ``key``."""
    trials, exclusions = contents.trials, contents.exclusions
    key.add(everyone(contents))
    names = [name for name in trials.columns.drop("participant") if _counts_as_text(trials, name)]
    text = pd.DataFrame({name: schema.as_text(trials[name]) for name in ["participant", *names]})
    # An excluded trial's key must change as the others do.
    old = pd.concat([text, exclusions[schema.KEY]], ignore_index=True)
    # Codes are dealt in the order of the random ones, as the order of the names says who is who.
    old = old.sort_values("participant", key=lambda people: people.map(key.codes), kind="stable")
    changes = {"participant": old["participant"].map(key.codes).astype(schema.TEXT)}
    codes: dict[str, dict[str, str]] = defaultdict(dict)
    for name in (name for name in names if name not in safe):
        if not (new := _replacements(old, name, codes, notes)).equals(old[name]):
            key.note(name, pd.concat([old["participant"], old[name], new], axis=1, keys=range(3)))
            changes[name] = new
    if where := ", ".join(quoted(name) for name in codes if codes[name]):
        notes.append(f"These columns hold codes, which the key file explains: {where}. {_TO_KEEP}")
    both = pd.DataFrame(changes).sort_index()
    trials = trials.assign(**both[: len(trials)])
    exclusions = exclusions.assign(**both[len(trials) :].filter(schema.KEY).reset_index(drop=True))
    return _sorted(contents, trials, exclusions)


def _sorted(old: Contents, trials: pd.DataFrame, exclusions: pd.DataFrame) -> Contents:
    """Order every table by its new keys, and give the actions theirs."""
    order, actions = natural_order(trials, schema.KEY), old.actions
    if actions is not None:
        trial = schema.positions_in(old.trials, actions, schema.KEY)
        actions = actions.assign(**{name: trials[name].array[trial] for name in schema.KEY})
        actions = actions.take(np.argsort(np.argsort(order)[trial], kind="stable"))
    by_reason = [*schema.KEY, "reason"]
    excluded = natural_order(exclusions[by_reason].fillna(""), by_reason)
    exclusions = exclusions.take(excluded).reset_index(drop=True)
    return replace(old, trials=trials, actions=actions, exclusions=exclusions).take(order)

"""Choose the columns, participants and reasons that go into a data set."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior.data import choices, schema
from vrbehavior.data.order import with_order_shown
from vrbehavior.data.record import EXCLUDED_PREFIX, Contents
from vrbehavior.data.words import words_of
from vrbehavior.errors import listed, quoted, refuse
from vrbehavior.io.export.bids.codebook import OLDEST_YEARS, descriptions
from vrbehavior.io.layout.columns import words_in
from vrbehavior.io.sheets.sheet import plain
from vrbehavior.sharing.mentions import distinctive, pattern_of
from vrbehavior.sharing.our_text import is_ours

_UNREADABLE, _CHOSEN = "its rows in the log were invalid", "the researchers left it out"
_CONDITIONS = " for its "  # in the reason of a rule, the names of columns follow these words
_PER_YEAR = {"months": 12, "weeks": 52, "days": 365}
_AGE = r"(.* )?age( in)?( (?P<unit>years?|yrs?|y|months|weeks|days))?( at .*)?"


def named_columns(trials: pd.DataFrame, given: Sequence[str]) -> list[str]:
    """Find columns in any letter case, since those of a sheet were put in lower case."""
    found = []
    for text in given:
        for name in [text] if text in trials else text.split(","):
            alike = [c for c in trials.columns if plain(c) == plain(name)]
            if name not in trials and len(alike) != 1:
                own = trials.columns.difference(schema.names("trials", ("always", "analysed")))
                remedy = "If it is in your participants sheet, give that sheet with --participants"
                remedy += f". Otherwise choose among {', '.join(own)}" if len(own) else ""
                raise refuse(f"the trials have no column {quoted(name)} to share", remedy)
            found.append(name if name in trials else alike[0])
    return found


def with_columns(
    contents: Contents, given: list[str], notes: list[str], *, anonymise: bool
) -> Contents:
    """Keep the columns that may be shared, and no warning, source or setting that is not needed.

    An anonymised data set has only the columns that the package knows, and those ``given``.
    """
    trials = with_order_shown(contents.trials)  # the data set does not keep the order of the rows
    of_sheet = contents.settings.get("participant_columns", [])
    known = descriptions("trials", trials.columns if choices.is_choice(trials).any() else ())
    private = [c for c in trials.columns if c in of_sheet or (anonymise and c not in known)]
    private = [name for name in private if name not in [*given, *schema.names("trials")]]
    # A log's column of grabs is among the trials too if it never changes within one.
    if left_out := [name for name in private if name != "held" or contents.traces.held is None]:
        notes.append(
            f"These columns were left out of the data set: {', '.join(map(quoted, left_out))}. To "
            "include one, name it with --column (in Python, columns=)."
        )
    # Quality is judged before exclusions, for which the numbers of excluded trials are enough.
    fields = schema.fields("trials", ("always", "analysed"))
    measures = [EXCLUDED_PREFIX + field.name for field in fields if field.type != "string"]
    of_chance = known.keys() & {"n_alternatives", choices.N_MATCHING}
    wanted = [
        *schema.names("exclusions"),
        *measures,
        *(EXCLUDED_PREFIX + n for n in sorted(of_chance)),
    ]
    needed = ("detector", "detection", "exclusion_rules", "reading_exclusions", "n_withdrawn")
    settings = {name: value for name, value in contents.settings.items() if name in needed}
    settings["participant_columns"] = [name for name in of_sheet if name in given]
    actions = contents.actions
    return Contents(
        trials.drop(columns=private),
        contents.traces,
        None if actions is None else actions[schema.names("actions")],
        contents.exclusions.filter(wanted),
        settings,
    )


def without_withdrawn(contents: Contents, gone: list[str], notes: list[str]) -> Contents:
    """Remove participants from every table, and their names from the others' text."""
    pattern, changed = pattern_of(distinctive(gone)), set[str]()

    def others(table: pd.DataFrame) -> pd.DataFrame:
        rows = table[~table["participant"].isin(gone)].reset_index(drop=True)
        for name in rows.columns.difference(["participant", "reason"]):
            texts = rows[name].dropna().unique() if schema.type_of(rows[name]) == "string" else []
            if named := [t for t in texts if pattern.search(t) and not is_ours(name, t)]:
                new = {text: pattern.sub("withdrawn", text) for text in named}
                rows[name] = rows[name].replace(new)
                changed.add(name)
        return rows

    trials, stays = others(contents.trials), ~contents.trials["participant"].isin(gone)
    own = trials.columns.difference(list(descriptions("trials", trials.columns)))
    trials = trials.drop(columns=[c for c in own if trials[c].isna().all() or pattern.search(c)])
    if trials.duplicated(schema.KEY).any():
        what = "some trials cannot be told apart once the names of those who withdrew are removed"
        raise refuse(what, "In the logs, rename the sessions or trials that carry those names")
    settings = dict(contents.settings)
    settings["participant_columns"] = [c for c in settings["participant_columns"] if c in trials]
    actions = None if contents.actions is None else others(contents.actions)
    exclusions = others(contents.exclusions)
    if changed:
        where = listed(sorted(changed), "column")
        notes.append(f"In {where}, the word 'withdrawn' replaces the name of someone who withdrew.")
    traces = contents.traces.take(np.flatnonzero(stays))
    return Contents(trials, traces, actions, exclusions, settings)


def with_ages_capped(contents: Contents, notes: list[str]) -> Contents:
    """Give the oldest participants one age, in columns such as age, Age (years) or age_months."""
    trials = contents.trials
    for name in trials.columns:
        if not (found := re.fullmatch(_AGE, " ".join(words_in(name)))):
            continue
        oldest = OLDEST_YEARS * _PER_YEAR.get(found["unit"], 1)
        is_text = schema.type_of(trials[name]) == "string"
        ages = trials[name].str.extract(r"(\d+)")[0] if is_text else trials[name]
        if (is_older := ages.astype(float) > oldest).any():
            capped = trials[name].mask(is_older, str(oldest) if is_text else oldest)
            trials = trials.assign(**{name: capped})
            notes.append(
                f"In the column {quoted(name)}, every age above {oldest} is given as {oldest}, as "
                "BIDS asks, because so high an age can identify a person."
            )
    return replace(contents, trials=trials)


def _public_rule(rule: str, columns: Iterable[str]) -> str:
    """Return one of our rules with no name of a column that the data set lacks."""
    start, link, conditions = rule.partition(_CONDITIONS)
    public = set(map(words_of, columns))
    is_public = not link or public.issuperset(re.split(", | and ", conditions))
    return rule if is_public else f"{start}{link}participant and condition"


def with_public_reasons(contents: Contents) -> Contents:
    """Replace the reasons for exclusion that may quote a file, a cell or a person."""
    settings, reasons = dict(contents.settings), contents.exclusions["reason"]
    rules = {
        r: _public_rule(r, contents.trials.columns) for r in settings.get("exclusion_rules", [])
    }
    is_unreadable = reasons.isin(settings.get("reading_exclusions", []))
    public = reasons.map(lambda reason: rules.get(reason, _CHOSEN)).astype(schema.TEXT)
    public = public.mask(is_unreadable, _UNREADABLE)
    # Rows with one key, or none, that differed only in their reasons must still count as several.
    keys = contents.exclusions[schema.KEY].fillna("")
    number = keys.groupby([*schema.KEY, public]).cumcount() + 1
    public = public.where(number == 1, public + " (" + number.astype(schema.TEXT) + ")")
    settings["exclusion_rules"] = list(rules.values())
    settings["reading_exclusions"] = sorted(set(public[is_unreadable]))
    exclusions = contents.exclusions.assign(reason=public)
    return replace(contents, exclusions=exclusions, settings=settings)

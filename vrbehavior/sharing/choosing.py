"""Choose the columns, participants and reasons that go into a data set."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.record import EXCLUDED_PREFIX, Contents
from vrbehavior.data.withdrawal import everyone
from vrbehavior.errors import listed, quoted, refuse
from vrbehavior.io.export.bids.codebook import descriptions
from vrbehavior.io.sheets.sheet import plain
from vrbehavior.sharing.telling_text import Identifiers, pattern_of_names

_UNREADABLE, _CHOSEN = "its rows in the log were invalid", "the researchers left it out"
_SHORTEST_NAME = 3  # a withdrawn "B" or "S1" is not what a block B or a session S1 is about


def named_columns(trials: pd.DataFrame, given: Sequence[str]) -> list[str]:
    """Find columns in any letter case, since those of a sheet were put in lower case."""
    found = []
    for text in given:
        for name in [text] if text in trials else text.split(","):
            alike = (
                [name] if name in trials else [c for c in trials if plain(str(c)) == plain(name)]
            )
            if len(alike) != 1:
                own = trials.columns.difference(schema.names("trials", ("always", "analysed")))
                remedy = f"Choose among {', '.join(own)}" if len(own) else "Give its sheet too"
                raise refuse(f"there is no column {quoted(name)} to share", remedy)
            found.append(str(alike[0]))
    return found


def with_columns(
    contents: Contents, given: list[str], notes: list[str], *, anonymise: bool
) -> Contents:
    """Keep the columns that may be shared, and no warning, source or setting that is not needed.

    Nothing tells an experimenter's name from a condition's, or a date from a number, so an
    anonymised data set has only the columns that the package knows, and those that are ``given``.
    """
    trials, of_sheet = contents.trials, contents.settings.get("participant_columns", [])
    known = descriptions("trials")
    private = [c for c in trials.columns if c in of_sheet or (anonymise and c not in known)]
    private = [name for name in private if name not in [*given, *schema.names("trials")]]
    if private:
        notes.append(
            f"Columns left out of the data set: {', '.join(map(quoted, private))}. To include "
            "one, name it with --column (in Python, columns=)."
        )
    # Quality is judged before exclusions, for which the numbers of excluded trials are enough.
    fields = schema.fields("trials", ("always", "analysed"))
    measures = [EXCLUDED_PREFIX + field.name for field in fields if field.type != "string"]
    wanted = [*schema.names("exclusions"), *measures]
    needed = ("detector", "exclusion_rules", "reading_exclusions", "n_withdrawn")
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


def _without_mentions(
    table: pd.DataFrame, pattern: re.Pattern[str], changed: set[str]
) -> pd.DataFrame:
    columns = {}
    for name in table.columns.difference(["participant", "reason"]):
        if schema.type_of(table[name]) == "string":
            new = {text: pattern.sub("withdrawn", text) for text in table[name].dropna().unique()}
            if any(old != text for old, text in new.items()):
                columns[name] = table[name].map(new).astype(schema.TEXT)
    changed.update(columns)
    return table.assign(**columns)


def without_withdrawn(contents: Contents, gone: list[str], notes: list[str]) -> Contents:
    """Remove participants from every table, and their names from the others' text."""
    spellings = set(map(plain, gone))
    if twins := [n for n in everyone(contents) if n not in gone and plain(n) in spellings]:
        notes.append(
            f"The data set still holds {listed(twins, 'participant')} with nearly the name of one "
            "who withdrew. If that is the same person, withdraw both and share again."
        )
    names = [name for name in gone if len(plain(name)) >= _SHORTEST_NAME + 2 * name.isdecimal()]
    pattern, changed = pattern_of_names(names, within_words=False), set[str]()

    def others(table: pd.DataFrame) -> pd.DataFrame:
        rows = table[~table["participant"].isin(gone)].reset_index(drop=True)
        return _without_mentions(rows, pattern, changed)

    trials, stays = others(contents.trials), ~contents.trials["participant"].isin(gone)
    own = trials.columns.difference(list(descriptions("trials")))
    trials = trials.drop(columns=[c for c in own if trials[c].isna().all() or pattern.search(c)])
    if trials.duplicated(schema.KEY).any():
        what = "trials differ only by the names of participants who withdrew"
        raise refuse(what, "Rename those sessions or trials in the logs")
    settings = dict(contents.settings)
    settings["n_withdrawn"] = settings.get("n_withdrawn", 0) + len(gone)
    settings["participant_columns"] = [c for c in settings["participant_columns"] if c in trials]
    contents = Contents(
        trials,
        contents.traces.take(np.flatnonzero(stays)),
        None if contents.actions is None else others(contents.actions),
        others(contents.exclusions),
        settings,
    )
    if changed:
        where = listed(sorted(changed), "column")
        notes.append(f"The name of a participant who withdrew now reads 'withdrawn' in {where}.")
    return contents


def with_public_reasons(
    contents: Contents, identifiers: Identifiers, anonymise: bool, has_withdrawn: bool
) -> Contents:
    """Replace the reasons for exclusion that may quote a file, a cell or a person."""
    if not anonymise and not has_withdrawn:
        return contents
    settings, reasons = dict(contents.settings), contents.exclusions["reason"]
    rules = [rule for rule in settings.get("exclusion_rules", []) if not identifiers.occur_in(rule)]
    is_unreadable = reasons.isin(settings.get("reading_exclusions", []))
    public = reasons.where(reasons.isin(rules), _CHOSEN).mask(is_unreadable, _UNREADABLE)
    # Rows with one key, or none, that differed only in their reasons must still count as several.
    keys = contents.exclusions[schema.KEY].fillna("")
    number = keys.groupby([*schema.KEY, public]).cumcount() + 1
    public = public.where(number == 1, public + " (" + number.astype(schema.TEXT) + ")")
    settings["exclusion_rules"] = rules
    settings["reading_exclusions"] = sorted(set(public[is_unreadable]))
    return replace(
        contents, exclusions=contents.exclusions.assign(reason=public), settings=settings
    )

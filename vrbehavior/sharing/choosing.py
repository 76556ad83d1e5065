"""Choose the columns, participants and reasons that go into a data set."""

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
from vrbehavior.sharing.mentions import distinctive, pattern_of

_UNREADABLE, _CHOSEN = "its rows in the log were invalid", "the researchers left it out"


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
    trials, of_sheet = contents.trials, contents.settings.get("participant_columns", [])
    known = descriptions("trials")
    private = [c for c in trials.columns if c in of_sheet or (anonymise and c not in known)]
    private = [name for name in private if name not in [*given, *schema.names("trials")]]
    if private:
        notes.append(
            f"These columns were left out of the data set: {', '.join(map(quoted, private))}. To "
            "include one, name it with --column (in Python, columns=)."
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


def without_withdrawn(contents: Contents, gone: list[str], notes: list[str]) -> Contents:
    """Remove participants from every table, and their names from the others' text."""
    spellings = set(map(plain, gone))
    if twins := [n for n in everyone(contents) if n not in gone and plain(n) in spellings]:
        notes.append(
            f"The data set still holds {listed(twins, 'participant')} with nearly the same name as "
            "someone who withdrew. If that is the same person, withdraw both and share again."
        )
    pattern, changed = pattern_of(distinctive(gone)), set[str]()

    def others(table: pd.DataFrame) -> pd.DataFrame:
        rows = table[~table["participant"].isin(gone)].reset_index(drop=True)
        for name in rows.columns.difference(["participant", "reason"]):
            texts = rows[name].dropna().unique() if schema.type_of(rows[name]) == "string" else []
            if any(map(pattern.search, texts)):
                new = {text: pattern.sub("withdrawn", text) for text in texts}
                rows[name] = rows[name].map(new).astype(schema.TEXT)
                changed.add(name)
        return rows

    trials, stays = others(contents.trials), ~contents.trials["participant"].isin(gone)
    own = trials.columns.difference(list(descriptions("trials")))
    trials = trials.drop(columns=[c for c in own if trials[c].isna().all() or pattern.search(c)])
    if trials.duplicated(schema.KEY).any():
        what = "some trials cannot be told apart once the names of those who withdrew are removed"
        raise refuse(what, "In the logs, rename the sessions or trials that carry those names")
    settings = dict(contents.settings)
    settings["n_withdrawn"] = settings.get("n_withdrawn", 0) + len(gone)
    settings["participant_columns"] = [c for c in settings["participant_columns"] if c in trials]
    actions = None if contents.actions is None else others(contents.actions)
    exclusions = others(contents.exclusions)
    if changed:
        where = listed(sorted(changed), "column")
        notes.append(f"In {where}, the word 'withdrawn' replaces the name of someone who withdrew.")
    traces = contents.traces.take(np.flatnonzero(stays))
    return Contents(trials, traces, actions, exclusions, settings)


def with_public_reasons(contents: Contents, people: list[str]) -> Contents:
    """Replace the reasons for exclusion that may quote a file, a cell or one of ``people``."""
    pattern = pattern_of(distinctive(people))  # a rule can quote the name of a column
    settings, reasons = dict(contents.settings), contents.exclusions["reason"]
    rules = [rule for rule in settings.get("exclusion_rules", []) if not pattern.search(rule)]
    is_unreadable = reasons.isin(settings.get("reading_exclusions", []))
    public = reasons.where(reasons.isin(rules), _CHOSEN).mask(is_unreadable, _UNREADABLE)
    # Rows with one key, or none, that differed only in their reasons must still count as several.
    keys = contents.exclusions[schema.KEY].fillna("")
    number = keys.groupby([*schema.KEY, public]).cumcount() + 1
    public = public.where(number == 1, public + " (" + number.astype(schema.TEXT) + ")")
    settings["exclusion_rules"] = rules
    settings["reading_exclusions"] = sorted(set(public[is_unreadable]))
    exclusions = contents.exclusions.assign(reason=public)
    return replace(contents, exclusions=exclusions, settings=settings)

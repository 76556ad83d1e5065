"""Give participants codes, and replace the values of every column that could tell who or when."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.data.withdrawal import everyone
from vrbehavior.errors import quoted, refuse
from vrbehavior.sharing import replacing
from vrbehavior.sharing.key_file import Key
from vrbehavior.sharing.screening import Screen
from vrbehavior.sharing.telling_text import Identifiers, is_like_a_date

_SHAPES = ["shape", "movable_shape"]
_DATE_IN_NAME = re.compile(r"\d{6}|\d+\D\d+\D\d+|[/\\@]")


def _new_values(
    table: pd.DataFrame, name: str, screen: Screen, notes: list[str]
) -> "pd.Series[Any] | None":
    """Return what replaces a column's values, or None if they can stay."""
    people, values = table["participant"], table[name]
    if not (doubt := screen.doubt(people, values)):
        return None
    text = schema.as_text(values)
    new = replacing.without_own_names(people, text)
    if new is not None and not screen.doubt(people, new):
        how = "The participant's name was taken out of each"
    elif name == "trial" or (name == "session" and not replacing.are_levels(people, text)):
        owners = table[schema.KEY[: 3 if name == "trial" else 1]]
        new, order = replacing.numbered(owners, text)
        how = f"Each participant's {name}s were numbered in {order}"
    else:
        new, how = replacing.coded(text, name), "Its values were replaced by codes"
    could_stay = not replace(screen, named=[name]).doubt(people, values)
    remedy = " To keep them, name it with --column (in Python, columns=)." * could_stay
    notes.append(f"The column {quoted(name)} {doubt}. {how}, as the key shows.{remedy}")
    return new


def anonymised(
    contents: Contents, key: Key, identifiers: Identifiers, named: Collection[str], notes: list[str]
) -> Contents:
    """Return the tables with nothing telling in them, in the order of the codes. Add to ``key``."""
    trials, n_trials = contents.trials, len(contents.trials)
    for name in set(named) - set(schema.names("trials", ("always", "analysed"))):
        if identifiers.occur_in(name) or _DATE_IN_NAME.search(name) or is_like_a_date(name, 5, 9):
            what = f"the name of the column {quoted(name)} may hold an identifier or a date"
            raise refuse(what, "Rename the column, or leave it out")
    key.add(everyone(contents), identifiers)
    # An excluded trial's key must change as the others do. Codes are dealt in the order of the
    # participants' own, since the order of their names would tell who is who.
    keys = pd.concat([trials[schema.KEY], contents.exclusions[schema.KEY]], ignore_index=True)
    code = keys["participant"].map(key.codes).astype(schema.TEXT)
    order = code.sort_values(kind="stable").index
    keys, own = keys.loc[order], trials.loc[order[order < n_trials]]
    stimuli = [name for name in _SHAPES if name in trials]  # one spelling gets one code in both
    shapes = own.melt("participant", stimuli, value_name="value", ignore_index=False)
    tables = dict.fromkeys(trials.columns.difference(["participant", *_SHAPES], sort=False), own)
    tables |= dict.fromkeys(schema.KEY[1:], keys)
    tables["shape"] = shapes.rename(columns={"value": "shape"}).reset_index()

    changes: dict[str, Any] = {"participant": code}
    for name, table in tables.items():
        new = _new_values(table, name, Screen(name, named, identifiers), notes)
        if new is not None:
            rows = {"who": table["participant"], "old": schema.as_text(table[name]), "new": new}
            for who, *pair in pd.DataFrame(rows).dropna().drop_duplicates().to_numpy():
                key.replaced[who].append([name, *pair])
            changes[name] = new
    if "shape" in changes:
        both = tables["shape"].assign(shape=changes["shape"])
        changes |= {s: both[both["variable"] == s].set_index("index")["shape"] for s in stimuli}
    listed = {
        name: changes[name].sort_index()[n_trials:].array for name in schema.KEY if name in changes
    }
    return _sorted(contents, trials.assign(**changes), contents.exclusions.assign(**listed))


def _sorted(old: Contents, trials: pd.DataFrame, exclusions: pd.DataFrame) -> Contents:
    """Order every table by its new keys, and give the actions theirs."""
    order, actions = natural_order(trials, schema.KEY), old.actions
    if actions is not None:
        trial = schema.positions_in(old.trials, actions, schema.KEY)
        actions = actions.assign(**{name: trials[name].array[trial] for name in schema.KEY})
        actions = actions.take(np.argsort(np.argsort(order)[trial], kind="stable"))
        actions = actions.reset_index(drop=True)
    listed = natural_order(exclusions[[*schema.KEY, "reason"]].fillna(""), [*schema.KEY, "reason"])
    return replace(
        old,
        trials=trials.take(order).reset_index(drop=True),
        traces=old.traces.take(order),
        actions=actions,
        exclusions=exclusions.take(listed).reset_index(drop=True),
    )

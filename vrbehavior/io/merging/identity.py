"""Make sure that one name is one person, and one person has one name."""

from collections.abc import Iterable

import pandas as pd

from vrbehavior.data import people, schema
from vrbehavior.data.spelling import composed, unify_case
from vrbehavior.errors import first_few, quoted, refuse, roll_call
from vrbehavior.io.layout.columns import Layout, layout_lines, toml_list
from vrbehavior.io.layout.findings import FILE, Findings, Part
from vrbehavior.io.sheets.sheet import plain


def settle_similar_names(trials: pd.DataFrame, layout: Layout, findings: Findings) -> None:
    """Spell names such as P01 and p1 one way, in place, if the layout says they are one person."""
    names = trials["participant"]
    if respelt := {old: new for old in names.dropna().unique() if (new := composed(old)) != old}:
        trials["participant"] = names = names.replace(respelt)
    if not (alike := people.look_alikes(names)):
        return
    pairs = [" and ".join(map(quoted, spellings)) for spellings in alike]
    stated = layout.section("participants").get("similar_names")
    if stated is None:
        what = f"these names look alike, so each may be one person or two: {roll_call(pairs)}"
        remedy = layout_lines(
            "participants",
            'similar_names = "same" if they are the same person,',
            'similar_names = "different" if they are different people',
        )
        raise refuse(what, f"{remedy}. If one is a copy of a file, remove it")
    if stated == "same":
        trials["participant"] = unify_case(names, people.person_key)
    meaning = "the same person" if stated == "same" else "different people"
    findings.note("Similar names", f"{first_few(pairs, '; ')}: {meaning}, as the layout file says")


def _refuse_two_groups(firsts: pd.DataFrame, column: str, fields: list[str]) -> None:
    name = firsts["participant"].iloc[0]
    groups = " and ".join(map(quoted, firsts[column][firsts["participant"] == name][:3]))
    n_more = firsts["participant"].nunique() - 1
    what = f"participant {quoted(name)} has more than one {column} ({groups})"
    what += f", and so {'has' if n_more == 1 else 'have'} {n_more:,} more" if n_more else ""
    two_people = layout_lines("columns", f"participant = {toml_list(fields)}")
    remedy = (
        f"They may be different people with the same name. {two_people} if so. If each is one "
        f"person who changed {column}, write changed_group = {toml_list([column])} under "
        "[participants] instead"
    )
    raise refuse(what, remedy, kind="layout")


def settle_groups(whole: Part, layout: Layout, name_pattern: str | None) -> None:
    """Refuse one name in two groups, unless the layout says that people changed group.

    Then trials that the groups number alike get a session each, in place.
    """
    trials = whole.trials
    own = layout.participant_fields or [layout.columns.get("participant", "participant")]
    # A person's sessions may be in different cohorts, but one session is in one.
    cohorts = trials[["participant", "session", "cohort"]].dropna().drop_duplicates()
    is_named = "{cohort}" in (name_pattern or "").lower()  # then each has its own session by now
    cohort = ["cohort"] if is_named or cohorts.duplicated(["participant", "session"]).any() else []
    folders = trials.columns.intersection(people.groups_in_folders(name_pattern or ""))
    for column in dict.fromkeys([*people.group_columns(trials.columns), *cohort, *folders]):
        if (firsts := people.in_two_groups(trials, column, [FILE])).empty:
            continue
        if not _may_change(column, layout):
            _refuse_two_groups(firsts, column, [column, *own])
        if trials.drop_duplicates([*schema.KEY, column]).duplicated(schema.KEY).any():
            session = "-" + trials["session"] if "session" in whole.columns else ""
            trials["session"] = (schema.as_text(trials[column]) + session).fillna(trials["session"])


def check_groups_of_sheet(trials: pd.DataFrame, added: Iterable[str], layout: Layout) -> None:
    """Refuse one name whose sessions a participants sheet puts in two groups."""
    own = layout.participant_fields or [layout.columns.get("participant", "participant")]
    for column in people.group_columns(added):
        if not _may_change(column, layout) and len(firsts := people.in_two_groups(trials, column)):
            _refuse_two_groups(firsts, column, [*own, "session"])


def _may_change(column: str, layout: Layout) -> bool:
    return plain(column) in map(plain, layout.section("participants").get("changed_group", ()))

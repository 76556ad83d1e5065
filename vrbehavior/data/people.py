"""Find where one name may be two people, or two names one person.

Logs and users' DataFrames are refused by the same rules.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.spelling import bare_name

# How Windows, macOS, Google Drive, browsers and people name the copy of a file.
_COPY = re.compile(
    r"(?i)^copy of (?=.)|(?<=.)([ _-]+(copy|kopie|copie|copia|backup|bak)([ _]?\d+)?| ?\(\d\))+$"
)
# What a person belongs to. Others, such as a visit or a condition, usually vary within a person,
# and so does the cohort of Khazoum et al. 2025.
_GROUP = re.compile(
    r"(age|assigned|exp|experimental|intervention|participant|study|subject|training|treatment)?"
    r"(group|grp|gruppe|groupe|grupo|groep|arm|site|lab|school|class|sex|gender|treatment)"
    r"(s|id|name|code|label|num|number|nr|no)?"
)
# When or on what a person was tested.
_OCCASION = re.compile(
    r".*(visit|session|setup|block|run|task|test|phase|stage|wave|time|day|date|week|month|year"
    r"|occasion|measure|prepost|sitzung|termin|zeit).*"
)


def person_key(name: str) -> str:
    """Return what two spellings of a person's name share, even if one is that of a file's copy."""
    return bare_name(_COPY.sub("", name))


def look_alikes(names: "pd.Series[str]") -> list[list[str]]:
    """Return each set of names that differ only in case, spacing, leading zeros or a "Copy"."""
    alike = defaultdict(list)
    for name in names.dropna().unique():
        alike[person_key(name)].append(name)
    return [spellings for spellings in alike.values() if len(spellings) > 1]


def group_columns(columns: Iterable[str]) -> list[str]:
    """Return the columns whose names say that they sort people into groups."""
    return [name for name in columns if _GROUP.fullmatch(re.sub(r"[\W_]", "", name.casefold()))]


def groups_in_folders(name_pattern: str) -> list[str]:
    """Return a pattern's fields that name folders of participants, unless they are occasions."""
    before = name_pattern.lower().partition("{participant}")[0]
    names = re.findall(r"\{(\w+)\}(?=.*[/\\])", before)
    return [name for name in names if not _OCCASION.fullmatch(name.replace("_", ""))]


def in_two_groups(trials: pd.DataFrame, column: str, files: Sequence[str] = ()) -> pd.DataFrame:
    """Return the first trial in each group, of the names that are in more than one.

    A value that goes back and forth among one name's trials describes the stimuli. The columns in
    ``files`` say whose rows belong together.
    """
    known = trials[[*schema.KEY, *files, column]].dropna(subset=["participant", column])
    firsts = known.drop_duplicates(["participant", column])
    firsts = firsts[firsts.duplicated("participant", keep=False)]
    if firsts.empty:
        return firsts
    known = known[known["participant"].isin(firsts["participant"])]
    values = known.groupby(["participant", "session", *files], dropna=False)[column]
    changes = (values.shift().fillna(known[column]) != known[column]).astype(bool)
    n_changes = values.transform("nunique") - 1
    alternates = (changes.groupby(values.ngroup()).transform("sum") > n_changes).any()
    return firsts[:0] if alternates and not known.duplicated(schema.KEY).any() else firsts

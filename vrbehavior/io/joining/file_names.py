"""Factors from the names of files, by a pattern such as "{participant}_{group}_{visit}.csv"."""

import re
from pathlib import Path

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.spelling import unify_case
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats.keys_in_names import IN_NAME
from vrbehavior.io.layout.findings import Findings, Part

MAX_GAPS = 8

_EXAMPLE = 'Write, for example, "{participant}_{group}_{visit}.csv", with * for any other text'
_SUFFIX = re.compile(
    r"(\.(csv|tsv|txt|dat|iqdat|tab|xlsx?|z?sav|jsonl?|parquet))?(\.gz)?$", re.IGNORECASE
)
_OF_SCHEMA = ("participant", "setup", "session", "trial", "cohort")


class NamePattern:
    """Matches the end of a path, in any letter case. The suffix may be left out."""

    def __init__(self, pattern: str) -> None:
        self._text = pattern
        self._pieces = re.split(r"(\{\w+\}|\*)", str(pattern).replace("\\", "/"))
        self.names = [piece[1:-1].lower() for piece in self._pieces[1::2] if piece != "*"]
        taken = set(schema.names("trials", ("always", "analysed"))) - set(_OF_SCHEMA)
        if (
            not self.names
            or len(set(self.names) - taken) < len(self.names)
            or len(self._pieces) > 2 * MAX_GAPS + 1
            or re.search("[{}]", "".join(self._pieces[::2]))
        ):
            what = (
                f"the name pattern {quoted(pattern)} does not have 1 to {MAX_GAPS} different "
                "factors in braces, or names one like a column of results, such as correct or rt_s"
            )
            raise refuse(what, _EXAMPLE)

    def _match(self, path: Path, laziness: str) -> tuple[str, ...] | None:
        gaps = {True: f"[^/]*{laziness}", False: f"([^/]+{laziness})"}
        regex = "".join(
            gaps[piece == "*"] if n % 2 else re.escape(piece)
            for n, piece in enumerate(self._pieces)
        )
        tail = "/".join(path.absolute().parts[-1 - regex.replace("[^/]", "").count("/") :])
        stem = _SUFFIX.sub("", tail)
        found = re.fullmatch(regex, stem, re.IGNORECASE) or re.fullmatch(regex, tail, re.IGNORECASE)
        return found.groups() if found else None

    def values(self, path: Path) -> list[str]:
        """Return each factor's value in a file's name."""
        shortest, longest = self._match(path, "?"), self._match(path, "")
        if shortest is None:
            what = f"the file's name does not fit the pattern {self._text!r}"
            remedy = "Rename the file, or change the pattern (--name-pattern) to fit it"
            raise refuse(what, remedy, file=path)
        if shortest != longest:
            what = f"the pattern can read this file's name as {shortest} or as {longest}"
            remedy = (
                "Write a factor in braces, or a *, for each part of the name, as in "
                "{participant}_*_{visit}.csv"
            )
            raise refuse(what, remedy, file=path)
        return [value.strip() for value in shortest]


def _set(part: Part, name: str, value: str, findings: Findings) -> None:
    has_column = not part.columns.get(name, IN_NAME).endswith(IN_NAME)
    is_in_file = has_column or (name in part.trials and name not in _OF_SCHEMA)
    if is_in_file:
        own = schema.as_text(part.trials[name]).dropna()
        if len(other := own[own.str.casefold().str.lstrip("0") != value.casefold().lstrip("0")]):
            what = f"the file's name gives the {name} {quoted(value)}, and its rows give "
            remedy = "Correct the name or the rows, or write * for that part of the name pattern"
            raise refuse(what + quoted(other.iloc[0]), remedy, file=part.file)
        if name in _OF_SCHEMA:
            return
    part.trials[name] = pd.Series(value, part.trials.index, schema.TEXT)
    findings.read_as(name, "", part.file, "the file's name, by the name pattern")
    if name in _OF_SCHEMA:
        part.columns[name] = name


def split_sessions(parts: list[Part], pattern: NamePattern) -> None:
    """Make the visit a part of the session, if two visits number their trials alike."""
    if not (factors := [name for name in pattern.names if name not in schema.KEY]):
        return
    files = [(part.has_traces, part.on_own_clock) for part in parts]
    keyed = pd.concat([p.trials[[*schema.KEY, *factors]] for p in parts], keys=files)
    kinds = [keyed.index.get_level_values(level) for level in (0, 1)]
    differs = keyed.groupby([*schema.KEY, *kinds])[factors].nunique().max() > 1
    for name in differs.index[differs][::-1]:
        for part in parts:
            own = "-" + part.trials["session"] if "session" in part.columns else ""
            part.trials["session"] = part.trials[name] + own
            part.columns.setdefault("session", "session")


def add_named_factors(parts: list[Part], pattern: NamePattern, findings: Findings) -> None:
    """Give each part's trials the values in its file's name."""
    # The table beside one frame log a trial has the keys as columns, and a name of another form.
    named = [
        p for p in parts if "trial" not in pattern.names or set(pattern.names) - set(p.columns)
    ]
    table = pd.DataFrame([pattern.values(Path(part.file)) for part in named], columns=pattern.names)
    if "trial" in table:
        table["trial"] = table["trial"].str.replace(r"^0+(?=\d)", "", regex=True)
    for name in pattern.names:
        values = table[name] if name == "participant" else unify_case(table[name])
        for part, value in zip(named, values, strict=True):
            _set(part, name, value, findings)

"""Which trials show the same item, and which items show the same shape."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Integers
from vrbehavior.data import choices, schema, selection, targets
from vrbehavior.data.record import Contents
from vrbehavior.errors import quoted, refuse
from vrbehavior.stimuli import shapes

Names = str | Sequence[str] | None

_GEOMETRY = ["shape", "movable_shape", "is_match", "target_deg", "movable_deg"]
_GEOMETRY += [*targets.TARGET, *targets.MOVABLE]
_GANIS_KIEVIT_NAME = r"(?:^|/)(\d+)_\d+(?:_R)?\.\w+$"  # the shape, the angle, and R for a mirror
_MOST_FOLDERS = 4
_SPELLING = re.compile(f"[{shapes.LETTERS}]{{6,}}")


def names_in(
    table: pd.DataFrame, columns: list[str], angle: str | None = None, depth: int | None = None
) -> "pd.Series[str]":
    """Return each row's values in some columns as one name, spelled alike on any system.

    With a ``depth``, a path keeps only so many of its last folders.
    """
    if angle in columns:
        table = table.assign(**{str(angle): angles.wrap(table[angle].astype(float)) + 0.0})
    first, *others = (
        schema.as_text(table[name]).str.strip().str.replace("\\", "/").str.removeprefix("./")
        for name in columns
    )
    if depth is not None:
        end = rf"((?:[^/]*/){{0,{depth}}}[^/]*)$"
        first, *others = (name.str.extract(end, expand=False) for name in (first, *others))
    if not others:
        return first
    rest = pd.concat(others, axis=1)
    is_named = first.notna() | rest.notna().any(axis=1)
    return first.str.cat(rest, sep=" and ", na_rep="-").where(is_named)


def shape_families(labels: "pd.Series[str]") -> "pd.Series[str]":
    """Return one name for all spellings of a chain of cubes: in any pose, and mirrored or not."""

    def family(label: str) -> str:
        if not _SPELLING.fullmatch(chain := label.lower()):
            return label
        stances = [
            x for one in (chain, chain.translate(shapes.SWAP_SIDES)) for x in shapes.stances(one)
        ]
        poses = [shapes.turned(stance, quadrant) for stance in stances for quadrant in range(4)]
        return min(*poses, *map(shapes.backwards, poses))

    return labels.map({label: family(label) for label in labels.dropna().unique()})


def _default_columns(trials: pd.DataFrame) -> list[str]:
    named = choices.picture_columns(trials.columns)
    if "image" in named or len(named) > 1:
        return ["image"] if "image" in named else named
    known = [name for name in _GEOMETRY if name in trials and trials[name].notna().any()]
    if "shape" in known and {"target_deg", targets.TARGET[0]} & set(known):
        return known
    what = "the logs name no pictures: they have no column 'image', nor 'target' and 'movable'"
    raise refuse(what, "Say which columns name an item, with --item or in Python with item=")


def _with_names_of_the_logs(contents: Contents) -> tuple[pd.DataFrame, str | None]:
    """Return the trials, with the shape and the angle also under a layout file's names for them."""
    trials, theirs = contents.trials, contents.settings.get("layout", {}).get("columns", {})
    ours = {"shape": trials["shape"]}
    ours["disparity"] = trials.get("signed_disparity_deg", trials["disparity_deg"])
    gone = {
        n: theirs[n] for n in ours if isinstance(theirs.get(n), str) and theirs[n] not in trials
    }
    return trials.assign(**{gone[name]: ours[name] for name in gone}), gone.get("disparity")


@dataclass(frozen=True)
class Shapes:
    """Each item's shape as a number from 0. Where that is unknown, each item has its own."""

    number: Integers
    are_known: bool
    note: str = ""


@dataclass(frozen=True)
class Items:
    """People's trials, and the items that they show."""

    trials: pd.DataFrame
    columns: list[str]  # which together name an item
    angle: str | None  # the one of them in which 225° and -135° are the same
    shape_columns: list[str]  # as the user named them, if they did
    item: Integers  # each trial's row in ``table``, or -1
    table: pd.DataFrame  # by name: each item's disparity_deg, is_match and n_alternatives

    @classmethod
    def of(cls, contents: Contents, item: Names, shape: Names) -> Self:
        """Group the trials by the columns ``item``, or else by their pictures or their geometry."""
        trials, angle = _with_names_of_the_logs(contents)
        is_right = trials["is_match"] == trials["response_match"]
        trials = trials.assign(correct=trials["correct"].fillna(is_right))
        columns = selection.column_names(trials, item) or _default_columns(trials)
        number, names = pd.factorize(names_in(trials, columns, angle), sort=True)
        if trials.loc[number >= 0, ["correct", "rt_s"]].isna().all(axis=None):
            raise refuse(
                "no trial names an item and has an answer or a response time",
                "If the logs hold these, name their columns in a layout file. Without them, "
                "people and models cannot be compared on items",
            )
        kinds = trials.reindex(columns=["disparity_deg", "is_match", "n_alternatives"])
        by_item = kinds.astype(float)[number >= 0].groupby(names[number[number >= 0]])
        if ((n_kinds := by_item.nunique().max(axis=1)) > 1).any():
            raise refuse(
                f"the item {quoted(n_kinds.idxmax())} has several trial types or disparities",
                "Each name must stand for one item. Say which columns together name it, with "
                "--item or in Python with item=",
            )
        shape_columns = selection.column_names(trials, shape)
        return cls(trials, columns, angle, shape_columns, number, by_item.first().reindex(names))

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def person(self) -> Integers:
        """Each trial's participant, numbered from 0."""
        return pd.factorize(self.trials["participant"])[0]

    @property
    def n_people(self) -> int:
        """The number of participants."""
        return int(self.person.max()) + 1

    def rows_in(self, table: pd.DataFrame) -> Integers:
        """Return the item of each row of another table, or -1.

        If no name is in both, those of one side lose leading folders, while they stay different.
        """
        shown = self.trials.take(np.unique(self.item, return_index=True)[1][-len(self) :])
        names = partial(names_in, columns=self.columns, angle=self.angle)
        whole = self.table.index, pd.Index(names(table))

        def spellings() -> Iterator[tuple["pd.Index[str]", "pd.Index[str]"]]:
            yield whole
            for depth in range(_MOST_FOLDERS, -1, -1):
                yield pd.Index(names(shown, depth=depth)), whole[1]
                yield whole[0], pd.Index(names(table, depth=depth))

        for ours, theirs in spellings():
            stay_different = ours.is_unique and theirs.nunique() == whole[1].nunique()
            if stay_different and theirs.isin(ours).any():
                return ours.get_indexer(theirs)
        return np.full(len(table), -1)

    def sole(self, values: "pd.Series[str]") -> "pd.Series[str]":
        """Return the value that each item's trials have, which is missing if they have several."""
        by_item = values.groupby(self.item)
        return by_item.first().where(by_item.nunique() == 1).reindex(range(len(self)))

    def shapes(self, of_model: "pd.Series[str] | None" = None) -> Shapes:
        """Return the items' shapes: from the trials, a model's table, or the pictures' names."""
        own = self.sole(shape_families(names_in(self.trials, self.shape_columns or ["shape"])))
        if self.shape_columns and own.isna().any():
            name = self.table.index[int(own.isna().argmax())]
            raise refuse(
                f"the item {quoted(name)} has no shape, or several, in "
                f"{' and '.join(map(quoted, self.shape_columns))}",
                "Give --shape (shape= in Python) a column that names one shape for each item",
            )
        sources = [
            (own, ""),
            (own if of_model is None else shape_families(of_model), ""),
            (
                self.table.index.to_series().str.extract(_GANIS_KIEVIT_NAME)[0],
                "Each picture's shape was taken to be the number that begins its name.",
            ),
        ]
        for labels, note in sources[: 1 if self.shape_columns else None]:
            if labels.notna().all() and labels.nunique() > 1:
                return Shapes(pd.factorize(labels)[0], True, note)
        note = (
            "The interval is over items and may be too narrow, because their shapes are unknown "
            "or all the same. If a column of the logs names the shapes, give it with --shape, or "
            "in Python with shape=."
        )
        return Shapes(np.arange(len(self)), False, note)

"""The expected time and difficulty of a test's items, with how far those can be trusted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.data import choices, schema, targets
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats.plain_tables import read_plain_table
from vrbehavior.modeling import pictures
from vrbehavior.modeling.agent import Agent, column, name_of
from vrbehavior.modeling.agents.loads import USUAL
from vrbehavior.modeling.judging import agent_for_pictures, expected_of_all, warn_of_reasons
from vrbehavior.modeling.picture_list import PictureList
from vrbehavior.stats.display.result import Result
from vrbehavior.stimuli.design.folder import STUDY_FILE, TRIALS_FILE
from vrbehavior.stimuli.images import SUFFIXES

# From benchmarks.general_aligner and flat_aligner. The docs have the methods.
VALIDITY = {
    "general-aligner": (
        "Beyond the angle, its times correlated with people's at r = 0.40 (95% CI 0.10 to 0.63; a "
        "perfect model could expect 0.53), on held-out people and shapes. That is from one study, "
        "of 21 people and 16 shapes, on a reconstruction of the figures of Jost & Jansen 2020, and "
        "what the agent looks at was chosen on those data. It did not predict their errors beyond "
        "the angle (r = 0.08, 95% CI -0.10 to 0.26). That study had no mirror pairs. On those of "
        "Ganis & Kievit 2015 it was 34% slower than on match pairs, where people were 10% slower."
    ),
    "flat-aligner": (
        "Its times correlated with people's at r = 0.64 on held-out shapes, where the angle alone "
        "gave 0.57. That gain is not established (95% CI -0.02 to 0.17). It is from one study, of "
        "20 polygons (Hamrick & Griffiths 2014), and letters and hands are untested. Its chances "
        "of an error are a setting that was not fitted to people, who erred far more often (12%)."
    ),
}
_NO_VALIDITY = (
    "No validity has been measured for this agent with these parameters. To measure it on your "
    "own participants, use vb.compare_items."
)
_MORE = "See the page Building tests (docs/building-tests.md)."

_OF_A_PLAN = dict.fromkeys(["shape", "movable_shape", "axis"], "string") | {"is_match": "boolean"}
_OF_A_PLAN |= dict.fromkeys(["disparity_deg", "target_deg", "movable_deg"], "number")
_OF_A_PLAN |= dict.fromkeys([*targets.TARGET, *targets.MOVABLE], "number")
_NAMING = ["shape", "is_match", "disparity_deg"]


def _distinct(table: pd.DataFrame) -> "pd.Series[int]":
    """Number the different rows in the order in which they first come."""
    return table.groupby(list(table), sort=False, dropna=False).ngroup()


@dataclass(frozen=True)
class ItemSource:
    """What a user gave: the trials of a plan, or else a list of pictures."""

    items: pd.DataFrame | PictureList
    files: list[Path]  # all that are read

    @classmethod
    def of(
        cls, source: PathLike | pd.DataFrame, images: PathLike | None, layout: PathLike | None
    ) -> Self:
        """Take a table for a plan if it spells shapes and names no pictures."""
        if isinstance(source, pd.DataFrame):
            if "shape" not in source or pictures.file_columns(source) or source.empty:
                what = "a DataFrame must be a plan, with shapes and orientations and no pictures"
                raise refuse(what, "For pictures, give the path of their folder or of their table")
            return cls(source, [])
        path = Path(source)
        if all((path / name).is_file() for name in (TRIALS_FILE, STUDY_FILE)):
            path = path / TRIALS_FILE
        if path.is_file() and path.suffix.lower() not in SUFFIXES and layout is None:
            names = read_plain_table(path, dict.fromkeys(["image", "target", "shape"], "string"))
            if "shape" in names and len(names) and not pictures.file_columns(names):
                return cls(read_plain_table(path, _OF_A_PLAN, ["shape"]), [path])
        listed = PictureList(path, images, layout)
        return cls(listed, listed.files)

    def predicted(self, agent: Agent, validity: str) -> Result:
        """Return the table of ``predict_items``."""
        if isinstance(self.items, PictureList):
            stimuli = self.items.stimuli(agent)
        elif getattr(agent, "sees_flat_figures", False):
            what = "a plan shows cube figures, but this agent takes only flat ones"
            raise refuse(what, "Leave out the agent, to use general-aligner")
        else:
            stimuli = self.items.filter(list(_OF_A_PLAN)).reset_index(drop=True)
        item = _distinct(stimuli)
        first = stimuli[~item.duplicated()]
        said = _predictions(agent, first.drop(columns="axis", errors="ignore"))
        said = said.assign(n_trials=np.bincount(item), agent=name_of(agent), validity=validity)
        listed = self.items if isinstance(self.items, PictureList) else None
        warn_of_reasons(said["reason"], "prediction", listed)
        described = first
        if listed:
            table = listed.beside(said).drop(columns=list(said))
            of_items = table.groupby(item).nunique(dropna=False).max() == 1  # and not of a trial
            described = table.loc[first.index, of_items]
        # The predictions come early, since a printed table shows only as many columns as fit.
        names = pictures.file_columns(described)[:2] or [*described.filter(_NAMING)]
        table = pd.concat([described[names], said, described.drop(columns=names)], axis=1)
        return Result(table.reset_index(drop=True))


def _predictions(agent: Agent, stimuli: pd.DataFrame) -> pd.DataFrame:
    """Return each item's columns. Where no correct answer is given, the agent's stands for it."""
    said = expected_of_all(agent, stimuli)
    p_match, words = column(said, "p_match"), {1.0: "same", 0.0: "different"}
    answer = said["choice"].fillna((said["p_match"].dropna() > 0.5).astype(float).map(words))
    key = stimuli.reindex(columns=["correct_choice"])["correct_choice"].astype(schema.TEXT)
    if (key.isna() & said["choice"].notna()).any():
        said = expected_of_all(agent, stimuli.assign(correct_choice=key.fillna(said["choice"])))
    key = choices.tidied(key).fillna(pd.Series(column(stimuli, "is_match"), key.index).map(words))
    p_error = (1 - said["p_correct"]).fillna(pd.Series(np.minimum(p_match, 1 - p_match), key.index))
    reason = said["reason"].mask(said["reason"].isna() & answer.isna(), "the agent gave no answer")
    for row in key.index[key.notna() & answer.notna() & (key != answer)]:
        reason[row] = (
            f"the agent's answer is {quoted(answer[row])}, but the item is listed as "
            f"{quoted(key[row])}, so it is ambiguous, listed wrongly or misread"
        )
    numbers = said.assign(p_error=p_error).filter(["rt_s", "p_error", "angle_deg", *USUAL])
    numbers = numbers.astype(float).round(4).where(reason.isna(), axis=0)
    return numbers.assign(answer=answer, reason=reason)


def agent_with_validity(
    agent: str | Agent, weights: PathLike | None, axis: str
) -> tuple[Agent, str]:
    """Return an agent, and what is known of its predictions. Only shipped ones were measured."""
    if isinstance(agent, str) and agent not in VALIDITY:
        what = f"there is no agent {quoted(agent)} that predicts people's times from pictures"
        raise refuse(what, f"Choose {' or '.join(VALIDITY)}")
    known = VALIDITY[agent] if isinstance(agent, str) and weights is None else _NO_VALIDITY
    return agent_for_pictures(agent, weights, axis), f"{known} {_MORE}"


def predict_items(
    items: PathLike | pd.DataFrame,
    *,
    agent: str | Agent = "general-aligner",
    images: PathLike | None = None,
    axis: str = "any",
    weights: PathLike | None = None,
    layout: PathLike | None = None,
) -> Result:
    """Predict how long people take on each item of a test, and how often they err.

    This does the same as the command ``vrbehavior model predict``. The predictions are for people
    who cannot turn the figures. They are rough: read the column ``validity`` before you use them.

    Parameters
    ----------
    items : str, path or pandas.DataFrame
        A picture, a folder of pictures or a table of them, as ``judge`` takes. Or a plan from
        ``vb.design``: its folder, its ``trials.csv``, or a DataFrame of its trials.
    agent : str or Agent, default "general-aligner"
        ``"general-aligner"`` takes cube figures, and needs PyTorch. ``"flat-aligner"`` takes
        letters, hands and polygons. You may also give an agent that you fitted or wrote, for which
        no validity is stated.
    images : str or path, optional
        The folder that holds the pictures which a table names. By default, the table's own folder.
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        The axis that the test turns its figures about.
    weights : str or path, optional
        The folder or weights file of your own training run. Then no validity is stated.
    layout : str or path, optional
        A layout file, as for ``vb.read``, that names a table's columns of pictures or its key.

    Returns
    -------
    Result
        A row for each different item. Its picture or its shape comes first, and the other columns
        of your table or plan that describe it come last.

        - ``rt_s``: the expected response time, in seconds.
        - ``p_error``: the chance of a wrong answer.
        - ``angle_deg``, ``hidden``, ``extent`` and any other loads: what the agent saw, on which
          those two depend.
        - ``answer``: the agent's own: ``"same"``, ``"different"`` or a choice such as ``"1 3"``.
          It is taken as the right one where ``is_match`` or ``correct_choice`` is not given.
        - ``reason``: why an item has no prediction. It could not be read, or the agent's answer
          is not the one given.
        - ``n_trials``: how many rows of your table or plan show the item.
        - ``agent`` and ``validity``: who predicted, and how well that has predicted people.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> plan = vb.modeling.balanced_trials(8).query("is_match").sort_values("disparity_deg")
    >>> predicted = vb.modeling.predict_items(plan)
    >>> predicted["rt_s"].is_monotonic_increasing
    True
    """
    source = ItemSource.of(items, images, layout)
    return source.predicted(*agent_with_validity(agent, weights, axis))

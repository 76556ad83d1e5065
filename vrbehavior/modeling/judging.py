"""Have an agent judge a lab's pictures. PyTorch is imported only for an agent that needs it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.data import choices
from vrbehavior.data.schema import TEXT
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import DataWarning, counted, quoted, refuse
from vrbehavior.modeling import expectation
from vrbehavior.modeling.agent import Agent, column, name_of
from vrbehavior.modeling.picture_list import PictureList
from vrbehavior.modeling.registry import as_agent, require_torch
from vrbehavior.modeling.running import rows_taken_from
from vrbehavior.modeling.simulation import check_count
from vrbehavior.stimuli.pairs import AXES

_NONE_THE_SAME = "it judged no alternative the same as the target"
_RECIPES = {"compact": "neural", "general": "neural-general"}
# The agents that take pictures, with the axes that each can be told.
_AXES = {
    "neural-general": AXES,
    "general-aligner": AXES,
    "flat-aligner": ("any", "picture-plane"),
    "neural": ("any", "vertical"),
}


def agent_for_pictures(agent: str | Agent | None, weights: PathLike | None, axis: str) -> Agent:
    """Return the agent that a user gave, or else that of their weights, or else the general one."""
    check_choice("rotation axis", axis, AXES)
    if agent is None and weights is not None:
        require_torch()
        from vrbehavior.modeling.neural.lookup import owner_of

        agent = owner_of(weights)
    agent = "neural-general" if agent is None else agent
    if isinstance(agent, str):
        agent = _RECIPES.get(agent, agent)
        if agent not in _AXES:
            what = f"there is no agent {quoted(agent)} that can judge picture files"
            raise refuse(what, f"Choose one of {', '.join(_AXES)}")
        if axis not in _AXES[agent]:
            what = f"the agent {agent} turns figures only about the {_AXES[agent][1]} axis"
            raise refuse(what, "Leave out the axis, or choose the agent neural-general")
    elif axis not in ("any", getattr(agent, "axis", None)):
        what = "an axis was given, but only an agent that is given by name can be told one here"
        raise refuse(what, "Leave out axis=, and set the axis when you make the agent")
    return as_agent(agent, weights, axis)


def _chosen(
    p_match: pd.DataFrame, n_alternatives: "pd.Series[float]", matches: int | None
) -> tuple["pd.Series[Any]", "pd.Series[Any]"]:
    """Return each item's choice, and the reason where the probabilities settle none."""
    if matches is None:
        flags = p_match > 0.5
        reason = np.where(flags.any(axis=1), "", _NONE_THE_SAME)
    else:
        flags = p_match.rank(axis=1, method="max", ascending=False) <= matches
        reason = np.select(
            [n_alternatives <= matches, flags.sum(axis=1) < matches],
            [
                f"this item has too few alternatives to choose {matches} among them",
                f"some alternatives seemed equally likely, so it could not choose {matches}",
            ],
            "",
        )
    why = pd.Series(reason, p_match.index, TEXT).where((reason != "") & n_alternatives.notna())
    return choices.as_text(flags).where(why.isna()), why


def expected_of_all(agent: Agent, stimuli: pd.DataFrame) -> pd.DataFrame:
    """Return ``expected``, also for the items whose figures were not found."""
    reason = stimuli.reindex(columns=["reason"])["reason"].astype(TEXT)
    found = stimuli[reason.isna()].drop(columns="reason", errors="ignore")
    with rows_taken_from(found.index):
        said = expectation.expected(agent, found).set_axis(found.index) if len(found) else found[[]]
    needed = ["p_match", "choice", "p_correct", "rt_s", "reason"]
    said = said.reindex(index=stimuli.index, columns=said.columns.union(needed))
    said = said.astype({"choice": TEXT, "reason": TEXT})
    return said.assign(reason=reason.fillna(said["reason"]))


def _answers(stimuli: pd.DataFrame, agent: Agent, matches: int | None) -> pd.DataFrame:
    n_alternatives = stimuli["n_alternatives"]
    if matches:
        stimuli = stimuli.assign(n_matching=np.where(n_alternatives > matches, matches, np.nan))
    said = expected_of_all(agent, stimuli)
    reason = said["reason"]
    answers = pd.DataFrame({"agent": name_of(agent)}, stimuli.index).astype(TEXT)
    if n_alternatives.isna().any():
        p_match = pd.Series(column(said, "p_match")).round(6)
        answers["response_match"] = (p_match > 0.5).astype("boolean").mask(p_match.isna())
        answers["p_match"] = p_match
    if n_alternatives.notna().any():
        names = [f"p_match_{number + 1}" for number in range(int(n_alternatives.max()))]
        each = said.reindex(columns=names).astype(float).round(6)
        choice, why = _chosen(each, n_alternatives, matches)
        reason = reason.fillna(why)
        answers["n_alternatives"] = n_alternatives.astype("Int64")
        answers = answers.join(each).assign(choice=choice.where(reason.isna()))
    if np.isfinite(rt_s := column(said, "rt_s")).any() or getattr(agent, "clock", None):
        answers["rt_s"] = rt_s.round(4)
    for name, kind in getattr(agent, "also_reports", {}).items():
        values = column(said, name)
        answers[name] = values == 1 if kind is bool else pd.Series(values).astype(kind)
    is_answered = answers.filter(["response_match", "choice"]).notna().any(axis=1)
    return answers.assign(reason=reason.fillna("the agent gave no answer").mask(is_answered))


def answers_to(listed: PictureList, agent: Agent, matches: int | None = None) -> pd.DataFrame:
    """Return the columns that ``judge`` adds, and warn of the items that got no answer."""
    if matches is not None:
        check_count("matches", matches, choices.MAX_ALTERNATIVES - 1)
    answers = _answers(listed.stimuli(agent), agent, matches)
    warn_of_reasons(answers["reason"][listed.is_first], "answer", listed)
    return answers


def warn_of_reasons(reasons: "pd.Series[Any]", lacking: str, listed: PictureList | None) -> None:
    """Warn of the items that got no answer or no prediction, with the first one's cause."""
    if (reasons := reasons.dropna()).empty:
        return
    first = reasons.iloc[0]
    if listed and not any(path.name in first for path in listed.paths[reasons.index[0]]):
        first += f" ({listed.paths[reasons.index[0]][0].name})"
    message = (
        f"{counted(len(reasons), 'item')} got no {lacking}. The cause for the first is: {first}. "
        "See the column named reason for the cause in each row."
    )
    if reasons.str.startswith(_NONE_THE_SAME).any():
        message += " To have the agent choose its likeliest, give --matches (matches= in Python)."
    if listed and reasons.str.contains("chain of cubes").sum() > listed.is_first.sum() / 2:
        message += " For letters, hands or polygons, choose the agent flat-aligner."
    warnings.warn(message, DataWarning, stacklevel=4)


def judge(
    pairs: PathLike,
    *,
    agent: str | Agent | None = None,
    weights: PathLike | None = None,
    images: PathLike | None = None,
    axis: str = "any",
    matches: int | None = None,
    layout: PathLike | None = None,
) -> pd.DataFrame:
    """Have an agent take a test from its pictures: pairs, or a target with several alternatives.

    This does the same as the command ``vrbehavior model judge``.

    Parameters
    ----------
    pairs : str or pathlib.Path
        A picture that holds the figures of one item, a folder of such pictures, or a table file. A
        table names one file for each item in a column ``image``, or one for each figure in
        ``target`` and ``movable``, or in ``target``, ``alternative_1``, ``alternative_2`` and so
        on. Of a folder that holds a ``pairs.csv``, that table is used.
    agent : str or Agent, default None
        ``"neural-general"`` takes chains of cubes in any style, and is the default, unless
        ``weights`` belong to another. ``"general-aligner"`` takes the same pictures, and answers
        and takes time as a model of people. ``"flat-aligner"`` does that for letters, hands and
        polygons, and is the only one that needs no PyTorch. ``"neural"`` takes only line drawings
        in the style of Khazoum et al. 2025, with one figure in each file. You may also give an
        agent object, such as a fitted aligner. One without a method ``expected`` is simulated.
    weights : str or pathlib.Path, default None
        The folder or weights file of your own training run. By default, the shipped weights.
    images : str or pathlib.Path, default None
        The folder that holds the pictures which a table names. By default, the table's own folder.
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        The axis that the test turns its figures about. Only such turns make two figures the same.
    matches : int, default None
        How many of each item's alternatives match its target. The agent then chooses that many.
        By default it chooses all that it judges the same.
    layout : str or pathlib.Path, default None
        A layout file, as for ``vb.read``, that names a table's columns of pictures.

    Returns
    -------
    pandas.DataFrame
        A row for each item. The columns of your table come first, as text. Those of pictures get
        our names, and one that has a name from below gets the ending ``_in_file``.
        Without a table, ``image`` names each file.

        - ``agent``: the agent's name.
        - ``response_match`` and ``p_match``, for a pair: True for "same" or False for
          "different", and the probability of "same".
        - ``n_alternatives``, ``p_match_1`` and so on, and ``choice``, for an item with
          alternatives. The choice is text, such as ``"1 3"``.
        - ``rt_s``, from an agent with a clock: the expected response time.
        - ``n_actions``, from the two neural agents: how many turns it made on a pair.
        - ``familiar``, from those two: whether it could read every figure.
        - ``reason``: why it gave no answer, where it gave none.

    Examples
    --------
    Draw an object from two sides, put both views in one picture, and judge that.

    >>> import numpy as np
    >>> from PIL import Image
    >>> import vrbehavior as vb
    >>> views = vb.modeling.render("bbbdddrrb", [20, 140])
    >>> Image.fromarray(np.hstack(views)).save("pair.png")
    >>> vb.modeling.judge("pair.png")[["image", "response_match", "n_actions"]]
          image  response_match  n_actions
    0  pair.png            True          1
    """
    listed = PictureList(pairs, images, layout)
    return listed.beside(answers_to(listed, agent_for_pictures(agent, weights, axis), matches))

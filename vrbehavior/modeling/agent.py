"""The contract that every agent keeps, and helpers for its two tables."""

from functools import cache
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.schema import require
from vrbehavior.stimuli import trial_lists

Acts = tuple[pd.DataFrame, pd.DataFrame]  # the responses and the actions
Columns = dict[str, Any]  # a table as a dict of arrays


@runtime_checkable
class Agent(Protocol):
    """A model that does the task: any object with the method ``act``.

    The agents of this package keep the same contract as yours. Everything below is optional.

    ``bounds``
        The free parameters and their ranges, such as ``{"gain": (0.2, 1.5)}``. The agent has an
        attribute for each, and ``fit`` and ``compare`` fit them by maximum likelihood.
    ``bounds_without_a_stick``
        What ``recover`` draws in place of ``bounds``, if no trial lets the object be turned.
    ``log_likelihood(stimuli, observed)``
        Its exact likelihood, to use in place of simulations. ``observed`` has what was done in
        each trial: ``response_match``, ``correct``, ``n_actions``, ``first_amplitude_deg``,
        ``residual_deg`` and ``rt_s``. It returns a dict or a DataFrame with the parts that
        ``vb.modeling.log_likelihood`` describes.
    ``fit(behavior)``
        A method that returns a fitted copy. It is used in place of ``bounds``, and also gets
        ``subset`` and ``seed`` if it has those keywords. It may call ``fit_bounds``.
    ``expected(stimuli)``
        Its exact ``p_match``, ``p_correct`` and mean ``rt_s`` in each trial, as a DataFrame, to use
        in place of simulations when items are judged or compared.
    ``fitted_parameters``
        A dict of the values to report after a fit. The default is those named in ``bounds``.
    ``estimate_participants(behavior, person)``
        Its own way to do ``fit_participants``. ``person`` numbers each trial's participant from 0,
        and it returns a DataFrame with a row for each number and a column for each parameter.
    ``name``
        What the column ``model`` calls it. The default is the name of its class.
    ``told_the_answer``
        True or False: whether it is told if the two objects match. Reports say so.
    ``sources``
        A dict of the files that it was loaded from, with their SHA-256 hashes.

    A subclass may be another model, so it does not inherit ``name`` or ``told_the_answer``.

    Examples
    --------
    An agent that never turns the object, and guesses:

    >>> import pandas as pd
    >>> import vrbehavior as vb
    >>> class Guesser:
    ...     def act(self, stimuli, rng):
    ...         responses = pd.DataFrame({"response_match": rng.random(len(stimuli)) < 0.5})
    ...         return responses, pd.DataFrame(columns=["stimulus", "amplitude_deg"])
    >>> simulated = vb.modeling.simulate(Guesser(), vb.modeling.balanced_trials(800))
    >>> float(simulated.trials["correct"].mean().round(1))
    0.5
    """

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do many trials at once, and return the responses and the actions.

        Parameters
        ----------
        stimuli : pandas.DataFrame
            A row for each trial, with nothing that a person did. It has ``shape``, ``target_deg``,
            ``movable_deg``, ``disparity_deg`` and ``is_match``. ``person`` numbers the simulated
            participants from 0, and ``has_stick`` says whether the trial's setup lets them turn
            the object. Where the trials have them, it also has ``movable_shape``, and the
            orientations ``target_qx`` to ``movable_qw``. Pictures come as absolute paths, in
            ``image``, or ``target`` and ``movable``: ``vb.modeling.pictures_of`` opens them. A
            trial with alternatives has no ``is_match``. It has ``image``, or ``target`` and
            ``alternative_1`` and so on, and may have ``n_alternatives`` and ``correct_choice``.
        rng : numpy.random.Generator
            The source of all the agent's random numbers, so that a seed repeats a run.

        Returns
        -------
        responses : pandas.DataFrame
            A row for each stimulus, in order, with ``response_match`` (missing for a failed
            trial). It may add ``rt_s``, ``steps``, and ``has_trace``, which is False where the
            agent could not turn the object. Numeric columns whose names begin with ``true_``, such
            as what it drew for each person, are kept in the simulated trials. A trial with
            alternatives is answered in ``choice``, as text such as "2" or "1 3". ``reason`` may
            say why a trial has no answer.
        actions : pandas.DataFrame
            A row for each action, in order within a trial, with ``stimulus`` (the position of its
            row in ``stimuli``, from 0) and ``amplitude_deg``, which adds to ``movable_deg``. It
            may add ``onset_s`` and ``offset_s``. In a trial with only orientations, an action goes
            along the shortest turn from the start to the target. To turn about another axis, add
            ``axis_x``, ``axis_y`` and ``axis_z``, in the orientations' frame.
        """


def _declared(agent: object, attribute: str) -> object:
    """Return an attribute that an agent or its class sets itself, and None for an inherited one."""
    is_own = attribute in vars(type(agent)) or attribute in getattr(agent, "__dict__", {})
    return getattr(agent, attribute) if is_own else None


def name_of(agent: object) -> str:
    """Return the name that an agent declares, or else the name of its class."""
    name = _declared(agent, "name")
    return name if name and isinstance(name, str) else type(agent).__name__


def is_told_the_answer(agent: object) -> bool | None:
    """Return whether an agent says that it is told the answer, or None if it does not say."""
    told = _declared(agent, "told_the_answer")
    return told if isinstance(told, bool) else None


def column(table: pd.DataFrame, name: str, default: float | Floats = np.nan) -> Floats:
    """Return a column as floats, with NaN for missing values. An absent column is ``default``."""
    if name not in table:
        return np.full(len(table), default, float)
    values = table[name]
    # Naming the missing value takes longer than all the rest, and only objects need it.
    return (
        values.to_numpy(float, na_value=np.nan) if values.dtype == "O" else values.to_numpy(float)
    )


def person_of(stimuli: pd.DataFrame) -> Integers:
    """Return who does each trial. In a table without ``person``, each is another person."""
    return column(stimuli, "person", np.arange(len(stimuli), dtype=float)).astype(np.int64)


def true_turn_deg(stimuli: pd.DataFrame, decimals: int = 6) -> Floats:
    """Return the signed shorter turn that aligns the objects, or else the disparity."""
    turn_deg = angles.wrap(column(stimuli, "target_deg") - column(stimuli, "movable_deg"))
    return np.where(np.isnan(turn_deg), column(stimuli, "disparity_deg"), turn_deg.round(decimals))


def true_turn_and_answer(stimuli: pd.DataFrame) -> tuple[Floats, Flags]:
    """Return ``true_turn_deg`` and whether the objects match, or refuse a trial that lacks one."""
    turn_deg, is_match = true_turn_deg(stimuli), column(stimuli, "is_match")
    if np.isnan(turn_deg + is_match).any():
        require(stimuli, ["disparity_deg", "is_match"], "This agent")
    return turn_deg, is_match == 1


@cache
def _labels(*names: str) -> "pd.Index[str]":
    return pd.Index(names)


def _table(**columns: Any) -> pd.DataFrame:
    """Return a DataFrame whose labels are reused: making them anew is an eighth of a fit's time."""
    table = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
    table.columns = _labels(*columns)
    return table


def acts_of(says_match: Flags, turns_deg: Floats, **more: Any) -> Acts:
    """Return both tables, from turns (trial, turn) in which 0 is none, and ``more`` responses."""
    place = np.flatnonzero(turns_deg != 0)
    stimulus = place // turns_deg.shape[1]
    steps = 1 + np.bincount(stimulus, minlength=len(turns_deg))
    responses = _table(response_match=says_match, steps=steps, **more)
    return responses, _table(stimulus=stimulus, amplitude_deg=turns_deg.ravel()[place])


def distinct_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Return each different row once, and every row's position among those."""
    which = np.asarray(table.groupby(list(table), sort=False).ngroup(), np.int64)
    return table.drop_duplicates(), which


def distinct_stimuli(stimuli: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Return each different stimulus once, for one person, and every row's place among those."""
    key = pd.util.hash_pandas_object(shown := stimuli.assign(person=0), index=False)
    return shown[~key.duplicated()], pd.factorize(key)[0]


def distinct_views(stimuli: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Return each different pair of views once, and every stimulus's position among those."""
    return distinct_rows(trial_lists.views_of(stimuli))


def for_every_row(acts: Acts, which: Integers) -> Acts:
    """Copy what a deterministic agent did with each of ``distinct_views`` to all its rows."""
    responses, actions = acts
    shown = pd.DataFrame({"stimulus": np.arange(len(which)), "distinct": which})
    actions = shown.merge(actions.rename(columns={"stimulus": "distinct"}), on="distinct")
    return responses.take(which), actions.drop(columns="distinct")

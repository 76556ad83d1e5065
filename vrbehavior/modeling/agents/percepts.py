"""What an aligner's perception returns, checked and in the form that its policy is given."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import column, person_of
from vrbehavior.modeling.agents import loads
from vrbehavior.modeling.agents.overlap import N_STEPS, TURNS_DEG
from vrbehavior.modeling.perception import CachedPerception

POOR_FIT = 0.4  # the misfit of two chains in which two cubes of ten are one edge out of place

_NEGLIGIBLE = 0.05
_PERCEIVED = ("misfit", "parallel", "axis", "reason", *loads.USUAL)


@dataclass(frozen=True)
class Percepts:
    """What an aligner's policy perceives of some trials, which excludes disparity and answer.

    ``turns_deg`` holds the 72 turns of the movable object: 0°, 5° and so on up to 180°, then -175°
    up to -5°.

    Parameters
    ----------
    misfit : numpy.ndarray of shape (pairs, 72)
        For each different pair of objects, how badly they fit after each turn. 0 is a perfect fit.
    parallel : numpy.ndarray of shape (pairs, 72)
        How parallel their arms are after each turn, from -2 to 2. It is 0 if that is not perceived.
    pair : numpy.ndarray of int
        For each trial, the row of its pair in those two arrays.
    person : numpy.ndarray of int
        For each trial, the number of the simulated participant, from 0.
    has_stick : numpy.ndarray of bool
        For each trial, whether the object can be turned.
    loads : dict of numpy.ndarray
        What else the perception says of each different pair, such as ``hidden`` and ``extent``.
    reason : dict
        For the row of each pair that could not be read, why not. Its misfit is 0 throughout, and
        the aligner discards whatever the policy does with it.
    axis : numpy.ndarray of shape (pairs, 3) or None
        What each different pair's turns are about, where the perception says so.

    Examples
    --------
    On match trials, the turn with the least misfit is the disparity:

    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(8).query("is_match").sort_values("disparity_deg")
    >>> percepts = vb.modeling.AlignerAgent().perceive(trials)
    >>> abs(percepts.turns_deg[percepts.misfit.argmin(axis=1)])[percepts.pair].tolist()
    [0.0, 60.0, 120.0, 180.0]
    """

    misfit: Floats
    parallel: Floats
    pair: Integers
    person: Integers
    has_stick: Flags
    loads: "loads.Loads" = field(default_factory=dict)
    reason: dict[int, str] = field(default_factory=dict)
    axis: Floats | None = None

    turns_deg: ClassVar[Floats] = TURNS_DEG

    @property
    def trial_loads(self) -> dict[str, Floats]:
        """The loads of each trial's pair."""
        return {name: values[self.pair] for name, values in self.loads.items()}

    @property
    def best_step(self) -> Integers:
        """Where each different pair fits best. Of turns that fit about equally, it is the least."""
        return np.asarray((self.misfit + _NEGLIGIBLE * np.abs(TURNS_DEG) / 180).argmin(axis=1))

    @property
    def angle_deg(self) -> Floats:
        """The size of the turn after which each trial's pair fits best."""
        return np.abs(TURNS_DEG[self.best_step])[self.pair]

    @property
    def closeness(self) -> Floats:
        """How well each trial's pair fits at best: 1 is perfect, and below 0.5 it is a poor fit."""
        return np.asarray(0.5 ** (2 * self.misfit.min(axis=1) / POOR_FIT))[self.pair]

    def reasons(self, trial: Integers) -> "pd.Series[str]":
        """Return why each of some trials cannot be read, which is missing where it can.

        Parameters
        ----------
        trial : numpy.ndarray of int
            For each entry of ``pair``, its trial's position. A choice trial has several pairs.

        Returns
        -------
        pandas.Series
            The first reason of each trial.
        """
        return pd.Series(self.pair).map(self.reason).astype(TEXT).groupby(trial).first()


def _named(seen: Any) -> dict[str, Any]:
    """Return what a perception gave as a dict, whichever form it used."""
    if not isinstance(seen, dict):
        is_both = seen.ndim == 3 and seen.shape[1] == 2
        return {"misfit": seen[:, 0], "parallel": seen[:, 1]} if is_both else {"misfit": seen}
    if "misfit" not in seen or set(seen) - set(_PERCEIVED):
        what = f"the function given as perception returned the entries {', '.join(map(str, seen))}"
        raise refuse(what, f"Make it return misfit, and any of {', '.join(_PERCEIVED[1:])}")
    return seen


def _finite(seen: dict[str, Any], name: str, usual: Floats, unread: list[int]) -> Floats:
    """Return an entry of a perception, with the ``usual`` values for the pairs that are unread."""
    values = np.array(seen.get(name, usual), float) if len(usual) else usual
    if values.shape == usual.shape:
        values[unread] = usual[unread]
        if np.isfinite(values).all():
            return values
    if usual.ndim == 1:
        what = (
            f"the function given as perception did not return one finite {name} for each stimulus"
        )
        raise refuse(what, f"Make {name} a number for each pair, or leave it out")
    raise refuse(
        f"the function given as perception did not return {N_STEPS} finite numbers for each "
        "stimulus",
        "Make it return how much the two objects differ after turns of 0°, 5° and so on to 355°, "
        "with no missing values",
    )


def percepts_of(
    perception: CachedPerception, stimuli: pd.DataFrame, stick: bool | None
) -> Percepts:
    """Return the percepts of some pairs. A ``stick`` that is not None replaces the trials' own."""
    alternative = column(stimuli, "alternative")
    if "alternative" in stimuli and "movable" in stimuli:
        # In files of their own, two figures are the same pair wherever the alternative stood.
        stimuli = stimuli.assign(
            alternative=stimuli["alternative"].where(stimuli["movable"].isna())
        )
    seen, pair = perception(stimuli)
    seen = _named(seen)
    reasons = enumerate(seen.get("reason", ()))
    reason = {row: str(text) for row, text in reasons if isinstance(text, str) and text}
    flat, unread = np.zeros((len(seen["misfit"]), N_STEPS)), list(reason)
    has_stick = column(stimuli, "has_stick", 1) if stick is None else stick
    return Percepts(
        _finite(seen, "misfit", flat, unread),
        _finite(seen, "parallel", flat, unread),
        pair,
        person_of(stimuli),
        np.full(len(pair), has_stick, bool) & np.isnan(alternative),
        {
            name: _finite(seen, name, flat[:, 0] + usual, unread)
            for name, usual in loads.USUAL.items()
            if name in seen
        },
        reason,
        seen["axis"] if np.isfinite(seen.get("axis", np.nan)).any() else None,
    )

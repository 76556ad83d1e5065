"""The parts into which a trial's likelihood is factored, and what each trial has of them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import choices, schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling.agent import Columns, column, true_turn_deg
from vrbehavior.modeling.likelihood.answer_keys import with_scorable_answers
from vrbehavior.modeling.pictures import has_pictures, located
from vrbehavior.modeling.simulation import stimuli_of
from vrbehavior.stats.grouping.tables import SUBSETS, choose, some_names

MOST_ACTIONS = 4  # more count as this many
N_CONDITIONS = 3 * (MOST_ACTIONS + 2)  # the answers by the counts, each of which may be unknown


class Part(NamedTuple):
    """One factor of the likelihood. Its values lie from ``low`` to ``high``."""

    words: str
    low: float
    high: float
    finest: float = 0.0  # no smaller difference can be measured; 0 for whole numbers

    @property
    def uniform_share(self) -> float:
        """The weight of the uniform distribution, which keeps any outcome possible."""
        return 0.003 if self.finest else 0.01

    def floored(self, density: Floats) -> Floats:
        """Return the logarithm of a density or probability, with the uniform share mixed in."""
        share = self.uniform_share
        return np.log((1 - share) * density + share / (self.high - self.low))


# Each is given the stimulus, and the answer and the number of actions where those come before it.
PARTS = {
    "answer": Part("answer", -0.5, 1.5),
    "n_actions": Part("number of actions", -0.5, MOST_ACTIONS + 0.5),
    "first_amplitude": Part("first amplitude", -540, 540, 2),
    "residual": Part("residual", -90, 270, 2),  # so that neither 0° nor 180° lies at an end
    "time": Part("time", np.log(0.05), np.log(600), 0.02),
}
ACTION_PARTS = ("n_actions", "first_amplitude", "residual")
# A fit also uses the logarithm of how far the later actions turn, and how the time divides: as the
# log odds of planning, and then of deciding. Not every model gives these, so no score does.
DETAILS = {name: Part(name, -8, 8, 0.02) for name in ("later_amplitude", "planning", "decision")}


def _log_odds(part_s: Floats, whole_s: Floats) -> Floats:
    return np.log(np.maximum(part_s, 1e-3) / np.maximum(whole_s - part_s, 1e-3))


def outcomes_of(run: TrialArrays, details: Collection[str] = ()) -> Columns:
    """Return each trial's value of each part, which is NaN where the trial does not have it.

    The residual is left out where a single action about the vertical fixes it.
    """
    said, n_actions, rt_s = (run.trials[name] for name in ("response_match", "n_actions", "rt_s"))
    choice = (run.trials if run.contents is None else run.contents.trials).get("choice")
    is_answered = ~np.isnan(said) | np.asarray(pd.notna(choice))
    if run.contents is not None and run.contents.key == schema.KEY:  # people, and not an agent
        # Of a wrong choice, a log may say only that it was wrong.
        is_answered |= choices.is_choice(run.contents.trials) & ~np.isnan(run.trials["correct"])
    is_unanswered = ~is_answered & is_answered.any()
    is_planar = ~np.isnan(run.trials["target_deg"] - run.trials["movable_deg"])
    outcomes = {
        "answer": np.where(is_unanswered, np.nan, run.trials["correct"]),
        "n_actions": np.minimum(n_actions, MOST_ACTIONS),
        "first_amplitude": run.first("amplitude_deg"),
        "residual": np.where(
            n_actions > is_planar, (run.trials["residual_deg"] + 90) % 360 - 90, np.nan
        ),
        "time": np.log(np.maximum(rt_s, 1e-3)),
    }
    if "later_amplitude" in details:
        later_deg = run.measure("total_amplitude_deg") - np.abs(outcomes["first_amplitude"])
        outcomes["later_amplitude"] = np.log(np.where(n_actions > 1, later_deg.clip(1), np.nan))
    if "planning" in details or "decision" in details:
        planning_s = run.trials["planning_s"]
        outcomes["planning"] = _log_odds(planning_s, rt_s)
        outcomes["decision"] = _log_odds(run.trials["decision_s"], rt_s - planning_s)
    every = PARTS | DETAILS
    return {name: x.clip(every[name].low, every[name].high) for name, x in outcomes.items()}


def without_actions(outcomes: Columns) -> Columns:
    """Return outcomes as if no movement had been recorded."""
    unknown = np.full(len(outcomes["answer"]), np.nan)
    return {name: x if name in ("answer", "time") else unknown for name, x in outcomes.items()}


def conditions_of(outcomes: Columns, people: Columns) -> dict[str, Integers]:
    """Return for each part a code of what it is given, as far as ``people``'s trials show that."""
    answer, count = (
        np.where(np.isnan(outcomes[name] + people[name]), 0, outcomes[name] + 1).astype(np.int64)
        for name in ("answer", "n_actions")
    )
    later = dict.fromkeys(outcomes, answer + 3 * count)
    return later | {"answer": np.zeros_like(answer), "n_actions": answer}


def _cells(stimuli: pd.DataFrame) -> Integers:
    """Number the kinds of stimulus: by the turn needed, match or mirror, and the stick."""
    turn_deg = angles.wrap(true_turn_deg(stimuli, 2))
    size_deg = np.abs(turn_deg).round(2)
    if len(np.unique(size_deg)) > angles.MAX_DISPARITIES:
        size_deg = angles.bin_centres(size_deg)
    kinds = [size_deg, (turn_deg < 0) & (size_deg < 180)]
    kinds += [column(stimuli, name) for name in ("is_match", "has_stick")]
    return np.unique(np.nan_to_num(np.column_stack(kinds), nan=-1), axis=0, return_inverse=True)[
        1
    ].ravel()


def check_behavior(behavior: object) -> None:
    """Refuse anything but a Behavior."""
    if not isinstance(behavior, Behavior):
        what = f"fitting or comparing a model needs a Behavior, and not a {type(behavior).__name__}"
        raise refuse(what, "Pass the result of vb.analyze(study)")


@dataclass(frozen=True)
class Observed:
    """People's trials as a likelihood needs them. The index of ``stimuli`` has their positions."""

    stimuli: pd.DataFrame
    outcomes: Columns
    cell: Integers
    is_simulated: bool
    arrays: TrialArrays  # of all the trials, of which ``stimuli`` may hold only some
    all_stimuli: pd.DataFrame  # likewise

    @classmethod
    def of(cls, behavior: Behavior, subset: str = "all") -> Self:
        """Take the trials of a subset whose disparity and trial type are known.

        Choice trials have no trial type, and a study of pictures may do without either. A
        subset of correct or of wrong trials keeps the others' answers, and nothing else of them.
        """
        check_behavior(behavior)
        contents = contents_of(with_scorable_answers(behavior))
        choose(contents.trials, subset)
        stimuli = stimuli_of(located(contents.trials, logs=contents.sources))
        for _, setups in contents.trials["setup"].groupby(stimuli["has_stick"].to_numpy()):
            if setups.nunique() > 1:
                names = some_names(setups.unique())
                what = f"an agent cannot tell these setups apart, so it takes only one: {names}"
                raise refuse(what, "Choose one with --setup, or in Python with .filter(setup=...)")
        is_match = column(stimuli, "is_match")
        is_used, is_choice = ~np.isnan(column(stimuli, "disparity_deg")), choices.is_choice(stimuli)
        for of_kind in (is_choice, ~is_choice):
            if not is_used[of_kind].any():
                is_used |= of_kind & has_pictures(stimuli)
        is_of_kind = is_match == SUBSETS[subset].get("is_match", is_match)
        is_of_kind |= np.isnan(is_match).all() & has_pictures(stimuli)
        is_used = is_used & (is_of_kind | is_choice)
        if not is_used.any():
            what = f"no trial of the subset {quoted(subset)} has a known disparity and trial type"
            remedy = (
                "If the logs hold the disparity and the trial type, name their columns in a "
                "layout file. If they were read, choose another subset, such as 'all'"
            )
            raise refuse(what, remedy)
        arrays = TrialArrays.of(contents)
        outcomes = outcomes_of(arrays, DETAILS)
        if is_choice.any():  # no agent turns anything in these, so people's turns are not scored
            unmoved = without_actions(outcomes)
            outcomes = {name: np.where(is_choice, unmoved[name], x) for name, x in outcomes.items()}
        if "correct" in SUBSETS[subset]:
            answer = outcomes["answer"]
            is_chosen = answer == SUBSETS[subset]["correct"]
            outcomes = {name: np.where(is_chosen, x, np.nan) for name, x in outcomes.items()}
            outcomes["answer"] = answer
        whole = cls(stimuli, outcomes, np.zeros(0, int), contents.is_simulated, arrays, stimuli)
        return whole.only(is_used)

    def __len__(self) -> int:
        return len(self.cell)

    @property
    def person(self) -> Integers:
        """Each trial's participant, numbered from 0."""
        return self.stimuli["person"].to_numpy(np.int64)

    def only(self, is_kept: Flags) -> Self:
        """Return some of the trials."""
        stimuli, outcomes = self.stimuli[is_kept], {n: x[is_kept] for n, x in self.outcomes.items()}
        stimuli = stimuli.assign(person=pd.factorize(stimuli["person"])[0])
        return replace(self, stimuli=stimuli, outcomes=outcomes, cell=_cells(stimuli))

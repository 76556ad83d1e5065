"""How an agent that compares two figures does a trial that offers several alternatives.

It compares the target with each. If more or fewer seem the same than the test says there are, it
makes up the difference by guessing.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import comb

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import choices, schema
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Acts, column
from vrbehavior.modeling.figures import figures_in
from vrbehavior.modeling.pictures import Version, file_columns, require_files, version_of


@cache
def _n_alternatives_in(path: str, version: Version | None, flat: bool) -> int:
    """A picture that cannot be counted is taken for the least row, and then fails as that."""
    figures = figures_in(path, None, flat=flat)
    return 2 if isinstance(figures, str) else max(len(figures) - 1, 2)


def _n_matching(stated: Integers, counts: Integers) -> Integers:
    """Give a trial that does not say how many match the number that all others like it have.

    A log may show the right choice only where someone made it. That must not reach the agent.
    """
    known = pd.Series(np.where(stated > 0, stated, np.nan)).groupby(counts)
    of_task = known.transform("max").where(lambda most: most == known.transform("min"), 0)
    return np.where(stated > 0, stated, np.where(counts <= 2, 1, of_task)).astype(np.int64)


def _counts(stimuli: pd.DataFrame, files: list[str], is_choice: Flags, flat: bool) -> Integers:
    """Return how many figures each trial compares with its target."""
    counts = np.where(is_choice, stimuli[files].notna().sum(axis=1), 1)
    if not (in_one_file := counts == 0).any():
        return counts
    image = stimuli.filter(file_columns(stimuli)).reindex(columns=["image"])["image"]
    if (unnamed := in_one_file & image.isna().to_numpy()).any():
        raise refuse(
            "this trial offers alternatives, but names no pictures of them",
            "Name one file with all its figures in a column image, or a file for each in target, "
            "alternative_1, alternative_2 and so on",
            file=schema.place_of("trials"),
            row=int(unnamed.argmax()) + 2,
        )
    stated = pd.Series(column(stimuli, "n_alternatives"), stimuli.index)
    if len(uncounted := image[in_one_file & stated.isna()].unique()):
        require_files(stimuli)
        sizes = {path: _n_alternatives_in(path, version_of(path), flat) for path in uncounted}
        stated = pd.Series(np.where(stated.isna(), image.map(sizes).to_numpy(float), stated))
    return np.where(in_one_file, stated, counts).astype(np.int64)


@dataclass(frozen=True)
class Pairs:
    """The pairs in some trials: one for a same-or-different trial, or one for each alternative."""

    stimuli: pd.DataFrame  # a row for each pair
    is_offered: Flags  # (trial, alternative); its true cells, in order, are the pairs
    is_choice: Flags
    matches: Flags  # (trial, alternative), of choice trials; all False where that is unknown
    n_to_choose: Integers  # how many alternatives match, or 0 if that is unknown

    @classmethod
    def of(cls, stimuli: pd.DataFrame, agent: object = None) -> Self:
        """Take the table that ``Agent.act`` is given. The agent says what figures to count."""
        one = np.ones((len(stimuli), 1), bool)
        # A fit asks this hundreds of times, and the columns' names answer it far more quickly.
        may_choose = not {"alternative_2", *choices.COLUMNS}.isdisjoint(stimuli.columns.tolist())
        is_choice = choices.is_choice(stimuli) if may_choose else ~one[:, 0]
        if not is_choice.any():
            return cls(stimuli, one, is_choice, ~one, np.ones(len(stimuli), np.int64))
        files = [name for name in file_columns(stimuli) if name.startswith("alternative_")]
        counts = _counts(stimuli, files, is_choice, getattr(agent, "sees_flat_figures", False))
        is_offered = np.arange(counts.max()) < counts[:, None]
        right = stimuli.reindex(columns=["correct_choice"])["correct_choice"].where(is_choice)
        matches, (trial, place) = choices.as_flags(right, counts.max()), np.nonzero(is_offered)
        pairs = stimuli.drop(columns=[*files, "correct_choice"], errors="ignore").take(trial)
        pairs = pairs.reset_index(drop=True)
        for number, name in enumerate(files):
            own = stimuli[name].take(trial).set_axis(pairs.index)
            pairs["movable"] = own.where(is_choice[trial] & (place == number), pairs.get("movable"))
        is_match = np.where(matches[trial].any(axis=1), matches[trial, place], np.nan)
        pairs = pairs.assign(
            is_match=np.where(is_choice[trial], is_match, column(pairs, "is_match")),
            n_alternatives=counts[trial],
            alternative=np.where(is_choice[trial], place + 1, np.nan),
        )
        stated = np.nan_to_num(column(stimuli, choices.N_MATCHING)).astype(np.int64) * is_choice
        stated = np.where(matches.any(axis=1), matches.sum(axis=1), stated)
        return cls(pairs, is_offered, is_choice, matches, _n_matching(stated, counts))

    @property
    def trial(self) -> Integers:
        """The position of each pair's trial."""
        return np.nonzero(self.is_offered)[0]

    def by_alternative(self, values: Floats, fill: float = np.nan) -> Floats:
        """Return a value of each pair as an array (trial, alternative)."""
        table = np.full(self.is_offered.shape, fill, float)
        table[self.is_offered] = values
        return table

    def likeliest(self, scores: Floats) -> Flags:
        """Return the alternatives with the highest scores: as many as match, or those above 0.5."""
        table, n = self.by_alternative(scores, -np.inf), self.n_to_choose[:, None]
        rank = (-table).argsort(axis=1, kind="stable").argsort(axis=1)
        chosen = np.where(n > 0, rank < n, table > 0.5)
        return np.asarray(chosen & ~np.isnan(table).any(axis=1, keepdims=True))

    def mean_of_likeliest(self, values: Floats, scores: Floats) -> Floats:
        """Return each trial's mean of a value, over its pairs that seem to match, or its best."""
        if not self.is_choice.any():
            return values
        table = self.by_alternative(scores, -np.inf)
        counted = self.likeliest(scores) | (
            np.arange(table.shape[1]) == table.argmax(axis=1)[:, None]
        )
        return np.asarray(np.average(self.by_alternative(values, 0), axis=1, weights=counted))

    @property
    def n_comparisons(self) -> Floats:
        """The mean number of alternatives looked at, by one who stops once the rest follow."""
        n, k = self.is_offered.sum(axis=1), self.n_to_choose
        spared = k / np.maximum(n - k + 1, 1) + (n - k) / (k + 1)
        return np.asarray(n - spared * (self.is_choice & (k > 0) & (k < n)))

    def as_trials(self, acts: Acts, closeness: Floats, rng: np.random.Generator) -> Acts:
        """Return the two tables of ``Agent.act``, given them for the pairs.

        A choice trial has no actions. Its other numbers are means over the pairs with the greatest
        ``closeness``, which is above 0.5 for those that seem to match.
        """
        if not self.is_choice.any():
            return acts
        responses, actions = acts
        says_match = column(responses, "response_match")
        chosen = self.likeliest(says_match + 0.1 * rng.random(len(says_match)))
        numbers = responses.drop(columns="response_match").select_dtypes(["number", "bool"])
        trials = pd.DataFrame(
            {x: self.mean_of_likeliest(column(numbers, str(x)), closeness) for x in numbers}
        )
        trials["response_match"] = np.where(
            self.is_choice, np.nan, self.by_alternative(says_match)[:, 0]
        )
        trials["choice"] = choices.as_text(chosen & self.is_choice[:, None])
        trials["has_trace"] = ~self.is_choice & (column(trials, "has_trace", 1) == 1)
        trials["n_comparisons"] = self.n_comparisons
        trial = self.trial[column(actions, "stimulus").astype(int)]
        return trials.drop(columns="steps", errors="ignore"), actions.assign(stimulus=trial)[
            ~self.is_choice[trial]
        ]

    def chance_of_being_right(self, p_match: Floats) -> Floats:
        """Return each trial's chance of a correct answer, or NaN if the right one is unknown."""
        p, is_match = self.by_alternative(p_match, 0), column(self.stimuli, "is_match")
        of_pair = self.by_alternative(1 - np.abs(p_match - is_match))[:, 0]
        return np.where(
            self.is_choice, chance_of_right_choice(p, self.matches, self.is_offered), of_pair
        )


def chance_of_right_choice(p_match: Floats, matches: Flags, is_offered: Flags) -> Floats:
    """Return the chance that exactly the matches are chosen. All three are (trial, alternative)."""
    count = np.arange(p_match.shape[1] + 1)

    def called_same(among: Flags) -> Floats:
        chances = np.tile(count == 0, (len(p_match), 1)).astype(float)
        for p in np.where(among, p_match, 0).T[:, :, None]:
            chances = chances * (1 - p) + np.roll(chances, 1, axis=1) * p
        return chances

    hits, false_alarms = called_same(matches), called_same(is_offered & ~matches)
    n, k = is_offered.sum(axis=1, keepdims=True), matches.sum(axis=1, keepdims=True)
    ways = comb(np.arange(2 * len(count))[:, None], count).clip(1)
    too_many = np.take_along_axis(hits, k, 1) * false_alarms / ways[k + count, k]
    too_few = (
        false_alarms[:, :1] * hits * (count < k) / ways[(n - count).clip(0), (k - count).clip(0)]
    )
    return np.where(k[:, 0] > 0, (too_many + too_few).sum(axis=1), np.nan)

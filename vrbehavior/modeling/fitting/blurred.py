"""The simulated likelihood that a fit maximises, which has to be quick and smooth.

Similar trials share their runs, and each part's values are put on a grid and blurred. People's
values get the same blur as the agent's, so that it biases no parameter (Basu and Lindsay 1994).
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.agent import Agent, Columns
from vrbehavior.modeling.fitting.replay import Replay
from vrbehavior.modeling.likelihood import parts
from vrbehavior.modeling.likelihood.parts import DETAILS, N_CONDITIONS, PARTS, Observed, Part
from vrbehavior.modeling.running import run_agent, shown_columns
from vrbehavior.modeling.simulation import repeated

_SIMULATED_TRIALS = (6000, 100_000)  # the fewest and the most, in one evaluation
_RUNS_OF_A_CONDITION = 100  # with fewer, the noise in their logarithm would bias a fit
_N_BINS, _BINS_PER_SD, _WIDEST_BIN_DEG = 61, 3, 10.0
_EVEN_BINS = 12  # further than this from the centre, the bins widen
_BORROWED_RUNS = 1.0
_PILOT_POINTS = (0.3, 0.6, 0.85)  # of every range; lopsided, so that no effect cancels
_N_STRATA, _TRIALS_PER_STRATUM = 3, 12


def _blur(part: Part) -> Floats:
    """Return the chance that each bin is moved to each other. Its long tails lead a far search."""
    if not part.finest:
        n_bins = round(part.high - part.low)
        return (1 - part.uniform_share) * np.eye(n_bins) + part.uniform_share / n_bins
    apart = np.subtract.outer(*[np.arange(_N_BINS)] * 2)
    weights = np.exp(-(apart**2) / 2) + 0.005 / (1 + (apart / 4) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _strata(cell: Integers, pilot: Floats) -> Integers:
    """Split the cells by the agent's mean in each trial, if that differs within them.

    ``pilot`` has its values (run, trial). The fit can then learn from shapes or from trial order.
    """
    runs = pd.DataFrame(pilot.T)
    runs -= runs.groupby(cell).transform("mean")
    means, n_runs = runs.mean(axis=1), runs.count(axis=1)
    between, within = (n_runs * means**2)[n_runs > 1].mean(), runs.var(axis=1).mean()
    if not between > 1.3 * within + 1e-12:
        return cell
    n_strata = (np.bincount(cell)[cell] // _TRIALS_PER_STRATUM).clip(1, _N_STRATA)
    rank = means.fillna(0).groupby(cell).rank(pct=True).to_numpy()
    return np.unique(cell * _N_STRATA + np.ceil(rank * n_strata), return_inverse=True)[1]


def _merged(cell: Integers, given: Integers, n_runs: int) -> Integers:
    """Return what each (cell, condition) counts as: a rare condition joins the commonest.

    Rarity is judged over all cells, since judging each cell's own count would select on chance.
    """
    shares = np.bincount(given, minlength=N_CONDITIONS) / len(given)
    expected_runs = np.outer(np.bincount(cell), shares) * n_runs
    is_rare = (expected_runs < _RUNS_OF_A_CONDITION) & (shares > 0)
    return np.where(is_rare, shares.argmax(), np.arange(N_CONDITIONS))


class _Grid:
    """One part's bins, with a row for each kind of trial that people have."""

    def __init__(self, part: Part, values: Floats, cell: Integers, given: Integers, n_runs: int):
        self._part, self._cell, self._blur = part, cell, _blur(part)
        self.trial = np.flatnonzero(~np.isnan(values))
        merged = _merged(cell[self.trial], given[self.trial], n_runs)
        merged = np.pad(merged, [(0, cell.max() + 1 - len(merged)), (0, 0)])
        self._kind = merged + N_CONDITIONS * np.arange(len(merged))[:, None]
        by_cell = pd.Series(values).groupby(cell)
        self._centre = by_cell.transform("median").fillna(0).to_numpy()
        sd = np.nan_to_num(np.sqrt(by_cell.var().mean()), nan=float(np.nanstd(values)))
        self._width = np.clip(sd / _BINS_PER_SD, part.finest / 2, _WIDEST_BIN_DEG)
        self._kinds, self.row = np.unique(self._kind[cell, given][self.trial], return_inverse=True)
        below, share = self._bins(values[self.trial], self.trial)
        above = np.minimum(below + 1, len(self._blur) - 1)
        self.weights = (1 - share[:, None]) * self._blur[below] + share[:, None] * self._blur[above]
        self.counts = np.zeros((len(self._kinds), len(self._blur)))
        np.add.at(self.counts, self.row, self.weights)

    def _bins(self, values: Floats, trial: Integers) -> tuple[Integers, Floats]:
        """Return the bin at or below each value, and the share that goes to the next one."""
        if not self._part.finest:
            return values.astype(np.int64), np.zeros(len(values))
        steps = (values - self._centre[trial]) / self._width
        place = (_EVEN_BINS * np.arcsinh(steps / _EVEN_BINS) + _N_BINS // 2).clip(
            0, _N_BINS - 1.001
        )
        below = place.astype(np.int64)
        return below, place - below

    def chances(self, values: Floats, trial: Integers, given: Integers) -> Floats:
        """Return the distribution (row, bin) of an agent's runs."""
        known, n_bins = np.flatnonzero(~np.isnan(values)), len(self._blur)
        trial = trial[known]
        below, share = self._bins(values[known], trial)
        place = self._kind[self._cell[trial], given[known]] * n_bins + below
        size = self._kind.size * n_bins
        counts = np.bincount(place, 1 - share, size).astype(float)
        counts[1:] += np.bincount(place, share, size)[:-1]
        of_cell = counts.reshape(-1, N_CONDITIONS, n_bins).sum(axis=1) + 0.01 / n_bins
        borrowed = _BORROWED_RUNS * of_cell / of_cell.sum(axis=1, keepdims=True)
        counts = counts.reshape(-1, n_bins)[self._kinds] + borrowed[self._kinds // N_CONDITIONS]
        return np.asarray(counts / counts.sum(axis=1, keepdims=True) @ self._blur)


class BlurredLikelihood:
    """The likelihood of some trials at each point of the unit cube, with fixed random numbers.

    It is multinomial: ``counts`` has people's blurred counts in all the bins of all the parts.
    """

    def __init__(
        self, at: Callable[[Floats], Agent], n_free: int, observed: Observed, seed: int, n_runs: int
    ):
        self._at, self._n_trials = at, len(observed)
        self.n_runs = math.ceil(np.clip(n_runs * len(observed), *_SIMULATED_TRIALS) / len(observed))
        self._stimuli = repeated(observed.stimuli, self.n_runs)
        self._shown, self._seed = shown_columns(self._stimuli), seed
        self._replayed = Replay([seed, 1, 0]), Replay([seed, 1, 1])
        self._trial = np.tile(np.arange(len(observed)), self.n_runs)
        self._details = set(DETAILS)
        pilots = [
            self._outcomes(np.full(n_free, share), np.random.default_rng([seed, 3, number]))
            for number, share in enumerate(_PILOT_POINTS)
        ]
        pilot = {name: np.concatenate([run[name] for run in pilots]) for name in pilots[0]}
        people = observed.outcomes
        if not (pilot["n_actions"] > 0).any():
            people = parts.without_actions(people)
        self._people = {name: people[name][self._trial] for name in ("answer", "n_actions")}
        self._grids, given = {}, parts.conditions_of(people, people)
        for name, part in (PARTS | DETAILS).items():
            if not (np.isnan(people[name]).all() or np.isnan(pilot[name]).all()):
                cell = _strata(observed.cell, pilot[name].reshape(-1, len(observed)))
                self._grids[name] = _Grid(part, people[name], cell, given[name], self.n_runs)
        self._details &= self._grids.keys()
        counts = [grid.counts for grid in self._grids.values()]
        self.counts = np.concatenate([[], *(each.ravel() for each in counts)])
        self.totals = np.concatenate([[], *(x.sum(axis=1).repeat(x.shape[1]) for x in counts)])

    def _outcomes(self, point: Floats, rng: np.random.Generator) -> Columns:
        run = run_agent(self._at(point), self._stimuli, rng, self._shown)
        return parts.outcomes_of(run, self._details)

    def log_chances(self, point: Floats, stream: int = 0) -> Floats:
        """Return the agent's log probability of every bin. A stream sets the random numbers."""
        rng = self._replayed[stream].rewound() if stream < 2 else Replay([self._seed, 1, stream])
        runs = self._outcomes(point, rng)
        given = parts.conditions_of(runs, self._people)
        rows = [grid.chances(runs[x], self._trial, given[x]) for x, grid in self._grids.items()]
        return np.asarray(np.log(np.concatenate([each.ravel() for each in rows])))

    def by_trial(self, slopes: Floats) -> Floats:
        """Return each trial's share (trial, parameter) of ``counts @ slopes``."""
        scores, start = np.zeros((self._n_trials, slopes.shape[1])), 0
        for grid in self._grids.values():
            own = slopes[start : start + grid.counts.size].reshape(*grid.counts.shape, -1)
            for column in range(slopes.shape[1]):
                scores[grid.trial, column] += (grid.weights * own[grid.row, :, column]).sum(axis=1)
            start += grid.counts.size
        return scores

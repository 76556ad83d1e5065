"""Find the maximum of a likelihood in the unit cube, and how sharply it falls away from there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.fitting.blurred import BlurredLikelihood

RANGE_PRECISION = 12.0  # one over the variance of a uniform distribution on a parameter's range

_MAX_STEPS, _N_LAST_STEPS = 30, 7
_SMALL_GAIN = 0.2  # nats; a standard error away from the maximum, the likelihood is 0.5 lower
_FINE_STEP = 1e-6

_Tried = tuple[float, Floats, Floats]  # the height at a point, the point, and its log chances


class Maximum(NamedTuple):
    """Where a search ended."""

    point: Floats
    converged: bool
    information: Floats  # a rough one, which the search had at hand


class Curvature(NamedTuple):
    """What the data say of the parameters near a point."""

    point: Floats  # the maximum, which this closer look may have moved a little
    information: Floats  # (parameter, parameter)
    of_gradient: Floats  # its covariances: the information, and any noise in the slopes
    scores: Floats  # each unit's share of the gradient (unit, parameter)
    inflation: float = 1.0  # of the variances, by the chance in the simulations


@dataclass(frozen=True)
class Prior:
    """A normal distribution that draws the search toward ``mean``. By default there is none."""

    mean: Floats | float = 0.0
    precision: float = 0.0

    def __call__(self, point: Floats) -> float:
        """Return the log density, up to a constant."""
        return float(-0.5 * self.precision * np.square(point - self.mean).sum())


class Search(Protocol):
    """What fitting asks of a simulated or an exact likelihood."""

    def maximum(self, starts: Floats, prior: Prior) -> Maximum:
        """Climb from the best of some points (start, parameter)."""

    def curvature(self, point: Floats) -> Curvature:
        """Return the information at a maximum."""


def without_negatives(information: Floats) -> Floats:
    """Return the nearest information that is nowhere below 0, as noise or a bound can leave it."""
    sizes, directions = np.linalg.eigh(information)
    return np.asarray(directions * sizes.clip(0) @ directions.T)


def _around(point: Floats, parameter: int, step: float) -> tuple[Floats, Floats]:
    """Return the points a step below and above, both moved to lie inside the cube."""
    below, above = point.copy(), point.copy()
    below[parameter] = np.clip(point[parameter] - step, 0, 1 - 2 * step)
    above[parameter] = below[parameter] + 2 * step
    return below, above


class SimulatedSearch:
    """Fisher scoring. Simulated chances move in jumps, so slopes are taken over wide steps."""

    def __init__(self, likelihood: BlurredLikelihood, n_free: int) -> None:
        self._likelihood, self._steps = likelihood, np.full(n_free, 0.04)

    def _information(self, logs: Floats, first: Floats, second: Floats) -> Floats:
        expected = self._likelihood.totals * np.exp(logs)
        return np.asarray(first.T @ (expected[:, None] * second))

    def _surplus(self, logs: Floats) -> Floats:
        """Return people's counts less those that the agent leads one to expect."""
        return np.asarray(self._likelihood.counts - self._likelihood.totals * np.exp(logs))

    def _resize_steps(self, information: Floats, noise: float, widest: float) -> None:
        """Make each step some standard errors long, and long enough to be seen above ``noise``."""
        wanted = np.sqrt((6 + 2 * noise) / np.maximum(information.diagonal(), 1e-9))
        self._steps = np.clip(wanted, 0.002, widest)

    def _slopes(self, point: Floats, logs: Floats) -> Floats:
        steps = np.diag(np.where(point + self._steps < 1, self._steps, -self._steps))
        changes = [(self._likelihood.log_chances(point + x) - logs) / x.sum() for x in steps]
        return np.column_stack(changes)

    def maximum(self, starts: Floats, prior: Prior) -> Maximum:
        """Climb from the best of some points (start, parameter)."""
        likelihood = self._likelihood

        def tried(point: Floats) -> _Tried:
            logs = likelihood.log_chances(point := point.clip(0, 1))
            return float(likelihood.counts @ logs) + prior(point), point, logs

        height, point, logs = max(map(tried, starts), key=lambda each: each[0])
        redrawn = (likelihood.log_chances(point, stream=1) - logs)[:, None]
        noise = min(self._information(logs, redrawn, redrawn).item(), 100)
        for _ in range(_MAX_STEPS):
            slopes = self._slopes(point, logs)
            information = self._information(logs, slopes, slopes)
            self._resize_steps(information, noise, widest=0.12)
            gradient = self._surplus(logs) @ slopes - prior.precision * (point - prior.mean)
            step = _newton_step(point, gradient, information, prior.precision)
            best = _along(tried, point, step, height)
            gain = best[0] - height
            if gain > 0:
                height, point, logs = best
            if gain < _SMALL_GAIN:
                break
        if not prior.precision:
            point = self._settled(point, slopes, information)
        return Maximum(point, gain < _SMALL_GAIN, information)

    def curvature(self, point: Floats) -> Curvature:
        """Multiply the slopes of two independent simulations, so that their noise cancels."""
        likelihood = self._likelihood

        def slopes(stream: int) -> Floats:
            pairs = (_around(point, index, step) for index, step in enumerate(self._steps))
            ends = [[likelihood.log_chances(end, stream) for end in pair] for pair in pairs]
            return np.asarray(np.column_stack([b - a for a, b in ends]) / (2 * self._steps))

        logs = likelihood.log_chances(point)
        for _ in range(3):
            first, second = slopes(0), slopes(1)
            information = self._information(logs, first, second)
            noise = self._information(logs, first - second, first - second).diagonal() / 2
            is_noisy = (noise > information.diagonal()) & (self._steps < 0.3)
            if not is_noisy.any():
                break
            self._steps = np.where(is_noisy, np.minimum(3 * self._steps, 0.3), self._steps)
        information = without_negatives((information + information.T) / 2)
        both = (first + second) / 2
        of_gradient = self._information(logs, both, both)
        settled = self._settled(point, both, information)
        inflation = 1 + 1 / (likelihood.n_runs * (_N_LAST_STEPS - 2))
        return Curvature(settled, information, of_gradient, likelihood.by_trial(both), inflation)

    def _settled(self, start: Floats, slopes: Floats, information: Floats) -> Floats:
        """Move to where the gradient is 0, with new random numbers at each step (McFadden 1989).

        A climb stops short on a rough surface. It is also biased toward more noise, because the
        logarithm of a noisy chance is too low. The gradient is linear in the chances, so is not.
        """
        likelihood, path = self._likelihood, [start]
        for stream in range(2, 2 + _N_LAST_STEPS):
            gradient = self._surplus(likelihood.log_chances(path[-1], stream)) @ slopes
            path.append((path[-1] + 0.7 * _newton_step(path[-1], gradient, information)).clip(0, 1))
        end, before = np.mean(path[3:], axis=0), likelihood.log_chances(start, stream=1)
        for point in (
            end,
            (start + end) / 2,
        ):  # the slopes do not hold far from where they were taken
            if likelihood.counts @ (before - likelihood.log_chances(point, stream=1)) < 4 + len(
                start
            ):
                return np.asarray(point)
        return start


def _newton_step(
    point: Floats, gradient: Floats, information: Floats, precision: float = 0
) -> Floats:
    """Return the best step that stays in the cube, if the log likelihood were quadratic."""
    # The range's own precision keeps a parameter that says little from leaping about.
    root = np.linalg.cholesky(information + (RANGE_PRECISION + precision) * np.eye(len(point)))
    target, limits = np.linalg.solve(root, gradient), (-point, 1 - point)
    return np.asarray(scipy.optimize.lsq_linear(root.T, target, limits, "bvls").x)


def _along(tried: Callable[[Floats], _Tried], point: Floats, step: Floats, height: float) -> _Tried:
    """Double a step for as long as that gains much, or shorten it until it gains at all."""
    best, length = tried(point + step), 1.0
    while best[0] <= height and length > 0.2:
        best = tried(point + (length := length / 3) * step)
    last_gain = best[0] - height
    while 1 <= length < 64 and last_gain > 1:
        longer = tried(point + (length := 2 * length) * step)
        last_gain = longer[0] - best[0]
        best = longer if last_gain > 0 else best
    return best


class ExactSearch:
    """A quasi-Newton search, for a function that gives the log likelihood of each unit."""

    def __init__(self, of_units: Callable[[Floats], Floats]) -> None:
        self._of_units = of_units

    def _height(self, point: Floats) -> float:
        return float(self._of_units(point).sum())

    def _bends(self, point: Floats, step: float) -> Floats:
        """Return minus the second derivative along each parameter."""
        pairs = [_around(point, index, step) for index in range(len(point))]
        heights = [[self._height(x) for x in (a, (a + b) / 2, b)] for a, b in pairs]
        return np.asarray(np.array(heights) @ [-1, 2, -1] / step**2)

    def maximum(self, starts: Floats, prior: Prior) -> Maximum:
        """Climb from the best of some points (start, parameter)."""
        point = max(starts, key=lambda start: self._height(start) + prior(start))
        for _ in range(4):
            # The search is several times quicker in units of about a standard error.
            bends = np.abs(self._bends(point, 0.002))
            scale = np.sqrt(bends + RANGE_PRECISION)
            found = scipy.optimize.minimize(
                lambda x: -self._height(x / scale) - prior(x / scale),  # noqa: B023
                point * scale,
                method="L-BFGS-B",
                bounds=np.outer(scale, [0, 1]),
                options={
                    "eps": _FINE_STEP,
                    "gtol": 0.01,
                    "ftol": 1e-9,
                    "maxiter": 60,
                    "maxcor": 30,
                },
            )
            moved, point = np.abs(found.x - point * scale).max(), (found.x / scale).clip(0, 1)
            if np.abs(found.jac[(point > 0) & (point < 1)]).max(initial=0) < 0.05 or moved < 0.01:
                return Maximum(point, True, np.diag(bends))
        return Maximum(point, False, np.diag(bends))

    def _scores(self, point: Floats) -> Floats:
        pairs = [_around(point, index, 10 * _FINE_STEP) for index in range(len(point))]
        changes = [self._of_units(above) - self._of_units(below) for below, above in pairs]
        return np.column_stack(changes) / (20 * _FINE_STEP)

    def curvature(self, point: Floats) -> Curvature:
        """Return the observed information, by differences."""
        scores, step = self._scores(point), 1e-3
        pairs = [_around(point, index, step) for index in range(len(point))]
        rows = [(self._scores(a) - self._scores(b)).sum(axis=0) / (2 * step) for a, b in pairs]
        information = without_negatives((np.array(rows) + np.array(rows).T) / 2)
        return Curvature(point, information, information, scores)

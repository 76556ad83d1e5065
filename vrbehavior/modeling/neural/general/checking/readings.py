"""Draw the networks' likeliest chains over a figure, and find the one that explains it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.neural.general.checking import drawing
from vrbehavior.modeling.neural.general.checking.edges import Edges
from vrbehavior.modeling.neural.general.checking.view import View, through_corners
from vrbehavior.modeling.neural.general.networks import belief as beliefs
from vrbehavior.modeling.neural.general.networks.model import Seen
from vrbehavior.stimuli import chains, shapes

# Lengths of line, in cube edges.
_MOST_LEFT_OUT = 0.5
_PLAIN_GAIN = 0.5  # from one cube more or fewer
_CHANCE_GAIN = 0.05  # of the whole misfit: so much more, since any cube explains some clutter
_USUAL_MISFIT, _SHARPNESS = 1.5, 8

_MOST_READINGS = 6
_CLOSE_SECOND = 0.15  # of the chance of a reading that passes: less likely ones are not drawn
_STEPS = np.array(list(shapes.STEP.values()))


@dataclass(frozen=True)
class Reading:
    """One chain, under the camera that fits it best to a figure's ``edges``."""

    place: int  # in the belief
    chance: float  # that the networks gave it, from one of its two ends
    view: View
    edges: Edges

    @cached_property
    def cells(self) -> Integers:
        """Each cube's place on the grid."""
        return shapes.cells(beliefs.spelling_at(self.place))

    @cached_property
    def misfit(self) -> drawing.Misfit:
        """How its drawing differs from the figure."""
        whole = np.ones((1, len(self.cells)), bool)
        return drawing.misfits(self.cells, whole, self.view, self.edges)

    @property
    def log_likelihood(self) -> float:
        """Of the edges, but for a constant. Where all chains fit badly, differences count less."""
        return -_SHARPNESS * math.log(_USUAL_MISFIT + self.misfit.total[0])

    @cached_property
    def _gains(self) -> Floats:
        """How much better it fits without each of its cubes, and then with each cube beside it."""
        around = np.vstack([self.cells, (self.cells[:, None] + _STEPS).reshape(-1, 3)])
        cells = np.array(list(dict.fromkeys(map(tuple, around.tolist()))))
        solids = (np.arange(len(cells)) < len(self.cells)) ^ np.eye(len(cells), dtype=bool)
        return self.misfit.total - drawing.misfits(cells, solids, self.view, self.edges).total

    @property
    def fault(self) -> str | None:
        """Why the drawing does not explain the figure, or None if it does."""
        if self.misfit.left_out[0] > _MOST_LEFT_OUT:
            return "leaves out a part of the figure"
        n_cubes, enough = len(self.cells), _PLAIN_GAIN + _CHANCE_GAIN * self.misfit.total[0]
        fewer, more = self._gains[[0, n_cubes - 1]].max(), self._gains[n_cubes:].max()
        if max(fewer, more) > enough:
            return f"would fit better with one cube {'fewer' if fewer > more else 'more'}"
        return None

    @property
    def doubt(self) -> float:
        """Evidence, in nats, that the figure is another solid which only looks like this chain.

        Such solids pass the check in some views. The networks then hesitate, the outline is a
        little off, or the chain has an end arm that cannot be seen.
        """
        first, *_, last = chains.arms(beliefs.spelling_at(self.place))[1]
        is_hidden = self._gains[: len(self.cells)] > -_PLAIN_GAIN
        hides_an_arm = is_hidden[:first].all() or is_hidden[-last:].all()
        outside = float(self.misfit.uncovered[0] + self.misfit.on_ground[0])
        return -math.log(2 * self.chance) + min(5 * outside, 1.5) + 2.25 * bool(hides_an_arm)


def _first_view(shape: str, seen: Seen) -> View:
    """The camera that is implied by those traces of the networks that agree with a chain."""
    (ways, steps), cells = chains.arms(shape), shapes.cells(shape)
    corners = cells[np.cumsum([0, *steps])]
    places = np.vstack([seen.corners, seen.corners[:, ::-1]]) * (1, -1)  # from both ends
    arms, lattice = np.vstack([seen.arms, -seen.arms[:, ::-1]]), seen.belief.lattice
    layouts = np.vstack([[corners @ lattice[:2].T], places])
    layouts -= layouts.mean(axis=1, keepdims=True)
    layouts /= np.linalg.norm(layouts, axis=(1, 2), keepdims=True) + 1e-9
    apart = ((layouts[1:] - layouts[0]) ** 2).sum(axis=(1, 2)) / 0.02
    apart += ((arms - ways @ lattice.T) ** 2).sum(axis=(1, 2)) / 0.3
    weights = softmax(np.log(np.tile(seen.trust, 2) + 1e-9) - apart)
    pose = beliefs.nearest_rotation(np.tensordot(weights, arms, 1).T @ ways + 0.5 * lattice)
    return through_corners(pose, cells.mean(axis=0), corners, np.tensordot(weights, places, 1))


def _likeliest(belief: beliefs.Belief) -> Iterator[int]:
    """Places in a belief, from the likeliest on. A figure has one from each end, and comes once."""
    chances, done = belief.chances.ravel(), set()
    places = np.argpartition(-chances, 2 * _MOST_READINGS)[: 2 * _MOST_READINGS]
    for place in places[np.argsort(-chances[places], kind="stable")].tolist():
        if place not in done:
            done.add(beliefs.backwards_place(place))
            yield place


def readings_of(seen: Seen, edges: Edges) -> list[Reading]:
    """Draw chains until one explains the figure and has no close second. The best comes first."""
    readings: list[Reading] = []
    for place in _likeliest(seen.belief):
        chance = max(float(seen.belief.chances.flat[place]), 1e-20)
        if readings and chance < _CLOSE_SECOND * readings[0].chance and not readings[0].fault:
            break
        shape = beliefs.spelling_at(place)
        view = drawing.fitted(shapes.cells(shape), _first_view(shape, seen), edges)
        readings.append(Reading(place, chance, view, edges))
        readings.sort(key=lambda one: -one.log_likelihood - math.log(one.chance))
    return readings

"""One figure as the general agent reads it, once the reading is checked against the picture."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.neural.general.checking import drawing
from vrbehavior.modeling.neural.general.checking.edges import edges_of
from vrbehavior.modeling.neural.general.checking.readings import Reading, readings_of
from vrbehavior.modeling.neural.general.checking.view import View
from vrbehavior.modeling.neural.general.networks import retina
from vrbehavior.modeling.neural.general.networks.belief import Belief, backwards_place, spelling_at
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.general.outlining import outlined
from vrbehavior.modeling.neural.layers import on_one_thread
from vrbehavior.stimuli import chains, shapes
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.segmentation import Figure

_KEPT_CHANCES = 512  # of 63,384, so that thousands of sightings fit in memory
_UNDRAWN = 0.3  # the likelihood of a chain that was not drawn, over that of the best one
_REFUTED = 0.01  # the least of one that was drawn, since its camera may have been fitted badly


@dataclass(frozen=True)
class Sighting:
    """One figure as the agent saw it. If it cannot be read, ``reason`` follows "the figure"."""

    reason: str | None
    views: Mapping[str, View] = field(default_factory=dict)  # of each chain drawn, the best first
    square_px: tuple[int, int, int] = (0, 0, 0)  # left, top and side of the views, in the picture
    places: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    chances: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    doubt: float = 0.0  # see ``Reading.doubt``

    @property
    def best_shape(self) -> str:
        """The spelling of the chain that explains it best."""
        return next(iter(self.views))

    def belief(self) -> Belief:
        """The probability of each spelling, given the networks and the check."""
        prior = chains.catalogue().prior.astype(np.float32) / len(chains.STANCES)
        chances = np.tile(prior * max(1 - self.chances.sum(), 1e-6), (len(chains.STANCES), 1))
        chances.flat[self.places] += self.chances
        return Belief(chances, self.views[self.best_shape].pose)

    def scene(self, shape: str) -> Scene:
        """A spelling of the figure, under its own camera if it was drawn, or else the best one."""
        best = self.views[self.best_shape]
        view = self.views.get(shape) or self.views.get(shapes.backwards(shape)) or best
        return Scene(shape, view.pose, np.array([0, 0, -view.distance]))

    def lines_px(self) -> Floats:
        """The drawing of the best chain over the picture, as (line, end, xy)."""
        if not self.views:
            return np.zeros((0, 2, 2))
        view, (left, top, side_px) = self.views[self.best_shape], self.square_px
        ends = (
            drawing.visible_strokes(shapes.cells(self.best_shape), view).ends(view).swapaxes(0, 1)
        )
        return np.asarray((ends * (1, -1) + 1) / 2 * side_px + (left, top))


def _reweighed(belief: Belief, readings: list[Reading]) -> NDArray[np.float32]:
    chances = belief.chances.ravel().astype(float) * _UNDRAWN
    for one in readings:
        ratio = max(np.exp(one.log_likelihood - readings[0].log_likelihood), _REFUTED)
        chances[[one.place, backwards_place(one.place)]] = one.chance * ratio
    return np.asarray(chances / chances.sum(), np.float32)


@on_one_thread()
def sighting_of(networks: GeneralNetworks, figure: Figure) -> Sighting:
    """See one figure. This is the slow part, so keep the result where a figure recurs."""
    figure = outlined(figure)
    square, (left, top, side_px) = retina.squared(figure.picture, figure.ground)
    seen = networks.see(retina.resized(square), figure.ground)
    if not seen.is_familiar:
        return Sighting("does not look like a chain of cubes")
    readings = readings_of(seen, edges_of(square, figure.ground))
    views = {spelling_at(one.place): one.view for one in readings}
    square_px = (figure.left + left, figure.top + top, side_px)
    if fault := readings[0].fault:
        reason = (
            "could not be read as a chain of 7 to 11 cubes with four arms, because the nearest "
            f"such chain {fault}"
        )
        return Sighting(reason, views, square_px)
    chances = _reweighed(seen.belief, readings)
    places = np.argpartition(-chances, _KEPT_CHANCES)[:_KEPT_CHANCES].astype(np.int32)
    return Sighting(None, views, square_px, places, chances[places], readings[0].doubt)

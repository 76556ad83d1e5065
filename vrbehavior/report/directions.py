"""An effect in a plain sentence, which gives its direction only if it is significant."""

import itertools
import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from vrbehavior._utils.arrays import Floats
from vrbehavior.stats.display.formatting import effect_in_words, quantity
from vrbehavior.stats.grouping.levels import cell_name, level_in_words

_TIMES = r"visit|session|block|phase|time(_?point)?|day|week|wave"
_BEFORE = r"pre(test|training|[\W_\d].*)?|before|baseline"
_OF_TRIALS = ("is_match", "correct", "response_match")


@dataclass(frozen=True)
class Axis:
    """A factor of an effect. A number, such as the age, has no levels."""

    name: str
    labels: tuple[str, ...] = ()  # such as "post", or "mirror trials"
    places: tuple[str, ...] = ()  # such as "at post", or "on mirror trials"
    is_time: bool = False
    is_between: bool = False

    @classmethod
    def of(cls, name: str, levels: list[Any], *, is_between: bool = False) -> Self:
        """Return the axis of a factor with these levels."""
        labels, preposition = [level_in_words(name, level) for level in levels], "at"
        is_time = not is_between and bool(
            re.fullmatch(_TIMES, name, re.I) or re.fullmatch(_BEFORE, labels[0], re.I)
        )
        if name in _OF_TRIALS:
            labels, preposition = [f"{label} trials" for label in labels], "on"
        elif name.lower() == "group":
            labels = [own if "group" in own.lower() else f"the {own} group" for own in labels]
            preposition = "in"
        elif not is_time and name != "disparity_deg":
            labels, preposition = [cell_name({name: level}) for level in levels], "for"
        places = tuple(f"{preposition} {label}" for label in labels)
        return cls(name, tuple(labels), places, is_time, is_between)

    @property
    def words(self) -> str:
        """What the factor is called."""
        return effect_in_words(self.name)

    @property
    def span(self) -> str:
        """Such as "from pre to post", or "with disparity"."""
        return (
            f"from {self.labels[0]} to {self.labels[-1]}" if self.labels else f"with {self.words}"
        )

    def only(self, pair: tuple[int, int]) -> Self:
        """Return the axis with two of its levels."""
        labels, places = (tuple(own[n] for n in pair if own) for own in (self.labels, self.places))
        return replace(self, labels=labels, places=places)


@dataclass(frozen=True)
class Effect:
    """The estimated ``values`` of a ``measure`` at the levels of each axis, up to a constant.

    Along a number there are two values, one unit apart. Without a ``unit``, no size is stated.
    """

    measure: str  # such as "the response time"
    unit: str | None
    axes: tuple[Axis, ...]
    values: Floats

    def in_reading_order(self) -> Self:
        """Put first the axes along which a measure is said to change, and the groups last."""

        def rank(place: int) -> tuple[bool, ...]:
            axis = self.axes[place]
            return (
                axis.name != "disparity_deg",
                bool(axis.labels),
                axis.is_between,
                not axis.is_time,
            )

        order = sorted(range(len(self.axes)), key=rank)
        axes = tuple(self.axes[place] for place in order)
        # Mirror trials are compared with match trials, and errors with correct answers.
        flipped = tuple(place for place, axis in enumerate(axes) if axis.name in _OF_TRIALS)
        axes = tuple(axis.only((1, 0)) if axis.name in _OF_TRIALS else axis for axis in axes)
        return replace(self, axes=axes, values=np.flip(self.values.transpose(order), flipped))

    def where_largest(self) -> Self:
        """Return the two levels of each axis between which the effect is largest."""
        pairs = [list(itertools.combinations(range(n), 2)) for n in self.values.shape]
        sizes = self.values
        for place, own in enumerate(pairs):
            first, second = np.transpose(own)
            sizes = np.asarray(sizes.take(second, place) - sizes.take(first, place))
        largest = np.unravel_index(np.abs(sizes).argmax(), sizes.shape)
        chosen = [own[n] for own, n in zip(pairs, largest, strict=True)]
        axes = tuple(axis.only(pair) for axis, pair in zip(self.axes, chosen, strict=True))
        return replace(self, axes=axes, values=self.values[np.ix_(*chosen)])

    def of_the_change(self, *, is_directed: bool) -> Self:
        """Return the other axes' effect on the change along the first, which has two levels."""
        axis, change = self.axes[0], np.asarray(self.values[1] - self.values[0])
        if not axis.labels and (axis.name, self.measure) == ("disparity_deg", "the response time"):
            return type(self)("the rotation slope", "ms/°", self.axes[1:], 1000 * change)
        sign = -1 if change.mean() < 0 else 1
        noun = ("fall" if sign < 0 else "rise") if is_directed else "change"
        unit = self.unit if axis.labels else None
        return type(self)(
            f"the {noun} in {self.measure} {axis.span}", unit, self.axes[1:], sign * change
        )

    @property
    def size(self) -> str:
        """Such as "by 0.42 s", for an effect with two levels on each axis."""
        if self.axes[0].labels and len(self.axes) == 1:
            size = abs(float(np.diff(self.values)[0]))
            return "" if self.unit is None else f"by {_amount(size, self.unit)}"
        change = self.of_the_change(is_directed=False)
        if change.axes:
            return change.size
        return (
            "" if change.unit is None else f"by {_amount(abs(float(change.values)), change.unit)}"
        )


def _amount(size: float, unit: str) -> str:
    return quantity(size, unit, size).replace("%", " percentage points")


def _verb(change: float) -> str:
    return "rose" if change > 0 else "fell"


def _of_one_axis(effect: Effect, aside: str) -> str:
    (axis,), change = effect.axes, effect.values[1] - effect.values[0]
    if not axis.labels or axis.is_time or axis.name == "disparity_deg":
        return f"{effect.measure} {_verb(change)} {axis.span}{aside}"
    comparison = "higher" if change > 0 else "lower"
    return f"{effect.measure} was {comparison} {axis.places[1]} than {axis.places[0]}{aside}"


def _of_two_axes(effect: Effect, aside: str) -> str:
    (inner, outer), changes = effect.axes, effect.values[1] - effect.values[0]
    more = int(np.abs(changes).argmax())
    changes[np.abs(changes) < 1e-9 * abs(changes[more])] = 0  # a rounding error has no direction
    verb, where = _verb(changes[more]), f"{outer.places[more]} than {outer.places[1 - more]}{aside}"
    if changes.prod() <= 0 and not aside:  # untested, so it only describes the means
        measure = re.sub("^the (mean )?", "the mean ", effect.measure)
        where = f"{outer.places[more]} but not {outer.places[1 - more]}"
        return f"{inner.span}, {measure} {verb} {where}"
    if changes.prod() <= 0:
        where += f", where its mean did not {'rise' if changes[more] > 0 else 'fall'}"
    if inner.labels:
        return f"{inner.span}, {effect.measure} {verb} more {where}"
    return f"{effect.measure} {verb} more steeply {inner.span} {where}"


def _direction(effect: Effect, aside: str = "") -> str:
    """Word an effect with two levels on each axis. The ``aside`` follows the comparison."""
    while len(effect.axes) > 2 or (len(effect.axes) == 2 and not effect.axes[1].labels):
        effect = effect.of_the_change(is_directed=True)
    return (_of_one_axis if len(effect.axes) == 1 else _of_two_axes)(effect, aside)


def _subject(effect: Effect) -> str:
    """Name an effect, and say nothing of its direction."""
    axes = effect.axes
    if max(effect.values.shape) == 2 and len(axes) == 1 and axes[0].labels:
        return f"the difference in {effect.measure} between {' and '.join(axes[0].labels)}"
    if effect.values.shape == (2, 2) and axes[1].labels:
        between = " and ".join(axes[1].labels)
        return f"the difference between {between} in how {effect.measure} changed {axes[0].span}"
    names = " \N{MULTIPLICATION SIGN} ".join(axis.words for axis in reversed(axes))
    kind = f"effect of {names}" if len(axes) == 1 else f"{names} interaction"
    return f"the {kind} on {effect.measure}"


def sentence(effect: Effect, *, is_significant: bool, evidence: str) -> str:
    """Return what the test of an effect found, with its ``evidence``, such as "p = .006".

    A test of many levels does not say which of them differ, so the sentence then only describes
    where the means differ most.
    """
    effect = effect.in_reading_order()
    if not is_significant:
        return f"{_subject(effect)} was not significant ({evidence})"
    if max(effect.values.shape) == 2:
        return _direction(effect, f" ({', '.join(filter(None, [effect.size, evidence]))})")
    first, *others = effect.axes
    if others:
        largest = _direction(effect.where_largest())
        return f"{_subject(effect)} was significant ({evidence}). Above all, {largest}"
    steps = np.diff(effect.values)
    if (first.is_time or first.name == "disparity_deg") and (
        (steps > 0).all() or (steps < 0).all()
    ):
        course = f"{_verb(steps[0])} at each step {first.span}"
    else:
        highest, lowest = (first.places[pick(effect.values)] for pick in (np.argmax, np.argmin))
        course = f"was highest {highest} and lowest {lowest}"
    return f"{effect.measure} depended on {first.words} ({evidence}): its mean {course}"

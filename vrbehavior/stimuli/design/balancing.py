"""Counterbalance the participants, deal shapes to conditions, and order each list's trials."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior.errors import counted, refuse
from vrbehavior.stimuli import chains, shapes

LONGEST_RUN = 4  # of equal answers

_ATTEMPTS = 500


def object_of(shape: str) -> str:
    """Return the spelling that a chain has in every pose, and read from either end."""
    return min(chains.standard(shape), chains.standard(shapes.backwards(shape)))


def orders_of(setups: Sequence[str]) -> list[list[str]]:
    """Return every order of up to three setups, as one Latin square after another."""
    ways = [list(setups), list(reversed(setups))] if len(setups) > 2 else [list(setups)]
    return [way[first:] + way[:first] for way in ways for first in range(len(way))]


def cell_of(position: int, n_groups: int, n_orders: int) -> tuple[int, int, int]:
    """Return the group, the order of setups and the side of "same" for a participant, from 0.

    Each round of ``2 * n_groups * n_orders`` participants has every combination once. Within a
    round the sides take turns too, so that a study that stops early is nearly balanced.
    """
    in_group, group = divmod(position, n_groups)
    in_order, order = divmod(in_group, n_orders)
    return group, order, (group + order + in_order) % 2


def block_conditions(
    n_trials: int, disparities_deg: Sequence[float], axes: Sequence[str]
) -> pd.DataFrame:
    """Return one block's conditions, match and mirror in turn, or refuse if none is balanced."""
    cells = list(itertools.product(axes, disparities_deg))
    has_direction = [0 < disparity_deg < 180 and axis != "any" for axis, disparity_deg in cells]
    factors = {"disparities": len(disparities_deg), "axes": len(axes), "answers": 2}
    factors["directions"] = 1 + any(has_direction)
    unit = 2 * len(cells) * factors["directions"]
    if n_trials % unit:
        over = " x ".join(f"{n} {name}" for name, n in factors.items() if n > 1)
        nearest = filter(None, [n_trials // unit * unit, (n_trials // unit + 1) * unit])
        sizes = " or ".join(map(str, nearest))
        remedy = f"Make the number of trials in a block (--trials) a multiple of {unit}: {sizes}"
        raise refuse(
            f"a block of {counted(n_trials, 'trial')} cannot be balanced over {over}", remedy
        )
    rows = [
        (axis, disparity_deg, (-1) ** repeat if is_directed else None, is_match)
        for repeat in range(n_trials // (2 * len(cells)))
        for (axis, disparity_deg), is_directed in zip(cells, has_direction, strict=True)
        for is_match in (True, False)
    ]
    conditions = pd.DataFrame(rows, columns=["axis", "disparity_deg", "direction", "is_match"])
    return conditions.astype({"direction": "Int64"})


def with_one_more_pair(conditions: pd.DataFrame, number: int) -> pd.DataFrame:
    """Add a match and a mirror trial to a block. The disparities take turns with ``number``."""
    pair = number % (len(conditions) // 2)
    return pd.concat([conditions, conditions[2 * pair : 2 * pair + 2]], ignore_index=True)


@dataclass(frozen=True)
class ListMaker:
    """Makes one participant's list from a block's ``conditions``, with their own random numbers."""

    conditions: pd.DataFrame
    spellings: Sequence[str]
    family: Integers  # for each spelling, a number shared by an object's poses and mirror images
    rng: np.random.Generator
    before: list[tuple[int, bool]] = field(default_factory=list)  # each family and answer so far

    def _deal(self, rows: Integers, uses: Integers) -> Integers:
        """Give each trial the shape that is least used: in all, with its answer, at its disparity.

        ``uses`` (shape, answer, disparity) counts the earlier trials, and is brought up to date.
        """
        answers = self.conditions["is_match"].to_numpy(int)[rows]
        levels = pd.factorize(self.conditions["disparity_deg"])[0][rows]
        dealt = np.empty(len(rows), np.int64)
        for trial, (answer, level) in enumerate(zip(answers, levels, strict=True)):
            counts = uses[:, :, level].sum(1), uses[:, answer].sum(1), uses.sum((1, 2))
            dealt[trial] = np.lexsort((self.rng.random(len(uses)), *counts))[0]
            uses[dealt[trial], answer, level] += 1
        return dealt

    def _order(self, family: Integers, answer: Flags) -> list[int] | None:
        """Draw an order of trials that can follow those ``before``, or None at a dead end."""
        left, order, recent = np.ones(len(family), bool), [], self.before[-LONGEST_RUN:]
        for n_left in range(len(family), 0, -1):
            allowed = left & (family != recent[-1][0]) if recent else left.copy()
            counts = np.bincount(family[left])
            if 2 * counts.max() > n_left:  # this object must take every other place left
                allowed &= family == counts.argmax()
            if [was_match for _, was_match in recent] in ([a] * LONGEST_RUN for a in (True, False)):
                allowed &= answer != recent[-1][1]
            if not len(choices := np.flatnonzero(allowed)):
                return None
            order.append(trial := int(choices[self.rng.integers(len(choices))]))
            left[trial] = False
            recent = [*recent, (family[trial], answer[trial])][-LONGEST_RUN:]
        return order

    def _in_pairs(self, n_trials: int) -> Integers:
        """Return rows of the conditions, in random pairs of match and mirror."""
        n_pairs = len(self.conditions) // 2
        n_cells = len(self.conditions[["axis", "disparity_deg"]].drop_duplicates())
        # Every cell comes once before any comes again, so that a short practice has them all.
        whole, rest = np.split(np.arange(n_pairs), [n_pairs - n_pairs % n_cells])
        rounds = self.rng.permuted(whole.reshape(-1, n_cells), axis=1)
        pairs = np.append(self.rng.permutation(rounds), rest)
        return np.resize(2 * pairs.reshape(-1, 1) + (0, 1), n_trials)

    def trials(self, n_blocks: int, n_practice: int) -> pd.DataFrame:
        """Return the next setup's trials. Practice is block 0, and does not affect the balance."""
        is_match = self.conditions["is_match"].to_numpy()
        uses = np.zeros((len(self.spellings), 2, self.conditions["disparity_deg"].nunique()), int)
        blocks, is_possible = [], 2 * np.bincount(self.family).max() <= len(self.family)
        for block in range(0 if n_practice else 1, n_blocks + 1):
            for _ in range(_ATTEMPTS if is_possible else 0):
                rows = self._in_pairs(len(is_match) if block else n_practice)
                dealt = self._deal(rows, uses_after := uses.copy())
                if order := self._order(self.family[dealt], is_match[rows]):
                    break
            else:
                raise refuse(
                    "the shapes cannot be balanced: no order shows each equally often without "
                    "showing an object, or its mirror image, on two trials in a row",
                    "Give more shapes (--shapes), and choose ones that are not rotations or "
                    "mirror images of each other",
                )
            rows, dealt, uses = rows[order], dealt[order], uses_after if block else uses
            self.before.extend(zip(self.family[dealt], is_match[rows], strict=True))
            shown = np.asarray(self.spellings)[dealt]
            blocks.append(self.conditions.take(rows).assign(block=block, shape=shown))
        return pd.concat(blocks, ignore_index=True)

"""The tables that follow from a comparison's counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.comparison.models import PEOPLE
from vrbehavior.comparison.tallies import MEANS, Design, Tallies, mean_key
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import counted, quoted, refuse
from vrbehavior.modeling import histograms
from vrbehavior.stats import intervals
from vrbehavior.stats.tables import excluded_text


@dataclass(frozen=True)
class Entry:
    """One model's tallies and parameters, for each split."""

    tallies: Tallies
    parameters: pd.DataFrame
    sources: dict[str, str]


def _mean_of_known(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    count = (~np.isnan(values)).sum(axis)
    return np.asarray(np.nansum(values, axis) / np.where(count > 0, count, np.nan))


def _pooled(counts: Floats, members: Flags) -> Floats:
    """Counts (split, disparity, bin) of the participants who are ``members`` in each split."""
    return np.asarray(np.einsum("...p,...pdb->...db", members.astype(float), counts))


def _jackknife_se(left_out: Floats) -> float:
    return float(np.sqrt((len(left_out) - 1) * np.var(left_out)))


class Comparison:
    """The result of ``vrbehavior.compare``."""

    def __init__(
        self,
        humans: Behavior,
        design: Design,
        held_out: Flags,
        people: Tallies,
        entries: Mapping[str, Entry],
        settings: Mapping[str, Any],
    ) -> None:
        self._humans, self._design, self._held_out = humans, design, held_out
        self._people, self._entries, self._settings = people, dict(entries), dict(settings)

    def _cells(self, model: str, measure: str, without: int | None = None) -> Floats:
        """The distance at each disparity, over the splits in which both halves have trials."""
        stays = np.arange(self._held_out.shape[1]) != without
        held, other = (
            _pooled(self._people[measure], half & stays)
            for half in (self._held_out, ~self._held_out)
        )
        rival = other
        if model != PEOPLE:
            rival = _pooled(self._entries[model].tallies[measure], self._held_out & stays)
        distances = np.where(other.any(axis=-1), histograms.distance(held, rival), np.nan)
        return _mean_of_known(distances, 0)

    def _overall(self, model: str) -> Floats:
        """The mean distance above 0°: with everyone, and then without each participant in turn."""
        above_zero = self._design.task.disparities_deg > 0
        cells = [
            [
                self._cells(model, measure, without)[above_zero]
                for measure in self._settings["measures"]
            ]
            for without in (None, *range(self._held_out.shape[1]))
        ]
        return _mean_of_known(np.array(cells), (1, 2))

    def _ceiling(self) -> Floats:
        """NaN where people are all alike, since nothing can be measured against that."""
        ceiling = self._overall(PEOPLE)
        return np.where(ceiling > 1e-6, ceiling, np.nan)

    def _context(self) -> dict[str, Any]:
        contents = contents_of(self._humans)
        return {
            "n_participants": len(self._design.participants),
            "filter": self._design.task.label + " (simulated)" * contents.is_simulated,
            "excluded": excluded_text(contents.exclusions),
        }

    def _all_held_out(self, model: str, key: str) -> Floats:
        """Counts (disparity, bin) of all people, or of a model over every held-out trial."""
        if model == PEOPLE:
            return np.asarray(self._people[key].sum(axis=0))
        return np.asarray(_pooled(self._entries[model].tallies[key], self._held_out).sum(axis=0))

    def _share(self, model: str, name: str) -> float:
        total, count = self._all_held_out(model, mean_key(name)).sum(axis=0)
        return float(total / count) if count else np.nan

    def summary(self) -> pd.DataFrame:
        """A row for each model, nearest first. ``ratio`` is its ``distance`` over the ``ceiling``.

        Both are means over the measures and the disparities above 0°. The ratio's 95% interval
        comes from leaving out each participant in turn. ``accuracy`` is over all trials, and
        ``shorter_way`` is the share of first actions that go the shorter way round.
        """
        ceiling, rows = self._ceiling(), []
        for model in self._entries:
            distance = self._overall(model)
            logs = np.log(np.maximum(distance, 1e-12) / ceiling)
            limits = intervals.t_interval(logs[0], _jackknife_se(logs[1:]), len(logs) - 2)
            rows.append(
                {"model": model, "ratio": distance[0] / ceiling[0]}
                | {name: np.exp(limits[name]) for name in ("ci_low", "ci_high")}
                | {"distance": distance[0], "ceiling": np.nan_to_num(ceiling[0])}
                | {"accuracy": self._share(model, "correct")}
                | {"shorter_way": self._share(model, "shorter_way")}
                | self._context()
            )
        return pd.DataFrame(rows).sort_values("distance", kind="stable", ignore_index=True)

    def distances(self) -> pd.DataFrame:
        """The ``distance`` and the ``ceiling`` for each model, measure and disparity."""
        parts = [
            pd.DataFrame(
                {
                    "model": model,
                    "measure": measure,
                    "disparity_deg": self._design.task.disparities_deg,
                    "distance": self._cells(model, measure),
                    "ceiling": self._cells(PEOPLE, measure),
                }
            )
            for model in self._entries
            for measure in self._settings["measures"]
        ]
        table = pd.concat(parts, ignore_index=True)
        ratio = table["distance"] / table["ceiling"].where(table["ceiling"] > 1e-6)
        return table.assign(ratio=ratio, **self._context())

    def difference(self, first: str, second: str) -> pd.DataFrame:
        """The first model's ratio minus the second's, with a 95% interval, and which is ``nearer``.

        ``nearer`` is missing where the interval holds 0.
        """
        for model in (first, second):
            if model not in self._entries:
                raise refuse(
                    f"{quoted(model)} was not compared", f"Choose {', '.join(self._entries)}"
                )
        apart = (self._overall(first) - self._overall(second)) / self._ceiling()
        row = intervals.t_interval(apart[0], _jackknife_se(apart[1:]), len(apart) - 2)
        nearer = first if row["ci_high"] < 0 else second if row["ci_low"] > 0 else None
        return pd.DataFrame(
            [{"first": first, "second": second, **row, "nearer": nearer} | self._context()]
        )

    def means(self) -> pd.DataFrame:
        """People's and each model's means over trials, by disparity.

        ``accuracy`` is over all trials, and the others over the subset that was scored.
        """
        parts = []
        for model in (PEOPLE, *self._entries):
            columns = {"model": model, "disparity_deg": self._design.task.disparities_deg}
            for name in ("correct", *MEANS):
                total, count = self._all_held_out(model, mean_key(name)).T
                columns[name] = total / np.where(count > 0, count, np.nan)
            parts.append(pd.DataFrame(columns).rename(columns={"correct": "accuracy"}))
        return pd.concat(parts, ignore_index=True).assign(**self._context())

    def parameters(self) -> pd.DataFrame:
        """The ``value`` of each model's every ``parameter``, as fitted in each ``split``."""
        rows = [
            (model, split, name, value)
            for model, entry in self._entries.items()
            for split, fit in enumerate(entry.parameters.to_dict("records"), 1)
            for name, value in fit.items()
        ]
        return pd.DataFrame(rows, columns=["model", "split", "parameter", "value"])

    def splits(self) -> pd.DataFrame:
        """Whether each ``participant`` was ``held_out`` in each ``split``."""
        places = [range(1, len(self._held_out) + 1), self._design.participants]
        index = pd.MultiIndex.from_product(places, names=["split", "participant"])
        return pd.DataFrame({"held_out": self._held_out.ravel()}, index).reset_index()

    def _half_shares(self, measure: str) -> Floats:
        """The histograms (half, disparity, bin) of every half of the participants."""
        halves = np.concatenate([self._held_out, ~self._held_out])
        return histograms.shares(_pooled(self._people[measure], halves))

    def __repr__(self) -> str:
        people = (
            "simulated participant" if contents_of(self._humans).is_simulated else "participant"
        )
        size = counted(len(self._design.participants), people)
        return f"Comparison({size}, {counted(len(self._entries), 'model')})"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.summary().to_html(index=False, float_format='{:.3f}'.format)}"

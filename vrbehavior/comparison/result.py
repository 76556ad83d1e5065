"""The tables that follow from a comparison's counts."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.comparison.tallies import MEANS, PEOPLE, Results, jackknife_se, known_mean, mean_key
from vrbehavior.data.record import contents_of
from vrbehavior.errors import counted, quoted, refuse
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.samples.tables import excluded_text


class Comparison:
    """The result of ``vrbehavior.compare``."""

    def __init__(self, results: Results) -> None:
        self._results, self._design = results, results.design

    def _overall(self, model: str) -> Floats:
        """Return the mean distance above 0°: of everyone, then without each participant in turn."""
        results, above_zero = self._results, self._design.task.disparities_deg > 0
        cells = [
            [results.distances(model, name, without) for name in results.settings["measures"]]
            for without in (None, *range(len(self._design.participants)))
        ]
        return known_mean(np.array(cells)[..., above_zero], (1, 2))

    def _ceiling(self) -> Floats:
        """Return people's ``_overall`` distance, or NaN where they are all alike."""
        ceiling = self._overall(PEOPLE)
        return np.where(ceiling > 1e-6, ceiling, np.nan)

    def _context(self) -> dict[str, Any]:
        contents = contents_of(self._results.humans)
        return {
            "n_participants": len(self._design.participants),
            "filter": self._design.task.label + " (simulated)" * contents.is_simulated,
            "excluded": excluded_text(contents.exclusions),
        }

    def _share(self, model: str, name: str) -> float:
        total, count = self._results.totals(model, mean_key(name)).sum(axis=0)
        return float(total / count) if count else np.nan

    def summary(self) -> pd.DataFrame:
        """Return a row for each model, nearest first. ``ratio`` is ``distance`` over ``ceiling``.

        Both are means over the measures and the disparities above 0°. The ratio's 95% interval
        comes from leaving out each participant in turn. ``accuracy`` is over all trials, and
        ``shorter_way`` is the share of first actions that go the shorter way round.
        """
        ceiling, rows = self._ceiling(), []
        for model in self._results.models:
            distance = self._overall(model)
            logs = np.log(np.maximum(distance, 1e-12) / ceiling)
            limits = intervals.t_interval(logs[0], jackknife_se(logs[1:]), len(logs) - 2)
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
        """Return the ``distance`` and the ``ceiling`` for each model, measure and disparity."""
        distances, levels = self._results.distances, self._design.task.disparities_deg
        rows = [
            (model, name, *cell)
            for model in self._results.models
            for name in self._results.settings["measures"]
            for cell in zip(levels, distances(model, name), distances(PEOPLE, name), strict=True)
        ]
        columns = ["model", "measure", "disparity_deg", "distance", "ceiling"]
        table = pd.DataFrame(rows, columns=columns)
        ratio = table["distance"] / table["ceiling"].where(table["ceiling"] > 1e-6)
        return table.assign(ratio=ratio, **self._context())

    def difference(self, first: str, second: str) -> pd.DataFrame:
        """Return the first model's ratio minus the second's, with a 95% interval.

        ``nearer`` names the nearer one, and is missing where the interval holds 0.
        """
        for model in (first, second):
            if model not in self._results.models:
                known = ", ".join(self._results.models)
                raise refuse(f"{quoted(model)} was not compared", f"Choose {known}")
        apart = (self._overall(first) - self._overall(second)) / self._ceiling()
        row = intervals.t_interval(apart[0], jackknife_se(apart[1:]), len(apart) - 2)
        nearer = first if row["ci_high"] < 0 else second if row["ci_low"] > 0 else None
        return pd.DataFrame(
            [{"first": first, "second": second, **row, "nearer": nearer} | self._context()]
        )

    def means(self) -> pd.DataFrame:
        """Return people's and each model's means by disparity, with each trial counted once.

        ``accuracy`` is over all trials, and the others over the subset that was scored.
        """
        parts = []
        for model in (PEOPLE, *self._results.models):
            columns = {"model": model, "disparity_deg": self._design.task.disparities_deg}
            for name in ("correct", *MEANS):
                total, count = self._results.totals(model, mean_key(name)).T
                columns[name] = total / np.where(count > 0, count, np.nan)
            parts.append(pd.DataFrame(columns).rename(columns={"correct": "accuracy"}))
        return pd.concat(parts, ignore_index=True).assign(**self._context())

    def strict_scores(self) -> pd.DataFrame:
        """Return each model's detectability, landing and spread, from ``compare(strict=True)``.

        Each ``score`` has an ``estimate`` and a 95% interval. A detectability of 0.5 is chance,
        and ``given_away_by`` names the feature that tells a model from people. Landing is in nats
        a trial above a uniform guess. Spreads are SDs between participants, and a model's
        interval holds 95% of its simulated studies. The rows of ``people`` are for reference.
        """
        if self._results.strict is None:
            raise refuse("the strict scores were not computed", "Call compare with strict=True")
        context = self._context()
        simulated = " (simulated)" * contents_of(self._results.humans).is_simulated
        scores = self._results.strict.scores
        return scores.assign(filter=f"all trials{simulated}", excluded=context["excluded"])

    def parameters(self) -> pd.DataFrame:
        """Return the ``value`` of each model's every ``parameter``, as fitted in each ``split``."""
        rows = [
            (model, split, name, value)
            for model, entry in self._results.models.items()
            for split, fit in enumerate(entry.parameters.to_dict("records"), 1)
            for name, value in fit.items()
        ]
        return pd.DataFrame(rows, columns=["model", "split", "parameter", "value"])

    def participants(self) -> pd.DataFrame:
        """Return ``modeling.fit_participants`` of each aligner, which is empty without one."""
        tables = {name: entry.participants for name, entry in self._results.models.items()}
        parts = [t.assign(agent=name) for name, t in tables.items() if t is not None]
        empty = pd.DataFrame(columns=["participant", "pace", "readiness", "n_trials", "agent"])
        return pd.concat(parts, ignore_index=True).drop(columns="trial") if parts else empty

    def splits(self) -> pd.DataFrame:
        """Return whether each ``participant`` was ``held_out`` in each ``split``."""
        places = [range(1, len(self._design.held_out) + 1), self._design.participants]
        index = pd.MultiIndex.from_product(places, names=["split", "participant"])
        return pd.DataFrame({"held_out": self._design.held_out.ravel()}, index).reset_index()

    def __repr__(self) -> str:
        people = "simulated " * contents_of(self._results.humans).is_simulated + "participant"
        size = counted(len(self._design.participants), people)
        return f"Comparison({size}, {counted(len(self._results.models), 'model')})"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.summary().to_html(index=False, float_format='{:.3f}'.format)}"


def results_of(comparison: Comparison) -> Results:
    """Return the counts and settings behind a Comparison."""
    if not isinstance(comparison, Comparison):
        raise refuse("this needs a Comparison", "Pass the result of compare")
    return comparison._results


def notes_of(scores: pd.DataFrame) -> list[str]:
    """Return each note of a table of scores once, after the models that it is about."""
    noted = scores[scores["note"] != ""].groupby("note", sort=False)["model"]
    return [f"{', '.join(models.unique())}: {note}" for note, models in noted]


def told_the_answer(results: Results) -> str:
    """Return the sentences that say which models are told whether a pair matches."""
    words = {
        True: "Told the answer",
        False: "Not told the answer",
        None: "Your own, which may use the answer",
    }
    groups = {
        lead: [name for name, entry in results.models.items() if entry.told_the_answer is told]
        for told, lead in words.items()
    }
    return " ".join(f"{lead}: {', '.join(names)}." for lead, names in groups.items() if names)

"""The tables that follow from a comparison's counts."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.comparison.baselines import BASELINES
from vrbehavior.comparison.likelihoods import TOTAL
from vrbehavior.comparison.tallies import MEANS, PEOPLE, Results, jackknife_se, known_mean, mean_key
from vrbehavior.data.record import contents_of
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import counted, refuse
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import excluded_text

# The labels of two measures in the column ``measure``, which ``compare`` accepts as names too.
SHORT_NAMES = {"first_amplitude_deg": "first_amplitude", "absolute_residual_deg": "residual"}

_OF_ALL_TRIALS = "The log likelihood is of all held-out trials, whichever trials the ratio uses."


class Comparison:
    """The result of ``vb.compare``. Its methods give the tables, and ``vb.plot`` draws it."""

    def __init__(self, results: Results) -> None:
        self._results, self._design = results, results.design

    def _overall(self, model: str) -> Floats:
        """Return the mean distance above 0°: of everyone, then without each participant in turn."""
        results, above_zero = self._results, self._design.task.is_in_ratio
        cells = [
            [results.distances(model, name, without) for name in results.settings["measures"]]
            for without in (None, *range(len(self._design.participants)))
        ]
        by_disparity = np.reshape(cells, (len(cells), len(cells[0]), len(above_zero)))
        return known_mean(by_disparity[..., above_zero], (1, 2))

    def _ceiling(self) -> Floats:
        """Return people's ``_overall`` distance, or NaN where they are all alike."""
        ceiling = self._overall(PEOPLE)
        return np.where(ceiling > 1e-6, ceiling, np.nan)

    def _context(self, trials: str = "") -> dict[str, Any]:
        contents = contents_of(self._results.humans)
        trials = trials or self._design.task.label
        return {
            "n_participants": len(self._design.participants),
            "filter": f"{trials} (simulated)" if contents.is_simulated else trials,
            "excluded": excluded_text(contents.exclusions),
        }

    def _share(self, model: str, name: str) -> float:
        total, count = self._results.totals(model, mean_key(name)).sum(axis=0)
        return float(total / count) if count else np.nan

    def summary(self) -> Result:
        """Return a row for each model, with the one that best predicts people first.

        Returns
        -------
        Result
            ``log_likelihood`` is the mean for a held-out trial, in nats, over the parts that all
            the models have. ``over_regression`` is how far it lies above that baseline's, with the
            95% interval ``over_regression_low`` to ``over_regression_high``. ``distance`` and
            ``ceiling`` are means over the measures and the disparities above 0°, and ``ratio`` is
            the first over the second. The ratio's 95% interval, ``ci_low`` to ``ci_high``, comes
            from leaving out each participant in turn. ``accuracy`` is over all trials, and
            ``shorter_way`` is the share of first actions that go the shorter way round.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
        >>> result.summary()[["model", "distance", "ceiling"]].round(2)
              model  distance  ceiling
        0    oracle      0.44     0.29
        1  quadrant      0.56     0.29
        """
        totals = self._results.likelihoods.table().set_index("model").drop(list(BASELINES))
        totals = totals[totals["part"] == TOTAL].rename(columns={"estimate": "log_likelihood"})
        ceiling, rows = self._ceiling(), []
        for model, scores in totals.filter(regex="^log_likelihood|^over_regression").iterrows():
            distance = self._overall(str(model))
            logs = np.log(np.maximum(distance, 1e-12) / ceiling)
            limits = intervals.t_interval(logs[0], jackknife_se(logs[1:]), len(logs) - 2)
            rows.append(
                {"model": model, **scores.to_dict(), "ratio": distance[0] / ceiling[0]}
                | {name: np.exp(limits[name]) for name in ("ci_low", "ci_high")}
                | {"distance": distance[0], "ceiling": self._overall(PEOPLE)[0]}
                | {"accuracy": self._share(str(model), "correct")}
                | {"shorter_way": self._share(str(model), "shorter_way")}
                | self._context()
                | {"note": _OF_ALL_TRIALS}
            )
        return Result(rows)

    def likelihoods(self) -> Result:
        """Return the held-out log likelihood of the models and of both baselines, in its parts.

        The parts show where a model fails. A total is the sum of the parts that all the models
        have, so an agent without a clock or without actions is ranked on the rest.

        Returns
        -------
        Result
            A row for each ``model`` and ``part``: ``total``, ``answer``, ``n_actions``,
            ``first_amplitude``, ``residual`` and ``time``. ``estimate`` is the mean over all
            trials, in nats, and higher is better. ``over_regression`` and ``over_constant`` are its
            differences from the baselines. Each has a 95% interval over participants, in ``ci_low``
            and ``ci_high`` or in columns that end in ``_low`` and ``_high``. ``in_total`` says
            whether the part counts in the total.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> table = vb.compare(humans, "quadrant", n_splits=3).likelihoods()
        >>> table.query("part == 'total'")["model"].tolist()
        ['regression baseline', 'constant baseline', 'quadrant']
        """
        context = self._context("all trials")
        del context["n_participants"]  # those who were never held out have no score
        return Result(self._results.likelihoods.table().assign(**context))

    def distances(self) -> Result:
        """Return each model's distance from people, for each measure and disparity.

        Returns
        -------
        Result
            A row for each ``model``, ``dv`` and ``disparity_deg``, with the ``distance``, the
            ``ceiling`` and their ``ratio``. ``dv`` is the measure's name, as in ``vb.stats``.
            ``measure`` is a shorter label: ``first_amplitude`` for ``first_amplitude_deg``,
            ``residual`` for ``absolute_residual_deg``, and otherwise the same name.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
        >>> result.distances()[["model", "dv", "disparity_deg", "distance"]].round(2).tail(2)
               model                     dv  disparity_deg  distance
        22  quadrant  absolute_residual_deg          120.0      0.78
        23  quadrant  absolute_residual_deg          180.0      0.41
        """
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
        names = {"measure": table["measure"].replace(SHORT_NAMES), "dv": table["measure"]}
        return Result(table.assign(ratio=ratio, **self._context(), **names))

    def difference(self, first: str, second: str) -> Result:
        """Test whether one model predicts people better than another.

        Parameters
        ----------
        first, second : str
            The names of two models that were compared.

        Returns
        -------
        Result
            One row. ``log_likelihood`` is the first model's minus the second's, in nats a trial,
            with the 95% interval ``log_likelihood_low`` to ``log_likelihood_high``. ``better``
            names the better model, and is missing where that interval includes 0. ``estimate``,
            ``ci_low``, ``ci_high`` and ``nearer`` say the same of the ratios.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
        >>> result.difference("oracle", "quadrant")[["estimate", "ci_low", "ci_high"]].round(1)
           estimate  ci_low  ci_high
        0      -0.4    -1.0      0.2
        """
        for model in (first, second):
            check_choice("compared model", model, self._results.models)
        apart = (self._overall(first) - self._overall(second)) / self._ceiling()
        row = intervals.t_interval(apart[0], jackknife_se(apart[1:]), len(apart) - 2)
        nearer = first if row["ci_high"] < 0 else second if row["ci_low"] > 0 else None
        note = f"{_OF_ALL_TRIALS} The estimate is the difference of the ratios."
        pair = {"first": first, "second": second}
        pair |= self._results.likelihoods.difference(first, second)
        return Result([pair | row | {"nearer": nearer, "note": note} | self._context()])

    def means(self) -> Result:
        """Return people's and each model's means at each disparity, counting each trial once.

        Returns
        -------
        Result
            A row for each ``model`` (first ``people``) and ``disparity_deg``. ``accuracy`` is over
            all trials. ``n_actions``, ``shorter_way``, ``planning_s``, ``action_s``, ``decision_s``
            and ``rt_s`` are over the subset that was scored.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
        >>> result.means().query("model == 'oracle'")["n_actions"].tolist()
        [0.0, 1.0, 1.0, 1.0]
        """
        parts = []
        for model in (PEOPLE, *self._results.models):
            columns = {"model": model, "disparity_deg": self._design.task.disparities_deg}
            for name in ("correct", *MEANS):
                total, count = self._results.totals(model, mean_key(name)).T
                columns[name] = total / np.where(count > 0, count, np.nan)
            parts.append(pd.DataFrame(columns).rename(columns={"correct": "accuracy"}))
        return Result(pd.concat(parts, ignore_index=True).assign(**self._context()))

    def strict_scores(self) -> Result:
        """Return each model's detectability, landing and spread, from ``compare(strict=True)``.

        Detectability is how well a classifier tells a model's trials from people's: at 0.5 it
        cannot. Landing is the log likelihood per trial (in nats, above a uniform guess) of where
        people stop turning on mirror trials. A spread is an SD between participants.

        Returns
        -------
        Result
            A row for each ``model`` and ``score``, with its ``estimate``, a 95% interval in
            ``ci_low`` and ``ci_high``, and a ``note``. The interval of a model's spread holds 95%
            of its simulated studies. ``given_away_by`` names the measure that best tells the model
            from people. The rows of ``people`` are for reference.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> one_run = vb.modeling.simulate("oracle", humans.trials)
        >>> scores = vb.compare(humans, one_run, strict=True).strict_scores()
        >>> scores.query("score == 'detectability'")["estimate"].round(1).tolist()
        [1.0]
        """
        if self._results.strict is None:
            what = "this comparison has no strict scores"
            raise refuse(what, "Call vb.compare again, with strict=True")
        context = self._context("all trials")
        del context["n_participants"]  # each score has its own
        return Result(self._results.strict.scores.assign(**context))

    def parameters(self) -> Result:
        """Return the parameters that were fitted in each split.

        Returns
        -------
        Result
            A row for each ``model``, ``split`` and ``parameter``, with its ``value``, which is
            missing where that half did not inform it. A model without times has ``base_s`` and
            ``per_action_s``, its fitted time per action.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
        >>> result.parameters()[["model", "parameter", "value"]].round(2).head(2)
            model     parameter  value
        0  oracle        base_s   2.25
        1  oracle  per_action_s   1.16
        """
        rows = [
            (model, split, name, value)
            for model, entry in self._results.models.items()
            for split, fit in enumerate(entry.parameters.to_dict("records"), 1)
            for name, value in fit.items()
        ]
        return Result(rows, columns=["model", "split", "parameter", "value"])

    def participants(self) -> Result:
        """Return each participant's own parameters, for the models that estimate any.

        Returns
        -------
        Result
            The table of ``modeling.fit_participants``, with the model's name in ``agent``. The
            aligners give ``pace`` and ``readiness``. It is empty if no model estimates any.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, "aligner", n_splits=1, repeats=1)
        >>> result.participants()[["participant", "pace"]].round(1).head(2)
            participant  pace
        0  simulated-01   1.0
        1  simulated-02   1.0
        """
        tables = {name: entry.participants for name, entry in self._results.models.items()}
        parts = [t.assign(agent=name) for name, t in tables.items() if t is not None]
        empty = pd.DataFrame(columns=["participant", "pace", "readiness", "n_trials", "agent"])
        return Result(pd.concat(parts, ignore_index=True).drop(columns="trial") if parts else empty)

    def splits(self) -> Result:
        """Return which participants were held out of the fit in each split.

        Returns
        -------
        Result
            A row for each ``split`` and ``participant``, with ``held_out``.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
        >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
        >>> result.splits().groupby("split")["held_out"].sum().tolist()
        [3, 3, 3]
        """
        places = [range(1, len(self._design.held_out) + 1), self._design.participants]
        index = pd.MultiIndex.from_product(places, names=["split", "participant"])
        table = pd.DataFrame({"held_out": self._design.held_out.ravel()}, index)
        return Result(table.reset_index())

    def __repr__(self) -> str:
        is_simulated = contents_of(self._results.humans).is_simulated
        people = "simulated participant" if is_simulated else "participant"
        size = counted(len(self._design.participants), people)
        return f"Comparison({size}, {counted(len(self._results.models), 'model')})"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.summary()._repr_html_()}"


def results_of(comparison: Comparison) -> Results:
    """Return the counts and settings behind a Comparison."""
    if not isinstance(comparison, Comparison):
        what = f"this function needs a Comparison, and not a {type(comparison).__name__}"
        raise refuse(what, "Pass the result of vb.compare")
    return comparison._results

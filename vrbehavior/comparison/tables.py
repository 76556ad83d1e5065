"""A comparison's tables for people to read, which the command and the report both show."""

import itertools

import numpy as np
import pandas as pd

from vrbehavior._utils.table import TEXT, Columns, Table, with_interval
from vrbehavior.comparison.baselines import BASELINES, REGRESSION
from vrbehavior.comparison.detectability import FEATURE_WORDS
from vrbehavior.comparison.likelihoods import TOTAL
from vrbehavior.comparison.result import Comparison, results_of
from vrbehavior.comparison.strict import LABELS
from vrbehavior.comparison.tallies import MEANS, PEOPLE, Results, mean_key
from vrbehavior.data.measures import VALUE
from vrbehavior.errors import counted
from vrbehavior.modeling.likelihood.parts import PARTS
from vrbehavior.stats.grouping.cells import Cells

_MODEL: Columns = {"model": ("Model", TEXT)}


def notes_by_model(scores: pd.DataFrame) -> list[str]:
    """Return each note of a table of scores once, after the models that it is about."""
    noted = scores[scores["note"] != ""].groupby("note", sort=False)["model"]
    return [f"{', '.join(models.unique())}: {note}" for note, models in noted]


def _strict(scores: pd.DataFrame) -> Table:
    order = scores["score"].map(list(LABELS).index).to_numpy().argsort(kind="stable")
    shown = scores.assign(
        score=scores["score"].map(LABELS),
        estimate=with_interval(scores, "{:.3f}"),
        given_away_by=scores["given_away_by"].map(FEATURE_WORDS),
    )
    columns: Columns = {
        "score": ("Score", TEXT),
        **_MODEL,
        "estimate": ("Estimate [95% CI]", str),
        "given_away_by": ("Given away by", TEXT),
    }
    basis = (
        f"From {scores['filter'].iloc[0]}. Detectability is how well a classifier tells a model's "
        "trials from people's: at 0.5 it cannot. A model is given away by the measure that helps "
        "the classifier most. Landing is how well a model predicts where people stop turning on "
        "mirror trials, as a log likelihood per trial: 0 is a blind guess, and higher is better. "
        "A spread is an SD between participants, and should be near people's. The spread of "
        "acting is that of the share of trials with an action."
    )
    shown = shown.take(order).dropna(subset="estimate")
    return Table.of("Strict scores", shown, columns, basis=basis, notes=notes_by_model(scores))


def _with_own_interval(rows: pd.DataFrame, name: str) -> list[str]:
    """Return a column with the interval that its ``_low`` and ``_high`` columns give."""
    ends = {f"ci_{end}": rows[f"{name}_{end}"] for end in ("low", "high")}
    return with_interval(rows.assign(**ends), "{:.3f}", name)


def regression_words(result: Comparison) -> str:
    """Return what the regression baseline is in this study, which may lack its predictors."""
    stimuli = results_of(result).design.task.stimuli
    words = {"disparity_deg": "disparity", "is_match": "trial type"}
    known = [word for name, word in words.items() if stimuli[name].nunique() > 1]
    return (
        f"a regression on {' and '.join(known)}"
        if known
        else "a regression without disparity or trial type"
    )


def _likelihoods(scores: pd.DataFrame, regression: str) -> list[Table]:
    """Return the totals, and how far each part lies above the regression's."""
    totals, parts = scores[scores["part"] == TOTAL], scores[scores["part"] != TOTAL]
    first = totals.iloc[0]
    margins = pd.Series(_with_own_interval(totals, "over_regression"), totals.index)
    columns: Columns = {
        **_MODEL,
        "estimate": ("Log likelihood", "{:.3f}"),
        "margin": ("Above the regression [95% CI]", str),
        "over_constant": ("Above the constant", "{:z.3f}"),
    }
    kind = "simulated participant" if "simulated" in first["filter"] else "participant"
    people = counted(first["n_participants"], kind)
    words = [PARTS[part].words for part in parts.loc[parts["in_total"], "part"].unique()]
    basis = (
        f"From {first['n_trials']:,} held-out trials of {people}, in nats a trial: higher is "
        f"better. The total is of the parts that every model has: {', '.join(words)}. A model that "
        f"does not beat {regression} has explained nothing."
    )
    shown = totals.assign(margin=margins.where(totals["model"] != REGRESSION))
    own = parts[~parts["model"].isin(BASELINES)]
    by_part = own.pivot_table("over_regression", "model", "part", sort=False).reset_index()
    of_parts: Columns = {name: (part.words.capitalize(), "{:z.3f}") for name, part in PARTS.items()}
    return [
        Table.of("Held-out log likelihood", shown, columns, basis=basis),
        Table.of(
            "Each part, above the regression",
            by_part,
            {**_MODEL, **of_parts},
            basis="In nats a trial. Below 0, the regression predicts that part better.",
        ),
    ]


def _summary(summary: pd.DataFrame) -> Table:
    first = summary.iloc[0]
    columns: Columns = {
        **_MODEL,
        "distance": ("Distance", "{:.3f}"),
        "ratio": (f"Ratio to ceiling{' [95% CI]' * bool(summary['ci_low'].notna().any())}", str),
        "accuracy": ("Correct", "{:.1%}"),
        "shorter_way": ("Turns the shorter way", "{:.0%}"),
    }
    of_accuracy = "; the percent correct is of all trials" * bool(summary["accuracy"].notna().any())
    basis = (
        f"From {first['filter']} of {counted(first['n_participants'], 'participant')}"
        f"{of_accuracy}. The noise ceiling, {first['ceiling']:.3f}, is the distance between two "
        "halves of the participants. A model with a ratio of 1 is as near to people as other "
        "people are."
    )
    shown = summary.assign(ratio=with_interval(summary, estimate="ratio"))
    return Table.of("Distance from held-out people", shown, columns, basis=basis)


def _differences(result: Comparison, pairs: list[tuple[str, str]]) -> Table:
    rows = pd.concat(result.difference(*pair) for pair in pairs)
    verdicts = [
        f"{a} is better than {b}" if better == a else f"{a} and {b} cannot be told apart"
        for (a, b), better in zip(pairs, rows["better"], strict=True)
    ]
    columns: Columns = {
        "verdict": ("Models", TEXT),
        "log_likelihood": ("Log likelihood [95% CI]", str),
        "estimate": ("Ratio [95% CI]", str),
    }
    of_likelihood = _with_own_interval(rows, "log_likelihood")
    shown = rows.assign(
        verdict=verdicts, log_likelihood=of_likelihood, estimate=with_interval(rows)
    )
    basis = "Each is the first model's minus the second's. The verdict is on the log likelihood."
    title = "Which of two models predicts people better"
    return Table.of(title, shown, columns, basis=basis, folded=len(pairs) > 6)


def score_tables(result: Comparison, *, every_pair: bool) -> list[Table]:
    """Return the scores, with the differences of ``every_pair`` or only of neighbours in rank."""
    summary, results = result.summary(), results_of(result)
    ranked = summary["model"].tolist()
    pairs = list(itertools.combinations(ranked, 2) if every_pair else itertools.pairwise(ranked))
    tables = _likelihoods(result.likelihoods(), regression_words(result))
    tables += [_differences(result, pairs)] if pairs else []
    tables += [_summary(summary)] if results.settings["measures"] else []
    return tables + ([_strict(result.strict_scores())] if results.strict else [])


def _participants_means(results: Results, model: str, name: str) -> "pd.Series[float]":
    """Return a measure's mean at each disparity, as ``stats.means`` takes it."""
    sums = results.by_participant(model, mean_key(name))
    person, level = np.nonzero(sums[..., 1])
    if not len(person):
        return pd.Series(dtype=float)
    (total, count), levels = (
        sums[person, level].T,
        np.nan_to_num(results.design.task.disparities_deg),
    )
    scores = pd.DataFrame(
        {"participant": person, "disparity_deg": levels[level], VALUE: total / count}
    )
    cells = Cells(scores, name, ["disparity_deg"])
    means = cells.means(cells.scores)["estimate"].clip(*cells.limits)
    return means.set_axis(cells.keys()["disparity_deg"])


def means_table(result: Comparison) -> Table:
    """Return people's and the models' means at each disparity, weighted as in other tables."""
    results = results_of(result)
    task = results.design.task
    levels = pd.Index(np.nan_to_num(task.disparities_deg), name="disparity_deg")
    means = {
        model: pd.DataFrame(
            {name: _participants_means(results, model, name) for name in ("correct", *MEANS)},
            levels,
        )
        for model in (PEOPLE, *results.models)
    }
    columns: Columns = {
        **_MODEL,
        "disparity_deg": ("Disparity", "{:g}°"),
        "correct": ("Correct", "{:.0%}"),
        "n_actions": ("Actions", "{:.2f}"),
        "planning_s": ("Planning (s)", "{:.2f}"),
        "action_s": ("Action (s)", "{:.2f}"),
        "decision_s": ("Decision (s)", "{:.2f}"),
        "rt_s": ("Response time (s)", "{:.2f}"),
    }
    of_people = means[PEOPLE].dropna(axis=1, how="all").columns
    rows = pd.concat(means, names=["model"])[of_people].reset_index()
    rows = rows if task.has_disparity else rows.drop(columns="disparity_deg")
    trials = task.label if set(of_people) - {"correct"} else "all trials"
    basis = (
        f"From {trials}{'; the percent correct is of all trials' * (trials != 'all trials')}. "
        "Every participant counts equally, and a mean that some lack is adjusted for who is "
        "missing. The models' trials are simulated."
    )
    title = "Means by disparity" if task.has_disparity else "Means"
    return Table.of(title, rows, columns, basis=basis, folded=True)


def parameter_tables(result: Comparison) -> list[Table]:
    """Return the fitted parameters of the models and of each participant, where there are any."""
    tables = []
    values = result.parameters().groupby(["model", "parameter"], sort=False)["value"]
    if len(fits := values.agg(["mean", "std", "count"]).query("count > 0").reset_index()):
        columns: Columns = {
            **_MODEL,
            "parameter": ("Parameter", TEXT),
            "mean": ("Mean over splits", "{:.3f}"),
            "std": ("SD", "{:.3f}"),
            "count": ("Splits that informed it", "{:,}"),
        }
        tables.append(Table.of("Fitted parameters", fits, columns, folded=True))
    if "pace" in (each := result.participants()) and len(each):
        columns = {
            "agent": ("Model", TEXT),
            "participant": ("Participant", TEXT),
            "group": ("Group", TEXT),
            "pace": ("Pace", "{:.2f}"),
            "readiness": ("Readiness to act", "{:z.2f}"),
            "n_trials": ("Trials", "{:,}"),
        }
        basis = (
            "A participant with a pace above 1 is slower than the model's average participant. "
            "One with a readiness above 0 turns the object more often."
        )
        title = "Each participant's parameters"
        tables.append(Table.of(title, each, columns, basis=basis, folded=True))
    return tables


def told_the_answer(result: Comparison) -> str:
    """Return the sentences that say which models are told whether a pair matches."""
    words = {
        True: "Models that are told the correct answer",
        False: "Models that work out the answer themselves",
        None: "Models that do not say whether they are told the answer",
    }
    models = results_of(result).models
    groups = {
        lead: [name for name, entry in models.items() if entry.told_the_answer is told]
        for told, lead in words.items()
    }
    return " ".join(f"{lead}: {', '.join(names)}." for lead, names in groups.items() if names)

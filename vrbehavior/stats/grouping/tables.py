"""What all statistics share: choosing trials, splitting them into groups, and the table's form."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import choices, selection
from vrbehavior.data.bare_table import Data, absent_columns, as_record, require_columns
from vrbehavior.data.measures import condition_of
from vrbehavior.data.pooling import MAX_LEVELS, pooled_factors
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.scores import EZ_DIFFUSION, SCORES, SUMMARIES
from vrbehavior.data.words import in_words, words_of
from vrbehavior.errors import NoResultError, counted, quoted, refuse
from vrbehavior.stats._estimators.intervals import Row as Row
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping import scores
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.levels import level_in_words, numbered, rows_by_group
from vrbehavior.stats.grouping.sample import USE_ALL_TRIALS, Sample

By = str | Sequence[str] | None

SUBSETS = {
    "correct_match": {"correct": True, "is_match": True},
    "correct_mirror": {"correct": True, "is_match": False},
    "correct": {"correct": True},
    "incorrect_match": {"correct": False, "is_match": True},
    "incorrect_mirror": {"correct": False, "is_match": False},
    "incorrect": {"correct": False},
    "match": {"is_match": True},
    "mirror": {"is_match": False},
    "all": {},
}
ESTIMATE = ["measure", "estimate", "ci_low", "ci_high"]
TEST = ["t", "df", "p", "effect_size", "effect_size_name"]
CONTEXT = ["n_participants", "n_trials", "filter", "weighting", "excluded", "note"]
# What code needs to know of a row, so that it never reads the prose above.
FACTS = ["n_left_out", "n_trials_left_out", "is_simulated", "trial_subset", "dv", "result_of"]
FACTS += ["adjustments"]

SUMMARY = "summary_of_times"  # the setting by which ``sensitivity`` asks for one of ``SUMMARIES``

_OF_SCORES = {"means", "anova", "contrast", "correlation", "learning", "reliability", "power"}
_TAKE_SUMMARY = {
    "median": _OF_SCORES,
    "log": _OF_SCORES | {"mixed_model", "rotation_slope", "participant_slopes"},
}
_CORRECTIONS = {"holm": "holm", "bonferroni": "bonf", "fdr": "fdr_bh"}  # in pingouin's words
_MAX_REASONS = 8
_MAX_NAMES = 10


def _loses_levels(level: Integers, is_kept: Flags) -> bool:
    """Return whether a selection removes whole levels, and not just a rare one by chance."""
    is_lost = (np.bincount(level, is_kept) == 0)[level]
    return bool(is_kept.any() and 4 * is_lost.sum() > (~is_kept).sum())


def _counts_errors(dv: str) -> bool:
    return dv in SCORES and SCORES[dv].basis.counts_errors


def _needs_two_answers(trials: pd.DataFrame, dv: str, names: set[str]) -> str:
    """Return why a choice task has no such result, if it has none."""
    chooses = choices.is_choice(trials)
    if chooses.any() and dv in EZ_DIFFUSION and (choices.chance(trials) != 0.5).any():
        return (
            f"The {words_of(dv)} comes from a model of two possible answers, and these trials are "
            "not known to offer only two. Analyse accuracy and response times instead."
        )
    if chooses.any() and chooses.all() and names & {"is_match", "response_match"}:
        return (
            "This analysis needs match and mirror trials, but in these trials people chose among "
            "alternatives. Analyse the accuracy, or the times of all correct trials, instead."
        )
    return ""


def obstacle_to(trials: pd.DataFrame, dv: str, subset: str, factors: Sequence[str]) -> str:
    """Return why a measure cannot be had of this kind of task, or with its answers kept apart."""
    asked = {} if subset == "correct_match" else SUBSETS[subset]
    if why := _needs_two_answers(trials, dv, {*asked, *factors, *scores.sources_of([dv])}):
        return why
    needs = f"The {words_of(dv)} is made from correct and incorrect answers together"
    if _counts_errors(dv) and "correct" in SUBSETS[subset]:
        return f"{needs}, but these trials hold only one kind. {USE_ALL_TRIALS}"
    if _counts_errors(dv) and {"correct", "response_match"} & set(factors):
        return f"{needs}, so the answer cannot be a factor. Leave that factor out."
    return ""


def default_subset(dv: str, trials: pd.DataFrame | None = None, factors: Sequence[str] = ()) -> str:
    """Return the correct match trials, as in the paper, unless that would lose a factor's level.

    So a comparison of errors with correct answers keeps both, and so does accuracy itself.
    """
    if dv in ("correct", "response_match", *choices.CREDITS) or _counts_errors(dv):
        return "all"
    if trials is None or trials.empty:
        return "correct_match"
    sizes = {n: trials[n].nunique() for n in factors if n not in ("participant", "disparity_deg")}
    recurring = [[name] for name, n in sizes.items() if 1 < n <= max(2, len(trials) / 4)]
    crossed = [name for (name,) in recurring if sizes[name] <= MAX_LEVELS]
    splits = [numbered(trials, names) for names in {*map(tuple, recurring), (*crossed,)} if names]
    if not splits:
        return "correct_match"
    kept = {name: in_subset(trials, name)[0] for name in ("correct", "match", "correct_match")}

    def loses_levels(subset: str) -> bool:
        return any(_loses_levels(level, kept[subset]) for level in splits)

    allowed = [subset for subset in ("correct", "match") if not loses_levels(subset)]
    # Only the two together fix the answer, as "match".
    is_mixed = "correct" in allowed and choices.is_choice(trials).any()  # no choice is a "match"
    if (len(allowed) == 2 or is_mixed) and not loses_levels("correct_match"):
        return "correct_match"
    recorded = [name for name in allowed if kept[name].any()]
    return recorded[0] if recorded else "all"


def in_subset(trials: pd.DataFrame, subset: str) -> tuple[Flags, str]:
    """Return which trials are in a subset, and its name.

    The default subset does not ask for an answer that the task never records. Every choice trial
    has a match among its alternatives, so the correct ones count.
    """
    selection.check_choice("subset", subset, SUBSETS)
    wanted = SUBSETS[subset]
    if subset == "correct_match" and len(trials):
        wanted = {name: value for name, value in wanted.items() if trials[name].notna().any()}
    label = " ".join(level_in_words(name, value) for name, value in wanted.items()) or "all"
    if (
        subset == "correct_match"
        and "is_match" in wanted
        and (chooses := choices.is_choice(trials)).any()
    ):
        trials = trials.assign(is_match=trials["is_match"].mask(chooses, True))
        label += " and choice"
    return selection.select(trials, wanted), f"{label} trials"


def choose(trials: pd.DataFrame, subset: str) -> tuple[pd.DataFrame, str]:
    """Return the trials of a subset, and its name."""
    chosen, label = in_subset(trials, subset)
    return trials[chosen], label


def excluded_text(exclusions: pd.DataFrame) -> str:
    """Return how many trials were left out before, and why."""
    counts = exclusions["reason"].value_counts(sort=False)
    parts = [f"{counted(n, 'trial')}: {reason}" for reason, n in counts.head(_MAX_REASONS).items()]
    if len(counts) > _MAX_REASONS:
        parts.append(f"{counts.iloc[_MAX_REASONS:].sum():,} more, for other reasons")
    return "; ".join(parts) or "none"


def excluded_before(contents: Contents) -> str:
    """Return a result's ``excluded``. A user's DataFrame does not say what was dropped from it."""
    return "unknown" if contents.is_bare_table else excluded_text(contents.exclusions)


def some_names(names: Iterable[str]) -> str:
    """Return the first few names, and how many more there are, for a message."""
    ordered = sorted(names, key=natural_key)
    more = f" and {len(ordered) - _MAX_NAMES} more" if len(ordered) > _MAX_NAMES else ""
    return ", ".join(ordered[:_MAX_NAMES]) + more


def need_participants(count: int, least: int, having: str = "") -> None:
    """Stop a result that rests on too few people."""
    if count < least:
        needed = f"at least {counted(least, 'participant')}{having}"
        raise NoResultError(
            f"This analysis needs {needed}, but the data have {count or 'none'}. Include more such "
            "participants, if you have any. Otherwise these data do not suit this analysis."
        )


def _add_adjusted_p(table: pd.DataFrame, correction: str | None) -> None:
    """Add ``p_adjusted`` after ``p``. All the tests in the table are one family."""
    selection.check_choice("correction", correction, [*_CORRECTIONS, "none"])
    adjusted = table["p"].to_numpy(float, copy=True)
    if (is_tested := np.isfinite(adjusted)).sum() > 1:
        import pingouin  # slow to import

        method = _CORRECTIONS[str(correction)]
        adjusted[is_tested] = pingouin.multicomp(adjusted[is_tested], method=method)[1]
    place = table.columns.tolist().index("p") + 1
    table.insert(place, "p_adjusted", adjusted)
    table.insert(place + 1, "correction", correction)


class Analysis:
    """One call of a function of ``stats``: its name, and the arguments that all of them take."""

    def __init__(
        self, name: str, data: Data, dv: str | Sequence[str], subset: str | None, by: By = None
    ) -> None:
        self.name, self.data, self.subset = name, as_record(data), subset
        given = list(dv) if pd.api.types.is_list_like(dv) else [str(dv)]
        given = [scores.meant_by(self.data, name) for name in given]
        summary = contents_of(self.data).settings.get(SUMMARY, "mean")
        instead = SUMMARIES[summary] if name in _TAKE_SUMMARY.get(summary, ()) else {}
        self.dvs = list(dict.fromkeys(instead.get(own, own) for own in given))
        self.by = self.columns(by)

    @property
    def trials(self) -> pd.DataFrame:
        """The trials, with any measure that ``columns`` has been asked for."""
        return contents_of(self.data).trials

    def columns(self, names: By) -> list[str]:
        """Return the names of some factors. A derived measure among them becomes a column."""
        self.data = as_record(self.data, names)
        return selection.column_names(self.trials, names)

    @property
    def dv(self) -> str:
        """The measure, for a function that takes only one."""
        if len(self.dvs) != 1:
            what = f"the function {self.name} takes one measure as dv, and not a list of them"
            raise refuse(what, "Run it once for each measure")
        return self.dvs[0]

    def pooled_over(self) -> str:
        """Return the factors that vary within participants and that ``by`` does not split."""
        names = pooled_factors(self.trials, self.by)
        return ", ".join(name for name in names if name not in self.dvs)

    def _subset_of(self, dv: str, subset: str, pooled: str) -> tuple[Flags, str, list[str]]:
        """Return a measure's trials, their name, and the notes on them that every row carries."""
        notes, chooses = [], choices.is_choice(self.trials)
        is_chosen, label = in_subset(self.trials, subset)
        if subset != "correct_match":
            require_columns(self.data, SUBSETS[subset], ", or pass subset='all'")
        elif not chooses.all() and (absent := absent_columns(self.data, *SUBSETS[subset])):
            notes.append(
                f"This result uses {label}, because the DataFrame has no column "
                f"{' or '.join(map(quoted, absent))} by which to select the correct match trials."
            )
        if dv in SUBSETS.get(self.subset or "", {}):
            notes.append(f"All {label} have the same value of {words_of(dv)}. {USE_ALL_TRIALS}")
        if dv == "correct" and (n_blank := int(self.trials["correct"][chooses].isna().sum())):
            notes.append(
                f"Trials with no answer ({n_blank:,} in all) are not counted. To count them as "
                "errors, as the score of a paper test does, pass dv='item_score' to means."
            )
        if pooled:
            names = pooled.split(", ")
            remedy = f"For a separate result at each level, pass by={[*self.by, *names]}."
            notes.append(f"Trials were pooled over {in_words(names)}. {remedy}")
        return is_chosen, label, notes

    def tabulate(
        self,
        compute: Callable[[Sample], Iterable[Row]],
        *,
        per: str | None = None,
        measure: str = "{}",
        weighting: str = "participant means",
        labels: Sequence[str] = (),
        columns: Sequence[str] = (),
        across: Sequence[str] = (),
        needs: Sequence[str] = (),
        correction: str | None = None,
        **facts: Any,
    ) -> Result:
        """Return the rows that ``compute`` gives for each group and each ``dv``, with context.

        Groups are those of ``by`` and of the column ``per``. Setups and models are never pooled,
        unless they are among the factors compared ``across``. ``labels`` are the columns that say
        what a row is about, ``needs`` are measures besides ``dv``, and ``facts`` are further
        columns with their usual values. A row's ``also`` names a further condition on its trials.
        """
        contents = contents_of(self.data)
        trials = scores.measured_trials(self.data, *self.dvs, *needs)
        require_columns(self.data, [*self.by, *across, *scores.sources_of([*self.dvs, *needs])])
        apart = [name for name in ("model", "setup") if name in contents.key and name not in across]
        grouping = selection.column_names(self.trials, apart, self.by, per)
        layout = [*labels, *ESTIMATE, *columns, *CONTEXT, *FACTS, *facts]
        for name in set(grouping) & {*layout, *across}:
            what = f"the result cannot be split by {quoted(name)}, as this analysis already uses it"
            raise refuse(
                what, "Leave it out of the option by, or copy it to a new column and split by that"
            )
        simulated = " (simulated)" if contents.is_simulated else ""
        facts |= {"result_of": self.name, "weighting": weighting, "is_simulated": bool(simulated)}
        facts["excluded"] = excluded_before(contents)
        array_of = functools.cache(lambda name: trials[name].to_numpy())
        compared = [*grouping, *across]
        named = {dv: self.subset or default_subset(dv, trials, compared) for dv in self.dvs}
        subsets = {dv: self._subset_of(dv, named[dv], facts.get("pooled_over", "")) for dv in named}

        obstacles = {dv: obstacle_to(trials, dv, named[dv], compared) for dv in named}

        @functools.cache
        def cells(subset: str, dv: str, keep: Callable[[pd.DataFrame], Any] | None) -> Cells:
            used = scores.usable(choose(trials, subset)[0], dv)
            return Cells(used[keep(used)] if keep else used, dv, grouping)

        table = []
        for (key, rows), dv in itertools.product(rows_by_group(trials, grouping), self.dvs):
            is_chosen, label, notes = subsets[dv]
            where = f" at {key['disparity_deg']:g}°" if pd.notna(key.get("disparity_deg")) else ""
            own = rows, rows[is_chosen[rows]], rows
            of_table = functools.partial(cells, named[dv])
            sample = Sample(dv, trials, array_of, of_table, *own, label, where)
            sample.obstacle = obstacles[dv]
            sample.narrow(sample.subset_rows, f"had no {label}{where}")
            sample.notes += tuple(notes)
            for row in sample.results(compute):
                context = {
                    "dv": dv,
                    "trial_subset": named[dv],
                    "measure": measure.replace("{}", dv),
                    "filter": label + row.get("also", condition_of(dv)) + simulated,
                    "n_left_out": len(sample.people(rows)) - row["n_participants"],
                }
                table.append(key | facts | context | row)
        frame = pd.DataFrame(table, columns=[*grouping, *layout])
        frame = frame.replace([np.inf, -np.inf], np.nan)
        if correction not in (None, "none"):
            _add_adjusted_p(frame, correction)
        return Result(frame)

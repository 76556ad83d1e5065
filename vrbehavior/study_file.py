"""A study file states the logs, factors, exclusions, detector and tests, to be preregistered."""

import inspect
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from vrbehavior import exclude, stats
from vrbehavior._utils.files import sha256_of
from vrbehavior._utils.toml_settings import Settings
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior, load
from vrbehavior.data.measured import with_measures
from vrbehavior.data.measures import describe
from vrbehavior.data.practice import is_practice
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.data.storage import FILES, is_saved
from vrbehavior.data.withdrawal import withdrawn_names
from vrbehavior.detection.analysis import analyze
from vrbehavior.errors import DataWarning, quoted, refuse
from vrbehavior.io.finding.discovery import input_files
from vrbehavior.io.layout.layout_file import Words
from vrbehavior.io.reading import read
from vrbehavior.stats.grouping.levels import cell_name, groups_of

MAX_TESTS = 100

# For the kinds of test that need a key: its name, and an example of its value.
_REQUIRED = {
    "contrast": ("weights", '{post = 1, pre = -1}, or "pairwise"'),
    "means": ("dv", '"rt_s"'),
    "strategies": ("between", '"group"'),
    "power": ("difference", "5"),
}

Value = bool | float | str
Values = Annotated[tuple[Value, ...], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class Data(Settings):
    """The arguments of ``read``."""

    logs: Annotated[Words, Field(min_length=1)]
    layout: str | None = None
    participants: str | None = None
    name_pattern: str | None = None
    skip_invalid: bool = False


class Exclusions(Settings):
    """Exclusion rules, in the order in which they apply. ``participants`` gives reasons by name."""

    participants: dict[str, str] = Field(default_factory=dict)
    min_accuracy: float | None = None
    interquartile_rule: bool = False
    min_rt_s: float | None = None
    max_rt_s: float | None = None
    trim_sd: float | None = None
    trim_mad: float | None = None
    trim_within: Words | None = None


class Detector(Settings):
    """The arguments of ``analyze``, which has their defaults."""

    method: str | None = None
    threshold_deg_s: float | None = None
    edge_threshold_deg_s: float | None = None
    rate_hz: float | None = None
    min_gap_s: float | None = None
    min_amplitude_deg: float | None = None
    smooth_s: float | None = None
    low_pass_hz: float | None = None


class PlannedTest(Settings):
    """``kind`` names a function of ``stats``, and the other keys but ``name`` are its arguments."""

    kind: Literal[
        "anova",
        "mixed_model",
        "binomial_model",
        "count_model",
        "contrast",
        "correlation",
        "cluster_test",
        "learning",
        "strategies",
        "means",
        "reliability",
        "power",
    ]
    name: str | None = None
    dv: str | tuple[str, ...] | None = None
    within: Words | None = None
    between: Words | None = None
    covariates: Words | None = None
    slopes: Words | None = None
    random: Words | None = None
    items: str | None = None
    method: str | None = None
    weights: dict[str, float] | Literal["pairwise"] | None = None
    equivalence_bound: float | None = None
    correction: str | None = None
    over: str | None = None
    retest: str | None = None
    by: Words | None = None
    by_disparity: bool | None = None
    weighting: str | None = None
    subset: str | None = None
    difference: float | None = None
    change_over: str | None = None
    group_sizes: int | tuple[int, ...] | None = None
    n_trials: int | tuple[int, ...] | None = None
    alpha: float | None = None
    levels: tuple[Value, Value] | None = None
    align: str | None = None
    window: tuple[float, float] | None = None
    n_permutations: int | None = None
    seed: int | None = None

    @property
    def factors(self) -> list[str]:
        """The columns, or derived measures, that the test compares or is split by."""
        return [*(self.between or ()), *(self.within or ()), *(self.by or ())]

    def arguments(self) -> dict[str, Any]:
        """Return every argument of the test's function but the data, with its defaults."""
        from vrbehavior.stats.inference.contrast_weights import from_text  # slow to import

        options = self.model_dump(exclude={"kind", "name"}, exclude_none=True)
        _, *parameters = inspect.signature(getattr(stats, self.kind)).parameters.values()
        taken = {parameter.name: parameter.default for parameter in parameters}
        for key in options.keys() - set(taken):
            known = ", ".join(name for name in taken if name in PlannedTest.model_fields)
            raise refuse(
                f"a test of the kind {quoted(self.kind)} has no setting {quoted(key)}",
                f"Remove it from the study file. The settings of this kind are {known}",
            )
        key, example = _REQUIRED.get(self.kind, ("", ""))
        if key and key not in options:
            raise refuse(f"this test needs the setting {quoted(key)}", f"Add {key} = {example}")
        if isinstance(self.weights, dict):
            weighted = self.between if self.within == () else self.within
            options["weights"] = from_text(self.weights, len(weighted or ()))
        return taken | options

    def run(self, behavior: Behavior) -> pd.DataFrame:
        """Return the test's table. A test that the data cannot give is an error."""
        table: pd.DataFrame = getattr(stats, self.kind)(behavior, **self.arguments())
        if self.kind != "power":  # whose groups are only the pilot's
            self._check_groups(contents_of(with_measures(behavior, self.factors)).trials)
        return self._computed(table, behavior)

    def _computed(self, table: pd.DataFrame, behavior: Behavior) -> pd.DataFrame:
        """Refuse a table with a missing result, unless the design itself leaves it out.

        A setup without movement has no actions to test, and a mean may have an empty cell.
        """
        from vrbehavior.stats.grouping.scores import sources_of  # slow to import
        from vrbehavior.stats.sentences.claims import KINDS

        lacks = table[KINDS[self.kind].essential].isna()
        is_excused = pd.Series(self.kind == "means", table.index)
        if "setup" in table:
            is_traced = behavior["has_trace"].groupby(behavior["setup"]).any()
            needs_trace = [describe(sources_of([dv])[0]).needs != "answer" for dv in table["dv"]]
            needs_trace = [own or self.kind == "cluster_test" for own in needs_trace]
            is_excused |= ~table["setup"].map(is_traced).astype(bool) & np.array(needs_trace)
        is_unmeasured = lacks.groupby(table["dv"]).transform("all")
        is_fault = lacks & (~is_excused | is_unmeasured)
        if self.dv is None and not lacks.all():  # of several default measures, some may be absent
            is_fault &= ~is_unmeasured
        if not is_fault.any():
            return table
        row = table[is_fault].iloc[0]
        varying = [n for n in ("setup", *(self.by or ())) if n in table and table[n].nunique() > 1]
        where = f" for {cell_name({name: row[name] for name in varying})}" if varying else ""
        name = f"the planned test {quoted(self.name)}" if self.name else "this planned test"
        raise refuse(
            f"{name} cannot be computed{where}. {row['note']}".rstrip(". "),
            "To see the rest of the report meanwhile, add --without-tests to the report command",
        )

    def _check_groups(self, trials: pd.DataFrame) -> None:
        """Refuse a group of one, which is most often a misspelt name in the participants sheet."""
        between = list(self.between or ())
        people = trials.dropna(subset=between).drop_duplicates("participant")
        for group, members in groups_of(people, between):
            if group and len(members) == 1:
                who = quoted(members["participant"].item())
                what = f"{cell_name(group)} has one participant, {who}, and a test needs at least 2"
                raise refuse(
                    what,
                    "If the group's name is misspelt for that participant, correct it. To leave "
                    "the group out, list the other groups under [keep] in the study file",
                )


class StudyFile(Settings):
    """The contents of a study file. A command's options become one too."""

    version: Literal[1]
    title: str | None = None
    withdrawn: Words = ()
    data: Data
    keep: dict[str, Values] = Field(default_factory=dict)
    exclusions: Exclusions = Exclusions()
    detector: Detector = Detector()
    tests: Annotated[tuple[PlannedTest, ...], Field(max_length=MAX_TESTS)] = ()

    @classmethod
    def beside(cls, path: Path) -> Self:
        """Read a study file, whose paths start from its own folder."""
        study = cls.from_file(path)

        def placed(name: str | None) -> str | None:
            return name and str(path.parent / Path(name.replace("\\", "/")).expanduser())

        paths: dict[str, Any] = {
            key: placed(getattr(study.data, key)) for key in ("layout", "participants")
        }
        data = study.data.model_copy(update=paths | {"logs": tuple(map(placed, study.data.logs))})
        return study.model_copy(update={"data": data})

    def withdrawing(self, names: Iterable[object]) -> Self:
        """Return the study with more participants who withdrew."""
        return self.model_copy(update={"withdrawn": (*self.withdrawn, *map(str, names))})

    def before_rules(self) -> Behavior:
        """Return the data without the limits on accuracy and times, to try others instead."""
        kept = self.exclusions.model_dump(include={"participants", "interquartile_rule"})
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # as ``run`` gave them
            return self.model_copy(update={"exclusions": Exclusions(**kept)}).run()

    def input_files(self) -> list[Path]:
        """Return every file that may be read, and so must not be replaced."""
        others = filter(None, [self.data.layout, self.data.participants])
        return [*input_files([Path(log) for log in self.data.logs]), *map(Path, others)]

    def _chosen(self, behavior: Behavior) -> Behavior:
        """Leave out the participants and the kinds of trial that are no part of the analysis."""
        rules = self.exclusions
        if gone := withdrawn_names(contents_of(behavior), self.withdrawn):
            stays = ~behavior["participant"].isin(gone)
            behavior = behavior.filter(stays, reason="the participant withdrew")
        for name, reason in (item for item in rules.participants.items() if item[0] not in gone):
            if not (is_theirs := behavior["participant"] == name).any():
                what = f"there is no participant {quoted(name)} to exclude"
                raise refuse(
                    what, "Under [exclusions] in the study file, spell the name as the logs do"
                )
            why = f"participant {name} was excluded ({reason})"
            behavior = behavior.filter(~is_theirs, reason=why)
        practice = is_practice(contents_of(behavior).trials)
        if practice.any() and True not in self.keep.get("practice", ()):
            behavior = behavior.filter(~practice, reason="it was a practice trial")
        for column, values in self.keep.items():
            wanted: dict[str, Any] = {column: values[0] if len(values) == 1 else list(values)}
            behavior = behavior.filter(**wanted)
        return behavior

    def _after_exclusions(self, behavior: Behavior) -> Behavior:
        rules, behavior = self.exclusions, self._chosen(behavior)
        if rules.min_accuracy is not None:
            behavior = exclude.by_accuracy(behavior, rules.min_accuracy)
        if rules.interquartile_rule:
            behavior = exclude.by_interquartile_rule(behavior)
        if (rules.min_rt_s, rules.max_rt_s) != (None, None):
            behavior = exclude.by_rt_limits(behavior, min_s=rules.min_rt_s, max_s=rules.max_rt_s)
        if (rules.trim_sd, rules.trim_mad, rules.trim_within) != (None, None, None):
            cells = {} if rules.trim_within is None else {"within": rules.trim_within}
            behavior = exclude.by_rt_spread(behavior, sd=rules.trim_sd, mad=rules.trim_mad, **cells)
        if not len(behavior):
            raise refuse(
                "no trial is left after the exclusions",
                "Make the rules under [exclusions] or [keep] in the study file less strict",
            )
        return behavior

    def _given_actions(self) -> Behavior | None:
        """Return the one saved folder, if it holds actions but no samples to find them in again."""
        folder = Path(self.data.logs[0]).expanduser()
        if self.data.model_dump(exclude_defaults=True).keys() != {"logs"} or self.data.logs[1:]:
            return None
        saved = load(folder) if is_saved(folder) and (folder / "actions.csv").exists() else None
        if not isinstance(saved, Behavior) or not contents_of(saved).has_actions_without_samples:
            return None
        if contents_of(saved).key != schema.KEY:
            return None  # an agent's results, which reading refuses
        message = (
            f"{folder} holds actions that came with no samples of the movement. They are used as "
            "they are, and the detector's settings have no effect."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
        files = [folder / name for name in FILES if (folder / name).exists()]
        sources = saved.sources | {str(file): sha256_of(file) for file in files}
        return record_of(Behavior, replace(contents_of(saved), sources=sources))

    def run(self) -> Behavior:
        """Read, analyse, and then exclude: participants first, and then trials."""
        if given := self._given_actions():
            return self._after_exclusions(given)
        study = read(self.data.logs, **self.data.model_dump(exclude={"logs"}))
        return self._after_exclusions(analyze(study, **self.detector.model_dump(exclude_none=True)))

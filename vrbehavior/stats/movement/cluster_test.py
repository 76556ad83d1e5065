"""Whether two conditions or groups differ in a time course, by a cluster-based permutation test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import VALUE
from vrbehavior.data.selection import select
from vrbehavior.data.time_courses import ALIGNMENTS, Courses
from vrbehavior.errors import NoResultError, check_range, quoted, refuse
from vrbehavior.stats._estimators.adjustment import summed
from vrbehavior.stats._estimators.clusters import find_clusters
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.factors import LACKED_A_CELL, Factors, need_two_levels
from vrbehavior.stats.grouping.levels import cell_name, levels_of
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row, need_participants
from vrbehavior.stats.inference.contrast_weights import Contrast, names_of
from vrbehavior.stats.movement.curves import LEAST_SHARE, Curves, narrow_to_curves
from vrbehavior.stats.movement.recorded import TRACED, analysed

MAX_PERMUTATIONS = 1_000_000
NOT_WHEN = (
    "The test says whether the curves differ, and not when: a cluster's first and last times are "
    "not themselves tested."
)

_CONDITION, _GROUP = " condition", " group"  # helper columns: level 1 is subtracted from level 0
_ALPHA = 0.05


def _two_levels(trials: pd.DataFrame, names: list[str], levels: Sequence[Any] | None) -> Contrast:
    """Return the second level of a factor minus the first, or no comparison without a factor."""
    if not names:
        return Contrast([{}], [1])
    if len(names) > 1:
        what = f"a cluster test compares the levels of one factor, and not of {', '.join(names)}"
        raise refuse(what, "Name one of them, and give the others as by")
    if levels is None:
        levels = levels_of(trials[names[0]])
        what = f"a cluster test compares two levels, and {quoted(names[0])} has {len(levels)}"
        if len(levels) < 2:
            return Contrast([{}], [1])  # each row then says why it has no result
        if len(levels) > 2:
            raise refuse(what, f"Choose two, as in levels={(levels[0], levels[-1])!r}")
    if not pd.api.types.is_list_like(levels) or len(set(levels)) != 2 or len(levels) != 2:
        what = f"the option levels must name two different levels, and not {quoted(levels)}"
        raise refuse(what, "Write it as in levels=(60, 180)")
    return Contrast.of({levels[1]: 1, levels[0]: -1}, names)


def _labelled(sample: Sample, used: pd.DataFrame, levels: Contrast, column: str) -> pd.DataFrame:
    """Return the trials at the levels that are compared, with their level's number in a column."""
    parts = [used[select(sample.table, cell)[used.index]] for cell in levels.cells]
    for cell in (cell for cell, part in zip(levels.cells, parts, strict=True) if part.empty):
        raise NoResultError(
            f"There is no curve for {cell_name(cell)}, since none of the "
            f"{sample.label.removeprefix('all ')} there has such a time course."
        )
    return pd.concat([part.assign(**{column: n}) for n, part in enumerate(parts)])


def _comparable(curves: Curves, pairs: list[Integers]) -> tuple[slice, str]:
    """Return the times at which the trials that have ended cannot have made a difference.

    The trials that are left are the slow ones. That changes both curves alike only while they have
    lost the same share. A gap of 1 / √n in that share is about the error of a mean of n trials.
    """
    n_running, cell = curves.n_running(curves.courses.blur_s), curves.cells.cell
    n_trials = np.bincount(cell, curves.n_trials)
    shares = summed(cell, n_running, len(n_trials)) / n_trials[:, None]
    gap = 0 * shares[0]
    for pair in pairs:
        gap = np.maximum(gap, np.ptp(shares[pair], axis=0) * np.sqrt(n_trials[pair].min()))
    rules = {
        "some participant has no trial that long": n_running.all(axis=0),
        "fewer than half of the trials are that long": (shares >= LEAST_SHARE).all(axis=0),
        "one curve has lost more of its trials than the other": gap <= 1,
    }
    points = curves.stretch(np.all(list(rules.values()), axis=0))
    ends = [past for past in (points.start - 1, points.stop) if 0 <= past < len(curves.times)]
    whys = (next(why for why, holds in rules.items() if not holds[past]) for past in ends)
    return points, " or ".join(dict.fromkeys(whys))


@dataclass(frozen=True)
class _Test:
    """A comparison of curves, to be run on each sample."""

    courses: Courses
    factors: Factors
    within: Contrast
    between: Contrast
    window: Floats
    n_permutations: int
    seed: int

    def _trials(self, sample: Sample) -> tuple[pd.DataFrame, int]:
        """Return the trials of those with both conditions, and how many are in other groups."""
        narrow_to_curves(sample, self.courses)
        used = self.factors.usable_trials(sample)
        for name in self.factors.names:
            need_two_levels(used, name)
        groups = _labelled(sample, used, self.between, _GROUP)
        n_others = len(sample.people()) - groups["participant"].nunique()
        sample.keep(groups)
        used = _labelled(sample, groups, self.within, _CONDITION)
        n_conditions = used.groupby("participant")[_CONDITION].nunique()
        complete = n_conditions.index[n_conditions == len(self.within.cells)]
        self.factors.tested_people(used, complete)
        used = sample.keep_people(used, complete, LACKED_A_CELL)
        need_participants(used.groupby(_GROUP)["participant"].nunique().min(), 2, " in each group")
        return used, n_others

    def _points(self, curves: Curves, pairs: list[Integers]) -> tuple[slice, list[str]]:
        """Return the times to test, and a note if the trials cut the window short."""
        (points, why), times, notes = _comparable(curves, pairs), curves.times, []
        asked = np.searchsorted(times, self.window + np.array([-1e-9, 1e-9])).tolist()
        if asked[0] < points.start or asked[1] > points.stop:
            low, high = times[points][[0, -1]]
            notes.append(
                f"The curves can be compared only from {low:g} to {high:g} s, because beyond that "
                f"{why}."
            )
        points = slice(max(points.start, asked[0]), min(points.stop, asked[1]))
        if points.stop - points.start < 2:
            advice = "There are too few times to test. Choose another window or alignment."
            raise NoResultError(" ".join([*notes, advice]))
        return points, notes

    def __call__(self, sample: Sample) -> Iterator[Row]:
        used, n_others = self._trials(sample)
        rows, alignment = used.index.to_numpy(), ALIGNMENTS[self.courses.align]
        cells = Cells(used.reset_index(drop=True), VALUE, [_CONDITION, _GROUP])
        keys = cells.units().sort_values(["participant", _CONDITION])
        units = keys.index.to_numpy().reshape(-1, len(self.within.cells))  # a row a participant
        groups = None
        if self.between.has_factors:
            groups = keys[_GROUP].to_numpy()[:: units.shape[1]] == 0
        curves, weights = Curves(self.courses, cells, rows), np.array(self.within.weights)
        # The cells that are subtracted are each group's conditions, or else the groups.
        of_people = cells.cell[units]
        pairs = np.unique(of_people, axis=0) if self.within.has_factors else [np.unique(of_people)]
        points, notes = self._points(curves, list(pairs))
        sample.adjusted(cells.reweighting())
        own, times = weights @ curves.scores(points)[units], curves.times[points]
        found = find_clusters(own, groups, self.n_permutations, self.seed)
        mean = own.mean(axis=0) if groups is None else own[groups].mean(0) - own[~groups].mean(0)
        if found.least_p >= _ALPHA:
            notes.append(
                "With so few participants p cannot fall below .05, so this test could not have "
                "found a difference."
            )
        durations_s = weights @ cells.disparities.scores(self.courses.duration_s[rows, None])[units]
        differ = alignment.is_stretched and len(find_clusters(durations_s, groups, 1, 0).mass) > 0
        if differ:
            notes.append(
                f"The conditions differ in how long {alignment.words} lasts, which alone can make "
                "stretched curves differ. To compare them in real time, pass align='first_action'."
            )
        shared = {
            alignment.name_of("tested_from"): times[0],
            alignment.name_of("tested_to"): times[-1],
            "threshold_t": found.threshold_t,
            "df": found.df,
            "n_permutations": found.n_permutations,
            "least_p": found.least_p,
            "n_clusters": len(found.mass),
            "durations_differ": differ,
            "n_left_out": len(sample.people(sample.group_rows)) - n_others - len(units),
            "also": " with an action" if alignment.needs_action else "",
            "estimator": "sign flips" if groups is None else "shuffled groups",
        }
        if not len(found.mass):
            notes.insert(0, "There is no cluster, since t never passes its threshold.")
            yield shared | {"cluster_mass": 0.0, "p": 1.0, "note": " ".join(notes)}
        for rank, n in enumerate(np.argsort(-np.abs(found.mass), kind="stable"), 1):
            yield shared | {
                "cluster": rank,
                alignment.name_of("start"): times[found.first[n]],
                alignment.name_of("end"): times[found.last[n]],
                "estimate": mean[found.first[n] : found.last[n] + 1].mean(),
                "cluster_mass": found.mass[n],
                "p": found.p[n],
                "note": " ".join([NOT_WHEN, *notes]),
            }


def cluster_test(
    data: Behavior,
    dv: str = "speed_deg_s",
    *,
    within: str | None = None,
    between: str | None = None,
    levels: Sequence[Any] | None = None,
    align: str = "onset",
    window: Sequence[float] | None = None,
    n_permutations: int = 10_000,
    seed: int = 0,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Test whether two conditions or two groups differ in a time course.

    Neighbouring times at which t passes its two-sided 5% value form a cluster. Each cluster's
    summed t is compared with the largest that arises when participants' conditions are swapped, or
    their groups shuffled. The test says that the curves differ, and never that they differ at a
    particular time.

    Parameters
    ----------
    data : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    dv : str, default "speed_deg_s"
        What the curves are of, as in :func:`time_course`.
    within : str, optional
        The factor of two conditions that each participant has, such as ``"visit"``.
    between : str, optional
        The column that divides participants into two groups. With ``within`` too, the test is of
        whether the conditions' difference differs between the groups.
    levels : pair of values, optional
        The two levels of ``within``, or else of ``between``, if it has more. The first is
        subtracted from the second.
    align : str, default "onset"
        How the trials are lined up, as in :func:`time_course`.
    window : pair of floats, optional
        The first and last time to test, if you chose them before seeing the data.
    n_permutations : int, default 10000
        How many permutations to draw. If there are no more than this, all are used and p is exact.
    seed : int, default 0
        The same seed gives the same p.
    by : str or list of str, optional
        Columns to split the result by. Each part gets its own test.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each cluster, the largest first, with the shared columns of
        :mod:`vrbehavior.stats`. Without a cluster there is one row, whose ``p`` is 1.

        - ``start_s``, ``end_s``: the cluster's extent. If trials are stretched, these names and
          the next end in ``_progress``.
        - ``tested_from_s``, ``tested_to_s``: the times that were tested.
        - ``estimate``: the mean difference within the cluster. The cluster was chosen for being
          large, so this overstates the effect, and has no interval.
        - ``cluster_mass``, ``p``: its summed t, and its p, which allows for all the times tested.
        - ``threshold_t``, ``df``, ``n_permutations``, ``n_clusters``: how the test was made.
        - ``least_p``: the smallest p that so many permutations allow.
        - ``durations_differ``: whether what was stretched lasts longer in one condition.

    Notes
    -----
    The test stops where a curve of :func:`time_course` does, or sooner where one condition has lost
    more of its n trials than the other, by over 1 / √n. So conditions that differ only in how long
    trials last do not seem to differ in their movement. Groups are compared by Welch's t.

    References
    ----------
    Maris, E., & Oostenveld, R. (2007). Nonparametric statistical testing of EEG- and MEG-data.
    *Journal of Neuroscience Methods, 164*, 177-190.

    Sassenhagen, J., & Draschkow, D. (2019). Cluster-based permutation tests of MEG/EEG data do not
    establish significance of effect latency or location. *Psychophysiology, 56*, e13335.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.synthetic.quest_log(10, 48).log))  # simulated
    >>> result = vb.stats.cluster_test(
    ...     behavior, within="disparity_deg", levels=(60, 180), align="first_action"
    ... )
    >>> result[["contrast", "start_s", "end_s", "p"]].head(1).round(3)
       contrast  start_s  end_s      p
    0  180 - 60      0.1   0.64  0.002
    """
    courses = Courses(analysed(data, "cluster_test"), dv, align)
    what = "the number of permutations (n_permutations)"
    check_range(what, n_permutations, 100, MAX_PERMUTATIONS, "")
    check_range("the seed", seed, 0, 2**63, "")
    analysis = Analysis("cluster_test", data, TRACED, subset, by)
    factors = Factors.of(analysis, within, between, None)
    if not factors.names:
        raise refuse(
            "the cluster test was not told which two curves to compare",
            "Name the factor of two conditions as in within='visit', or of two groups as in "
            "between='group'. The option by only splits the result",
        )
    of_conditions = _two_levels(analysis.trials, factors.within, levels)
    of_groups = _two_levels(analysis.trials, factors.between, None if factors.within else levels)
    limits = _window(window)
    test = _Test(courses, factors, of_conditions, of_groups, limits, int(n_permutations), int(seed))
    extent = [*map(ALIGNMENTS[align].name_of, ("start", "end", "tested_from", "tested_to"))]
    table = analysis.tabulate(
        test,
        measure=dv,
        labels=["contrast", "align", "cluster"],
        columns=[*extent[:2], "cluster_mass", "p", *extent[2:], "threshold_t", "df"],
        across=factors.names,
        n_permutations=np.nan,
        least_p=np.nan,
        n_clusters=np.nan,
        durations_differ=np.nan,
        estimator="",
        in_words="",
    )
    return Result(table.assign(dv=dv, align=align, **names_of(of_groups, of_conditions)))


def _window(window: Sequence[float] | None) -> Floats:
    try:
        first, last = map(float, (-np.inf, np.inf) if window is None else window)
    except (TypeError, ValueError):
        first = last = np.nan
    if not first < last:
        what = f"the window {quoted(window)} is not a first time and a later one"
        raise refuse(what, "Write it as in window=(0, 0.5)")
    return np.array([first, last])

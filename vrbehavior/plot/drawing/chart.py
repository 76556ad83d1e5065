"""A figure of a study: the trials that it draws, and the caption that says so."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils.angles import BIN_DEG, MAX_DISPARITIES, bin_centres
from vrbehavior._utils.arrays import Flags
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.measures import condition_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.scores import OF_A_LINE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, counted, refuse
from vrbehavior.plot.drawing import labels, style
from vrbehavior.stats.grouping.scores import measured_trials, usable
from vrbehavior.stats.grouping.tables import choose, default_subset, obstacle_to, some_names

DISPARITY = ["disparity_deg"]


class Chart:
    """A figure in the making. Whatever chooses its trials or draws on it adds to its caption."""

    def __init__(self, data: Record, ax: Axes) -> None:
        self.data, self.panels = data, [ax]
        self.shows_every_dot = False  # even if a few far ones then squash the means
        self.facts = ["Simulated data"] if contents_of(data).is_simulated else []

    def say(self, *facts: str) -> None:
        """Add sentences, without their full stops, to the caption. An empty one is left out."""
        self.facts += filter(None, facts)

    def caption(self) -> str:
        """Return what has been said, and what was excluded."""
        contents, facts = contents_of(self.data), list(self.facts)
        if len(contents.exclusions):
            why = "; ".join(labels.reasons(contents).unique()[:5])
            why = textwrap.shorten(why, 170, placeholder=" ...")
            facts.append(f"{counted(len(contents.exclusions), 'trial')} excluded: {why}")
        return " ".join(f"{labels.capitalised(fact)}." for fact in facts)

    def trials(
        self,
        dv: str,
        subset: str | None,
        factors: list[str],
        also: Sequence[str] = (),
        keep: Flags | None = None,
    ) -> pd.DataFrame:
        """Return the trials that have a measure and every factor.

        ``also`` names further measures that the figure needs, and ``keep`` masks the trials that it
        can draw. Many disparities are put in bins.
        """
        if dv in OF_A_LINE and "disparity_deg" in factors:
            what = (
                f"the {words_of(dv)} is fitted across all disparities, so they cannot be a factor"
            )
            raise refuse(what, "Leave disparity_deg out of the options by and panels")
        trials = measured_trials(self.data, dv, *also)
        subset = subset or default_subset(dv, trials, factors)
        trials, label = choose(trials, subset)
        if obstacle := obstacle_to(contents_of(self.data).trials, dv, subset, factors):
            raise NoResultError(obstacle)
        if trials.empty:
            raise NoResultError(
                f"The data hold no {label.removeprefix('all ')}, so there is nothing to draw. Pass "
                "subset='all' to draw the other trials, or loosen your filters if they left none."
            )
        trials, left_out = usable(trials, dv), []
        if keep is not None and (trials := trials[keep[trials.index]]).empty:
            raise NoResultError(f"None of the {label.removeprefix('all ')} can be drawn here.")
        for name in factors:
            words, n_missing = words_of(name), int(trials[name].isna().sum())
            if n_missing == len(trials):
                raise NoResultError(
                    f"This figure needs the {words}, which is missing on all trials. If the logs "
                    "hold it, name its column in a layout file. Otherwise this figure cannot be "
                    "drawn."
                )
            if n_missing:
                trials = trials.dropna(subset=name)
                left_out.append(f"The figure omits {counted(n_missing, 'trial')} with no {words}")
        sample = counted(trials["participant"].nunique(), "participant")
        label += f"{condition_of(dv)} from {sample}"
        if "disparity_deg" in factors and trials["disparity_deg"].nunique() > MAX_DISPARITIES:
            trials = trials.assign(disparity_deg=bin_centres(trials["disparity_deg"]))
            label += f", with disparities in bins of {BIN_DEG}°"
        self.say(label, *left_out, labels.mirror_note(dv, trials))
        return trials

    def with_setups(self, trials: pd.DataFrame, factors: list[str]) -> list[str]:
        """Add the setup and the model to the factors, where the trials to draw have several."""
        apart = [
            n for n in ("model", "setup") if n in contents_of(self.data).key and n not in factors
        ]
        return [*factors, *(name for name in apart if trials[name].nunique() > 1)]

    def trials_of_one_setup(self, dv: str, subset: str | None, *also: str) -> pd.DataFrame:
        """Return the same by disparity, for a figure that has no room to keep setups apart."""
        trials = self.trials(dv, subset, DISPARITY, also)
        if trials["setup"].nunique() > 1:
            setups = some_names(trials["setup"].unique())
            what = f"this figure shows one setup at a time, and the data hold several: {setups}"
            raise refuse(what, "Keep the trials of one setup, as in behavior.filter(setup=...)")
        return trials


@contextmanager
def new_chart(
    data: Data, ax: Axes | None, caption: bool, size_in: tuple[float, float] = style.SIZE_IN
) -> Iterator[tuple[Chart, Axes]]:
    """Yield a chart and its Axes, as ``style.drawing`` does, and write its caption at the end."""
    data = as_record(data)
    with style.drawing(ax, size_in) as ax:
        chart = Chart(data, ax)
        yield chart, ax
    style.title(ax, chart.caption(), show=caption, panels=chart.panels)

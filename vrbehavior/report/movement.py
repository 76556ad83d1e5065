"""The report's sections on what people did with the object: actions, time course, kinematics."""

from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from vrbehavior import plot, stats
from vrbehavior.data import unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import MIRROR_NOTE, describe, usual_kinematics
from vrbehavior.data.record import contents_of
from vrbehavior.plot.drawing.labels import capitalised
from vrbehavior.report import answers
from vrbehavior.report.blocks import Section
from vrbehavior.report.methods import methods_of
from vrbehavior.report.result_tables import measures_table, result_table
from vrbehavior.report.sections import PAIRED, binned, pictures_of_parts

_GRABS = ("n_grabs", "first_grab_s", "held_s")
_BEFORE_THE_ACTION_S = 0.25
_NAMES = {
    "peak_speed_exponent": "peak speed",
    "duration_exponent": "duration",
    "gain": "gain",
    "constant_error_deg": "constant error (°)",
    "variable_error_deg": "variable error (°)",
}


def _with_movement(behavior: Behavior) -> tuple[Behavior, str]:
    """Return the setups in which movement was recorded, and a sentence on any others."""
    is_traced = behavior["has_trace"].groupby(behavior["setup"]).any()
    if is_traced.all():
        return behavior, ""
    still = ", ".join(is_traced.index[~is_traced])
    said = f"This section leaves out the setup {still}, in which no trial's actions are known. "
    return behavior.filter(setup=list(is_traced.index[is_traced])), said


def actions(behavior: Behavior, by: list[str]) -> Section:
    """Return what people did with the object, and when."""
    if not behavior["has_trace"].any():
        lead = "No movement of the object was recorded, so there are no actions to analyse."
        if reasons := unknown.sentences(contents_of(behavior).trials):
            lead = " ".join(["No trial's actions are known.", *reasons])
        return Section("Actions and phases", lead)
    behavior, of_setups = _with_movement(behavior)
    in_bins = binned(behavior)
    figures = {
        "Actions per trial": plot.action_counts,
        "Phases of the response time": plot.phases,
        "Residual disparity after the last action": plot.residuals,
        "Response time by number of actions": plot.rt_by_actions,
    }
    pictures, left_out = pictures_of_parts(behavior, by, figures)
    lead = (
        "An action is one turn of the object. The response time has three phases: planning (before "
        "the first action), action (until the last action ends) and decision (from then to the "
        "answer). Trials without an action have no phases, so the tables give the percentage of "
        "trials with one. The Quadrant Hypothesis (Khazoum et al., 2025) predicts that at 60° "
        "people act if the two objects face different quadrants, and never otherwise: a difference "
        "of 100%."
    )
    sizes, quadrants = stats.amplitudes(in_bins, by=by), stats.quadrant_test(behavior, by=by)
    counts = stats.action_counts(in_bins, by=by)
    share, strategies = "share_with_action", stats.strategies(behavior, by=by)
    tables = [
        measures_table("Number of actions", counts),
        result_table("Amplitude of an action", sizes, "Degrees", form="{:.1f}"),
        measures_table("Phases of the response time", stats.phases(in_bins, by=by), share),
        measures_table("Alignment after the last action", stats.residuals(in_bins, by=by)),
        *(
            result_table(
                f"Correlation of the number of actions with {time}",
                stats.rt_action_correlation(in_bins, subtract_action_time=subtract, by=by),
                "r within participants",
                *("df", "p", "pooled_r"),
            )
            for time, subtract in (("response time", False), ("planning plus decision time", True))
        ),
        result_table(
            "Quadrant Hypothesis: trials with an action, different minus same quadrant",
            quadrants,
            "Difference",
            *("cell_means", *PAIRED),
            form="{:.0%}",
        ),
        measures_table("Each participant's strategy", strategies),
    ]
    found = [("Actions", answers.of_means(counts[counts["dv"] == "n_actions"]))]
    return Section(
        "Actions and phases", of_setups + lead + left_out, pictures, tables, answers=found
    )


def over_time(behavior: Behavior, by: list[str]) -> Section | None:
    """Return the mean speed over time, the main sequence and the aim, if there are actions."""
    if not behavior["n_actions"].sum() or contents_of(behavior).has_actions_without_samples:
        return None
    behavior, _ = _with_movement(behavior)
    is_sized = behavior["first_amplitude_deg"].notna().any()  # a stick's gain may be unknown
    dv, title = ("speed_deg_s", "Speed") if is_sized else ("moving", "Trials in an action")

    def draw(part: Behavior, ax: Axes) -> None:
        plot.time_course(part, dv, align="first_action", ax=ax)
        ax.set_xlim(left=max(ax.get_xlim()[0], -_BEFORE_THE_ACTION_S))

    pictures, left_out = pictures_of_parts(behavior, by, {f"{title} over time": draw})
    pictures = [replace(own, methods=["time_course"] if own.address else []) for own in pictures]
    lead = (
        "The curves are lined up at the start of each trial's first action. The main sequence is "
        "how an action's peak speed and duration grow with its amplitude: their exponents are 0 "
        "and 1 for an object that turns at one speed until it is stopped. A first action that is "
        "aimed perfectly has a gain of 1 and no error."
    )
    tables = []
    for title, estimate, result in (
        ("Main sequence", "Exponent", stats.main_sequence(behavior, by=by)),
        ("Aim of the first action", "Estimate", stats.aiming(behavior, by=by)),
    ):
        named = result.assign(dv=result["measure"].map(_NAMES).fillna(result["dv"]))
        table = result_table(title, named, estimate, names={n: capitalised(n) for n in named["dv"]})
        tables.append(replace(table, methods=methods_of(result)))
    return Section("The movement over time", lead + left_out, pictures, tables)


def kinematics(behavior: Behavior, by: list[str]) -> Section | None:
    """Return the kinematic measures that the study has, with their figures, or None."""
    if not (measures := usual_kinematics(behavior)):
        return None
    behavior, _ = _with_movement(behavior)
    contents, in_bins = contents_of(behavior), binned(behavior)
    has_target, figures = "mean_disparity_deg" in measures, dict[str, Any]()
    has_mirrors = has_target and bool(contents.trials["is_match"].eq(False).any())
    if has_target:
        figures["Disparity over time"] = plot.disparity_over_time
    if has_mirrors:
        mirrors = partial(plot.disparity_over_time, subset="correct_mirror")
        figures["Disparity over time, mirror trials"] = mirrors
    if contents.traces.orientation is not None:
        figures["Axes of rotation of the first actions"] = plot.turn_axes
    figures["Peak speed of the first action"] = partial(plot.means, dv="peak_speed_deg_s")
    pictures, left_out = pictures_of_parts(behavior, by, figures)
    of_actions = [name for name in measures if describe(name).needs == "action"]
    groups = {
        "Measures of the whole trial": [
            name for name in measures if name not in (*of_actions, *_GRABS)
        ],
        "Measures of the first action": of_actions,
        "Grabs of the object": [name for name in measures if name in _GRABS],
    }
    tables = [
        measures_table(title, stats.means(in_bins, names, by=by))
        for title, names in groups.items()
        if names
    ]
    lead = (
        "The angular path length is all the rotation in a trial, added up. Path efficiency is the "
        "angle between the first and the last orientation divided by that length, so it is 1 for a "
        "direct turn. Smoothness (SPARC) is negative, and nearer to 0 for a smoother movement."
    )
    if has_mirrors:
        lead += f" {capitalised(MIRROR_NOTE)}."
    return Section("Kinematics", lead + left_out, pictures, tables)

"""The report's section on how the object was turned, for orientations and tracked hands."""

from functools import partial
from typing import Any

from vrbehavior import plot, stats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import describe, usual_kinematics
from vrbehavior.data.record import contents_of
from vrbehavior.plot.drawing.labels import MIRROR_NOTE, capitalised
from vrbehavior.report.blocks import Section
from vrbehavior.report.result_tables import measures_table
from vrbehavior.report.sections import binned, pictures_of_parts

_GRABS = ("n_grabs", "first_grab_s", "held_s")


def section(behavior: Behavior, by: list[str]) -> Section | None:
    """Return the kinematic measures that the study has, with their figures, or None."""
    if not (measures := usual_kinematics(behavior)):
        return None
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

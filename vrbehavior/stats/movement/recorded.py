"""What every analysis of the movement needs: a Behavior, with its samples."""

from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import MIRROR_NOTE
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.stats.grouping.sample import Sample

TRACED = "n_actions"  # the measure that a trial has if its movement is known


def analysed(data: object, function: str) -> Contents:
    """Return what a Behavior holds, and refuse anything else."""
    if not isinstance(data, Behavior):
        what = f"{function} needs a Behavior, which holds the recorded movement and its actions"
        given = type(data).__name__
        raise refuse(what, f"Pass the Behavior from vb.analyze(study), and not a {given}")
    return contents_of(data)


def need_samples(contents: Contents) -> None:
    """Stop a result for actions, such as a model's, that came without their movement."""
    if contents.has_actions_without_samples:
        raise NoResultError(
            "These actions came with no recorded movement, so their speed over time is unknown. "
            "Their number, size and timing can still be analysed."
        )


def note_mirrors(sample: Sample) -> None:
    """Add the caveat for a result about the target, if some of its trials are mirrored."""
    if sample.table["is_match"].take(sample.rows).eq(False).any():
        sample.notes += (f"{MIRROR_NOTE.capitalize()}.",)

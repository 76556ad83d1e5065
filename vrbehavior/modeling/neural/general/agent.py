"""The agent ``neural-general``: networks for any style and axis, behind the shared interface."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.transform import Rotation

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.progress import progress
from vrbehavior.data import targets
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Acts, column, for_every_row
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.figures import SeenFigures
from vrbehavior.modeling.neural.general import evaluation, judging, stages, thinking
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.general.sighting import Sighting, sighting_of
from vrbehavior.modeling.neural.interface import NetworkAgent
from vrbehavior.modeling.neural.scoring import by_disparity, scores_row
from vrbehavior.modeling.neural.thinking import Thinking
from vrbehavior.modeling.pictures import has_pictures
from vrbehavior.modeling.running import rows_taken_from
from vrbehavior.stimuli import trial_lists
from vrbehavior.stimuli.images import read_picture
from vrbehavior.stimuli.trial_scenes import UNITY, VERTICAL


def _action(turn: Floats, trial: Mapping[Any, Any]) -> tuple[float, ...]:
    """Return a turn of the view as an amplitude and, for a trial drawn in 3D, an axis."""
    vector_deg = Rotation.from_matrix(turn).as_rotvec(degrees=True)
    angle_deg, no_axis = float(np.linalg.norm(vector_deg)), np.full(3, np.nan)
    if trial["is_named"]:  # a lab's pictures do not show which way its log counts angles
        return -angle_deg if trial["turns_back"] else angle_deg, *no_axis
    if trial["in_3d"]:
        return angle_deg, *(vector_deg * UNITY / angle_deg)
    return vector_deg @ VERTICAL * (-1 if trial["flipped"] else 1), *no_axis


def _how_shown(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return what ``_action`` needs to know of each pair."""
    names_a_shape = pairs.reindex(columns=["movable_shape"])["movable_shape"].notna().to_numpy()
    turn_deg = angles.wrap(column(pairs, "target_deg") - column(pairs, "movable_deg"))
    return pd.DataFrame(
        {
            "is_named": has_pictures(pairs),
            "turns_back": turn_deg < 0,
            "in_3d": trial_lists.in_3d(pairs),
            "flipped": (column(pairs, "is_match") == 0) & ~names_a_shape,
        }
    )


class GeneralAgent(NetworkAgent[GeneralNetworks]):
    """Reads both figures as chains of cubes in 3D. It is given only the pictures of each trial.

    A trial that names no pictures is drawn. With two azimuths, it is drawn as in the paper, and
    turned about the vertical only. Otherwise it is seen from the Z axis of its orientations, as on
    the stage that ``design`` plans.
    """

    name = "neural-general"
    told_the_answer = False
    shipped_weights = "general.safetensors"
    takes_any_style = True
    stages = stages.BY_ARCHITECTURE
    build = GeneralNetworks

    @cached_property
    def _figures(self) -> SeenFigures[Sighting]:
        return SeenFigures(partial(sighting_of, self.networks))

    def _judgements(self, pairs: pd.DataFrame, axes: Iterable[str]) -> Iterator[judging.Judgement]:
        with progress("Judging pairs", len(pairs)) as advance:
            for seen, axis in zip(self._figures.pairs(pairs), axes, strict=True):
                if isinstance(seen, str):
                    yield judging.Judgement(reason=seen)
                else:
                    yield judging.judge_sightings(self.networks, *seen, axis)
                advance(1)

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``. The networks are deterministic, so a repeated stimulus is run once."""
        pairs = Pairs.of(stimuli)
        shown = pairs.stimuli.drop(columns=["person", "has_stick"], errors="ignore")
        which = np.asarray(shown.groupby(list(shown), sort=False, dropna=False).ngroup(), np.int64)
        first = np.unique(which, return_index=True)[1]
        distinct = shown.take(first).reset_index(drop=True)
        how = _how_shown(distinct)
        axes = np.select([how["is_named"], how["in_3d"]], [self.axis, "any"], "vertical").tolist()
        with rows_taken_from(pairs.trial[first]):
            judgements = list(self._judgements(distinct, axes))
        rows = [
            (stimulus, *_action(one.turn, trial))
            for stimulus, (one, trial) in enumerate(
                zip(judgements, how.to_dict("records"), strict=True)
            )
            if one.turn is not None
        ]
        actions = pd.DataFrame(rows, columns=["stimulus", "amplitude_deg", *targets.AXIS])
        if not (how["in_3d"] & ~how["is_named"]).any():
            actions = actions.drop(columns=targets.AXIS)
        said = judging.answers_table(judgements)
        responses = said[["response_match", "reason"]].assign(steps=column(said, "n_actions") + 1)
        acts = for_every_row((responses, actions), which)
        return pairs.as_trials(acts, column(said, "p_match")[which], rng)

    def read(self, path: Path) -> Image.Image:
        """Return the picture in colour, at its own size."""
        return read_picture(path)

    def thinking(self, pictures: Sequence[Image.Image]) -> Thinking:
        """Show each chain over its picture, and then as it is imagined and turned."""
        return thinking.account_of(self.networks, pictures, self.axis)

    def judge(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """See ``NetworkAgent.judge``. A figure that several pairs show is seen once."""
        return judging.answers_table(self._judgements(pairs, [self.axis] * len(pairs)))

    def evaluate(
        self, split: str, n_pairs: int | None, seed: int, robustness: bool
    ) -> tuple[pd.DataFrame, str]:
        """Score turns about any axis, in familiar styles and a new one, and the paper's trials."""
        if robustness:
            what = "the agent neural-general is always scored in several styles of drawing"
            raise refuse(what, "Leave out --robustness, which is for the agent neural")
        rows = []
        for test in evaluation.TESTS:
            trials = evaluation.trials_of(test, split, n_pairs, seed)
            done = evaluation.responses(self.networks, test, trials, seed)
            row = scores_row(test, split, seed, done)
            row["calibration_error"] = evaluation.calibration_error(done)
            row["familiar"] = float(done["familiar"].mean())
            rows.append(row | by_disparity(done, "correct", "correct"))
        errors = ", ".join(f"{row['calibration_error']:.3f}" for row in rows)
        return pd.DataFrame(rows), (
            f"The expected calibration errors of the rows are {errors}. Each is the mean gap "
            'between the probability that the agent gives to "same" and how often that is true.'
        )

"""The agent ``neural-general``: networks for any style and axis, behind the shared interface."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.progress import progress
from vrbehavior.data import targets
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Acts, distinct_rows, for_every_row
from vrbehavior.modeling.figures import SeenFigures
from vrbehavior.modeling.neural.general import evaluation, judging, stages, thinking
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.interface import NetworkAgent
from vrbehavior.modeling.neural.scoring import by_disparity, scores_row
from vrbehavior.modeling.neural.thinking import Thinking
from vrbehavior.stimuli import camera, chains, pairs, trial_lists
from vrbehavior.stimuli.images import read_picture
from vrbehavior.stimuli.ray_casting import Scene

_ORIENTATIONS = [*targets.TARGET, *targets.MOVABLE]
_UNITY = np.array([1, -1, -1])  # from a rotation's vector on Unity's stage to ours, and back
_VERTICAL = camera.world_to_camera(0.0) @ (0, -1, 0)  # in the view, the axis of a growing azimuth


def _views(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Return ``trial_lists.views_of``, with the orientations of the trials in 3D."""
    is_free = trial_lists.in_3d(stimuli)
    upright = stimuli.drop(columns=_ORIENTATIONS, errors="ignore")
    upright.loc[is_free, ["target_deg", "movable_deg"]] = 0.0
    views = trial_lists.views_of(upright, chains.checked)
    views[_ORIENTATIONS] = np.where(is_free, targets.rows_of(stimuli, _ORIENTATIONS), 0).T
    return views.assign(in_3d=is_free)


def _scenes(view: "pd.Series[float]") -> Iterator[Scene]:
    """Yield the target and the movable object. A flipped one is the mirror image, turned back."""
    shape, movable = (chains.checked(str(view[name])) for name in ("shape", "movable_shape"))
    if view["in_3d"]:
        quaternions = view[_ORIENTATIONS].to_numpy(float).reshape(2, 4) * (*_UNITY, 1)
        poses = Rotation.from_quat(quaternions).as_matrix()
    else:
        movable_deg = view["movable_deg"] * (-1 if view["flipped"] else 1)
        poses = camera.world_to_camera([view["target_deg"], movable_deg])
    yield Scene(shape, poses[0], pairs.CENTRE)
    yield Scene(chains.mirror(movable) if view["flipped"] else movable, poses[1], pairs.CENTRE)


def _action(turn: Floats, view: "pd.Series[float]") -> tuple[float, ...]:
    """Return a turn of the view as an amplitude and, in 3D, an axis."""
    vector_deg = Rotation.from_matrix(turn).as_rotvec(degrees=True)
    if view["in_3d"]:
        amplitude_deg = float(np.linalg.norm(vector_deg))
        return amplitude_deg, *(vector_deg * _UNITY / amplitude_deg)
    return vector_deg @ _VERTICAL * (-1 if view["flipped"] else 1), *np.full(3, np.nan)


class GeneralAgent(NetworkAgent[GeneralNetworks]):
    """Reads both figures as chains of cubes in 3D. It is given only the pictures of each trial.

    Trials with two azimuths are drawn as in the paper, and turned about the vertical only. Others
    are seen from the Z axis of their orientations, as on the stage that ``design`` plans.
    """

    name = "neural-general"
    told_the_answer = False
    shipped_weights = "general.safetensors"
    takes_any_style = True
    stages = stages.BY_ARCHITECTURE
    build = GeneralNetworks

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``. The networks are deterministic, so a repeated stimulus is run once."""
        distinct, which = distinct_rows(_views(stimuli))
        responses, rows = [], []
        with progress("Judging pairs", len(distinct)) as advance:
            for stimulus, (_, view) in enumerate(distinct.iterrows()):
                pictures = (pairs.picture(scene, pairs.PAPER_STYLE) for scene in _scenes(view))
                seen = [judging.sightings_in(self.networks, x, 1)[0].seen for x in pictures]
                axis = None if view["in_3d"] else _VERTICAL
                *turning, last = self.networks.think(seen[0], seen[1], axis)
                says_match = last.p_match > 0.5 if last.turn is None else None
                responses.append((says_match, len(turning) + 1))
                rows += [(stimulus, *_action(x.turn, view)) for x in turning if x.turn is not None]
                advance(1)
        actions = pd.DataFrame(rows, columns=["stimulus", "amplitude_deg", *targets.AXIS])
        if not distinct["in_3d"].any():
            actions = actions.drop(columns=targets.AXIS)
        answers = pd.DataFrame(responses, columns=["response_match", "steps"])
        return for_every_row((answers.astype({"response_match": "boolean"}), actions), which)

    def read(self, path: Path) -> Image.Image:
        """Return the picture in colour, at its own size."""
        return read_picture(path)

    def thinking(self, pictures: Sequence[Image.Image]) -> Thinking:
        """Show each chain over its picture, and then as it is imagined at each look."""
        return thinking.account_of(self.networks, pictures, self.axis)

    def judge(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """See ``NetworkAgent.judge``. A figure that several pairs show is seen once."""
        judgements = (
            judging.Judgement(reason=seen)
            if isinstance(seen, str)
            else judging.judge_sightings(self.networks, *seen, self.axis)
            for seen in SeenFigures(partial(judging.sighting_of, self.networks)).pairs(pairs)
        )
        return judging.answers_table(judgements, len(pairs), "Judging pairs")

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

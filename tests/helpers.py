"""Small logs, and ways to write one study in other shapes."""

import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

import vrbehavior as vb

ROOT = Path(__file__).parents[1]
LAYOUTS = ROOT / "data_schema" / "layouts"
HOSTILE = "<i>$a_&$"
KEY = ["participant", "setup", "session", "trial"]


def small_log(**second_row):
    """Three made-up trials as text cells. The second, in row 3 of its file, can be changed."""
    log = pd.DataFrame(
        {
            "session_ID": "1",
            "trial_ID": ["1", "2", "10"],
            "subject_ID": "Zoë",
            "cohort_ID": "-1",
            "response_time_sec": ["1.5", "2.25", "3.125"],
            "response_decision": ["Match", "Match", "Mismatch"],
            "trial_condition": ["Match", "Mismatch", "Mismatch"],
            "shape_description": "bbbdddrrb",
            "angular_disparity": ["0", "60", "120"],
            "object_angles": ["{'1': 5.5, '2': 5.5}", "{'1': 70, '2': 10}", "{'1': 0, '2': 120}"],
            "thumbstick_angle": ["[]", "[0.0, 25.0, 50.0]", "[0.0, 330.0, 300.0, 270.0]"],
            "thumbstick_time_sec": ["[]", "[1.0, 1.1, 1.2]", "[2.0, 2.1, 2.2, 2.3]"],
            "vr_setup": "Action",
        }
    )
    for column, cell in second_row.items():
        log.loc[1, column] = cell
    return log


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, lineterminator="\n")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_quietly(*arguments, **options):
    """For tests of something other than the warnings, which the Study still carries."""
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        return vb.read(*arguments, **options)


def analyzed(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        return vb.analyze(vb.read(*arguments, **options))


def assert_same_actions(ours, expected):
    # A peak speed is judged against the frames around it, which two forms of a log may not share.
    first, second = ours.actions.copy(), expected.actions.copy()
    peaks = first.pop("peak_velocity_deg_s"), second.pop("peak_velocity_deg_s")
    pd.testing.assert_series_equal(*peaks, rtol=0.01)
    pd.testing.assert_frame_equal(first, second, atol=1e-5, rtol=0)
    columns = [*KEY, "n_actions", "planning_s", "action_s", "decision_s"]
    pd.testing.assert_frame_equal(ours.trials[columns], expected.trials[columns], atol=1e-6, rtol=0)


def as_frames(study):
    """Each trial's samples, after one frame at stimulus onset, with the trial's columns."""
    trials = study.trials.drop(columns="has_trace")
    onsets = trials[KEY].assign(time_s=0.0, angle_deg=0.0)
    frames = trials.merge(pd.concat([onsets, study.samples]), on=KEY)
    frames["start_time"] = 100 + 30.0 * frames.groupby(KEY, sort=False).ngroup()
    return frames


def as_stick(study, frame_rate_hz=72):
    """Every frame's deflection, as an application that logs the stick would have seen it."""
    samples = dict(list(study.samples.groupby(KEY)))
    parts = []
    for trial in study.trials[[*KEY, "rt_s"]].itertuples(index=False):
        time_s = np.arange(0, trial.rt_s, 1 / frame_rate_hz)
        own = samples.get(trial[:4], {"time_s": [0], "angle_deg": [0]})
        angle = np.interp(time_s, own["time_s"], own["angle_deg"])
        stick = (np.diff(angle, append=angle[-1]) * frame_rate_hz / 360).clip(-1, 1)
        parts.append(pd.DataFrame({**trial._asdict(), "time_s": time_s, "stick": stick.round(4)}))
    return pd.concat(parts)


def simulated_people(agent, n_participants, n_trials, seed=1):
    """An agent's behaviour, under the names of participants p1, p2 and so on."""
    trials = vb.modeling.balanced_trials(n_participants * n_trials, seed=seed)
    names = np.repeat([f"p{n + 1}" for n in range(n_participants)], n_trials)
    return vb.modeling.simulate(agent, trials.assign(participant=names), seed=seed)


def run_without_torch(*arguments):
    """Run a command with torch hidden. A None in sys.modules would do that too, and break SciPy."""
    script = """
import importlib.machinery as machinery
find = machinery.PathFinder.find_spec
machinery.PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
from vrbehavior.cli import main
main()
"""
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@dataclass
class LogNormal:
    """An agent whose exact likelihood is known: a log-normal time, and errors at random."""

    base_s: float = 2.0
    slope_s_per_deg: float = 0.01
    spread: float = 0.4
    mirror_s: float = 1.0
    error_rate: float = 0.1

    bounds: ClassVar = {
        "base_s": (0.5, 5),
        "slope_s_per_deg": (0, 0.04),
        "spread": (0.05, 1),
        "mirror_s": (0, 4),
        "error_rate": (0, 0.4),
    }

    def mean_log(self, stimuli):
        turning_s = self.slope_s_per_deg * stimuli["disparity_deg"].to_numpy()
        return np.log(self.base_s + turning_s + self.mirror_s * ~stimuli["is_match"].to_numpy(bool))

    def act(self, stimuli, rng):
        says_match = stimuli["is_match"].to_numpy(bool) ^ (
            rng.random(len(stimuli)) < self.error_rate
        )
        rt_s = rng.lognormal(self.mean_log(stimuli), self.spread)
        return pd.DataFrame({"response_match": says_match, "rt_s": rt_s}), pd.DataFrame()

    def exact(self, stimuli, observed):
        z = (np.log(observed["rt_s"].to_numpy()) - self.mean_log(stimuli)) / self.spread
        is_right = observed["correct"].to_numpy(float) == 1
        return {
            "answer": np.log(np.where(is_right, 1 - self.error_rate, self.error_rate)),
            "time": -(z**2) / 2 - np.log(self.spread * np.sqrt(2 * np.pi)),
        }


class WithFormula(LogNormal):
    log_likelihood = LogNormal.exact

"""Simulated studies without traces, whose true effects are known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.study import Study
from vrbehavior.errors import check_range
from vrbehavior.synthetic.logs import ACCURACY, CONDITIONS, participant_names


def response_times(
    n_participants: int = 15,
    n_trials: int = 96,
    *,
    slope_ms_per_deg: float = 12.0,
    slope_sd_ms_per_deg: float = 5.0,
    seed: int = 0,
) -> Study:
    """Simulate answers and response times with a known rotation slope, and no movement.

    Participants differ in slope and in intercept, and the noise is skewed as real times are.

    Parameters
    ----------
    n_participants : int, default 15
        How many people to simulate.
    n_trials : int, default 96
        How many trials each of them does.
    slope_ms_per_deg : float, default 12
        The population's mean slope of response time over disparity.
    slope_sd_ms_per_deg : float, default 5
        The standard deviation of the slopes between participants.
    seed : int, default 0
        The same seed gives the same data.

    Returns
    -------
    Study
        Match and mirror trials at 0°, 60°, 120° and 180°, of which about 95% are correct.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.synthetic.response_times(n_participants=10, n_trials=40)
    Study(simulated, 400 trials, 10 participants, 0 excluded)
    """
    check_range("the slope (slope_ms_per_deg)", slope_ms_per_deg, 0, 1000, "ms/°")
    check_range("the slope's SD (slope_sd_ms_per_deg)", slope_sd_ms_per_deg, 0, 1000, "ms/°")
    participants = participant_names(n_participants, n_trials, seed)
    rng = np.random.default_rng(seed)
    size = (n_participants, n_trials)
    conditions = np.array(CONDITIONS)[rng.permuted(np.indices(size)[1], axis=1) % len(CONDITIONS)]
    disparity_deg, is_match = conditions[..., 0], conditions[..., 1] == 1
    slope = rng.normal(slope_ms_per_deg, slope_sd_ms_per_deg, (n_participants, 1)) / 1000
    # Raising everyone by the steepest fall keeps all times positive without changing any slope.
    intercept_s = rng.lognormal(0, 0.35, (n_participants, 1)) - 180 * min(slope.min(), 0)
    correct = rng.random(size) < ACCURACY
    columns = {
        "trial": np.indices(size)[1] + 1,
        "disparity_deg": disparity_deg,
        "is_match": is_match,
        "response_match": is_match == correct,
        "correct": correct,
        "rt_s": intercept_s + slope * disparity_deg + rng.lognormal(0, 0.6, size),
    }
    trials = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    return Study(trials.assign(participant=np.repeat(participants, n_trials), simulated=True))


def training_study(
    n_control: int = 12,
    n_training: int = 12,
    n_trials: int = 64,
    *,
    effect_ms_per_deg: float = 0.0,
    seed: int = 0,
) -> Behavior:
    """Simulate a control group and a training group, each tested before and after.

    Apart from the training effect, nothing differs between groups or visits on average, though
    each person changes in their own way. Older people are slower.

    Parameters
    ----------
    n_control, n_training : int, default 12
        How many people each group has.
    n_trials : int, default 64
        How many trials a person does in each visit.
    effect_ms_per_deg : float, default 0
        How much more the training group's rotation slope falls than the control group's.
    seed : int, default 0
        The same seed gives the same data.

    Returns
    -------
    Behavior
        Trials with the further columns ``group``, ``visit`` and ``age``. Their actions have an
        amplitude but no onset or offset.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> simulated = vb.synthetic.training_study(effect_ms_per_deg=5)
    >>> simulated["visit"].unique().tolist()
    ['pre', 'post']
    """
    check_range("the effect of training (effect_ms_per_deg)", effect_ms_per_deg, -10, 10, "ms/°")
    option = "the size of the smaller group (n_control or n_training)"
    check_range(option, min(n_control, n_training), 1, 10_000, "participants")
    names = participant_names(n_control + n_training, 2 * n_trials, seed)
    rng, size = np.random.default_rng(seed), (len(names), 2, n_trials)
    person, visit, trial = np.indices(size)
    conditions = np.array(CONDITIONS)[rng.permuted(trial, axis=2) % len(CONDITIONS)]
    disparity_deg, is_match = conditions[..., 0], conditions[..., 1] == 1
    age, trains = rng.integers(18, 45, len(names))[person], person >= n_control

    def person_effect(sd: float) -> Floats:
        """Draw an effect for each person, plus one of half that SD for each of their visits."""
        return rng.normal(0, sd, (len(names), 1, 1)) + rng.normal(0, sd / 2, (len(names), 2, 1))

    slope = (14 + person_effect(4) - effect_ms_per_deg * trains * visit) / 1000
    intercept_s = 0.03 * age + 0.6 * np.exp(person_effect(0.4))
    rt_s = intercept_s + slope * disparity_deg + rng.lognormal(0, 0.6, size)
    correct = rng.random(size) < expit(2.8 + person_effect(0.5) - disparity_deg / 180)
    log_rate = -1 + person_effect(0.4) + (0.008 + person_effect(0.001)) * disparity_deg
    n_actions = rng.poisson(np.exp(log_rate))
    columns = {
        "participant": np.array(names)[person],
        "session": visit + 1,
        "trial": trial + 1,
        "disparity_deg": disparity_deg,
        "is_match": is_match,
        "response_match": is_match == correct,
        "correct": correct,
        "rt_s": rt_s.clip(0.3).round(4),
        "n_actions": n_actions,
        "group": np.where(trains, "training", "control"),
        "visit": np.where(visit, "post", "pre"),
        "age": age,
    }
    trials = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    trials = trials.assign(setup="default", has_trace=True, simulated=True)
    actions = trials[schema.KEY].take(np.repeat(trials.index, trials["n_actions"]))
    actions["action"] = actions.groupby(level=0).cumcount() + 1
    return Behavior(trials, actions.assign(amplitude_deg=rng.lognormal(4.2, 0.4, len(actions))))

"""The aligners on the study of Khazoum et al. 2025, and the calibration of detectability.

python -m benchmarks.aligners [defaults speed people no_stick itself flaws]
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd

import vrbehavior as vb
from vrbehavior import modeling
from vrbehavior.modeling.parameters import parameters_of

TRAITS = ["pace", "readiness"]


def show(table):
    print(table.round(3).to_string(), flush=True)


def defaults(action, no_action):
    """Print the fits from which the defaults are rounded."""
    both = vb.analyze(vb.read(vb.datasets.khazoum_2025()))
    agents = {"aligner": modeling.AlignerAgent(), "neural-aligner": modeling.NeuralAlignerAgent()}
    show(pd.DataFrame({name: parameters_of(agent.fit(both)) for name, agent in agents.items()}))


def speed(action, no_action):
    for name in ("aligner", "neural-aligner"):
        began_s = time.process_time()
        trials = modeling.simulate(name, action.trials, 200).trials
        spent_s, accuracy = time.process_time() - began_s, trials["correct"].mean()
        print(f"{name}, 200 runs: {spent_s:.1f} s of processor time, {accuracy:.1%} correct")


def _traits(agent, behavior):
    table = modeling.fit_participants(agent, behavior).set_index("participant")[TRAITS]
    return table.assign(pace=np.log(table["pace"]))


def people(action, no_action):
    """Recover the traits of simulated participants, and split real ones' trials in half."""
    rng, trials = np.random.default_rng(0), action.trials
    drawn = trials.sample(200 * 100, replace=True, random_state=rng)
    drawn = drawn.assign(participant=np.arange(len(drawn)) // 100, trial=np.arange(len(drawn)))
    made = modeling.simulate("aligner", drawn)
    truth = made.trials.groupby("participant")[["true_pace", "true_readiness"]].first()
    truth = truth.set_axis(TRAITS, axis=1).assign(pace=lambda table: np.log(table["pace"]))
    print("Recovery in 200 simulated participants of 100 trials, after a fit to them all (r):")
    show(_traits(modeling.AlignerAgent().fit(made), made).corrwith(truth))
    halves = []
    for _ in range(100):
        place = trials.assign(u=rng.random(len(trials))).groupby("participant")["u"].rank()
        first, second = (_traits("aligner", action.filter(place % 2 == k)) for k in (0, 1))
        halves.append(first.corrwith(second))
    r = pd.DataFrame(halves).mean()
    print("Real participants, over 100 random halves of their trials:")
    show(pd.DataFrame({"split_half": r, "reliability": 2 * r / (1 + r)}))


def no_stick(action, no_action):
    """Print the held-out log likelihood of the No-Action trials."""
    show(vb.compare(no_action, ["aligner", "corrective"]).likelihoods().iloc[:, :8])


def _detectabilities(stand_ins, models):
    scores = vb.compare(stand_ins, models, strict=True).strict_scores().iloc[:, :6]
    return scores[scores["score"].str.startswith("detectability")]


def itself(action, no_action):
    """Score an agent's runs against another of its own. The aligner's studies differ, by chance."""
    for name, n_studies, n_runs in (("corrective", 1, 10), ("aligner", 8, 3)):
        scores = pd.concat(
            _detectabilities(
                modeling.simulate(name, action.trials, seed=study),
                modeling.simulate(name, action.trials, n_runs, seed=100 + study),
            )
            for study in range(n_studies)
        )
        show(scores.groupby(["model", "score"])["estimate"].agg(["mean", "std", "min", "max"]))


def flaws(action, no_action):
    """Score the aligner's runs, with planted flaws, against one without."""
    agent = modeling.AlignerAgent()
    variants = {
        "careless answers": replace(agent, lapse_rate=0.5),
        "stops 25° aside": replace(agent, offset_deg=25),
        "decides twice as slowly": replace(agent, clock=replace(agent.clock, decision_s=2.5)),
    }
    models = {name: modeling.simulate(x, action.trials, 10, seed=1) for name, x in variants.items()}
    show(_detectabilities(modeling.simulate(agent, action.trials), models))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (defaults, speed, people, no_stick, itself, flaws)}
    logs = [vb.analyze(vb.read(log)) for log in vb.datasets.khazoum_2025()]
    for name in sys.argv[1:] or jobs:
        jobs[name](*logs)

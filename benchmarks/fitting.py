"""Fits by likelihood, on simulated studies whose parameters are known.

python -m benchmarks.fitting [exact known shipped models speed] [N_STUDIES]
"""

import sys
import time

import pandas as pd

import vrbehavior as vb
from tests.helpers import LogNormal, WithFormula, simulated_people
from vrbehavior import modeling


def show(table):
    shown = pd.DataFrame(table).drop(columns=["note", "is_simulated"], errors="ignore")
    print(shown.round(3).to_string(index=False), flush=True)


def _real_trials():
    return vb.read(vb.datasets.khazoum_2025()[0]).trials


def exact(n_studies):
    """Print the simulated less the exact log likelihood of a trial."""
    for spread in (0.05, 0.4, 1.0):
        people = simulated_people(LogNormal(spread=spread), 15, 104)
        simulated = modeling.log_likelihood(LogNormal(spread=spread), people)["log_likelihood"]
        parts = LogNormal(spread=spread).exact(people.trials, people.trials)
        print(f"spread {spread}: {simulated.mean() - sum(parts.values()).mean():.4f} nats")


def known(n_studies):
    """Recover the agent whose time is log-normal, from 1,500 trials and from 100."""
    trials = modeling.balanced_trials(1504).head(1500)
    for size in (1500, 100):
        shown = trials.assign(participant=[n // 100 for n in range(1500)]).head(size)
        show(modeling.recover(LogNormal(), shown, n_studies).parameters())


def shipped(n_studies):
    for name in ("aligner", "corrective"):
        show(modeling.recover(name, _real_trials(), n_studies).parameters())


def models(n_studies):
    recovery = modeling.recover(["aligner", "corrective", "quadrant"], _real_trials(), n_studies)
    show(recovery.parameters())
    show(recovery.confusion())


def speed(n_studies):
    person = simulated_people(LogNormal(), 1, 104)
    for agent in (LogNormal(), WithFormula()):
        began_s = time.process_time()
        modeling.fit(agent, person)
        print(f"{type(agent).__name__}, one participant: {time.process_time() - began_s:.2f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (exact, known, shipped, models, speed)}
    counts = [int(word) for word in sys.argv[1:] if word.isdigit()]
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or [
        "exact",
        "known",
        "models",
        "speed",
    ]:
        jobs[name](*counts or [20])

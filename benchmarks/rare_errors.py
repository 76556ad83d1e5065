"""False positives of CR2's slope near ceiling, by how many of 24 participants made any error."""

from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

import vrbehavior as vb
from vrbehavior.stats.regression import checks
from vrbehavior.stats.sentences.phrases import ALPHA

N_STUDIES, N_PEOPLE, N_TRIALS = 600, 24, 48


def simulate(seed):
    """Return how many people erred, and the p of a disparity that has no effect."""
    rng, (person, trial) = (
        np.random.default_rng(seed),
        np.indices((N_PEOPLE, N_TRIALS)).reshape(2, -1),
    )
    draws = rng.random(len(trial))
    correct = draws < expit(rng.uniform(4, 6.5) + rng.normal(0, 0.6, N_PEOPLE)[person])
    trials = {"participant": person, "trial": trial, "disparity_deg": 60 * (trial % 4)}
    study = vb.Study(pd.DataFrame(trials).assign(correct=correct, simulated=True))
    return len(set(person[~correct])), vb.stats.binomial_model(study)["p"].item()


def main():
    with mock.patch.object(checks, "_FEWEST_WITH_EVENTS", 2):  # the limit that this measures
        rows = pd.DataFrame(map(simulate, range(N_STUDIES)), columns=["erred", "p"]).dropna()
    for erred, p in rows.groupby(pd.cut(rows["erred"], [1, 4, N_PEOPLE]), observed=True)["p"]:
        print(f"{erred.left + 1} to {erred.right} erred: {(p < ALPHA).mean():.1%} of {len(p)}")


if __name__ == "__main__":
    main()

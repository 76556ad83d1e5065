"""False positives of the crossed model and of the GLMMs, in simulated studies of 24 people."""

import numpy as np
import pandas as pd
from scipy.special import expit

import vrbehavior as vb
from vrbehavior import stats
from vrbehavior.stats.sentences.phrases import ALPHA

N_STUDIES, N_PEOPLE, N_SHAPES = 1000, 24, 24
DISPARITIES_DEG = (0, 60, 120, 180)
TESTS = {
    "two sets of shapes, crossed items": (stats.mixed_model, {"within": "set", "items": "shape"}),
    "accuracy by disparity, GLMM": (stats.binomial_model, {"method": "glmm"}),
    "counts by disparity, GLMM": (stats.count_model, {"dv": "presses", "method": "glmm"}),
}
# What the random effects are for. These fail by so much that fewer studies show it.
N_CONTROLS = 200
CONTROLS = {
    "two sets of shapes, no items": (stats.mixed_model, {"within": "set"}),
    "counts, GLMM without random slopes": (
        stats.count_model,
        {"dv": "presses", "method": "glmm", "random": []},
    ),
}


def study_of(seed):
    """Shapes differ in time, and people in their slopes, but no effect holds on average."""
    rng = np.random.default_rng(seed)
    person, shape, step = np.indices((N_PEOPLE, N_SHAPES, len(DISPARITIES_DEG))).reshape(3, -1)
    disparity_deg, in_b = np.array(DISPARITIES_DEG)[step], shape % 2
    turn = disparity_deg / 90 - 1

    def own(sd):
        return rng.normal(0, sd, N_PEOPLE)[person]

    of_shape = rng.normal(0, 0.25, N_SHAPES)[shape]
    columns = {
        "participant": person,
        "trial": np.arange(len(person)),
        "disparity_deg": disparity_deg,
        "shape": shape,
        "set": np.where(in_b, "b", "a"),
        "rt_s": 4 + own(0.4) + own(0.15) * in_b + of_shape + rng.lognormal(0, 0.6, len(person)),
        "correct": rng.random(len(person)) < expit(1.8 + own(0.6) + own(0.5) * turn),
        "presses": rng.poisson(np.exp(own(0.4) + own(0.25) * turn)),
    }
    return vb.Study(pd.DataFrame(columns).assign(simulated=True))


def p_values(seed):
    study, tests = study_of(seed), TESTS | (CONTROLS if seed < N_CONTROLS else {})
    for name, (model, options) in tests.items():
        yield name, model(study, subset="all", **options)["p"].item()


def main():
    rows = pd.DataFrame([row for seed in range(N_STUDIES) for row in p_values(seed)])
    for name, p in rows.groupby(0, sort=False)[1]:
        print(f"{name}: {(p < ALPHA).mean():.1%} of {len(p):,}, {p.isna().sum()} without a result")


if __name__ == "__main__":
    main()

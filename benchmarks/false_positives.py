"""How often each default test rejects a true null, and how flat each default curve is on average.

In the simulated studies only disparity has an effect, and it has none on planning time or on
alignment. But slow people do fewer trials, act at smaller angles and more often miss the second
visit, and errors are commonest at large angles. Name some tests to run only those.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit

from vrbehavior import plot, stats
from vrbehavior.data.bare_table import as_record
from vrbehavior.stats.sentences.phrases import ALPHA

N_STUDIES, N_FIGURES, N_PEOPLE = 1000, 200, 24
N_RETURNING = 20
SEEDS = range(5000, 5000 + N_STUDIES)
TURN_S = np.array([0, 1.1, 1.9, 2.1])  # at each disparity: curved, as real times are


def simulated(seed):
    rng = np.random.default_rng(seed)
    slowness, skill, zeal, aim = rng.normal(size=(4, N_PEOPLE))
    lengths = (64 * np.exp(-0.35 * slowness)).astype(int).clip(24, 128)
    returns = (slowness + rng.normal(size=N_PEOPLE)).argsort().argsort() < N_RETURNING
    sessions = [(p, visit) for p in range(N_PEOPLE) for visit in range(1 + returns[p])]
    who, visit = np.repeat(sessions, [lengths[p] for p, _ in sessions], axis=0).T
    kind = np.concatenate([rng.permutation(lengths[p]) % 8 for p, _ in sessions])
    level, n = kind // 2, len(who)
    pace = np.exp(0.3 * slowness[who] + rng.normal(0, 0.05, (N_PEOPLE, 2))[who, visit])
    acts = rng.random(n) < expit(1.3 * level - 2 + 1.5 * slowness[who])
    columns = {
        "participant": who,
        "session": visit + 1,
        "trial": np.concatenate([np.arange(lengths[p]) + 1 for p, _ in sessions]),
        "group": np.where(who % 2, "training", "control"),
        "visit": np.where(visit, "post", "pre"),
        "age": rng.integers(18, 45, N_PEOPLE)[who],
        "disparity_deg": 60 * level,
        "is_match": kind % 2 == 0,
        "correct": rng.random(n) < expit(2.8 - 0.7 * level + 0.5 * skill[who]),
        "rt_s": pace * (1.5 + TURN_S[level]) * rng.lognormal(0, 0.25, n),
        "n_actions": acts * (1 + rng.poisson(0.5 * np.exp(0.4 * zeal[who]))),
        "planning_s": np.where(acts, pace * rng.lognormal(0.4, 0.3, n), np.nan),
        "residual_deg": rng.normal(0, 35, n) * np.exp(0.3 * slowness[who] + 0.1 * aim[who]),
        "target_deg": (target_deg := rng.uniform(0, 360, n)),
        "movable_deg": target_deg + 60 * level,
    }
    return as_record(pd.DataFrame(columns))


GROUPS = {"between": "group", "within": "visit"}
DESIGN = {"between": "group", "within": ["visit", "disparity_deg"]}
ERRORS, SLOPE = {"within": "correct"}, "slope_ms_per_deg"
TESTS = {
    "ANOVA": lambda s: stats.anova(s, **DESIGN),
    "ANOVA of errors' times": lambda s: stats.anova(s, **ERRORS),
    "ANOVA of planning": lambda s: stats.anova(s, "planning_s"),
    "contrast of slopes": lambda s: stats.contrast(s, "pairwise", SLOPE, **GROUPS),
    "contrast of groups": lambda s: stats.contrast(s, "pairwise", within=None, between="group"),
    "contrast of errors' times": lambda s: stats.contrast(s, "pairwise", **ERRORS),
    "contrast of errors' slopes": lambda s: stats.contrast(s, "pairwise", SLOPE, **ERRORS),
    "contrast of planning": lambda s: stats.contrast(s, {180: 1, 60: -1}, "planning_s"),
    "slope of planning": lambda s: stats.rotation_slope(s, "planning_s"),
    "mixed model": lambda s: stats.mixed_model(s, **DESIGN),
    "mixed model of errors' times": lambda s: stats.mixed_model(s, **ERRORS),
    "mixed model of errors' slopes": lambda s: stats.mixed_model(
        s, within=["correct", "disparity_deg"]
    ),
    "mixed model of planning": lambda s: stats.mixed_model(s, "planning_s"),
    "accuracy model": lambda s: stats.binomial_model(s, **DESIGN),
    "model of acting": lambda s: stats.binomial_model(s, "acted", **DESIGN),
    "model of alignment": lambda s: stats.binomial_model(s, "aligned"),
    "count model": lambda s: stats.count_model(s, **DESIGN),
    "count model of errors": lambda s: stats.count_model(s, **ERRORS),
    "correlation with age": lambda s: stats.correlation(s, "rt_s", "age"),
    "times and actions": stats.rt_action_correlation,
    "quadrants": stats.quadrant_test,
}
CURVES = {
    "learning: times": plot.learning,
    "learning: accuracy": lambda s, ax: plot.learning(s, "correct", ax=ax),
    "planning by disparity": lambda s, ax: plot.means(s, "planning_s", ax=ax),
    "alignment by disparity": lambda s, ax: plot.means(s, "aligned", ax=ax),
    "times by visit": lambda s, ax: plot.means(s, by="visit", ax=ax),
    "times by correctness": lambda s, ax: plot.means(s, by="correct", ax=ax),
}


def p_values(study, names):
    for name in names:
        for row in TESTS[name](study).to_dict("records"):
            effect = row.get("effect", f"{row.get('disparity_deg', '')}")
            if effect != "disparity_deg" or row["dv"] in ("planning_s", "aligned"):
                yield name, effect, row["p"]


def departures(study, ax):
    """Yield each curve's first, middle and last point, as percentages above its own mean."""
    for name, draw in CURVES.items():
        ax.clear()
        y = draw(study, ax=ax).containers[0].lines[0].get_ydata().astype(float)
        yield name, *100 * (y[[0, len(y) // 2, -1]] / y.mean() - 1)


def main():
    names = [name for name in sys.argv[1:] or TESTS if name != "curves"]
    rows = [row for seed in SEEDS for row in p_values(simulated(seed), names)]
    p = pd.DataFrame(rows, columns=["test", "effect", "p"]).groupby(["test", "effect"], sort=False)
    rates = p["p"].agg(percent=lambda p: 100 * (p.dropna() < ALPHA).mean(), studies="count")
    print(f"Percent of {N_STUDIES:,} simulated studies with p < {ALPHA}")
    print(rates.round(1).to_string(), flush=True)
    if not sys.argv[1:] or "curves" in sys.argv:
        ax = plt.subplots()[1]
        rows = [row for seed in range(N_FIGURES) for row in departures(simulated(seed), ax)]
        points = pd.DataFrame(rows, columns=["curve", "first", "middle", "last"]).groupby("curve")
        print(f"\nPercent by which a point lies above its curve's mean, in {N_FIGURES} studies")
        print(points.agg(["mean", "sem"]).round(2).to_string())


if __name__ == "__main__":
    main()

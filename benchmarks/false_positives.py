"""How often each test rejects a true null, in simulated studies of two groups of 12."""

import pandas as pd

from vrbehavior import stats, synthetic
from vrbehavior.stats.sentences.phrases import ALPHA

N_STUDIES, GROUP_SIZE = 1000, 12
DESIGN = {"between": "group", "within": ["visit", "disparity_deg"]}
CHANGE = {"dv": "slope_ms_per_deg", "between": "group", "within": "visit"}
TESTS = {
    "ANOVA": lambda study: stats.anova(study, **DESIGN),
    "contrast": lambda study: stats.contrast(study, {"post": 1, "pre": -1}, **CHANGE),
    "mixed model": lambda study: stats.mixed_model(study, **DESIGN),
    "accuracy": lambda study: stats.binomial_model(study, **DESIGN),
    "acting at all": lambda study: stats.binomial_model(study, dv="acted", **DESIGN),
    "count model": lambda study: stats.count_model(study, **DESIGN),
}


def p_values(seed):
    study = synthetic.training_study(GROUP_SIZE, GROUP_SIZE, seed=seed)
    results = {name: test(study) for name, test in TESTS.items()}
    results["contrast"]["effect"] = "group x visit x disparity_deg"
    return pd.concat(
        {name: rows[["effect", "p"]] for name, rows in results.items()}, names=["test"]
    )


def main():
    rows = pd.concat(map(p_values, range(N_STUDIES)))
    nulls = rows[rows["effect"] != "disparity_deg"]  # the one true effect
    p = nulls.groupby(["effect", "test"], sort=False)["p"]
    print(f"Percent of {N_STUDIES:,} simulated studies with p < {ALPHA}")
    print(
        p.agg(lambda values: 100 * (values.dropna() < ALPHA).mean()).unstack().round(1).to_string()
    )
    print("Tests without a result:", nulls["p"].isna().groupby("test").sum().to_dict())


if __name__ == "__main__":
    main()

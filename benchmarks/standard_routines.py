"""Why a few routines of vb.stats are our own: the library's time or error, beside ours.

Times are processor seconds. All data are simulated.
"""

import subprocess
import sys
import time
import warnings

import numpy as np
import pingouin
import scipy.stats
from statsmodels.stats.proportion import proportion_confint

import vrbehavior as vb
from vrbehavior.stats._estimators.bayes_factor import CAUCHY_SCALE, jzs_bayes_factor
from vrbehavior.stats._estimators.ex_gaussian import fit_ex_gaussian
from vrbehavior.stats._estimators.intervals import wilson_interval
from vrbehavior.stats.descriptives.slopes import _own_line


def seconds(call, repeats):
    call()  # which may import a library
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def compare(name, theirs, ours, repeats):
    library, own = seconds(theirs, repeats), seconds(ours, repeats)
    print(f"{name:52}{library:10.5f}{own:10.5f}{library / own:8.1f}")


def import_seconds(library, after):
    script = f"""
import time, {after}
start = time.process_time()
import {library}
print(time.process_time() - start)"""
    return float(subprocess.check_output([sys.executable, "-c", script]))


def main():
    warnings.simplefilter("ignore")
    print("pingouin's Bayes factor over the one integrated on a log scale")
    for t, n in ((3, 15), (30, 15), (30, 1500), (50, 1500), (1000, 15)):
        theirs = pingouin.bayesfactor_ttest(np.float64(t), n, r=CAUCHY_SCALE)
        print(f"  t = {t:5}, n = {n:5}: {theirs / jzs_bayes_factor(t, n, n - 1):.6g}")

    print(f"\n{'':52}{'Library':>10}{'Ours':>10}{'Ratio':>8}")
    rng = np.random.default_rng(0)
    x, times = rng.random(48), rng.normal(2, 0.3, 48) + rng.exponential(1, 48)
    compare(
        "A line through 48 trials (linregress)",
        lambda: scipy.stats.linregress(x, times),
        lambda: _own_line(x, times, 1),
        300,
    )
    compare(
        "Wilson's interval (proportion_confint)",
        lambda: proportion_confint(3, 10, method="wilson"),
        lambda: wilson_interval(3, 10),
        300,
    )
    compare(
        "An ex-Gaussian of 48 trials (exponnorm.fit)",
        lambda: scipy.stats.exponnorm.fit(times),
        lambda: fit_ex_gaussian(times),
        10,
    )
    trials = vb.synthetic.training_study(12, 12, 8).trials
    means = trials.groupby(["participant", "visit"], as_index=False)["rt_s"].mean()
    theirs = pingouin.intraclass_corr(means, "participant", "visit", "rt_s")["CI95"][2]
    ours = vb.stats.reliability(means, "rt_s", retest="visit")[["ci_low", "ci_high"]].to_numpy()[0]
    print(f"\nThe interval of an ICC is {theirs} from pingouin, and {ours} from ours")

    print("\nSeconds that an import adds")
    for library, after, user in (
        ("scipy.stats", "vrbehavior.stats.descriptives.wide", "count-actions --wide"),
        ("pingouin", "vrbehavior.stats.inference.contrasts", "the first contrast"),
        ("pingouin", "vrbehavior.report, seaborn, scipy.stats", "a report that has seaborn"),
    ):
        print(f"  {library} to {user}: {import_seconds(library, after):.2f}")


if __name__ == "__main__":
    main()

"""One test over all exclusion rules, in processor seconds, and the false positives of ``learning``.

It times the real study if ``VRBEHAVIOR_DATA`` holds it, and 30 and 300 simulated participants.
"""

import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import vrbehavior as vb
from vrbehavior import stats

SIZES, N_STUDIES = (30, 300), 1000
TESTS = {
    "contrast": partial(stats.contrast, weights={180: 1, 120: -1}),
    "anova": stats.anova,
    "mixed_model": stats.mixed_model,
}


def seconds(data, test):
    test(data)  # which may import a library
    start = time.process_time()
    stats.sensitivity(data, test, over="exclusions")
    return time.process_time() - start


def timing():
    real = Path(os.environ.get("VRBEHAVIOR_DATA", "")) / "khazoum-2025"
    if real.is_dir():
        behavior = vb.analyze(vb.read(real))
        for name, test in TESTS.items():
            print(f"The real study, {name}: {seconds(behavior, test):.1f} s")
    few, many = (seconds(vb.synthetic.response_times(n), stats.anova) for n in SIZES)
    print(f"anova of {SIZES[0]} and {SIZES[1]}: {few:.1f} and {many:.1f} s, ratio {many / few:.1f}")


def self_paced(rng, n_participants=24, session_s=180, most=400):
    """Simulated people who learn nothing, and work until their time is up."""
    shape = n_participants, most
    disparity_deg = rng.choice([0, 60, 120, 180], shape)
    own_s = rng.lognormal(0.4, 0.4, (n_participants, 1))
    rt_s = own_s * (1 + disparity_deg / 150) * rng.lognormal(0, 0.4, shape)
    columns = {
        "participant": np.arange(n_participants).repeat(most),
        "trial": np.tile(np.arange(most), n_participants) + 1,
        "disparity_deg": disparity_deg,
        "is_match": rng.random(shape) < 0.5,
        "correct": rng.random(shape) > 0.03 + disparity_deg / 1000,
        "rt_s": rt_s,
    }
    is_begun = (rt_s.cumsum(axis=1) - rt_s < session_s).ravel()
    return pd.DataFrame({name: np.ravel(own) for name, own in columns.items()})[is_begun]


def false_positives():
    rng = np.random.default_rng(0)
    p = [stats.learning(self_paced(rng)).loc[0, "p"] for _ in range(N_STUDIES)]
    print(f"learning is significant in {np.mean(np.less(p, 0.05)):.1%} of {N_STUDIES:,} studies")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["timing", "false_positives"]:
        {"timing": timing, "false_positives": false_positives}[part]()

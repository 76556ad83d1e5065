"""Detectability's loop over scikit-learn's trees, against scikit-learn's own forest.

The table has the size of one fold of the study of Khazoum et al. 2025, with simulated values.
"""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from vrbehavior.comparison.detectability import LEAF_SIZE, N_TREES, _forest_votes

N_ROWS, N_NEW, N_FEATURES = 2400, 600, 7


def main():
    rng = np.random.default_rng(0)
    # Rounded, since real trials share many values: disparities, counts and missing amplitudes.
    x, new = np.split(rng.normal(size=(N_ROWS + N_NEW, N_FEATURES)).round(1), [N_ROWS])
    x[:, :4], new[:, :4] = x[:, :4] > 0, new[:, :4] > 0
    x, new, is_model = x.astype(np.float32), new.astype(np.float32), np.arange(N_ROWS) % 2.0
    forest = RandomForestClassifier(N_TREES, min_samples_leaf=LEAF_SIZE)
    jobs = {
        "ours": lambda: _forest_votes(x, is_model, new, rng),
        "RandomForestClassifier": lambda: forest.fit(x, is_model).predict_proba(new),
    }
    spent_s = dict.fromkeys(jobs, np.inf)
    for name, job in [*jobs.items()] * 5:
        began_s = time.process_time()
        job()
        spent_s[name] = min(spent_s[name], time.process_time() - began_s)
    for name, time_s in spent_s.items():
        print(
            f"{name}: {time_s:.2f} s of processor time, {time_s / spent_s['ours']:.2f} times ours"
        )


if __name__ == "__main__":
    main()

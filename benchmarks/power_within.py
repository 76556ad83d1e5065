"""Predicted power of a contrast within participants, beside the share of studies that find it."""

import numpy as np

from vrbehavior import stats, synthetic
from vrbehavior.stats.sentences.phrases import ALPHA

N_STUDIES, N_PEOPLE, N_TRIALS, SLOPE_MS_PER_DEG = 1000, 16, 48, 5.0
WEIGHTS = {180: 1, 120: -1}
# A pilot this large shows the error of the method, and not the luck of the pilot.
PILOT_SIZE = 2000


def study_of(n_people, seed):
    return synthetic.response_times(
        n_people, N_TRIALS, slope_ms_per_deg=SLOPE_MS_PER_DEG, seed=seed
    )


def main():
    pilot, difference_s = study_of(PILOT_SIZE, N_STUDIES), 60 * SLOPE_MS_PER_DEG / 1000
    table = stats.power(pilot, difference_s, dv="rt_s", weights=WEIGHTS, group_sizes=N_PEOPLE)
    print(f"Predicted: {table['power'].item():.1%}")
    p = [stats.contrast(study_of(N_PEOPLE, seed), WEIGHTS)["p"].item() for seed in range(N_STUDIES)]
    print(f"Found in {N_STUDIES:,} simulated studies: {np.mean(np.array(p) < ALPHA):.1%}")


if __name__ == "__main__":
    main()

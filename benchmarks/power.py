"""Predicted power beside the share of simulated studies that find the effect, and its time."""

import numpy as np

from benchmarks.false_positives import GROUP_SIZE, N_STUDIES, TESTS
from benchmarks.processes import COMMAND, medians
from vrbehavior import datasets, stats, synthetic
from vrbehavior.stats.sentences.phrases import ALPHA

EFFECT_MS_PER_DEG = 5.0
# A pilot this large shows the error of the method, and not the luck of the pilot.
PILOT_GROUP_SIZE = 1000


def is_found(seed):
    study = synthetic.training_study(
        GROUP_SIZE, GROUP_SIZE, effect_ms_per_deg=EFFECT_MS_PER_DEG, seed=seed
    )
    return TESTS["contrast"](study)["p"].item() < ALPHA


def main():
    pilot = synthetic.training_study(PILOT_GROUP_SIZE, PILOT_GROUP_SIZE, seed=N_STUDIES)
    design = {"change_over": "visit", "between": "group", "group_sizes": GROUP_SIZE}
    print(f"Predicted: {stats.power(pilot, EFFECT_MS_PER_DEG, **design)['power'].item():.1%}")
    found = np.mean([is_found(seed) for seed in range(N_STUDIES)])
    print(f"Found in {N_STUDIES:,} simulated studies: {found:.1%}")
    command = [*COMMAND, "power", datasets.khazoum_2025()[0], "--slope-difference", "5"]
    medians({"power, with the real study as pilot": command}, rounds=1)


if __name__ == "__main__":
    main()

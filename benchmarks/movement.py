"""The analyses of the movement: false positives, recovery of simulated turns, and speed.

``python -m benchmarks.movement`` runs all three, and an argument such as ``speed`` runs one.
"""

import sys
import time
from functools import partial

import mne
import numpy as np
import pandas as pd

import vrbehavior as vb
from tests.stats.movement import turns
from vrbehavior.stats._estimators.clusters import find_clusters

N_STUDIES, AT_ONCE = 1000, 50
NULLS = {
    "nothing differs": {},
    "later answers": {},
    "slightly later answers": {},
    "never resting": {},
    "groups, later answers": {"n_people": 16, "n_trials": 12},
}


def false_positives() -> None:
    """Print how often studies with the same movement in both curves are significant."""
    for kind, sizes in NULLS.items():
        factor = {"between": "group"} if "groups" in kind else {"within": "condition"}
        p = []
        for seed in range(N_STUDIES // AT_ONCE):
            studies = turns.no_effect(AT_ONCE, kind, seed=seed, **sizes)
            result = vb.stats.cluster_test(studies, by="study", n_permutations=512, **factor)
            p += result.groupby("study")["p"].min().tolist()
        print(f"{kind}: significant in {np.mean(np.array(p) < 0.05):.1%} of {len(p)}", flush=True)


def recovery() -> None:
    """Print the errors of the exponents, and how often submovements are counted rightly."""
    logs = {
        "clean": {},
        "3D with tremor": {"tremor_deg": 0.1, "axis": (1, 2, 3)},
        "timestamps off by up to 2 ms": {"jitter_s": 0.002, "rate_hz": 72},
    }
    for name, options in logs.items():
        errors = [
            vb.stats.main_sequence(turns.power_law(b, at_90_s=at_90_s, **options))["estimate"]
            - [b, 1 - b]
            for b in (0.2, 0.5, 0.8, 1)
            for at_90_s in (0.35, 0.6, 1.2)
        ]
        print(f"{name}: largest errors of the exponents {np.abs(errors).max(axis=0).round(3)}")
        for overlap in ((-0.3, 0.3), (0.3, 0.4)):
            study, planted = turns.submovements(1000, overlap, **options)
            print(f"  overlap {overlap}: {(study['n_submovements'] == planted).mean():.1%} right")


def _cpu_s(call) -> float:
    start_s = time.process_time()
    call()
    return time.process_time() - start_s


def speed() -> None:
    """Print CPU seconds on the real study, and the ratio with ten times its participants."""
    log = pd.read_csv(vb.datasets.khazoum_2025()[0], dtype=str)
    copies = [log.assign(subject_ID=log["subject_ID"] + f"-{n}") for n in range(10)]
    studies = vb.read(log), vb.read(pd.concat(copies, ignore_index=True))
    calls = {
        "time course": partial(vb.stats.time_course, by="disparity_deg"),
        "each participant's": partial(vb.stats.time_course, by=["participant", "is_match"]),
        "10,000 permutations": partial(vb.stats.cluster_test, within="is_match", align="trial"),
        "main sequence": vb.stats.main_sequence,
        "aiming": vb.stats.aiming,
        "submovements": partial(vb.stats.means, dv="n_submovements"),
    }
    for name, call in calls.items():
        call(vb.analyze(studies[0]))  # imports
        one_s, ten_s = (
            min(_cpu_s(partial(call, vb.analyze(study))) for _ in range(2)) for study in studies
        )
        print(f"{name}: {one_s:.2f} s, and {ten_s / one_s:.1f} times that for ten times the people")
    curves = np.random.default_rng(0).normal(size=(20, 300)).cumsum(axis=1) + 15
    theirs = partial(mne.stats.permutation_cluster_1samp_test, verbose="error")
    ratio = _cpu_s(partial(theirs, curves, n_permutations=10_000)) / _cpu_s(
        partial(find_clusters, curves, None, 10_000, 0)
    )
    print(f"MNE takes {ratio:.0f} times as long over the same permutations")


if __name__ == "__main__":
    for part in (false_positives, recovery, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()

"""The time of `compare` on the study of Khazoum et al., and the scores of all shipped agents."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.processes import COMMAND, medians
from vrbehavior import datasets

AGENTS = [
    "corrective",
    "neural-noisy",
    "quadrature",
    "hill-climbing",
    "oracle",
    "quadrant",
    "neural",
]


def main(scores):
    compare = [*COMMAND, "compare", datasets.khazoum_2025()[0]]
    commands = {
        "corrective alone": [*compare, "--model=corrective"],
        "all seven agents": [*compare, *(f"--model={name}" for name in AGENTS), "-o", scores],
    }
    alone, together = medians(commands, rounds=1).values()
    print(f"All seven over one: {together.wall_s / alone.wall_s:.1f}")
    summary = pd.read_excel(scores, "summary", index_col="model")
    print(summary.select_dtypes("number").round(3).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "scores.xlsx")

"""count-actions on the study's log, 100 times over, against a loop over trials."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

import vrbehavior as vb
from benchmarks.processes import COMMAND, medians, python


def write_repeated(log, times, path):
    table = pd.read_csv(log, dtype=str)
    for copy in range(times):
        renamed = table.assign(subject_ID=table["subject_ID"] + f"-{copy}")
        renamed.to_csv(path, index=False, mode="a", header=copy == 0)
    return path


def main(folder):
    log = vb.datasets.khazoum_2025()[0]
    small, large = (write_repeated(log, times, folder / f"{times}.csv") for times in (10, 100))
    loop = [sys.executable, "-m", "benchmarks.per_trial_loop"]
    ours, theirs = folder / "ours.csv", folder / "numpy.csv"
    commands = {
        "count-actions, 14,500 trials": [*COMMAND, "count-actions", small, "-o", ours],
        "count-actions, 145,000 trials": [*COMMAND, "count-actions", large, "-o", ours],
        "loop with json.loads and NumPy": [*loop, "numpy", large, theirs],
        "loop with detecta.detect_onset": [*loop, "detecta", large, folder / "detecta.csv"],
        "pandas.read_csv alone": python("import pandas, sys; pandas.read_csv(sys.argv[1])", large),
    }
    tenth, whole, by_numpy, by_detecta, floor = medians(commands, rounds=3).values()
    if pd.read_csv(ours)["n_actions"].sum() != pd.read_csv(theirs)["n_actions"].sum():
        raise RuntimeError("the loop and the command found different actions")
    commands = {
        "count-actions, 1,450 trials": [*COMMAND, "count-actions", log],
        "import pandas": python("import pandas"),
    }
    real, start_up = medians(commands, rounds=9).values()
    print(f"Speed over the NumPy loop:     {by_numpy.wall_s / whole.wall_s:.1f}")
    print(f"Speed over the detecta loop:   {by_detecta.wall_s / whole.wall_s:.1f}")
    print(f"Time over reading alone:       {whole.wall_s / floor.wall_s:.1f}")
    print(f"Time for 10 times the trials:  {whole.wall_s / tenth.wall_s:.1f}")
    print(f"Real log over import pandas:   {real.wall_s / start_up.wall_s:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

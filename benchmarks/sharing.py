"""Share the real study, and ten times its participants, in processor seconds."""

import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd

import vrbehavior as vb

COPIES, ROUNDS = (1, 10), 3


def write_logs(folder, n_copies):
    folder.mkdir()
    for path in vb.datasets.khazoum_2025():
        log = pd.read_csv(path, dtype=object, keep_default_na=False)
        copies = (log.assign(subject_ID=log["subject_ID"] + f"-{n}") for n in range(n_copies))
        pd.concat(copies).to_csv(folder / path.name, index=False)


def seconds(logs, folder):
    """Of reading, analysing and sharing, and then of reading back."""
    start = time.process_time()
    vb.share(vb.analyze(vb.read(logs)), folder)
    middle = time.process_time()
    vb.read(folder)
    return middle - start, time.process_time() - middle


def main():
    warnings.simplefilter("ignore", vb.DataWarning)
    with tempfile.TemporaryDirectory() as scratch:
        logs = {n: Path(scratch, f"logs{n}") for n in COPIES}
        for n_copies, folder in logs.items():
            write_logs(folder, n_copies)
        runs = [
            (n, *seconds(folder, Path(scratch, f"public{n}-{turn}")))
            for turn in range(ROUNDS)
            for n, folder in logs.items()
        ]
    least = pd.DataFrame(runs, columns=["copies", "share_s", "read_s"]).groupby("copies").min()
    print(least.join((least / least.shift()).add_suffix("_ratio")).round(2))


if __name__ == "__main__":
    main()

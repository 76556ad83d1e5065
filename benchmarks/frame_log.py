"""count-actions on simulated frame logs of 1 and 10 million rows, and on a file past the limit."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import COMMAND, medians, python, run_once

FRAMES_PER_TRIAL, TRIALS_PER_PARTICIPANT, FRAME_RATE_HZ = 250, 400, 72


def write_frames(n_rows, path):
    rng = np.random.default_rng(0)
    trial, frame = np.divmod(np.arange(FRAMES_PER_TRIAL * TRIALS_PER_PARTICIPANT), FRAMES_PER_TRIAL)
    first_frame = rng.integers(50, 150, TRIALS_PER_PARTICIPANT)[trial]
    one = pd.DataFrame(
        {
            "participant": "NAME",
            "session": 1,
            "trial": trial + 1,
            "disparity": trial % 4 * 60,
            "is_match": trial % 8 < 4,
            "correct": True,
            "rt": rng.uniform(3.46, 3.47, TRIALS_PER_PARTICIPANT).round(4)[trial],
            "time": (trial * 5 + frame / FRAME_RATE_HZ).round(5),
            "angle": ((340 + 4.87 * (frame - first_frame).clip(0, 25)) % 360).round(3),
        }
    )
    header, rows = one.to_csv(index=False, lineterminator="\n").split("\n", 1)
    with path.open("w") as file:
        print(header, file=file)
        for number in range(n_rows // len(one)):
            file.write(rows.replace("NAME", f"simulated-{number}"))
    return path


def main(folder):
    commands = {}
    for millions in (1, 10):
        log = write_frames(millions * 10**6, folder / f"{millions}.csv")
        commands[f"count-actions, {millions} million rows"] = [*COMMAND, "count-actions", log]
        reading = python("import pandas, sys; pandas.read_csv(sys.argv[1])", log)
        commands[f"pandas.read_csv, {millions} million rows"] = reading
    small, _, large, floor = medians(commands, rounds=3).values()
    print(f"Time over pandas.read_csv:    {large.wall_s / floor.wall_s:.1f}")
    print(f"Time for 10 times the rows:   {large.wall_s / small.wall_s:.1f}")
    print(f"Memory for 10 times the rows: {large.peak_gb / small.peak_gb:.1f}")
    packed = folder / "large.csv.gz"
    packed.write_bytes(gzip.compress(b"A,1.5\n" * 10**7) * 100)
    refusal = run_once([*COMMAND, "count-actions", packed], expected_status=2)
    size_mb = packed.stat().st_size / 1e6
    print(f"Refusing 6 GB in {size_mb:.0f} MB: {refusal.wall_s:.1f} s, {refusal.peak_gb:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

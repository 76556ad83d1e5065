"""count-actions on simulated frame logs of 1 and 10 million rows, and on a file past the limit.

The logs hold an angle, or a quaternion that turns about random axes.
"""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from benchmarks.processes import COMMAND, medians, python, run_once

FRAMES_PER_TRIAL, TRIALS_PER_PARTICIPANT, FRAME_RATE_HZ = 250, 400, 72


def write_frames(n_rows, path, *, in_3d=False):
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
    if in_3d:
        start, axis = (Rotation.random(TRIALS_PER_PARTICIPANT, rng)[trial] for _ in range(2))
        turns_deg = axis.apply([1, 0, 0]) * ((one.pop("angle").to_numpy() - 340) % 360)[:, None]
        shaking_deg = rng.normal(0, 0.02, turns_deg.shape)
        poses = Rotation.from_rotvec(turns_deg + shaking_deg, degrees=True) * start
        one[["qx", "qy", "qz", "qw"]] = poses.as_quat().round(6)
    header, rows = one.to_csv(index=False, lineterminator="\n").split("\n", 1)
    with path.open("w") as file:
        print(header, file=file)
        for number in range(n_rows // len(one)):
            file.write(rows.replace("NAME", f"simulated-{number}"))
    return path


def against_read_csv(folder, rounds, *, in_3d):
    print("Quaternions" if in_3d else "Angles")
    commands = {}
    for millions in (1, 10):
        log = write_frames(millions * 10**6, folder / f"{millions}.csv", in_3d=in_3d)
        commands[f"count-actions, {millions} million rows"] = [*COMMAND, "count-actions", log]
        reading = python("import pandas, sys; pandas.read_csv(sys.argv[1])", log)
        commands[f"pandas.read_csv, {millions} million rows"] = reading
    if in_3d:
        commands["hand, 10 million rows"] = [*COMMAND, "count-actions", log, "--method", "hand"]
    small, _, large, floor, *_ = medians(commands, rounds).values()
    print(f"Time over pandas.read_csv:    {large.wall_s / floor.wall_s:.1f}")
    print(f"The same in processor time:   {large.cpu_s / floor.cpu_s:.1f}")
    print(f"Time for 10 times the rows:   {large.wall_s / small.wall_s:.1f}")
    print(f"Memory for 10 times the rows: {large.peak_gb / small.peak_gb:.1f}")


def main(folder):
    for in_3d in (False, True):
        against_read_csv(folder, rounds=3, in_3d=in_3d)
    packed = folder / "large.csv.gz"
    packed.write_bytes(gzip.compress(b"A,1.5\n" * 10**7) * 100)
    refusal = run_once([*COMMAND, "count-actions", packed], expected_status=2)
    size_mb = packed.stat().st_size / 1e6
    print(f"Refusing 6 GB in {size_mb:.0f} MB: {refusal.wall_s:.1f} s, {refusal.peak_gb:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

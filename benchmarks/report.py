"""The report's time and size, for the study of Khazoum et al. and for ten times its trials."""

import tempfile
from pathlib import Path

import vrbehavior as vb
from benchmarks.count_actions import write_repeated
from benchmarks.processes import COMMAND, medians


def main(folder):
    commands = {}
    for times in (1, 10):
        logs = [
            write_repeated(log, times, folder / f"{times}_{log.name}")
            for log in vb.datasets.khazoum_2025()
        ]
        page = folder / f"{times}.html"
        commands[f"report, {times * 2950:,} trials"] = [*COMMAND, "report", *logs, "-o", page]
    once, tenfold = medians(commands, rounds=1).values()
    sizes_mb = [(folder / f"{times}.html").stat().st_size / 1e6 for times in (1, 10)]
    print(f"Sizes: {sizes_mb[0]:.1f} and {sizes_mb[1]:.1f} MB")
    print(f"Time for 10 times the trials: {tenfold.wall_s / once.wall_s:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

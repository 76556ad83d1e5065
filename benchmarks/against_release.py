"""Time commands beside an earlier release, on the Action log of Khazoum et al. 2025.

git worktree add ../release 7ebe91b
python -m benchmarks.against_release ../release [report compare strict count-actions]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.processes import medians, python
from vrbehavior import datasets

JOBS = {
    "count-actions": "count-actions -o {folder}/trials.csv",
    "report": "report -o {folder}/report.html",
    "compare": "compare --model corrective",
    "strict": "compare --model aligner --strict",
}
_RUN_CHECKOUT = """
import runpy, sys
checkout = sys.argv.pop(1)
sys.path.insert(0, checkout)
import vrbehavior
assert vrbehavior.__file__.startswith(checkout), vrbehavior.__file__
runpy.run_module("vrbehavior", run_name="__main__")
"""


def time_over_release(release, job, folder, rounds):
    """Run a job in both checkouts in turn, and print the ratios of medians."""

    def command(checkout):
        name, *options = (word.format(folder=folder) for word in JOBS[job].split())
        return python(_RUN_CHECKOUT, checkout, name, datasets.khazoum_2025()[0], *options)

    commands = {
        f"{job}, release": command(release.resolve()),
        f"{job}, now": command(Path(__file__).resolve().parents[1]),
    }
    before, now = medians(commands, rounds).values()
    print(
        f"Now over release: {now.wall_s / before.wall_s:.2f} (cpu {now.cpu_s / before.cpu_s:.2f})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="a checkout of the earlier release")
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    chosen = parser.parse_args()
    if not (chosen.release / "vrbehavior").is_dir() or not set(chosen.jobs) <= set(JOBS):
        parser.error(f"give a checkout of vrbehavior, and then any of {', '.join(JOBS)}")
    with tempfile.TemporaryDirectory() as folder:
        for job in chosen.jobs or JOBS:
            time_over_release(chosen.release, job, folder, chosen.rounds)


if __name__ == "__main__":
    main()

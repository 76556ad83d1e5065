"""Each function of vb.stats on 150 and on 1,500 simulated participants, in processor seconds."""

import time
import warnings
from functools import partial

import vrbehavior as vb
from vrbehavior import stats
from vrbehavior.stats.consistency.sensitivity import GRID

SIZES, N_TRIALS = (150, 1500), 96
TOGETHER = ("rt_action_correlation", "rotation_slope", "participant_slopes")


def study_of(n_participants):
    """Two sessions and two cohorts, who all see the same few stimuli."""
    log = vb.synthetic.quest_log(n_participants, N_TRIALS).log
    person, trial = divmod(log.index.to_numpy(), N_TRIALS)
    log = log.assign(
        cohort_ID=person % 2,
        session_ID=trial % 2,
        shape_description="bbbdddrrb",
        object_angles=[f"{{'1': {10 + turn}, '2': 10}}" for turn in log["angular_disparity"]],
    )
    return vb.analyze(vb.read(log)).assign(age=20 + person % 30)


def calls(data):
    one_detector = {
        name: [value] for name, value in data.settings["detector"].items() if name in GRID
    }
    functions = [name for name in stats.__all__ if name != "Result"]
    return {name: partial(getattr(stats, name), data) for name in functions} | {
        "means": partial(stats.means, data, "gain"),
        "contrast": partial(stats.contrast, data, "pairwise"),
        "power": partial(stats.power, data, 5),
        "sensitivity": partial(stats.sensitivity, data, stats.action_counts, **one_detector),
        "apa": partial(stats.apa, stats.anova(data)),
    }


def seconds(call):
    """The least of up to three runs, since the first may import a library."""
    times = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main():
    warnings.simplefilter("ignore", vb.DataWarning)
    few, many = ({name: seconds(call) for name, call in calls(study_of(n)).items()} for n in SIZES)
    print(f"{'Participants':24}{SIZES[0]:8,}{SIZES[1]:8,}   Ratio")
    for name in few:
        print(f"{name:24}{few[name]:8.2f}{many[name]:8.2f}{many[name] / few[name]:8.1f}")
    print(f"{', '.join(TOGETHER)} on {SIZES[1]:,}: {sum(many[name] for name in TOGETHER):.2f} s")


if __name__ == "__main__":
    main()

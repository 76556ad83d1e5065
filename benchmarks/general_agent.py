"""Score the general agent, for its model card: ``python -m benchmarks.general_agent [PART...]``.

Each part replaces its rows of ``modeling/results/general.csv``. The parts on the pictures of Ganis
& Kievit 2015 need ``VRBEHAVIOR_DATA``. Afterwards, copy the new numbers into the card, and
run ``python -m docs.make_figures``.
"""

import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import vrbehavior as vb
from benchmarks import other_things
from vrbehavior.modeling.neural.general import evaluation
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.neural.general.judging import sightings_in
from vrbehavior.modeling.neural.scoring import marked
from vrbehavior.stimuli import distractors
from vrbehavior.stimuli.segmentation import NoFiguresError

RESULTS = Path(__file__).parents[1] / "modeling" / "results" / "general.csv"
N_OTHER_THINGS = 100
N_WORST = 4


def by_disparity(test, done):
    """Shares correct at each disparity, and over all."""
    for disparity, rows in [*done.groupby("disparity_deg"), (np.nan, done)]:
        yield test, "correct", disparity, len(rows), rows["correct"].mean()


def summary(test, done):
    yield from by_disparity(test, done)
    for name, rows in done.groupby(np.where(done["is_match"], "same", "different")):
        yield test, f"correct, {name}", np.nan, len(rows), rows["correct"].mean()
    for disparity, rows in done[done["correct"] & done["is_match"]].groupby("disparity_deg"):
        yield test, "turns", disparity, len(rows), rows["n_actions"].mean()
    yield test, "calibration error", np.nan, len(done), evaluation.calibration_error(done)
    yield test, "familiar", np.nan, len(done), done["familiar"].mean()


def drawn(test, split="test", n_pairs=None):
    trials = evaluation.trials_of(test, split, n_pairs, seed=0)
    done = evaluation.responses(GeneralAgent().networks, test, trials, seed=0)
    name = test if split == "test" else f"{test}, {split} objects"
    yield from summary(name, done)
    if test == "any axis":
        styles = np.resize(evaluation.TESTS[test], len(done))
        for style, rows in done.groupby(styles):
            yield name, f"correct, {style}", np.nan, len(rows), rows["correct"].mean()
        for row in (done["p_match"] - done["is_match"]).abs().nlargest(N_WORST).index:
            yield name, "row of a worst failure", np.nan, len(done), row


def ganis_kievit(folder):
    pictures = Path(os.environ["VRBEHAVIOR_DATA"]) / "ganis-kievit-images" / folder
    start_s = time.process_time()
    done = vb.modeling.judge(pictures)
    test, pairs_per_s = f"Ganis & Kievit, {folder}", len(done) / (time.process_time() - start_s)
    done["disparity_deg"] = done["image"].str.extract(r"_(\d+)")[0].astype(float)
    done = marked(done.assign(is_match=~done["image"].str.contains("_R")))
    yield from summary(test, done)
    yield test, "pairs a second", np.nan, len(done), pairs_per_s
    for row in done[~done["correct"]].itertuples():
        yield test, f"failed on {row.image}", row.disparity_deg, 1, row.p_match


def people():
    data = Path(os.environ["VRBEHAVIOR_DATA"])
    original = pd.read_csv(next((data / "ganis-kievit-2015").glob("*.csv")))
    original = original.rename(columns={"Angle": "disparity_deg", "Correct": "correct"})
    yield from by_disparity("People, Ganis & Kievit", original)
    trials = vb.read(vb.datasets.khazoum_2025()).trials
    for setup, rows in trials.groupby("setup"):
        yield from by_disparity(f"People, Khazoum et al., {setup}", rows)


def spacetop():
    """Does it find the pictures hard that people do? Nothing was chosen or fitted on these."""
    data = Path(os.environ["VRBEHAVIOR_DATA"])
    trials = data / "spacetop" / "trials.csv"
    judged = vb.modeling.judge(trials, images=data / "ganis-kievit-images")
    (row,) = vb.compare_items(vb.read(trials), judged).to_dict("records")
    for measure in ("estimate", "ci_low", "ci_high", "ceiling"):
        yield "Spacetop", measure, np.nan, row["n_items"], row[measure]


def is_familiar(networks, picture):
    try:
        return sightings_in(networks, picture, 1)[0].reason is None
    except NoFiguresError:
        return False


def other(test, kinds):
    networks, rng = GeneralAgent().networks, np.random.default_rng(1)
    for kind, make in kinds.items():
        share = np.mean([is_familiar(networks, make(rng)) for _ in range(N_OTHER_THINGS)])
        yield f"Other things, {test}", kind, np.nan, N_OTHER_THINGS, 1 - share


PARTS = {
    "validation": lambda: drawn("any axis", "validation", 960),
    "any-axis": lambda: drawn("any axis"),
    "new-style": lambda: drawn("any axis, new style", n_pairs=928),
    "paper": lambda: drawn("the paper's trials"),
    "choose": lambda: ganis_kievit("choose"),
    "score": lambda: ganis_kievit("score"),
    "people": people,
    "spacetop": spacetop,
    "other-trained": lambda: other(
        "trained", {kind: partial(distractors.distractor, kind) for kind in distractors.KINDS}
    ),
    "other-choice": lambda: other("choice", other_things.CHOICE_KINDS),
    "other-test": lambda: other("test", other_things.TEST_KINDS),
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    for part in sys.argv[1:] or PARTS:
        new = pd.DataFrame(
            PARTS[part](), columns=["test", "measure", "disparity_deg", "n", "value"]
        )
        print(new.to_string(index=False))
        old = [pd.read_csv(RESULTS)] if RESULTS.exists() else []
        kept = [table[~table["test"].isin(new["test"])] for table in old]
        pd.concat([*kept, new]).to_csv(RESULTS, index=False, float_format="%.6g")

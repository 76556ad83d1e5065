"""Score the general agent, for its model card: ``python -m benchmarks.general_agent [PART...]``.

Each part replaces its rows of ``modeling/results/general.csv``. The parts on the pictures of Ganis
& Kievit 2015 need ``VRBEHAVIOR_DATA``. Afterwards, copy the new numbers into the card, and
run ``python -m docs.make_figures``.
"""

import itertools
import os
import resource
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import vrbehavior as vb
from benchmarks import jost_jansen, other_labs, other_things
from vrbehavior.modeling.neural.general import evaluation
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.neural.general.judging import (
    answers_table,
    judge_pictures,
    judge_sightings,
    sightings_in,
)
from vrbehavior.modeling.neural.scoring import marked
from vrbehavior.stimuli import distractors
from vrbehavior.stimuli.segmentation import NoFiguresError

RESULTS = Path(__file__).parents[1] / "modeling" / "results" / "general.csv"
N_OTHER_THINGS = 100
N_WORST = 4
N_PAPER_PAIRS = 2320  # of 11,136, which would take 20 minutes
LOOKS = [*other_labs.LOOKS, "lines", "shaded", "grey"]
PAIRS_A_LOOK = {"four arms": 40}  # and 20 of each other solid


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
    yield test, "no answer", np.nan, len(done), done["p_match"].isna().mean()
    is_sure_and_wrong = (done["p_match"] - done["is_match"]).abs() >= 0.9
    yield test, "sure and wrong", np.nan, len(done), is_sure_and_wrong.mean()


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


def pairs_of_solids(kind, seed=0):
    """Whether each pair is the same, its look and its two pictures."""
    rng = np.random.default_rng([seed, *kind.encode()])
    for look, number in itertools.product(LOOKS, range(PAIRS_A_LOOK.get(kind, 20))):
        scenes = other_labs.pair(kind, is_match := number % 2 == 0, rng)
        yield is_match, look, [other_labs.picture(scene, look, rng) for scene in scenes]


def solids(kind):
    networks, rows, judgements = GeneralAgent().networks, [], []
    for is_match, look, pictures in pairs_of_solids(kind):
        rows.append({"is_match": is_match, "look": look, "disparity_deg": np.nan})
        judgements.append(judge_pictures(networks, pictures))
    done = marked(pd.DataFrame(rows).join(answers_table(judgements)))
    yield from summary(f"Solids, {kind}", done)
    unseen = done[done["look"].isin(other_labs.UNSEEN_LOOKS)]
    yield from summary(f"Solids, {kind}, unseen looks", unseen)


def jost_jansen_figures():
    """Each of the reconstructed figures in each of its poses, beside both of its base figures."""
    networks, rows, judgements, exact = GeneralAgent().networks, [], [], []
    poses = [("Y", 0), *itertools.product("YZ", range(45, 360, 45))]
    for model in jost_jansen.SHAPES:
        scenes = {
            (side, *pose): jost_jansen.scene(model, side, *pose) for side in "ab" for pose in poses
        }
        seen = {x: sightings_in(networks, jost_jansen.picture(scenes[x]), 1)[0] for x in scenes}
        for item, base in itertools.product(scenes, "ab"):
            judgements.append(one := judge_sightings(networks, seen[item], seen[base, "Y", 0]))
            rows.append({"is_match": item[0] == base, "disparity_deg": np.nan})
            true = other_labs.forms(scenes[item].shape)
            exact.append(bool(one.scenes) and other_labs.forms(one.scenes[0].shape) == true)
    yield from summary("Jost & Jansen", marked(pd.DataFrame(rows).join(answers_table(judgements))))
    yield "Jost & Jansen", "every cube read", np.nan, len(exact), np.mean(exact)


def ganis_kievit(folder, axis="any"):
    pictures = Path(os.environ["VRBEHAVIOR_DATA"]) / "ganis-kievit-images" / folder
    start_s = time.process_time()
    done = vb.modeling.judge(pictures, axis=axis)
    pairs_per_s = len(done) / (time.process_time() - start_s)
    test = f"Ganis & Kievit, {folder}" + ("" if axis == "any" else f", {axis}")
    done["disparity_deg"] = done["image"].str.extract(r"_(\d+)")[0].astype(float)
    done = marked(done.assign(is_match=~done["image"].str.contains("_R")))
    yield from summary(test, done)
    yield test, "pairs a second", np.nan, len(done), pairs_per_s
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    yield test, "peak memory so far, MB", np.nan, len(done), peak_mb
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
    "score-vertical": lambda: ganis_kievit("score", "vertical"),
    "score": lambda: ganis_kievit("score"),
    "choose": lambda: ganis_kievit("choose"),
    "validation": lambda: drawn("any axis", "validation", 960),
    "any-axis": lambda: drawn("any axis"),
    "new-style": lambda: drawn("any axis, new style", n_pairs=928),
    "paper": lambda: drawn("the paper's trials", n_pairs=N_PAPER_PAIRS),
    **{kind.replace(" ", "-"): partial(solids, kind) for kind in other_labs.SOLIDS},
    "jost-jansen": jost_jansen_figures,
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

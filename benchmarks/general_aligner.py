"""The agent general-aligner against people, and the fit that its defaults are rounded from.

python -m benchmarks.general_aligner [defaults] [jost] [spacetop] [mirror_pairs] [speed]

Jost & Jansen's figures are a reconstruction: see jost_jansen.py. The scores on the study of Khazoum
et al. come from benchmarks.comparison.
"""

import os
import resource
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import vrbehavior as vb
from benchmarks import jost_jansen
from vrbehavior.modeling.agents import loads
from vrbehavior.modeling.fitting.problems import without_intervals
from vrbehavior.modeling.pictures import located

DATA = Path(os.environ.get("VRBEHAVIOR_DATA", "."))
SHOWN = ["measure", "estimate", "ci_low", "ci_high", "ceiling", "n_items", "n_shapes"]


def jost_trials(folder, style="grey"):
    return located(jost_jansen.trials_with_pictures(folder / style, style), folder / style)


def without(agent, names):
    """Return the agent with a perception that does not give some loads."""
    perceive = agent.perception.perceive
    return replace(
        agent, perception=lambda x: {n: v for n, v in perceive(x).items() if n not in names}
    )


def defaults(agent, folder):
    khazoum = vb.analyze(vb.read(vb.datasets.khazoum_2025()))
    jost = vb.analyze(vb.Study(jost_trials(folder)))
    for title, model, people in (
        ("Khazoum et al., for all but the loads", without(agent, loads.USUAL), khazoum),
        ("Jost & Jansen, for the loads", agent, jost),
        ("Khazoum et al., to see whether the loads hold there", agent, khazoum),
    ):
        table = vb.modeling.fit_table(vb.modeling.fit(model, people)).iloc[:, :4].dropna()
        print(title, table.round(3).to_string(index=False), sep="\n")


def beyond_the_angle(first, second, angle_deg):
    known = ~np.isnan(first)
    design = np.column_stack([np.ones(known.sum()), angle_deg[known]])
    both = np.column_stack([first, second])[known]
    return np.corrcoef((both - design @ np.linalg.lstsq(design, both)[0]).T)[0, 1]


def without_each_shape(agent, humans, items):
    """Return each item's expected time, from a fit to all trials of the other 15 shapes."""
    times_s, stimuli = np.zeros(len(items)), items.filter(regex="target|alternative|correct_choice")
    for shape in items["shape"].unique():
        with without_intervals():
            fitted = agent.fit(humans.filter((humans.trials["shape"] != shape).to_numpy()))
        own = (items["shape"] == shape).to_numpy()
        times_s[own] = fitted.expected(stimuli[own])["rt_s"]
    return times_s


def jost(agent, folder):
    trials = jost_trials(folder)
    humans, by_item = vb.analyze(vb.Study(trials)), trials.groupby("target")
    items = by_item.first().assign(rt_s=trials[trials["correct"]].groupby("target")["rt_s"].mean())
    items = items.reset_index()
    people = items["rt_s"].to_numpy(), items["disparity_deg"].to_numpy()
    for name, model in (
        ("all loads", agent),
        ("no parallel_ends", without(agent, ["parallel_ends"])),
    ):
        r = beyond_the_angle(without_each_shape(model, humans, items), *people)
        print(f"Each shape left out in turn, {name}: r = {r:.3f}", flush=True)
    print("People and shapes held out:")
    print(vb.compare_items(humans, agent, n_jobs=1)[SHOWN].round(3).to_string(index=False))
    for style in ("grey", "lines"):
        shown = jost_trials(folder, style).groupby("target").first().reset_index()
        said = agent.expected(shown.filter(regex="target|alternative|correct_choice"))
        r = beyond_the_angle(said["rt_s"].to_numpy(), *people)
        print(f"The defaults, {style}: r = {r:.3f}; {said['reason'].count()} items unread")


def spacetop(agent, folder):
    humans, pictures = vb.read(DATA / "spacetop" / "trials.csv"), DATA / "ganis-kievit-images"
    agent = replace(agent, axis="vertical")
    names = pd.DataFrame({"image": humans.trials["image"].unique()})
    unfitted = agent.expected(located(names, pictures)).assign(image=names["image"])
    scored = humans.filter(humans.trials["image"].str.startswith("score").to_numpy())
    for title, people in (("All pictures", humans), ("Those of score/", scored)):
        models = {"held out": agent, "defaults": unfitted[["image", "p_match"]]}
        result = vb.compare_items(people, models, images=pictures, n_jobs=1)
        print(title, result[["model", *SHOWN]].round(3).to_string(index=False), sep="\n")


def mirror_pairs(agent, folder):
    """Set the defaults beside Ganis & Kievit's people, whose log does not name the pictures."""
    logged = pd.read_csv(DATA / "ganis-kievit-2015" / "MentalRotation.csv").query("Correct == 1")
    people_s = logged.groupby(["Matching", "Angle"])["TimeSecs"].mean()
    judged = vb.modeling.judge(DATA / "ganis-kievit-images" / "choose", agent=agent)
    names = judged["image"].str
    cells = [1 - names.contains("_R"), names.extract(r"_(\d+)")[0].astype(int)]
    print(people_s.to_frame("people").assign(agent=judged.groupby(cells)["rt_s"].mean()).round(2))


def speed(agent, folder):
    began_s = time.process_time()
    judged = vb.modeling.judge(DATA / "ganis-kievit-images" / "choose", agent=agent)
    rate = len(judged) / (time.process_time() - began_s)
    most_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{rate:.1f} pairs a second of processor time, within {most_gb:.2f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = {job.__name__: job for job in (speed, defaults, jost, spacetop, mirror_pairs)}
    shipped = vb.modeling.GeneralAlignerAgent()
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or jobs:
            jobs[name](shipped, Path(scratch))

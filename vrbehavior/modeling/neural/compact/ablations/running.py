"""Train and score ablations, each in its own folder, and gather their scores in one table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike, sha256_of
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import refuse
from vrbehavior.io.export.tables import write_tables
from vrbehavior.modeling.neural.compact.ablations.variants import ABLATIONS, Variant
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.compact.evaluation import responses
from vrbehavior.modeling.neural.recipe import CompactRecipe
from vrbehavior.modeling.neural.scoring import by_disparity, summarised
from vrbehavior.modeling.neural.training.loop import Report, Run
from vrbehavior.modeling.neural.training.machine import Machine
from vrbehavior.stats._estimators.intervals import from_0_to_1, mean_of
from vrbehavior.stimuli import shapes, trial_lists

TABLE_FILE = "ablations.csv"
N_TRAINING_TRIALS = 2048

_SCORES_FILE = "scores.csv"


def _scores(variant: Variant) -> dict[str, Any]:
    model: Any = variant.plan.model
    trained_on = trial_lists.paper_trials("train").sample(N_TRAINING_TRIALS, random_state=0)
    test = responses(model, trial_lists.paper_trials(), variant.draw)
    train = responses(model, trained_on, variant.draw)
    summary, correct = summarised(test), test["correct"].astype(float)
    # For the interval, an object and its mirror image are one cluster.
    clusters = {shape: shapes.mirror_pair(shape) for shape in test["shape"].unique()}
    mean = from_0_to_1(mean_of(correct, np.ones(len(test)), test["shape"].map(clusters), "trials"))
    return {
        "accuracy": summary["accuracy"],
        "ci_low": mean["ci_low"],
        "ci_high": mean["ci_high"],
        "accuracy_training_objects": train["correct"].mean(),
        **summary,
        **by_disparity(test, "correct", "accuracy"),
        "n_trials": len(test),
        **variant.own_scores(),
    }


def _read_scores(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / _SCORES_FILE, dtype={"weights_sha256": str})


def _ablate_one(
    name: str, folder: Path, agent: NeuralAgent, machine: Machine, report: Report
) -> None:
    networks, ablation = agent.networks, ABLATIONS[name]
    if not isinstance(networks.recipe, CompactRecipe):
        what = "the ablations need networks of the compact size, and these have the paper's size"
        raise refuse(what, "Give weights from the recipe compact, or none", file=agent.weights_file)
    variant = ablation.build(networks, networks.recipe)
    digest = sha256_of(agent.weights_file) if variant.keeps_weights else ""
    plan = replace(variant.plan, origin={"ablation": name, "weights": digest})
    run = Run(plan, folder, machine, lambda record: report({"ablation": name} | record))
    run.finish()
    is_scored = (folder / _SCORES_FILE).exists()
    is_current = is_scored and _read_scores(folder)["weights_sha256"].fillna("")[0] == digest
    if machine.rank or is_current:
        return
    budget = [f"{part} {own.steps} x {own.batch_size}" for part, (own, _) in plan.stages.items()]
    row = {
        "ablation": name,
        **_scores(variant),
        "paper_accuracy": ablation.paper_accuracy,
        "paper_says": ablation.paper_says,
        "seed": plan.recipe.seed,
        "training_budget": "; ".join(budget) or "none",
        "core_minutes": round(run.log[-1]["core_s"] / 60, 1) if run.log else 0,
        "weights_sha256": digest,
    }
    write_tables({folder / _SCORES_FILE: {"scores": pd.DataFrame([row])}})


def ablate(
    names: Sequence[str],
    folder: Path,
    machine: Machine,
    weights: PathLike | None = None,
    report: Report = lambda record: None,
) -> pd.DataFrame | None:
    """Do or resume some ablations, or all. Returns the table of all those finished there."""
    for name in names:
        check_choice("ablation", name, ABLATIONS)
    table = None
    for name in names or ABLATIONS:
        _ablate_one(name, folder / name, NeuralAgent(weights), machine, report)
        if not machine.rank:
            finished = [folder / n for n in ABLATIONS if (folder / n / _SCORES_FILE).exists()]
            table = pd.concat(map(_read_scores, finished), ignore_index=True)
            write_tables({folder / TABLE_FILE: {"ablations": table}})
    return table

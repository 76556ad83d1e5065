"""Draw the figures of the README and the docs: ``python -m docs.make_figures [NAME...]``."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import torch
from statsmodels.stats.proportion import proportion_confint

import vrbehavior as vb
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.compact.networks.renderer import to_ink
from vrbehavior.modeling.neural.general import evaluation
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.plot.agents.neural_agent import draw_thinking
from vrbehavior.plot.drawing import style

FIGURES = Path(__file__).parent / "figures"
RESULTS = Path(__file__).parents[1] / "modeling" / "results"
TURNS_DEG = (60, 120, 180)
TRIAL = {"shape": "uuubbrrrf", "target_deg": 25, "movable_deg": 145, "is_match": True}
PANELS = {
    "Pictures of Ganis & Kievit": {
        "Ganis & Kievit, score": "Agent, 16 of the shapes",
        "People, Ganis & Kievit": "People, all 48 shapes",
    },
    "The paper's objects, about the vertical": {
        "the paper's trials": "Agent",
        "People, Khazoum et al., No-Action": "People, who could not rotate",
        "People, Khazoum et al., Action": "People, with a thumbstick",
    },
    "The paper's objects, about any axis": {
        "any axis": "Agent",
        "any axis, new style": "Agent, in a new style",
    },
}


def study():
    """Response times and phases in the data of Khazoum et al."""
    humans = vb.analyze(vb.read(vb.datasets.khazoum_2025()))
    figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 3.8), layout="constrained")
    vb.plot.response_times(humans, show_trials=False, ax=left)
    vb.plot.phases(humans, ax=right)
    return figure


@torch.no_grad()
def imagined():
    """The first trials of a seeded set of test objects, so that nothing is picked by eye."""
    networks = NeuralAgent().networks
    trials = vb.modeling.balanced_trials(96).drop_duplicates("shape").head(4)
    figure, rows = plt.subplots(len(trials), 7, figsize=(9, 5.5), layout="constrained")
    for row, trial in zip(rows, trials.itertuples(), strict=True):
        seen = vb.modeling.render(trial.shape, [trial.target_deg])
        panels = {"Seen": to_ink(seen)}
        for turn in TURNS_DEG:
            logits = networks.renderer.imagine(networks.see(seen), torch.tensor([float(turn)]))
            panels[f"Imagined +{turn}°"] = logits.sigmoid()
            panels[f"True +{turn}°"] = to_ink(
                vb.modeling.render(trial.shape, [trial.target_deg + turn])
            )
        for ax, (title, ink) in zip(row, panels.items(), strict=True):
            ax.imshow(ink[0, 0], cmap="gray_r", vmin=0, vmax=1, interpolation="hanning")
            ax.set_axis_off()
            ax.set_title(title if row[0] is rows[0][0] else "", fontsize=10)
    return figure


def ablations():
    """Accuracy on test and on training objects, beside the paper's."""
    table = pd.read_csv(RESULTS / "ablations.csv", index_col="ablation")
    results = 100 * table.select_dtypes("number")
    ax, rows = style.axes(None, (8, 4.6)), pd.RangeIndex(len(results))
    accuracy = results["accuracy"]
    reach = [accuracy - results["ci_low"], results["ci_high"] - accuracy]
    ax.axvline(50, color=style.GREY, linestyle=":", linewidth=1, label="Guessing")
    ours = {"color": style.COLOURS[0], "markersize": 5}
    ax.errorbar(accuracy, rows, xerr=reach, fmt="o", label="Test objects, 95% interval", **ours)
    trained_on = results["accuracy_training_objects"]
    ax.plot(trained_on, rows + 0.25, "o", fillstyle="none", label="Training objects", **ours)
    paper = {"color": style.COLOURS[1], "markersize": 5}
    ax.plot(results["paper_accuracy"], rows - 0.25, "D", label="The paper's test", **paper)
    for row, words in enumerate(table["paper_says"].fillna("")):
        ax.text(102, row, words and f"paper: {words}", va="center", color=paper["color"], size=9)
    ax.hlines(rows[1:] - 0.5, 0, 101, color="0.9", linewidth=0.8)
    ax.set_yticks(rows, results.index)
    ax.set(xlim=(0, 101), ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlabel("Correct trials (%), with failed trials as wrong")
    ax.figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    return ax.figure


def _general_results(test, measure):
    results = pd.read_csv(RESULTS / "general.csv")
    return results[(results["test"] == test) & (results["measure"] == measure)]


def general_accuracy():
    """Accuracy by disparity, beside people's. The agent's has Wilson's 95% intervals."""
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.7), sharey=True, layout="constrained")
    for ax, (title, series) in zip(panels, PANELS.items(), strict=True):
        for number, (test, label) in enumerate(series.items()):
            rows, is_agent = (
                _general_results(test, "correct").dropna(subset="disparity_deg"),
                label.startswith("Agent"),
            )
            low, high = proportion_confint(rows["value"] * rows["n"], rows["n"], method="wilson")
            reach = [(rows["value"] - low).clip(0), (high - rows["value"]).clip(0)]
            line = {"linestyle": "-" if is_agent else "--", "yerr": reach if is_agent else None}
            where = rows["disparity_deg"] + 2 * number * is_agent
            ax.errorbar(where, rows["value"], label=label, **style.look(number) | line)
        ax.set(title=title, xticks=rows["disparity_deg"], xlabel="Disparity (°)", ylim=(0.7, 1.01))
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="lower left")
    panels[0].set_ylabel("Correct")
    return figure


def _draw(trials, rows, panels):
    agent = GeneralAgent()
    shown = evaluation.pictures_of("any axis", trials[: rows[-1] + 1], 0)
    chosen = (pictures for row, pictures in enumerate(shown) if row in rows)
    for ax, row, pictures in zip(panels, rows, chosen, strict=True):
        draw_thinking(agent.thinking(pictures), ax, caption=False)
        ax.set_title("These are " + ("the same" if trials["is_match"][row] else "mirror images"))


def general_thinking():
    """The first pair of test objects in colour that are the same at 120°: none is picked by eye."""
    trials, styles = evaluation.trials_of("any axis", "test", None, 0), evaluation.TESTS["any axis"]
    coloured = trials[styles.index("colour") :: len(styles)]
    figure, ax = plt.subplots(figsize=(6.6, 6), layout="constrained")
    _draw(trials, coloured.query("is_match and disparity_deg == 120").index[:1], [ax])
    return figure


def general_failures():
    """The pairs of test objects on which it was most sure and wrong."""
    worst = sorted(_general_results("any axis", "row of a worst failure")["value"].astype(int))
    figure, panels = plt.subplots(2, 2, figsize=(12, 11), layout="constrained")
    _draw(evaluation.trials_of("any axis", "test", None, 0), worst, panels.flat)
    return figure


DRAW = {
    "study": study,
    "quadrants": lambda: vb.plot.quadrants("bbbdddrrb").figure,
    "thinking": lambda: vb.plot.thinking(TRIAL).figure,
    "imagined": imagined,
    "ablations": ablations,
    "general_thinking": general_thinking,
    "general_accuracy": general_accuracy,
    "general_failures": general_failures,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or DRAW:
        DRAW[name]().savefig(FIGURES / f"{name}.png", dpi=110)

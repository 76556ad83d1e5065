"""Draw the figures of the README and the docs: ``python -m docs.make_figures``."""

from pathlib import Path

import matplotlib.pyplot as plt
import torch

import vrbehavior as vb
from docs import make_ablations, make_general_card
from vrbehavior.modeling.neural.compact.networks.renderer import to_ink
from vrbehavior.modeling.neural.weight_files import load_networks

FIGURES = Path(__file__).parent / "figures"
TURNS_DEG = (60, 120, 180)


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
    networks = load_networks()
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


if __name__ == "__main__":
    FIGURES.mkdir(exist_ok=True)
    trial = {"shape": "uuubbrrrf", "target_deg": 25, "movable_deg": 145, "is_match": True}
    figures = {
        "study": study(),
        "quadrants": vb.plot.quadrants("bbbdddrrb").figure,
        "thinking": vb.plot.thinking(trial).figure,
        "imagined": imagined(),
        "ablations": make_ablations.figure(),
        "general_thinking": make_general_card.thinking(),
        "general_accuracy": make_general_card.accuracy(),
        "general_failures": make_general_card.failures(),
    }
    for name, figure in figures.items():
        figure.savefig(FIGURES / f"{name}.png", dpi=110)

"""The ablations' page and figure. Their numbers come from ``modeling/results/ablations.csv``."""

from pathlib import Path

import jinja2
import pandas as pd

from vrbehavior.plot.drawing import style

DOCS = Path(__file__).parent
CHANGES = {
    "full": "Nothing",
    "siamese-depth": "A Siamese ResNet replaces all three networks",
    "siamese-plane": "The same, on rotations in the picture plane",
    "no-renderer": "II reads pixels, and III answers at once",
    "random-projection": "A random projection of the latent replaces II",
    "patch-only": "II keeps only its patch embedding",
    "encoder-only": "II loses its decoder",
    "no-actions": "III answers at once",
    "one-layer": "III has one hidden layer",
    "one-layer-no-actions": "III has one hidden layer, and answers at once",
}


def _results():
    return pd.read_csv(DOCS.parent / "modeling" / "results" / "ablations.csv", index_col="ablation")


def page():
    """The text of ``ablations.md``."""
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda share: f"{share:.1%}"
    template = environment.from_string((DOCS / "ablations.md.jinja").read_text("utf-8"))
    return template.render(rows=_results().to_dict("index"), changes=CHANGES) + "\n"


def figure():
    """Accuracy on test and on training objects, beside the paper's."""
    table = _results()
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

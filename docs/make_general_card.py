"""The general agent's model card and figures, from ``modeling/results/general.csv``."""

import itertools
from pathlib import Path

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from vrbehavior.modeling.neural.general import evaluation
from vrbehavior.modeling.neural.general.judgement import judge_pictures
from vrbehavior.modeling.neural.weight_files import load_general
from vrbehavior.plot.agents.general_agent import draw_judgement
from vrbehavior.plot.drawing import style

DOCS = Path(__file__).parent
PANELS = {
    "Pictures of Ganis & Kievit": {
        "Ganis & Kievit, score": "Agent, 16 of the shapes",
        "People, Ganis & Kievit": "People, all 48 shapes",
    },
    "The paper's objects, about the vertical": {
        "the paper's trials": "Agent",
        "People, Khazoum et al., No-Action": "People, with no stick",
        "People, Khazoum et al., Action": "People, with a stick",
    },
    "The paper's objects, about any axis": {
        "any axis": "Agent",
        "any axis, new style": "Agent, in a new style",
    },
}


def _rows(test, measure=".*"):
    results = pd.read_csv(DOCS.parent / "modeling" / "results" / "general.csv")
    return results[(results["test"] == test) & results["measure"].str.fullmatch(measure)]


def _overall(test, measure="correct"):
    (row,) = _rows(test, measure).query("disparity_deg.isna()").to_dict("records")
    return row


def _by_disparity(test, measure="correct"):
    return _rows(test, measure).dropna(subset="disparity_deg")


def _interval(rows):
    return proportion_confint(rows["value"] * rows["n"], rows["n"], method="wilson")


def page():
    """The text of the card."""
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda share: f"{share:.1%}"
    template = environment.from_string((DOCS / "general_card.md.jinja").read_text("utf-8"))
    names = {"rows": _rows, "overall": _overall, "by_disparity": _by_disparity}
    return template.render(interval=_interval, **names) + "\n"


def accuracy():
    """Accuracy by disparity, beside people's. The agent's has Wilson's 95% intervals."""
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.7), sharey=True, layout="constrained")
    for ax, (title, series) in zip(panels, PANELS.items(), strict=True):
        for number, (test, label) in enumerate(series.items()):
            rows, is_agent = _by_disparity(test), label.startswith("Agent")
            low, high = _interval(rows)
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
    networks = load_general()
    shown = evaluation.pictures_of("any axis", trials[: rows[-1] + 1], 0)
    chosen = itertools.compress(shown, (row in rows for row in itertools.count()))
    for ax, row, pictures in zip(panels, rows, chosen, strict=True):
        draw_judgement(judge_pictures(networks, pictures), ax, caption=False)
        ax.set_title("These are " + ("the same" if trials["is_match"][row] else "mirror images"))


def thinking():
    """The first pair of test objects in colour that are the same at 120°: none is picked by eye."""
    trials, styles = evaluation.trials_of("any axis", "test", None, 0), evaluation.TESTS["any axis"]
    coloured = trials[styles.index("colour") :: len(styles)]
    figure, ax = plt.subplots(figsize=(6.6, 6), layout="constrained")
    _draw(trials, coloured.query("is_match and disparity_deg == 120").index[:1], [ax])
    return figure


def failures():
    """The pairs of test objects on which it was most sure and wrong."""
    worst = sorted(_rows("any axis", "row of a worst failure")["value"].astype(int))
    figure, panels = plt.subplots(2, 2, figsize=(12, 11), layout="constrained")
    _draw(evaluation.trials_of("any axis", "test", None, 0), worst, panels.flat)
    return figure

"""The model evaluate command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from vrbehavior._utils.table import TEXT, Columns, Table
from vrbehavior.cli import terminal
from vrbehavior.cli.options import Seed, Split, Weights

_COLUMNS: Columns = {
    "images": ("Pictures", TEXT),
    "n_trials": ("Trials", "{:,}"),
    "accuracy": ("Correct", "{:.2%}"),
    "accuracy_match": ("Match correct", "{:.2%}"),
    "accuracy_mirror": ("Mirror correct", "{:.2%}"),
    "failed": ("No answer", "{:.2%}"),
    "actions": ("Actions at 0/60/120/180°", str),
}
_BASIS = (
    "A trial with no answer counts as wrong. Actions are the mean number of rotations in the match "
    "trials that the agent answered correctly."
)


def evaluate(
    weights: Weights = None,
    split: Split = "test",
    seed: Seed = 0,
    robustness: Annotated[
        bool,
        Option(
            "--robustness",
            help="Also score the agent neural on pictures with thinner or thicker lines, "
            "a shift of one pixel, and JPEG compression.",
        ),
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also save the scores as CSV.")
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="neural (the default) or neural-general."),
    ] = None,
    pairs: Annotated[
        int | None,
        Option(metavar="N", help="To save time, score only N pairs (a multiple of 8)."),
    ] = None,
) -> None:
    """Measure a neural agent's accuracy on pictures that vrbehavior draws.

    Both agents do the trials of Khazoum et al. 2025. The agent neural-general also does trials in
    other styles, with rotations about any axis.
    """
    from vrbehavior.io.export import tables
    from vrbehavior.modeling.neural.lookup import load_agent

    model = load_agent(agent, weights, default="neural")
    tables.check_table_outputs([output], [model.weights_file])
    scores, remark = model.evaluate(split, pairs, seed, robustness)
    tables.write_tables({output: {"scores": scores}} if output else {})
    if output != tables.STANDARD_OUTPUT:
        actions = scores.filter(regex="^actions").map("{:.2f}".format).replace("nan", "-")
        scores["actions"] = actions.agg("/".join, axis=1)
        title = f"The agent {model.name}, on the set of objects named {split!r}"
        terminal.show(Table.of(title, scores, _COLUMNS, basis=f"{_BASIS} {remark}"))

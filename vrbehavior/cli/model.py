"""The model commands, which run, score and train the neural agents. They need PyTorch."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from vrbehavior._utils.table import TEXT, Columns, Table, with_interval
from vrbehavior.cli import terminal
from vrbehavior.cli.judge import judge
from vrbehavior.cli.options import OutputFolder, Seed, Split, Weights, option, output_file
from vrbehavior.cli.predict import predict

_SCORES: Columns = {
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

Threads = Annotated[int, option("N", "How many processor cores each process uses.")]
Workers = Annotated[
    int | None,
    option(
        "N",
        "How many more processes draw the training pictures. By default there is one for each idle "
        "core, up to 2, or up to 8 with a GPU. The trained weights are the same for any number.",
    ),
]
Device = Annotated[str, option("NAME", "Train on cpu, or on a GPU: cuda or cuda:1.")]
MixedPrecision = Annotated[
    bool | None,
    Option(
        "--mixed-precision/--full-precision",
        help="Mixed precision computes partly with 16-bit numbers. It is the default on a GPU.",
    ),
]

_ABLATIONS: Columns = {
    "ablation": ("Ablation", TEXT),
    "test": ("Test objects [95% CI]", str),
    "accuracy_training_objects": ("Training objects", "{:.1%}"),
    "paper": ("Khazoum et al. 2025", str),
}

app = Typer(
    no_args_is_help=True,
    help="Run, score or train the agents that do the task from pictures.",
)


app.command()(judge)
app.command()(predict)


@app.callback()
def _needs_torch(context: Context) -> None:
    from vrbehavior.modeling.registry import require_torch

    if context.invoked_subcommand not in ("judge", "predict"):  # there it depends on the agent
        require_torch()


@app.command()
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
    output: Annotated[Path | None, output_file("Also save the scores as CSV.")] = None,
    agent: Annotated[str | None, option("NAME", "neural (the default) or neural-general.")] = None,
    pairs: Annotated[
        int | None, option("N", "To save time, score only N pairs (a multiple of 8).")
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
        terminal.show(Table.of(title, scores, _SCORES, basis=f"{_BASIS} {remark}"))


def _note_record(record: dict[str, Any]) -> None:
    """Print one line of the training log."""
    facts = ("ablation", "stage", "step", "core_s")
    scores = ", ".join(f"{name} {value:.4f}" for name, value in record.items() if name not in facts)
    stage = f"{record.get('ablation', '')} {record['stage']}".strip()
    minutes = record["core_s"] / 60
    terminal.note(
        f"{stage} network, step {record['step']:,}, after {minutes:.1f} processor minutes: {scores}"
    )


@app.command()
def train(
    recipe: Annotated[str, Argument(help="A built-in recipe's name, or your own TOML file.")],
    output: OutputFolder,
    threads: Threads = 1,
    workers: Workers = None,
    device: Device = "cpu",
    mixed_precision: MixedPrecision = None,
    max_steps: Annotated[
        int | None, option("N", "Only try the recipe out, with N steps for each network.")
    ] = None,
) -> None:
    """Train a neural agent from scratch. If it is stopped, run the same command to resume.

    A recipe sizes the networks and says how to train them. The recipe compact trains the agent
    neural, and general trains neural-general. The recipe paper trains neural at the size of Khazoum
    et al. 2025, which needs GPUs, and smoke is a quick test. Training on a GPU is untested.
    """
    from vrbehavior.modeling.neural.lookup import training_plan
    from vrbehavior.modeling.neural.recipe import load_recipe, shortened
    from vrbehavior.modeling.neural.training import loop
    from vrbehavior.modeling.neural.training.machine import machine_for

    settings = load_recipe(recipe)
    plan = training_plan(settings if max_steps is None else shortened(settings, max_steps))
    with machine_for(device, threads, mixed_precision, workers) as machine:
        weights = loop.train(plan, output, machine, _note_record)
    if not machine.rank:
        terminal.say(f"The trained weights are in {weights}. Use them with --weights.")


@app.command()
def ablate(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="The ablations to run (default: all).")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ] = Path("ablations"),
    weights: Weights = None,
    threads: Threads = 1,
    workers: Workers = None,
    device: Device = "cpu",
    mixed_precision: MixedPrecision = None,
) -> None:
    """Remove parts of the agent neural, retrain the rest, and measure its accuracy.

    If it is stopped, run the same command to resume.

    The ablations are full, siamese-depth, siamese-plane, no-renderer, random-projection,
    patch-only, encoder-only, no-actions, one-layer and one-layer-no-actions.
    """
    from vrbehavior.modeling.neural.compact.ablations import running
    from vrbehavior.modeling.neural.training.machine import machine_for

    with machine_for(device, threads, mixed_precision, workers) as machine:
        table = running.ablate(names or [], output, machine, weights, _note_record)
    if table is None:
        return
    paper = table["paper_accuracy"].map("{:.2%}".format)
    table["paper"] = paper.where(table["paper_says"].isna(), table["paper_says"])
    table["test"] = with_interval(table, "{:.1%}", estimate="accuracy")
    terminal.show(Table.of("Correct trials after each ablation", table, _ABLATIONS))
    terminal.note(f"Wrote {output / running.TABLE_FILE}")

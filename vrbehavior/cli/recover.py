"""The recover command."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vrbehavior._utils.files import whole_folder
from vrbehavior._utils.table import TEXT, Columns, Table, numbered
from vrbehavior.cli import options, terminal
from vrbehavior.cli.options import option, output_file
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import refuse

if TYPE_CHECKING:
    import pandas as pd

    from vrbehavior.modeling.recovery import Recovery

_MODEL_HELP = (
    "An agent to recover, such as aligner or corrective. Repeat the option to see also whether "
    "several can be told apart."
)
_PARAMETERS: Columns = {
    "model": ("Model", TEXT),
    "parameter": ("Parameter", TEXT),
    "r": ("r", "{:.2f}"),
    "bias": ("Bias", "{:z.3f}"),
    "coverage": ("Intervals that cover", "{:.0%}"),
    "informed": ("Studies with an estimate", "{:.0%}"),
    "mark": ("Note", TEXT),
}
_CONFUSION: Columns = {
    "true_model": ("Made the data", TEXT),
    "winner": ("Won", TEXT),
    "share": ("Studies", "{:.0%}"),
}


def _planned_trials(plan: Path) -> "pd.DataFrame":
    """Return a plan's trials without the practice. In No-Action the object cannot be turned."""
    from vrbehavior.data.practice import is_practice
    from vrbehavior.io.opening import open_plan
    from vrbehavior.stimuli.design.folder import SETUPS, setup_named

    trials = open_plan(plan / "trials.csv" if plan.is_dir() else plan)
    no_action, action, _ = SETUPS
    trials = trials.assign(setup=trials.get("setup", action))
    trials = trials[~is_practice(trials)]
    return trials.assign(has_trace=trials["setup"].map(setup_named) != no_action)


def _save_figures(recovery: "Recovery", tables: dict[str, "pd.DataFrame"], folder: Path) -> None:
    from vrbehavior import plot

    figures = {"parameters": plot.parameter_recovery, "confusion": plot.model_confusion}
    for name in figures.keys() & tables.keys():
        figure = figures[name](recovery).get_figure(root=True)
        assert figure is not None
        figure.savefig(folder / f"{name}.png", dpi=200)


@with_pipeline
def recover(
    pipeline: Pipeline,
    model: Annotated[list[str] | None, Option(metavar="NAME", help=_MODEL_HELP)] = None,
    plan: Annotated[
        Path | None, option("DIR", "Take the trials from a folder that design wrote, and not logs.")
    ] = None,
    setup: options.Setup = None,
    studies: Annotated[int, option("N", "How many studies each agent does.")] = 20,
    output: Annotated[
        Path | None, output_file("Write the first table as CSV, or all to an .xlsx workbook.")
    ] = None,
    figures: Annotated[Path | None, option("DIR", "A new folder for the figures.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    images: options.Images = None,
    axis: options.Axis = "any",
) -> None:
    """Find out whether your trials can recover a model's parameters, and tell models apart.

    Each agent does your trials in many simulated studies with known parameters, and is then fitted
    to them. No response of a participant is used, so with --plan you can do this before the study.
    """
    from vrbehavior import modeling
    from vrbehavior.data.selection import check_choice
    from vrbehavior.io.export import tables as writing
    from vrbehavior.modeling.pictures import located
    from vrbehavior.modeling.registry import as_agent

    if plan and pipeline != Pipeline():
        raise refuse("both --plan and logs or their options were given", "Give only one of them")
    writing.check_table_outputs([output], [plan / "trials.csv"] if plan else pipeline.input_files())
    trials = _planned_trials(plan) if plan else pipeline.run().trials
    trials = located(trials, images, [] if plan else map(str, pipeline.input_files()))
    agents = [name if axis == "any" else as_agent(name, None, axis) for name in model or []]
    if setup is not None:
        check_choice("setup", setup, trials["setup"].unique().tolist())
        trials = trials[trials["setup"] == setup]
    with whole_folder(figures) if figures else nullcontext() as draft:
        recovery = modeling.recover(agents, trials, studies, seed=seed, n_jobs=jobs)
        tables: dict[str, pd.DataFrame] = {}
        if len(recovery.draws()):
            tables |= {"parameters": recovery.parameters(), "draws": recovery.draws()}
        if len(model or []) > 1:
            tables["confusion"] = recovery.confusion()
        if draft:
            _save_figures(recovery, tables, draft)
        writing.write_tables({output: tables} if output else {})
    if output == writing.STANDARD_OUTPUT:
        return
    basis = f"From {studies:,} simulated studies of {len(trials):,} trials for each model."
    if "parameters" in tables:
        marks, notes = numbered(tables["parameters"]["note"])
        shown = tables["parameters"].assign(mark=marks)
        said = f"{basis} r is the correlation of the true and the fitted values."
        terminal.show(Table.of("Parameter recovery", shown, _PARAMETERS, basis=said, notes=notes))
    if "confusion" in tables:
        terminal.say()
        terminal.show(Table.of("Model recovery", tables["confusion"], _CONFUSION, basis=basis))

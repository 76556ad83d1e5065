"""The model ablate command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior._utils.table import TEXT, Columns, Table, with_interval
from vrbehavior.cli import options, terminal
from vrbehavior.cli.model_train import Device, MixedPrecision, Threads, note_record

_COLUMNS: Columns = {
    "ablation": ("Ablation", TEXT),
    "test": ("Test objects [95% CI]", str),
    "accuracy_training_objects": ("Training objects", "{:.1%}"),
    "paper": ("Khazoum et al. 2025", str),
}


def ablate(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="The ablations to run (default: all).")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ] = Path("ablations"),
    weights: options.Weights = None,
    threads: Threads = 1,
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

    with machine_for(device, threads, mixed_precision) as machine:
        table = running.ablate(names or [], output, machine, weights, note_record)
    if table is None:
        return
    paper = table["paper_accuracy"].map("{:.2%}".format)
    table["paper"] = paper.where(table["paper_says"].isna(), table["paper_says"])
    table["test"] = with_interval(table, "{:.1%}", estimate="accuracy")
    terminal.show(Table.of("Correct trials after each ablation", table, _COLUMNS))
    terminal.note(f"Wrote {output / running.TABLE_FILE}")

"""The model ablate command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.model_train import Device, MixedPrecision, Threads, note_record


def ablate(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Which ablations. All ten by default.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="For checkpoints and ablations.csv.")
    ] = Path("ablations"),
    weights: options.Weights = None,
    threads: Threads = 1,
    device: Device = "cpu",
    mixed_precision: MixedPrecision = None,
) -> None:
    """Take parts of the agent away, retrain the rest, and score it. Run it again to resume.

    The names are full, siamese-depth, siamese-plane, no-renderer, random-projection, patch-only,
    encoder-only, no-actions, one-layer and one-layer-no-actions.
    """
    from vrbehavior.modeling.neural.compact.ablations import running
    from vrbehavior.modeling.neural.training.machine import machine_for

    with machine_for(device, threads, mixed_precision) as machine:
        table = running.ablate(names or [], output, machine, weights, note_record)
    if table is None:
        return
    papers = (
        table["paper_accuracy"]
        .map("{:.2%}".format)
        .where(table["paper_says"].isna(), table["paper_says"])
    )
    terminal.table(
        ["Ablation", "Test\nobjects", "95% interval", "Training\nobjects", "Paper"],
        [
            [
                row["ablation"],
                f"{row['accuracy']:.2%}",
                f"{row['ci_low']:.1%} to {row['ci_high']:.1%}",
                f"{row['accuracy_training_objects']:.1%}",
                paper,
            ]
            for row, paper in zip(table.to_dict("records"), papers, strict=True)
        ],
        n_left=1,
    )
    terminal.note(f"Wrote {output / running.TABLE_FILE}")

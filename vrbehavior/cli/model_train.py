"""Commands that train: model train and model ablate."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vrbehavior.cli import options, terminal

Threads = Annotated[int, Option(metavar="N", help="How many processor cores each process uses.")]
Device = Annotated[str, Option(metavar="NAME", help="cpu, cuda, or one GPU such as cuda:1.")]
MixedPrecision = Annotated[
    bool | None,
    Option("--mixed-precision/--full-precision", help="Mixed is the default on a GPU only."),
]


def _note_record(record: dict[str, Any]) -> None:
    facts = ("ablation", "stage", "step", "core_s")
    scores = ", ".join(f"{name} {value:.4f}" for name, value in record.items() if name not in facts)
    stage = f"{record.get('ablation', '')} {record['stage']}".strip()
    terminal.note(f"{stage} {record['step']:,} ({record['core_s'] / 60:.1f} core-min): {scores}")


def train(
    recipe: Annotated[str, Argument(help="compact, paper, smoke, or the path of a TOML file.")],
    output: options.OutputFolder,
    threads: Threads = 1,
    device: Device = "cpu",
    mixed_precision: MixedPrecision = None,
    max_steps: Annotated[
        int | None, Option(metavar="N", help="Try the recipe out, with N steps in each stage.")
    ] = None,
) -> None:
    """Train the three networks in turn. Run it again to resume. It also runs under torchrun."""
    from vrbehavior.modeling.neural.recipe import load_recipe, shortened
    from vrbehavior.modeling.neural.training import train as training
    from vrbehavior.modeling.neural.training.machine import machine_for

    settings = load_recipe(recipe)
    course = training.course_of(settings if max_steps is None else shortened(settings, max_steps))
    with machine_for(device, threads, mixed_precision) as machine:
        weights = training.train(course, output, machine, _note_record)
    if not machine.rank:
        terminal.say(f"Weights: {weights}")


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
    from vrbehavior.modeling.neural.ablations import running
    from vrbehavior.modeling.neural.training.machine import machine_for

    with machine_for(device, threads, mixed_precision) as machine:
        table = running.ablate(names or [], output, machine, weights, _note_record)
    if table is None:
        return
    papers = table["paper_says"].astype("str").fillna(table["paper_accuracy"].map("{:.2%}".format))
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

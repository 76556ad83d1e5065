"""The model train command."""

from typing import Annotated, Any

from typer import Argument, Option

from vrbehavior.cli import options, terminal

Threads = Annotated[int, Option(metavar="N", help="How many processor cores each process uses.")]
Device = Annotated[str, Option(metavar="NAME", help="cpu, cuda, or one GPU such as cuda:1.")]
MixedPrecision = Annotated[
    bool | None,
    Option("--mixed-precision/--full-precision", help="Mixed is the default on a GPU only."),
]


def note_record(record: dict[str, Any]) -> None:
    """Print one line of the training log."""
    facts = ("ablation", "stage", "step", "core_s")
    scores = ", ".join(f"{name} {value:.4f}" for name, value in record.items() if name not in facts)
    stage = f"{record.get('ablation', '')} {record['stage']}".strip()
    terminal.note(f"{stage} {record['step']:,} ({record['core_s'] / 60:.1f} core-min): {scores}")


def train(
    recipe: Annotated[str, Argument(help="compact, general, paper, smoke, or a TOML file.")],
    output: options.OutputFolder,
    threads: Threads = 1,
    device: Device = "cpu",
    mixed_precision: MixedPrecision = None,
    max_steps: Annotated[
        int | None, Option(metavar="N", help="Try the recipe out, with N steps in each stage.")
    ] = None,
) -> None:
    """Train an agent's networks in turn. Run it again to resume. It also runs under torchrun."""
    from vrbehavior.modeling.neural.recipe import load_recipe, shortened
    from vrbehavior.modeling.neural.training import train as training
    from vrbehavior.modeling.neural.training.machine import machine_for

    settings = load_recipe(recipe)
    plan = training.training_plan(settings if max_steps is None else shortened(settings, max_steps))
    with machine_for(device, threads, mixed_precision) as machine:
        weights = training.train(plan, output, machine, note_record)
    if not machine.rank:
        terminal.say(f"Weights: {weights}")

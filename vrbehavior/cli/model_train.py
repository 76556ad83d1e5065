"""The model train command."""

from typing import Annotated, Any

from typer import Argument, Option

from vrbehavior.cli import options, terminal

Threads = Annotated[int, Option(metavar="N", help="How many processor cores each process uses.")]
Device = Annotated[str, Option(metavar="NAME", help="Train on cpu, or on a GPU: cuda or cuda:1.")]
MixedPrecision = Annotated[
    bool | None,
    Option(
        "--mixed-precision/--full-precision",
        help="Mixed precision computes partly with 16-bit numbers. It is the default on a GPU.",
    ),
]


def note_record(record: dict[str, Any]) -> None:
    """Print one line of the training log."""
    facts = ("ablation", "stage", "step", "core_s")
    scores = ", ".join(f"{name} {value:.4f}" for name, value in record.items() if name not in facts)
    stage = f"{record.get('ablation', '')} {record['stage']}".strip()
    minutes = record["core_s"] / 60
    terminal.note(
        f"{stage} network, step {record['step']:,}, after {minutes:.1f} processor minutes: {scores}"
    )


def train(
    recipe: Annotated[str, Argument(help="The name of a shipped recipe, or your own TOML file.")],
    output: options.OutputFolder,
    threads: Threads = 1,
    device: Device = "cpu",
    mixed_precision: MixedPrecision = None,
    max_steps: Annotated[
        int | None,
        Option(metavar="N", help="Only try the recipe out, with N steps for each network."),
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
    with machine_for(device, threads, mixed_precision) as machine:
        weights = loop.train(plan, output, machine, note_record)
    if not machine.rank:
        terminal.say(f"The trained weights are in {weights}. Use them with --weights.")

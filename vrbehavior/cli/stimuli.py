"""The stimuli command."""

from typing import Annotated

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.options import Seed, Split


def stimuli(
    output: options.OutputFolder,
    pairs: Annotated[int, Option(metavar="N", help="How many pairs: a multiple of 8.")] = 96,
    split: Split = "test",
    seed: Seed = 0,
    style: Annotated[
        str, Option(metavar="NAME", help="paper, lines, chalk, shaded, grey, colour or spotted.")
    ] = "paper",
    axis: Annotated[
        str, Option(metavar="NAME", help="Of the turn: vertical, horizontal, picture-plane or any.")
    ] = "vertical",
    cubes: Annotated[
        int | None,
        Option(
            metavar="N", help="Random chains of 7 to 11 cubes, in place of the paper's objects."
        ),
    ] = None,
) -> None:
    """Draw Shepard-Metzler image pairs, balanced over disparity and answer, with a pairs.csv."""
    from vrbehavior.stimuli.pairs import with_cubes, write_stimuli
    from vrbehavior.stimuli.trial_lists import balanced_trials

    trials = balanced_trials(pairs, split, seed=seed)
    trials = trials if cubes is None else with_cubes(trials, cubes, seed)
    table = write_stimuli(trials, output, style, axis, seed)
    terminal.note(f"Wrote {pairs:,} pairs, listed in {table}")

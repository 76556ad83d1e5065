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
) -> None:
    """Draw Shepard-Metzler image pairs, balanced over disparity and answer, with a pairs.csv."""
    from vrbehavior.stimuli.trial_lists import balanced_trials, write_stimuli

    table = write_stimuli(balanced_trials(pairs, split, seed=seed), output)
    terminal.note(f"Wrote {pairs:,} pairs, listed in {table}")

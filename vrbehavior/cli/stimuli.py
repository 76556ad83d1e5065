"""The stimuli command."""

from typing import Annotated

from vrbehavior.cli import terminal
from vrbehavior.cli.options import OutputFolder, Seed, Split, option


def stimuli(
    output: OutputFolder,
    pairs: Annotated[int, option("N", "How many pairs to draw: a multiple of 8.")] = 96,
    split: Split = "test",
    seed: Seed = 0,
    style: Annotated[
        str,
        option(
            "NAME",
            "How the objects are drawn: paper (as in Khazoum et al. 2025), lines, chalk, "
            "shaded, grey, colour or spotted.",
        ),
    ] = "paper",
    axis: Annotated[
        str, option("NAME", "The rotation axis: vertical, horizontal, picture-plane or any.")
    ] = "vertical",
    cubes: Annotated[
        int | None,
        option("N", "Draw random chains of N cubes (7 to 11), not the standard objects."),
    ] = None,
) -> None:
    """Draw pairs of Shepard-Metzler figures as PNG files, and list them in pairs.csv.

    Match and mirror pairs are equally common at each angular disparity: 0, 60, 120 and 180°.
    """
    from vrbehavior.stimuli.pairs import with_cubes, write_stimuli
    from vrbehavior.stimuli.trial_lists import balanced_trials

    trials = balanced_trials(pairs, split, seed=seed)
    trials = trials if cubes is None else with_cubes(trials, cubes, seed)
    table = write_stimuli(trials, output, style, axis, seed)
    terminal.note(f"Wrote {pairs:,} pairs of pictures, which are listed in {table}")

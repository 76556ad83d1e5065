"""The model evaluate command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from vrbehavior.cli import terminal
from vrbehavior.cli.options import Seed, Split, Weights

_NOVEL_VIEWS = 2048


def evaluate(
    weights: Weights = None,
    split: Split = "test",
    seed: Seed = 0,
    robustness: Annotated[
        bool, Option("--robustness", help="Also score thin, thick, shifted and JPEG images.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the scores as CSV.")
    ] = None,
) -> None:
    """Score the agent, from pixels, on the paper's trials."""
    import pandas as pd

    from vrbehavior.io.export import tables
    from vrbehavior.modeling.neural.evaluation import DRAWINGS, score
    from vrbehavior.modeling.neural.training.renderer_stage import novel_view_errors
    from vrbehavior.modeling.neural.weights import load_networks, weights_path
    from vrbehavior.stimuli.trial_lists import paper_trials

    tables.check_table_outputs([output], [weights_path(weights)])
    networks, trials = load_networks(weights), paper_trials(split, seed=seed)
    errors = novel_view_errors(networks, split, _NOVEL_VIEWS, seed)
    facts = {"split": split, "seed": seed, "n_trials": len(trials)}
    scores = pd.DataFrame(
        {"images": drawing, **facts, **score(networks, trials, drawing)}
        | (errors if drawing == "plain" else {})
        for drawing in (DRAWINGS if robustness else ["plain"])
    )
    tables.write_tables({output: {"scores": scores}} if output else {})
    if output == tables.STANDARD_OUTPUT:
        return
    terminal.say(f"The neural agent on {len(trials):,} trials of the {split} objects.\n")
    shares, actions = scores.filter(regex="^accuracy|^failed"), scores.filter(regex="^actions")
    terminal.table(
        ["Images", "Correct", "Match", "Mirror", "Failed", "Actions at\n0/60/120/180°"],
        [
            [
                name,
                *(f"{x:.2%}" for x in share),
                " / ".join(terminal.number(x, ".2f") for x in mean),
            ]
            for name, share, mean in zip(
                scores["images"], shares.to_numpy(), actions.to_numpy(), strict=True
            )
        ],
        n_left=1,
    )
    terminal.say("\nFailed trials count as wrong. Actions are means over the correct match trials.")
    terminal.say(
        f"Squared error of views imagined after a turn: {errors['novel_view_error']:.4f} "
        f"(best constant image: {errors['constant_image_error']:.4f})."
    )

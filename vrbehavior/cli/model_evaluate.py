"""The model evaluate command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vrbehavior.cli import terminal
from vrbehavior.cli.options import Seed, Split, Weights
from vrbehavior.errors import refuse

if TYPE_CHECKING:
    import pandas as pd

_NOVEL_VIEWS = 2048


def _compact_scores(
    weights: Path | None, split: str, n_pairs: int | None, seed: int, robustness: bool
) -> list[dict[str, object]]:
    from vrbehavior.modeling.neural.compact.evaluation import DRAWINGS, score
    from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
    from vrbehavior.modeling.neural.weight_files import load_networks
    from vrbehavior.stimuli.trial_lists import balanced_trials, paper_trials

    networks = load_networks(weights)
    trials = (
        balanced_trials(n_pairs, split, seed=seed) if n_pairs else paper_trials(split, seed=seed)
    )
    errors = novel_view_errors(networks, split, _NOVEL_VIEWS, seed)
    facts = {"split": split, "seed": seed, "n_trials": len(trials)}
    return [
        {"images": drawing, **facts, **score(networks, trials, drawing)}
        | (errors if drawing == "plain" else {})
        for drawing in (DRAWINGS if robustness else ["plain"])
    ]


def _general_scores(
    weights: Path | None, split: str, n_pairs: int | None, seed: int
) -> list[dict[str, object]]:
    from vrbehavior.modeling.neural.compact.evaluation import summarised
    from vrbehavior.modeling.neural.general import evaluation
    from vrbehavior.modeling.neural.weight_files import load_general

    networks, rows = load_general(weights), list[dict[str, object]]()
    for test in evaluation.TESTS:
        trials = evaluation.trials_of(test, split, n_pairs, seed)
        done = evaluation.responses(networks, test, trials, seed)
        facts = {"images": test, "split": split, "seed": seed, "n_trials": len(done)}
        rows.append(facts | summarised(done) | evaluation.more_scores(done))
    return rows


def _print_scores(scores: "pd.DataFrame", agent: str, split: str) -> None:
    terminal.say(f"The {agent} agent on the {split} objects.\n")
    shares, actions = scores.filter(regex="^accuracy|^failed"), scores.filter(regex="^actions")
    terminal.table(
        ["Images", "Trials", "Correct", "Match", "Mirror", "Failed", "Actions at\n0/60/120/180°"],
        [
            [
                name,
                f"{n_trials:,}",
                *(f"{x:.2%}" for x in share),
                "/".join(terminal.number(x, ".2f") for x in mean),
            ]
            for name, n_trials, share, mean in zip(
                scores["images"],
                scores["n_trials"],
                shares.to_numpy(),
                actions.to_numpy(),
                strict=True,
            )
        ],
        n_left=1,
    )
    terminal.say("\nFailed trials count as wrong. Actions are means over the correct match trials.")
    if agent == "general":
        errors = ", ".join(f"{error:.3f}" for error in scores["calibration_error"])
        terminal.say(f"Expected calibration error of p_match, by row: {errors}.")
        return
    terminal.say(
        f"Squared error of views imagined after a turn: {scores['novel_view_error'][0]:.4f} "
        f"(best constant image: {scores['constant_image_error'][0]:.4f})."
    )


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
    agent: Annotated[
        str | None, Option(metavar="NAME", help="compact, which is the default, or general.")
    ] = None,
    pairs: Annotated[
        int | None, Option(metavar="N", help="For a quick look: only N pairs, a multiple of 8.")
    ] = None,
) -> None:
    """Score an agent, from pixels, on the paper's trials; the general one also about any axis."""
    import pandas as pd

    from vrbehavior.io.export import tables
    from vrbehavior.modeling.neural.weight_files import chosen_agent, weights_path

    agent = chosen_agent(agent, weights, "compact")
    tables.check_table_outputs([output], [weights_path(weights, agent)])
    if agent == "compact":
        scores = pd.DataFrame(_compact_scores(weights, split, pairs, seed, robustness))
    elif robustness:
        raise refuse("--robustness is for the compact agent", "Leave it out")
    else:
        scores = pd.DataFrame(_general_scores(weights, split, pairs, seed))
    tables.write_tables({output: {"scores": scores}} if output else {})
    if output != tables.STANDARD_OUTPUT:
        _print_scores(scores, agent, split)

"""The compare command."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import counted

if TYPE_CHECKING:
    from vrbehavior.comparison import Comparison

_MEASURE_HELP = (
    "n_actions, first_amplitude and residual by default; also planning_s, action_s, decision_s "
    "and rt_s. Repeat it for several."
)


def _say_summary(result: "Comparison") -> None:
    summary, number = result.summary(), terminal.number
    first = summary.iloc[0]
    terminal.say(
        f"Distance from held-out people: {counted(first['n_participants'], 'participant')}, "
        f"{first['filter']}.\nThe ceiling, between two halves of them, is {first['ceiling']:.3f}.\n"
    )
    terminal.table(
        ["Model", "Distance", "Ratio to\nceiling", "95% interval", "Correct", "Shorter\nway"],
        [
            [
                row["model"],
                number(row["distance"], ".3f"),
                number(row["ratio"], ".2f"),
                f"{number(row['ci_low'], '.2f')} to {number(row['ci_high'], '.2f')}",
                number(row["accuracy"], ".1%"),
                number(row["shorter_way"], ".0%"),
            ]
            for row in summary.to_dict("records")
        ],
        n_left=1,
    )
    terminal.say()
    for pair in itertools.pairwise(summary["model"]):
        row = result.difference(*pair).iloc[0]
        is_clear = row["nearer"] in pair
        verdict = "{} is nearer than {}" if is_clear else "{} and {} cannot be told apart"
        low, high = number(row["ci_low"], ".2f"), number(row["ci_high"], ".2f")
        terminal.say(
            f"{verdict.format(*pair)}: {number(row['estimate'], '.2f')} ({low} to {high})."
        )


def _say_actions(result: "Comparison") -> None:
    means = result.means()
    if means["n_actions"].notna().any():
        terminal.say("\nMean actions per trial. The models' trials are simulated.\n")
        terminal.table(
            ["", *(f"{level:g}°" for level in means["disparity_deg"].unique())],
            [
                [str(model), *(terminal.number(mean, ".2f") for mean in rows["n_actions"])]
                for model, rows in means.groupby("model", sort=False)
            ],
            n_left=1,
        )


@with_pipeline
def compare(
    pipeline: Pipeline,
    model: options.Models = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write every distance and ceiling as CSV."),
    ] = None,
    setup: options.Setup = None,
    subset: options.Subset = "correct_match",
    measure: Annotated[list[str] | None, Option(metavar="NAME", help=_MEASURE_HELP)] = None,
    splits: Annotated[int, Option(metavar="N", help="How often people are split in two.")] = 20,
    repeats: Annotated[int, Option(metavar="N", help="How often an agent does a trial.")] = 20,
    seed: options.Seed = 0,
    weights: options.Weights = None,
) -> None:
    """Score models against held-out people, beside the human noise ceiling."""
    from vrbehavior import comparison
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.comparison.models import files_read
    from vrbehavior.comparison.result import results_of
    from vrbehavior.io.export import tables as writing
    from vrbehavior.modeling.histograms import ACTION_MEASURES

    writing.check_table_outputs([output], [*pipeline.input_files(), *files_read(model, weights)])
    humans = pipeline.run()
    result = comparison.compare(
        humans if setup is None else humans.filter(setup=setup),
        model or [],
        subset=subset,
        measures=measure or ACTION_MEASURES,
        n_splits=splits,
        repeats=repeats,
        seed=seed,
        weights=weights,
    )
    tables = ("distances", "summary", "means", "parameters")
    writing.write_tables(
        {output: {name: getattr(result, name)() for name in tables}} if output else {}
    )
    if output != writing.STANDARD_OUTPUT:
        _say_summary(result)
        _say_actions(result)
    note_exclusions(results_of(result).humans, "The comparison leaves them out.")

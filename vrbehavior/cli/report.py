"""Commands that turn a study into results: report and reproduce."""

import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior._utils.files import check_outputs
from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline


@with_pipeline
def report(
    pipeline: Pipeline,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    model: options.Models = None,
    weights: options.Weights = None,
) -> None:
    """Write one offline page: data quality, results, figures, single trials and Methods.

    A study file (.toml) can stand in place of the logs, and adds its planned tests.
    """
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.comparison.models import files_read
    from vrbehavior.report import write_page

    check_outputs([output], [*pipeline.input_files(), *files_read(model, weights)])
    behavior = pipeline.run()
    write_page(behavior, output, pipeline.study_file, model, weights)
    note_exclusions(behavior.exclusions, "The report lists them.")
    terminal.note(f"Wrote {output}")


def reproduce(
    folder: Annotated[
        Path | None,
        Argument(metavar="DIR", help="The study's two CSV files. Without it, they are downloaded."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the table, unrounded, as CSV."),
    ] = None,
) -> None:
    """Print the behavioural numbers of Khazoum et al. 2025 beside ours."""
    from vrbehavior import datasets, reproduction
    from vrbehavior.io.export import tables

    tables.check_table_outputs([output], datasets.study_files(folder) if folder else [])
    table = reproduction.reproduce(folder)
    tables.write_tables({output: {"reproduction": table}} if output else {})
    if output == tables.STANDARD_OUTPUT:
        return
    notes = {why: n for n, why in enumerate(table.loc[~table["agrees"], "explanation"].unique(), 1)}
    rows = [
        [
            row["quantity"] + (f" ({row['unit']})" if row["unit"] else ""),
            row["setup"],
            row["paper_says"],
            f"{row['ours']:.3f}".removesuffix(".000"),
            "yes" if row["agrees"] else f"NO [{notes[row['explanation']]}]",
        ]
        for row in table.to_dict("records")
    ]
    terminal.table(["Quantity", "Setup", "Paper", "Ours", "Agree"], rows, n_left=2)
    terminal.say()
    for why, number in notes.items():
        terminal.say(textwrap.fill(f"[{number}] {why}", 80, subsequent_indent="    "))
    terminal.say("\nOurs use the published detector. Its amplitudes come from folded angles, so")
    terminal.say("they are smaller than the rotations that people made: see docs/paper.md.")

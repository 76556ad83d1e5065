"""The report command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from vrbehavior._utils.files import check_outputs
from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline


@with_pipeline
def report(
    pipeline: Pipeline,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Split every result by this, such as visit. Repeatable."),
    ] = None,
    model: options.Models = None,
    weights: options.Weights = None,
    strict: options.Strict = False,
) -> None:
    """Write one offline page: data quality, results, figures, single trials and Methods.

    A study file (.toml) can stand in place of the logs, and adds its planned tests.
    """
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.report import write_page

    inputs = pipeline.input_files()
    if model or weights:
        from vrbehavior.comparison.models import files_read

        inputs += files_read(model, weights)
    check_outputs([output], inputs)
    behavior = pipeline.run()
    write_page(behavior, output, pipeline.study_file, model, weights, by, strict)
    note_exclusions(behavior, "The report lists them.")
    terminal.note(f"Wrote {output}")

"""The report command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from vrbehavior._utils.files import check_outputs
from vrbehavior.cli import options, terminal
from vrbehavior.cli.options import option, output_file
from vrbehavior.cli.pipeline import Pipeline, with_pipeline


@with_pipeline
def report(
    pipeline: Pipeline,
    output: Annotated[Path, output_file("The HTML file to write.")] = Path("report.html"),
    by: Annotated[
        list[str] | None,
        option(
            "COLUMN",
            "Split every result by this column, such as visit. Repeat the option for several.",
        ),
    ] = None,
    model: options.Models = None,
    weights: options.Weights = None,
    strict: options.Strict = False,
    images: options.Images = None,
    axis: options.Axis = "any",
    without_tests: Annotated[
        bool,
        Option(
            "--without-tests",
            help="Leave out the planned tests, for a look at a study that is still running.",
        ),
    ] = False,
    robustness: Annotated[
        bool,
        Option(
            "--robustness",
            help="Repeat each planned test under other exclusion rules, and with medians and "
            "logarithms of the times. The report says in what share of them it holds.",
        ),
    ] = False,
) -> None:
    """Write a report with the findings, data quality, figures and a Methods paragraph.

    It is one HTML file, which opens without the internet. Give a study file (.toml) in place of the
    logs to add the tests that it plans.
    """
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.report import write_page

    inputs = pipeline.input_files()
    if model or weights:
        from vrbehavior.comparison.models import files_read

        inputs += files_read(model, weights)
    check_outputs([output], inputs)
    behavior = pipeline.run()
    write_page(
        behavior,
        output,
        pipeline.study_file,
        model,
        by,
        comparing={"weights": weights, "strict": strict, "images": images, "axis": axis},
        without_tests=without_tests,
        robustness=robustness,
    )
    note_exclusions(behavior, "The report lists them.")
    terminal.note(f"Wrote {output}")

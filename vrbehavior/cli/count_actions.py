"""The count-actions command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from vrbehavior.cli import terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline


@with_pipeline
def count_actions(
    pipeline: Pipeline,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the trials table: .csv, .xlsx, or - for standard output.",
        ),
    ] = None,
    actions: Annotated[Path | None, Option(metavar="FILE", help="Write the actions table.")] = None,
    exclusions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each excluded trial with its reason.")
    ] = None,
    wide: Annotated[
        Path | None, Option(metavar="FILE", help="Write one row a participant, for JASP or SPSS.")
    ] = None,
) -> None:
    """Count each trial's actions, and split its response time into phases."""
    from vrbehavior.cli import overview
    from vrbehavior.io.export import tables as writing

    wanted = {"trials": output, "actions": actions, "exclusions": exclusions, "wide": wide}
    writing.check_table_outputs(wanted.values(), pipeline.input_files())
    behavior = pipeline.run()
    tables = {name: getattr(behavior, name) for name in ("trials", "actions", "exclusions")}
    outputs = {path: {name: tables[name]} | tables for name in tables if (path := wanted[name])}
    if wide:
        from vrbehavior import stats

        outputs[wide] = {"wide": stats.wide(behavior), "exclusions": tables["exclusions"]}
    writing.write_tables(outputs)
    overview.note_exclusions(behavior, "" if exclusions else "--exclusions FILE lists each.")
    if writing.STANDARD_OUTPUT not in outputs:
        overview.print_overview(behavior)
    for path in (path for path in outputs if path != writing.STANDARD_OUTPUT):
        terminal.note(f"Wrote {path}")

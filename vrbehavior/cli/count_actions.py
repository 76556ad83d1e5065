"""Commands that read logs: count-actions, check and convert."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import InputError, refuse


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
    overview.note_exclusions(
        behavior.exclusions, "" if exclusions else "--exclusions FILE lists each."
    )
    if writing.STANDARD_OUTPUT not in outputs:
        overview.print_overview(behavior)
    for path in (path for path in outputs if path != writing.STANDARD_OUTPUT):
        terminal.note(f"Wrote {path}")


def _offer_layout(logs: list[Path]) -> None:
    from vrbehavior.io.assemble.reading import expand
    from vrbehavior.io.layout.columns import Layout
    from vrbehavior.io.layout.starter import starter_layout
    from vrbehavior.io.sheets.opening import Opener

    try:
        sheet = Opener(Layout().known_names).sheet(Path(str(expand(logs)[0])))
    except InputError:
        return  # already listed among the problems
    terminal.say("\n# Save from here on as lab.toml, correct it, and add --layout lab.toml")
    terminal.say(starter_layout(sheet))


def check(
    logs: options.Logs = None,
    example: options.Example = False,
    layout: options.LayoutPath = None,
    participants: options.Participants = None,
    name_pattern: options.NamePattern = None,
) -> None:
    """List every problem and warning in the logs, and offer a layout file."""
    import warnings

    from vrbehavior.detection.analysis import analyze
    from vrbehavior.io.assemble.reading import survey

    logs = options.chosen_logs(logs, example)
    study, findings = survey(logs, layout, participants, name_pattern)
    problems, notes = findings.problems(), findings.warnings
    if study is not None:
        with warnings.catch_warnings(action="ignore"):
            notes = list(analyze(study).warnings)
    for problem in problems:
        terminal.say(f"Problem: {problem}")
    for message in notes:
        terminal.say(f"Warning: {message}")
    readable = "" if study is None else f" Readable trials: {len(study.trials):,}."
    terminal.say(f"Problems: {len(problems):,}. Warnings: {len(notes):,}.{readable}")
    if layout is None and any("layout file" in str(item) for item in [*problems, *notes]):
        _offer_layout(logs)
    if problems:
        raise typer.Exit(2)


def convert(
    output: options.OutputFolder,
    logs: options.Logs = None,
    example: options.Example = False,
    layout: options.LayoutPath = None,
    participants: options.Participants = None,
    name_pattern: options.NamePattern = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Save the logs in our own tables, as a folder that every command reads."""
    from vrbehavior.cli import overview
    from vrbehavior.io.assemble.reading import read

    logs = options.chosen_logs(logs, example)
    if any(path.resolve().is_relative_to(output.resolve()) for path in logs):
        raise refuse("this is, or holds, an input", "Name a new folder", file=output)
    study = read(
        logs,
        layout=layout,
        participants=participants,
        name_pattern=name_pattern,
        skip_invalid=skip_invalid,
    )
    study.save(output)
    overview.note_exclusions(study.exclusions, "exclusions.csv lists each.")
    terminal.note(f"Wrote {study} to {output}")

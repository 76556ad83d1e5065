"""Commands that read logs: count-actions, check and convert."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.errors import InputError, refuse


def count_actions(
    logs: options.Logs = None,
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
    example: options.Example = False,
    layout: options.LayoutPath = None,
    skip_invalid: options.SkipInvalid = False,
    method: options.Method = "hysteresis",
    threshold: options.Threshold = 150.0,
    edge_threshold: options.EdgeThreshold = None,
    rate: options.Rate = 100.0,
    min_gap: options.MinGap = 0.0,
    min_amplitude: options.MinAmplitude = 0.0,
    smooth: options.Smooth = 0.0,
) -> None:
    """Count each trial's actions, and split its response time into phases."""
    from vrbehavior.analysis import analyze
    from vrbehavior.cli import overview
    from vrbehavior.io import writing
    from vrbehavior.io.reading import read

    logs = options.chosen_logs(logs, example)
    writing.check_table_outputs([output, actions], options.input_files(logs, layout))
    behavior = analyze(
        read(logs, layout=layout, skip_invalid=skip_invalid),
        method=method,
        threshold_deg_s=threshold,
        edge_threshold_deg_s=edge_threshold,
        rate_hz=rate,
        min_gap_s=min_gap,
        min_amplitude_deg=min_amplitude,
        smooth_s=smooth,
    )
    tables = {
        "trials": behavior.trials,
        "actions": behavior.actions,
        "exclusions": behavior.exclusions,
    }
    wanted = {"trials": output, "actions": actions}
    outputs = {path: {name: tables[name]} | tables for name, path in wanted.items() if path}
    writing.write_tables(outputs)
    in_workbook = any(path.suffix.lower() == ".xlsx" for path in outputs)
    overview.note_exclusions(behavior.exclusions, all_written=in_workbook)
    if writing.STANDARD_OUTPUT not in outputs:
        overview.print_overview(behavior)
    for path in outputs.keys() - {writing.STANDARD_OUTPUT}:
        terminal.note(f"Wrote {path}")


def _offer_layout(logs: list[Path]) -> None:
    from vrbehavior.io.layout import Layout
    from vrbehavior.io.opening import Opener
    from vrbehavior.io.reading import expand
    from vrbehavior.io.starter import starter_layout

    try:
        sheet = Opener(Layout().known_names).sheet(Path(str(expand(logs)[0])))
    except InputError:
        return  # already listed among the problems
    terminal.say("\n# Save from here on as lab.toml, correct it, and add --layout lab.toml")
    terminal.say(starter_layout(sheet))


def check(
    logs: options.Logs = None, example: options.Example = False, layout: options.LayoutPath = None
) -> None:
    """List every problem and warning in the logs, and offer a layout file."""
    import warnings

    from vrbehavior.analysis import analyze
    from vrbehavior.io.reading import survey

    logs = options.chosen_logs(logs, example)
    study, findings = survey(logs, layout)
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
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Save the logs in our own tables, as a folder that every command reads."""
    from vrbehavior.cli import overview
    from vrbehavior.io.reading import read

    logs = options.chosen_logs(logs, example)
    if any(path.resolve().is_relative_to(output.resolve()) for path in logs):
        raise refuse("this is, or holds, an input", "Name a new folder", file=output)
    study = read(logs, layout=layout, skip_invalid=skip_invalid)
    study.save(output)
    overview.note_exclusions(study.exclusions, all_written=True)
    terminal.note(f"Wrote {study} to {output}")

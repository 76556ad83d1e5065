"""The check command."""

from pathlib import Path

import typer

from vrbehavior.cli import options, terminal
from vrbehavior.errors import InputError, one_per_cause


def _offer_layout(logs: list[Path], file: str | None) -> None:
    """Print a layout to start from, for ``file`` or else for the first log."""
    from vrbehavior.io.assemble.discovery import find_sources
    from vrbehavior.io.layout.columns import Layout
    from vrbehavior.io.layout.starter import starter_layout

    found = find_sources(logs)
    paths = sorted((Path(str(s)) for s in found.sources), key=found.optional.__contains__)
    try:
        sheet = Layout().opener().sheet(next((p for p in paths if str(p) == file), paths[0]))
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
    from vrbehavior.io.assemble.reading import read_with_findings

    logs = options.chosen_logs(logs, example)
    study, findings = read_with_findings(logs, layout, participants, name_pattern)
    problems, notes = findings.problems(), list[str](findings.notices())
    if study is not None:
        with warnings.catch_warnings(action="ignore"):
            notes = list(analyze(study).warnings)
    for problem in one_per_cause(problems):
        terminal.say(f"Problem: {problem}")
    for message in notes:
        terminal.say(f"Warning: {message}")
    readable = "" if study is None else f" Readable trials: {len(study.trials):,}."
    terminal.say(f"Problems: {len(problems):,}. Warnings: {len(notes):,}.{readable}")
    files = [item.file for item in [*problems, *findings.warnings] if item.kind == "layout"]
    if layout is None and files:
        _offer_layout(logs, files[0])
    if problems:
        raise typer.Exit(2)

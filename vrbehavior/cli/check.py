"""The check command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vrbehavior.cli import options, terminal
from vrbehavior.errors import InputError, one_per_cause

if TYPE_CHECKING:
    from vrbehavior.data.study import Study
    from vrbehavior.io.layout.findings import Findings

DOUBTFUL = 1


def _offer_layout(logs: list[Path], file: str | None) -> None:
    """Print a layout to start from, for ``file`` or else for the first log."""
    from vrbehavior.io.finding.discovery import find_sources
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


def _say_verdicts(study: "Study", findings: "Findings", plan: Path) -> bool:
    """Print whether to keep each session, and return whether any is doubtful."""
    from vrbehavior.stats import against_plan

    verdicts = against_plan.verdicts(study, findings, against_plan.read_plan(plan))
    for verdict in verdicts:
        terminal.say(f"Session of {verdict.session}: {'DOUBTFUL' if verdict.doubts else 'KEEP'}")
        for topic, fact in verdict.facts.items() if len(verdicts) == 1 else ():
            terminal.say(f"  {topic:<10}{fact}")
        for doubt in verdict.doubts:
            terminal.say(f"  ! {doubt}")
    for label, found in (("Problem", findings.problems()), ("Warning", findings.warnings)):
        for problem in one_per_cause(p for p in found if p.kind not in against_plan.COVERED_KINDS):
            terminal.say(f"{label}: {problem}")
    return bool(findings.invalid) or any(verdict.doubts for verdict in verdicts)


def check(
    logs: options.Logs = None,
    example: options.Example = False,
    layout: options.LayoutPath = None,
    participants: options.Participants = None,
    name_pattern: options.NamePattern = None,
    plan: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder that design wrote. Say whether to keep each session, and exit with 1 "
            "if one is doubtful.",
        ),
    ] = None,
) -> None:
    """List every problem and warning in the logs, and offer a layout file."""
    import warnings

    from vrbehavior.detection.analysis import analyze
    from vrbehavior.io.reading import read_with_findings

    logs = options.chosen_logs(logs, example)
    study, findings = read_with_findings(logs, layout, participants, name_pattern)
    if plan is not None and study is not None:
        raise typer.Exit(DOUBTFUL if _say_verdicts(study, findings, plan) else 0)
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

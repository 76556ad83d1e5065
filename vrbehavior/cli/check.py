"""The check command."""

import warnings
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vrbehavior.cli import options, terminal
from vrbehavior.errors import InputError, Notice, Problem, one_per_cause

if TYPE_CHECKING:
    from vrbehavior.data.receipt import Receipt
    from vrbehavior.data.record import Contents
    from vrbehavior.data.study import Study

DOUBTFUL, BAD_INPUT = 1, 2


def _offer_layout(logs: list[Path], file: str | None, read: Collection[str]) -> None:
    """Print a layout to start from, for ``file`` or else for the first that was ``read``."""
    from vrbehavior.io.finding.discovery import find_sources
    from vrbehavior.io.layout.columns import Layout
    from vrbehavior.io.layout.starter import starter_layout

    paths = [path for path in find_sources(logs).sources if isinstance(path, Path)]
    paths = [path for path in paths if str(path) in read] or paths
    try:
        sheet = Layout().opener().sheet(next((p for p in paths if str(p) == file), paths[0]))
    except InputError:
        return  # already listed among the problems
    terminal.say("\n# Save the lines below as lab.toml, correct them, and add --layout lab.toml")
    terminal.say(starter_layout(sheet))


def _show(receipt: "Receipt", *, in_full: bool) -> None:
    if receipt:
        terminal.show(receipt.table(in_full=in_full))
        if not in_full and receipt.is_shortened:
            terminal.say("To have every file and row named, add --in-full.")
        terminal.say()


def _analysed(study: "Study", method: str) -> tuple["Contents", list[Problem]]:
    """Return the analysis or, if the default method is refused, the study and that refusal."""
    from vrbehavior.data.record import contents_of
    from vrbehavior.detection.analysis import analyze

    try:
        with warnings.catch_warnings(action="ignore"):
            return contents_of(analyze(study, method=method)), []
    except InputError as error:
        if method != "auto":
            raise
        return contents_of(study), list(error.problems)


def check(
    logs: options.Logs = None,
    example: options.Example = False,
    layout: options.LayoutPath = None,
    participants: options.Participants = None,
    name_pattern: options.NamePattern = None,
    plan: Annotated[
        Path | None,
        options.option(
            "DIR",
            "The folder that vrbehavior design wrote. Compare each session with its planned "
            "trials, and say whether to keep it. The exit status is 1 if a session is doubtful.",
        ),
    ] = None,
    method: Annotated[
        str,
        options.option("NAME", "The detection method to check. auto follows from the traces."),
    ] = "auto",
    in_full: Annotated[
        bool,
        typer.Option("--in-full", help="Name every file and row in the receipt, however many."),
    ] = False,
) -> None:
    """Say what was read as what, list every problem and warning, and apply the quality checks.

    A problem stops the analysis, and a warning does not. If some columns are not recognised, a
    layout file to start from is printed.
    """
    from vrbehavior.io.opening import open_plan
    from vrbehavior.io.reading import read_with_findings
    from vrbehavior.quality.checks import CHECKS
    from vrbehavior.quality.judging import as_warnings, judge
    from vrbehavior.quality.sessions import Sessions
    from vrbehavior.quality.verdicts import is_in_verdicts, verdicts
    from vrbehavior.stimuli.design.folder import TRIALS_FILE

    logs = options.chosen_logs(logs, example)
    study, findings = read_with_findings(logs, layout, participants, name_pattern)
    problems, notes, judged = findings.problems(), list[str](findings.notices()), None
    unsuited: list[Problem] = []  # the default method's refusal, which spoils no session
    if study is not None:
        contents, unsuited = _analysed(study, method)
        failed = judge(Sessions.of(contents), CHECKS)
        notes = [*contents.warnings, *as_warnings(failed, contents.warnings)]
        if plan is None or in_full:
            _show(contents.receipt, in_full=in_full)
        if plan is not None:
            planned = open_plan(plan / TRIALS_FILE if plan.is_dir() else plan)
            judged = verdicts(contents, findings.invalid, planned)
            for verdict in judged:
                terminal.say("\n".join(verdict.lines(with_facts=len(judged) == 1)))
            problems = [problem for problem in problems if not is_in_verdicts(problem.kind)]
            notes = [note for note in notes if not is_in_verdicts(Notice(note).kind)]
    problems += unsuited
    for problem in one_per_cause(problems):
        terminal.say(f"Problem: {problem}")
    for note in notes:
        terminal.say(f"Warning: {note}")
    if judged is not None:
        raise typer.Exit(DOUBTFUL if findings.invalid or any(v.doubts for v in judged) else 0)
    readable = "" if study is None else f" Readable trials: {len(study):,}."
    terminal.say(f"Problems: {len(problems):,}. Warnings: {len(notes):,}.{readable}")
    files = [item.file for item in [*problems, *findings.warnings] if item.kind == "layout"]
    if layout is None and files:
        _offer_layout(logs, files[0], () if study is None else study.sources)
    if problems:
        raise typer.Exit(BAD_INPUT)

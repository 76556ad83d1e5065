"""From files to a Study, in one line: find, open, join, repair, merge, judge."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from vrbehavior._utils.files import PathLike
from vrbehavior.data.devices import method_sentences
from vrbehavior.data.receipt import DETECTOR
from vrbehavior.data.record import Contents, record_of
from vrbehavior.data.study import Study
from vrbehavior.errors import DataWarning, InputError, refuse
from vrbehavior.io.finding.discovery import Source, find_sources
from vrbehavior.io.joining import join
from vrbehavior.io.joining.choices import settle_choices
from vrbehavior.io.joining.file_names import NamePattern
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings
from vrbehavior.io.merging import merge
from vrbehavior.io.opening import open_all
from vrbehavior.io.receipt import receipt_of
from vrbehavior.io.repair import repair
from vrbehavior.quality.checks import CHECKS
from vrbehavior.quality.judging import as_warnings, judge
from vrbehavior.quality.sessions import Sessions


def _path_of(given: PathLike | None, name: str) -> Path | None:
    if not isinstance(given, str | os.PathLike | None):
        what = f"the {name} must be given as a path, and not as a {type(given).__name__}"
        raise refuse(what, "Write it to a file, and give that file's name")
    return None if given is None else Path(given).expanduser()


def _judged(contents: Contents, findings: Findings) -> Contents:
    failed = judge(Sessions.of(contents), [check for check in CHECKS if check.warns])
    # Only this read's warnings can make one needless: a saved folder's are about other people.
    said = (*contents.warnings, *as_warnings(failed, findings.notices()))
    return replace(contents, warnings=tuple(dict.fromkeys(said)))


def read_with_findings(
    source: Source | Iterable[Source],
    layout_file: PathLike | None = None,
    participants: PathLike | None = None,
    name_pattern: str | None = None,
) -> tuple[Study | None, Findings]:
    """Read as far as possible: the valid trials, unless a problem is fatal, and all findings."""
    layout_file = _path_of(layout_file, "layout")
    sheet = _path_of(participants, "participants sheet")
    pattern = None if name_pattern is None else NamePattern(name_pattern)
    layout = Layout() if layout_file is None else Layout.from_file(layout_file)
    findings = Findings()

    found = find_sources(source, sheet)
    opened = open_all(found, layout, findings, has_pattern=pattern is not None)
    columns = [(part.file, dict(part.columns)) for part in opened.logs]  # joining merges the files
    if opened.logs and not findings.fatal:
        with findings.collect_errors():
            opened.logs = join(opened.logs, pattern, layout, findings)
            settle_choices(opened.logs, layout, findings)
            repair(opened.logs, layout, findings)
    if not findings.fatal:
        with findings.collect_errors():
            contents = merge(opened, found.sheet, name_pattern, layout, findings)
    if findings.fatal:
        findings.fatal = list(map(opened.explained, findings.fatal))
        return None, findings
    if why := method_sentences(contents):
        findings.note(DETECTOR, " ".join(why))
    contents = replace(contents, receipt=receipt_of(columns, findings, opened.earlier))
    if not opened.is_judged:
        contents = _judged(contents, findings)
    return record_of(Study, contents), findings


def read(
    source: Source | Iterable[Source],
    *,
    layout: PathLike | None = None,
    participants: PathLike | None = None,
    name_pattern: str | None = None,
    skip_invalid: bool = False,
) -> Study:
    """Read the logs of a study.

    The format of each file is recognised from its contents. Print the Study to see its receipt:
    what was read as what, and which files and rows were passed over. A remark on the data gives a
    ``DataWarning``, which the Study also keeps in ``warnings``.

    Parameters
    ----------
    source : str, Path, DataFrame or a list of them
        Files or folders of Quest trial logs, frame logs, UXF sessions, trial tables or BIDS data.
        A folder that ``save`` or ``share`` wrote can be read too.
    layout : str or Path, default None
        A TOML file that names your columns and units, if they are not the usual ones. The command
        ``vrbehavior check`` prints one to start from.
    participants : str or Path, default None
        A CSV or Excel sheet with a row for each participant. Its columns, such as ``group``, are
        added to the trials.
    name_pattern : str, default None
        Takes factors from the names of the files, as in ``"{participant}_{group}_{visit}.csv"``.
    skip_invalid : bool, default False
        Whether to leave out invalid trials and list them in ``exclusions``, instead of stopping.

    Returns
    -------
    Study
        The trials and their samples, sorted by participant, setup, session and trial.

    Raises
    ------
    InputError
        If the logs cannot be read. It gives the file, row, column and remedy of every problem.

    Examples
    --------
    The example log is simulated.

    >>> import vrbehavior as vb
    >>> study = vb.read(vb.datasets.example_log())
    >>> study  # doctest: +ELLIPSIS
    Study(simulated, 240 trials, 6 participants, 0 excluded)
    What...How it was read
    ...
    >>> study[["participant", "disparity_deg", "rt_s"]].head(2).round(2)
        participant  disparity_deg  rt_s
    0  simulated-01            0.0  1.93
    1  simulated-01           60.0  3.16
    """
    study, findings = read_with_findings(source, layout, participants, name_pattern)
    if study is None or (findings.invalid and not (skip_invalid and len(study))):
        raise InputError(findings.problems())
    for message in study.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    if findings.invalid:
        message = (
            f"Invalid trials or rows were left out, {len(study.exclusions):,} in all, and the "
            f"exclusions table lists each. This was wrong:\n{InputError(findings.problems())}"
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    return study

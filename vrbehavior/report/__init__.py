"""One offline page: data quality, results, single trials, and a Methods paragraph."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from vrbehavior import __version__
from vrbehavior._utils.files import PathLike, check_outputs, sha256_of, whole_file
from vrbehavior._utils.progress import progress
from vrbehavior._utils.table import with_italic_symbols
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.selection import column_names
from vrbehavior.errors import quoted, refuse
from vrbehavior.report import factors, methods, planned, quality, sections, viewer
from vrbehavior.report.blocks import Section
from vrbehavior.stats.grouping.tables import By
from vrbehavior.study_file import PlannedTest, StudyFile

if TYPE_CHECKING:
    from vrbehavior.comparison.models import Models

MAX_PARTS = 48


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["italic_symbols"] = lambda text: Markup(with_italic_symbols(text))
    return templates.get_template("page.html")


def _checked(behavior: Behavior, by: By) -> list[str]:
    """Return the columns to split by, without those that every result is split by."""
    trials = contents_of(behavior).trials
    names = [name for name in column_names(trials, by) if name not in ("setup", "disparity_deg")]
    if names and (n_parts := len(trials[names].drop_duplicates())) > MAX_PARTS:
        what = f"splitting by {', '.join(map(quoted, names))} would give {n_parts:,} parts"
        what += f", and a report can have at most {MAX_PARTS}"
        raise refuse(what, "Split it by a column with few values, such as group")
    return names


def _results(behavior: Behavior, by: list[str], tests: Sequence[PlannedTest]) -> list[Section]:
    trials = contents_of(behavior).trials
    found = factors.of_design(trials, tests)
    design, pooled = by or found, factors.pooling_note(trials, by, found)
    results = [factors.section(behavior, design, with_tables=not by)] if design else []
    usual: list[Callable[[Behavior, list[str]], Section | None]] = [
        partial(sections.times, design=design),
        sections.tests,
        sections.actions,
        sections.kinematics,
        sections.agreement,
    ]
    with progress("Writing the report", len(usual)) as advance:
        for make in usual:
            if section := make(behavior, by):
                has_results = any(table.rows for table in section.tables)
                results.append(replace(section, pooled=pooled if has_results else ""))
            advance(1)
    return results


def write_page(
    behavior: Behavior,
    path: Path,
    study_file: Path | None,
    models: "Models | None",
    weights: PathLike | None,
    by: By,
    strict: bool,
) -> None:
    """Write the report of ``behavior``, with the planned tests of its study file, if any."""
    study = study_file and StudyFile.beside(study_file)
    sources = behavior.sources | ({str(study_file): sha256_of(study_file)} if study_file else {})
    check_outputs([path], map(Path, sources))
    by, tests, further = _checked(behavior, by), study.tests if study else (), []
    results = [planned.section(behavior, tests, study_file)] if tests and study_file else []
    results += _results(behavior, by, tests)
    if models is not None or weights is not None or strict:
        from vrbehavior.report import models as of_models  # slow to import

        compared = of_models.comparisons(behavior, models, weights, strict)
        results += [of_models.section(result, len(compared) > 1) for result in compared]
        further.append(of_models.method(compared[0]))
    used = {key for section in results for key in section.methods}
    paragraph, references = methods.paragraph(behavior, used, further)
    data_quality, shown = quality.section(behavior), viewer.trials_for_viewer(behavior)
    if not shown["trials"]:  # there is no viewer for a participant's name to lead to
        unlinked = [replace(table, links_participants=False) for table in data_quality.tables]
        data_quality = replace(data_quality, tables=unlinked)
    page = _template().render(
        version=__version__,
        title=(study and study.title) or "Mental rotation report",
        simulated=contents_of(behavior).is_simulated,
        overview=methods.overview(behavior),
        quality=data_quality,
        results=results,
        viewer=shown,
        methods=paragraph,
        references=references,
        # Names only: a page that is passed on should not show the folders of its author.
        sources=[(Path(name).name, digest) for name, digest in sources.items()],
    )
    with whole_file(path) as draft:
        draft.write_text(page, encoding="utf-8")


def write_report(
    behavior: Behavior | PathLike,
    path: PathLike,
    *,
    by: By = None,
    models: "Models | None" = None,
    weights: PathLike | None = None,
    strict: bool = False,
) -> None:
    """Write the report of a study, as one HTML file that opens without the internet.

    It shows the quality of the data, the usual results and figures, single trials, and a Methods
    paragraph. It holds participants' names and movements, so keep it as private as the data.

    Parameters
    ----------
    behavior : Behavior or path
        What ``vb.analyze`` returns, or the path of a study file, whose planned tests are added.
    path : path
        The file to write.
    by : str or list of str, optional
        Columns, such as ``"visit"``, that split every result. Without them, one section shows
        the results by any ``group`` and ``visit``, and the others say what they pool over.
    models : str, agent or list of them, optional
        Models to compare with the participants, as in ``vb.compare``, in each setup that has
        recorded movement.
    weights : path, optional
        The folder or the weights file of your own training run, for a neural agent in ``models``.
    strict : bool, default False
        Whether to add the strict scores of ``vb.compare``.

    Returns
    -------
    None

    Examples
    --------
    >>> import vrbehavior as vb
    >>> trials = vb.synthetic.training_study(2, 2, 16).trials  # simulated data
    >>> answers = trials[["participant", "session", "trial", "disparity_deg", "correct"]]
    >>> vb.write_report(vb.analyze(vb.Study(answers)), "report.html")
    """
    study_file = None
    if isinstance(behavior, str | os.PathLike):
        study_file = Path(behavior)
        behavior = StudyFile.beside(study_file).run()
    if not isinstance(behavior, Behavior) or "model" in contents_of(behavior).key:
        what = (
            "a report needs the analysed data of people, and not a model's simulation or data "
            "that vb.analyze has not yet seen"
        )
        remedy = "Pass the result of vb.analyze(study). To add a model to the report, use models="
        raise refuse(what, remedy)
    write_page(behavior, Path(path), study_file, models, weights, by, strict)

"""One offline page: the findings first, then quality, results, single trials and Methods."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup, escape

from vrbehavior import __version__
from vrbehavior._utils.files import PathLike, check_outputs, sha256_of, whole_file
from vrbehavior._utils.progress import progress
from vrbehavior._utils.table import with_italic_symbols
from vrbehavior.data import choices
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measured import with_measures
from vrbehavior.data.record import contents_of
from vrbehavior.data.selection import column_names
from vrbehavior.errors import counted, quoted, refuse
from vrbehavior.report import (
    factors,
    methods,
    movement,
    opening,
    planned,
    quality,
    sections,
    viewer,
)
from vrbehavior.report.blocks import Section, shared_notes
from vrbehavior.report.result_tables import unless_usual
from vrbehavior.stats.grouping.tables import By, in_subset
from vrbehavior.study_file import StudyFile

if TYPE_CHECKING:
    from vrbehavior.comparison.models import Models


def _with_whole_equations(text: str) -> Markup:
    """Return text as HTML in which the likes of "p = .03" stay on one line."""
    marked = with_italic_symbols(text)
    return Markup(re.sub(r"<i>\w+</i> \S+ [-.\d]*\d", r"<span>\g<0></span>", marked))


def _with_whole_options(text: str) -> Markup:
    """Return text as HTML in which no line breaks at the hyphens of the likes of "--min-rt"."""
    return Markup(re.sub(r"(?<!\S)--[a-z][a-z-]*", r"<kbd>\g<0></kbd>", str(escape(text))))


def _template() -> jinja2.Template:
    folder = Path(__file__).parent
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["italic_symbols"] = lambda text: Markup(with_italic_symbols(text))
    templates.filters["unless_usual"] = unless_usual
    templates.filters["with_whole_equations"] = _with_whole_equations
    templates.filters["with_whole_options"] = _with_whole_options
    templates.filters["counted"] = counted
    templates.globals["verbatim"] = lambda name: Markup((folder / name).read_text("utf-8"))
    return templates.get_template("page.html")


def _checked(behavior: Behavior, by: By) -> list[str]:
    """Return the columns to split by, without those that every result is split by."""
    trials = contents_of(behavior).trials
    names = [name for name in column_names(trials, by) if name not in ("setup", "disparity_deg")]
    if (n_parts := factors.n_parts(trials, names)) > factors.MAX_PARTS:
        what = f"splitting by {', '.join(map(quoted, names))} would give {n_parts:,} parts"
        what += f", and a report can have at most {factors.MAX_PARTS}"
        raise refuse(what, "Split it by a column with few values, such as group")
    return names


def _usual_results(behavior: Behavior, by: list[str], design: list[str]) -> list[Section]:
    makers: list[Callable[[Behavior, list[str]], Section | None]] = [
        partial(sections.times, design=by or design),
        sections.tests,
        movement.actions,
        movement.over_time,
        movement.kinematics,
        sections.agreement,
    ]
    made = []
    with progress("Writing the report", len(makers)) as advance:
        for make in makers:
            made.append(make(behavior, by))
            advance(1)
    return [section for section in made if section]


def _of_models(
    behavior: Behavior, models: "Models | None", options: Mapping[str, Any]
) -> tuple[list[Section], list[str]]:
    """Return the sections on models, if any were asked for, and their sentences for the Methods."""
    if models is None and options["weights"] is None and not options["strict"]:
        return [], []
    from vrbehavior.report import models as of_models  # slow to import

    return of_models.sections(behavior, models, **options)


def write_page(
    behavior: Behavior,
    path: Path,
    study_file: Path | None,
    models: "Models | None",
    by: By,
    *,
    comparing: Mapping[str, Any],
    without_tests: bool = False,
    robustness: bool = False,
) -> None:
    """Write the report of ``behavior``, with the planned tests of its study file, if any.

    ``comparing`` holds the options for ``compare``.
    """
    study = StudyFile.beside(study_file) if study_file else None
    trials = contents_of(behavior).trials
    sources = behavior.sources | ({str(study_file): sha256_of(study_file)} if study_file else {})
    check_outputs([path], map(Path, sources))
    by, listed = _checked(behavior, by), study.tests if study else ()
    tests, design = () if without_tests else listed, factors.of_design(trials, listed)
    if robustness and not tests:
        what = "the option robustness repeats the planned tests, and this report has none"
        remedy = (
            "Give a study file (.toml) that lists some under [[tests]], without --without-tests"
        )
        raise refuse(what, remedy)
    tested, results = with_measures(behavior, [name for test in tests for name in test.factors]), []
    if tests and study_file:
        results = planned.sections(tested, tests, study_file, study if robustness else None)
    if shown_by := by or factors.of_section(trials, design):
        results.append(factors.section(behavior, shown_by, with_tables=not by))
    times, *others = _usual_results(behavior, by, design)
    if (main := opening.main_picture(tested, tests, by or design)) is None:
        main, times = times.pictures[0], replace(times, pictures=times.pictures[1:])
    of_models, further = _of_models(behavior, models, comparing)
    results += [times, *others, *of_models]

    data_quality, shown = quality.section(behavior), viewer.trials_for_viewer(behavior)
    if not shown["trials"]:  # there is no viewer for a participant's name to lead to
        unlinked = [replace(table, viewer_setups=[]) for table in data_quality.tables]
        data_quality = replace(data_quality, tables=unlinked)
    used = {*main.methods, *(key for section in results for key in section.methods)}
    paragraph, references = methods.paragraph(behavior, used, further)
    names = quality.short_names(list(sources))
    page = _template().render(
        version=__version__,
        title=(study and study.title) or "Mental rotation report",
        simulated=contents_of(behavior).is_simulated,
        opening=opening.of(behavior, by, design, [data_quality, *results], main),
        has_plan=bool(tests),
        n_tests_left_out=len(listed) - len(tests),
        advice=quality.for_a_study_file if study_file else str,
        quality=data_quality,
        usual_trials=in_subset(trials, "all" if choices.lacks(trials, "rt_s") else "correct_match")[
            1
        ],
        pooled=factors.pooling_note(trials, by, design, study_file),
        shared=shared_notes(results),
        results=results,
        viewer=shown,
        methods=paragraph,
        references=references,
        sources=[(names[file], digest) for file, digest in sources.items()],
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
    robustness: bool = False,
    images: PathLike | None = None,
    axis: str = "any",
) -> None:
    """Write the report of a study, as one HTML file that opens without the internet.

    Its first screen says who took part, what is doubtful and what each planned test found. Then
    come the quality of the data, the usual results and figures, single trials, and a Methods
    paragraph. It holds participants' names and movements, so keep it as private as the data.

    Parameters
    ----------
    behavior : Behavior or path
        What ``vb.analyze`` returns, or the path of a study file, whose planned tests are added.
    path : path
        The file to write.
    by : str or list of str, optional
        Columns, such as ``"visit"``, that split every result. Without them, one section shows
        the results by any ``group`` and ``visit``, and a note says what the others pool over.
    models : str, agent or list of them, optional
        Models to compare with the participants, as in ``vb.compare``, in each setup that has
        recorded movement. An agent that reads the trials' pictures is also scored by item, as in
        ``vb.compare_items``, and the path of a table from ``model judge`` gets only that.
    weights : path, optional
        The folder or the weights file of your own training run, for a neural agent in ``models``.
    strict : bool, default False
        Whether to add the strict scores of ``vb.compare``.
    robustness : bool, default False
        Whether to repeat each planned test over the exclusion rules and summaries of
        ``vb.stats.sensitivity``, and say in what share of them it holds. It needs a study file.
    images : path, optional
        For ``models`` that see pictures: the folder of those that the trials name.
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        For ``models`` that read cube figures from pictures: the axis of the test's rotations.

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
    comparing = {"weights": weights, "strict": strict, "images": images, "axis": axis}
    write_page(
        behavior, Path(path), study_file, models, by, comparing=comparing, robustness=robustness
    )

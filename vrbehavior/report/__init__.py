"""One offline page: data quality, results, single trials, and a Methods paragraph."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup, escape

from vrbehavior import __version__
from vrbehavior._utils.files import PathLike, check_outputs, sha256_of, whole_file
from vrbehavior._utils.progress import progress
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import refuse
from vrbehavior.report import methods, planned, sections, viewer
from vrbehavior.study_file import StudyFile

if TYPE_CHECKING:
    from vrbehavior.comparison.models import Models

_SYMBOL = re.compile(
    r"(?<= )(F|t)(?=\()|(?<= )(p|b|dz?|OR)(?= (?:=|&lt;|&gt;) )|^(F|t|p|r|N|df\d?|Note\.)(?=$|[, ])"
)


def _italic_symbols(text: str) -> Markup:
    """Return the text escaped, with its statistical symbols in italics."""
    return Markup(_SYMBOL.sub(r"<i>\g<0></i>", str(escape(text))).replace("ηp²", "η<sub>p</sub>²"))


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["italic_symbols"] = _italic_symbols
    return templates.get_template("page.html")


def write_page(
    behavior: Behavior,
    path: Path,
    study_file: Path | None,
    models: "Models | None",
    weights: PathLike | None,
) -> None:
    """Write the report of ``behavior``, with the planned tests of its study file, if any."""
    study = study_file and StudyFile.beside(study_file)
    sources = behavior.sources | ({str(study_file): sha256_of(study_file)} if study_file else {})
    check_outputs([path], map(Path, sources))
    tests = study.tests if study else ()
    results = [planned.section(behavior, tests, study_file)] if tests and study_file else []
    further = planned.methods(tests)
    with progress("Writing the report", len(sections.RESULTS)) as advance:
        for section in sections.RESULTS:
            results.append(section(behavior))
            advance(1)
    if models is not None or weights is not None:
        from vrbehavior.report import models as of_models  # slow to import

        compared = of_models.comparisons(behavior, models, weights)
        results += [of_models.section(result, len(compared) > 1) for result in compared]
        further.append(of_models.method(compared[0]))
    page = _template().render(
        version=__version__,
        title=(study and study.title) or "Mental rotation report",
        simulated=contents_of(behavior).is_simulated,
        overview=methods.overview(behavior),
        quality=sections.quality(behavior),
        results=results,
        viewer=viewer.trials_for_viewer(behavior),
        methods=methods.paragraph(behavior, further),
        references=sorted([*methods.REFERENCES, *planned.references(tests)]),
        # Names only: a page that is passed on should not show the folders of its author.
        sources=[(Path(name).name, digest) for name, digest in sources.items()],
    )
    with whole_file(path) as draft:
        draft.write_text(page, encoding="utf-8")


def write_report(
    behavior: Behavior | PathLike,
    path: PathLike,
    *,
    models: "Models | None" = None,
    weights: PathLike | None = None,
) -> None:
    """Write the report of an analysed study, or of a study file, as one offline HTML file.

    ``models`` and ``weights`` are those of ``compare``, which runs for each setup with movement.
    """
    study_file = None
    if isinstance(behavior, str | os.PathLike):
        study_file = Path(behavior)
        behavior = StudyFile.beside(study_file).run()
    if not isinstance(behavior, Behavior) or "detector" not in behavior.settings:
        raise refuse("a report needs people's analysed data", "Pass the result of analyze(study)")
    write_page(behavior, Path(path), study_file, models, weights)

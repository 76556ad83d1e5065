"""One offline page: data quality, results, single trials, and a Methods paragraph."""

from pathlib import Path

import jinja2

from vrbehavior import __version__
from vrbehavior.behavior import Behavior
from vrbehavior.comparison.contestants import Models
from vrbehavior.errors import refuse
from vrbehavior.files import PathLike, check_outputs, whole_file
from vrbehavior.progress import progress
from vrbehavior.report import methods, sections, viewer
from vrbehavior.report import models as model_sections


def write_report(
    behavior: Behavior,
    path: PathLike,
    *,
    models: Models | None = None,
    weights: PathLike | None = None,
) -> None:
    """Write the report of an analysed study as one HTML file that needs no network.

    ``models`` and ``weights`` are those of ``compare``, which runs for each setup with movement.
    """
    if not isinstance(behavior, Behavior) or "detector" not in behavior.settings:
        raise refuse("a report needs people's analysed data", "Pass the result of analyze(study)")
    check_outputs([Path(path)], map(Path, behavior.sources))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    compared = model_sections.comparisons(behavior, models, weights)
    results = []
    with progress("Writing the report", len(sections.RESULTS)) as advance:
        for section in sections.RESULTS:
            results.append(section(behavior))
            advance(1)
    results += [model_sections.section(result, len(compared) > 1) for result in compared]
    page = templates.get_template("page.html").render(
        version=__version__,
        simulated=behavior._contents.is_simulated,
        overview=methods.overview(behavior),
        quality=sections.quality(behavior),
        results=results,
        viewer=viewer.trials_for_viewer(behavior),
        methods=" ".join([methods.paragraph(behavior), *map(model_sections.method, compared[:1])]),
        references=methods.REFERENCES,
        # Names only: a page that is passed on should not show the folders of its author.
        sources=[(Path(name).name, digest) for name, digest in behavior.sources.items()],
    )
    with whole_file(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")

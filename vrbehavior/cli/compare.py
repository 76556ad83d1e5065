"""The compare command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from vrbehavior._utils.table import wrapped
from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import refuse

if TYPE_CHECKING:
    import pandas as pd

_MEASURE_HELP = (
    "A measure for the ratio to the noise ceiling. The default is n_actions, first_amplitude_deg "
    "and absolute_residual_deg, or rt_s if nobody acted. The others are planning_s, action_s and "
    "decision_s. Repeat the option for several. The likelihood always covers all of a trial."
)
_OUTPUT_HELP = (
    "Write all tables to an .xlsx workbook. NAME.csv gets the scores by item, or without those the "
    "distances, if there are any. The other scores go beside it, as in "
    "NAME_likelihoods.csv and NAME_strict.csv."
)
_ITEM_HELP = (
    "Score the models item by item, where this column names each item. Repeat the option if "
    "several columns do so together. The default is the column image, or else the other columns "
    "of pictures."
)
_SHAPE_HELP = (
    "For the scores by item: the column that names each item's shape, with one name for a shape "
    "and its mirror image. The default is the column shape."
)
_SPLITS_HELP = (
    "How many times the participants are split at random into two halves. The scores by item use "
    "at most 3."
)
_REPEATS_HELP = "How many times each model does each trial."
_LEFT_OUT = "The comparison leaves them out."
_ENDINGS = {"distances": "distances", "likelihoods": "likelihoods", "strict_scores": "strict"}


def _files(output: Path | None, names: list[str]) -> dict[Path, list[str]]:
    """Return each file with its tables' names. A file that is no workbook holds only one."""
    if output is None or output.suffix.lower() == ".xlsx":
        return {output: names} if output else {}
    first, *others = sorted(set(names) & {"items", *_ENDINGS}, key=["items", *_ENDINGS].index)
    others = [] if output == Path("-") else others
    return {output: [first]} | {
        output.with_stem(f"{output.stem}_{_ENDINGS[x]}"): [x] for x in others
    }


@with_pipeline
def compare(
    pipeline: Pipeline,
    model: options.Models = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP),
    ] = None,
    setup: options.Setup = None,
    subset: options.Subset = "correct_match",
    measure: Annotated[list[str] | None, Option(metavar="NAME", help=_MEASURE_HELP)] = None,
    splits: Annotated[int, Option(metavar="N", help=_SPLITS_HELP)] = 20,
    repeats: Annotated[int, Option(metavar="N", help=_REPEATS_HELP)] = 20,
    seed: options.Seed = 0,
    weights: options.Weights = None,
    strict: options.Strict = False,
    jobs: options.Jobs = None,
    item: Annotated[list[str] | None, Option(metavar="COLUMN", help=_ITEM_HELP)] = None,
    shape: Annotated[list[str] | None, Option(metavar="COLUMN", help=_SHAPE_HELP)] = None,
    images: options.Images = None,
    axis: options.Axis = "any",
) -> None:
    """Score how well models predict your participants.

    Each model is fitted to half of the participants, and scored by its log likelihood of the other
    half's trials, beside two baselines. Its ratio to the noise ceiling follows.

    Agents that read the pictures which your logs name are also scored item by item, on held-out
    people and shapes. A table of answers to pictures, as `model judge` writes, gets only this.
    """
    from vrbehavior import comparison
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.comparison import kinds, tables
    from vrbehavior.comparison.items import N_SPLITS
    from vrbehavior.comparison.items.table import items_table
    from vrbehavior.comparison.models import by_name, files_read, predictions_named
    from vrbehavior.comparison.result import results_of
    from vrbehavior.io.export import tables as writing
    from vrbehavior.modeling.pictures import file_columns
    from vrbehavior.modeling.registry import NAMES

    models, inputs = model or [], [*pipeline.input_files(), *files_read(model, weights)]
    writing.check_table_outputs([output], inputs)
    humans = pipeline.run()
    humans = humans if setup is None else humans.filter(setup=setup)
    may_have_actions = not item and bool(measure or humans.trials["has_trace"].any())
    answers = [x for x in models if kinds.is_table_of_answers(x, may_have_actions=may_have_actions)]
    of_trials = [x for x in models if x not in answers]
    if answers and not of_trials and (strict or measure or weights or subset != "correct_match"):
        raise refuse(
            "--strict, --measure, --subset and --weights do not apply to a model that gives only "
            "answers, with no actions.csv beside its file",
            "Leave these options out. If the model also predicts actions, put them in an "
            "actions.csv beside its file",
        )
    sees_pictures = images or any(map(kinds.reads_pictures, models))
    by_item = answers or item or shape or (sees_pictures and file_columns(humans.trials))
    of_items = [x for x in models if by_item and (x in answers or x in NAMES)]
    names = ["items"] if of_items else []
    if of_trials or not answers:
        names += ["likelihoods", "distances", "summary", "means", "parameters"]
        names += ["strict_scores"] if strict else []
    writing.check_table_outputs(_files(output, names), inputs)

    # Both comparisons get the same agents, so that these look at each picture only once.
    named = [x for x in models if x in NAMES]
    agents = by_name(named, weights, axis, predictions_named) if named else {}
    shared: dict[str, Any] = {"images": images, "seed": seed, "n_jobs": jobs}
    shared |= {} if named else {"weights": weights}
    found, shown = dict[str, "pd.DataFrame"](), list[str]()
    if of_items:
        found["items"] = comparison.compare_items(
            humans,
            [cast("Any", agents.get(x, x)) for x in of_items],
            item=item,
            shape=shape,
            n_splits=min(splits, N_SPLITS),
            **shared,
        )
        shown.append(items_table(found["items"]).as_text())
    if "likelihoods" in names:
        result = comparison.compare(
            humans,
            [agents.get(x, x) for x in of_trials],
            subset=subset,
            measures=measure or None,
            n_splits=splits,
            repeats=repeats,
            strict=strict,
            **shared,
        )
        names += ["participants"] if len(result.participants()) else []
        if result.distances().empty:  # as in a study with neither times nor actions
            names.remove("distances")
        found |= {name: getattr(result, name)() for name in names if output and name != "items"}
        scores = (*tables.score_tables(result, every_pair=False), tables.means_table(result))
        shown += [*(table.as_text() for table in scores), wrapped(tables.told_the_answer(result))]
        humans = results_of(result).humans
    files = _files(output, names)
    writing.write_tables({path: {name: found[name] for name in files[path]} for path in files})
    if output != writing.STANDARD_OUTPUT:
        terminal.say("\n\n".join(shown))
    elif strict:
        terminal.note("The strict scores were not written. To get them, give -o a file name.")
    note_exclusions(humans, _LEFT_OUT)

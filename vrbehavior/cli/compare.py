"""The compare command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vrbehavior._utils.table import wrapped
from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import refuse

if TYPE_CHECKING:
    from vrbehavior.data.behavior import Behavior

_MEASURE_HELP = (
    "A measure for the ratio to the noise ceiling. The default is n_actions, first_amplitude_deg "
    "and absolute_residual_deg, or rt_s if nobody acted. The others are planning_s, action_s and "
    "decision_s. Repeat the option for several. The likelihood always covers all of a trial."
)
_OUTPUT_HELP = (
    "Write all tables to an .xlsx workbook. With NAME.csv, the distances go there, the likelihoods "
    "to NAME_likelihoods.csv, and any strict scores to NAME_strict.csv."
)
_ITEM_HELP = (
    "When --model is a table of answers to pictures: the column that names each picture. The "
    "default is the column image, or else the columns target and movable."
)
_SPLITS_HELP = "How many times the participants are split at random into two halves."
_REPEATS_HELP = "How many times each model does each trial."
_LEFT_OUT = "The comparison leaves them out."


def _are_answer_tables(models: list[str], humans: "Behavior", has_measures: bool) -> bool:
    """Return whether the models are tables of answers to pictures, and not predictions."""
    from vrbehavior.comparison.predictions import files_of

    may_be_scored = has_measures or humans.trials["has_trace"].any()
    tables = [
        path.is_file() and not (may_be_scored and files_of(path)["actions"].is_file())
        for path in map(Path, models)
    ]
    if any(tables) and not all(tables):
        what = (
            f"the model {models[tables.index(True)]} has no actions.csv beside it, so only its "
            "answers can be compared with people's, whereas your other models are compared by "
            "their actions"
        )
        raise refuse(
            what,
            "Run the command twice: once with the models that give only answers, and once with "
            "the others",
        )
    return any(tables)


def _files_beside(output: Path, strict: bool) -> dict[Path, str]:
    """Return the files, with their tables' names, for what a file of one table cannot hold."""
    if output.suffix.lower() == ".xlsx":
        return {}
    names = {"likelihoods": "likelihoods"} | ({"strict": "strict_scores"} if strict else {})
    return {output.with_stem(f"{output.stem}_{end}"): name for end, name in names.items()}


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
) -> None:
    """Score how well models predict your participants.

    Each model is fitted to half of the participants, and scored by its log likelihood of the other
    half's trials, beside two baselines. Its ratio to the noise ceiling follows. A table of answers
    to pictures, as `model judge` writes, is scored picture by picture.
    """
    from vrbehavior import comparison
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.comparison import tables
    from vrbehavior.comparison.models import files_read
    from vrbehavior.comparison.result import results_of
    from vrbehavior.io.export import tables as writing

    models, may_say = model or [], output != writing.STANDARD_OUTPUT
    beside = _files_beside(output, strict) if output and may_say else {}
    inputs = [*pipeline.input_files(), *files_read(model, weights)]
    writing.check_table_outputs([output, *beside], inputs)
    humans = pipeline.run()
    humans = humans if setup is None else humans.filter(setup=setup)
    if item or _are_answer_tables(models, humans, bool(measure)):
        if strict or measure or weights or subset != "correct_match":
            what = (
                "--strict, --measure, --subset and --weights do not apply to a model that gives "
                "only answers, with no actions.csv beside its file"
            )
            raise refuse(
                what,
                "Leave these options out. If the model also predicts actions, put them in an "
                "actions.csv beside its file",
            )
        scores = comparison.compare_items(humans, models, item=item, seed=seed)
        writing.write_tables({output: {"items": scores}} if output else {})
        if may_say:
            terminal.show(tables.items_table(scores))
        note_exclusions(humans, _LEFT_OUT)
        return
    result = comparison.compare(
        humans,
        models,
        subset=subset,
        measures=measure or None,
        n_splits=splits,
        repeats=repeats,
        seed=seed,
        weights=weights,
        strict=strict,
        n_jobs=jobs,
    )
    names = ["likelihoods"] if output and output.suffix.lower() == ".xlsx" else []
    names += ["distances", "summary", "means", "parameters"]
    names += ["strict_scores"] if strict else []
    names += ["participants"] if len(result.participants()) else []
    sheets = {output: names} | {path: [name] for path, name in beside.items()} if output else {}
    writing.write_tables(
        {path: {name: getattr(result, name)() for name in some} for path, some in sheets.items()}
    )
    if may_say:
        for table in (*tables.score_tables(result, every_pair=False), tables.means_table(result)):
            terminal.say(f"{table.as_text()}\n")
        terminal.say(wrapped(tables.told_the_answer(result)))
    elif strict:
        terminal.note("The strict scores were not written. To get them, give -o a file name.")
    note_exclusions(results_of(result).humans, _LEFT_OUT)

"""The compare command."""

import itertools
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import counted, refuse

if TYPE_CHECKING:
    import pandas as pd

    from vrbehavior.comparison import Comparison
    from vrbehavior.data.behavior import Behavior

_MEASURE_HELP = (
    "n_actions, first_amplitude and residual by default; also planning_s, action_s, decision_s "
    "and rt_s. Repeat it for several."
)
_OUTPUT_HELP = (
    "Write every distance and ceiling as CSV, or all tables as .xlsx. With --strict, a CSV file "
    "gets the strict scores beside it, as NAME_strict.csv."
)
_ITEM_HELP = (
    "For a table of answers to pictures as --model: the column that names the picture, if not "
    "image, or target and movable."
)


def _interval(row: Mapping[Hashable, Any], pattern: str = "z.2f") -> str:
    limits = [terminal.number(row[name], pattern) for name in ("ci_low", "ci_high")]
    return "-" if "-" in limits else " to ".join(limits)


def _say_notes(rows: "pd.DataFrame") -> None:
    from vrbehavior.comparison.result import notes_of

    for note in notes_of(rows):
        terminal.say(note)


def _say_strict(scores: "pd.DataFrame") -> None:
    from vrbehavior.comparison.detectability import FEATURE_WORDS
    from vrbehavior.comparison.strict import LABELS

    terminal.say(
        f"Strict scores, on {scores['filter'].iloc[0]}. A detectability of 0.5 is chance, a higher "
        "landing\nis better, and spreads should be like people's.\n"
    )
    terminal.table(
        ["Score", "Model", "Given away by", "Estimate", "95% interval"],
        [
            [
                label,
                row["model"],
                FEATURE_WORDS.get(row["given_away_by"], ""),
                terminal.number(row["estimate"], "z.3f"),
                _interval(row, "z.3f"),
            ]
            for score, label in LABELS.items()
            for row in scores[scores["score"] == score].to_dict("records")
        ],
        n_left=3,
    )
    terminal.say()
    _say_notes(scores)
    terminal.say()


def _say_items(scores: "pd.DataFrame") -> None:
    terminal.say(
        f"Correlation with people over pictures, with disparity and is_match partialled out:\n"
        f"{counted(scores['n_participants'].max(), 'participant')}, {scores['filter'].iloc[0]}.\n"
    )
    terminal.table(
        ["Model", "People's", "Model's", "r", "95% interval", "Ceiling", "Pictures"],
        [
            [
                row["model"],
                "accuracy" if row["measure"] == "correct" else "time",
                row["predictor"],
                terminal.number(row["estimate"], "z.2f"),
                _interval(row),
                terminal.number(row["ceiling"], ".2f"),
                f"{row['n_items']:,}",
            ]
            for row in scores.to_dict("records")
        ],
        n_left=3,
    )
    terminal.say()
    _say_notes(scores)


def _say_summary(result: "Comparison") -> None:
    summary, number = result.summary(), terminal.number
    first = summary.iloc[0]
    terminal.say(
        f"Distance from held-out people: {counted(first['n_participants'], 'participant')}, "
        f"{first['filter']}.\nThe ceiling, between two halves of them, is {first['ceiling']:.3f}.\n"
    )
    terminal.table(
        ["Model", "Distance", "Ratio to\nceiling", "95% interval", "Correct", "Shorter\nway"],
        [
            [
                row["model"],
                number(row["distance"], ".3f"),
                number(row["ratio"], ".2f"),
                _interval(row),
                number(row["accuracy"], ".1%"),
                number(row["shorter_way"], ".0%"),
            ]
            for row in summary.to_dict("records")
        ],
        n_left=1,
    )
    terminal.say()
    for pair in itertools.pairwise(summary["model"]):
        row = result.difference(*pair).iloc[0]
        is_clear = row["nearer"] in pair
        verdict = "{} is nearer than {}" if is_clear else "{} and {} cannot be told apart"
        low, high = number(row["ci_low"], ".2f"), number(row["ci_high"], ".2f")
        terminal.say(
            f"{verdict.format(*pair)}: {number(row['estimate'], '.2f')} ({low} to {high})."
        )


def _say_actions(result: "Comparison") -> None:
    means = result.means()
    if means["n_actions"].notna().any():
        terminal.say("\nMean actions per trial. The models' trials are simulated.\n")
        terminal.table(
            ["", *(f"{level:g}°" for level in means["disparity_deg"].unique())],
            [
                [str(model), *(terminal.number(mean, ".2f") for mean in rows["n_actions"])]
                for model, rows in means.groupby("model", sort=False)
            ],
            n_left=1,
        )


def _are_answer_tables(models: list[str], humans: "Behavior", has_measures: bool) -> bool:
    """Return whether the models are tables of answers to pictures, and not predictions."""
    from vrbehavior.comparison.predictions import files_of

    may_be_scored = has_measures or humans.trials["has_trace"].any()
    tables = [
        path.is_file() and not (may_be_scored and files_of(path)["actions"].is_file())
        for path in map(Path, models)
    ]
    if any(tables) and not all(tables):
        what = f"{models[tables.index(True)]} has no actions.csv, so it is scored by picture"
        raise refuse(what, "Compare such tables in one run, and other models in another")
    return any(tables)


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
    splits: Annotated[int, Option(metavar="N", help="How often people are split in two.")] = 20,
    repeats: Annotated[int, Option(metavar="N", help="How often an agent does a trial.")] = 20,
    seed: options.Seed = 0,
    weights: options.Weights = None,
    strict: options.Strict = False,
    item: Annotated[list[str] | None, Option(metavar="COLUMN", help=_ITEM_HELP)] = None,
) -> None:
    """Score models against held-out people, beside the human noise ceiling.

    A table of answers to pictures, as `model judge` writes, is scored picture by picture.
    """
    from vrbehavior import comparison
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.comparison.models import files_read
    from vrbehavior.comparison.result import results_of, told_the_answer
    from vrbehavior.io.export import tables as writing
    from vrbehavior.modeling.histograms import ACTION_MEASURES

    models, may_say = model or [], output != writing.STANDARD_OUTPUT
    beside = None
    if strict and output and may_say and output.suffix.lower() != ".xlsx":
        beside = output.parent / f"{output.stem}_strict{output.suffix}"
    inputs = [*pipeline.input_files(), *files_read(model, weights)]
    writing.check_table_outputs([output, beside], inputs)
    humans = pipeline.run()
    humans = humans if setup is None else humans.filter(setup=setup)
    if item or _are_answer_tables(models, humans, bool(measure)):
        if strict or measure or weights or subset != "correct_match":
            what = "--strict, --measure, --subset and --weights do not apply to a table of answers"
            raise refuse(what, "Leave them out, or put the model's actions.csv beside it")
        scores = comparison.compare_items(humans, models, item=item, seed=seed)
        writing.write_tables({output: {"items": scores}} if output else {})
        if may_say:
            _say_items(scores)
        note_exclusions(humans, "The comparison leaves them out.")
        return
    result = comparison.compare(
        humans,
        models,
        subset=subset,
        measures=measure or ACTION_MEASURES,
        n_splits=splits,
        repeats=repeats,
        seed=seed,
        weights=weights,
        strict=strict,
    )
    names = ["distances", "summary", "means", "parameters", *["strict_scores"] * strict]
    names += ["participants"] * (len(result.participants()) > 0)
    outputs = {output: {name: getattr(result, name)() for name in names}} if output else {}
    writing.write_tables(outputs | ({beside: {"strict": result.strict_scores()}} if beside else {}))
    if may_say:
        if strict:
            _say_strict(result.strict_scores())
        _say_summary(result)
        _say_actions(result)
        terminal.say(f"\n{told_the_answer(results_of(result))}")
    elif strict:
        terminal.note("The strict scores are not in this table. To keep them, name a file with -o.")
    note_exclusions(results_of(result).humans, "The comparison leaves them out.")

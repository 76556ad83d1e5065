"""The power command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from vrbehavior._utils.files import check_outputs, whole_file
from vrbehavior.cli import options, terminal
from vrbehavior.cli.options import option, output_file
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import quoted, refuse

if TYPE_CHECKING:
    import pandas as pd

_FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def _say_curves(table: "pd.DataFrame") -> None:
    from vrbehavior.data.words import words_and_unit
    from vrbehavior.plot.drawing.labels import with_unit
    from vrbehavior.stats.display.power_table import power_table

    for setup, rows in table.groupby("setup", sort=False):
        first = rows.iloc[0]
        words, unit = words_and_unit(first["dv"])
        target = f"{words} ({first['in_words']})" if first["in_words"] else words
        size = with_unit(f"{first['difference']:g}", unit)
        design = "within participants" if first["estimator"] == "paired" else "between two groups"
        place = "" if setup == "default" else f"Setup {setup}: "
        terminal.say(
            f"{place}Power to find a difference of {size} in {target} {design}, at p < "
            f"{first['alpha']:g}.\nThe pilot is the {first['filter']} of "
            f"{first['pilot_participants']} participants.\n"
        )
        terminal.show(power_table(rows))
        terminal.say()


def _weights(typed: list[str]) -> dict[str, float]:
    weights = {}
    for text in typed:
        level, _, weight = text.rpartition("=")
        try:
            weights[level] = float(weight if level and level not in weights else "")
        except ValueError:
            fault = "repeats a level" if level in weights else "is not of the form LEVEL=NUMBER"
            remedy = "Give each level once with its weight, as in --weight 180=1 --weight 120=-1"
            raise refuse(f"--weight {quoted(text)} {fault}", remedy) from None
    return weights


def _draw(table: "pd.DataFrame", path: Path) -> None:
    from matplotlib.figure import Figure

    from vrbehavior.plot import power_curve

    figure = Figure(figsize=(6, 4), layout="constrained")
    power_curve(table, ax=figure.subplots())
    with whole_file(path) as draft:
        figure.savefig(draft, dpi=200)


@with_pipeline
def power(
    pipeline: Pipeline,
    slope_difference: Annotated[
        float | None,
        option(
            "MS_PER_DEG", "The smallest difference in rotation slope that the study should detect."
        ),
    ] = None,
    difference: Annotated[
        float | None, option("SIZE", "The smallest difference in --measure to detect, in its unit.")
    ] = None,
    measure: Annotated[
        str | None, option("NAME", "The measure for --difference, such as rt_s or n_actions.")
    ] = None,
    group_size: Annotated[
        list[int] | None,
        option("N", "Participants in each group. Repeat the option for several sizes."),
    ] = None,
    trials: Annotated[
        list[int] | None,
        option(
            "N",
            "Trials for each participant and each level that is compared; by default as many "
            "as in the pilot. Repeat the option for several numbers.",
        ),
    ] = None,
    change_over: Annotated[
        str | None,
        option(
            "COLUMN",
            "Plan to compare how much two groups change between this column's two levels, "
            "such as two visits.",
        ),
    ] = None,
    within: Annotated[
        list[str] | None,
        option("COLUMN", "Plan a single group, tested at each level of this column."),
    ] = None,
    weight: Annotated[
        list[str] | None,
        option(
            "LEVEL=W",
            "Plan a contrast within participants, of disparities or of the levels of --within, "
            "as in --weight 180=1 --weight 120=-1.",
        ),
    ] = None,
    between: Annotated[
        list[str] | None,
        option(
            "COLUMN", "The pilot's own groups, so that their difference is not taken for noise."
        ),
    ] = None,
    alpha: Annotated[float, option("P", "The two-sided significance level.")] = 0.05,
    setup: options.Setup = None,
    subset: Annotated[
        str | None,
        option(
            "NAME",
            "Which trials to use. By default correct_match, but all for measures of accuracy.",
        ),
    ] = None,
    seed: options.Seed = 0,
    output: Annotated[Path | None, output_file("Write the table as CSV.")] = None,
    plot: Annotated[
        Path | None, option("FILE", "Draw the power curves, as .png, .pdf or .svg.")
    ] = None,
) -> None:
    """Estimate from a pilot's logs how many participants and trials a study needs."""
    from vrbehavior import stats
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.io.export import tables
    from vrbehavior.stats.inference.contrast_weights import from_text

    size = difference if slope_difference is None else slope_difference
    is_given = [value is not None for value in (slope_difference, difference, measure)]
    if size is None or is_given not in ([True, False, False], [False, True, True]):
        what = "a power analysis needs the smallest effect of interest, stated once"
        raise refuse(
            what,
            "For a difference in rotation slope, give only --slope-difference. For any other "
            "measure, give --difference with --measure",
        )
    if plot and plot.suffix.lower() not in _FIGURE_SUFFIXES:
        what = "a figure cannot be saved in this format"
        raise refuse(what, "End the name in .png, .pdf or .svg", file=plot)
    tables.check_table_outputs([output], pipeline.input_files())
    check_outputs(filter(None, [plot]), pipeline.input_files())
    pilot = pipeline.run()
    pilot = pilot if setup is None else pilot.filter(setup=setup)
    chosen: dict[str, Any] = {"dv": measure, "group_sizes": group_size, "n_trials": trials}
    given = {name: value for name, value in chosen.items() if value}
    table = stats.power(
        pilot,
        size,
        change_over=change_over,
        within=within,
        weights=from_text(_weights(weight), len(within or ())) if weight else None,
        between=between,
        alpha=alpha,
        subset=subset,
        seed=seed,
        **given,
    )
    if table["power"].isna().all():
        what = f"the power cannot be estimated from this pilot. {table['note'].iloc[0]}"
        raise refuse(what.removesuffix("."), "Use a pilot with more participants or trials")
    if plot:
        _draw(table, plot)
    tables.write_tables({output: {"power": table}} if output else {})
    if output != tables.STANDARD_OUTPUT:
        _say_curves(table)
    note_exclusions(pilot, "")

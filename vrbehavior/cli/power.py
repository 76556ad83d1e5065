"""The power command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vrbehavior._utils.files import check_outputs, whole_file
from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import quoted, refuse

if TYPE_CHECKING:
    import pandas as pd

_FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def _say_curves(table: "pd.DataFrame") -> None:
    from vrbehavior.data.words import words_and_unit
    from vrbehavior.plot.drawing.labels import with_unit

    for setup, rows in (
        table.groupby("setup", sort=False) if "setup" in table else [("default", table)]
    ):
        first = rows.iloc[0]
        is_paired, has_levels = first["estimator"] == "paired", bool(first["in_words"])
        words, unit = words_and_unit(first["dv"])
        target = f"{words} ({first['in_words']})" if has_levels else words
        size = with_unit(f"{first['difference']:g}", unit)
        design = "within participants" if is_paired else "between two groups"
        pilot = f"the {first['filter']} of {first['pilot_participants']} participants"
        terminal.say(
            f"Setup {setup}: "
            * (setup != "default")
            + f"Power to find a difference of {size} in {target} {design}, "
            f"at p < {first['alpha']:g}."
        )
        terminal.say(f"Simulated from {pilot}. {first['note']}".strip() + "\n")
        terminal.table(
            [
                "People" if is_paired else "People in\neach group",
                "Trials at\neach level" if has_levels else "Trials\neach",
                "Power",
                "Over the 95% interval\nof the pilot's SD",
            ],
            [
                [
                    f"{row.group_size:.0f}",
                    f"{row.n_trials:.0f}",
                    f"{row.power:.0%}",
                    f"{row.power_low:.0%} to {row.power_high:.0%}",
                ]
                for row in rows.dropna(subset="power").itertuples()
            ],
        )
        terminal.say()


def _weights(typed: list[str]) -> dict[str, float]:
    weights = {}
    for option in typed:
        level, _, weight = option.rpartition("=")
        try:
            weights[level] = float(weight if level and level not in weights else "")
        except ValueError:
            what = f"--weight {quoted(option)} is not a new level with its weight"
            raise refuse(what, "Write it as --weight 180=1 --weight 120=-1") from None
    return weights


def _draw(table: "pd.DataFrame", path: Path) -> None:
    from matplotlib.figure import Figure

    from vrbehavior.plot import power_curve

    figure = Figure(figsize=(6, 4), layout="constrained")
    power_curve(table, ax=figure.subplots())
    figure.savefig(path, dpi=200)


@with_pipeline
def power(
    pipeline: Pipeline,
    slope_difference: Annotated[
        float | None,
        Option(metavar="MS_PER_DEG", help="The smallest difference in slope of interest."),
    ] = None,
    difference: Annotated[
        float | None, Option(metavar="SIZE", help="The same for another --measure, in its unit.")
    ] = None,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="Such as rt_s or n_actions.")
    ] = None,
    group_size: Annotated[
        list[int] | None, Option(metavar="N", help="People in each group. Repeat it for several.")
    ] = None,
    trials: Annotated[
        list[int] | None,
        Option(metavar="N", help="Trials each; the pilot's by default. Repeatable."),
    ] = None,
    change_over: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare the groups' change over two visits.")
    ] = None,
    within: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Plan one group, compared over this column's levels."),
    ] = None,
    weight: Annotated[
        list[str] | None,
        Option(metavar="LEVEL=W", help="Plan that contrast: --weight 180=1 --weight 120=-1."),
    ] = None,
    between: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The pilot's own groups, if it has any.")
    ] = None,
    alpha: Annotated[float, Option(metavar="P", help="The two-sided level of the test.")] = 0.05,
    setup: options.Setup = None,
    subset: Annotated[
        str | None, Option(metavar="NAME", help="By default correct_match, and all for correct.")
    ] = None,
    seed: options.Seed = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the table as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the curves: .png, .pdf or .svg.")
    ] = None,
) -> None:
    """Simulate, from a pilot, how many participants and trials a study needs."""
    from vrbehavior import stats
    from vrbehavior.cli.overview import note_exclusions
    from vrbehavior.io.export import tables
    from vrbehavior.stats.inference.contrast_weights import from_text

    size = difference if slope_difference is None else slope_difference
    if size is None or [difference, measure].count(None) != (0 if slope_difference is None else 2):
        what = "power needs the smallest effect of interest, given in one way"
        raise refuse(what, "Give --slope-difference, or else --difference with --measure")
    if plot and plot.suffix.lower() not in _FIGURE_SUFFIXES:
        raise refuse(
            "figures are not written in this format", "End it in .png, .pdf or .svg", file=plot
        )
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
        raise refuse(
            f"this pilot gives no power: {table['note'].iloc[0]}".removesuffix("."),
            "Give more of its logs",
        )
    if plot:
        with whole_file(plot) as draft:
            _draw(table, draft)
    tables.write_tables({output: {"power": table}} if output else {})
    if output != tables.STANDARD_OUTPUT:
        _say_curves(table)
    note_exclusions(pilot, "")

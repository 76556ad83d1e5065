"""The count-actions command."""

import shlex
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vrbehavior.cli import terminal
from vrbehavior.cli.options import option, output_file
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import DataWarning, refuse

if TYPE_CHECKING:
    import pandas as pd

    from vrbehavior.data.behavior import Behavior


def _wide_table(
    behavior: "Behavior", factors: list[str], measures: list[str], *, spss: bool
) -> "pd.DataFrame":
    """Make the wide table, and warn of the factors that it pools over."""
    from vrbehavior import stats
    from vrbehavior.data.pooling import pooled_factors
    from vrbehavior.io.export.spss import spss_names

    trials = behavior.trials
    # A factor between participants, such as a group, is a column of the table anyway.
    within = [name for name in factors if trials.groupby("participant")[name].nunique().max() > 1]
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # it names no flag
        table = stats.wide(behavior, measures, within=within).drop(columns="result_of")
    if pooled := pooled_factors(trials, within):
        flags = " or ".join(f"--by {shlex.quote(name)}" for name in pooled)
        terminal.note(
            f"Warning: the wide table pools over {', '.join(pooled)}, so each of its means mixes "
            f"trials from different conditions. To keep them apart, add {flags}."
        )
    return table.set_axis(spss_names(table.columns), axis=1) if spss else table


@with_pipeline
def count_actions(
    pipeline: Pipeline,
    output: Annotated[
        Path | None,
        output_file(
            "Write a table with a row for each trial. End the name in .csv, .xlsx or .parquet, "
            "or give - to print the table as CSV."
        ),
    ] = None,
    actions: Annotated[
        Path | None, option("FILE", "Write a table with a row for each action.")
    ] = None,
    exclusions: Annotated[
        Path | None, option("FILE", "Write a table of the excluded trials and the reasons.")
    ] = None,
    wide: Annotated[
        Path | None, option("FILE", "Write a row for each participant, for JASP or SPSS.")
    ] = None,
    spss: Annotated[
        bool, Option("--spss", help="In the --wide table, use column names that SPSS accepts.")
    ] = False,
    by: Annotated[
        list[str] | None,
        option(
            "COLUMN",
            "Split the printed means and the --wide table by this column, such as visit. "
            "Repeat the option for several.",
        ),
    ] = None,
    measure: Annotated[
        list[str] | None,
        option(
            "NAME",
            "Add this measure, such as gain or n_submovements, to the table of trials and the "
            "--wide table. One of many trials, such as d_prime, goes into the --wide table only. "
            "Repeat the option for several.",
        ),
    ] = None,
) -> None:
    """Count each trial's actions, and split its response time into phases.

    An action is one turn of the object. The phases are planning (before the first action), action
    (until the last one ends) and decision (from then to the answer).
    """
    from vrbehavior.cli import overview
    from vrbehavior.data import selection
    from vrbehavior.data.measured import trials_of, with_measures
    from vrbehavior.data.scores import SCORES
    from vrbehavior.io.export import tables as writing

    if spss and not wide:
        raise refuse("--spss only renames the columns of the wide table", "Add --wide FILE as well")
    measures = list(dict.fromkeys(measure or ()))
    if measures and not (output or wide):
        raise refuse("--measure only adds columns to a table", "Add -o FILE or --wide FILE as well")
    for name in (name for name in measures if name in SCORES and not wide):
        what = f"the measure {name} is made from many trials, so the table of trials cannot hold it"
        raise refuse(what, "Add --wide FILE, which has a row for each participant")
    wanted = {"trials": output, "actions": actions, "exclusions": exclusions, "wide": wide}
    writing.check_table_outputs(wanted.values(), pipeline.input_files())
    behavior = pipeline.run()
    trials_of(behavior, *(name for name in measures if name not in SCORES))  # refuses a wrong name
    behavior = with_measures(behavior, [*measures, *(by or ())])
    tables = {name: getattr(behavior, name) for name in ("trials", "actions", "exclusions")}
    factors = selection.column_names(tables["trials"], by)
    outputs = {path: {name: tables[name]} | tables for name in tables if (path := wanted[name])}
    if wide:
        table = _wide_table(behavior, factors, measures, spss=spss)
        outputs[wide] = {"wide": table, "exclusions": tables["exclusions"]}
    writing.write_tables(outputs)
    overview.note_exclusions(
        behavior, "" if exclusions else "To list them all, add --exclusions FILE."
    )
    if writing.STANDARD_OUTPUT not in outputs:
        overview.print_overview(behavior, factors)
    for path in (path for path in outputs if path != writing.STANDARD_OUTPUT):
        terminal.note(f"Wrote {path}")

"""The reproduce command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from vrbehavior._utils.table import TEXT, Columns, Table, numbered
from vrbehavior.cli import terminal
from vrbehavior.cli.options import output_file

_COLUMNS: Columns = {
    "quantity": ("Quantity", TEXT),
    "setup": ("Setup", TEXT),
    "paper_says": ("Paper", str),
    "ours": ("Recomputed", lambda ours: f"{ours:.3f}".removesuffix(".000")),
    "agrees": ("Agree", str),
}


def reproduce(
    folder: Annotated[
        Path | None,
        Argument(
            metavar="DIR",
            help="The folder of the paper's two CSV files. By default they are downloaded.",
        ),
    ] = None,
    output: Annotated[Path | None, output_file("Write the table, unrounded, as CSV.")] = None,
) -> None:
    """Recompute the behavioural results of Khazoum et al. 2025 from their data."""
    from vrbehavior import datasets, reproduction
    from vrbehavior.io.export import tables

    tables.check_table_outputs([output], datasets.study_files(folder) if folder else [])
    table = reproduction.reproduce(folder)
    tables.write_tables({output: {"reproduction": table}} if output else {})
    if output == tables.STANDARD_OUTPUT:
        return
    marks, notes = numbered(table["explanation"])
    shown = table.assign(
        quantity=(table["quantity"] + " (" + table["unit"] + ")").str.removesuffix(" ()"),
        agrees=marks.map("NO {}".format).mask(table["agrees"], "yes"),
    )
    basis = (
        "The recomputed values use --method published, which folds angles at 180° as the paper "
        "did. Its amplitudes are therefore smaller than the rotations that people made: see "
        "docs/paper.md."
    )
    terminal.show(Table.of("", shown, _COLUMNS, basis=basis, notes=notes))

"""The command ``model predict``, for those who build tests."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from vrbehavior._utils.table import TEXT, Columns, Table, numbered, wrapped
from vrbehavior.cli import terminal
from vrbehavior.cli.options import Axis, Images, LayoutPath, Weights, option, output_file
from vrbehavior.errors import counted

_MOST_SHOWN = 200
_COLUMNS: Columns = {
    "image": ("Picture", TEXT),
    "target": ("Target", TEXT),
    "movable": ("Other figure", TEXT),
    "shape": ("Shape", TEXT),
    "answer": ("Answer", TEXT),
    "rt_s": ("Time (s)", "{:.2f}"),
    "p_error": ("Errors", "{:.0%}"),
    "angle_deg": ("Angle", "{:.0f}°"),
    "hidden": ("Hidden", "{:.0%}"),
    "extent": ("Extent", "{:.2f}"),
    "reason": ("Note", TEXT),
}
_BASIS = (
    "The times and errors are those expected of people who cannot turn the figures. The answer and "
    "the angle are the agent's own reading. The file of -o has all rows and columns."
)


def predict(
    items: Annotated[
        Path,
        Argument(
            metavar="ITEMS",
            help="A folder or a table of pictures, as `model judge` takes, or the folder of a "
            "plan from `vrbehavior design`.",
        ),
    ],
    output: Annotated[Path | None, output_file("Save the items as .csv or .xlsx.")] = None,
    agent: Annotated[
        str,
        option(
            "NAME",
            "general-aligner for cube figures, or flat-aligner for letters, hands and polygons.",
        ),
    ] = "general-aligner",
    axis: Axis = "any",
    images: Images = None,
    layout: LayoutPath = None,
    weights: Weights = None,
) -> None:
    """Predict how long people take on each item of a test, and how often they err.

    The predictions are rough. How well they have held for real people is stated with them.
    """
    from vrbehavior.io.export import tables
    from vrbehavior.modeling.item_predictions import ItemSource, agent_with_validity

    source = ItemSource.of(items, images, layout)
    model, validity = agent_with_validity(agent, weights, axis)
    own_weights = map(Path, getattr(model, "sources", {}) if weights else [])
    tables.check_table_outputs([output], [*source.files, *own_weights])
    predicted = source.predicted(model, validity)
    title = f"The predictions of {agent} for {counted(len(predicted), 'item')}"
    tables.write_tables({output: {"items": predicted}} if output else {})
    if output == tables.STANDARD_OUTPUT:
        terminal.note(wrapped(f"Validity: {validity}"))
        return
    marks, notes = numbered((shown := predicted.head(_MOST_SHOWN))["reason"])
    title += f", of which {_MOST_SHOWN} are shown" * (len(shown) < len(predicted))
    notes = [*notes, f"Validity: {validity}"]
    terminal.show(Table.of(title, shown.assign(reason=marks), _COLUMNS, basis=_BASIS, notes=notes))

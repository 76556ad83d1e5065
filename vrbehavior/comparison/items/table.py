"""The scores of ``compare_items`` as a table for people to read."""

import pandas as pd

from vrbehavior._utils.table import TEXT, Columns, Table, with_interval
from vrbehavior.comparison.tables import notes_by_model
from vrbehavior.errors import counted

_PREDICTOR_WORDS = {
    "response_match": "answer",
    "choice": "answer",
    "rt_s": "time",
    "steps": "steps",
    "n_actions": "actions",
}
_HELD_OUT = {
    "people and shapes": "Each fit was scored on other people and on other shapes than it saw.",
    "people and items": "Each fit was scored on other people and on other items than it saw.",
}


def items_table(scores: pd.DataFrame) -> Table:
    """Return the table, which says what was partialled out and what was held out."""
    shown = scores.assign(
        measure=scores["measure"].map({"correct": "accuracy", "rt_s": "time"}),
        predictor=scores["predictor"]
        .dropna()
        .map(lambda x: _PREDICTOR_WORDS.get(x, "probability")),
        estimate=with_interval(scores),
    )
    columns: Columns = {
        "model": ("Model", TEXT),
        "measure": ("People's", TEXT),
        "predictor": ("Model's", TEXT),
        "estimate": ("r [95% CI]", str),
        "ceiling": ("Ceiling", "{:.2f}"),
        "n_items": ("Items", "{:,.0f}"),
    }
    trials = " and ".join(
        f"{label} for {measure}"
        for label, measure in shown[["filter", "measure"]].drop_duplicates().to_numpy()
    )
    basis = f"From {counted(int(scores['n_participants'].max()), 'participant')}: {trials}. "
    if len(terms := scores["partialled_out"].dropna().unique()) == 1:
        basis += f"Partialled out: {terms[0]}. "
    else:
        columns = {**columns, "partialled_out": ("Partialled out", TEXT)}
    basis += "The ceiling is the correlation that a perfect model could expect."
    if (scores["estimate"].notna() & scores["ceiling"].isna()).any():
        basis += " It is missing where the participants do not agree on the items."
    fits = scores.assign(note=[_HELD_OUT.get(x, "") for x in scores["held_out"]])
    notes = notes_by_model(fits) + notes_by_model(scores)
    return Table.of("Correlation with people over items", shown, columns, basis=basis, notes=notes)

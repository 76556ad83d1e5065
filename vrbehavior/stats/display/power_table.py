"""The result of ``power`` as a table, for the command and the report."""

import pandas as pd

from vrbehavior._utils.table import TEXT, Columns, Table


def power_table(result: pd.DataFrame) -> Table:
    """Return the power for each number of participants and trials, without a title."""
    first, rows = result.iloc[0], result.dropna(subset="power")
    ends = zip(rows["power_low"], rows["power_high"], strict=True)
    people = "Participants" if first["estimator"] == "paired" else "Participants in each group"
    columns: Columns = {
        **({"setup": ("Setup", TEXT)} if "setup" in rows and result["setup"].nunique() > 1 else {}),
        "group_size": (people, "{:.0f}"),
        "n_trials": ("Trials at each level" if first["in_words"] else "Trials each", "{:.0f}"),
        "power": ("Power", "{:.0%}"),
        "range": ("Range of power", str),
    }
    return Table.of(
        "",
        rows.assign(range=[f"{low:.0%} to {high:.0%}" for low, high in ends]),
        columns,
        basis="The power is simulated from a pilot, which shows only roughly how much participants "
        "differ. The range is the power at the two ends of the 95% CI of the pilot's SD.",
        notes=[note for note in result["note"].unique() if note],
    )

"""What qualifies a result, such as a singular fit. It is read from the columns of facts."""

from collections.abc import Iterator

import numpy as np

from vrbehavior.data.words import in_words
from vrbehavior.errors import counted
from vrbehavior.stats.grouping.scores import ENOUGH_FOR_EX_GAUSSIAN
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stats.sentences.phrases import has

_DESPITE_OVERDISPERSION = {
    "glmm": "so the standard errors may be too small",
    "cr2": "which the cluster-robust standard errors allow for",
}


def caveats(row: Row) -> Iterator[str]:
    """Yield what a reader must know beside the result."""
    facts = {name: value for name, value in row.items() if has(row, name)}
    own = ["", *facts.get("effect", "").split(" x ")]
    if others := [name for name in facts.get("adjusted_for", "").split(", ") if name not in own]:
        yield f"the model adjusted for {in_words(others)}"
    if n := int(facts.get("n_left_out", 0)):
        total = n + int(facts.get("n_participants", facts.get("pilot_participants", 0)))
        verb = "was" if n == 1 else "were"
        yield f"{n:,} of {total:,} participants {verb} left out for lack of data"
    if n := int(facts.get("n_trials_left_out", 0)):
        yield f"the analysis left out {counted(n, 'trial')} on which a factor's value was missing"
    if facts.get("singular"):
        yield "the fit was singular"
    if facts.get("overdispersed"):
        so = _DESPITE_OVERDISPERSION[row["estimator"]]
        yield f"the counts were overdispersed (dispersion = {row['dispersion']:.2f}), {so}"
    if (n := facts.get("fewest_trials", np.inf)) < ENOUGH_FOR_EX_GAUSSIAN:
        yield f"ex-Gaussian fits need {ENOUGH_FOR_EX_GAUSSIAN} trials, and one had only {n:.0f}"
    if "pooled_over" in facts:
        yield f"trials were pooled over {in_words(row['pooled_over'].split(', '))}"
    if facts.get("estimator") == "trials":
        yield "the mean pools all trials, so participants with more trials count for more"

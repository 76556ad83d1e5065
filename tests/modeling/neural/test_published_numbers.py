"""The model cards and the ablations' page give the numbers of ``modeling/results``."""

import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from tests.helpers import ROOT
from vrbehavior._utils.files import sha256_of

ABLATIONS = pd.read_csv(ROOT / "modeling/results/ablations.csv", index_col="ablation")
GENERAL = pd.read_csv(ROOT / "modeling/results/general.csv").query("disparity_deg.isna()")


def row_of(page, start):
    lines = (ROOT / page).read_text("utf-8").replace("*", "").splitlines()
    return next(line for line in lines if line.startswith(f"| {start}"))


@pytest.mark.parametrize("name", ABLATIONS.index)
def test_each_ablation(name):
    cells = "| {accuracy:.1%} | {ci_low:.1%} to {ci_high:.1%} | {accuracy_training_objects:.1%} |"
    assert cells.format(**ABLATIONS.loc[name]) in row_of("docs/ablations.md", f"`{name}`")


def test_the_card_of_neural_is_that_of_the_shipped_weights():
    full = ABLATIONS.loc["full"]
    cells = "| {accuracy:.2%} | {accuracy_match:.2%} | {accuracy_mirror:.2%} | {failed:.2%} |"
    assert cells.format(**full) in row_of("modeling/MODEL_CARD.md", "Plain")
    assert full["weights_sha256"] == sha256_of(ROOT / "modeling/weights.safetensors")


@pytest.mark.parametrize(
    ("test", "start"),
    [
        ("Ganis & Kievit, score", "Ganis & Kievit 2015"),
        ("Ganis & Kievit, score, vertical", "Those, with"),
        ("Jost & Jansen", "A reconstruction"),
        ("Solids, four arms", "Chains of 7 to 11"),
        ("Ganis & Kievit, choose", "8 more"),
        ("any axis", "The 58 test objects"),
        ("any axis, new style", "The same, in a spotted style"),
        ("the paper's trials", "The paper's trials"),
        ("any axis, validation objects", "The 30 validation objects"),
    ],
)
def test_the_accuracy_of_neural_general(test, start):
    ((n, share),) = GENERAL.query("test == @test and measure == 'correct'")[["n", "value"]].values
    low, high = proportion_confint(share * n, n, method="wilson")
    cells = f"| {n:,.0f} | {share:.1%} | {low:.1%} to {high:.1%} |"
    assert cells in row_of("modeling/GENERAL_MODEL_CARD.md", start)


def test_the_correlation_of_neural_general_with_people():
    values = GENERAL.query("test == 'Spacetop'").set_index("measure")["value"]
    words = "**r = {estimate:.2f}** (95% interval {ci_low:.2f} to {ci_high:.2f})".format(**values)
    assert words in (ROOT / "modeling/GENERAL_MODEL_CARD.md").read_text("utf-8")

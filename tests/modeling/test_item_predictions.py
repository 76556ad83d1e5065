import io

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write
from tests.polygons import draw_items
from vrbehavior.modeling.item_predictions import VALIDITY
from vrbehavior.modeling.registry import as_agent


def predicted(items, agent="flat-aligner"):
    write("items.csv", items)
    return vb.modeling.predict_items("items.csv", agent=agent)


@pytest.mark.parametrize("as_choices", [False, True])
def test_each_item_gets_one_row_with_or_without_its_correct_answer(in_tmp, as_choices):
    items = draw_items(in_tmp, 1, as_choices)
    table = predicted(pd.DataFrame({"participant": [1, 2]}).merge(items, how="cross"))
    assert table["n_trials"].tolist() == [2] * 8
    assert "participant" not in table
    assert table["shape"].tolist() == ["p0"] * 8
    assert table["answer"].tolist() == [
        *["1" if as_choices else "same"] * 4,
        *["2" if as_choices else "different"] * 4,
    ]
    assert table["angle_deg"][:4].tolist() == pytest.approx([20, 70, 120, 170], abs=5)
    assert table["rt_s"][:4].is_monotonic_increasing
    assert table["p_error"].between(0.001, 0.4).all()
    without = predicted(items.drop(columns=["is_match", "correct_choice"], errors="ignore"))
    pd.testing.assert_frame_equal(without[["rt_s", "p_error"]], table[["rt_s", "p_error"]])


def test_an_item_that_is_unreadable_or_listed_wrongly_gets_a_reason_and_no_number(in_tmp):
    items = draw_items(in_tmp, 1)
    items.loc[0, "is_match"], items.loc[1, "movable"] = False, "torn.png"
    write("torn.png", "not a picture")
    with pytest.warns(vb.DataWarning, match="2 items got no prediction"):
        table = predicted(items)
    assert "answer is 'same', but the item is listed as 'different'" in table["reason"][0]
    assert "torn.png" in table["reason"][1]
    assert table[["rt_s", "p_error"]].isna().sum(axis=1).tolist() == [2, 2, 0, 0, 0, 0, 0, 0]


def test_the_validity_travels_with_the_shipped_agent_and_with_no_other(cli, in_tmp):
    def in_one_line(text):
        return " ".join(text.split())

    table, validity = predicted(items := draw_items(in_tmp, 1)), VALIDITY["flat-aligner"]
    assert validity in in_one_line(repr(table))
    command = ["model", "predict", "items.csv", "--agent", "flat-aligner", "-o"]
    assert validity in in_one_line(cli(*command, "predicted.csv").out)
    assert pd.read_csv("predicted.csv")["validity"].str.startswith(validity).all()
    piped = cli(*command, "-")
    assert validity in in_one_line(piped.err)
    assert pd.read_csv(io.StringIO(piped.out))["rt_s"].tolist() == table["rt_s"].tolist()
    assert "also an input" in cli(*command, "items.csv").err
    own = predicted(items, as_agent("flat-aligner"))
    assert own["validity"].str.startswith("No validity has been measured").all()


def test_a_plan_is_predicted_about_any_axis(cli, in_tmp):
    pytest.importorskip("torch")
    options = ["--participants", 1, "--blocks", 1, "--trials", 8, "--disparities", "40,140"]
    assert cli("design", "-o", "plan", *options, "--axes", "picture-plane", "--shapes", 2).code == 0
    assert cli("model", "predict", "plan", "-o", "items.csv").code == 0
    matches = pd.read_csv("items.csv").query("is_match").dropna(subset="rt_s")
    assert matches["angle_deg"].tolist() == pytest.approx(list(matches["disparity_deg"]), abs=10)
    times_s = matches.groupby("disparity_deg")["rt_s"].mean()
    assert times_s[40] < times_s[140]
    assert "only flat ones" in cli("model", "predict", "plan", "--agent", "flat-aligner").err

import html
import inspect
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import HOSTILE
from vrbehavior.comparison import Comparison
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.display.summary import summary_table

DESIGN = {"within": ["disparity_deg", "visit"], "between": "group"}
CALLS = {
    "anova": lambda data: vb.stats.anova(data, **DESIGN),
    "contrast": lambda data: vb.stats.contrast(data, "pairwise", between="group"),
    "binomial_model": lambda data: vb.stats.binomial_model(data, **DESIGN),
    "means": lambda data: vb.stats.means(data, ["rt_s", "correct"], by=["group", "visit"]),
    "power": lambda data: vb.stats.power(data, 5, group_sizes=[10, 20]),
    "reliability": vb.stats.reliability,
    "quality": vb.stats.quality,
    "wide": lambda data: vb.stats.wide(data, within="visit"),
}
REQUIRED = {
    "cluster_test": {"within": "is_match"},
    "contrast": {"weights": "pairwise"},
    "means": {"dv": "rt_s"},
    "power": {"difference": 5, "group_sizes": 10},
    "sensitivity": {"statistic": vb.stats.accuracy, "method": "published", "rate_hz": 100},
}
COMPARISON_TABLES = [
    name for name, _ in inspect.getmembers(Comparison, inspect.isfunction) if name[0] != "_"
]


@pytest.fixture(scope="module")
def study():
    return vb.synthetic.training_study(4, 4, 32)


@pytest.fixture(scope="module")
def anova(study):
    return CALLS["anova"](study)


@pytest.fixture(scope="module")
def comparison(example):
    return vb.compare(example, ["aligner", "oracle"], n_splits=1, repeats=1, strict=True)


def cells_of(result):
    """The rows of the HTML, each as a dictionary by header."""
    rows = re.findall("<tr>(.*)</tr>", result._repr_html_())
    head, *body = (
        [html.unescape(re.sub("<.*?>", "", cell)) for cell in re.split("</t[hd]>", row)[:-1]]
        for row in rows
    )
    return [dict(zip(head, row, strict=True)) for row in body]


def prose(result):
    return " ".join(str(result).split())


def assert_prints_its_summary(result):
    """A Result prints as pandas does after any error, which would hide a fault of ours."""
    assert isinstance(result, Result)
    summary = summary_table(pd.DataFrame(result), added=[])
    assert (repr(result), result._repr_html_()) == (summary.as_text(), summary.as_html())


@pytest.mark.parametrize("name", sorted(set(vb.stats.__all__) - {"apa", "Result"}))
@pytest.mark.parametrize("n_people", [6, 1], ids=["with results", "with only notes"])
def test_every_function_of_stats_prints_its_summary(example, name, n_people):
    data = example.assign(age=lambda trials: trials["participant"].str[-1].astype(int))
    data = data.filter(data["age"] <= n_people)
    assert_prints_its_summary(getattr(vb.stats, name)(data, **REQUIRED.get(name, {})))


@pytest.mark.parametrize("name", COMPARISON_TABLES)
def test_every_table_of_a_comparison_prints_its_summary(comparison, name):
    models = ("aligner", "oracle") if name == "difference" else ()
    assert_prints_its_summary(getattr(comparison, name)(*models))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_kind_fits_a_screen_and_says_where_the_rest_is(study, call):
    result = call(study)
    assert max(map(len, str(result).splitlines())) <= 100
    assert re.search(r"For \d+ more columns, see result.columns", prose(result))
    assert "The data are simulated." in prose(result)
    assert len(cells_of(result)) == len(result)


def test_a_row_shows_what_it_is_about_with_its_estimate_interval_and_test(anova):
    row, shown = anova.iloc[0], cells_of(anova)[0]
    assert (shown["effect"], shown["F"], shown["df2"]) == ("group", f"{row['F']:.2f}", "6")
    numbers = re.findall(
        r"[\d.]+", " ".join([shown["estimate"], shown["95% interval"], shown["p"]])
    )
    expected = row[["estimate", "ci_low", "ci_high", "p"]].tolist()
    assert list(map(float, numbers)) == pytest.approx(expected, abs=0.005)
    assert "Trials used: correct match trials. Each row rests on 8 participants." in prose(anova)


def test_an_adjusted_p_stands_beside_p(study):
    result = CALLS["contrast"](study)
    shown = cells_of(result)[0]
    assert float(shown["p"]) == round(result["p"][0], 3)
    assert shown["p_adjusted"] != shown["p"]


def test_labels_that_stand_after_the_estimate_are_shown(example):
    assert "n_actions" in cells_of(vb.stats.count_distribution(example))[0]
    tried = vb.stats.sensitivity(example, vb.stats.amplitudes, method="crossing", rate_hz=100)
    assert {"specification", "disparity_deg", "threshold_deg_s"} <= set(cells_of(tried)[0])


def test_each_note_is_written_whole_and_once(anova):
    long = "One note that is far too long for a cell. " * 4
    result = anova.assign(note=[long, "", "Another.", long, "", "", ""])
    assert [row["note"] for row in cells_of(result)][:4] == ["[1]", "", "[2]", "[1]"]
    assert prose(result).count(f"[1] {long}[2] Another.") == 1


def test_rows_that_use_different_trials_say_which(study):
    assert "correct match trials for rt_s; all trials for correct" in prose(CALLS["means"](study))


def test_real_and_simulated_rows_are_told_apart(anova):
    real = anova.assign(is_simulated=False, filter="correct match trials")
    assert "simulated" not in prose(real)
    assert "Some of the data are simulated" in prose(pd.concat([real, anova]))


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.query("p < 0.5"),
        lambda table: table.round(2),
        lambda table: table.head(2),
        lambda table: table.sort_values("p"),
        lambda table: pd.concat([table, table], keys=["a", "b"]),
        lambda table: table.merge(pd.DataFrame({"effect": ["group"], "mine": [1]})),
        lambda table: pickle.loads(pickle.dumps(table)),
    ],
)
def test_it_behaves_as_a_dataframe_and_stays_a_result(anova, change):
    changed, plain = change(anova), change(pd.DataFrame(anova))
    pd.testing.assert_frame_equal(changed, plain)
    assert (changed.to_csv(), changed.to_string()) == (plain.to_csv(), plain.to_string())
    assert "95% interval" in cells_of(changed)[0]


def test_a_users_choice_of_columns_prints_as_pandas_does(anova):
    for choose in (lambda t: t[["effect", "p", "filter"]], lambda t: t.loc[:, "F":]):
        assert repr(choose(anova)) == repr(choose(pd.DataFrame(anova)))


def test_a_column_that_a_user_adds_is_shown(anova):
    result = anova.assign(large=anova["estimate"] > 0.14).head(3)
    result["se"] = 0.5
    assert list(cells_of(pickle.loads(pickle.dumps(result)))[0])[-2:] == ["large", "se"]


def test_rounding_shows_and_makes_no_p_smaller_than_it_was(anova):
    assert cells_of(anova.assign(p=0.004).round(2))[0]["p"] == "0.00"
    assert cells_of(anova.round(4))[0]["estimate"] == f"{anova['estimate'][0]:.4f}"


def test_a_long_result_is_cut_as_pandas_cuts(anova):
    long = pd.concat([anova] * 10, ignore_index=True)
    assert [row[""] for row in cells_of(long)] == [*"01234", "...", "65", "66", "67", "68", "69"]
    with pd.option_context("display.max_rows", None):
        assert len(cells_of(long)) == 70


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.head(0),
        lambda table: table.isna(),
        lambda table: table.assign(filter=np.nan),
        lambda table: pd.concat([table, table], axis=1),
    ],
)
def test_what_cannot_be_summarised_prints_as_pandas_does(anova, change):
    changed = change(anova)
    assert isinstance(changed, Result)
    assert repr(changed) == repr(pd.DataFrame(changed))
    assert changed._repr_html_() == pd.DataFrame(changed)._repr_html_()


def test_users_text_stays_text(anova):
    result = anova.assign(effect=[f"{HOSTILE}\x1b[2J", *anova["effect"][1:]], note=HOSTILE)
    assert result._repr_html_().count(html.escape(HOSTILE)) == 2
    assert f"{HOSTILE}\\x1b[2J" in repr(result)


def test_stacked_results_show_their_estimates_and_what_tells_them_apart(example):
    anova, slope = vb.stats.anova(example), vb.stats.rotation_slope(example)
    mirror = vb.stats.rotation_slope(example, subset="mirror")
    rows = cells_of(pd.concat([anova, slope, mirror], ignore_index=True))
    assert float(rows[1]["estimate"]) == pytest.approx(slope["estimate"].item(), abs=0.01)
    assert [row["trial_subset"] for row in rows] == ["correct_match", "correct_match", "mirror"]
    with pytest.raises(vb.InputError, match="each result by itself"):
        vb.stats.apa(pd.concat([anova, slope]))

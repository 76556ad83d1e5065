"""One analysis over many exclusion rules, in Python, in its figure and in the report."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior import plot, stats

FEW = {"trim": ["none", "2.5 SD", "3 MAD", "0.5 to 4 s"], "min_accuracy": [0, 0.7]}


def change(data, dv="rt_s"):
    return stats.contrast(data, {"post": 1, "pre": -1}, dv, within="visit")


@pytest.fixture(scope="module")
def trials():
    """Everyone is 0.1 s quicker at post, but has one lapse of 15 s there. P0 often guesses."""
    rng, n = np.random.default_rng(0), np.arange(8 * 64)
    who, is_post, is_large = n // 64, n // 32 % 2, n % 2
    rt_s = 2 + who / 10 + is_large - 0.1 * is_post + rng.normal(0, 0.05, len(n))
    columns = {
        "participant": [f"P{own}" for own in who],
        "trial": n % 64 + 1,
        "visit": np.where(is_post, "post", "pre"),
        "group": np.where(who < 2, "a", "b"),
        "disparity_deg": 120 * is_large,
        "rt_s": np.where(n % 64 == 63, 15 + who / 10, rt_s),
    }
    return pd.DataFrame(columns).assign(is_match=True, correct=(who > 0) | (n // 2 % 3 > 0))


@pytest.fixture(scope="module")
def sweep(trials):
    return stats.sensitivity(vb.Study(trials), change, **FEW)


def test_each_row_is_the_analysis_that_its_labels_describe(trials, sweep):
    rows = sweep.set_index(["min_accuracy", "trim", "summary"])
    assert sweep["specification"].tolist() == list(range(1, 25))
    kept = vb.exclude.by_rt_spread(vb.exclude.by_accuracy(vb.Study(trials), 0.7), mad=3)
    by_hand = {
        (0, "none", "mean"): change(trials),
        (0, "0.5 to 4 s", "mean"): change(trials.query("rt_s <= 4")),
        (0.7, "3 MAD", "median"): change(kept, "median_rt_s"),
        (0.7, "3 MAD", "log"): change(kept.assign(own=np.log(kept["rt_s"])), "own"),
    }
    for key, table in by_hand.items():
        assert rows.loc[key, ["estimate", "p"]].tolist() == pytest.approx(
            table.loc[0, ["estimate", "p"]].tolist()
        )
    assert rows.loc[(0.7, "3 MAD", "log"), "n_excluded"] == len(kept.exclusions) > 64
    assert "accuracy is below 70%" in rows.loc[(0.7, "none", "mean"), "excluded"]
    assert "in log response time" in stats.apa(sweep)[2]


@pytest.mark.parametrize(
    ("statistic", "summaries"),
    [
        (stats.accuracy, ["mean"]),
        (lambda data: data["rt_s"].mean(), ["mean"]),
        (lambda data: change(data).loc[0, "p"], ["mean", "median", "log"]),
        (lambda data: change(data, "slope_ms_per_deg"), ["mean", "median", "log"]),
        (stats.rotation_slope, ["mean", "log"]),
    ],
)
def test_only_the_summaries_that_bear_on_a_statistic_are_listed(trials, statistic, summaries):
    table = stats.sensitivity(trials, statistic, trim="none", min_accuracy=0)
    assert table["summary"].tolist() == summaries


def test_a_rule_that_leaves_too_little_gives_a_row_with_the_reason(trials):
    def groups(data):
        return stats.anova(data, within="visit", between="group")

    table = stats.sensitivity(trials, groups, trim="20 to 30 s", min_accuracy=[0, 0.7])
    assert table["p"].isna().all()
    assert table["note"].str.contains("no trial is left").all()


def test_default_limits_that_do_not_suit_a_slow_task_are_not_tried(trials):
    table = stats.sensitivity(trials.assign(rt_s=trials["rt_s"] + 10), len, over="exclusions")
    assert "0.2 to 10 s" not in set(table["trim"])
    assert (table["trim"].nunique(), table["min_accuracy"].nunique()) == (8, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trim": 2.5}, "no rule of trimming"),
        ({"summary": "mode"}, "mean, median, log"),
        ({"trim": []}, "no combinations"),
        ({"trim": "none", "rate_hz": 100}, "no option 'rate_hz'"),
        ({"min_accuracy": 75}, "not a percentage"),
        ({}, "over='exclusions'"),
    ],
)
def test_options_that_make_no_sense_are_refused(trials, options, message):
    with pytest.raises(vb.InputError, match=message):
        stats.sensitivity(trials, len, **options)


def test_earlier_rules_are_pointed_out(trials):
    with pytest.warns(vb.DataWarning, match="stay excluded"):
        stats.sensitivity(vb.exclude.by_rt_spread(vb.Study(trials), sd=3), len, trim="none")


def test_the_curve_keeps_logarithms_off_the_axis_of_seconds(sweep):
    seconds, marks, logs, _ = plot.specification_curve(sweep, dv="rt_s").child_axes
    for ax, rows in ((seconds, "summary != 'log'"), (logs, "summary == 'log'")):
        assert list(ax.lines[0].get_ydata()) == sorted(sweep.query(rows)["estimate"])
    assert "trimming: 3 MAD" in [label.get_text() for label in marks.get_yticklabels()]


def test_the_report_says_where_a_planned_test_holds_and_where_it_turns(trials, tmp_path):
    trials.to_csv(tmp_path / "log.csv", index=False)
    study = 'version = 1\n[data]\nlogs = "log.csv"\n[exclusions]\nmax_rt_s = 10\n'
    (tmp_path / "none.toml").write_text(study)
    with pytest.raises(vb.InputError, match="this report has none"):
        vb.write_report(tmp_path / "none.toml", tmp_path / "report.html", robustness=True)
    study += '[[tests]]\nkind = "anova"\nwithin = "visit"\n'
    (tmp_path / "study.toml").write_text(study)
    vb.write_report(tmp_path / "study.toml", tmp_path / "report.html", robustness=True)
    page = html.unescape(re.sub("<[^>]+>", "", (tmp_path / "report.html").read_text("utf-8")))
    # The lapses stay without trimming and below 20 s, and then turn the means and the logarithms.
    assert "The response time fell from pre to post" in page
    found = re.search(
        r"in (\d+) of 108 analyses \(\d+%\), and is significant the other way in 16", page
    )
    assert 108 - 16 - 12 <= int(found[1]) <= 108 - 16
    assert "Steegen et al., 2016" in page

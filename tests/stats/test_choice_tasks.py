"""Made-up choice tasks through the statistics, checks, figures, report and sharing."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

import vrbehavior as vb
from vrbehavior import stats

pytestmark = pytest.mark.usefixtures("in_tmp")

PAIRS = [f"{a} {b}" for a, b in itertools.combinations("1234", 2)]


@pytest.fixture(scope="module")
def paper_test():
    """Of 24 items, each person ticks half of 2, leaves 2, and gets some of the others right."""
    rows = []
    for person, n_right in enumerate([3, 10, 12, 14, 16, 18]):
        places = np.random.default_rng(person).permutation(24)
        for item, place in enumerate(places):
            key, wrong = PAIRS[item % 6], PAIRS[(item + 1) % 6]
            ticks = (
                key if place < n_right else wrong if place < 20 else key[0] * (place < 22).item()
            )
            rows.append((f"P{person}", ["old", "young"][person % 2], item + 1, ticks, key))
    columns = ["participant", "group", "trial", "choice", "correct_choice"]
    return vb.analyze(vb.read(pd.DataFrame(rows, columns=columns)))


def two_sides(**more):
    sides = pd.DataFrame({"correct_choice": [1, 2] * 24, "disparity_deg": [0, 0, 90, 90] * 12})
    people = [
        sides.assign(participant=name, rt_s=np.random.default_rng(n).uniform(1, 3, 48))
        for n, name in enumerate("ABCD")
    ]
    trials = pd.concat(people, ignore_index=True)
    return trials.assign(choice=trials["correct_choice"], n_alternatives=2, **more)


def test_the_scores_of_a_paper_test(paper_test):
    table = stats.wide(paper_test).set_index("participant")
    assert table.loc["P2", ["accuracy", "item_score", "part_credit"]].tolist() == pytest.approx(
        [12 / 22, 12 / 24, 13 / 24]
    )
    assert "rt_s" not in table


def test_accuracy_is_held_against_one_in_six(paper_test):
    (row,) = stats.accuracy(paper_test).to_dict("records")
    each = np.array([3, 10, 12, 14, 16, 18]) / 22
    assert row["effect_size"] == pytest.approx((each.mean() - 1 / 6) / each.std(ddof=1))
    assert "no answer (12 in all)" in row["note"]
    unknown = paper_test.assign(n_alternatives=None)
    assert stats.accuracy(unknown)["effect_size"].isna().all()


def test_only_a_guesser_is_near_chance_even_after_exclusions(paper_test):
    for data in (paper_test, vb.exclude.by_accuracy(paper_test, 0.3)):
        table = stats.quality(data)
        assert table["is_near_chance"].tolist() == [True] + [False] * 5
        assert "below chance" not in "".join(table["findings"])


def test_groups_are_compared_without_a_disparity(paper_test):
    (row,) = stats.anova(paper_test, dv="item_score", between="group").to_dict("records")
    assert row["F"] == pytest.approx(f_oneway([3, 12, 16], [10, 14, 18]).statistic)


@pytest.mark.parametrize(
    ("dv", "options"),
    [
        ("d_prime", {}),
        ("criterion", {}),
        ("rt_s", {"subset": "mirror"}),
        ("rt_s", {"by": "is_match"}),
    ],
)
def test_what_needs_match_and_mirror_trials_is_refused(dv, options):
    result = stats.means(vb.read(two_sides()), dv, **options)
    assert result["estimate"].isna().all()
    assert result["note"].str.contains("people chose among alternatives").all()


def test_a_model_of_two_answers_is_refused_for_four():
    result = stats.means(two_sides().assign(n_alternatives=4), "drift", by_disparity=False)
    assert "model of two possible answers" in result["note"].item()


def test_a_lean_to_one_side_is_found():
    trials = two_sides()
    leans = (trials["participant"] == "B") & (trials.index % 8 < 4)
    table = stats.quality(trials.assign(choice=trials["choice"].mask(leans, 1)))
    assert table["is_one_sided"].tolist() == [False, True, False, False]
    assert "50% correct in 24 trials with the match on side 2" in table["findings"][1]


def test_results_say_which_trials_they_used():
    trials = two_sides(setup="sides")
    assert stats.response_times(trials)[
        ["filter", "note"]
    ].drop_duplicates().to_numpy().tolist() == [["correct trials", ""]]
    pairs = trials[["participant", "disparity_deg", "rt_s"]].assign(correct=True, setup="pairs")
    both = stats.response_times(vb.read([trials, pairs.assign(is_match=[True, False] * 96)]))
    assert both.groupby("setup")["n_trials"].sum().to_dict() == {"pairs": 96, "sides": 192}
    rule = vb.exclude.by_interquartile_rule(vb.read(trials)).settings["exclusion_rules"][0]
    assert "on correct trials at 0°" in rule


def test_the_figure_marks_one_in_six(paper_test):
    ax = vb.plot.accuracy(paper_test)
    assert [line.get_ydata()[0] for line in ax.lines if line.get_linestyle() == ":"] == [1 / 6]


def test_a_simulated_guesser_is_at_chance(paper_test, tmp_path):
    class Guesser:
        def act(self, stimuli, rng):
            responses = pd.DataFrame({"choice": rng.choice(PAIRS, len(stimuli))})
            return responses, pd.DataFrame(columns=["stimulus", "amplitude_deg"])

    (tmp_path / "item.png").touch()
    trials = paper_test.trials.assign(image="item.png")
    simulated = vb.modeling.simulate(Guesser(), trials, 20, images=tmp_path)
    (row,) = stats.accuracy(simulated).to_dict("records")
    assert (row["chance"], row["estimate"]) == (1 / 6, pytest.approx(1 / 6, abs=0.02))
    assert simulated["item_score"].mean() == pytest.approx(row["estimate"])
    assert stats.quality(simulated)["is_near_chance"].sum() >= 5


def test_the_report_of_a_paper_test(paper_test, tmp_path):
    vb.write_report(paper_test, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "chose 2 of 4 alternatives, so the chance of a right guess was 1/6" in page
    assert "match trial" not in page
    assert "by disparity" not in page


@pytest.mark.filterwarnings("ignore::vrbehavior.DataWarning")
def test_choices_are_shared_as_they_are_but_a_users_column_of_that_name_is_not(paper_test):
    shared, again = vb.share(paper_test, "public"), vb.read("public")
    assert sorted(again["choice"].dropna()) == sorted(paper_test["choice"].dropna())
    assert set(shared["n_alternatives"]) == set(again["n_alternatives"]) == {4}
    pairs = two_sides().drop(columns=["n_alternatives", "correct_choice"]).assign(is_match=True)
    assert "choice" not in vb.share(vb.read(pairs), "pairs")

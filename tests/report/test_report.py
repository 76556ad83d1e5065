import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import LAYOUTS, analyzed, write
from vrbehavior.data import unknown
from vrbehavior.report import factors, methods, planned, quality, result_tables, viewer
from vrbehavior.stats._estimators import random_effects
from vrbehavior.study_file import PlannedTest

SECTIONS = [
    "Data quality",
    "Accuracy and response times",
    "Tests",
    "Actions and phases",
    "The movement over time",
    "Agreement",
    "Single trials",
    "Methods",
]


def report_of(behavior, folder):
    vb.write_report(behavior, folder / "report.html")
    return (folder / "report.html").read_text("utf-8")


def test_thin_data_still_give_every_section(thin, tmp_path):
    page = report_of(thin, tmp_path)
    absent = "" if thin["n_actions"].sum() else "The movement over time"
    assert re.findall("<h2>(.*)</h2>", page) == [title for title in SECTIONS if title != absent]
    assert 'class="absent"' in page
    assert not re.search(
        r"\b(nan|inf|None)\b",
        re.sub(r'src="[^"]*"|<script.*</script>|None of', "", page, flags=re.S),
    )


def test_a_model_that_does_not_converge_is_explained(example, tmp_path, monkeypatch):
    monkeypatch.setattr(random_effects, "_SAME_DEVIANCE", -1)
    page = report_of(example, tmp_path)
    assert "did not converge" in page
    assert "Weighting: participant slopes" in page


def test_a_click_through_run_is_pointed_out(data, cli, in_tmp):
    assert cli("report", data / "psychopy-builder", "--layout", LAYOUTS / "psychopy.toml").code == 0
    page = html.unescape((in_tmp / "report.html").read_text("utf-8"))
    assert "implausibly fast answers, for participant '002' (" in page


def test_the_viewers_size_is_bounded(example, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_TRIALS", 50)
    monkeypatch.setattr(viewer, "MAX_POINTS", 400)
    shown = json.loads(json.dumps(viewer.trials_for_viewer(example), allow_nan=False))
    assert (len(shown["trials"]), shown["n_traced"]) == (50, 240)
    assert sum(len(trial["points"][0]) for trial in shown["trials"]) <= 400 + 2 * 50


def two_visits(**columns):
    """Three people whose slopes are about 20 ms/° before, and 10 after."""
    who, after, step = np.indices((3, 2, 8)).reshape(3, -1)
    trials = {"participant": who, "trial": 8 * after + step, "disparity_deg": 60.0 * (step % 4)}
    rt_s = 1 + (20 - 10 * after + who - 1) / 1000 * trials["disparity_deg"]
    phase = np.where(after, "post", "pre")
    return pd.DataFrame({**trials, "rt_s": rt_s, **dict.fromkeys(columns, phase)})


def rows_under(title, page):
    table = re.search(f"<h3>{re.escape(title)}</h3>(.*?)</table>", html.unescape(page), re.S)[1]
    return [
        re.findall("<td[^>]*>([^<[]*?)(?: \\[.*?)?</td>", row) for row in table.split("<tr>")[2:]
    ]


def test_visits_get_a_section_and_pooling_over_them_is_said(tmp_path):
    page = report_of(vb.analyze(vb.Study(two_visits(visit=True))), tmp_path)
    assert "<h2>By visit</h2>" in page
    slopes = rows_under("Mean of participants' slopes", page)
    assert [row[:2] for row in slopes] == [["pre", "20.00"], ["post", "10.00"]]
    assert "results pool over visit. To split them, add <kbd>--by</kbd> visit" in page


def test_by_splits_every_result(cli, in_tmp):
    done = cli("report", write("log.csv", two_visits(phase=True)), "--by", "phase")
    page = (in_tmp / "report.html").read_text("utf-8")
    assert (done.code, "pool over" in page) == (0, False)
    assert [row[:3] for row in rows_under("Response times", page)][3::4] == [
        ["pre", "180°", "4.60"],
        ["post", "180°", "2.80"],
    ]
    assert "no column 'faze'" in cli("report", "log.csv", "--by", "faze").err


def test_methods_name_only_what_was_run_and_list_what_they_cite(example):
    def methods_for(*results):
        used = {key for result in results for key in methods.methods_of(result)}
        text, references = methods.paragraph(example, used)
        return text, [start.partition(",")[0] for start, *_ in references]

    alone = example.filter(participant="simulated-01")
    text, cited = methods_for(vb.stats.rotation_slope(alone), vb.stats.anova(alone))
    assert not re.search("mixed model|ANOVA|Greenhouse|statsmodels|correlation", text)
    assert cited == ["Khazoum"]
    assert "mixed model" in methods_for(vb.stats.rotation_slope(example))[0]
    assert methods_for(vb.stats.count_model(example))[1] == ["Bell", "Khazoum"]
    named = vb.synthetic.training_study(4, 4).assign(angle=lambda t: t["disparity_deg"].map(str))
    text, cited = methods_for(vb.stats.count_model(named, within="angle"))
    assert "(Pustejovsky & Tipton, 2018)" in text
    assert cited == ["Bell", "Khazoum", "Pustejovsky"]


def test_quality_is_flagged_before_exclusions():
    trials = two_visits().assign(
        rt_s=lambda t: t["rt_s"].mask((t.index > 31) & (t.index % 2 == 1), 0.1)
    )
    kept = vb.exclude.by_rt_limits(vb.analyze(vb.Study(trials)), min_s=0.3)
    alerts = quality.section(kept).alerts
    assert any("implausibly fast answers, for participant '2' (" in alert for alert in alerts)


@pytest.mark.parametrize(
    ("keys", "header", "method"),
    [
        ({"kind": "contrast", "weights": "pairwise"}, "BF₁₀", "Rouder et al., 2009"),
        ({"kind": "mixed_model", "items": "shape"}, "b [95% CI]", "Baayen et al., 2008"),
        ({"kind": "count_model", "method": "glmm", "random": []}, "Dispersion", "Poisson mixed"),
        (
            {"kind": "correlation", "dv": "exgauss_tau_s", "subset": "all"},
            "Covariate",
            "Ex-Gaussian",
        ),
        ({"kind": "means", "dv": "d_prime"}, "SD", "Hautus, 1995"),
        ({"kind": "means", "dv": "inverse_efficiency_s"}, "SD", "Townsend & Ashby, 1983"),
        ({"kind": "correlation", "dv": "drift"}, "Covariate", "Wagenmakers et al., 2007"),
        ({"kind": "learning"}, "Change per trial [95% CI]", "Learning was tested"),
        ({"kind": "power", "difference": 5, "group_sizes": 10}, "Power", "4,000 studies"),
    ],
)
def test_a_planned_test_brings_its_columns_and_its_methods(example, keys, header, method):
    data = example.assign(age=lambda trials: trials["participant"].str[-1].astype(int) + 20)
    section = planned.sections(data, (PlannedTest(**keys),), Path("study.toml"))[0]
    assert header in section.tables[0].headers
    assert "_" not in "".join(map("".join, section.tables[0].rows))
    text = methods.paragraph(data, section.methods)[0]
    assert method in text
    assert not re.search("CR2|ANOVA|Welch", text)


def test_a_planned_test_of_mirror_trials_targets_has_the_caveat(example):
    tests = [PlannedTest(kind="means", dv="aligned", subset=subset) for subset in ("all", "match")]
    tables = planned.sections(example, tests, Path("study.toml"))[0].tables
    assert ["mirror object" in " ".join(table.notes) for table in tables] == [True, False]


def test_methods_claim_no_correction_that_the_page_does_not_show(tmp_path):
    log = vb.synthetic.quest_log(4, 32).log
    page = report_of(analyzed(pd.concat([log, log.assign(vr_setup="B")])), tmp_path)
    assert ("Holm" in page, "Equivalence was judged" in page) == (False, True)


def test_a_study_without_times_is_reported_by_its_accuracy(tmp_path):
    trials = vb.synthetic.training_study(3, 3, 32).trials
    kept = ["participant", "session", "trial", "disparity_deg", "is_match", "correct", "visit"]
    page = report_of(vb.analyze(vb.Study(trials[kept])), tmp_path)
    own = trials.query("disparity_deg == 180").groupby("participant")["correct"].mean()
    assert rows_under("Accuracy by disparity", page)[-1][:2] == ["180°", f"{own.mean():.1%}"]
    assert "ANOVA of accuracy" in page
    assert not re.search("rt_s|value of response time|cohorts", page)


def test_a_note_names_a_whole_setup_in_one_word(example):
    table = vb.stats.means(example.assign(half=lambda t: t.index % 2), "rt_s", by="half")
    table["note"] = np.where((table["half"] == 1) | (table.index == 0), "No time. Pass by=0.", "")
    assert result_tables.notes_of(table) == ["half 0, 0°; half 1: No time."]


def test_every_excluded_trial_is_listed_in_a_line_for_its_session(example):
    kept = example.filter(lambda t: t["participant"] != "simulated-02", reason="felt sick")
    ((*_, reason, listed),) = quality.section(kept).tables[-1].rows
    assert (reason, listed.split(", ")) == ("felt sick", kept.exclusions["trial"].tolist())


def test_planned_tables_have_units_effect_sizes_and_random_effects(example):
    tests = [
        PlannedTest(kind="contrast", dv="correct", weights={"180": 1, "0": -1}),
        PlannedTest(kind="anova"),
        PlannedTest(kind="mixed_model", items="shape"),
    ]
    contrast, anova, mixed = planned.sections(example, tests, Path("study.toml"))[0].tables
    cells, result = dict(zip(contrast.headers, *contrast.rows, strict=True)), tests[0].run(example)
    assert cells["Estimate [95% CI]"].startswith(f"{100 * result['estimate'].item():.2f} [")
    assert (cells["Unit"], cells["dz"]) == ("%", f"{result['effect_size'].item():.2f}")
    assert re.fullmatch(r"\.\d\d \[\.\d\d, \.\d\d]", anova.rows[0][1])
    assert "slopes of disparity for participants, and intercepts for shape" in mixed.basis


def test_only_splits_that_fit_in_a_report_are_offered():
    trials = two_visits(visit=True).assign(setup="default", session="1", is_match=True)
    trials = pd.concat(
        [trials.assign(participant=trials["participant"] + 3 * n) for n in range(10)]
    )
    trials = vb.Study(trials.assign(day=trials["participant"].astype(str) + trials["visit"])).trials
    note = factors.pooling_note(trials, [], [])
    assert ("over visit and day." in note, "--by visit to" in note) == (True, True)


def test_sessions_that_few_people_share_are_not_offered_as_a_split():
    trials = two_visits().assign(session=lambda t: t["participant"] + (t["trial"] > 7))
    note = factors.pooling_note(vb.Study(trials).trials, [], [])
    assert note.endswith("results pool over session.")


def test_a_running_study_can_be_reported_without_its_tests(cli, in_tmp):
    write("log.csv", two_visits().head(5))
    study = write("study.toml", 'version = 1\ndata.logs = "log.csv"\n[[tests]]\nkind = "anova"')
    assert "--without-tests" in cli("report", study).err
    assert cli("report", study, "--without-tests").code == 0
    assert "The planned tests were left out" in (in_tmp / "report.html").read_text("utf-8")


def test_unknown_actions_are_counted_and_explained(example):
    is_lost = example.trials.index < 3
    trials = vb.read(vb.datasets.example_log()).trials.assign(
        why_unknown=pd.Series(unknown.FROZEN, example.trials.index)[is_lost]
    )
    trials["has_trace"] &= ~is_lost
    behavior = vb.analyze(vb.Study(trials, example.filter(~is_lost).samples))
    section, (absent,) = quality.section(behavior), viewer.trials_for_viewer(behavior)["absent"]
    assert "In 3 trials the actions are unknown, because the tracker froze." in section.doubts
    assert section.tables[1].rows[0][1:] == ["3", "simulated-01"]
    assert absent["reason"].endswith("unknown, because the tracker froze.")

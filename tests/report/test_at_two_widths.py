"""One simulated study's report, as a reader meets it on a desktop and on a phone."""

import base64
import hashlib
import re
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import analyzed, write
from vrbehavior.report import models
from vrbehavior.study_file import StudyFile

STUDY = """version = 1
title = "Does turning the object help?"
data.logs = "saved"
exclusions = { participants = { simulated-07 = "felt sick" }, max_rt_s = 20 }
[[tests]]
kind = "contrast"
name = "Main hypothesis"
dv = "slope_ms_per_deg"
weights = { No-Action = 1, Action = -1 }
within = "setup"
between = "group"
[[tests]]
kind = "anova"
within = ["setup", "disparity_deg"]
between = "group"
[[tests]]
kind = "anova"
dv = "n_actions"
between = "group"
[[tests]]
kind = "contrast"
weights = "pairwise"
[[tests]]
kind = "correlation"
covariates = "age"
"""
TRACES = ["thumbstick_angle", "thumbstick_time_sec"]
SLOW_TRIAL, DAMAGED_TRIAL = 11, 20  # rows of the first participant


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two setups, of which one has no movement, with every kind of exclusion, saved and read."""
    folder, log = tmp_path_factory.mktemp("lab"), vb.synthetic.quest_log(7, 32).log
    still = vb.synthetic.quest_log(7, 32, seed=1).log.drop(columns=TRACES)
    still["vr_setup"] = "No-Action"
    log.loc[SLOW_TRIAL, "response_time_sec"] = 30
    log.loc[DAMAGED_TRIAL, "thumbstick_angle"] = "[1, oops]"
    log.loc[log["subject_ID"] == "simulated-03", TRACES] = "[]"  # never turns the object
    for own in (log, still):
        number = own["subject_ID"].str[-2:].astype(int)
        own["group"], own["age"] = np.where(number % 2, "control", "training"), 20 + number
    with (
        warnings.catch_warnings(action="ignore", category=vb.DataWarning),
        pytest.MonkeyPatch.context() as patch,
    ):
        logs = [write(folder / "a.csv", log), write(folder / "b.csv", still)]
        vb.read(logs, skip_invalid=True).save(folder / "saved")
        patch.setattr(models, "compare", partial(vb.compare, n_splits=1, repeats=1))
        study = write(folder / "study.toml", STUDY)
        vb.write_report(study, folder / "report.html", models="quadrant", strict=True)
    return folder


@pytest.fixture(scope="module")
def behavior(folder):
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        return StudyFile.beside(folder / "study.toml").run()


@pytest.fixture(scope="module", params=[1280, 390])
def tab(browser, request):
    tab = browser.new_page(offline=True, viewport={"width": request.param, "height": 800})
    tab.set_default_timeout(60_000)
    yield tab
    tab.close()


@pytest.fixture
def report(tab, folder):
    tab.goto((folder / "report.html").as_uri())
    return tab


def fold(report, title):
    """Open a table as a reader would, and return it."""
    part = report.locator("details", has=report.locator(f"summary h3:text-is({title!r})")).last
    if not part.evaluate("part => part.open"):
        part.locator("summary").first.click()
    return part


def cells(part):
    rows = part.locator("tr").evaluate_all(
        "all => all.map(r => [...r.cells].map(c => c.innerText))"
    )
    return pd.DataFrame(rows[1:], columns=rows[0])


def open_row(report, participant, setup):
    fold(report, "Participants").locator(f"a[data-setup='{setup}']", has_text=participant).click()


def shown_trial(report):
    return report.inner_text("#trial-title").rpartition(" ")[2]


def test_the_first_screen_has_everything_and_the_contents_stay_in_view(report):
    header = report.inner_text("header")
    assert "6 simulated participants" in header
    assert "control (n = 3), training (n = 3)" in header
    assert "damaged or incomplete log: 1 trial" in header
    assert report.locator("header .answer").count() == 5
    assert report.locator("header img").is_visible()
    if report.viewport_size["width"] == 1280:
        assert (
            report.evaluate("document.querySelector('header').getBoundingClientRect().bottom") < 800
        )
    report.evaluate("scrollTo(0, document.body.scrollHeight)")
    assert 0 <= report.locator("nav summary").bounding_box()["y"] < 50


def test_the_keyboard_opens_a_test_and_the_contents(report):
    report.get_by_role("link", name="Main hypothesis").focus()
    report.keyboard.press("Enter")
    assert report.locator("#results-1-1 table").is_visible()
    assert not report.locator("#results-1-2 table").is_visible()
    report.locator("#results-1-2 summary").press("Enter")
    assert report.locator("#results-1-2 table").is_visible()
    if report.viewport_size["width"] == 390:
        report.locator("nav summary").press("Enter")
    report.locator("nav a", has_text="Single trials").press("Enter")
    assert 0 <= report.locator("#trials h2").bounding_box()["y"] < 200


def test_no_figure_is_cut_off(report):
    report.evaluate("document.querySelectorAll('main details').forEach(part => part.open = true)")
    width = report.viewport_size["width"]
    assert report.evaluate("document.documentElement.scrollWidth") <= width
    images = report.locator("section:has(h2:text('People and models')) img").evaluate_all(
        "all => all.map(image => [image.src, image.getBoundingClientRect().toJSON()])"
    )
    assert len(images) == 8
    assert all(
        box["left"] >= 0 and box["right"] <= width and box["width"] > 350 for _, box in images
    )
    drawings = [base64.b64decode(source.partition(",")[2]).decode() for source, _ in images]
    report.set_content("".join(drawing[drawing.index("<svg") :] for drawing in drawings))
    assert not report.evaluate(
        """[...document.querySelectorAll("text")].filter((text) => {
            const [a, b] = [text, text.closest("svg")].map((n) => n.getBoundingClientRect());
            return Math.max(b.left - a.left, a.right - b.right, a.bottom - b.bottom) > 2;
        }).map((text) => text.textContent)"""
    )
    report.goto("about:blank")


def test_next_and_previous_go_on_from_an_excluded_trial(report, behavior):
    order = vb.synthetic.quest_log(7, 32).log["trial_ID"].astype(str)
    report.uncheck("#moved")
    for button, step in (("#next", 1), ("#previous", -1)):
        report.select_option("#participant", "simulated-01")
        report.select_option("#trial", index=SLOW_TRIAL)
        assert "excluded: the response time is above 20 s" in report.inner_text("#trial-facts")
        report.click(button)
        assert shown_trial(report) == order[SLOW_TRIAL + step]


def test_an_excluded_participants_link_says_why_nothing_is_drawn(report):
    open_row(report, "simulated-07", "Action")
    assert report.inner_text("#trial-title").startswith("Participant simulated-07, setup Action")
    assert re.search("felt sick.* all 32 of this participant's", report.inner_text("#trial-facts"))


def test_a_row_opens_its_own_setup(report):
    open_row(report, "simulated-02", "No-Action")
    assert "simulated-02, setup No-Action" in report.inner_text("#trial-title")
    assert "No movement was recorded" in report.inner_text("#trial-facts")
    open_row(report, "simulated-04", "Action")
    assert "simulated-04, setup Action" in report.inner_text("#trial-title")
    assert report.is_visible("#chart")


def test_only_with_movement_stays_as_it_was_set(report, behavior):
    own = behavior.filter(participant="simulated-02", setup="Action")["n_actions"]
    still = int(np.flatnonzero(own == 0)[0])
    report.select_option("#participant", "simulated-02")
    report.select_option("#trial", index=still)
    assert "No action" in report.inner_text("#trial-facts")
    assert report.is_checked("#moved")
    report.click("#next")
    assert report.locator("#chart .action").count() == own[still:][own > 0].iloc[0]
    open_row(report, "simulated-03", "Action")
    assert (report.is_checked("#moved"), report.is_visible("#chart")) == (True, True)


def test_every_phase_is_named_however_short(report, behavior):
    trials = behavior.filter(participant="simulated-02", setup="Action").trials
    shortest = int((trials["action_s"] / trials["rt_s"]).idxmin())
    report.select_option("#participant", "simulated-02")
    report.select_option("#trial", index=shortest)
    legend = report.locator("#phases span").all_inner_texts()
    assert [entry.split()[0] for entry in legend] == ["Planning", "Action", "Decision"]
    assert float(legend[1].split()[1]) == pytest.approx(trials["action_s"][shortest], abs=0.006)


def test_the_models_table_gives_people_the_means_of_the_other_tables(report, behavior):
    people = cells(fold(report, "Means by disparity")).query("Model == 'people'")
    action = behavior.filter(setup="Action")
    for header, dv in (("Response time (s)", "rt_s"), ("Actions", "n_actions")):
        means = vb.stats.means(action, dv)["estimate"]
        assert people[header].tolist() == [f"{mean:.2f}" for mean in means]
    pooled = vb.stats.means(action, "rt_s", weighting="trials")["estimate"]
    assert people["Response time (s)"].tolist() != [f"{mean:.2f}" for mean in pooled]


def test_a_note_on_strategies_names_whom_and_what_it_is_about(report):
    table = fold(report, "Each participant's strategy")
    notes = table.locator("p.note", has_text="simulated-").all_inner_texts()
    assert len(notes) == 3  # this participant does have a proportion of trials with an action
    assert all(re.match("participant simulated-03: The .*first action", note) for note in notes)


def test_the_excluded_column_counts_every_exclusion(report):
    table = cells(fold(report, "Participants")).set_index(["Participant", "Setup"])
    counts = table[["Trials analysed", "Excluded"]].astype(int)
    assert counts.loc["simulated-01", "Action"].tolist() == [30, 2]
    assert counts.loc["simulated-07", "Action"].tolist() == [0, 32]
    assert set(counts.sum(axis=1)) == {32}
    assert table.loc[("simulated-02", "Action"), ["Group", "Age"]].tolist() == ["training", "22"]


def test_the_hashes_cover_a_saved_studys_data_files(report, folder):
    report.click("#sources summary")
    listed = report.inner_text("#sources")
    for name in ("trials.csv", "samples.csv", "vrbehavior.json"):
        digest = hashlib.sha256((folder / "saved" / name).read_bytes()).hexdigest()
        assert f"{name}\n{digest}" in listed
    assert str(folder) not in report.content()


def test_notes_stand_once_and_advice_suits_a_study_file(report):
    notes = report.locator("section:not(#results-1) p.note, #notes li").all_text_contents()
    own = [note for note in notes if not note.startswith("See the note")]
    assert len(own) == len(set(own)) > report.locator("#notes li").count() > 0
    assert "threshold_deg_s under [detector]" in report.inner_text("#trials")
    assert "vrbehavior report study.toml --by group" in report.inner_text("#notes")
    assert set(re.findall(r"--[a-z-]+", report.inner_text("main"))) <= {"--by"}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The report of a table of times, whose effects are small beside the times themselves."""
    trials = vb.synthetic.response_times(8, 64).trials.drop(columns="has_trace")
    trials["rt_s"] = 20 + trials["rt_s"] + 0.5 * ~trials["is_match"]
    path = tmp_path_factory.mktemp("plain") / "report.html"
    vb.write_report(analyzed(trials), path)
    return path


def test_a_plain_table_opens_with_its_results_on_axes_that_show_them(tab, plain):
    tab.goto(plain.as_uri())
    answers = tab.inner_text("#answers")
    assert "The response time rose with disparity" in answers
    assert "higher on mirror trials than on match trials" in answers
    assert tab.locator("#viewer, a.participant").count() == 0
    drawing = base64.b64decode(tab.get_attribute("header img", "src").partition(",")[2]).decode()
    ticks = re.findall(r'id="ytick_\d+">.*?>([\d.]+)</text>', drawing, re.S)
    assert min(map(float, ticks)) >= 20
    assert {"match", "mirror"} < set(re.findall(">([^<>]+)</text>", drawing))
    if tab.viewport_size["width"] == 1280:
        assert tab.evaluate("document.querySelector('header').getBoundingClientRect().bottom") < 800

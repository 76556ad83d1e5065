import re
import subprocess

import numpy as np
import pytest

import vrbehavior as vb
from tests.helpers import HOSTILE, analyzed, read_quietly, write
from tests.report.test_report import SECTIONS
from vrbehavior.report import viewer

BREAKOUT = "</script><script>alert(1)</script>"
GUESSERS = [f"simulated-{n:02}" for n in range(1, 29)]
STUDY = """version = 1
data = { logs = "log.csv", skip_invalid = true }
exclusions = { max_rt_s = 6 }
[[tests]]
kind = "mixed_model"
name = "Model"
between = "group"
within = ["visit", "disparity_deg"]
correction = "holm"
[[tests]]
kind = "count_model"
name = "The widest table"
dv = "correct"
slopes = []
by = ["group", "visit"]
subset = "all"
correction = "holm"
"""


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The report of a study with long names, a damaged cell, and more traces than a page holds."""
    folder, log = tmp_path_factory.mktemp("awkward"), vb.synthetic.quest_log(28, 32).log
    number = log["subject_ID"].str[-2:].astype(int)
    log["group"] = np.where(number % 2, "control", "the_group_that_trained_for_six_long_weeks")
    log["visit"] = np.where(log.index % 32 < 16, "pre", "post")
    log.loc[log["thumbstick_angle"] == "[]", "response_time_sec"] = 0.2
    log.loc[5, "thumbstick_angle"] = "[1, oops]"
    write(folder / "log.csv", log)
    with pytest.MonkeyPatch.context() as patch, pytest.warns(vb.DataWarning):  # noqa: PT031
        patch.setattr(viewer, "MAX_TRIALS", 400)
        vb.write_report(write(folder / "study.toml", STUDY), folder / "report.html")
    return folder / "report.html"


@pytest.fixture
def report(page, awkward):
    page.goto(awkward.as_uri())
    return page


def squeezed(text):
    return re.sub(r"\s", "", text)


@pytest.mark.parametrize(("paper", "width_pt"), [("A4", 595), ("Letter", 612)])
def test_printing_loses_nothing(report, paper, width_pt, tmp_path):
    n_open = report.locator("details[open]").count()
    report.pdf(path=tmp_path / "report.pdf", format=paper)
    printed = subprocess.run(
        ["pdftotext", "-raw", tmp_path / "report.pdf", "-"], capture_output=True, check=True
    )
    printed = squeezed(printed.stdout.decode())
    parts = "th, h2, h3, figcaption, td:last-child, header p, main p:not([hidden]), li, #chart text"
    wanted = report.locator(parts).all_text_contents()
    assert "Every excluded trial" in report.locator("summary h3").all_text_contents()
    assert [text for text in wanted if squeezed(text) not in printed] == []
    assert report.locator("details[open]").count() == n_open
    # Chromium would shrink a page that is too wide, and other browsers would cut it off.
    report.emulate_media(media="print")
    report.set_viewport_size({"width": int((width_pt / 72 - 30 / 25.4) * 96), "height": 900})
    assert report.evaluate(
        """[...document.querySelectorAll("table, img, #chart *")].every(
            (part) => part.getBoundingClientRect().right <= innerWidth + 1)"""
    )
    assert report.locator(".dense th", has_text="Dispersion").count() == 1
    assert report.locator("details table").first.is_visible()


def test_methods_quote_no_parser_and_can_be_copied_with_their_references(report):
    methods = report.inner_text("#methods-text")
    assert "1 trial: the log was damaged or incomplete" in methods
    assert not re.search("oops|thumbstick|log.csv|row ", methods)
    assert "thumbstick_angle" in report.text_content("#quality")
    report.click("#methods button.copy")
    assert report.inner_text("#methods button.copy") == "Copied"
    copied = report.evaluate("getSelection().toString()")
    assert methods in copied
    assert "arXiv:2512.13517" in copied


def test_a_long_list_of_names_can_be_read_to_its_end(report):
    assert not re.search(r"and \d+ more", report.text_content("main"))
    alert = report.locator("details.alert", has_text="Implausibly fast").first
    assert GUESSERS[-1] not in alert.inner_text()
    alert.locator("summary").click()
    assert re.findall(r"'(simulated-\d+)'", alert.locator("p").inner_text()) == GUESSERS


def test_every_trial_of_a_participant_is_two_choices_away_or_explained(report):
    report.click("summary >> text=Participants")
    report.click("a.participant >> text=simulated-27")
    assert report.inner_text("#trial-title").startswith("Participant simulated-27,")
    trials = report.locator("#trial option").all_inner_texts()
    assert len(trials) == 32
    absent = [trial for trial in trials if "not in this page" in trial]
    assert f"Not in this page: {len(absent)} of" in report.inner_text("#trial-count")
    report.select_option("#trial", label=absent[0])
    assert 'vb.plot.trial(behavior, participant="simulated-27"' in report.inner_text("#trial-facts")
    assert not report.is_visible("#chart")
    present = [trial for trial in trials if "(" not in trial][-1]
    report.select_option("#trial", label=present)
    assert report.inner_text("#trial-title").endswith(present)
    assert report.is_visible("#chart")
    report.select_option("#participant", "simulated-01")
    report.select_option("#trial", index=5)
    assert "excluded: the log was damaged" in report.inner_text("#trial-facts")


def test_the_arrow_keys_page_the_viewer_only_when_it_has_the_focus(report):
    report.keyboard.press("ArrowRight")
    report.locator(".scroll:visible").first.focus()
    report.keyboard.press("ArrowRight")
    assert report.input_value("#number") == "1"
    report.click("#chart")
    report.keyboard.press("ArrowRight")
    assert report.input_value("#number") == "2"


def test_a_phone_shows_captions_as_legible_text(report):
    report.set_viewport_size({"width": 360, "height": 740})
    report.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
    assert report.evaluate("document.documentElement.scrollWidth") <= 360
    captions = report.locator("figure:has(img) figcaption")
    assert captions.count() == report.locator("img").count() > 10
    assert all(text.startswith("Simulated data") for text in captions.all_inner_texts())
    sizes = captions.evaluate_all("all => all.map((c) => parseFloat(getComputedStyle(c).fontSize))")
    assert min(sizes) >= 14


def test_no_column_mixes_precisions(report):
    tables = report.locator("table").evaluate_all(
        """all => all.map((table) => [...table.tBodies[0].rows].map((row) =>
            [...row.cells].map((cell) => cell.matches(".text") ? "" : cell.textContent)))"""
    )
    assert len(tables) > 15
    for column in (column for rows in tables for column in zip(*rows, strict=True)):
        decimals = re.findall(r"(?:[\d,]*\.(\d+)|\d[\d,]*)", " ".join(column))
        assert len(set(map(len, decimals))) <= 1, column


def test_a_study_of_hands_shows_speed_kinematics_and_true_methods(page, tmp_path):
    log = vb.synthetic.grabbing_log(3, 32, loss_share=0.3).log
    behavior = vb.analyze(read_quietly(log), method="hand")
    vb.write_report(behavior, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    kinematics = page.locator("section", has=page.locator("h2", has_text="Kinematics"))
    assert kinematics.locator("img").count() == 4
    captions = kinematics.locator("figcaption").all_text_contents()
    assert ["mirror object" in caption for caption in captions] == [False, True, False, False]
    sparc = vb.stats.means(behavior, "sparc")["estimate"].iloc[-1]
    assert f"{sparc:.2f} [" in kinematics.locator("table").nth(1).locator("tr").last.text_content()
    methods, n_lost = page.inner_text("#methods-text"), behavior.trials["n_lost_frames"].sum()
    for fact in ("on the sphere", "at 5 Hz", "40°/s", "any axis", f"({n_lost} frames", "SPARC"):
        assert fact in methods
    assert not re.search("linear interpolation|Khazoum|unknown", methods)
    trial = behavior.trials.query("axis == 'oblique' and n_actions == 1 and ~is_match").iloc[0]
    page.select_option("#participant", trial["participant"])
    page.select_option("#trial", label=trial["trial"])
    for width in (1280, 390):  # a hand trembles in every trial, and turns the object in some
        page.set_viewport_size({"width": width, "height": 800})
        totals = []
        for is_ticked in (False, True):
            page.set_checked("#moved", is_ticked)
            totals.append(int(page.inner_text("#total")))
        n_actions = behavior.filter(participant=trial["participant"])["n_actions"]
        assert totals == [n_actions.count(), (n_actions > 0).sum()]
        assert totals[0] > totals[1]
    assert "Speed (°/s)" in page.text_content("#chart")
    assert "how the mirror object was made" in page.inner_text("#trial-facts")
    key = trial[["participant", "trial"]].to_dict()
    (shown,) = viewer.trials_for_viewer(behavior.filter(**key))["trials"]
    peak_deg_s = behavior.filter(**key).actions["peak_velocity_deg_s"].item()
    assert min(shown["points"][2]) >= 0
    assert max(shown["points"][2]) == pytest.approx(peak_deg_s, abs=1)


def test_the_page_works_offline_in_a_browser(page, cli, in_tmp):
    log = vb.synthetic.quest_log(4, 24).log
    log["subject_ID"] = log["subject_ID"].replace(
        {"simulated-01": HOSTILE, "simulated-02": BREAKOUT}
    )
    done = cli("report", write("log.csv", log), "--max-rt", 4.5, "--min-rt", 0.2, "--min-gap", 0.1)
    assert done.code == 0
    faults, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((in_tmp / "report.html").as_uri())

    assert page.locator("h2:not(.label)").all_inner_texts() == SECTIONS
    assert HOSTILE in page.locator("#quality td").all_inner_texts()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    methods = page.inner_text("#methods-text")
    for fact in (
        "simulated",
        "above 4.5 s",
        "below 0.2 s, which removed nothing",
        "0.1 s apart",
        vb.__version__,
    ):
        assert fact in methods

    page.select_option("#participant", HOSTILE)
    page.uncheck("#moved")
    own = analyzed(log).filter(lambda t: t["rt_s"] <= 4.5, participant=HOSTILE).trials
    for trial in own.head(6).itertuples():
        assert (
            page.inner_text("#trial-title")
            == f"Participant {HOSTILE}, setup Action, session 1, trial {trial.trial}"
        )
        assert page.locator("#chart .action").count() == trial.n_actions
        page.click("#next")
    page.keyboard.press("ArrowLeft")
    assert page.input_value("#number") == "6"

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert faults == []
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []

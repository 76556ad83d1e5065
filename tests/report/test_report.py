import json
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import vrbehavior as vb
from tests.helpers import HOSTILE, LAYOUTS, analyzed, write
from vrbehavior.report import viewer
from vrbehavior.stats._estimators import reml

SECTIONS = [
    "Data quality",
    "Accuracy and response times",
    "Tests",
    "Actions and phases",
    "Agreement",
    "Single trials",
    "Methods",
]
BREAKOUT = "</script><script>alert(1)</script>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def report_of(behavior, folder):
    vb.write_report(behavior, folder / "report.html")
    return (folder / "report.html").read_text("utf-8")


def test_thin_data_still_give_every_section(thin, tmp_path):
    page = report_of(thin, tmp_path)
    assert re.findall("<h2>(.*)</h2>", page) == SECTIONS
    assert 'class="absent"' in page
    assert not re.search(
        r"\b(nan|inf|None)\b",
        re.sub(r'src="[^"]*"|<script.*</script>|None of', "", page, flags=re.S),
    )


def test_a_model_that_does_not_converge_is_explained(example, tmp_path, monkeypatch):
    monkeypatch.setattr(reml, "_SAME_DEVIANCE", -1)
    page = report_of(example, tmp_path)
    assert "did not converge" in page
    assert "Weighting: participant slopes" in page


def test_a_click_through_run_is_pointed_out(data, cli, in_tmp):
    assert cli("report", data / "psychopy-builder", "--layout", LAYOUTS / "psychopy.toml").code == 0
    assert "Implausibly fast answers: 002." in (in_tmp / "report.html").read_text("utf-8")


def test_the_viewers_size_is_bounded(example, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_TRIALS", 50)
    monkeypatch.setattr(viewer, "MAX_POINTS", 400)
    shown = json.loads(json.dumps(viewer.trials_for_viewer(example), allow_nan=False))
    assert (len(shown["trials"]), shown["n_traced"]) == (50, 240)
    assert sum(len(trial["points"][0]) for trial in shown["trials"]) <= 400 + 2 * 50


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(
            offline=True
        )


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

    assert page.locator("h2").all_inner_texts() == SECTIONS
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

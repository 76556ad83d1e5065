"""The experimenter's page, in a browser."""

import json
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import vrbehavior as vb
from tests.report.conftest import QUIET
from tests.task.posting import Page
from vrbehavior.task.serving import serving

NAME = "<i>Zoë & Al"
SLOW = {"timeout": 120_000}  # for other processes, on a busy machine


@pytest.fixture
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        yield (
            playwright.chromium.launch(executable_path=chromium, args=QUIET)
            .new_context()
            .new_page()
        )


def test_it_follows_a_session_to_its_verdict_and_report(tab, tmp_path):
    plan, errors = tmp_path / "plan", []
    vb.design(plan, participants=2, setups=["No-Action", "Action"], trials=16, shapes=4)
    pd.read_csv(plan / "trials.csv").replace("P01", NAME).to_csv(plan / "trials.csv", index=False)
    tab.on("pageerror", lambda error: errors.append(error))
    with serving(plan, 0) as server, Page(server.address, NAME) as page:
        tab.goto(server.address)
        rows = tab.locator("tbody").first
        expect(rows.locator(".name")).to_have_text(NAME, **SLOW)
        assert page.client.get(rows.get_by_role("link").get_attribute("href")).is_success

        headset = tab.context.new_page()
        headset.goto(f"{server.address}headset")
        rows.get_by_role("button").click()
        expect(headset.get_by_role("link")).to_have_text(f"Begin with {NAME}", **SLOW)
        headset.close()

        page.open()
        page.play(range(1, 31))
        page.send(page.item(kind="voided", trial=31, reason="a <b>lost</b> controller"))
        expect(rows).to_contain_text("trial 31 (a <b>lost</b> controller)", **SLOW)
        expect(rows.locator(".saved")).to_have_text("30 of 32")

        download = tmp_path / "unsaved.json"
        items = [page.trial(32), page.trial(31)]
        download.write_text(json.dumps({"participant": NAME, "items": items}))
        tab.locator("#rescue").set_input_files(download)
        expect(tab.locator("output")).to_have_text("Trials added to the log: 2.", **SLOW)
        expect(rows.locator(".status")).to_have_text("KEEP", **SLOW)
        expect(rows.locator("pre")).to_contain_text("32 of 32 planned")

        with tab.context.expect_page() as opened:
            tab.get_by_role("link", name="Open the report").click()
        expect(opened.value.locator("h1")).to_have_text("Mental rotation", **SLOW)
    expect(tab.get_by_role("alert")).to_contain_text("The server does not answer", **SLOW)
    assert not errors

"""Whatever goes wrong around the server, no trial is lost, doubled or mixed with another page's."""

import errno
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT
from tests.task.posting import ONSET_S, RATE_HZ, Page
from vrbehavior.task import log, session
from vrbehavior.task.serving import serving

ALL = list(range(1, 25))


@pytest.fixture
def plan(tmp_path):
    options = {"trials": 8, "disparities": [60, 120], "shapes": 4}
    vb.design(tmp_path / "plan", participants=2, setups=["Action", "Grab", "No-Action"], **options)
    return tmp_path / "plan"


@pytest.fixture
def new_page(plan):
    with ExitStack() as stack:
        server = stack.enter_context(serving(plan, 0))
        yield lambda *name: stack.enter_context(Page(server.address, *name))


@pytest.fixture
def page(new_page):
    (page := new_page()).open()
    return page


def logged(plan):
    """The trials in the order in which they were shown. Reading them must raise no warning."""
    trials = vb.read(plan / "logs").trials.sort_values("order_shown")
    assert trials["order_shown"].tolist() == list(range(1, len(trials) + 1))
    return trials["trial"].astype(int).tolist()


def events(plan, kind):
    lines = (plan / "records" / "P01.jsonl").read_text("utf-8").splitlines()
    return [event for event in map(json.loads, lines) if event["kind"] == kind]


def first_row(page):
    return page.client.get("/api/overview").json()["participants"][0]


def test_a_session_with_a_voided_trial_is_kept_and_gives_its_actions(plan, page, cli):
    page.send(page.item(kind="device", details={"browser": "Ünknown"}))
    page.play([1])
    voided = page.item(kind="voided", trial=2, reason="headset hidden")
    assert [page.send(voided).json()["outcome"] for _ in "12"] == ["stored", "repeat"]
    order = [1, *range(3, 9), 2, *range(9, 25)]
    assert page.play(order[1:])["finished"]
    assert logged(plan) == order
    behavior = vb.analyze(vb.read(plan / "logs"))
    trials = behavior.trials.set_index("order_shown")
    assert trials.index[trials["attempt"] == 2].tolist() == [8]
    assert trials.groupby("setup")["n_actions"].count().to_dict() == {
        "Action": 8,
        "Grab": 8,
        "No-Action": 0,
    }
    assert behavior.actions["onset_s"].tolist() == pytest.approx([ONSET_S] * 16, abs=1.01 / RATE_HZ)
    result = cli("check", plan / "logs", "--plan", plan)
    assert (result.code, result.err) == (0, "")
    assert "Voided    trial 2, shown again later" in result.out
    assert "Warning" not in result.out
    assert [event["reason"] for event in events(plan, "voided")] == ["headset hidden"]
    assert events(plan, "device")[0]["details"] == {"browser": "Ünknown"}
    assert events(plan, "opened")[0]["plan"]["settings"]["action"]["gain_deg_s"] == 360


def test_a_reloaded_page_delivers_what_it_had_left_and_repeats_are_harmless(plan, page):
    items = [page.trial(number) for number in (1, 2, 3)]
    page.send(items[0])
    assert page.open().json()["stored"] == [1]
    assert [page.send(item).json()["outcome"] for item in items] == ["repeat", "stored", "stored"]
    assert logged(plan) == [1, 2, 3]


def test_a_second_page_waits_for_the_first_and_never_mixes_with_it(
    plan, page, new_page, monkeypatch
):
    page.play([1])
    unsent, second = [page.trial(2), page.trial(3)], new_page()
    assert second.open().json()["error"] == "in_use"
    monkeypatch.setattr(session, "SILENCE_S", 0)  # the first has lost the network
    assert second.open().json()["stored"] == [1]
    assert page.send(unsent[0]).json()["error"] == "replaced"
    second.play([2])
    page.open()
    assert [page.send(item).json()["outcome"] for item in unsent] == ["set_aside"] * 2
    assert logged(plan) == [1, 2]
    assert [event["frames"]["qw"] for event in events(plan, "set_aside")] == [
        item["frames"]["qw"] for item in unsent
    ]
    assert "also sent 2 trials" in first_row(page)["progress"]["notes"][0]


def test_a_page_that_only_looked_in_costs_the_first_nothing(plan, page, new_page):
    unsent = page.trial(1)
    page.leave()
    (second := new_page()).open()
    second.leave()
    page.open()
    assert page.send(unsent).json()["outcome"] == "stored"


def test_a_finished_session_is_never_overwritten(plan, page, new_page):
    page.play()
    before = (plan / "logs" / "P01.csv").read_bytes()
    assert (second := new_page()).open().json()["finished"]
    assert [second.send(second.trial(n)).json()["outcome"] for n in (1, 24)] == ["set_aside"] * 2
    assert [path.read_bytes() for path in (plan / "logs").iterdir()] == [before]


def test_a_session_begins_afresh_only_when_both_its_files_are_moved_away(plan, page):
    page.play([1, 2])
    study = page.session["study"]
    (plan / "logs" / "P01.csv").unlink()
    assert "move both the log and records/P01.jsonl" in page.open().json()["message"]
    assert page.send(page.trial(3)).status_code == 500
    assert "no longer holds" in first_row(page)["trouble"]
    (plan / "records" / "P01.jsonl").unlink()
    assert page.open().json()["stored"] == []
    assert page.session["study"] != study


def test_an_edit_reaches_only_the_sessions_that_begin_afterwards(plan, page, new_page):
    page.play([1])
    trials = page.trials
    (plan / "task.toml").write_text("[action]\ngain_deg_s = 'fast'")
    assert "'action.gain_deg_s' cannot be 'fast'" in new_page("P02").open().json()["message"]
    assert page.open().is_success
    (plan / "task.toml").write_text("[action]\ngain_deg_s = 90")
    pd.read_csv(plan / "trials.csv").query("trial <= 4").to_csv(plan / "trials.csv", index=False)
    other = new_page("P02").open().json()
    assert (other["settings"]["action"]["gain_deg_s"], len(other["trials"])) == (90, 4)
    assert page.open().json()["settings"]["action"]["gain_deg_s"] == 360
    assert page.trials == trials
    assert "edited after this session began" in first_row(page)["progress"]["notes"][0]


@contextmanager
def files_of_at_most(n_bytes):
    """The system then cuts off a write in its middle, as it does on a full disk."""
    resource = pytest.importorskip("resource", reason="Windows cannot limit a file's size")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("file", ["logs/P01.csv", "records/P01.jsonl"])
def test_a_full_disk_is_refused_and_the_trial_is_stored_once_there_is_room(plan, page, file):
    first, second = (1, 2) if "logs" in file else (17, 18)  # without frames, the log is the shorter
    page.play([first])
    item = page.trial(second)
    with files_of_at_most((plan / file).stat().st_size + 50):
        refusal = page.send(item)
    assert (refusal.status_code, refusal.json()["error"]) == (507, "disk")
    assert "Free some space" in first_row(page)["trouble"]
    assert logged(plan)[0] == first
    assert page.send(item).json()["outcome"] == "stored"
    assert logged(plan) == [event["trial"] for event in events(plan, "trial")] == [first, second]
    assert not first_row(page)["trouble"]
    assert [path.name for path in (plan / "logs").iterdir()] == ["P01.csv"]


def test_a_trial_that_cannot_be_synced_is_not_acknowledged(plan, page, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail)
    assert page.send(page.trial(1)).status_code == 507
    assert not list((plan / "logs").iterdir())


def test_a_long_log_or_one_that_windows_has_locked_goes_on_in_another_file(plan, page, cli):
    page.play([1, 2])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(log, "MAX_BYTES", 1000)
        page.play([3])

    def replace(draft, path):
        if os.path.exists(path):  # noqa: PTH110
            raise PermissionError(errno.EACCES, "Access is denied")
        return draft.rename(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(plan), "replace", replace)
        page.play([4])
    page.play(ALL[4:])
    assert sorted(p.name for p in (plan / "logs").iterdir()) == [
        "P01.csv",
        "P01_2.csv",
        "P01_3.csv",
    ]
    assert logged(plan) == ALL
    assert cli("check", plan / "logs", "--plan", plan).code == 0


def test_a_downloaded_trial_can_be_added_by_the_experimenter(plan, page):
    item = page.trial(1)
    assert [page.post("rescue", item=item).json()["outcome"] for _ in "12"] == ["stored", "repeat"]
    assert page.post("rescue", participant="P02", item=page.trial(2)).status_code == 400
    assert logged(plan) == [1]


@contextmanager
def command(*arguments):
    line = [sys.executable, "-m", "vrbehavior", "run", *arguments, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def test_a_killed_server_leaves_a_readable_log_and_takes_up_the_same_page(plan):
    with command(plan) as (process, address), Page(address) as page:
        page.open()
        outbox = [page.trial(number) for number in ALL]
        page.send(outbox.pop(0))
        threading.Timer(0.03, process.kill).start()
        with pytest.raises(httpx.TransportError):  # noqa: PT012
            while True:  # the last item is repeated until the server dies
                assert page.send(outbox[0]).is_success
                outbox = outbox[1:] or outbox
    assert logged(plan) in (ALL[: 24 - len(outbox)], ALL[: 25 - len(outbox)])
    (plan / "logs" / ".trial-1.partial").write_text("P01,Act")
    with (plan / "records" / "P01.jsonl").open("a") as record:
        record.write('{"kind": "tri')
    with serving(plan, 0) as server, Page(server.address) as same:
        same.lease = page.lease
        assert [same.send(item).json()["finished"] for item in outbox][-1]
    assert logged(plan) == [event["trial"] for event in events(plan, "trial")] == ALL
    assert [path.name for path in (plan / "logs").iterdir()] == ["P01.csv"]


def test_the_example_needs_no_plan_and_leaves_nothing_behind():
    with command("--example") as (process, address), Page(address) as page:
        page.open()
        assert {row["setup"] for row in page.trials} == {"No-Action", "Action", "Grab"}
        folder = page.client.get("/api/overview").json()["folder"]
        process.terminate()
        assert process.wait() == 0
    assert not os.path.exists(folder)  # noqa: PTH110


def test_a_plan_of_version_1_runs_and_its_unity_log_is_respected(tmp_path, cli):
    plan = shutil.copytree(ROOT / "tests" / "formats" / "plan_1", tmp_path / "plan")
    with serving(plan, 0) as server, Page(server.address) as page:
        assert page.open().json()["finished"]
        shutil.rmtree(plan / "logs")
        assert page.open().json()["stored"] == []
        assert {(row["setup"], row["same_side"]) for row in page.trials} == {("Action", "left")}
        assert page.play()["finished"]
    assert "'P01': KEEP" in cli("check", plan / "logs", "--plan", plan).out


def test_a_session_of_version_2_checks_and_resumes(tmp_path, cli):
    plan = shutil.copytree(ROOT / "tests" / "formats" / "plan_2", tmp_path / "plan")
    assert "the log lacks: trial 8." in cli("check", plan / "logs", "--plan", plan).out
    with serving(plan, 0) as server, Page(server.address) as page:
        page.lease = events(plan, "opened")[-1]["lease"]
        opened = page.open().json()
        assert (opened["stored"], opened["voided"]) == ([1, 3, 4, 2, 5, 6, 7], [2])
        assert page.play([8])["finished"]
    assert "'P01': KEEP" in cli("check", plan / "logs", "--plan", plan).out

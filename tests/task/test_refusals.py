"""Bad requests, plans and settings get a clear refusal, and nothing is written."""

import json
import socket
import ssl
import stat
from urllib.parse import urlsplit

import httpx
import pandas as pd
import pytest

import vrbehavior as vb
from tests.task.posting import Page
from vrbehavior.task import certificate, guard
from vrbehavior.task.routes import MAX_POST_BYTES
from vrbehavior.task.serving import serving
from vrbehavior.task.settings import read_settings


def planned(folder):
    vb.design(folder, participants=1, blocks=1, trials=4, disparities=[60], shapes=4)
    return folder


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def plan(tmp_path):
    return planned(tmp_path / "plan")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    with serving(planned(folder / "plan"), 0) as server, Page(server.address) as page:
        page.open()
        yield page, folder


@pytest.fixture
def page(opened):
    page, folder = opened
    before = snapshot(folder)
    yield page
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["P99", "p01", "", "../P01", "/tmp/P01", "<b>P01</b>"])
def test_an_unplanned_participant(page, name):
    assert page.post("open", participant=name).json()["error"] == "unplanned"
    shown = page.client.get("/task", params={"participant": name})
    assert shown.status_code == 404
    assert "The plan has no participant" in shown.text
    assert "<b>" not in shown.text


SPOILT = {
    "has no trial 5": lambda item: item.update(trial=5),
    "valid integer": lambda item: item.update(trial="1"),
    "not from this plan's session": lambda item: item.update(lease="another"),
    "item.trial.id": lambda item: item.update(id="../x"),
    "Extra inputs": lambda item: item["values"].update(is_match=True),
    "must come together": lambda item: item["values"].update(rt_s=None),
    "finite number": lambda item: item["values"].update(rt_s=float("nan")),
    "values.device": lambda item: item["values"].update(device="=1+1"),
    "as long as time_s": lambda item: item["frames"]["qx"].pop(),
    "run forwards": lambda item: item["frames"]["time_s"].reverse(),
    "length 1": lambda item: item["frames"].update(qx=item["frames"]["time_s"]),
    "at most 20,000 bytes": lambda item: item.update(timing={"note": "x" * 20_000}),
}


@pytest.mark.parametrize("message", SPOILT)
def test_a_malformed_trial(page, message):
    SPOILT[message](item := page.trial(1))
    body = json.dumps({"participant": "P01", "lease": page.lease, "item": item})
    reply = page.client.post(
        "/api/store", content=body, headers={"content-type": "application/json"}
    )
    assert reply.status_code == 400
    assert message in reply.json()["message"]


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [
        (lambda: b'{"participant": ', "application/json", 400),
        (lambda: b"[" * 100_000, "application/json", 400),
        (lambda: b'{"participant": "P01"}', "text/plain", 400),
        (lambda: b" " * (MAX_POST_BYTES + 1), "application/json", 413),
        (lambda: iter([b" " * MAX_POST_BYTES, b" "]), "application/json", 413),
    ],
)
def test_a_post_that_is_not_json_or_is_too_large(page, body, kind, status):
    reply = page.client.post("/api/open", content=body(), headers={"content-type": kind})
    assert reply.status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "lab.example"},
        {"host": "127.0.0.1.example"},
        {"origin": "http://lab.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
    ],
)
def test_another_origin_or_host_name(page, headers):
    body = {"participant": "P01", "lease": page.lease}
    assert page.client.post("/api/open", json=body, headers=headers).status_code == 403
    assert page.client.get("/api/overview", headers=headers).status_code == 403


@pytest.mark.parametrize("path", ["/logs/P01.csv", "/static/experimenter/..%2f..%2flab.py"])
def test_only_the_pages_own_files_are_served(page, path):
    assert page.client.get(path).status_code == 404


def test_pages_are_isolated_from_other_origins(page):
    headers = page.client.get("/static/experimenter/main.js").headers
    assert headers["cross-origin-opener-policy"] == "same-origin"
    assert headers["cross-origin-embedder-policy"] == "require-corp"
    assert headers["content-type"].startswith("text/javascript")


def test_a_second_server_and_a_busy_port(opened, plan, cli):
    result = cli("run", opened[1] / "plan", "--port", 0)
    assert (result.code, "already being run" in result.err) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = cli("run", plan, "--port", busy.getsockname()[1])
    assert (result.code, "another program is using it" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            "[scene]\ndistance = 1",
            "no setting 'scene.distance'. Remove it, or use one of distance_m",
        ),
        ("[scene]\ndistance_m = true", "'scene.distance_m' cannot be"),
        ("[action]\ngain_deg_s = -5", "greater than or equal to"),
        ("[keys]\nsame = 'f'", 'Name the key as in "KeyF"'),
        ("[keys]\nsame = 'KeyJ'", "the key 'KeyJ' has two jobs"),
        ("[text]\nwelcome = 'Drücke {gleich}'", "Replace {gleich}"),
        ("[text]\nwelcome = Hello", "not valid TOML"),
        ("scene = 1", "Write [scene]"),
        ("version = 3", "update vrbehavior"),
    ],
)
def test_wrong_settings(plan, cli, settings, message):
    (plan / "task.toml").write_text(settings, "utf-8")
    result = cli("run", plan, "--port", 0)
    assert result.code == 2
    assert "task.toml" in result.err
    assert message in result.err


def test_settings_that_are_left_out_are_those_that_design_writes(plan):
    assert read_settings(plan / "task.toml") == read_settings(plan / "absent.toml")


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("participant", "../P01", "row 3: the participant's name '../P01' cannot be"),
        ("participant", "p01", "differ only in letter case"),
        ("setup", "Flying", "row 3, column setup: the task cannot show 'Flying'"),
        ("shape", "teapot", "row 3, column shape"),
        ("elevation_deg", None, "row 3, column elevation_deg: the task needs a value"),
    ],
)
def test_a_list_that_cannot_be_shown(plan, cli, column, value, message):
    trials = pd.read_csv(plan / "trials.csv")
    trials.loc[1, column] = value
    trials.to_csv(plan / "trials.csv", index=False)
    result = cli("run", plan, "--port", 0)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("Zoë 1", "Zoë%201.csv"),
        ("a/b.c", "a%2Fb%2Ec.csv"),
        ("NUL", "%4EUL.csv"),
        ("=A1", "%3DA1.csv"),
    ],
)
def test_any_other_name_stays_text_in_a_list_that_excel_has_saved(plan, name, file):
    trials = pd.read_csv(plan / "trials.csv").assign(participant=name)
    trials.to_csv(plan / "trials.csv", index=False, sep=";", decimal=",")
    with serving(plan, 0) as server, Page(server.address, name) as page:
        page.open()
        page.play([1, 2])
        (plan / "logs" / file).touch()  # so that the log is read again
        assert page.open().json()["stored"] == [1, 2]
    assert set(vb.read(plan / "logs" / file).trials["participant"]) == {name}
    assert "\n=" not in (plan / "logs" / file).read_text("utf-8")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(
        certificate.platformdirs, "user_state_path", lambda *_, **__: tmp_path / "home"
    )
    return tmp_path / "home"


def on_loopback(server):
    """The address for a headset without its code, and the code."""
    address = urlsplit(server.headset_addresses[0])
    return f"https://127.0.0.1:{address.port}", address.path[1:]


def test_a_headset_needs_the_code_and_never_reaches_the_data(plan, home):
    with serving(plan, 0, headset=True) as server, Page(on_loopback(server)[0]) as page:
        code, before = on_loopback(server)[1], snapshot(plan)
        for path in ("/", "/task?participant=P01", "/static/participant/main.js", f"/{code}0"):
            assert page.client.get(path).status_code == 403
        assert page.open().json()["error"] == "code"
        assert snapshot(plan) == before
        assert "Waiting for the" in page.client.get(f"/{code}", follow_redirects=True).text
        for path in ("/api/overview", "/report", "/static/experimenter/index.html"):
            assert page.client.get(path).status_code == 404
        assert page.post("invite", invited=True).status_code == 404
        assert page.client.get("/headset", headers={"host": "lab.example"}).status_code == 403
        with Page(server.address) as experimenter:
            experimenter.post("invite", invited=True)
        assert 'href="/task?participant=P01"' in page.client.get("/headset").text
        page.open()
        assert "P01" not in page.client.get("/headset").text
        assert page.play()["finished"]


def test_wrong_codes_lock_out_newcomers_but_not_a_running_session(plan, home, monkeypatch):
    with serving(plan, 0, headset=True) as server:
        address, code = on_loopback(server)
        with Page(address) as page, Page(address) as other:
            page.client.get("/", params={"code": code})
            tries = [other.client.get(f"/{number}").status_code for number in [*range(11), code]]
            assert tries == [403] * 10 + [429] * 2
            assert page.open().is_success
            monkeypatch.setattr(guard, "LOCK_MINUTES", 0)
            assert other.client.get(f"/{code}").is_redirect


def test_the_certificate_and_the_code_are_private_and_last_between_runs(plan, home, tmp_path):
    codes = []
    for folder in (plan, plan, planned(tmp_path / "other")):
        with serving(folder, 0, headset=True) as server:
            address, code = on_loopback(server)
            if not codes:
                trusting = ssl.create_default_context(cafile=home / "headset.pem")
            assert httpx.get(f"{address}/{code}", verify=trusting, trust_env=False).is_redirect
            codes.append(code)
    assert codes[0] == codes[1] != codes[2]
    assert stat.S_IMODE((home / "headset.pem").stat().st_mode) == 0o600
    assert not any(b"PRIVATE KEY" in text for text in snapshot(plan).values() if text)

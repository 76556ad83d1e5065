"""Whatever goes wrong, each trial is logged once, and each voided one is recorded and repeated."""

import errno
import json

import pytest

from tests.task.participant.driving import DRAWS, AtAScreen, InAHeadset, eventually
from vrbehavior.task import log, session

ALL = list(range(1, 9))
SECOND_COMES_LAST = [1, *range(3, 9), 2]
# A sleeping headset sends its event and then no frames, where iwer would go on sending them.
SLEEP = "quest.updateVisibilityState('hidden'); clock.tick(); clock.nowMs += 60_000"
WAKE = "quest.updateVisibilityState('visible')"
# Unlike iwer, a Quest may offer bare hands unasked, each with a button but no stick.
BARE_HANDS = """Object.defineProperty(quest.activeSession, "inputSources", { configurable: true,
    value: ["left", "right"].map((handedness) => (
      { handedness, profiles: [], gamepad: { axes: [], buttons: [{ value: 1 }] } })) })"""
NO_SHELF = "IDBObjectStore.prototype.put = () => { throw new DOMException('full'); }"
TROUBLES = {
    InAHeadset: [
        ("headset asleep or taken off", SLEEP, WAKE),
        ("system menu open", "quest.updateVisibilityState('visible-blurred')", WAKE),
        ("view recentred", "quest.recenter()", ""),
        ("long gap between frames", "clock.nowMs += 400", ""),
        (
            "controller lost or put down",
            "quest.controllers.left.connected = false",
            "quest.controllers.left.connected = true",
        ),
        (
            "controller lost or put down",
            "quest.primaryInputMode = 'hand'",
            "quest.primaryInputMode = 'controller'",
        ),
        ("controller lost or put down", BARE_HANDS, "delete quest.activeSession.inputSources"),
        (
            "headset lost its tracking",
            "window.pose = XRFrame.prototype.getViewerPose; XRFrame.prototype.getViewerPose = "
            "() => null",
            "XRFrame.prototype.getViewerPose = pose",
        ),
        (
            "both answers at once",
            "for (const one of Object.values(quest.controllers)) "
            "one.updateButtonValue('trigger', 1)",
            "for (const one of Object.values(quest.controllers)) "
            "one.updateButtonValue('trigger', 0)",
        ),
    ],
    AtAScreen: [
        ("window lost the focus", "dispatchEvent(new Event('blur'))", ""),
        ("page hidden", "document.dispatchEvent(new Event('visibilitychange'))", ""),
        ("gamepad lost", "dispatchEvent(new Event('gamepaddisconnected'))", ""),
        ("long gap between frames", "clock.nowMs += 60_000", ""),
        (
            "long gap between frames",
            "dispatchEvent(new KeyboardEvent('keydown', { code: 'ArrowLeft' })); clock.tick(); "
            "clock.nowMs += 120",
            "dispatchEvent(new KeyboardEvent('keyup', { code: 'ArrowLeft' }))",
        ),
    ],
}


def voided(study):
    return [(event["trial"], event["reason"]) for event in study.recorded("voided")]


def answer_the_rest(person):
    """Without waiting for the saving."""
    for _ in range(len(person.rows)):
        if person.until("trial", "paused") != "trial":
            return
        person.answer_rightly()


@pytest.mark.parametrize("kind", TROUBLES)
def test_each_interruption_voids_the_trial_and_waits_for_a_press(lab, kind):
    study = lab()
    person, expected = study.seat(kind).enter(), []
    for reason, begin, end in TROUBLES[kind]:
        expected.append((person.next_trial()["trial"], reason))
        person.do(f"clock.tick(20); {begin}; clock.tick(3)")
        assert person.phase == "paused", reason
        person.do(end)
        assert person.until("trial") == "paused", reason
    shown = person.finish()
    assert voided(study) == expected
    logged = study.logged()
    assert logged["trial"].tolist() == shown
    assert sorted(shown) == ALL
    assert logged["attempt"].sum() == 8 + len(expected)
    assert logged["rt_s"].max() < 0.2


def test_a_device_that_keeps_stalling_is_named_to_participant_and_experimenter(lab):
    study = lab()
    person, texts = study.seat(AtAScreen), []
    for _ in range(3):
        person.next_trial()
        person.do("clock.nowMs += 400; clock.tick()")
        texts.append(person.text)
    assert ["too slow" in text for text in texts] == [False, False, True]
    eventually(lambda: len(voided(study)) == 3)
    assert "has stalled 3 times" in person.page.request.get(f"{study.address}api/overview").text()


def test_an_interruption_between_trials_pauses_but_voids_nothing(lab):
    study = lab()
    person = study.seat(InAHeadset).enter()
    welcome = person.text
    person.do("quest.controllers.left.connected = false; clock.tick()")
    assert (person.phase, person.text) == ("paused", "Please pick up both controllers.")
    person.do("quest.controllers.left.connected = true; clock.tick()")
    assert (person.phase, person.text) == ("instructions", welcome)
    for trouble in (f"{SLEEP}; {WAKE}", "clock.nowMs += 60_000"):
        person.do_trials(1)
        person.do(trouble)
        assert person.until("trial") == "paused"
    person.finish()
    assert (study.logged()["trial"].tolist(), voided(study)) == (ALL, [])


def test_the_headset_can_be_left_and_entered_again(lab):
    study = lab()
    person = study.seat(InAHeadset).enter()
    person.do_trials(1)
    person.next_trial()
    person.do("return quest.activeSession.end()")
    assert person.phase == "paused"
    person.enter().finish()
    assert study.logged()["trial"].tolist() == SECOND_COMES_LAST
    assert voided(study) == [(2, "left the headset's view")]


def test_lost_graphics_void_the_trial_and_come_back(lab):
    study = lab()
    person = study.seat(AtAScreen, scripts=[DRAWS])
    person.next_trial()
    person.do("""window.gl = document.getElementById("view").getContext("webgl2");
        window.loser = gl.getExtension("WEBGL_lose_context");
        return new Promise((lost) => {
          gl.canvas.addEventListener("webglcontextlost", lost); loser.loseContext(); })""")
    assert person.until("paused") == "paused"
    person.do("loser.restoreContext()")
    eventually(lambda: person.do("return !gl.isContextLost()"))
    person.next_trial()
    assert (person.picture() > 220).all(axis=2).sum() > 2000
    assert voided(study) == [(1, "graphics were reset")]


@pytest.mark.parametrize("is_warned", [True, False], ids=["reload", "crash"])
def test_a_reload_in_mid_trial_resumes_with_what_the_server_never_got(lab, is_warned):
    study = lab()
    unwarned = """for (const name of ["pagehide", "visibilitychange", "blur"])
        addEventListener(name, (event) => event.stopImmediatePropagation(), true)"""
    person = study.seat(AtAScreen, scripts=[] if is_warned else [unwarned])
    person.page.route("**/api/store", lambda route: route.abort())
    person.do_trials(1)
    person.next_trial()
    person.reload()
    person.page.unroute("**/api/store")
    assert person.phase == "instructions"
    person.finish()
    assert study.logged()["trial"].tolist() == SECOND_COMES_LAST
    assert [trial for trial, _ in voided(study)] == [2]


def test_the_task_goes_on_while_the_server_is_down_and_a_finished_session_stays(lab):
    study = lab()
    person = study.seat(InAHeadset).enter()
    person.do_trials(2)
    study.stop_server()
    answer_the_rest(person)
    eventually(lambda: "not been saved" in person.text)
    assert person.phase == "paused"
    study.start_server()
    eventually(lambda: person.phase == "done")
    assert study.logged()["trial"].tolist() == ALL
    before = study.frames()
    assert study.seat(AtAScreen).phase == "done"
    assert study.frames().equals(before)


def test_a_trial_whose_receipt_is_lost_is_not_doubled(lab):
    study, posts = lab(), []

    def lose_every_other_reply(route):
        posts.append(route.fetch())
        route.abort() if len(posts) % 2 else route.fulfill(response=posts[-1])

    person = study.seat(AtAScreen)
    person.page.route("**/api/store", lose_every_other_reply)
    person.do_trials(8)
    eventually(lambda: person.phase == "done")
    assert len(posts) >= 16
    assert study.logged()["trial"].tolist() == ALL


def test_a_full_disk_loses_nothing_and_stops_the_task_if_the_browser_is_full_too(lab, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    study = lab()
    person = study.seat(AtAScreen)
    with monkeypatch.context() as patch:
        patch.setattr(log.Log, "_write", full)
        with person.page.expect_response(lambda response: response.status == 507):
            person.do_trials(2)
        person.do(NO_SHELF)
        person.do_trials(2)
        assert person.until("trial", "paused") == "paused"
        assert "No space left on device" in person.text
    person.go_on()
    study.wait_for_trials(4)
    person.finish()
    assert study.logged()["trial"].tolist() == ALL


def test_the_download_brings_the_unsaved_trials_into_the_study(lab):
    study = lab()
    person = study.seat(AtAScreen)
    person.do_trials(1)
    person.page.context.set_offline(True)
    answer_the_rest(person)
    with person.page.expect_download() as download:
        person.page.click("#download")
    file = study.folder.parent / download.value.suggested_filename
    download.value.save_as(file)
    assert json.loads(file.read_text("utf-8"))["participant"] == "P01"
    experimenter = study.enter_context(study.browser.new_page())
    experimenter.goto(study.address)
    experimenter.set_input_files("input[type=file]", file)
    study.wait_for_trials(8)
    person.page.context.set_offline(False)
    eventually(lambda: person.phase == "done")
    assert study.logged()["trial"].tolist() == ALL


def test_a_record_that_the_server_refuses_is_run_again(lab):
    study = lab()
    person = study.seat(AtAScreen)
    person.do_trials(1)
    study.wait_for_trials(1)
    refusal = {"error": "too_large", "message": "That is too large."}
    person.page.route("**/api/store", lambda r: r.fulfill(status=413, json=refusal), times=1)
    person.do_trials(1)
    eventually(lambda: person.phase == "paused")
    person.finish()
    assert study.logged()["trial"].tolist() == SECOND_COMES_LAST
    assert voided(study) == [(2, "record refused")]


def test_two_pages_cannot_mix_their_trials(lab, monkeypatch):
    monkeypatch.setattr(session, "SILENCE_S", 1e6)
    study = lab()
    first = study.seat(AtAScreen)
    first.do_trials(2)
    study.wait_for_trials(2)
    second = study.seat(InAHeadset)
    assert second.phase == "paused"
    assert "open on another page" in second.text

    first.page.context.set_offline(True)
    first.do_trials(2)
    monkeypatch.setattr(session, "SILENCE_S", 0)
    eventually(lambda: second.phase == "instructions")
    monkeypatch.setattr(session, "SILENCE_S", 1e6)
    second.enter().do_trials(1)
    study.wait_for_trials(3)
    first.page.context.set_offline(False)
    eventually(lambda: "open on another page" in first.text)
    second.finish()
    with first.page.expect_navigation():
        first.go_on()
    eventually(lambda: first.phase == "done")
    logged = study.logged()
    assert logged["trial"].tolist() == ALL
    assert logged["display"].tolist() == ["screen"] * 2 + ["headset"] * 6
    assert [event["trial"] for event in study.recorded("set_aside")] == [3, 4]

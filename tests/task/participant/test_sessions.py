"""Whole sessions: what a scripted participant does is what the analysis finds."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from tests.task.participant.driving import FRAME_S, AtAScreen, InAHeadset, eventually

# The frames of each turn, whose sign is its direction. Half a second's rest comes before each.
SCRIPTS = [[], [12], [-24], [18, -9], [-9, -30, 15], [36], [-15], [21]]
GAMEPAD = """
window.pad = { id: "pad", mapping: "standard", axes: [0, 0, 0, 0], buttons: [] };
for (let n = 0; n < 16; n++) pad.buttons.push({ value: 0 });
navigator.getGamepads = () => [null, pad];
window.tap = (n) => {
  pad.buttons[n].value = 1; clock.tick(); pad.buttons[n].value = 0; clock.tick();
};
"""
# iwer expects each frame to be shown at once. A headset says when, on a clock of its own.
LIKE_A_HEADSET = """
const later = XRSession.prototype.requestAnimationFrame;
XRSession.prototype.requestAnimationFrame = function (callback) {
  return later.call(this, (time, frame) => {
    Object.defineProperty(frame, "predictedDisplayTime", { value: 5e7 + time * 1.001 });
    callback(time, frame);
  });
};
XRSession.prototype.updateTargetFrameRate = () => Promise.reject(new TypeError("refused"));
"""
LIKE_CHROME = """
delete XRSession.prototype.updateTargetFrameRate;
delete XRSession.prototype.frameRate;
const later = XRSession.prototype.requestAnimationFrame;
XRSession.prototype.requestAnimationFrame = function (callback) {
  return later.call(this, (time, frame) => {
    callback(time, Object.defineProperty(frame, "predictedDisplayTime", { value: undefined }));
  });
};
"""


def turn_deg(frames):
    """The rotation vector from a trial's first frame to its last, in the plan's axes."""
    first, last = Rotation.from_quat(frames[["qx", "qy", "qz", "qw"]].iloc[[0, -1]].to_numpy())
    return (last * first.inv()).as_rotvec(degrees=True)


@pytest.mark.parametrize(("kind", "participant"), [(AtAScreen, "P01"), (InAHeadset, "P02")])
def test_every_scripted_action_is_found_in_all_three_setups(lab, cli, tmp_path, kind, participant):
    study = lab(setups=["No-Action", "Action", "Grab"])
    person = study.seat(kind, participant).enter()
    rts_s, turns = {}, []
    while (row := person.next_trial()) is not None:
        assert person.do("return document.body.dataset.setup") == row["setup"]
        frame = 0
        for length in SCRIPTS[row["trial"] % len(SCRIPTS)]:
            person.tick(36)
            by_hand = row["setup"] == "Grab" and kind is InAHeadset
            (person.grab if by_hand else person.turn)(abs(length), np.sign(length))
            if row["setup"] != "No-Action":
                turns.append((row["trial"], (frame + 37) * FRAME_S, 5 * abs(length)))
            frame += 36 + abs(length) + by_hand
        person.answer_rightly(after_frames=30 + row["trial"])
        rts_s[row["trial"]] = (frame + 30 + row["trial"] + (kind is InAHeadset)) * FRAME_S
    person.finish()

    outputs = [tmp_path / "trials.csv", tmp_path / "actions.csv"]
    counted = cli("count-actions", study.folder / "logs", "-o", outputs[0], "--actions", outputs[1])
    assert counted.code == 0, counted.err
    trials, actions = (pd.read_csv(path).sort_values("trial", kind="stable") for path in outputs)
    assert dict(zip(trials["trial"], trials["rt_s"], strict=True)) == pytest.approx(rts_s, abs=1e-5)
    assert trials["correct"].all()
    assert trials["n_actions"].isna().equals(trials["setup"] == "No-Action")
    numbers, onsets_s, sizes_deg = zip(*turns, strict=True)
    assert actions["trial"].tolist() == list(numbers)
    assert actions["onset_s"].tolist() == pytest.approx(onsets_s, abs=FRAME_S)
    assert actions["amplitude_deg"].abs().tolist() == pytest.approx(sizes_deg, abs=2)
    checked = cli("check", study.folder / "logs", "--plan", study.folder)
    assert (checked.code, "KEEP" in checked.out) == (0, True), checked.out


def test_a_late_frame_voids_the_trial_or_leaves_its_action_known(lab):
    study = lab(trials=24)
    person = study.seat(AtAScreen)
    lates = list(itertools.product([55, 95, 250], [10, 29, 30, 31, 41, 42, 43, 51]))
    while person.next_trial() is not None:
        gap_ms, late_frame = lates.pop() if lates else (0, -1)
        person.do(f"""
            window.frame = 0; window.tick ??= clock.tick;
            clock.tick = (count = 1) => {{ for (let n = 0; n < count; n++) {{
              if (frame++ === {late_frame}) clock.nowMs += {gap_ms} - clock.frameMs; tick(); }} }}
        """)
        row = person.row
        person.tick(30)
        person.turn(12)
        person.tick(9)
        if person.phase == "trial":
            person.answer(row["is_match"])
    person.finish()
    assert not lates
    assert len(study.recorded("voided")) == 6  # the longest gaps, but for those in a rest
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):  # of the late frames
        trials = vb.analyze(vb.read(study.folder / "logs")).trials
    assert trials["n_actions"].tolist() == [1] * 24


def test_the_phases_come_in_order_with_feedback_only_in_practice(lab):
    study = lab("[breaks]\nevery_trials = 5\nminimum_s = 0.5", blocks=2, practice=2)
    person = study.seat(AtAScreen)
    person.do("""window.phases = [];
        new MutationObserver((all) => phases.push(...all.map((change) => change.oldValue)))
          .observe(document.body, { attributeFilter: ["data-phase"], attributeOldValue: true })""")
    for is_right, word in [(True, "Correct"), (False, "Wrong")]:
        row = person.next_trial()
        person.tick(30)
        person.answer(row["is_match"] == is_right)
        assert (person.phase, person.text) == ("feedback", word)
    person.do_trials(5)
    assert person.until("break") == "break"
    assert "5 of 16 trials" in person.text
    person.tick(30)
    person.go_on()
    assert person.phase == "break"
    person.finish()
    seen = pd.Series([*person.do("return phases"), person.phase])
    letters = "".join(seen[seen != seen.shift()].str[0])
    assert letters == "irtfrtfri" + "rb".join("rt" * n for n in (5, 3, 5, 3)) + "rd"


def test_a_deadline_ends_the_trial_unanswered(lab):
    study = lab("[timing]\ndeadline_s = 1", practice=1)
    person = study.seat(AtAScreen)
    person.next_trial()
    person.tick(71)
    assert person.phase == "trial"
    person.tick(2)
    assert person.text == "Too slow"
    study.wait_for_trials(1)
    assert study.logged()[["response_match", "rt_s"]].isna().all(axis=None)
    assert study.frames()["time_s"].max() == pytest.approx(1, abs=FRAME_S + 1e-6)


def test_the_stick_turns_by_its_gain_and_the_time_at_a_rate_that_we_did_not_ask_for(lab):
    rate_hz = 90
    study = lab('[action]\ngain_deg_s = 100\ndead_zone = 0.1\nstick_hand = "left"')
    person = study.seat(InAHeadset, scripts=[LIKE_A_HEADSET]).enter()
    person.do(f"clock.frameMs = 1000 / {rate_hz}")
    person.next_trial()
    for side, push in [("left", 0.08), ("right", 1), ("left", 0.5)]:
        person.stick(push, side=side)
        person.tick(rate_hz)
        person.stick(0, side=side)
    person.answer_rightly(after_frames=9)
    study.wait_for_trials(1)
    frames = study.frames()
    assert turn_deg(frames) == pytest.approx([0, -50, 0], abs=0.001)
    assert frames["stick_x"].unique().tolist() == [0, 0.08, 0.5]
    assert frames["rt_s"][0] == pytest.approx(3 + 10 / rate_hz, abs=1e-5)
    assert frames["display_time_s"].tolist() == pytest.approx(frames["time_s"] * 1.001, abs=1e-5)
    stated = frames.iloc[0][["frame_rate_hz", "gain_deg_s", "dead_zone", "turned_by", "display"]]
    assert stated.tolist() == [rate_hz, 100, 0.1, "stick", "headset"]


def test_a_browser_that_tells_no_rate_and_no_display_time_still_logs_its_timing(lab):
    study = lab()
    person = study.seat(InAHeadset, scripts=[LIKE_CHROME]).enter()
    person.next_trial()
    person.tick(20)
    person.do("clock.nowMs += 3 * clock.frameMs")
    person.answer_rightly()
    person.finish()
    first = study.logged().iloc[0]
    assert first[["nominal_rate_hz", "display_time_s"]].isna().all()
    assert first[["dropped_frames", "longest_frame_ms"]].tolist() == [3, 55.56]
    assert study.recorded("device")[-1]["details"]["timing"]["dropped_frames"] == 3
    assert "3 of 111" in person.page.text_content("#timing")


def test_the_arrows_can_align_the_shapes_about_each_planned_axis(lab):
    study = lab(axes=["vertical", "horizontal", "picture-plane"], disparities=[60], trials=12)
    person = study.seat(AtAScreen)
    while (row := person.next_trial()) is not None:
        # In the plan's left-handed axes, the right arrow turns the negative way about Y.
        person.turn(12, row["direction"] * (-1 if row["axis"] == "vertical" else 1))
        person.answer_rightly()
    study.wait_for_trials(12)
    last = study.frames().groupby("trial").last()
    agreement = sum(last[f"q{part}"] * last[f"target_q{part}"] for part in "xyzw")
    assert agreement.abs().tolist() == pytest.approx([1] * 12, abs=1e-5)


def test_a_grabbed_shape_follows_the_hand_wherever_the_participant_faces(lab):
    study = lab("[scene]\nseparation_m = 0.0001", setups=["Grab"])
    person = study.seat(InAHeadset)
    person.do("quest.position.set(2, 1, 3); quest.quaternion.set(0, 0.5 ** 0.5, 0, 0.5 ** 0.5)")
    person.enter().next_trial()
    person.do("quest.controllers.right.quaternion.set(0.6, 0, 0, 0.8); clock.tick(5)")
    person.do("quest.position.x -= 0.1")  # toward the shapes
    person.grab(10, axis=(0, 0, -1))  # about the participant's right, so the top tips toward them
    person.answer_rightly()
    study.wait_for_trials(1)
    frames = study.frames()
    assert turn_deg(frames) == pytest.approx([50, 0, 0], abs=0.01)
    assert frames["held"].sum() == 11
    head = frames.filter(like="head_").iloc[-1]
    assert head.tolist() == pytest.approx([0, 0, -0.1, 0, 0, 0, 1], abs=1e-5)


def test_the_mouse_drags_the_shape_only_in_grab(lab):
    study = lab(setups=["Grab", "Action"], order="fixed", disparities=[60], trials=4)
    person = study.seat(AtAScreen)
    mouse = person.page.mouse
    for _ in range(5):
        person.next_trial()
        mouse.move(200, 80)
        mouse.down()
        for x in (215, 230):
            person.tick()
            mouse.move(x, 80)
        mouse.up()
        mouse.move(300, 10)
        person.answer_rightly()
    study.wait_for_trials(5)
    frames = study.frames()
    grabbed, pushed = (frames[frames["trial"] == trial] for trial in (1, 5))
    assert turn_deg(grabbed) == pytest.approx([0, -20 * 30 / grabbed["cube_px"][0], 0], abs=0.2)
    assert grabbed.iloc[0][["turned_by", "turned_with"]].tolist() == ["hand", "mouse"]
    assert turn_deg(pushed) == pytest.approx([0, 0, 0])


def test_a_gamepad_does_everything_and_follows_the_planned_sides(lab):
    study = lab()
    person = study.seat(AtAScreen, "P02", scripts=[GAMEPAD])
    assert set(person.rows["same_side"]) == {"right"}
    person.do("clock.tick(); tap(0)")
    assert "Same: the right trigger" in person.text
    person.do("tap(0); clock.until(['trial']); pad.axes[2] = -0.5; clock.tick(36); pad.axes[2] = 0")
    person.do("tap(7)")
    eventually(lambda: study.recorded("trial", "P02"))
    frames = study.frames("P02")
    assert turn_deg(frames) == pytest.approx([0, 90, 0], abs=0.001)
    assert frames.iloc[0][["response_match", "answered_with"]].tolist() == [True, "gamepad"]


@pytest.mark.parametrize(("counterbalance", "same"), [("false", "F"), ("true", "J")])
def test_keys_swap_only_where_asked(lab, counterbalance, same):
    study = lab(f"[keys]\ncounterbalance = {counterbalance}")
    person = study.seat(AtAScreen, "P02")
    assert f"If they are the same, press {same}." in person.text
    person.next_trial()
    person.tick(30)
    person.page.keyboard.press(same.lower())
    person.tick()
    eventually(lambda: study.recorded("trial", "P02"))
    assert study.logged("P02")["response_match"].tolist() == [True]


def test_a_key_is_timed_by_its_stamp_and_neither_a_repeat_nor_an_early_press_answers(lab):
    study = lab(setups=["No-Action"])
    stamps = """Object.defineProperty(Event.prototype, "timeStamp", {
        get() { return clock.nowMs - (this.ageMs ?? 0); } });
        window.press = (code, ageMs, repeat) =>
          dispatchEvent(Object.assign(new KeyboardEvent("keydown", { code, repeat }), { ageMs }));
    """
    person = study.seat(AtAScreen, scripts=[stamps])
    person.next_trial()
    person.do("press('KeyF', 10); clock.tick(36); press('KeyF', 0, true); clock.tick(36)")
    person.do("press('KeyJ', 60); clock.tick()")
    study.wait_for_trials(1)
    assert study.frames()[["response_match", "rt_s"]].to_numpy().tolist() == [[False, 0.94]]


def test_a_trial_waits_for_the_stick_and_a_held_or_grazed_trigger_is_no_answer(lab):
    person = lab().seat(InAHeadset).enter()
    person.do_trials(1)
    person.stick(0.2)
    person.button("left", "trigger", 1)
    assert (person.until("trial"), person.text) == ("ready", "Please let go of a thumbstick.")
    person.stick(0)
    assert person.until("trial") == "trial"
    person.button("right", "trigger", 0.05)
    person.tick(20)
    person.button("left", "trigger", 0)
    person.tick(20)
    assert person.phase == "trial"

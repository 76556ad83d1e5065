"""A scripted participant in Chromium, on a screen or in the headset that iwer emulates."""

import io
import json
import shutil
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import vrbehavior as vb
from vrbehavior.task.serving import serving

IWER = Path(__file__).parents[3] / "node_modules" / "iwer" / "build" / "iwer.min.js"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
FLAGS += ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
QUEST = """;
window.quest = new IWER.XRDevice(IWER.metaQuest3, { stereoEnabled: true });
quest.installRuntime({ forceInstall: true });
"""
DRAWS = "clock.draws = true"
FRAME_S = 1 / 72
PAGES = ["instructions", "break", "paused"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        browser.new_context().new_page()  # a window that stays open: tabs cost less than windows
        yield browser


def eventually(is_so, what="the condition"):
    """Wait in real time for what the page and the server do between them."""
    give_up = time.monotonic() + 180
    while not is_so():
        assert time.monotonic() < give_up, f"{what} never came about"
        time.sleep(0.05)


class Person:
    """What is the same on both displays. The page's frames come only when this asks."""

    def __init__(self, page, address, plan, participant="P01", scripts=()):
        rows = pd.read_csv(plan / "trials.csv")
        self.rows = rows[rows["participant"] == participant].set_index("trial", drop=False)
        self.errors = []
        self.page = page
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note)
        self.page.add_init_script(";\n".join([self.init_script(), *scripts]))
        self.page.goto(f"{address}task?participant={participant}")
        self.page.wait_for_selector("body[data-phase]", state="attached")

    def _note(self, message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.errors.append(message.text)

    def init_script(self):
        return Path(__file__).with_name("clock.js").read_text("utf-8")

    def do(self, script):
        return self.page.evaluate(f"() => {{ {script} }}")

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("body[data-phase]", state="attached")

    @property
    def phase(self):
        return self.do("return document.body.dataset.phase")

    @property
    def text(self):
        return self.do("return document.querySelector('main').innerText")

    @property
    def row(self):
        return self.rows.loc[int(self.do("return document.body.dataset.trial"))]

    def tick(self, frames=1):
        self.do(f"clock.tick({frames})")

    def until(self, *phases):
        return self.do(f"return clock.until({json.dumps(phases)})")

    def next_trial(self):
        """Turn the pages up to the next trial's first frame, and return its row, or None."""
        for _ in range(100):
            phase = self.until("trial", "done", *PAGES)
            if phase == "trial":
                return self.row
            if phase not in PAGES:
                return None
            self.go_on()
        raise AssertionError(f"The page is stuck at: {self.text}")

    def answer_rightly(self, after_frames=10):
        row = self.row
        self.tick(after_frames)
        self.answer(row["is_match"], row["same_side"])

    def do_trials(self, count):
        shown = []
        for _ in range(count):
            shown.append(self.next_trial()["trial"])
            self.answer_rightly()
        return shown

    def finish(self):
        """Answer the remaining trials, and wait until they are saved."""
        shown = []
        while (row := self.next_trial()) is not None:
            shown.append(row["trial"])
            self.answer_rightly()
        eventually(lambda: self.phase == "done", "the end")
        return shown

    def picture(self):
        """The next frame, as rows of RGB pixels. The page must have been opened with DRAWS."""
        self.tick()
        png = self.page.screenshot()
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


class AtAScreen(Person):
    def enter(self):
        return self

    def go_on(self):
        self.page.keyboard.press("Space")
        self.tick()

    def answer(self, same, same_side="left"):
        """Press at the time of the last frame. The next frame takes it."""
        self.page.keyboard.press("f" if same else "j")
        self.tick()

    def turn(self, frames, way=1):
        key = "ArrowRight" if way > 0 else "ArrowLeft"
        self.page.keyboard.down(key)
        self.tick(frames)
        self.page.keyboard.up(key)

    grab = turn


class InAHeadset(Person):
    def init_script(self):
        if not IWER.exists():
            pytest.skip("the emulated headset is not installed: run `npm ci`")
        return super().init_script() + IWER.read_text("utf-8") + QUEST

    def enter(self):
        self.do("document.getElementById('enter-headset').click()")
        eventually(lambda: self.do("return document.getElementById('start').hidden"), "entering")
        self.tick(2)
        return self

    def button(self, side, name, value):
        self.do(f"quest.controllers.{side}.updateButtonValue('{name}', {value})")

    def pull(self, side):
        self.button(side, "trigger", 1)
        self.tick()
        self.button(side, "trigger", 0)

    def go_on(self):
        self.tick()
        self.pull("right")

    def answer(self, same, same_side="left"):
        self.pull("left" if bool(same) == (same_side == "left") else "right")

    def stick(self, x, y=0, side="right"):
        self.do(f"quest.controllers.{side}.updateAxes('thumbstick', {x}, {y})")

    def turn(self, frames, way=1):
        self.stick(way)
        self.tick(frames)
        self.stick(0)

    def grab(self, frames, way=1, axis=(0, 1, 0)):
        """Grip for a frame, and turn the hand by 5° in each of so many frames after it."""
        self.button("right", "squeeze", 1)
        self.do(f"""
            const [x, y, z] = {list(axis)};
            for (let frame = 0; frame <= {frames}; frame++) {{
                const half = ({way} * 5 * frame * Math.PI) / 360, sin = Math.sin(half);
                quest.controllers.right.quaternion.set(x * sin, y * sin, z * sin, Math.cos(half));
                clock.tick();
            }}""")
        self.button("right", "squeeze", 0)


class Lab(ExitStack):
    """A small plan, its server, and the people who take part."""

    def __init__(self, browser, folder, task_toml="", **design):
        super().__init__()
        small = {"participants": 2, "blocks": 1, "trials": 8, "disparities": [60, 120]}
        self.planned = vb.design(folder, **small | design)
        timing = "" if "[timing]" in task_toml else "[timing]\ngap_s = 0.05\n"
        (folder / "task.toml").write_text(timing + task_toml, "utf-8")
        self.browser, self.folder, self.people, self.port = browser, folder, [], 0
        self._server = self.enter_context(ExitStack())
        self.start_server()

    def start_server(self):
        self.address = self._server.enter_context(serving(self.folder, self.port)).address
        self.port = int(self.address.strip("/").rpartition(":")[2])

    def stop_server(self):
        self._server.close()

    def seat(self, kind, participant="P01", size=(320, 160), scripts=()):
        """Open the task. Those who come after the first share no storage with anyone."""
        context = self.browser.contexts[0]
        if self.people:
            context = self.enter_context(self.browser.new_context())
        page = self.enter_context(context.new_page())
        page.set_viewport_size({"width": size[0], "height": size[1]})
        self.callback(context.set_offline, False)
        self.people.append(kind(page, self.address, self.folder, participant, scripts))
        return self.people[-1]

    def frames(self, participant="P01"):
        return pd.read_csv(self.folder / "logs" / f"{participant}.csv")

    def logged(self, participant="P01"):
        """The log's first row of each trial, so that a doubled trial has two."""
        frames = self.frames(participant)
        return frames[frames["time_s"].fillna(0) == 0].reset_index(drop=True)

    def recorded(self, kind, participant="P01"):
        lines = (self.folder / "records" / f"{participant}.jsonl").read_text("utf-8").split("\n")
        return [event for event in map(json.loads, lines[:-1]) if event["kind"] == kind]

    def wait_for_trials(self, count):
        eventually(lambda: len(self.recorded("trial")) == count, f"the storing of {count} trials")

"""What a frame of the task costs, apart from drawing: ``python -m benchmarks.task_frames``

A scripted participant does 1,000 trials of 2 s at 72 Hz, in Action on a screen, and in Action and
Grab in the headset that iwer emulates. A frame's time is the processor time of its whole callback,
so that other programs do not count. WebGL's drawing calls are left out, and the emulator's own work
is left in. Saving runs between frames, so the time of the page's whole main thread is given too.
It needs chromium and ``npm ci``.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from tests.task.participant.driving import AtAScreen, InAHeadset, Lab, chromium, eventually

SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")
TRIALS, AT_A_TIME = 1000, 100


def thread_time_s(inspector) -> float:
    metrics = inspector.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def frame_times_ms(browser, person) -> np.ndarray:
    browser.start_tracing(page=person.page, categories=["blink.user_timing"])
    person.do(f"return timeTrials({AT_A_TIME})")
    events = json.loads(browser.stop_tracing())["traceEvents"]
    marks_us = sorted(event["tts"] for event in events if event["name"] == "frame")
    return np.subtract(marks_us[1::2], marks_us[::2]) / 1000


def measure(browser, folder: Path, kind, setups: list[str]) -> None:
    plan = {"setups": setups, "trials": TRIALS // len(setups), "disparities": [60]}
    with Lab(browser, folder, **plan) as study:
        person = study.seat(kind, scripts=[SCRIPT]).enter()
        inspector = person.page.context.new_cdp_session(person.page)
        inspector.send("Performance.enable", {"timeDomain": "threadTicks"})
        parts_ms, heaps_mb, busy_s = [], [], [thread_time_s(inspector)]
        for done in range(AT_A_TIME, TRIALS + 1, AT_A_TIME):
            parts_ms.append(frame_times_ms(browser, person))
            study.wait_for_trials(done)
            busy_s.append(thread_time_s(inspector))
            inspector.send("HeapProfiler.collectGarbage")
            heaps_mb.append(inspector.send("Runtime.getHeapUsage")["usedSize"] / 1e6)
        eventually(lambda: person.until("done") == "done")
        assert len(study.recorded("trial")) == TRIALS
    all_ms = np.concatenate(parts_ms)
    print(f"{kind.__name__}: {len(all_ms):,} frames, median {np.median(all_ms):.3f} ms, ", end="")
    print(f"99th percentile {np.percentile(all_ms, 99):.3f} ms. For each {AT_A_TIME} trials:")
    print("  median, ms         ", *(f"{np.median(ms):.3f}" for ms in parts_ms))
    print("  99th percentile, ms", *(f"{np.percentile(ms, 99):.3f}" for ms in parts_ms))
    busy_ms = 1000 * np.diff(busy_s) / list(map(len, parts_ms))
    print("  thread, ms a frame ", *(f"{ms:.3f}" for ms in busy_ms))
    print("  heap, MB           ", *(f"{mb:5.2f}" for mb in heaps_mb))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        measure(browser, Path(scratch) / "screen", AtAScreen, ["Action"])
        measure(browser, Path(scratch) / "headset", InAHeadset, ["Action", "Grab"])


if __name__ == "__main__":
    main()

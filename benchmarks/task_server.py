"""Twenty simulated participants post their trials to one ``vrbehavior run`` at the same time.

They post with no pause between trials, and send every tenth twice. Half-way, the server is killed
and started again. Meanwhile the experimenter's overview is fetched and the logs are read.
"""

import socket
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np

import vrbehavior as vb
from tests.task.posting import Page

N_PARTICIPANTS = 20


def start(plan: Path, port: int) -> subprocess.Popen:
    command = [sys.executable, "-m", "vrbehavior", "run", plan, "--port", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    server.stdout.readline()
    return server


def take_part(address: str, participant: str, waits_s: list[float]) -> dict:
    """Return the response time and the number of frames that were sent for each trial."""
    sent = {}
    with Page(address, participant) as page:
        page.open()
        for row in page.trials:
            item = page.trial(row["trial"])
            for _ in range(1 + (row["trial"] % 10 == 0)):
                while True:
                    began_s = time.perf_counter()
                    with suppress(httpx.TransportError):
                        page.send(item).raise_for_status()
                        break
                    time.sleep(0.5)
            waits_s.append(time.perf_counter() - began_s)
            n_frames = len(item["frames"].get("time_s", []))
            sent[participant, str(row["trial"])] = round(item["values"]["rt_s"], 6), n_frames
    return sent


def main() -> None:
    warnings.simplefilter("error", vb.DataWarning)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, waits_s = f"http://127.0.0.1:{port}", []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(N_PARTICIPANTS) as pool:
        plan = Path(folder)
        lists = vb.design(plan, participants=N_PARTICIPANTS, paper=True, order="counterbalanced")
        server, began_s = start(plan, port), time.perf_counter()
        try:
            names = lists["participant"].unique()
            jobs = [pool.submit(take_part, address, name, waits_s) for name in names]
            n_readings, was_killed = 0, False
            while not all(job.done() for job in jobs):
                time.sleep(1)
                httpx.get(f"{address}/api/overview", timeout=60, trust_env=False).raise_for_status()
                if len(waits_s) > len(lists) / 2 and not was_killed:
                    server.kill()
                    server.wait()
                    server, was_killed = start(plan, port), True
                if len(waits_s) > len(lists) / 4 * (n_readings + 1):
                    vb.read(plan / "logs")
                    n_readings += 1
            took_s = time.perf_counter() - began_s
        finally:
            server.terminate()
            server.wait()
        sent = {key: value for job in jobs for key, value in job.result().items()}
        study = vb.read(plan / "logs")
    n_frames = study.samples.groupby(["participant", "trial"], observed=True).size()
    rt_s = study.trials.set_index(["participant", "trial"])["rt_s"].round(6)
    found = {key: (value, n_frames.get(key, 0)) for key, value in rt_s.items()}
    n_whole = sum(found.get(key) == value for key, value in sent.items())
    median_ms, worst_ms = 1000 * np.percentile(waits_s, [50, 99])
    print(
        f"{len(sent):,} trials sent, {len(rt_s):,} logged, {n_whole:,} whole and as they were sent"
    )
    print(f"Killed once: {was_killed}. Readings with no warning meanwhile: {n_readings}")
    print(f"{len(sent) / took_s:.0f} trials a second; people would send {N_PARTICIPANTS / 3:.0f}")
    print(
        f"Wait for the acknowledgement: median {median_ms:.0f} ms, 99th percentile {worst_ms:.0f}"
    )
    sys.exit(found != sent or len(rt_s) != len(sent))


if __name__ == "__main__":
    main()

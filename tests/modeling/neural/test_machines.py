"""Training in several processes, in half precision, and on a device that is not there."""

import json
import os
import subprocess
import sys

import pytest
import torch

from tests.helpers import ROOT
from tests.modeling.neural.small_plans import GENERAL

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


@pytest.fixture(scope="module")
def by_process(tmp_path_factory):
    """What each of two processes noted. One launch does every run, since starting takes longest."""
    root = tmp_path_factory.mktemp("torchrun")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*launcher, *meeting, "-m", "tests.modeling.neural.under_torchrun", root]
    subprocess.run(command, cwd=ROOT, env=os.environ | LOOPBACK, timeout=600, check=True)
    files = {file.name for file in root.glob("smoke/renderer-6/*")}
    assert files == {"checkpoint.safetensors", "log.jsonl"}
    return [json.loads((root / f"{rank}.json").read_text()) for rank in (0, 1)]


@pytest.mark.parametrize(("run", "n_batches"), [("whole", 20 + 20 + 40), ("general", 12 + 8)])
def test_two_processes_share_the_work_and_agree(by_process, run, n_batches):
    first, second = (facts[run] for facts in by_process)
    assert len(first["batches"]) == len(second["batches"]) == n_batches / 2
    assert not set(first["batches"]) & set(second["batches"])
    assert first["weights"] == second["weights"]


@pytest.mark.parametrize(
    ("whole", "resumed", "n_done"), [("whole", "resumed", 5), ("general", "by workers", 8)]
)
def test_two_processes_resume_with_or_without_workers(by_process, whole, resumed, n_done):
    for facts in by_process:
        assert facts[resumed]["batches"] == facts[whole]["batches"][n_done:]
        assert facts[resumed]["weights"] == facts[whole]["weights"]


@pytest.mark.parametrize("recipe", ["smoke", GENERAL], ids=["compact", "general"])
def test_mixed_precision_changes_the_losses_only_a_little(cli, in_tmp, recipe):
    losses = []
    for precision in ("full", "mixed"):
        options = ["--max-steps", 2, f"--{precision}-precision", "-o", precision]
        assert cli("model", "train", recipe, *options).code == 0
        log = (in_tmp / precision / "log.jsonl").read_text().splitlines()
        losses.append([json.loads(line)["loss"] for line in log])
    assert losses[1] != losses[0]
    assert losses[1] == pytest.approx(losses[0], rel=0.1)


@pytest.mark.parametrize(
    ("device", "message"),
    [("gpu", "no device 'gpu'"), (f"cuda:{torch.cuda.device_count()}", "cannot use cuda")],
)
def test_a_missing_device_is_refused_before_any_work(cli, in_tmp, device, message):
    done = cli("model", "train", "smoke", "-o", "run", "--device", device)
    assert (done.code, message in done.err, (in_tmp / "run").exists()) == (2, True, False)

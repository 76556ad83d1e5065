"""Training in several processes, in half precision, and on a device that is not there."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.helpers import ROOT

GENERAL = ROOT / "tests" / "modeling" / "neural" / "general_smoke.toml"
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


def torchrun(folder, last_batch=-1, recipe="smoke"):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    script = [
        ROOT / "tests" / "modeling" / "neural" / "under_torchrun.py",
        folder,
        str(last_batch),
        recipe,
    ]
    done = subprocess.run([*launcher, *meeting, *script], env=os.environ | LOOPBACK, timeout=600)
    if done.returncode == 0:
        return [json.loads(Path(f"{folder}-{rank}.json").read_text()) for rank in (0, 1)]
    return None


def test_two_processes_share_the_work_agree_and_resume(tmp_path):
    first, second = torchrun(tmp_path / "whole")
    assert len(first["batches"]) == len(second["batches"]) == (20 + 20 + 40) / 2
    assert not set(first["batches"]) & set(second["batches"])
    assert first["weights"] == second["weights"]

    assert torchrun(tmp_path / "killed", last_batch=7) is None
    assert {file.name for file in tmp_path.glob("killed/*")} == {
        "checkpoint.safetensors",
        "log.jsonl",
    }
    resumed, _ = torchrun(tmp_path / "killed")
    assert resumed["batches"] == first["batches"][5:]
    assert resumed["weights"] == first["weights"]


def test_the_general_agent_trains_in_two_processes(tmp_path):
    first, second = torchrun(tmp_path / "run", recipe=GENERAL)
    assert not set(first["batches"][:6]) & set(second["batches"][:6])
    assert first["weights"] == second["weights"]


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

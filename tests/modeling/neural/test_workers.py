"""Worker processes draw the same batches as the main one, and end when it stops."""

import multiprocessing
import pickle

import joblib
import pytest
import torch

import vrbehavior as vb
from tests.modeling.neural.small_plans import GENERAL, plan_of
from vrbehavior.modeling.neural.training.batches import Batches, in_order
from vrbehavior.modeling.neural.training.machine import Machine, machine_for


@pytest.fixture(scope="module")
def batches():
    _, make_stage = plan_of(GENERAL).stages["vision"]
    return Batches(make_stage().draw, 0, "vision")


def contents(drawn):
    return [(part.stride(), part.numpy().tobytes()) for part in drawn.batch]


def test_two_workers_draw_the_same_batches_in_order_and_end_on_ctrl_c(batches):
    numbers, seen = range(3, 99, 2), []

    def interrupted(machine):
        with in_order(batches, numbers, machine) as drawn:
            seen.extend(next(drawn) for _ in range(5))
            assert len(workers()) == 2
            raise KeyboardInterrupt

    def workers():
        return set(multiprocessing.active_children()) - others

    others = set(multiprocessing.active_children())
    with machine_for("cpu", 2, None, workers=2) as machine:
        with pytest.raises(KeyboardInterrupt) as stop:
            interrupted(machine)
        assert stop.traceback  # which still holds the iterator
        assert not workers()
        here = [batches[number] for number in numbers[:5]]
        assert torch.get_num_threads() == 2
    assert list(map(contents, seen)) == list(map(contents, here))
    assert all(
        theirs.worker_s > ours.worker_s == 0 for theirs, ours in zip(seen, here, strict=True)
    )


def test_a_worker_that_is_killed_gives_a_message(batches):
    def lose_a_worker():
        others = set(multiprocessing.active_children())
        with in_order(batches, range(9), Machine(torch.device("cpu"), workers=1)) as drawn:
            (worker,) = set(multiprocessing.active_children()) - others
            worker.kill()
            list(drawn)

    with pytest.raises(vb.InputError, match="worker process .* was stopped"):
        lose_a_worker()


def test_a_batch_travels_without_shared_memory(batches):
    sent = pickle.loads(multiprocessing.reduction.ForkingPickler.dumps(batches[0]))
    assert not any(part.is_shared() for part in sent.batch)


@pytest.mark.parametrize(
    ("device", "cores", "n_processes", "n_steps", "expected"),
    [
        ("cpu", 1, 1, 5000, 0),
        ("cpu", 2, 1, 5000, 1),
        ("cpu", 16, 1, 5000, 2),
        ("cpu", 16, 1, 40, 0),
        ("cuda", 16, 1, 5000, 8),
        ("cuda", 16, 4, 5000, 3),
        ("cpu", 2, 4, 5000, 0),
    ],
)
def test_by_default_idle_cores_draw(monkeypatch, device, cores, n_processes, n_steps, expected):
    monkeypatch.setattr(joblib, "cpu_count", lambda: cores)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(n_processes))
    assert Machine(torch.device(device)).workers_for(n_steps) == expected


@pytest.mark.parametrize("command", [("train", "smoke"), ("ablate",)], ids=["train", "ablate"])
def test_a_negative_number_of_workers_is_refused_before_any_work(cli, in_tmp, command):
    done = cli("model", *command, "-o", "run", "--workers", -1)
    assert (done.code, "--workers" in done.err, (in_tmp / "run").exists()) == (2, True, False)

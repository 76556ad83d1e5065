from functools import cache

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from tests.modeling.neural.small_plans import FORMAT_1, few_siamese_pairs
from vrbehavior.modeling.neural.compact.ablations import running, siamese, variants
from vrbehavior.modeling.neural.training.machine import machine_for
from vrbehavior.stimuli import trial_lists

WEIGHTS = FORMAT_1 / "weights.safetensors"
KEPT = {
    "random-projection": ["renderer."],
    "patch-only": ["renderer."],
    "encoder-only": ["renderer."],
    "no-actions": ["renderer.", "symbolic."],
    "one-layer": ["renderer.", "symbolic."],
    "one-layer-no-actions": ["renderer.", "symbolic."],
}


@pytest.fixture(scope="module", autouse=True)
def _few_trials():
    every = cache(trial_lists.paper_trials)

    def few(split="test", *, seed=0):
        return every(split, seed=seed).iloc[:: 3 if seed else 173]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trial_lists, "paper_trials", few)
        patch.setattr(running, "N_TRAINING_TRIALS", 8)
        few_siamese_pairs(patch)
        yield


def ablate(folder, *names, **options):
    with machine_for("cpu", 1, None) as machine:
        return running.ablate(names, folder, machine, WEIGHTS, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ablations")
    ablate(folder)
    return folder


def test_every_ablation_has_a_row(folder):
    table = pd.read_csv(folder / "ablations.csv", index_col="ablation")
    assert table.index.tolist() == list(variants.ABLATIONS)
    assert table.eval("0 <= ci_low <= accuracy <= ci_high <= 1").all()
    cannot_act = table.filter(regex="no-actions|no-renderer|siamese", axis=0)
    assert (cannot_act["failed"] == 0).all()
    assert cannot_act.filter(like="actions_").max(axis=None) == 0


@pytest.mark.parametrize("name", KEPT)
def test_only_the_named_part_changes(folder, name):
    before, after = load_file(WEIGHTS), load_file(folder / name / "checkpoint.safetensors")
    kept = [key for key in before if key.startswith(tuple(KEPT[name]))]
    torch.testing.assert_close(*({k: t[k] for k in kept} for t in (before, after)), rtol=0, atol=0)
    assert not torch.equal(*(t["decision.layers.0.weight"] for t in (before, after)))


def test_an_interrupted_ablation_resumes_to_the_same_scores(folder, tmp_path):
    def interrupt(record):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ablate(tmp_path, "one-layer", report=interrupt)
    assert not (tmp_path / "ablations.csv").exists()
    steps = []
    ablate(tmp_path, "one-layer", report=lambda record: steps.append(record["step"]))
    assert steps == [2]
    torch.testing.assert_close(
        *(load_file(run / "one-layer" / "checkpoint.safetensors") for run in (folder, tmp_path))
    )


def test_an_unknown_name_is_refused_before_any_work(cli, in_tmp):
    done = cli("model", "ablate", "full", "no-eyes", "--weights", WEIGHTS)
    assert (done.code, list(in_tmp.iterdir())) == (2, [])
    assert "no ablation 'no-eyes'" in done.err


def test_a_half_turn_in_the_plane_is_the_picture_upside_down():
    trial = {"shape": ["bbbdddrrb"], "target_deg": 20.0, "movable_deg": 200.0, "is_match": True}
    (target,), (movable,) = siamese.in_plane(pd.DataFrame(trial))
    assert abs(target[::-1, ::-1].astype(int) - movable).max() <= 1

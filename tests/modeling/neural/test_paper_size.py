import json

import numpy as np
import torch
from safetensors.torch import load_file

from tests.modeling.neural.small_plans import keeping_copies, narrow_paper, weights_in
from vrbehavior import modeling
from vrbehavior.modeling.neural.compact.networks import paper_renderer
from vrbehavior.modeling.neural.lookup import training_plan
from vrbehavior.modeling.neural.recipe import load_recipe
from vrbehavior.modeling.neural.training import loop
from vrbehavior.modeling.neural.training.machine import machine_for
from vrbehavior.stimuli import camera, shapes


def test_the_networks_and_data_have_the_papers_sizes():
    plan = training_plan(load_recipe("paper"))
    networks = plan.model
    latent = networks.see(modeling.render("bbbdddrrb", [20]))
    assert latent.shape == (1, 64, 32, 32, 32)
    with torch.no_grad():
        assert networks.symbolic._encode(latent, torch.zeros(1)).shape == (1, 65, 384)
        assert networks.symbolic.read(latent, torch.zeros(1)).shape == (1, 9, 6)
        assert networks.renderer.imagine(latent, torch.ones(1)).shape == (1, 3, 128, 128)
    imagining, describing, deciding = (make() for _, make in plan.stages.values())
    sizes = imagining.azimuth_deg.size, describing.azimuth_deg.size, len(deciding.trials)
    assert sizes == (50_000, 201_600, 38_400)


def test_turning_the_latent_moves_it_as_the_camera_moves():
    def occupancy(azimuth_deg):
        centres = shapes.cube_centres("bbbdddrrb") @ camera.world_to_camera([azimuth_deg])[0].T
        axis = (np.arange(32) + 0.5) / 2 - 8
        depth, row, column = np.meshgrid(axis, axis, axis, indexing="ij")
        apart = np.stack([column, -row, depth], axis=-1)[..., None, :] - centres
        return torch.tensor(np.exp(-np.square(apart).sum(axis=-1)).sum(axis=-1))

    turned = paper_renderer.turned(occupancy(20)[None, None], torch.tensor([70.0])).flatten()
    right, wrong = (np.corrcoef(turned, occupancy(angle).flatten())[0, 1] for angle in (90, -50))
    assert right > 0.99
    assert wrong < 0.7


def test_each_stage_takes_steps_and_resumes(tmp_path):
    whole = tmp_path / "whole"
    with machine_for("cpu", 1, None) as machine:
        loop.train(narrow_paper(), whole, machine, keeping_copies(whole))
        for stage in ("renderer", "symbolic", "decision"):
            halfway = load_file(tmp_path / f"{stage}-1" / "checkpoint.safetensors")
            resumed = load_file(loop.train(narrow_paper(), tmp_path / f"{stage}-1", machine))
            assert weights_in(tmp_path / f"{stage}-1") == weights_in(whole)
            assert any(not x.equal(halfway[n]) for n, x in resumed.items() if n.startswith(stage))
    log = (tmp_path / "whole" / "log.jsonl").read_text().splitlines()
    assert np.isfinite([json.loads(line)["loss"] for line in log]).sum() == 6
    trials = modeling.balanced_trials(8).head(2)
    assert len(modeling.simulate("neural", trials, weights=whole).trials) == 2

import pandas as pd
import pytest

import vrbehavior as vb
from benchmarks.flat_pictures import letter, shown
from benchmarks.pretrained_network import run_example


def test_the_documented_network_answers_from_a_labs_pictures(tmp_path):
    hub = pytest.importorskip("huggingface_hub", reason="transformers is not installed")
    try:
        for file in ("config.json", "model.safetensors"):
            hub.hf_hub_download("facebook/dinov2-small", file)
    except OSError as error:
        pytest.skip(f"the Hugging Face hub cannot be reached ({type(error).__name__})")
    example = run_example()
    assert example["simulated"].trials["rt_s"].gt(0).all()

    shown(letter("F")).save(tmp_path / "F.png")
    shown(letter("F"), mirror=True).save(tmp_path / "mirrored.png")
    trials = pd.DataFrame({"target": "F.png", "movable": ["F.png", "mirrored.png"]})
    answers = vb.modeling.simulate(example["Dino"](noise=0), trials, images=tmp_path).trials
    assert answers["response_match"].tolist() == [True, False]

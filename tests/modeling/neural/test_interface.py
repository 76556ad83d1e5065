"""What every neural agent offers, under each of its names."""

from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT
from vrbehavior.modeling.neural.lookup import AGENTS, load_agent


@pytest.fixture
def pairs(cli, in_tmp):
    cli("stimuli", "-o", "set", "--pairs", 8, "--split", "validation")
    pd.read_csv("set/pairs.csv").head(2).to_csv("set/two.csv", index=False)
    return "set/two.csv"


@pytest.mark.parametrize(("recipe", "name"), [("compact", "neural"), ("general", "neural-general")])
def test_the_name_of_its_recipe_finds_an_agent_too(recipe, name):
    assert load_agent(recipe, None, default="").name == name


@pytest.mark.parametrize(
    ("kind", "part"), [("NeuralAlignerAgent", "perception"), ("NoisyNeuralAgent", "_looks")]
)
def test_a_copy_with_other_weights_has_their_networks(kind, part):
    weights = ROOT / "tests" / "formats" / "run_1" / "weights.safetensors"
    agent = getattr(vb.modeling, kind)()
    other = replace(agent, weights=weights)
    assert list(other.sources) == [str(weights)]
    assert replace(other, weights=None).sources == agent.sources
    assert getattr(replace(other, gain=0.5), part) is getattr(other, part), "it loads only once"


def test_an_unknown_agent_is_refused_with_the_known_ones(pairs):
    with pytest.raises(vb.InputError, match="'aligner'.*Choose one of neural-general, "):
        vb.modeling.judge(pairs, agent="aligner")


@pytest.mark.parametrize("name", AGENTS)
def test_each_judges_files_and_draws_what_it_did(cli, in_tmp, pairs, name):
    done = cli("model", "judge", pairs, "--agent", name, "-o", "out.csv", "--figures", "figures")
    table = pd.read_csv("out.csv")
    assert f"The agent {name} judged 2 pairs" in done.err
    assert table["response_match"].tolist() == table["is_match"].tolist()
    assert sorted(path.name for path in in_tmp.glob("figures/*")) == ["00001.png", "00002.png"]
    files = {role: f"set/{table[role][0]}" for role in ("target", "movable")}
    ax = vb.plot.thinking(files, agent=name)
    plt.close(ax.figure)
    assert ax.get_title("left").startswith(f"The agent {name}.")


@pytest.mark.parametrize("name", AGENTS)
def test_each_prints_its_scores(cli, name):
    done = cli("model", "evaluate", "--agent", name, "--pairs", 8, "--split", "validation")
    assert done.out.startswith(f"The agent {name}, on")
    assert "100.00%" in done.out

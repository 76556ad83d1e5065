"""``model judge`` on pairs and on rows of alternatives, with each kind of agent."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import vrbehavior as vb
from benchmarks.framed_figures import PAGES, printed
from tests.helpers import run_without_torch, write
from vrbehavior.stimuli import camera, chains, pairs
from vrbehavior.stimuli.ray_casting import Scene

SHAPE = "bbbdddrrb"


def cubes(is_same, azimuth_deg):
    shape = SHAPE if is_same else chains.mirror(SHAPE)
    return pairs.picture(Scene(shape, camera.world_to_camera(azimuth_deg), pairs.CENTRE), "grey")


def letter(is_same, angle_deg):
    picture = Image.new("RGB", (160, 160), "white")
    ImageDraw.Draw(picture).text((80, 80), "R", "black", ImageFont.load_default(110), "mm")
    picture = picture if is_same else ImageOps.mirror(picture)
    return picture.rotate(angle_deg, Image.Resampling.BICUBIC, fillcolor="white")


def save_item(name, figures):
    printed(figures, PAGES["rings"], np.random.default_rng(0))[0].save(name)


def save_test(draw):
    """A row whose first and third alternatives match, a mirror pair, and a row of two."""
    target = draw(True, 30)
    save_item(
        "1.png", [target, draw(True, 120), draw(False, 200), draw(True, 300), draw(False, 60)]
    )
    save_item("2.png", [target, draw(False, 120)])
    save_item("3.png", [target, draw(False, 120), draw(True, 200)])


class Says:
    """An agent with a fixed probability for each alternative."""

    def __init__(self, *p_match):
        self.p_match = p_match

    def act(self, stimuli, rng):
        raise AssertionError("it has a formula")

    def expected(self, stimuli):
        each = {f"p_match_{n}": p for n, p in enumerate(self.p_match, 1)}
        return pd.DataFrame(each, stimuli.index)


@pytest.mark.parametrize(
    ("agent", "draw"),
    [(None, cubes), ("general-aligner", cubes), ("flat-aligner", letter)],
)
def test_a_folder_may_mix_pairs_and_rows(cli, in_tmp, agent, draw):
    save_test(draw)
    options = ["--agent", agent] if agent else []
    done = cli("model", "judge", ".", *options, "--figures", "figures")
    judged = pd.read_csv(io.StringIO(done.out), dtype={"choice": str})
    assert set(judged["agent"]) == {agent or "neural-general"}
    assert judged["choice"].fillna("").tolist() == ["1 3", "", "2"]
    np.testing.assert_array_equal(judged["n_alternatives"], [4, np.nan, 2])
    assert judged["response_match"].dropna().to_dict() == {1: False}
    assert judged["p_match_3"].notna().tolist() == [True, False, False]
    assert ("rt_s" in judged) == bool(agent)
    assert not agent or judged["rt_s"][0] > judged["rt_s"][1] > 0
    assert "2 with a choice among alternatives, and 0 with no answer" in done.err
    assert len(list(in_tmp.glob("figures/*.png"))) == 3


def test_the_flat_aligner_needs_no_torch(in_tmp):
    save_item("pair.png", [letter(True, 0), letter(True, 60)])
    done = run_without_torch("model", "judge", in_tmp / "pair.png", "--agent", "flat-aligner")
    assert pd.read_csv(io.StringIO(done.stdout))["response_match"].tolist() == [True]


def test_a_table_names_each_alternative_and_keeps_what_people_did(in_tmp):
    for name, picture in {
        "t": cubes(True, 30),
        "same": cubes(True, 120),
        "mirror": cubes(False, 200),
        "letter": letter(True, 0),
    }.items():
        picture.save(f"{name}.png")
    write(
        "items.csv",
        "Target;Movable;Alternative 1;Alternative 2;RT_s;choice\n"
        "t.png;;mirror.png;same.png;3,5;1\nt.png;;same.png;letter.png;2;2\nt.png;same.png;;;1;\n",
    )
    with pytest.warns(vb.DataWarning, match="1 item got no answer.*with alternative 2"):
        judged = vb.modeling.judge("items.csv")
    assert judged["choice"].fillna("").tolist() == ["2", "", ""]
    assert judged["response_match"].tolist() == [pd.NA, pd.NA, True]
    assert judged.loc[0, ["RT_s_in_file", "choice_in_file"]].tolist() == ["3,5", "1"]
    assert list(judged)[:3] == ["target", "movable", "alternative_1"]


@pytest.mark.parametrize(
    ("p_match", "matches", "choice", "reason"),
    [
        ((0.9, 0.6, 0.7, 0.1), None, "1 2 3", ""),
        ((0.9, 0.6, 0.7, 0.1), 2, "1 3", ""),
        ((0.1, 0.2, 0.4, 0.3), 2, "3 4", ""),
        ((0.1, 0.2, 0.4, 0.3), None, "", "no alternative the same"),
        ((0.9, 0.0, 0.0, 0.0), 2, "", "equally likely"),
        ((0.9, 0.6, 0.7, 0.1), 4, "", "too few alternatives"),
    ],
)
@pytest.mark.filterwarnings("ignore:1 item got no answer")
def test_it_chooses_the_same_ones_or_as_many_as_match(in_tmp, p_match, matches, choice, reason):
    save_item("row.png", [letter(True, 0)] * 5)
    judged = vb.modeling.judge("row.png", agent=Says(*p_match), matches=matches)
    assert judged["choice"].fillna("")[0] == choice
    assert reason in judged["reason"][0] if reason else pd.isna(judged["reason"][0])


def test_an_agent_without_a_formula_is_simulated(in_tmp):
    class Coin:
        def act(self, stimuli, rng):
            assert vb.modeling.pictures_of(stimuli.head(1))[1][0].width > 24
            says = {"response_match": rng.random(len(stimuli)) < 0.8, "rt_s": 2.0}
            return pd.DataFrame(says), pd.DataFrame()

    save_item("pair.png", [letter(True, 0), letter(True, 60)])
    item = vb.modeling.judge("pair.png", agent=Coin()).iloc[0]
    assert item[["agent", "response_match", "rt_s"]].tolist() == ["Coin", True, 2.0]
    assert item["p_match"] == pytest.approx(0.8, abs=0.06)


def test_only_a_turn_about_the_tests_axis_makes_figures_the_same(in_tmp):
    save_item("pair.png", [cubes(True, 30), cubes(True, 30).rotate(90)])
    said = {
        axis: vb.modeling.judge("pair.png", axis=axis)["response_match"][0]
        for axis in ("any", "picture-plane", "vertical")
    }
    assert said == {"any": True, "picture-plane": True, "vertical": False}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("image\na.png\nb.png\n", [], "row 3, column image: there is no file"),
        ("name,file\nx,a.png\n", [], "no column of this table names picture files"),
        ("target,movable\na.png,a.png\na.png,\n", [], "row 3: this row does not name a picture"),
        ("target,alternative_1,alternative_2\na.png,,a.png\n", [], "row 2: this row does not"),
        ("image\na.png\n", ["--matches", 0], "number of matches cannot be 0"),
        ("image\na.png\n", ["--axis", "up"], "picture-plane"),
        ("image\na.png\n", ["--agent", "flat-aligner", "--axis", "vertical"], "only about the"),
    ],
)
def test_bad_input_is_refused(cli, in_tmp, table, options, message):
    letter(True, 0).save("a.png")
    write("items.csv", table)
    done = cli("model", "judge", "items.csv", *options, "-o", "out.csv")
    assert (done.code, (in_tmp / "out.csv").exists()) == (2, False)
    assert message in done.err

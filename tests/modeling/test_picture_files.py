"""Which file a picture's name means, and that it is perceived once, and again if it changes."""

import pandas as pd
import pytest
from PIL import Image, ImageOps

import vrbehavior as vb
from tests.helpers import write
from tests.modeling.test_choosing import AGENT, Looker, from_names, items
from tests.polygons import draw_items
from vrbehavior.modeling import figures
from vrbehavior.modeling.pictures import located


def test_a_picture_that_changes_is_seen_anew(tmp_path):
    trials, agent = draw_items(tmp_path, n_shapes=1).head(1), vb.modeling.FlatAlignerAgent()

    def share_of_same():
        done = vb.modeling.simulate(agent, trials, 20, images=tmp_path)
        return done.trials["response_match"].mean()

    assert share_of_same() > 0.8
    path = tmp_path / trials["movable"][0]
    ImageOps.mirror(Image.open(path)).save(path)
    assert share_of_same() < 0.2


def logs_in_two_folders(folder, sides_by_name):
    """Write a log for each participant, beside their own pictures. Both answer rightly."""
    for who, sides in zip(("P1", "P2"), sides_by_name, strict=True):
        (folder / who).mkdir()
        for name, side in sides.items():
            Image.new("RGB", (side, side)).save(folder / who / name)
        is_match = len(set(sides.values())) == 1
        row = dict(zip(("target", "movable"), sides, strict=True)) | {"participant": who, "rt_s": 2}
        row |= {"trial": 1, "disparity_deg": 60, "is_match": is_match, "response_match": is_match}
        write(folder / who / "log.csv", pd.DataFrame([row]))
    return vb.analyze(vb.read([folder / "P1" / "log.csv", folder / "P2" / "log.csv"]))


def test_pictures_are_found_beside_each_log(tmp_path):
    sides = [{"a.png": 50, "b.png": 50}, {"a.png": 50, "c.png": 60}]
    scores = vb.modeling.log_likelihood(Looker(), logs_in_two_folders(tmp_path, sides))
    assert (scores["answer"] > -0.05).all()


def test_a_name_that_fits_two_pictures_is_refused_only_to_an_agent_that_looks(tmp_path):
    humans = logs_in_two_folders(tmp_path, [{"a.png": 50, "b.png": 50}, {"a.png": 50, "b.png": 60}])
    with pytest.raises(vb.InputError, match=r"different pictures named b\.png"):
        vb.modeling.log_likelihood(Looker(), humans)
    assert vb.modeling.log_likelihood("oracle", humans)["answer"].notna().all()


@pytest.mark.parametrize("folder", ["C:\\Users\\lab\\stimuli\\", "/gone/stimuli/", "stimuli/"])
def test_leading_folders_are_dropped_where_nothing_is_found_with_them(tmp_path, folder):
    (tmp_path / "stimuli").mkdir()
    path = tmp_path / "stimuli" / "a.png"
    write(path, "")
    trials = pd.DataFrame({"image": [folder + "a.png"]})
    for where in ({"images": path.parent}, {"logs": [str(tmp_path / "data" / "log.csv")]}):
        assert located(trials, **where)["image"].tolist() == [str(path)]


def test_two_names_never_come_to_mean_one_file(tmp_path):
    write(tmp_path / "a.png", "")
    trials = pd.DataFrame({"image": ["easy/a.png", "hard/a.png"]})
    assert located(trials, tmp_path)["image"].nunique() == 2


def test_a_wrong_folder_is_refused_although_the_logs_have_pictures_beside_them(tmp_path):
    humans = logs_in_two_folders(tmp_path, [{"a.png": 50, "b.png": 50}] * 2)
    with pytest.raises(vb.InputError, match="holds none of the pictures"):
        vb.modeling.log_likelihood(Looker(), humans, images=tmp_path)


def test_a_picture_in_many_rows_is_opened_once(tmp_path, monkeypatch):
    trials = draw_items(tmp_path, n_shapes=1).head(2)
    opened, read = [], figures.read_picture
    monkeypatch.setattr(figures, "read_picture", lambda path: opened.append(path) or read(path))
    vb.modeling.simulate(Looker(), trials, 50, images=tmp_path)
    assert len(opened) == 3
    opened.clear()
    timed = vb.modeling.TimedAgent("flat-aligner")
    for seed in range(2):
        vb.modeling.simulate(timed, trials, seed=seed, images=tmp_path)
    assert len(opened) == 3


def test_a_pair_is_perceived_once_wherever_its_alternative_stands():
    seen = []

    def counting(stimuli):
        seen.extend(stimuli["movable"])
        return from_names(stimuli)

    trials = pd.concat([items(["same", "other"]), items(["other", "same"])], ignore_index=True)
    vb.modeling.AlignerAgent(perception=counting).expected(trials)
    assert len(seen) == len(set(seen)) == 18


@pytest.mark.parametrize("agent", ["aligner", "quadrant", "corrective"])
def test_an_agent_that_does_not_look_names_those_that_do(agent):
    with pytest.raises(vb.InputError, match="general-aligner for cube figures"):
        vb.modeling.simulate(agent, items(["same", "other"]))


def test_no_path_reaches_the_table_of_participants(tmp_path):
    people = vb.modeling.simulate(AGENT, items(["same", "other"], 3))
    write(tmp_path / "t.png", "")
    assert (
        str(tmp_path) not in vb.modeling.fit_participants(AGENT, people, images=tmp_path).to_csv()
    )

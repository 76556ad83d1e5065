"""The commands on a lab's own log of pictures, whose columns a layout file names."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import vrbehavior as vb
from tests.helpers import write
from vrbehavior.report import models

FLAT = ["--agent", "flat-aligner"]
LOG = ["log.csv", "--layout", "lab.toml", "--images", "pictures"]


@pytest.fixture
def log(in_tmp):
    """Six made-up people choose the left or the right of two letters, in 12 items."""
    (in_tmp / "pictures").mkdir()
    items = []
    for letter in "RFJG":
        upright = Image.new("L", (80, 80))
        ImageDraw.Draw(upright).text((40, 40), letter, 255, ImageFont.load_default(50), "mm")
        for angle_deg in (30, 90, 150):
            is_left, row = len(items) % 2, Image.new("L", (240, 80))
            shown = [upright, ImageOps.mirror(upright)][:: 1 if is_left else -1]
            for place, figure in enumerate([upright.rotate(angle_deg), *shown]):
                row.paste(figure, (80 * place, 0))
            row.save(f"pictures/{letter}{angle_deg}.png")
            items.append((f"{letter}{angle_deg}.png", "left" if is_left else "right"))
    table = pd.DataFrame(
        [(f"P{n}", *item) for n in range(6) for item in items],
        columns=["participant", "stimFile", "correct_side"],
    )
    table["correct"] = np.random.default_rng(0).random(len(table)) < 0.8
    write("lab.toml", '[columns]\nimage = "stimFile"')
    table.to_csv("log.csv", index=False)
    return table


def test_judge_offers_the_line_for_a_column_of_another_name(cli, log):
    assert 'image = "stimFile"' in cli("model", "judge", "log.csv", *FLAT).err


def test_a_judged_log_counts_each_item_once_and_can_be_reported(cli, in_tmp, log):
    two = log[log["stimFile"].isin(["R30.png", "R90.png"])]
    pd.concat([pd.DataFrame({"participant": ["P0"]}), two]).to_csv("two.csv", index=False)
    done = cli("model", "judge", "two.csv", *LOG[1:], *FLAT, "--figures", "figures")
    assert "No picture is named in row 2" in done.err
    assert "judged 2 items" in done.err
    assert sorted(path.name for path in in_tmp.glob("figures/*")) == ["00001.png", "00002.png"]

    cli("model", "judge", *LOG, *FLAT, "-o", "judged.csv")
    judged = pd.read_csv("judged.csv")
    assert judged["image"].tolist() == log["stimFile"].tolist()
    assert judged["choice"].tolist() == log["correct_side"].map({"left": 1, "right": 2}).tolist()
    assert cli("report", *LOG, "--model", "judged.csv").code == 0
    assert "Correlation with people over items" in (in_tmp / "report.html").read_text("utf-8")


def test_predict_reads_the_key_as_a_log_writes_it(log):
    log = log.head(3).rename(columns={"stimFile": "Image"})
    log.assign(correct_side=["right", "left", "left"]).to_csv("items.csv", index=False)
    with pytest.warns(vb.DataWarning, match="1 item got no prediction.*listed as '1'.*R150.png"):
        items = vb.modeling.predict_items("items.csv", agent="flat-aligner", images="pictures")
    assert items.iloc[:, 0].tolist() == ["R30.png", "R90.png", "R150.png"]
    assert items["rt_s"].notna().tolist() == [True, True, False]


def test_a_study_without_times_gets_no_empty_table_of_distances(cli, in_tmp, log):
    quick = ["--splits", 1, "--repeats", 1, "--jobs", 1]
    cli("compare", *LOG, "--model", "flat-aligner", *quick, "-o", "out.csv")
    assert sorted(path.name for path in in_tmp.glob("out*")) == ["out.csv", "out_likelihoods.csv"]


def test_the_report_scores_an_agent_of_pictures_by_item_too(in_tmp, log, monkeypatch):
    monkeypatch.setattr(models, "compare", partial(vb.compare, n_splits=1, repeats=1, n_jobs=1))
    monkeypatch.setattr(models, "compare_items", partial(vb.compare_items, n_splits=1, n_jobs=1))
    people = vb.analyze(vb.read("log.csv", layout="lab.toml"))
    options = {"images": "pictures", "axis": "any", "weights": None, "strict": False}
    sections, _ = models.sections(people, "flat-aligner", **options)
    assert [len(section.tables) > 0 for section in sections] == [True, True]


def test_recover_finds_the_pictures(cli, log):
    done = cli("recover", *LOG, "--model", "flat-aligner", "--studies", 3, "--jobs", 1)
    assert (done.code, "Parameter recovery" in done.out) == (0, True)

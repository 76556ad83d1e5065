"""Plant a marker wherever a user can put text or a date, share by default, and look for it."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import KEY, as_stick, read_quietly, write
from tests.sharing.test_anonymising import found
from tests.sharing.test_bids import validator_errors
from vrbehavior.data.measures import MEASURES
from vrbehavior.io.export.bids.codebook import descriptions
from vrbehavior.study_file import StudyFile
from vrbehavior.synthetic.grabbing import grabbing_log

MARKER = "marmot"
DATES = [20310305, 1930454321, 47912]  # as digits, in Unix time and as a spreadsheet counts days
SPELLINGS = ["Marmot{}", "{}marmot", "MARMOT é {}", "=marmot{}", "C:\\{}\\marmot.png", "李marmot{}"]
N_PEOPLE, N_TRIALS = 4, 8

STUDY = """
version = 1
title = "Marmot's thesis"
withdrawn = ['{withdrawn}']
[data]
logs = "marmot logs"
layout = "marmot.toml"
participants = "marmots.csv"
name_pattern = "marmot_{{marmot_file}}.csv"
skip_invalid = true
[keep]
marmot_kept = "marmot yes"
[exclusions]
participants = {{ '{excluded}' = "marmot felt sick" }}
max_rt_s = {max_rt_s}
trim_mad = 2
trim_within = ["marmot_kept"]
"""


def simulated_log(kind, seed):
    """A log in our own column names, and the lines of a layout that it needs."""
    if kind == "hand":
        return grabbing_log(N_PEOPLE, N_TRIALS, loss_share=0.01, seed=seed).log, ""
    quest = vb.synthetic.quest_log(N_PEOPLE, N_TRIALS, seed=seed).log
    study = read_quietly(quest)
    trials = study.trials.drop(columns="has_trace")
    if kind == "deflection":
        frames = as_stick(study).drop(columns="rt_s")
        return trials.merge(frames, on=KEY), "[trace]\ngain_deg_s = 360\n"
    if kind == "angles":
        return trials.merge(study.samples, on=KEY, how="left"), ""
    return trials, ""


def planted_study(kind, seed):
    rng = np.random.default_rng(seed)
    log, layout = simulated_log(kind, seed)
    log = log.reset_index(drop=True)
    person, trial = (pd.Series(pd.factorize(log[name])[0]) for name in ("participant", "trial"))

    def marked(numbers, *, may_be_date=True):
        if may_be_date and rng.random() < 0.3:
            return numbers + rng.choice(DATES)
        return numbers.map(str(rng.choice(SPELLINGS)).format)

    names = marked(person, may_be_date=False)
    planted = {"participant": names, "trial": marked(trial), "session": marked(person * 0)}
    for name in ("setup", "cohort", "shape", "movable_shape"):
        planted[name] = marked(rng.choice([0, 1]) * (person % 2))
    # The columns that the package knows, but that a lab may fill with anything.
    for name, meaning in descriptions("trials").items():
        if meaning.startswith(("In lists", "In logs", "The block")) and rng.random() < 0.5:
            planted[name] = marked(trial % 2)
    planted |= {"Marmot note": marked(trial), "marmot_day": DATES[0], "marmot_count": trial}
    planted["marmot_kept"] = np.where(trial == 0, "marmot no", "marmot yes")
    log = log.assign(**planted).astype({"rt_s": object})
    max_rt_s = log["rt_s"][person < 2].max() - 0.001
    log.loc[(person == 0) & (trial == 1), "rt_s"] = "marmot forgot"
    for number, own in log.rename(columns={"rt_s": "marmot time"}).groupby(person):
        write(f"marmot logs/marmot_{DATES[0] + number}.csv", own)
    write("marmot logs/marmot notes.pdf", "marmot")
    write("marmot.toml", f'version = 1\n[columns]\nrt = "marmot time"\n[units]\nrt = "s"\n{layout}')
    people = names.unique().tolist()
    write("marmots.csv", pd.DataFrame({"id": people, "marmot mail": "marmot", "born": DATES[2]}))
    text = STUDY.format(withdrawn=people[3], excluded=people[2], max_rt_s=max_rt_s)
    return write("marmot study.toml", text)


def numbers_by_key(behavior, key):
    """Every table's numbers, with the participants in the order of their names."""
    measures = {name: behavior[name] for name in MEASURES if name not in behavior}
    for table in (behavior.trials.assign(**measures), behavior.samples, behavior.actions):
        who = table["participant"].map(lambda code: key.get(code, code))
        table = table.take(np.argsort(who.to_numpy(), kind="stable")).reset_index(drop=True)
        yield table.select_dtypes(["number", "bool", "boolean"])


@pytest.mark.parametrize("seed", range(6))
def test_no_byte_holds_the_studys_text_and_every_number_reads_back(seed, cli, in_tmp):
    study = planted_study(["hand", "angles", "deflection", "times"][seed % 4], seed)
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        original = StudyFile.beside(study).run()
        if seed < 4:
            result = cli("share", study, "-o", "public")
            assert result.code == 0, result.err
        else:  # in Python, after a save, and with the columns that a script can add or replace
            texts = dict.fromkeys(["simulated", "practice", "why_unknown", "marmot_new"], "marmot")
            original = original.assign(**texts).filter(original["rt_s"] > 1.2, reason="marmot")
            original.save("marmot saved")
            vb.share(vb.load("marmot saved"), "public")
        back = vb.analyze(vb.read("public"))
    assert found("marmot logs", [MARKER, str(DATES[0])]) == [MARKER, str(DATES[0])]
    assert found("public", [MARKER, *(f"\t{str(date)[:-1]}" for date in DATES), "2031030"]) == []
    assert validator_errors("public") == []

    key = dict(pd.read_csv("public.key.csv", dtype=object)[["code", "participant"]].to_numpy())
    key = {code: name.removeprefix("'") for code, name in key.items()}
    for ours, theirs in zip(numbers_by_key(back, key), numbers_by_key(original, {}), strict=True):
        is_date = (theirs.astype(float) >= min(DATES)).any()
        theirs = theirs.loc[:, ~is_date & ~theirs.columns.str.startswith(MARKER)]
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert len(back.exclusions) >= 2
    assert Path("public.key.csv").stat().st_mode & 0o077 == 0

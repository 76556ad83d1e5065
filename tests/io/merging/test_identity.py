"""One name that may be two people, two names that may be one, and columns that are ignored."""

import re
from pathlib import Path

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT, as_frames, read_quietly, small_log, write

pytestmark = pytest.mark.usefixtures("in_tmp")

TIMES_S = {"sham": 1.0, "real": 3.0}


def table(**columns):
    known = {"subject": "S1", "trial": [1, 2], "disparity": 60, "correct": 1, "rt": 1.5}
    return pd.DataFrame(known | columns)


def offered(section, key, *arguments, **options):
    """Write the layout file that the refusal of a read offers."""
    with pytest.raises(vb.InputError) as caught:
        vb.read(*arguments, **options)
    line = re.search(rf'\b{key} = (\[.*?\]|".*?")', str(caught.value))[0]
    return write("offered.toml", f"[{section}]\n{line}")


def in_folders():
    for group, rt in TIMES_S.items():
        write(f"logs/{group}/S1.csv", table(rt=rt).drop(columns="subject"))
    return "logs", {"name_pattern": "{group}/*.csv"}


def in_a_column():
    return pd.concat([table(group=group, rt=rt) for group, rt in TIMES_S.items()]), {}


def with_no_trial_numbers():
    return in_a_column()[0].drop(columns="trial"), {}


@pytest.mark.parametrize("study", [in_folders, in_a_column, with_no_trial_numbers])
def test_one_name_in_two_groups_is_refused_with_two_lines_that_both_work(study):
    source, options = study()
    for section, key, expected in [
        ("participants", "changed_group", {("S1", "sham"): 1, ("S1", "real"): 3}),
        ("columns", "participant", {("sham-S1", "sham"): 1, ("real-S1", "real"): 3}),
    ]:
        read = read_quietly(source, layout=offered(section, key, source, **options), **options)
        assert read.trials.groupby(["participant", "group"])["rt_s"].mean().to_dict() == expected
        read.save(key)
        assert len(read_quietly(key).trials) == 4
    assert set(read.trials["session"]) == {"1"}


def test_groups_that_a_sheet_gives_to_sessions():
    logs = [table(session=1), table(session=2)]
    sheet = write("people.csv", "subject,session,Group\nS1,1,sham\nS1,2,real\n")
    for section, key, names in [
        ("participants", "changed_group", ["S1", "S1"]),
        ("columns", "participant", ["S1-1", "S1-2"]),
    ]:
        layout = offered(section, key, logs, participants=sheet)
        trials = vb.read(logs, layout=layout, participants=sheet).trials
        assert trials["participant"][::2].tolist() == names
        assert trials["group"][::2].tolist() == ["sham", "real"]


@pytest.mark.parametrize(
    "sheet", ["group,ID,age\nsham,S1,20\nreal,S01,30\n", "ID,age\nsham-S1,20\nreal-S1,30\n"]
)
def test_a_sheet_gives_the_fields_of_the_name_or_the_whole_name(sheet):
    layout = write("lab.toml", 'columns.participant = ["group", "participant"]')
    trials = vb.read(in_a_column()[0], layout=layout, participants=write("p.csv", sheet)).trials
    assert trials.groupby("participant")["age"].first().to_dict() == {"real-S1": 30, "sham-S1": 20}


def test_frames_are_named_from_columns_of_any_name():
    frames = as_frames(vb.read(small_log())).rename(columns={"participant": "Code"})
    frames = pd.concat([frames.assign(Place=place) for place in ("north", "south")])
    study = read_quietly(frames, layout=write("l.toml", 'columns.participant = ["place", "Code"]'))
    assert study.trials["participant"].tolist() == ["north-Zoë"] * 3 + ["south-Zoë"] * 3


@pytest.mark.parametrize(
    ("layout", "site", "message"),
    [
        ('participant = ["side", "subject"]', "a", "from 'side', which is neither"),
        ('participant = ["site", "subject"]', ["a", ""], "row 3: .* one is empty"),
        ("participant = []", "a", "Name a column"),
        ('ignore = ["side"]', "a", "No file has the column 'side'"),
        ('ignore = ["rt"]\nrt = "RT"', "a", "both uses the column 'RT' and ignores it"),
    ],
)
def test_lines_that_do_not_fit_are_refused(layout, site, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(table(site=site), layout=write("lab.toml", f"[columns]\n{layout}"))


def test_visits_and_groups_of_stimuli_are_no_groups_of_people():
    log = table(trial=range(4), visit=["pre", "pre", "post", "post"], group=[*"abab"])
    assert set(vb.read(log).trials["participant"]) == {"S1"}


@pytest.mark.parametrize("other", ["s1", "S01", "S-1", "S1 - Copy", "S1 (2)"])
def test_names_that_look_alike_are_refused_until_the_layout_says(other):
    logs = [table(session=1), table(session=2), table(session=3, subject=other)]
    same = offered("participants", "similar_names", logs)
    assert set(vb.read(logs, layout=same).trials["participant"]) == {"S1"}
    different = write("lab.toml", same.read_text().replace("same", "different"))
    assert set(vb.read(logs, layout=different).trials["participant"]) == {"S1", other}


def test_numbers_that_are_parted_elsewhere_do_not_look_alike():
    names = ["1-11", "11-1", "111", "S10", "S1", "S100"]
    assert vb.read([table(subject=name) for name in names]).trials["participant"].nunique() == 6


def test_a_bare_table_is_held_to_the_same_rules():
    trials = vb.read([table(group="Sham"), table(subject="S2", group="Sham")]).trials
    for changes, message in [
        ({"participant": ["S1", "S1", "s1", "s1"]}, "differ only in spaces, letter case"),
        ({"participant": "S1", "group": [*"aabb"]}, "have more than one group"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            vb.stats.response_times(trials.assign(**changes))
    trials = trials.assign(group=["Sham", "Sham", "sham", "sham"], is_match=True)
    assert vb.stats.response_times(trials, by="group")["group"].tolist() == ["Sham"]


def test_an_ignored_trial_number_leaves_the_order_of_the_rows():
    log = table(trial=[1, 1, 2, 2], rt=[4, 3, 2, 1], disparity=[0, 60, 120, 180])
    trials = vb.read(log, layout=offered("columns", "ignore", log)).trials
    assert trials[["trial", "rt_s"]].to_numpy().tolist() == [["1", 4], ["2", 3], ["3", 2], ["4", 1]]


def test_ignoring_one_of_two_candidates_settles_the_field():
    layout = write("lab.toml", 'columns.ignore = "PPID"\nkeep.ppid = "x"')
    trials = read_quietly(table(ppid=["x", "y"]), layout=layout).trials
    assert (trials["participant"].tolist(), "ppid" in trials) == (["S1"], False)


def test_a_layout_of_version_2():
    log = table(site="a", rt=[1.5, 8.2], accuracy=[100, 50])
    trials = read_quietly(log, layout=Path(ROOT, "tests/formats/layout_2.toml")).trials
    assert (set(trials["participant"]), trials["rt_s"].count()) == ({"a-S1"}, 1)


def test_a_group_column_is_one_in_any_letter_case():
    logs = [table(Group="sham"), table(subject="S2", group="real")]
    assert vb.read(logs).trials["Group"].tolist() == ["sham", "sham", "real", "real"]


def test_cohorts_differ_between_a_persons_sessions_but_not_within_one():
    assert len(vb.read([table(cohort=n, session=n) for n in (1, 2)]).trials) == 4
    with pytest.raises(vb.InputError, match="more than one cohort"):
        vb.read([table(cohort=n).drop(columns="trial") for n in (1, 2)])


def test_names_that_a_spreadsheet_saved_as_numbers():
    assert vb.read(table(trial=["9.0E+00", "1.0E+01"])).trials["trial"].tolist() == ["9", "10"]
    with pytest.raises(vb.InputError, match="a spreadsheet rounded"):
        vb.read(table(subject="2.02403E+11"))


def test_a_folder_of_participants_is_a_group_unless_it_is_an_occasion():
    source, _ = in_folders()
    options = {"name_pattern": "{condition}/{participant}.csv"}
    for section, key, n in [("participants", "changed_group", 1), ("columns", "participant", 2)]:
        read = read_quietly(source, layout=offered(section, key, source, **options), **options)
        assert (len(read), read["participant"].nunique()) == (4, n)
    assert set(read_quietly(source, name_pattern="{visit}/*.csv")["participant"]) == {"S1"}
    for condition in TIMES_S:
        write(f"within/S1/{condition}/log.csv", table().drop(columns="subject"))
    assert len(read_quietly("within", name_pattern="{participant}/{condition}/log.csv")) == 4


@pytest.mark.parametrize("copy", ["S1_backup", "S1-copy2", "S1_bak"])
def test_a_copy_that_someone_named_is_no_second_person(copy):
    for name in ("S1", copy):
        write(f"logs/{name}.csv", table().drop(columns="subject"))
    with pytest.raises(vb.InputError, match="look alike"):
        vb.read("logs")

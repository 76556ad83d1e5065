"""Nothing that tells who took part, or when, is left in any byte of an anonymised data set."""

import re
import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import KEY, analyzed, read_quietly, small_log, write
from vrbehavior.data import unknown
from vrbehavior.sharing.mentions import pattern_of
from vrbehavior.synthetic.grabbing import grabbing_log

PEOPLE = ["Anna_K", "Bertil_Q", "Chloé_M", "Dmitri_V", "Esther_W"]
SECRETS = [
    *["anna", "bertil", "chlo", "dmitri", "esther", "karenina", "smith", "dizzy", "vomit"],
    *["2024", "1709", "clinic", "rawlog", "example.org", "thesis", "people.csv", "7654321"],
]
STUDY = """
version = 1
title = "Smith's thesis"
withdrawn = ["Esther_W"]
[data]
logs = "clinic"
participants = "people.csv"
name_pattern = "rawlog_{who}_{taken}.csv"
skip_invalid = true
[exclusions]
participants = { Dmitri_V = "Dmitri had to vomit", Esther_W = "also dizzy" }
max_rt_s = 3
"""


def found(folder, secrets=SECRETS):
    """The secrets in any name or byte. Hashes and codes are random, and may spell anything."""
    paths = list(Path(folder).rglob("*"))
    data = b"\n".join([*(bytes(p) for p in paths), *(p.read_bytes() for p in paths if p.is_file())])
    data = re.sub(rb"[0-9a-f]{64}", b"", data).lower()
    return [secret for secret in secrets if secret.lower().encode() in data]


def share_quietly(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        return vb.share(*arguments, **options)


@pytest.fixture
def study(in_tmp):
    for number, name in enumerate(PEOPLE):
        log = small_log(response_time_sec=f"2.{number}5").assign(
            subject_ID=name,
            session_ID=f"2024-03-0{number + 1}",
            trial_ID=[f"{name}_{trial}" for trial in (1, 2, 3)],
            cohort_ID="Dr. Smith",
            block="20240305",
            shape_description=["bbbdddrrb", f"C:\\clinic\\{name}.png", "bbbdddrrb"],
            notes="felt dizzy",
            experimenter="Smith",
            partner=f"with{PEOPLE[number - 1]}",
            clock=1709640000 + number,
            student=7654321 + number,
            confidence=[1, 2, 3],
            **{f"seen_by_{name}": 1},
        )
        log.loc[3] = log.loc[0].to_dict() | {"trial_ID": f"{name}_4", "response_time_sec": name}
        write(f"clinic/rawlog_{name.replace('_', '')}_2024030{number + 1}.csv", log)
    sheet = {"id": PEOPLE, "name": "Karenina", "mail": "a@example.org", "age": range(20, 25)}
    write("people.csv", pd.DataFrame(sheet).assign(group=list("aabbb")))
    return write("study.toml", STUDY)


def test_no_byte_tells(cli, study):
    assert cli("share", study, "-o", "plain", "--keep-names", "--column", "name,mail").code == 0
    assert set(SECRETS) - set(found("plain")) == {"esther", "vomit", "rawlog", "people.csv"}
    result = cli("share", study, "-o", "public")
    assert (result.code, found("public")) == (0, [])
    assert "'notes'" in result.err
    trials = read_quietly("public").trials
    assert not {"age", "group", "confidence"} & set(trials.columns)
    assert trials[["session", "trial"]].to_numpy().tolist() == [["1", "1"], ["1", "2"]] * 3
    assert "whose data are not included: 1" in Path("public/README").read_text()


def test_naming_a_column_does_not_let_identifiers_dates_or_paths_through(study):
    named = ["partner", "clock", "student", "mail", "who", "taken", "session", "shape", "block"]
    shared = share_quietly(study, "public", columns=[*named, "Age", "confidence"])
    assert found("public") == []
    assert sorted(shared.trials["age"].unique()) == [20, 21, 22]
    assert shared.trials["confidence"].tolist() == [1, 2] * 3
    assert list(pd.read_table("public/participants.tsv"))[2:] == ["mail", "age"]
    with pytest.raises(vb.InputError, match="name of the column 'seen_by_Anna_K'"):
        share_quietly(study, "other", columns="seen_by_Anna_K")
    with pytest.raises(vb.InputError, match="title"):
        share_quietly(study, "other", title="Anna's study")


def test_the_key_leads_back_to_the_same_trials_and_actions(example, in_tmp):
    trimmed = vb.exclude.by_rt_limits(example, max_s=4)
    shared = vb.share(trimmed, "public")
    back, key = analyzed("public"), pd.read_csv("public.key.csv", index_col="code")["participant"]
    for name in ("trials", "actions", "samples", "exclusions"):
        ours, theirs = getattr(back, name), getattr(trimmed, name)
        pd.testing.assert_frame_equal(ours, getattr(shared, name))
        assert ours["participant"].is_monotonic_increasing, "the order must not be the names'"
        ours = ours.assign(participant=ours["participant"].map(key).astype(theirs["trial"].dtype))
        ours = ours.sort_values("participant", kind="stable", ignore_index=True)
        pd.testing.assert_frame_equal(ours, theirs)


def test_codes_are_random_but_stay_with_their_key(cli, in_tmp):
    def codes(folder, *options):
        assert cli("share", "--example", "-o", folder, *options).code == 0
        return dict(pd.read_csv(f"{folder}.key.csv").to_numpy().tolist())

    first = codes("one")
    assert not set(first.values()) & set(codes("two").values())
    gone = first.pop("simulated-02")
    assert codes("one", "--withdrawn", "simulated-02") == first
    assert found("one", [gone]) == []
    assert (
        "holds an anonymised data set"
        in cli("share", "--example", "-o", "one", "--keep-names", "--withdrawn", "simulated-02").err
    )
    Path(".vrbehavior-withdrawn.toml").unlink()
    write("three.key.csv", "my,notes\n")
    assert "not as vrbehavior wrote it" in cli("share", "--example", "-o", "three").err
    assert Path("three.key.csv").read_text() == "my,notes\n"
    assert not Path("three").exists()


def test_the_withdrawn_leave_only_a_count(cli, study):
    assert (
        cli("share", study, "-o", "public", "--keep-names", "--withdrawn", "Anna_K,Chloé_M").code
        == 0
    )
    their_times = ["2.05\t", "2.25\t", "2.45\t"]
    assert found("public", ["anna", "chlo", "esther", *their_times, "2.15\t"]) == ["2.15\t"]
    assert read_quietly("public").settings["n_withdrawn"] == 3
    result = cli("share", study, "-o", "other", "--withdrawn", "anna_k")
    assert (result.code, "no participant 'anna_k' to withdraw" in result.err) == (2, True)
    assert "the participant withdrew" in cli("count-actions", study).err


def test_a_withdrawn_name_goes_from_the_others_text_and_ordinary_words_stay(in_tmp):
    texts = ["numeric", "withEric", "ERIC's"]
    log = pd.concat(small_log().assign(subject_ID=name, own=texts) for name in ("Eric", "Bo"))
    shared = share_quietly(vb.read(log), "public", keep_names=True, withdrawn="Eric")
    assert shared.trials["own"].tolist() == ["numeric", "withwithdrawn", "withdrawn's"]


def test_our_own_text_stays_even_if_it_holds_a_withdrawn_name(in_tmp):
    own = {"trial": "1", "turned_by": "hand", "why_unknown": unknown.FROZEN, "setup": "Grab"}
    study = vb.Study(pd.DataFrame({"participant": ["Hand", "Froze", "Bo"], **own}))
    shared = vb.share(study, "public", withdrawn=["Hand", "Froze"])
    assert shared.trials[list(own)].to_dict("records") == [own]


def test_a_stick_with_no_stated_gain_is_refused(in_tmp):
    study = read_quietly(small_log()).assign(why_unknown=unknown.NO_GAIN)
    with pytest.raises(vb.InputError, match="cannot be shared in degrees.*gain_deg_s = 360"):
        vb.share(study, "public")


def test_the_order_shown_survives_where_trials_are_numbered_by_stimulus(in_tmp):
    numbers = [5, 2, 8, 1, 7, 4, 3, 6]
    trials = pd.DataFrame({"participant": "A", "trial": numbers, "rt_s": numbers})
    vb.share(vb.Study(trials.assign(disparity_deg=20 * trials["trial"])), "public")
    back = read_quietly("public")
    assert back.trials.sort_values("order_shown")["rt_s"].tolist() == numbers


def sessions_after(sessions, **options):
    """Each of three people has two sessions, which ``rt_s`` tells apart."""
    rows = [
        (name, session.format(name=name, n=n, later=n + 3), rt_s)
        for n, name in enumerate(PEOPLE[:3], 1)
        for rt_s, session in enumerate(sessions, 1)
    ]
    trials = pd.DataFrame(rows, columns=["participant", "session", "rt_s"]).assign(trial="1")
    shared = share_quietly(vb.Study(trials), "public", **options).trials
    assert not shared.duplicated(KEY).any()
    return [set(rows["session"]) for _, rows in shared.groupby("rt_s")]


@pytest.mark.parametrize(
    ("sessions", "expected"),
    [
        (["1", "5"], ["1", "5"]),
        (["pre", "post"], ["session1", "session2"]),
        (["T1", "T2"], ["session1", "session2"]),
        (["sober", "tipsy"], ["session1", "session2"]),
        (["{name}_pre", "{name}_post"], ["session1", "session2"]),
        (["{n}", "{later}"], ["1", "2"]),
        (["2024-02-28", "2024-03-01"], ["1", "2"]),
        (["28.02.2024", "01.03.2024"], ["1", "2"]),
        (["12/28/2023", "1/5/2024"], ["1", "2"]),
        (["240228", "240301"], ["1", "2"]),
        (["0228", "0301"], ["1", "2"]),
        (["5Mar", "6Mar"], ["session1", "session2"]),
        (["5-3", "6-3"], ["1", "2"]),
        (["Monday", "Tuesday"], ["session1", "session2"]),
    ],
)
def test_sessions_are_counted_numbered_or_coded(sessions, expected, in_tmp):
    assert sessions_after(sessions) == [{session} for session in expected]


def test_a_safe_column_stays_unless_it_names_a_participant(in_tmp):
    assert sessions_after(["pre", "post"], safe="session") == [{"pre"}, {"post"}]
    with pytest.raises(vb.InputError, match="'Anna_K_pre' names a participant"):
        sessions_after(["{name}_pre", "{name}_post"], safe="session")


def test_a_session_has_one_code_though_some_missed_the_others(in_tmp):
    trials = pd.DataFrame({"participant": list("AABC"), "session": ["T1", "T2", "T2", "T2"]})
    shared = share_quietly(vb.Study(trials.assign(trial="1")), "public")
    assert shared["session"].value_counts().to_dict() == {"session2": 3, "session1": 1}


def test_groups_keep_their_order_and_personal_labels_lose_theirs(in_tmp):
    number = pd.Series(range(30))
    trials = pd.DataFrame({"participant": number.map("P{:02}".format), "rt_s": number + 1.0})
    own = {
        "group": ["control"] * 10 + ["blocks"] * 10 + ["tetris"] * 10,
        "mail": trials["participant"] + "@example.org",
        "pair": (number // 2).map("pair {}".format),
        "taken": (number // 3 + 10).map("2024-03-{}".format),
        "month": number // 3 + 1,
    }
    study = vb.Study(trials.assign(trial="1", **own))
    shared = share_quietly(study, "public", columns=list(own)).trials
    by_name = shared.sort_values("rt_s")
    assert by_name["group"].unique().tolist() == ["group1", "group2", "group3"]
    for name in ("mail", "pair", "taken", "month"):
        by_code = shared[name].unique().tolist()
        assert by_code == [f"{name}{n + 1}" for n in range(len(by_code))]


def test_text_stays_only_if_it_is_named_as_safe(cli, in_tmp):
    trials = pd.DataFrame({"participant": ["1", "2", "3"], "setup": ["VR", "VR", "Maria"]})
    study = vb.Study(trials.assign(trial="1"))
    with pytest.warns(vb.DataWarning, match="hold codes.*: 'setup'.*--safe"):
        assert set(vb.share(study, "one").trials["setup"]) == {"setup1", "setup2"}
    assert set(pd.read_csv("one.key.csv")["original"]) == {"VR", "Maria"}
    kept = vb.share(study, "two", safe="setup")
    assert set(kept.trials["setup"]) == {"VR", "Maria"}
    log = write("log.csv", trials.assign(rt=1, room="Oak"))
    said = cli("share", log, "-o", "three", "--safe", "room").out
    assert ("room: Oak\n" in said, found("three", ["oak", "maria"])) == (True, ["oak"])


def test_the_key_undoes_every_code(study):
    named = ["partner", "clock", "student", "notes", "mail", "taken"]
    plain = share_quietly(study, "plain", keep_names=True, columns="mail").trials
    shared = share_quietly(study, "public", columns=named).trials
    key = pd.read_csv("public.key.csv", dtype=object)
    assert set(key["column"]) >= {*named, "session", "trial", "cohort", "block", "shape"}
    for column, rows in key.groupby("column"):
        original = rows.set_index(["code", "replacement"])["original"]
        pairs = zip(shared["participant"], shared[column], strict=True)
        shared[column] = [original[pair] for pair in pairs]
    shared["participant"] = shared["participant"].map(dict(key[["code", "participant"]].to_numpy()))
    undone = shared.sort_values(KEY, ignore_index=True)
    pd.testing.assert_frame_equal(undone.astype(str), plain[undone.columns].astype(str))


def test_numbers_stay_where_names_have_no_digits_and_a_column_is_all_zeros(in_tmp):
    log = grabbing_log(1, 8).log.assign(participant="Testa", lapses=0)
    behavior = vb.analyze(read_quietly(log), method="hand")
    share_quietly(behavior, "public", columns="lapses")
    back = vb.analyze(read_quietly("public"), method="hand").trials
    numbers = behavior.trials.select_dtypes("number").filter(back.columns)
    assert {"lapses", "movable_qx", "residual_deg"} <= set(numbers.columns)
    pd.testing.assert_frame_equal(back[numbers.columns], numbers, check_exact=True)


@pytest.mark.parametrize(
    ("column", "values", "named", "stay"),
    [
        ("cohort", ["Smith", "Smith", "Jones", "Jones"], False, False),
        ("cohort", ["control", "control", "training", "training"], False, False),
        ("setup", ["Smith lab"] * 4, False, False),
        ("trial", ["0305-1"] * 4, False, False),
        ("trial", ["2-1300"] * 4, False, True),
        ("shape", ["bbbdddrrb", "uuuuubbul", "lbbddllll", "bdddllbbb"], False, True),
        ("own", ["18-24", "18-24", "65+", "25-34"], True, False),
        ("own", [61.5, 70.25, 80.0, 92.0], True, True),
        ("own", ["Karenina", "Smith", "Jones", "Okafor"], True, False),
        ("own", ["spring 2024"] * 4, True, False),
        ("own", [45356, 45356, 45357, 45360], True, False),
        ("own", [11, 12, 13, 14], True, False),
        ("own", ["leftP12"] * 4, True, False),
        ("own", ["said that the headset was too tight"] * 4, True, False),
        ("own", ["March"] * 4, True, False),
        ("own", [1931, 1987, 0, 2001], True, False),
        ("own", [45356.5, 45357.25, -1, 45360], True, False),
        ("own", [50324, 10324, 70324, 90324], True, False),
        ("wait_ms", [2000, 2000, 45356, 150000], True, True),
        ("start_s", [1709640000.5] * 4, True, False),
        ("elevation_deg", [11, 12, 13, 14], False, True),
        ("direction", [20240305] * 4, False, False),
        ("shape", ["Fuldurb", "ruffdull", "bluffbud", "Dullfurr"], False, False),
        ("block", [0, 0, 0, 1], False, True),
        ("block", [1203] * 4, False, False),
        ("birthDate", [305, 1204, 305, 717], True, False),
    ],
)
def test_what_stays(column, values, named, stay, in_tmp):
    trials = pd.DataFrame({"participant": ["P11", "P12", "P13", "P14"], "trial": "1"})
    study = vb.Study(trials.assign(**{column: values}))
    shared = share_quietly(study, "public", columns=[column] * named).trials
    assert set(shared[column]) & set(values) == (set(values) if stay else set())


def test_the_real_study_keeps_its_numbers_and_loses_its_order_of_testing(published, in_tmp):
    with pytest.warns(vb.DataWarning) as said:
        vb.share(published, "public")
    assert "sessions were numbered from 1" in str(said[0].message)
    assert found("public", [*published.trials["participant"].unique(), "mr_vr", "khazoum"]) == []
    back = vb.analyze(read_quietly("public"), method="published")
    assert set(back.trials.groupby("participant")["session"].min()) == {"1"}
    pd.testing.assert_frame_equal(vb.stats.action_counts(back), vb.stats.action_counts(published))


@given(st.text(), st.sampled_from(["Anna_K", "ANNA K", "annak", "chloé-m"]), st.text())
def test_a_name_is_found_within_any_text(before, name, after):
    assert pattern_of(PEOPLE).search(before + name + after)


@pytest.mark.parametrize(
    "title", ["Anna alone", "byChloe", "ESTHER W.", "rawlog AnnaK 20240301", "bertils data"]
)
def test_a_title_with_part_of_a_name_is_refused(study, title):
    with pytest.raises(vb.InputError, match="The title holds"):
        share_quietly(study, "public", title=title)


def test_a_name_inside_a_columns_name_is_refused(in_tmp):
    study = vb.Study(pd.DataFrame({"participant": PEOPLE, "trial": "1", "esthersnotes": 1}))
    with pytest.raises(vb.InputError, match="name of the column 'esthersnotes'"):
        share_quietly(study, "public", columns="esthersnotes")


def test_the_grabs_are_not_listed_as_left_out(tmp_path):
    frames = pd.DataFrame({"participant": "Anna", "trial": 1, "time_s": [0, 0.01, 0.02]})
    study = read_quietly(frames.assign(angle_deg=[0, 1, 2], held=1, room="B12"))
    with pytest.warns(vb.DataWarning, match="left out of the data set: 'room'. To"):
        shared = vb.share(study, tmp_path / "public")
    assert shared.samples["held"].all()

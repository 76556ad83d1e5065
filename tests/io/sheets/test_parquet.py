import ast
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vrbehavior as vb
from tests.helpers import analyzed, as_frames, assert_same_actions, read_quietly, small_log, write

LISTS = ["thumbstick_angle", "thumbstick_time_sec"]


def with_real_lists(log, kind=None):
    typed = log.assign(**{name: log[name].map(json.loads) for name in LISTS})
    table = pa.Table.from_pandas(
        typed.assign(object_angles=log["object_angles"].map(ast.literal_eval))
    )
    return table.cast(
        pa.schema([f.with_type(kind) if kind and f.name in LISTS else f for f in table.schema])
    )


@pytest.mark.parametrize(
    "stored",
    [
        pa.Table.from_pandas,
        with_real_lists,
        lambda log: with_real_lists(log, pa.large_list(pa.float32())),
        lambda log: pa.Table.from_pandas(log.sample(frac=1, random_state=0)),
        lambda log: pa.Table.from_pandas(log.set_index(["subject_ID", "trial_ID"])),
        lambda log: pa.Table.from_pandas(log.astype({"subject_ID": "category"})),
        lambda log: pa.Table.from_pandas(
            log.assign(response_time_sec=pd.to_timedelta(log["response_time_sec"], "s"))
        ),
    ],
    ids=["text", "lists", "short floats", "row numbers", "index", "categories", "durations"],
)
def test_a_quest_log_reads_as_its_csv_does(stored, example, tmp_path):
    log = pd.read_csv(vb.datasets.example_log())
    pq.write_table(stored(log), tmp_path / "log.parquet", row_group_size=100)
    ours = analyzed(tmp_path)
    assert_same_actions(ours, example)
    pd.testing.assert_frame_equal(ours.trials, example.trials)


def test_frames_take_factors_from_the_name(in_tmp):
    frames = as_frames(vb.read(vb.datasets.example_log()))
    frames.to_parquet("pre.parquet")
    ours = analyzed("pre.parquet", name_pattern="{visit}")
    assert_same_actions(ours, analyzed(frames))
    assert set(ours.trials["visit"]) == {"pre"}


def test_a_missing_list_is_no_trace_and_an_empty_one_no_movement(in_tmp):
    log = small_log().assign(**{name: [[], None, [1.0, 2.0]] for name in LISTS})
    log.to_parquet("log.parquet")
    assert read_quietly("log.parquet").trials["has_trace"].tolist() == [True, False, True]


def test_an_index_that_counts_is_a_column(in_tmp):
    log = small_log().drop(columns="trial_ID").set_axis(pd.RangeIndex(10, 16, 2, name="trial_ID"))
    log.to_parquet("log.parquet")
    assert read_quietly("log.parquet").trials["trial"].tolist() == ["10", "12", "14"]


def test_a_table_keeps_its_types_and_its_text(cli, in_tmp):
    write("log.csv", small_log().assign(subject_ID="002"))
    assert cli("count-actions", "log.csv", "-o", "t.parquet", "--actions", "a.PARQUET").code == 0
    behavior = analyzed("log.csv")
    for name, table in {"t.parquet": behavior.trials, "a.PARQUET": behavior.actions}.items():
        assert pq.read_table(name).equals(pa.Table.from_pandas(table, preserve_index=False))
    assert read_quietly("t.parquet").trials["participant"].tolist() == ["002"] * 3


def test_bad_files_are_refused_with_their_cause(cli, in_tmp, monkeypatch):
    small_log(response_time_sec="soon").to_parquet("word.parquet")
    small_log().head(0).to_parquet("empty.parquet")
    write("cut.parquet", Path("word.parquet").read_bytes()[:-20])
    pq.write_table(pa.table({"rt": np.ones(10**6)}), "large.parquet")
    monkeypatch.setattr("vrbehavior.io.sheets.parquet.MAX_BYTES", 10**6)
    for name, cause in {
        "word": "row 3, column response_time_sec",
        "empty": "no usable rows",
        "cut": "Parquet file is damaged",
        "large": "exceeds the limit",
    }.items():
        result = cli("count-actions", f"{name}.parquet")
        assert result.code == 2
        assert cause in result.err

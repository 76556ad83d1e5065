"""Arrow's readers get no memory of Python's, whose late release aborts an ending process."""

import pandas as pd
import pyarrow as pa
import pytest

import vrbehavior as vb


@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz", "log.parquet", "spaces.txt"])
def test_readers_are_given_arrows_own_memory(tmp_path, monkeypatch, name):
    table = pd.DataFrame({"participant": "P1", "disparity": [0, 60], "correct": 1, "rt": [1.5, 2]})
    if name.endswith("parquet"):
        table.to_parquet(tmp_path / name)
    else:
        table.to_csv(tmp_path / name, index=False, sep=" " if name == "spaces.txt" else ",")
    given, reader = [], pa.BufferReader
    monkeypatch.setattr(pa, "BufferReader", lambda data: given.append(data) or reader(data))
    assert vb.read(tmp_path / name)["rt_s"].tolist() == [1.5, 2]
    # A view of Python's bytes is read-only.
    assert given
    assert all(isinstance(data, pa.Buffer) and data.is_mutable for data in given)

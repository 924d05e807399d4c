"""`bench` on files as other tools write them. Each must give the figures of the same rows in their plainest form."""

import datetime as dt
import json
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import PROGRAM, assert_fails, in_empty_folder, run, write_parts  # noqa: F401

QUICKLY = "--device cpu --codecs shufflepack --runs 1 --partitions 1"

each_layout = pytest.mark.parametrize("layout", ["rows", "kudo", "cudf"])


def assert_measures_as(path: str, plain: pa.Table, layout: str) -> None:
    pq.write_table(plain, "plain.parquet")
    one_task = "" if layout == "cudf" else f"--task-rows {len(plain)}"
    report = json.loads(run(f"bench {path} plain.parquet {QUICKLY} --size 1MiB --layout {layout} {one_task} --json"))
    found, expected = ((section["bytes"], section["codecs"][0]["compressed_bytes"]) for section in report)
    assert found == expected


@each_layout
def test_int96_timestamps_of_any_year(layout: str) -> None:
    times = [dt.datetime(9999, 12, 31) if row % 3 else dt.datetime(2024, 1, 1, row % 24) for row in range(3000)]
    table = pa.table({"id": range(3000), "until": times})
    pq.write_table(table, "in", use_deprecated_int96_timestamps=True, store_schema=False)
    assert_measures_as("in", table, layout)


@each_layout
def test_categoricals_that_differ_by_row_group_and_by_file(layout: str) -> None:
    labels = [f"label {label}" for label in range(400)]
    keys = pa.array(range(100), pa.int8())
    groups = [pa.DictionaryArray.from_arrays(keys, labels[start : start + 100]) for start in range(0, 400, 100)]
    Path("parts").mkdir()
    for index, pair in enumerate([groups[:2], groups[2:]]):
        pq.write_table(pa.table({"label": pa.chunked_array(pair)}), f"parts/{index}", row_group_size=100)
    assert_measures_as("parts", pa.table({"label": labels}), layout)


@each_layout
def test_durations_long_dates_and_half_floats(layout: str) -> None:
    def table(duration: pa.DataType, date: pa.DataType, number: type) -> pa.Table:
        lengths = pa.array([dt.timedelta(seconds=row) for row in range(500)], duration)
        days = pa.array([dt.date(2024, 1, 1) + dt.timedelta(row) for row in range(500)], date)
        return pa.table({"length": lengths, "day": days, "number": np.arange(500).astype(number)})

    pq.write_table(table(pa.duration("ns"), pa.date64(), np.float16), "in")
    assert_measures_as("in", table(pa.duration("us"), pa.date32(), np.float32), layout)


@each_layout
def test_a_folder_from_several_writers_with_an_index_and_an_empty_file(layout: str) -> None:
    table = pa.table({"id": range(300), "name": [f"name {row % 7}" for row in range(300)]})
    narrow = table.cast(pa.schema({"id": pa.int32(), "name": pa.large_string()}))
    write_parts(table[:100], narrow[100:200].append_column("__index_level_0__", [range(100)]), narrow[200:])
    Path("parts/3.parquet").touch()
    index = [None] * 100 + list(range(100)) + [None] * 100
    assert_measures_as("parts", table.append_column("__index_level_0__", [index]), layout)


@each_layout
def test_large_values_take_memory_by_the_size_and_not_by_the_file(layout: str) -> None:
    values = pa.chunked_array([pa.array([bytes(300_000)] * 10)] * 150)
    pq.write_table(pa.table({"id": range(1500), "blob": values}), "in", use_dictionary=False, write_batch_size=10)
    options = f"--device cpu --codecs liblz4 --runs 1 --size 16MiB --layout {layout}"
    subprocess.run(f"ulimit -d 200000; '{PROGRAM}' bench in {options}", shell=True, check=True, capture_output=True)


def test_only_a_packed_table_s_own_metadata_makes_it_one() -> None:
    table = pa.table({"id": range(100)})
    pq.write_table(table, "sales.parquet")
    Path("sales.csv").write_text("id\n1\n")
    Path("sales.meta").write_text("notes")
    assert_measures_as("sales.parquet", table, "rows")
    assert_fails(f"bench sales.csv {QUICKLY}", "neither Parquet")


def test_an_encrypted_file_is_called_so() -> None:
    Path("in").write_bytes(b"PARE....PARE")
    assert_fails(f"bench in {QUICKLY}", "it is encrypted Parquet")

"""Which files `pack` reads and replaces, and what it makes of several."""

import json
import struct
from pathlib import Path

import h5py
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import assert_fails, in_empty_folder, packed, run, unpacked, write_ipc, write_parts  # noqa: F401

IDS = pa.table({"id": [1, 2, 3]})
QUICKLY = "--device cpu --codecs liblz4 --runs 1"


def write_matrix(path: str) -> None:
    with h5py.File(path, "w") as file:
        file["x"] = [1, 2]


@pytest.mark.parametrize("force", ["", "--force"])
def test_a_forgotten_out_costs_no_input(force: str) -> None:
    write_parts(IDS, IDS)
    write_ipc("in.arrow", IDS)
    write_ipc("in.arrows", IDS)
    write_matrix("in.h5")
    for last in ["parts/1.parquet", "in.arrow", "in.arrows", "in.h5"]:
        before = Path(last).read_bytes()
        assert_fails(f"pack parts/0.parquet {last} {force}", "the last path is OUT")
        assert Path(last).read_bytes() == before


def test_an_earlier_output_is_not_read_again() -> None:
    write_parts(IDS)
    run("pack parts parts/all.spt")
    for inputs in ["parts", "parts/0.parquet ./parts/all.spt"]:
        assert_fails(f"pack {inputs} parts/all.spt --force", "also among the inputs")
    assert unpacked("parts/all.spt").equals(IDS)


def test_merged_columns_keep_only_the_metadata_that_agrees() -> None:
    def enum(labels: str) -> pa.Table:
        values = pa.DictionaryArray.from_arrays([0, 1], list(labels), ordered=True)
        field = pa.field("label", values.type, metadata={"labels": labels, "owner": "sales"})
        return pa.table([values], pa.schema([field]))

    write_parts(enum("ab"), enum("cd"))
    found = packed("parts")
    assert found["label"].to_pylist() == list("abcd")
    assert found.field("label").metadata == {b"owner": b"sales"}
    assert not found["label"].type.ordered


def test_extension_types_that_differ_are_not_merged() -> None:
    storage = pa.array([range(6)], pa.list_(pa.int64(), 6))
    types = [pa.fixed_shape_tensor(pa.int64(), shape) for shape in [(2, 3), (3, 2)]]
    write_parts(*(pa.table({"image": type.wrap_array(storage)}) for type in types))
    assert_fails("pack parts out.spt", "column image is arrow.fixed_shape_tensor")


def test_files_without_rows_have_no_say_in_the_types() -> None:
    write_parts(pa.table({"id": pa.array([], pa.float64())}), IDS, pa.table({"other": pa.array([], pa.string())}))
    write_ipc("parts/3.arrows", pa.table({"id": pa.array([], pa.string())}))
    assert packed("parts").equals(IDS)
    assert packed("parts/0.parquet").schema == pa.schema({"id": pa.float64()})
    run(f"bench parts {QUICKLY} --size 1MiB")


def test_bench_minds_only_the_files_that_it_reaches() -> None:
    write_parts(pa.table({"id": range(300_000)}), pa.table({"other": ["text"]}))
    Path("parts/README.md").write_text("notes")
    run(f"bench parts {QUICKLY} --shape single --size 1MiB")
    assert_fails(f"bench parts {QUICKLY} --shape single --size 8MiB", "does not have the same columns")
    report = run(f"bench parts {QUICKLY} --task-rows 20000 --size 1MiB").decode()
    assert "Left out: one file and all after it: parts/1.parquet does not have the same columns" in report


def test_a_lost_part_is_noticed() -> None:
    write_parts(IDS)
    run("pack parts table --rows-per-file 1")
    first, second, third = sorted(Path("table").iterdir())
    assert packed(f"{first} {second} {third}").equals(IDS)
    assert packed(f"{second}").equals(IDS.slice(1, 1))
    assert_fails(f"pack {first} {third} out", "part 1 is missing before")
    assert_fails(f"pack {first} {second} out", "part 2 is missing after")

    Path("matrix").mkdir()
    Path("matrix/0").touch()
    write_matrix("matrix/1")
    assert_fails("pack matrix out", "cannot read matrix/0: it is empty")


def test_partitions_that_are_named_one_by_one_keep_their_column() -> None:
    table = pa.table({"value": [1, 2], "day": [1, 2]})
    pq.write_to_dataset(table, "run=7/sales", partition_cols=["day"])
    for pattern in ["run=7/sales", "run=7/sales/*", "run=7/sales/*/*"]:
        assert packed(" ".join(map(str, sorted(Path().glob(pattern))))).equals(table)
    assert packed("run=7/sales/day=1").equals(table.slice(0, 1))


def test_bytes_after_a_stream_are_refused() -> None:
    write_ipc("in.arrows", IDS)
    Path("twice.arrows").write_bytes(2 * Path("in.arrows").read_bytes())
    assert_fails("pack twice.arrows out", "twice.arrows: it has more bytes after the end")


def test_an_arrow_footer_that_points_nowhere_is_an_error() -> None:
    write_ipc("in.arrow", IDS)
    file = bytearray(Path("in.arrow").read_bytes())
    batch_offset = file.index(b"\xff" * 4, 12)
    # A block is an offset, and the lengths of a message and of its body.
    struct.pack_into("<q", file, file.rindex(struct.pack("<q", batch_offset)) + 16, -1)
    Path("in.arrow").write_bytes(file)
    assert_fails("pack in.arrow out", "cannot read in.arrow: damaged data: a batch is not where")


def test_rows_that_move_lose_their_range_index() -> None:
    indexes = [{"kind": "range", "name": None, "start": 100, "stop": 103, "step": 1}]
    write_parts(IDS.replace_schema_metadata({"pandas": json.dumps({"index_columns": indexes})}))
    assert packed("parts").schema.pandas_metadata == {"index_columns": indexes}
    run("pack parts buckets --buckets 2 --key id")
    for arguments in ["table.spt --shuffle 1", "table.spt --rows 1..", "buckets"]:
        assert unpacked(arguments).schema.pandas_metadata == {"index_columns": []}


def test_a_folder_of_parquet_is_not_called_damaged() -> None:
    write_parts(IDS)
    for arguments in ["inspect parts", "unpack parts out.arrow"]:
        assert_fails(arguments, "parts/0.parquet: it is not a shufflepack table")

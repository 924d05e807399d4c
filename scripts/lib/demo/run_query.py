"""A Spark job: runs TPC-H query 9 with every join shuffled, and records its answer, its time and its shuffle files."""

import argparse
import json
import time
from pathlib import Path

from pyspark.sql import SparkSession

TABLES = ["lineitem", "nation", "orders", "part", "partsupp", "supplier"]

QUERY = """
select n_name as nation, year(o_orderdate) as year,
       sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity) as profit
from part
join lineitem on l_partkey = p_partkey
join supplier on s_suppkey = l_suppkey
join partsupp on ps_suppkey = l_suppkey and ps_partkey = l_partkey
join orders on o_orderkey = l_orderkey
join nation on n_nationkey = s_nationkey
where p_name like '%green%'
group by nation, year
order by nation, year desc
"""


def shuffle_files(local_folder: Path) -> set[Path]:
    return {file for file in local_folder.rglob("shuffle_*.data") if file.stat().st_size > 0}


def starts_with_a_frame(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(7)[4:] == b"SPK"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpch", type=Path, help="a folder with one Parquet file for each table")
    parser.add_argument("result", type=Path, help="the JSON file to write")
    args = parser.parse_args()

    spark = (
        SparkSession.builder.config("spark.sql.autoBroadcastJoinThreshold", "-1")
        .config("spark.sql.shuffle.partitions", "16")
        # Keeps the shuffle files until they are measured.
        .config("spark.cleaner.referenceTracking", "false")
        .getOrCreate()
    )
    local_folder = Path(spark.conf.get("spark.local.dir"))
    for table in TABLES:
        spark.read.parquet((args.tpch / f"{table}.parquet").resolve().as_uri()).createTempView(table)

    # The first run pays for the JVM's warming up.
    spark.sql(QUERY).collect()
    earlier_files = shuffle_files(local_folder)
    start = time.perf_counter()
    rows = spark.sql(QUERY).collect()
    seconds = time.perf_counter() - start
    files = shuffle_files(local_folder) - earlier_files

    result = {
        "codec": spark.conf.get("spark.io.compression.codec"),
        "answer": [[str(value) for value in row] for row in rows],
        "seconds": seconds,
        "shuffle_bytes": sum(file.stat().st_size for file in files),
        "wrote_frames": bool(files) and all(map(starts_with_a_frame, files)),
    }
    args.result.write_text(json.dumps(result))
    spark.stop()


if __name__ == "__main__":
    main()

"""A user's first Spark job: it shuffles nested rows, checks that shufflepack carried them, and writes Parquet."""

import argparse
import sys
from pathlib import Path

from pyspark.sql import SparkSession

ROW_COUNT = 20_000
COLUMNS = [
    "id",
    "cast(id / 4 as decimal(12, 2)) as price",
    "timestamp_seconds(id * 60) as sold_at",
    "if(id % 9 = 0, null, concat('shop ', id % 50)) as shop",
    "sequence(0, id % 4) as sizes",
    "map('colour', named_struct('code', id % 7, 'bytes', binary(string(id)))) as details",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parquet", type=Path, help="the folder to write")
    parquet = parser.parse_args().parquet.resolve().as_uri()

    # Keeps the shuffle files until they are looked at.
    spark = SparkSession.builder.config("spark.cleaner.referenceTracking", "false").getOrCreate()
    rows = spark.range(ROW_COUNT).selectExpr(*COLUMNS)
    shuffled = rows.repartition(3, "shop")
    if sorted(shuffled.collect()) != rows.collect():
        sys.exit("The shuffle changed the rows.")
    files = list(Path(spark.conf.get("spark.local.dir")).rglob("shuffle_*.data"))
    if not files or any(file.read_bytes()[4:7] != b"SPK" for file in files):
        sys.exit("The shuffle files are not shufflepack streams.")

    shuffled.write.mode("overwrite").parquet(parquet)
    print(f"{ROW_COUNT} rows came through a shuffle on Spark {spark.version}.")
    spark.stop()


if __name__ == "__main__":
    main()

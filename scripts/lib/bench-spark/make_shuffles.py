"""Runs each kind of job with no compression, and keeps the start of its map output."""

import argparse
import shutil
import struct
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from application import start_session
from kinds import KINDS
from public_tables import write_tables

# Whole blocks are kept, up to the one that passes this.
KEPT_BYTES = 2 << 20

SETTINGS = {
    "spark.master": "local[1]",
    "spark.shuffle.compress": "false",
    "spark.cleaner.referenceTracking": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "64m",
    "spark.sql.session.timeZone": "UTC",
}


def map_outputs(local_folder: Path) -> set[Path]:
    return set(local_folder.rglob("shuffle_*.data"))


def keep_start(data: Path, kept: Path) -> None:
    # Spark puts the index in another of the executor's subfolders.
    (index,) = data.parent.parent.glob(f"*/{data.stem}.index")
    offsets = []
    for (offset,) in struct.iter_unpack(">q", index.read_bytes()):
        offsets.append(offset)
        if offset >= KEPT_BYTES:
            break
    kept.with_suffix(".index").write_bytes(struct.pack(f">{len(offsets)}q", *offsets))
    kept.with_suffix(".data").write_bytes(data.read_bytes()[: offsets[-1]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the Python environment that has the public data")
    parser.add_argument("folder", type=Path, help="it is emptied, and gets the folders tables and shuffles")
    args = parser.parse_args()
    shutil.rmtree(args.folder, ignore_errors=True)
    (args.folder / "shuffles").mkdir(parents=True)

    with TemporaryDirectory() as scratch, start_session(Path(scratch), SETTINGS) as spark:
        print("Writing the tables", file=sys.stderr)
        write_tables(spark, args.packages, args.folder / "tables")
        for number, (name, kind) in enumerate(KINDS.items(), 1):
            print(f"Job {number} of {len(KINDS)}: {name}", file=sys.stderr)
            before = map_outputs(Path(scratch, "local"))
            kind.run(spark, kind.partitions)
            first = min(map_outputs(Path(scratch, "local")) - before, key=lambda data: int(data.stem.split("_")[1]))
            keep_start(first, args.folder / "shuffles" / name)


if __name__ == "__main__":
    main()

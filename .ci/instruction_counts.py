"""Compares the warp instructions that each kernel executes under ptxsim with those in instruction-counts.json.

The counts are deterministic, so they show a slower kernel on a machine with no GPU. .ci/run starts this under ptxsim.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import NamedTemporaryFile

RECORD = Path(__file__).with_name("instruction-counts.json")
TOLERANCE = 0.01

# The codec, and the TPC-H table of which it gets the first MiB.
CASES = [
    ("shufflepack", "lineitem"),
    ("shufflepack", "orders"),
    ("shufflepack", "lineitem-q9"),
    ("shufflepack", "lineitem-doubles"),
    ("shufflepack-lz4", "lineitem"),
]


def count_case(program: Path, codec: str, table: str) -> dict[str, int]:
    """The instructions of each kernel in one round trip."""
    command = [str(program), "bench", "--device", "gpu", "--codecs", codec, "--tpch", table]
    command += ["--shape", "single", "--size", "1MiB", "--runs", "1"]
    round_trips = 2  # The warm-up, and the run.
    totals: dict[str, int] = defaultdict(int)
    with NamedTemporaryFile() as profile:
        environment = {**os.environ, "PTXSIM_PROFILE": profile.name}
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
        for record in map(json.loads, profile):
            if record["type"] == "launch":
                totals[record["kernel"]] += record["warp_instructions"]
    return {f"{codec} {table} {kernel}": total // round_trips for kernel, total in totals.items()}


def differences(recorded: dict[str, int], counted: dict[str, int]) -> list[str]:
    """A fall is one too, as a record that is too high would hide the next rise."""
    pairs = {name: (recorded.get(name, 0), counted.get(name, 0)) for name in sorted({*recorded, *counted})}
    return [
        f"{name}: {now:,} instructions, where {before:,} are recorded"
        for name, (before, now) in pairs.items()
        if abs(now - before) > TOLERANCE * before
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the shufflepack program")
    parser.add_argument("--update", action="store_true", help="record the counts instead")
    args = parser.parse_args()

    counted = {name: count for case in CASES for name, count in count_case(args.program, *case).items()}
    if args.update:
        RECORD.write_text(json.dumps(counted, indent=2, sort_keys=True) + "\n")
        print(f"Recorded {len(counted)} counts in {RECORD.name}.")
    elif changed := differences(json.loads(RECORD.read_text()), counted):
        sys.exit("\n".join([*changed, "If that is intended, run: bash .ci/run update-counts"]))
    else:
        print(f"All {len(counted)} counts are within {TOLERANCE:.0%} of the record.")


if __name__ == "__main__":
    main()

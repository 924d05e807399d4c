"""Runs TPC-H queries under RAPIDS in each shuffle mode, with and without shufflepack, and prints what they cost."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyspark
from event_log import Execution
from rapids_application import ApplicationError, Outcome, run
from set_ups import FIRST_RELEASE_FOR_ENVELOPES, MODES, Rapids, SetUp
from tabulate import tabulate
from tpch import QUERIES, generate

Results = list[tuple[SetUp, Outcome]]


def measure(args: argparse.Namespace, set_ups: list[SetUp], folder: Path) -> tuple[Results, list[str]]:
    """Also returns what went wrong. One set-up that fails does not cost the others' figures."""
    tables = generate(args.scale_factor, folder / "tpch")
    queries = {name: QUERIES[name] for name in args.queries}
    common = {
        "spark.master": f"local[{args.cores}]",
        "spark.driver.extraClassPath": f"{args.rapids_jar.resolve()}:{args.jar}",
    }
    common.update(setting.split("=", 1) for setting in args.conf)
    results: Results = []
    faults = []
    for number, set_up in enumerate(set_ups):
        print(f"{number + 1} of {len(set_ups)}: {set_up}", file=sys.stderr)
        try:
            outcome = run(common | set_up.settings, tables, queries, args.rounds, folder / str(number))
        except ApplicationError as failure:
            faults.append(f"{set_up} failed: {failure}")
        else:
            results.append((set_up, outcome))
    return results, faults


def faults_in(results: Results) -> list[str]:
    first_set_up, first = results[0]
    expected = {name: runs[0] for name, runs in first.answers.items()}
    faults = [f"{name} gave no rows. Take a larger scale factor." for name, rows in expected.items() if not rows]
    for set_up, outcome in results:
        for name, runs in outcome.answers.items():
            if any(rows != expected[name] for rows in runs):
                faults.append(f"The answer to {name} differs between {first_set_up} and {set_up}.")
        if set_up.uses_our_gpu_codec and not outcome.gpu_bytes:
            faults.append(f"{set_up} compressed nothing on the GPU, so its figures are not those of that codec.")
    return faults


def totals_by_round(outcome: Outcome, figure: Callable[[Execution], float]) -> list[float]:
    rounds = zip(*(outcome.executions[name] for name in outcome.answers))
    return [sum(map(figure, one_round)) for one_round in rounds]


def row(set_up: SetUp, outcome: Outcome) -> dict[str, str]:
    wall_seconds = totals_by_round(outcome, lambda it: it.wall_seconds)
    return {
        "Mode": set_up.mode,
        "Codec": set_up.codec,
        "Shuffle, MB": f"{median(totals_by_round(outcome, lambda it: it.shuffle_bytes)) / 1e6:.1f}",
        "Tasks' CPU time, s": f"{median(totals_by_round(outcome, lambda it: it.cpu_seconds)):.1f}",
        "Wall time, s": f"{median(wall_seconds):.1f}",
        "Its range": f"{min(wall_seconds):.1f} to {max(wall_seconds):.1f}",
    }


def parse_arguments() -> tuple[argparse.Namespace, Rapids]:
    parser = argparse.ArgumentParser(prog="scripts/bench-rapids", description=__doc__)
    parser.add_argument("rapids_jar", type=Path, metavar="RAPIDS_JAR")
    parser.add_argument("--jar", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scale-factor", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=3, help="how many follow the one that warms up")
    parser.add_argument("--queries", nargs="+", choices=QUERIES, default=list(QUERIES))
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="sort is Spark's own manager")
    parser.add_argument("--cores", type=int, default=min(8, os.cpu_count() or 1), help="how many tasks run at once")
    parser.add_argument("--conf", action="append", default=[], metavar="KEY=VALUE", help="a setting for every set-up")
    args = parser.parse_args()
    if min(args.rounds, args.cores, args.scale_factor) <= 0:
        parser.error("--scale-factor, --rounds and --cores must be above 0")
    if not all("=" in setting for setting in args.conf):
        parser.error("--conf takes KEY=VALUE")
    try:
        return args, Rapids.read(args.rapids_jar, pyspark.__version__)
    except ValueError as failure:
        parser.error(str(failure))


def main() -> None:
    args, rapids = parse_arguments()
    if not rapids.has_envelopes():
        print(f"Envelopes are left out, as they need RAPIDS {FIRST_RELEASE_FOR_ENVELOPES} or later.", file=sys.stderr)
    with TemporaryDirectory() as folder:
        results, faults = measure(args, [it for mode in args.modes for it in rapids.set_ups(mode)], Path(folder))
    if results:
        faults += faults_in(results)
        print(f"RAPIDS {rapids.release}, {' '.join(args.queries)} at scale factor {args.scale_factor:g}.", end=" ")
        print(f"Medians of {args.rounds} rounds. CPU time leaves out the threads of RAPIDS' shuffle manager.\n")
        print(tabulate([row(*result) for result in results], "keys", tablefmt="github", disable_numparse=True))
    if faults:
        sys.exit("\n" + "\n".join(faults))
    print("\nAll answers agree.")


if __name__ == "__main__":
    main()

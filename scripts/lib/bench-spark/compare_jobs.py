"""Runs TPC-H queries with each codec and Spark's default settings, and prints what they cost."""

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from application import CODECS, Application, require_same_answer
from event_log import Execution
from tabulate import tabulate
from tpch_data import QUERIES, generate

Runs = dict[str, list[Execution]]
Figure = Callable[[Execution], float]

TWO_EXECUTORS = "local-cluster[2,1,1024]"
FIGURES: dict[str, Figure] = {
    "Shuffle, MB": lambda run: run.shuffle_bytes / 1e6,
    "Spill, MB": lambda run: run.spill_bytes / 1e6,
    "Executor CPU time, s": lambda run: run.cpu_seconds,
    "Wall time, s": lambda run: run.wall_seconds,
}


def measure(jar: Path, scale_factor: float, rounds: int, folder: Path) -> dict[str, Runs]:
    """The codecs take turns at each query, so that a slow spell of the machine falls on all of them."""
    tables = generate(scale_factor, folder / "tpch")
    with ExitStack() as stack:
        applications = {
            codec: stack.enter_context(closing(Application(TWO_EXECUTORS, codec, jar, tables, folder / codec)))
            for codec in CODECS
        }
        order = list(applications.values())
        for number in range(rounds + 1):
            print(f"Round {number} of {rounds}" if number else "Warming up", file=sys.stderr)
            for name, query in QUERIES.items():
                label = name if number else "warm-up"
                require_same_answer(name, [application.run(label, query, {}) for application in order])
                order = order[1:] + order[:1]
    return {codec: application.executions() for codec, application in applications.items()}


def totals_by_round(runs: Runs, names: list[str], figure: Figure) -> list[float]:
    return [sum(map(figure, one_round)) for one_round in zip(*(runs[name] for name in names))]


def median_and_range(values: list[float]) -> str:
    middle, least, most = (f"{summary(values):.1f}" for summary in (median, min, max))
    return middle if least == most else f"{middle} ({least} to {most})"


def print_figure(title: str, figure: Figure, runs_by_codec: dict[str, Runs]) -> None:
    rows = [
        [label, *(median_and_range(totals_by_round(runs, names, figure)) for runs in runs_by_codec.values())]
        for label, names in [*((name, [name]) for name in QUERIES), ("all", list(QUERIES))]
    ]
    totals = {codec: median(totals_by_round(runs, list(QUERIES), figure)) for codec, runs in runs_by_codec.items()}
    if totals["lz4"]:
        rows.append(["of lz4's", *(f"{total / totals['lz4']:.0%}" for total in totals.values())])
    print(f"\n{tabulate(rows, [title, *runs_by_codec], tablefmt='github', disable_numparse=True)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-spark jobs", description=__doc__)
    parser.add_argument("--jar", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scale-factor", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="how many follow the one that warms up")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be 1 or more")

    with TemporaryDirectory() as folder:
        runs_by_codec = measure(args.jar, args.scale_factor, args.rounds, Path(folder))
    print(f"All answers agree. Medians of {args.rounds} rounds, with their range:")
    for title, figure in FIGURES.items():
        print_figure(title, figure, runs_by_codec)


if __name__ == "__main__":
    main()

"""Prints the results of run_query.py side by side. Fails unless they agree, and shufflepack wrote the last shuffle."""

import argparse
import json
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    runs = [json.loads(path.read_text()) for path in parser.parse_args().results]
    first, last = runs[0], runs[-1]

    print(f"{'codec':<18}{'shuffle bytes':>14}{'of ' + first['codec']:>9}{'query time':>12}")
    for run in runs:
        name, share = run["codec"].rpartition(".")[2], run["shuffle_bytes"] / first["shuffle_bytes"]
        print(f"{name:<18}{run['shuffle_bytes']:>14,}{share:>9.0%}{run['seconds']:>10.1f} s")

    if not first["answer"]:
        sys.exit("The query gave no rows to compare.")
    for run in runs:
        if run["answer"] != first["answer"]:
            sys.exit(f"The answer with {run['codec']} differs from that with {first['codec']}.")
    if not last["wrote_frames"]:
        sys.exit(f"The shuffle files of {last['codec']} are not shufflepack streams.")
    print(f"All {len(runs)} answers agree: {len(first['answer'])} rows.")


if __name__ == "__main__":
    main()

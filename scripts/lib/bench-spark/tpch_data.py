"""TPC-H's tables, and those of its queries that shuffle most."""

import subprocess
from pathlib import Path

QUERIES = {f"q{n}": (Path(__file__).parent / "queries" / f"q{n}.sql").read_text() for n in (3, 5, 9, 18, 21)}


def generate(scale_factor: float, folder: Path) -> list[Path]:
    """Writes one Parquet file for each table."""
    options = ["--scale-factor", str(scale_factor), "--output-dir", str(folder), "--quiet"]
    subprocess.run(["tpchgen-cli", "parquet", *options], check=True)
    return sorted(folder.glob("*.parquet"))

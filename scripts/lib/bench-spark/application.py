"""A Spark application in a process of its own so that several can take turns."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyspark
from event_log import Execution, read_executions
from pyspark.sql import SparkSession

CODECS = {"lz4": "lz4", "zstd": "zstd", "shufflepack": "dev.shufflepack.spark.ShufflePackCodec"}


class Application:
    def __init__(self, master: str, codec: str, jar: Path, tables: list[Path], folder: Path) -> None:
        self._folder = folder
        self._driver = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        # Not awaited yet, so that several applications start side by side.
        self._start = self._driver.submit(_start, master, CODECS[codec], jar, tables, folder)

    def close(self) -> None:
        self._driver.submit(_stop)
        self._driver.shutdown()

    def run(self, label: str, query: str, settings: dict[str, str]) -> list[str]:
        """The query's rows. The settings stay in force."""
        self._start.result()
        return self._driver.submit(_run, label, query, settings).result()

    def executions(self) -> dict[str, list[Execution]]:
        """The runs under each label. The event log is whole only once the application has ended."""
        (log,) = (self._folder / "events").glob("[!.]*")
        return read_executions(log)


def require_same_answer(label: str, answers: list[list[str]]) -> None:
    if any(answer != answers[0] for answer in answers):
        sys.exit(f"The answers to {label} differ between codecs.")
    if not answers[0]:
        sys.exit(f"{label} gave no rows to compare. Take a larger scale factor.")


def start_session(folder: Path, settings: dict[str, str]) -> SparkSession:
    """A quiet one that stays on this machine, and writes only in `folder`."""
    # The workers of a local cluster write under SPARK_HOME, so it has to be a temporary one.
    for part in ("bin", "jars", "python"):
        (folder / part).symlink_to(Path(pyspark.__file__).parent / part)
    os.environ["SPARK_HOME"] = str(folder)
    os.environ["SPARK_CONF_DIR"] = str(Path(__file__).resolve().parent)  # For log4j2.properties.

    confinement = {
        "spark.local.dir": str(folder / "local"),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.config(map=confinement | settings).getOrCreate()


def _start(master: str, codec: str, jar: Path, tables: list[Path], folder: Path) -> None:
    (folder / "events").mkdir(parents=True)
    settings = {
        "spark.master": master,
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.jars": str(jar),
        "spark.io.compression.codec": codec,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": (folder / "events").as_uri(),
    }
    spark = start_session(folder, settings)
    for table in tables:
        spark.read.parquet(table.as_uri()).createTempView(table.stem)


def _run(label: str, query: str, settings: dict[str, str]) -> list[str]:
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    spark.sparkContext.setJobDescription(label)
    return [str(row) for row in spark.sql(query).collect()]


def _stop() -> None:
    SparkSession.active().stop()

"""Runs queries in a Spark application under RAPIDS, which keeps the GPU until its process ends."""

import logging
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import event_log
from pyspark.sql import SparkSession

OUR_METRICS = "plugin.dev.shufflepack.spark.ShufflePackPlugin"
LINES_OF_A_FAILURE = 3


class ApplicationError(Exception):
    pass


@dataclass
class Outcome:
    # For each query, the rows of each of its runs.
    answers: dict[str, list[list[str]]]
    # For each query, its runs after the one that warms up.
    executions: dict[str, list[event_log.Execution]]
    # What shufflepack's GPU codec was given in all.
    gpu_bytes: int


def run(settings: dict[str, str], tables: list[Path], queries: dict[str, str], rounds: int, folder: Path) -> Outcome:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run_or_fail, partial(_run, settings, tables, queries, rounds, folder)).result()


def _run_or_fail(application: Callable[[], Outcome]) -> Outcome:
    """PySpark's exceptions hold objects of the JVM, and so cannot leave their process."""
    try:
        return application()
    except Exception as failure:
        raise ApplicationError("\n".join(str(failure).splitlines()[:LINES_OF_A_FAILURE])) from failure


def _run(settings: dict[str, str], tables: list[Path], queries: dict[str, str], rounds: int, folder: Path) -> Outcome:
    (folder / "events").mkdir(parents=True)
    os.environ["SPARK_CONF_DIR"] = str(Path(event_log.__file__).parent)  # For log4j2.properties.
    defaults = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": (folder / "events").as_uri(),
        "spark.local.dir": str(folder / "local"),
        "spark.rapids.sql.explain": "NONE",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    answers: dict[str, list[list[str]]] = {name: [] for name in queries}
    with SparkSession.builder.config(map=defaults | settings).getOrCreate() as spark:
        for table in tables:
            spark.read.parquet(table.as_uri()).createTempView(table.stem)
        for number in range(rounds + 1):
            for name, query in queries.items():
                spark.sparkContext.setJobDescription(name if number else "warm-up")
                answers[name].append([str(row) for row in spark.sql(query).collect()])
        gpu_bytes = _gpu_bytes(spark)
        jvm = spark.sparkContext._gateway.proc
    # Py4J goes on releasing the JVM's objects on a thread, and would print a traceback on finding it gone.
    logging.disable()
    # The JVM ends when its input does. The next application needs the GPU's memory.
    jvm.stdin.close()
    jvm.wait()
    (log,) = (folder / "events").glob("[!.]*")
    return Outcome(answers, event_log.read_executions(log), gpu_bytes)


def _gpu_bytes(spark: SparkSession) -> int:
    """In local mode the driver has the executor's counters."""
    sources = spark._jvm.org.apache.spark.SparkEnv.get().metricsSystem().getSourcesByName(OUR_METRICS)
    return 0 if sources.isEmpty() else int(sources.head().metricRegistry().counter("gpu.compress.bytesIn").getCount())

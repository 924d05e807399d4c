"""Reads from Spark's event log what each query cost and how it was planned."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Execution:
    """One run of one query. Its bytes are compressed bytes."""

    wall_seconds: float = 0
    cpu_seconds: float = 0
    shuffle_bytes: int = 0
    spill_bytes: int = 0
    rows_by_reduce_task: list[int] = field(default_factory=list)
    final_operators: list[str] = field(default_factory=list)

    def add_task(self, metrics: Json) -> None:
        self.cpu_seconds += (metrics["Executor CPU Time"] + metrics["Executor Deserialize CPU Time"]) / 1e9
        self.shuffle_bytes += metrics["Shuffle Write Metrics"]["Shuffle Bytes Written"]
        self.spill_bytes += metrics["Disk Bytes Spilled"]
        if rows := metrics["Shuffle Read Metrics"]["Total Records Read"]:
            self.rows_by_reduce_task.append(rows)


def operators(plan: Json) -> Iterator[str]:
    yield plan["nodeName"]
    for child in plan["children"]:
        yield from operators(child)


def read_executions(log: Path) -> dict[str, list[Execution]]:
    """The executions under each job description, in order."""
    by_description: dict[str, list[Execution]] = defaultdict(list)
    by_id: dict[int, Execution] = {}
    by_stage: dict[int, Execution] = {}
    start_millis: dict[int, int] = {}

    for event in map(json.loads, log.read_text().splitlines()):
        kind = event["Event"].rpartition("SparkListener")[2]
        if kind == "SQLExecutionStart":
            execution = by_id[event["executionId"]] = Execution()
            by_description[event["description"]].append(execution)
            start_millis[event["executionId"]] = event["time"]
        elif kind == "SQLAdaptiveExecutionUpdate":
            by_id[event["executionId"]].final_operators = list(operators(event["sparkPlanInfo"]))
        elif kind == "SQLExecutionEnd":
            by_id[event["executionId"]].wall_seconds = (event["time"] - start_millis[event["executionId"]]) / 1e3
        elif kind == "StageSubmitted" and "spark.sql.execution.id" in event["Properties"]:
            by_stage[event["Stage Info"]["Stage ID"]] = by_id[int(event["Properties"]["spark.sql.execution.id"])]
        elif kind == "TaskEnd" and event["Stage ID"] in by_stage and "Task Metrics" in event:
            by_stage[event["Stage ID"]].add_task(event["Task Metrics"])
    return dict(by_description)

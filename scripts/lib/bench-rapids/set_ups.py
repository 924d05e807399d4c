"""The ways to shuffle under RAPIDS on one machine. UCX is not one, as it needs two executors with a GPU each."""

import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

MODES = ["sort", "MULTITHREADED", "CACHE_ONLY"]
RAPIDS_ALONE = {"spark.plugins": "com.nvidia.spark.SQLPlugin"}
WITH_SHUFFLEPACK = {"spark.plugins": "com.nvidia.spark.SQLPlugin,dev.shufflepack.spark.ShufflePackPlugin"}
FIRST_RELEASE_FOR_ENVELOPES = "26.02"


@dataclass
class SetUp:
    mode: str
    codec: str
    settings: dict[str, str]
    uses_our_gpu_codec: bool = False

    def __str__(self) -> str:
        return f"{self.mode} with {self.codec}"


@dataclass
class Rapids:
    release: str
    shuffle_manager: str

    @staticmethod
    def read(jar: Path, spark_version: str) -> "Rapids":
        """Raises a ValueError that says why the jar is of no use."""
        manager = f"com.nvidia.spark.rapids.spark{spark_version.replace('.', '')}.RapidsShuffleManager"
        try:
            with ZipFile(jar) as files:
                properties = files.read("rapids4spark-version-info.properties").decode()
                supports_spark = manager.replace(".", "/") + ".class" in files.namelist()
        except (OSError, BadZipFile, KeyError) as failure:
            raise ValueError(f"{jar} is not a jar of the RAPIDS Accelerator ({failure})") from failure
        version = re.search(r"^version=(\S+)", properties, re.MULTILINE)
        if not version:
            raise ValueError(f"{jar} does not state its version")
        if not supports_spark or "_2.13" in jar.name:
            raise ValueError(f"{jar} is not for Spark {spark_version} with Scala 2.12")
        return Rapids(version[1], manager)

    def has_envelopes(self) -> bool:
        return self.release >= FIRST_RELEASE_FOR_ENVELOPES

    def set_ups(self, mode: str) -> list[SetUp]:
        """The first is RAPIDS as it comes."""
        manager = {"spark.shuffle.manager": self.shuffle_manager, "spark.rapids.shuffle.mode": mode}
        alone = RAPIDS_ALONE if mode == "sort" else RAPIDS_ALONE | manager
        ours = alone | WITH_SHUFFLEPACK
        if mode == "CACHE_ONLY":
            return [
                SetUp(mode, "no codec", alone),
                SetUp(mode, "nvCOMP's LZ4", alone | {"spark.rapids.shuffle.compression.codec": "lz4"}),
                SetUp(mode, "shufflepack's GPU codec", ours, uses_our_gpu_codec=True),
            ]
        set_ups = [SetUp(mode, "Spark's LZ4", alone), SetUp(mode, "shufflepack's CPU codec", ours)]
        if self.has_envelopes():
            # Envelopes need this write mode, so its own effect is shown apart from theirs.
            written_on_gpu = alone | {"spark.rapids.shuffle.kudo.serializer.write.mode": "GPU"}
            envelopes = ours | {"spark.shufflepack.envelopes.enabled": "true"}
            set_ups.append(SetUp(mode, "Spark's LZ4, Kudo written on the GPU", written_on_gpu))
            set_ups.append(SetUp(mode, "shufflepack's envelopes", envelopes, uses_our_gpu_codec=True))
        return set_ups

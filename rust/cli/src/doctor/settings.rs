//! What to add to `spark-submit`. `scripts/check-release` runs a job with the codec's lines.

pub const FOR_THE_CODEC: &str = concat!(
    "For plain Spark, or RAPIDS' default MULTITHREADED shuffle, add to spark-submit:\n",
    concat!("  --jars shufflepack-", env!("CARGO_PKG_VERSION"), ".jar \\\n"),
    "  --conf spark.io.compression.codec=dev.shufflepack.spark.ShufflePackCodec",
);

pub const FOR_THE_PLUGIN: &str = concat!(
    "For RAPIDS' shuffle manager in UCX or CACHE_ONLY mode, keep your settings, add the jar to --jars, and set:\n",
    "  --conf spark.plugins=com.nvidia.spark.SQLPlugin,dev.shufflepack.spark.ShufflePackPlugin \\\n",
    "  --conf spark.rapids.shuffle.compression.codec=lz4",
);

use clap::ValueEnum;

/// What the benchmark can run. On cuDF's tables, all but the first and `copy` work on chunks of 64 KiB, as RAPIDS does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Codec {
    /// Frames, on either device
    Shufflepack,
    /// Our codec for RAPIDS' stock LZ4 format, on either device
    ShufflepackLz4,
    /// The reference LZ4, which is Spark's lz4, on the CPU
    #[value(alias = "lz4")]
    Liblz4,
    /// zstd at Spark's default level, on the CPU
    #[value(name = "zstd-1", alias = "zstd")]
    Zstd1,
    /// zstd at its own default level, on the CPU
    #[value(name = "zstd-3")]
    Zstd3,
    /// One plain copy: on the GPU, as the limit, or of Kudo records to the host and back
    Copy,
    /// nvCOMP's LZ4, kernels alone
    NvcompLz4,
    /// nvCOMP's LZ4 with the copies and waits that cuDF adds, as RAPIDS runs it
    NvcompLz4Cudf,
    /// nvCOMP's Cascaded, kernels alone
    NvcompCascaded,
    /// nvCOMP's zstd, kernels alone
    NvcompZstd,
    /// nvCOMP's ANS, kernels alone
    NvcompAns,
    /// nvCOMP's Bitcomp, kernels alone
    NvcompBitcomp,
}

impl Codec {
    pub fn is_ours(self) -> bool {
        matches!(self, Codec::Shufflepack | Codec::ShufflepackLz4)
    }

    /// Whether `spark.io.compression.codec` can name it.
    pub fn is_sparks(self) -> bool {
        self == Codec::Shufflepack || self.is_cpu_peer()
    }

    pub fn is_cpu_peer(self) -> bool {
        matches!(self, Codec::Liblz4 | Codec::Zstd1 | Codec::Zstd3)
    }
}

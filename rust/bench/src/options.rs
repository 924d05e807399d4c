use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use clap::ValueEnum;

use crate::codec::Codec;
use crate::layout::Layout;
use crate::rows::tpch;
use crate::shape::{SPARK_PARTITIONS, Shape};
use crate::spark::Executor;

/// What Spark's serialized shuffle can address.
const MOST_PARTITIONS: usize = 1 << 24;

/// What to measure, and how.
#[derive(clap::Args)]
pub struct Options {
    /// Spark's shuffle files or local folders, Parquet or Arrow IPC, or packed tables [default: TPC-H]
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The tables to generate when no path is given
    #[arg(long, value_name = "TABLES", value_delimiter = ',', conflicts_with = "paths")]
    #[arg(default_value = "lineitem,orders,lineitem-q9")]
    pub(crate) tpch: Vec<tpch::Table>,
    /// How rows are shuffled [default: rows on the CPU; cudf on the GPU, or with --shape]
    #[arg(long)]
    layout: Option<Layout>,
    /// How to cut cuDF's tables [default: partitions for a path or with --partitions, else the other three]
    #[arg(long = "shape", value_name = "SHAPES", value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// The number of hash partitions, or of copies of a packed table [default: 200]
    #[arg(long, value_name = "COUNT")]
    partitions: Option<NonZeroUsize>,
    /// The rows that one map task shuffles, as rows or Kudo [default: as Spark would split the files]
    #[arg(long, value_name = "COUNT")]
    pub(crate) task_rows: Option<NonZeroU64>,
    /// The columns that the job shuffles [default: all]
    #[arg(long, value_delimiter = ',')]
    pub(crate) columns: Vec<String>,
    /// The columns to partition by [default: the first]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub(crate) key: Vec<String>,
    #[command(flatten)]
    pub(crate) executor: Executor,
    /// The most uncompressed bytes to measure on, as in 16MiB [default: 64MiB; on the GPU 1GiB, or 400MiB of Kudo]
    #[arg(long)]
    pub(crate) size: Option<ByteSize>,
    /// The codecs to run, each on the devices that have it [default: all]
    #[arg(long, value_delimiter = ',')]
    codecs: Vec<Codec>,
    /// The number of timed passes, after one to warm up
    #[arg(long, value_name = "COUNT", default_value = "5")]
    pub(crate) runs: NonZeroUsize,
    /// nvCOMP 6's shared library
    #[arg(long, value_name = "PATH", default_value = "libnvcomp.so.6")]
    pub(crate) nvcomp: PathBuf,
    /// Prints JSON instead of tables
    #[arg(long)]
    pub(crate) json: bool,
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.size.is_none_or(|size| size >= ByteSize::kib(1)), "--size must be at least 1KiB");
        ensure!(self.partitions() <= MOST_PARTITIONS, "--partitions must be at most {MOST_PARTITIONS}");
        let is_of_tables = self.layout() == Some(Layout::Cudf);
        ensure!(is_of_tables || self.shapes.is_empty(), "--shape is for --layout cudf; others take --task-rows");
        ensure!(!is_of_tables || self.task_rows.is_none(), "--task-rows is for --layout rows and kudo");
        Ok(())
    }

    /// One of the given options that mean nothing for shuffle files.
    pub(crate) fn flag_for_tables(&self) -> Option<&'static str> {
        let flags = [
            ("--layout", self.layout.is_some()),
            ("--shape", !self.shapes.is_empty()),
            ("--partitions", self.partitions.is_some()),
            ("--task-rows", self.task_rows.is_some()),
            ("--columns", !self.columns.is_empty()),
            ("--key", !self.key.is_empty()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// One of the given options that mean nothing for a packed table.
    pub(crate) fn flag_for_rows(&self) -> Option<&'static str> {
        let flags = [
            ("that --layout", self.layout.is_some_and(|layout| layout != Layout::Cudf)),
            ("--task-rows", self.task_rows.is_some()),
            ("--columns", !self.columns.is_empty()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// The one that was asked for, if only through a shape or a codec that no other has.
    pub(crate) fn layout(&self) -> Option<Layout> {
        let needs_tables = !self.shapes.is_empty() || self.codecs.iter().any(|codec| !codec.is_sparks());
        self.layout.or(needs_tables.then_some(Layout::Cudf))
    }

    pub(crate) fn partitions(&self) -> usize {
        self.partitions.map_or(SPARK_PARTITIONS, NonZeroUsize::get)
    }

    pub(crate) fn shapes(&self) -> &[Shape] {
        match self.shapes.as_slice() {
            [] if self.paths.is_empty() && self.partitions.is_none() => &[Shape::Large, Shape::Small, Shape::Single],
            [] => &[Shape::Partitions],
            shapes => shapes,
        }
    }

    pub(crate) fn codecs(&self) -> impl Iterator<Item = Codec> {
        let chosen = if self.codecs.is_empty() { Codec::value_variants() } else { &self.codecs };
        chosen.iter().copied()
    }
}

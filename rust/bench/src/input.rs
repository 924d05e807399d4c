//! Finds and loads what is to be benchmarked.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use shufflepack_cudf_fixtures::PackedTable;
use shufflepack_table::convert::{self, SourceOptions, data_files, holds_rows};

use crate::layout::Layout;
use crate::names::{cannot_read, name_of};
use crate::options::Options;
use crate::rows::{Batches, Rows, select, tpch};
use crate::spark::files::ShuffleFiles;
use crate::spark::{MapTasks, Sample, scan};
use crate::testbed::Testbed;

const METADATA_EXTENSION: &str = "meta";

pub struct Input {
    pub name: String,
    source: Source,
}

enum Source {
    Generated(tpch::Table),
    /// A file, or a folder of files that make one table together.
    Rows(PathBuf),
    Packed(PathBuf),
    Shuffle(ShuffleFiles),
}

struct OpenRows {
    batches: Batches,
    /// If it is known.
    row_count: Option<u64>,
    /// How many of them one of Spark's tasks would scan.
    task_rows: Option<u64>,
    /// A sentence about the files that do not count.
    left_out: Option<String>,
}

/// What cuDF's tables are cut from.
pub enum Content {
    Rows(Rows),
    Packed(PackedTable),
}

impl Input {
    pub fn generated(table: tpch::Table) -> Input {
        Input { name: format!("tpch-{}", name_of(&table)), source: Source::Generated(table) }
    }

    /// One input for each path, but one for each table in a folder of packed tables, and one for all shuffle files.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        let mut shuffle = ShuffleFiles::default();
        for path in paths {
            if shuffle.add(path)? {
                continue;
            }
            let packed: Vec<_> = data_files(path)?.into_iter().filter(|file| is_packed_table(file)).collect();
            if packed.is_empty() {
                inputs.push(Input { name: name(path), source: Source::Rows(path.clone()) });
            }
            inputs.extend(packed.into_iter().map(|file| Input { name: name(&file), source: Source::Packed(file) }));
        }
        if let Some((first, count)) = shuffle.roots() {
            let name = if count == 1 { name(first) } else { format!("{} and {} more", name(first), count - 1) };
            inputs.push(Input { name, source: Source::Shuffle(shuffle) });
        }
        Ok(inputs)
    }

    pub fn is_shuffle(&self) -> bool {
        matches!(self.source, Source::Shuffle(_))
    }

    pub fn is_packed(&self) -> bool {
        matches!(self.source, Source::Packed(_))
    }

    /// How it is measured where rows are to get `wanted`. Shuffle files are taken as they are, and have none.
    pub fn layout(&self, wanted: Layout) -> Option<Layout> {
        match self.source {
            Source::Generated(_) | Source::Rows(_) => Some(wanted),
            Source::Packed(_) => Some(Layout::Cudf),
            Source::Shuffle(_) => None,
        }
    }

    /// For cuDF's layout. Of rows, it loads only as many as pack into about `bytes`.
    pub fn load(&self, options: &Options, bytes: u64) -> Result<Content> {
        if let Source::Packed(path) = &self.source {
            let read_file = |path: &Path| std::fs::read(path).with_context(|| cannot_read(path));
            let buffer = read_file(path)?;
            let metadata = read_file(&path.with_extension(METADATA_EXTENSION))?;
            ensure!(!buffer.is_empty(), "it is empty");
            return Ok(Content::Packed(PackedTable { buffer, metadata }));
        }
        Ok(Content::Rows(Rows::collect(self.open_rows(options, Layout::Cudf)?.batches, bytes)?))
    }

    /// For any other layout: as many of the streams that Spark's codec would be given as the testbed takes.
    pub fn sample(&self, options: &Options, testbed: &Testbed) -> Result<Sample> {
        let &Testbed { layout, size: bytes, .. } = testbed;
        if let Source::Shuffle(files) = &self.source {
            return files.sample(bytes, options.executor);
        }
        let OpenRows { batches, row_count, task_rows, left_out } = self.open_rows(options, layout)?;
        let task_rows = options.task_rows.map(NonZeroU64::get).or(task_rows);
        let (key, executor) = (&options.key, options.executor);
        let is_one_batch = testbed.has_gpu();
        let tasks = MapTasks { layout, key, partitions: options.partitions(), task_rows, executor, is_one_batch };
        let mut sample = tasks.sample(batches, row_count, bytes)?;
        sample.notes.extend(left_out);
        Ok(sample)
    }

    fn open_rows(&self, options: &Options, layout: Layout) -> Result<OpenRows> {
        let rows = match &self.source {
            Source::Generated(table) => {
                OpenRows { batches: tpch::batches(*table), row_count: None, task_rows: None, left_out: None }
            }
            Source::Rows(path) => {
                let reading = SourceOptions {
                    dataset: None,
                    without_folder_columns: layout == Layout::Cudf,
                    without_dictionaries: true,
                    defers_errors: true,
                };
                let source = convert::Source::open(std::slice::from_ref(path), &reading)?;
                let task_count = scan::task_count(source.file_sizes(), options.executor.cores);
                let left_out = |error| format!("Left out: one file and all after it: {error}.");
                OpenRows {
                    row_count: source.row_count(),
                    task_rows: source.row_count().filter(|&count| count > 0).map(|count| count.div_ceil(task_count)),
                    left_out: source.deferred_error().map(left_out),
                    batches: Box::new(source.map(|batch| Ok(batch.map_err(shufflepack_table::Error::from)?))),
                }
            }
            Source::Packed(_) | Source::Shuffle(_) => bail!("it cannot be read as rows"),
        };
        Ok(OpenRows { batches: select(rows.batches, options.columns.clone()), ..rows })
    }
}

/// The first rows of TPC-H's `lineitem`, packed into about `bytes`: integers, decimals, dates and strings.
pub fn tpch_sample(bytes: u64) -> Result<PackedTable> {
    let rows = Rows::collect(tpch::batches(tpch::Table::Lineitem), bytes)?;
    Ok(rows.first(bytes).partition(&[], 1)?.remove(0))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

fn is_packed_table(file: &Path) -> bool {
    let has_its_name = file.extension().is_some_and(|extension| extension == "bin");
    has_its_name && file.with_extension(METADATA_EXTENSION).is_file() && !holds_rows(file)
}

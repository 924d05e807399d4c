//! Finds and loads what is to be benchmarked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use shufflepack_cudf_fixtures::PackedTable;
use shufflepack_table::convert::{self, SourceOptions, data_files, holds_rows};

use crate::layout::Layout;
use crate::names::{cannot_read, name_of};
use crate::options::Options;
use crate::rows::{Batches, Rows, select, tpch};
use crate::spark::files::ShuffleFiles;
use crate::spark::{MapTasks, Sample};
use crate::testbed::Testbed;

const METADATA_EXTENSION: &str = "meta";
/// Spark's defaults for `spark.sql.files.maxPartitionBytes` and `spark.sql.files.openCostInBytes`.
const TASK_FILE_BYTES: u64 = 128 << 20;
const OPEN_COST_BYTES: u64 = 4 << 20;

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
        let (batches, _) = self.open_rows(options, Layout::Cudf)?;
        Ok(Content::Rows(Rows::collect(batches, bytes)?))
    }

    /// For any other layout: as many of the streams that Spark's codec would be given as the testbed takes.
    pub fn sample(&self, options: &Options, testbed: &Testbed) -> Result<Sample> {
        let &Testbed { layout, size: bytes, .. } = testbed;
        if let Source::Shuffle(files) = &self.source {
            return files.sample(bytes, options.executor);
        }
        let (batches, row_count) = self.open_rows(options, layout)?;
        let task_rows = match (options.task_rows, &self.source, row_count) {
            (Some(count), ..) => Some(count.get()),
            (None, Source::Rows(path), Some(count @ 1..)) => Some(count.div_ceil(task_count(path, options)?)),
            _ => None,
        };
        let (key, executor) = (&options.key, options.executor);
        MapTasks { layout, key, partitions: options.partitions(), task_rows, executor, is_one_batch: testbed.has_gpu() }
            .sample(batches, row_count, bytes)
    }

    /// With their number, if it is known.
    fn open_rows(&self, options: &Options, layout: Layout) -> Result<(Batches, Option<u64>)> {
        let (batches, row_count): (Batches, _) = match &self.source {
            Source::Generated(table) => (tpch::batches(*table), None),
            Source::Rows(path) => {
                let options = SourceOptions {
                    dataset: None,
                    without_folder_columns: layout == Layout::Cudf,
                    without_dictionaries: true,
                    defers_errors: true,
                };
                let source = convert::Source::open(std::slice::from_ref(path), &options)?;
                let row_count = source.row_count();
                (Box::new(source.map(|batch| Ok(batch.map_err(shufflepack_table::Error::from)?))), row_count)
            }
            Source::Packed(_) | Source::Shuffle(_) => bail!("it cannot be read as rows"),
        };
        Ok((select(batches, options.columns.clone()), row_count))
    }
}

/// The first rows of TPC-H's `lineitem`, packed into about `bytes`: integers, decimals, dates and strings.
pub fn tpch_sample(bytes: u64) -> Result<PackedTable> {
    let rows = Rows::collect(tpch::batches(tpch::Table::Lineitem), bytes)?;
    Ok(rows.first(bytes).partition(&[], 1)?.remove(0))
}

/// About how many tasks Spark scans the files with. It joins small files, but not so far that cores would idle.
fn task_count(path: &Path, options: &Options) -> Result<u64> {
    let files = if path.is_dir() { data_files(path)? } else { vec![path.into()] };
    let lengths = files.iter().map(|file| file.metadata().map_or(0, |metadata| metadata.len()));
    let cost_bytes: u64 = lengths.map(|bytes| bytes + OPEN_COST_BYTES).sum();
    Ok(cost_bytes.div_ceil(TASK_FILE_BYTES).max(files.len().min(options.executor.cores.get()) as u64))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

fn is_packed_table(file: &Path) -> bool {
    let has_its_name = file.extension().is_some_and(|extension| extension == "bin");
    has_its_name && file.with_extension(METADATA_EXTENSION).is_file() && !holds_rows(file)
}

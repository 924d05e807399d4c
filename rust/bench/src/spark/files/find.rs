//! Finds map outputs, and pairs each with its index.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

const DATA: &str = "data";
const INDEX: &str = "index";
/// Each executor has such a folder in each of `spark.local.dir`.
const BLOCK_FOLDER_PREFIX: &str = "blockmgr-";

/// The map outputs under some paths.
#[derive(Default)]
pub struct ShuffleFiles {
    /// The paths that had any.
    roots: Vec<PathBuf>,
    pub(super) outputs: BTreeSet<MapOutput>,
    /// By their name less its extension. Spark picks a file's folder by a hash of its whole name, so the two lie apart.
    indexes: HashMap<OsString, BTreeSet<PathBuf>>,
}

/// What one map task wrote. They sort by shuffle.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct MapOutput {
    pub stem: OsString,
    pub path: PathBuf,
    pub bytes: u64,
}

impl ShuffleFiles {
    /// Adds a file or a folder, and returns whether it is Spark's.
    pub fn add(&mut self, path: &Path) -> Result<bool> {
        let Ok(path) = &path.canonicalize() else { return Ok(false) };
        let outputs = if path.is_dir() { self.walk(path)? } else { self.pair(path) };
        if outputs.is_empty() {
            return Ok(false);
        }
        self.outputs.extend(outputs);
        self.roots.push(path.clone());
        Ok(true)
    }

    /// The first of the paths that had any map output, and how many did.
    pub fn roots(&self) -> Option<(&Path, usize)> {
        Some((self.roots.first()?, self.roots.len()))
    }

    /// Where each block starts, and where the last ends.
    pub(super) fn offsets(&self, output: &MapOutput) -> Result<Vec<u64>> {
        // Other applications' files have the same names.
        let mut indexes: Vec<&PathBuf> = self.indexes.get(&output.stem).into_iter().flatten().collect();
        ensure!(
            !indexes.is_empty(),
            "it has no .index file; put that beside it, or name every folder of spark.local.dir"
        );
        let nearness = |index: &Path| index.iter().zip(&output.path).take_while(|(one, other)| one == other).count();
        indexes.sort_by_key(|index| std::cmp::Reverse(nearness(index)));
        for index in indexes {
            let bytes = fs::read(index).context("cannot read its index")?;
            let offsets: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes).collect();
            if offsets.first() == Some(&0) && offsets.last() == Some(&output.bytes) && offsets.is_sorted() {
                return Ok(offsets);
            }
        }
        bail!("its length is not the one in its index")
    }

    fn walk(&mut self, folder: &Path) -> Result<Vec<MapOutput>> {
        let mut outputs = Vec::new();
        let mut is_sparks = false;
        let mut refusal = None;
        for entry in WalkDir::new(folder).follow_links(true) {
            match entry {
                Ok(entry) => {
                    is_sparks |= entry.file_name().to_string_lossy().starts_with(BLOCK_FOLDER_PREFIX);
                    self.note_index(entry.path());
                    outputs.extend(MapOutput::at(entry.path()));
                }
                Err(error) if error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
                Err(error) => refusal = Some(error),
            }
        }
        if is_sparks && outputs.is_empty() {
            refusal.map_or(Ok(()), Err)?;
            bail!("{} has no shuffle files: none is written yet, or Spark has deleted them", folder.display());
        }
        Ok(outputs)
    }

    /// Either file of a map output stands for both.
    fn pair(&mut self, file: &Path) -> Vec<MapOutput> {
        if !file.extension().is_some_and(|extension| extension == DATA || extension == INDEX) {
            return Vec::new();
        }
        let [data, index] = [DATA, INDEX].map(|extension| nearby(&file.with_extension(extension)));
        index.inspect(|index| self.note_index(index));
        data.and_then(|data| MapOutput::at(&data)).into_iter().collect()
    }

    fn note_index(&mut self, path: &Path) {
        if let Some(stem) = path.file_stem().filter(|_| path.extension().is_some_and(|extension| extension == INDEX)) {
            self.indexes.entry(stem.into()).or_default().insert(path.into());
        }
    }
}

impl MapOutput {
    /// A `.data` file counts if it has Spark's name, or an index beside it. Spark gives that name only to a whole one.
    fn at(path: &Path) -> Option<MapOutput> {
        let stem = path.file_stem().filter(|_| path.extension().is_some_and(|extension| extension == DATA))?;
        let is_one = stem.to_string_lossy().starts_with("shuffle_") || path.with_extension(INDEX).is_file();
        let metadata = path.metadata().ok().filter(|metadata| is_one && metadata.is_file())?;
        Some(MapOutput { stem: stem.into(), path: path.into(), bytes: metadata.len() })
    }
}

/// The file itself, or one of its name in another subfolder of the same executor's folder.
fn nearby(file: &Path) -> Option<PathBuf> {
    if file.is_file() {
        return Some(file.into());
    }
    let name = file.file_name()?;
    let block_folder = file.parent()?.parent()?;
    block_folder.file_name().filter(|name| name.to_string_lossy().starts_with(BLOCK_FOLDER_PREFIX))?;
    fs::read_dir(block_folder).ok()?.flatten().map(|folder| folder.path().join(name)).find(|other| other.is_file())
}

//! Input and output files, whose errors name them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

/// All the bytes of a file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| cannot("read", path))
}

/// The context of an error, as in "cannot read a.bin".
pub fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

/// A file or a pipe that is read once, from start to end.
pub struct Input {
    path: PathBuf,
    reader: BufReader<File>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Input> {
        let file = File::open(path).with_context(|| cannot("read", path))?;
        Ok(Input { path: path.into(), reader: BufReader::new(file) })
    }

    /// Appends the next `bytes`, or all that are left. The buffer grows only as they arrive, so `bytes` may be a lie.
    pub fn read_up_to(&mut self, bytes: u64, buffer: &mut Vec<u8>) -> Result<()> {
        self.reader.by_ref().take(bytes).read_to_end(buffer).with_context(|| cannot("read", &self.path))?;
        Ok(())
    }

    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.reader.fill_buf().with_context(|| cannot("read", &self.path))?.is_empty())
    }
}

/// A file that appears, or is replaced, only on [`Output::finish`]. A device or a pipe is written as it is.
pub struct Output {
    path: PathBuf,
    file: File,
    replacement: Option<Replacement>,
}

struct Replacement {
    draft: TempPath,
    target: PathBuf,
}

impl Output {
    pub fn create(path: &Path) -> Result<Output> {
        let (file, replacement) = open_output(path).with_context(|| cannot("write", path))?;
        Ok(Output { path: path.into(), file, replacement })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| cannot("write", &self.path))
    }

    pub fn finish(self) -> Result<()> {
        let Some(Replacement { draft, target }) = self.replacement else { return Ok(()) };
        draft.persist(target).map_err(|failure| failure.error).with_context(|| cannot("write", &self.path))
    }
}

fn open_output(path: &Path) -> io::Result<(File, Option<Replacement>)> {
    let existing = fs::metadata(path).ok();
    // /dev/stdout may lead to a regular file, which the shell holds open and may be appending to.
    let is_descriptor = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }

    let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = target.parent().unwrap_or(&target);
    let mode = existing.map_or(0o666, |existing| existing.mode());
    let create = |draft: &Path| File::options().write(true).create_new(true).mode(mode).open(draft);
    let (file, draft) = tempfile::Builder::new().prefix(".shufflepack-").make_in(folder, create)?.into_parts();
    Ok((file, Some(Replacement { draft, target })))
}

//! `shufflepack inspect`.

mod report;
mod shapes;
mod summary;
mod table;
mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use shufflepack_format::stock::is_stock;
use shufflepack_format::{Error, Version};
use shufflepack_stream::{AnyFrame, HEADER_BYTES};
use shufflepack_table::Table;
use shufflepack_table::convert::data_files;

use self::report::Report;
use self::shapes::Shapes;
use self::table::TableReport;
use crate::files::{self, Input};
use crate::stream::{FrameSource, place};
use crate::tables;

#[derive(clap::Args)]
pub struct Arguments {
    /// A frame, a stream, many streams in a row as in Spark's shuffle files, or a table file or folder
    file: PathBuf,
    /// Shows every column, and every frame with its encodings
    #[arg(long)]
    detail: bool,
    /// Prints JSON, with all the detail
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = &arguments.file;
    if path.is_dir() {
        if let Some(file) = data_files(path)?.iter().find(|file| is_map_output(file)) {
            bail!("{} is a folder of Spark's; name one of its files, such as {}", path.display(), file.display());
        }
        return show_table(&tables::open(path)?, arguments);
    }
    let mut input = Input::open(path)?;
    let mut start = Vec::new();
    input.read_up_to(HEADER_BYTES as u64, &mut start)?;
    if start.starts_with(&shufflepack_table::MAGIC) {
        let table = if path.is_file() { tables::open(path) } else { tables::open_pipe(input, &start, path) };
        return show_table(&table?, arguments);
    }
    ensure!(
        !is_others_shuffle(path, &start),
        "{}: it does not start with a shufflepack frame; `shufflepack bench` takes the shuffle files of other codecs",
        files::cannot("inspect", path)
    );
    let report = survey(&mut input, start, arguments.json || arguments.detail)
        .with_context(|| files::cannot("inspect", path))?;
    let shown =
        if arguments.json { serde_json::to_string_pretty(&report)? } else { text::show(&report, arguments.detail) };
    Ok(writeln!(io::stdout(), "{shown}")?)
}

fn show_table(table: &Table, arguments: &Arguments) -> Result<()> {
    let report = TableReport::of(table)?;
    let shown = if arguments.json { serde_json::to_string_pretty(&report)? } else { report.show() };
    Ok(writeln!(io::stdout(), "{shown}")?)
}

fn is_map_output(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("shuffle_") && name.ends_with(".data")
}

fn is_others_shuffle(path: &Path, start: &[u8]) -> bool {
    const LZ4_AND_ZSTD_MAGICS: [&[u8]; 2] = [b"LZ4Block", b"\x28\xb5\x2f\xfd"];
    let is_sparks = is_map_output(path) || LZ4_AND_ZSTD_MAGICS.iter().any(|magic| start.starts_with(magic));
    is_sparks && matches!(Version::of(start), Err(Error::Corrupt(_)))
}

/// `start` is what was already taken from `input`.
fn survey(input: &mut Input, start: Vec<u8>, lists_all_frames: bool) -> Result<Report> {
    let is_lz4 = start.len() == HEADER_BYTES && is_stock(&start);
    ensure!(!is_lz4, "not a shufflepack frame; LZ4 in cuDF's framing, if it is that, has no pieces to show");

    let mut report = Report { version: Version::V1 as u8, ..Report::default() };
    let mut source = FrameSource::new(input, start);
    let mut shapes = Shapes::new();
    while let Some(stored) = source.read()? {
        let frame = AnyFrame::parse(&stored.bytes)?;
        let compressed_bytes = stored.bytes.len() as u64;
        report.add(&frame, compressed_bytes, &frame.survey().with_context(|| place(stored.offset))?);
        shapes.add(&frame, compressed_bytes).with_context(|| place(stored.offset))?;
        if !lists_all_frames {
            report.frames.truncate(1);
        }
    }
    report.envelopes = shapes.envelopes;
    (report.shapes, report.not_as_columns) = shapes.into_reports();
    Ok(report)
}

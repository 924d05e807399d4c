//! A report for people to read.

use comfy_table::{CellAlignment, Table, presets};
use shufflepack_format::{Encodings, Version};

use super::report::{FrameReport, PieceReport, Report};
use super::summary;

pub fn show(report: &Report, in_detail: bool) -> String {
    let Report { version, stream_count, frame_count, bytes, compressed_bytes, frames, spending, .. } = report;
    let mut parts = vec![format!(
        "Format version {version}: {} in {}, {bytes} bytes as {compressed_bytes} (ratio {})",
        counted(*frame_count, "frame"),
        counted(*stream_count, "stream"),
        ratio(*bytes, *compressed_bytes),
    )];
    if *frame_count > 1 || *version > Version::V1 as u8 {
        parts.extend(summary::show(report, in_detail));
    }
    if *frame_count > 1 && !in_detail {
        parts.push("--detail shows every column and every frame.".into());
        return parts.join("\n\n");
    }
    parts.extend(frames.iter().map(show_frame));

    let rows = [
        ("data", spending.data),
        ("codebooks", spending.codebooks),
        ("the input's padding", spending.padding),
        ("tile headers", spending.tile_headers),
        ("directory", spending.directory),
        ("frame headers and checksums", spending.frame_headers),
    ];
    let rows = rows.map(|(name, bytes)| [name.into(), bytes.to_string(), share(bytes, *compressed_bytes)]);
    parts.push(table(["spent on", "bytes", "share"], 1..3, rows));
    parts.join("\n\n")
}

fn show_frame(frame: &FrameReport) -> String {
    let rows = frame.pieces.iter().enumerate().map(|(index, piece)| {
        let (before, after) = (piece.bytes, piece.compressed_bytes);
        // Text that has no tiles counts with the offsets after it.
        let text = frame.pieces[..index].last().filter(|text| text.tiles.is_empty());
        let ratio = ratio(before + text.map_or(0, |text| text.bytes), after);
        [index.to_string(), piece.kind.into(), before.to_string(), after.to_string(), ratio, show_encodings(piece)]
    });
    let pieces = table(["piece", "kind", "before", "after", "ratio", "tiles and their encodings"], 2..5, rows);
    format!("Frame at byte {}: {} bytes as {}\n{pieces}", frame.offset, frame.bytes, frame.compressed_bytes)
}

fn show_encodings(piece: &PieceReport) -> String {
    if piece.tiles.is_empty() {
        return "in the next piece's dictionaries".into();
    }
    let lines = piece.tiles.iter().map(|tiles| match tiles.encodings.join(", ") {
        stored if stored == Encodings::NONE.to_string() => format!("{} x {stored} raw: did not shrink", tiles.count),
        encodings => format!("{} x {encodings}", tiles.count),
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn table<const N: usize>(
    header: [&str; N],
    numbers: std::ops::Range<usize>,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    let columns = table.column_iter_mut().filter(|column| numbers.contains(&column.index));
    columns.for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

pub fn ratio(before: u64, after: u64) -> String {
    if after == 0 { "-".into() } else { format!("{:.2}", before as f64 / after as f64) }
}

pub fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

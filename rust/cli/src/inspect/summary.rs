//! The columns of many frames, on about one screen.

use std::cmp::Reverse;

use super::report::Report;
use super::shapes::{Bytes, LONG_KUDO, ROWS, ShapeReport};
use super::text::{counted, ratio, share, table};

const MOST_SHAPES: usize = 3;
/// Among all the shapes that are shown.
const MOST_COLUMNS: usize = 24;

/// `in_detail`, no shape or column is left out.
pub fn show(report: &Report, in_detail: bool) -> Vec<String> {
    let shown_count = if in_detail { report.shapes.len() } else { report.shapes.len().min(MOST_SHAPES) };
    let (shown, others) = report.shapes.split_at(shown_count);
    let most_columns = if in_detail { usize::MAX } else { MOST_COLUMNS / shown_count.max(1) };
    let mut parts: Vec<String> = shown.iter().map(|shape| show_shape(shape, most_columns, report)).collect();
    if !others.is_empty() {
        let Bytes { bytes, compressed_bytes } = sum(others.iter().map(|shape| shape.all));
        parts.push(format!("{}: {bytes} bytes as {compressed_bytes}", counted(others.len() as u64, "more shape")));
    }
    if report.envelopes.bytes > 0 {
        let Bytes { bytes, compressed_bytes } = report.envelopes;
        parts.push(format!(
            "Already compressed by column on the GPU: {} of the bytes\n \
             They are envelopes, and stored as they are: {bytes} bytes as {compressed_bytes}",
            share(bytes, report.bytes)
        ));
    }

    let reasons = &report.not_as_columns;
    let mut rest = format!(
        "Not coded as columns: {} of the bytes",
        share(sum(reasons.iter().map(|reason| reason.all)).bytes, report.bytes)
    );
    if !reasons.is_empty() {
        let rows = reasons.iter().map(|reason| row(reason.reason.into(), reason.all, report));
        rest =
            format!("{rest}\n{}", table(["because they are", "before", "after", "ratio", "of the file"], 1..5, rows));
    }
    parts.push(rest);
    parts
}

fn show_shape(shape: &ShapeReport, most_columns: usize, report: &Report) -> String {
    let (records, column, framing) = match shape.content {
        ROWS => ("Rows", "field", "lengths, null bits and headers"),
        _ => ("Kudo records", "column", "null bits and headers"),
    };
    let mut largest: Vec<usize> = (0..shape.columns.len()).collect();
    largest.sort_by_key(|&index| Reverse(shape.columns[index].own.compressed_bytes));
    let smaller = largest.split_off(most_columns.min(largest.len()));
    largest.sort_unstable();

    let is_by_type = shape.content == LONG_KUDO;
    let name = |index: usize| match &shape.columns[index].holds {
        holds if is_by_type => holds.clone(),
        holds => format!("{index}: {holds}"),
    };
    let mut rows: Vec<_> = largest.iter().map(|&index| row(name(index), shape.columns[index].own, report)).collect();
    if !smaller.is_empty() {
        let name = counted(smaller.len() as u64, &format!("smaller {column}"));
        rows.push(row(name, sum(smaller.iter().map(|&index| shape.columns[index].own)), report));
    }
    let in_columns = sum(shape.columns.iter().map(|column| column.own));
    let Bytes { bytes, compressed_bytes } = shape.all;
    let rest =
        Bytes { bytes: bytes - in_columns.bytes, compressed_bytes: compressed_bytes - in_columns.compressed_bytes };
    rows.push(row(framing.into(), rest, report));

    let title = match is_by_type {
        true => format!("{records} too long for a frame, summed by type"),
        false => format!("{records} of {}", counted(shape.columns.len() as u64, column)),
    };
    format!(
        "{title}, in {}: {bytes} bytes as {compressed_bytes}\n{}",
        counted(shape.frame_count, "frame"),
        table([column, "before", "after", "ratio", "of the file"], 1..5, rows)
    )
}

fn row(name: String, Bytes { bytes, compressed_bytes }: Bytes, report: &Report) -> [String; 5] {
    let of_file = share(compressed_bytes, report.compressed_bytes);
    [name, bytes.to_string(), compressed_bytes.to_string(), ratio(bytes, compressed_bytes), of_file]
}

fn sum(parts: impl Iterator<Item = Bytes>) -> Bytes {
    parts.fold(Bytes::default(), |sum, part| Bytes {
        bytes: sum.bytes + part.bytes,
        compressed_bytes: sum.compressed_bytes + part.compressed_bytes,
    })
}

//! The results, as tables and as JSON.

use std::fmt;

use anyhow::{Result, bail};
use bytesize::ByteSize;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::codec::Codec;
use crate::layout::Layout;
use crate::names::name_of;
use crate::trial::{Direction, Measurement};

const LEGEND: &str = "Speeds are medians, in GB/s of uncompressed bytes, and every round trip was verified.\n\
    Compressing saves time on a link slower than \"pays below\".";
const GPU_LEGEND: &str = "A pair of figures is compress / decompress.";
const TO_HOST_LEGEND: &str =
    "On the GPU, Kudo records are timed with their copy to the host and back. liblz4 and zstd follow it on one core.";
const SPARK_LEGEND: &str =
    "liblz4 and zstd-1 are Spark's lz4 and zstd. CPU time is the codec's alone, to write and to read.";

/// What follows the sections: how to read them, and then what they come to for a job.
pub fn ending(sections: &[Section]) -> String {
    let mut lines = vec![LEGEND.to_string()];
    if sections.iter().any(|section| section.device == "gpu") {
        lines.push(GPU_LEGEND.into());
    }
    if sections.iter().any(Section::includes_copies) {
        lines.push(TO_HOST_LEGEND.into());
    }
    let conclude = |section: &Section| [section.conclusion(), section.caveat.clone()];
    let conclusions: Vec<String> = sections.iter().flat_map(conclude).flatten().collect();
    if !conclusions.is_empty() {
        lines.extend([SPARK_LEGEND.into(), String::new()]);
    }
    [lines, conclusions].concat().join("\n")
}

/// One batch on one device.
#[derive(Serialize)]
pub struct Section {
    pub input: String,
    /// Shuffle files are taken as they are, and have none.
    pub layout: Option<Layout>,
    pub shape: String,
    pub device: &'static str,
    pub hardware: String,
    pub tables: usize,
    pub bytes: u64,
    /// What was sampled, and what was assumed.
    pub notes: Vec<String>,
    /// What the conclusion would mislead without.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    pub codecs: Vec<Row>,
}

/// One codec's figures, or why it has none.
#[derive(Serialize)]
pub struct Row {
    codec: String,
    #[serde(skip)]
    id: Codec,
    #[serde(flatten)]
    measurement: Option<Measurement>,
    /// What the whole shuffle would take, of which a sample may have been measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    shuffle_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Row {
    /// The whole shuffle is `scale` times what was measured.
    pub fn new(codec: Codec, outcome: Result<Measurement>, scale: Option<f64>) -> Row {
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let measurement = outcome.ok();
        let measured_bytes = measurement.as_ref().map(|measurement| measurement.compressed_bytes as f64);
        let shuffle_bytes = measured_bytes.zip(scale).map(|(bytes, scale)| (bytes * scale).round() as u64);
        Row { codec: name_of(&codec), id: codec, measurement, shuffle_bytes, error }
    }
}

impl Section {
    pub fn check_our_codecs_worked(&self) -> Result<()> {
        for Row { codec, id, error, .. } in &self.codecs {
            if id.is_ours()
                && let Some(error) = error
            {
                bail!("{}: {codec} failed on the {}: {error}", self.input, self.device);
            }
        }
        Ok(())
    }

    fn includes_copies(&self) -> bool {
        self.device == "gpu" && self.layout == Some(Layout::Kudo)
    }

    /// One sentence that sets us beside Spark's own codecs, or beside a plain copy.
    fn conclusion(&self) -> Option<String> {
        let measured = |codec| self.codecs.iter().find(|row| row.id == codec)?.measurement.as_ref();
        let ours = measured(Codec::Shufflepack).filter(|_| self.layout != Some(Layout::Cudf))?;
        if self.includes_copies() {
            return Some(format!("{}: {}.", self.input, compare_with_copy(ours, measured(Codec::Copy)?)));
        }
        let peers = [(Codec::Liblz4, "lz4"), (Codec::Zstd1, "zstd")].into_iter();
        let comparisons: Vec<_> =
            peers.filter_map(|(codec, name)| Some(compare(ours, measured(codec)?, name))).collect();
        (!comparisons.is_empty()).then(|| format!("{}: shufflepack writes {}.", self.input, comparisons.join(", and ")))
    }

    fn table(&self) -> Table {
        let header = ["codec", "ratio", "compress", "decompress", "pays below", "scratch", "host's share"];
        let shown: &[usize] = match self.device {
            // The link is already in these speeds, and the host plans between its waits.
            _ if self.includes_copies() => &[0, 1, 2, 3, 5],
            "gpu" => &[0, 1, 2, 3, 4, 5, 6],
            _ => &[0, 1, 2, 3, 4],
        };
        let mut header: Vec<_> = shown.iter().map(|&column| header[column]).collect();
        let mut table = Table::new();
        for Row { codec, measurement, shuffle_bytes, .. } in &self.codecs {
            if let Some(measurement) = measurement {
                let all = cells(codec, measurement);
                let cells = shown.iter().map(|&column| all[column].clone());
                table.add_row(cells.chain(shuffle_bytes.map(|bytes| ByteSize(bytes).to_string())));
            }
        }
        if self.codecs.iter().any(|row| row.shuffle_bytes.is_some()) {
            header.push("whole shuffle");
        }
        table.load_style(presets::NOTHING).set_header(header);
        table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        table
    }
}

impl fmt::Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Section { input, tables, hardware, .. } = self;
        let all = ByteSize(self.bytes);
        let each = ByteSize(self.bytes / *tables as u64);
        writeln!(formatter, "{input}: {tables} x {each} = {all}, on {hardware}")?;
        if let Some(layout) = self.layout {
            writeln!(formatter, " Layout: {} (--layout).", layout.description())?;
        }
        self.notes.iter().try_for_each(|note| writeln!(formatter, " {note}"))?;
        writeln!(formatter, "{}", self.table().trim_fmt())?;
        let failures: Vec<&Row> = self.codecs.iter().filter(|row| row.error.is_some()).collect();
        for rows in failures.chunk_by(|row, next| row.error == next.error) {
            let codecs: Vec<&str> = rows.iter().map(|row| row.codec.as_str()).collect();
            let error = rows[0].error.as_deref().unwrap_or_default();
            writeln!(formatter, " no figures for {}: {error}", codecs.join(", "))?;
        }
        Ok(())
    }
}

fn compare(ours: &Measurement, peer: &Measurement, peer_name: &str) -> String {
    let seconds = |measurement: &Measurement| measurement.compress.seconds + measurement.decompress.seconds;
    let time_percent = 100.0 * seconds(ours) / seconds(peer);
    let saved_percent = (100.0 * (1.0 - ours.compressed_bytes as f64 / peer.compressed_bytes as f64)).round();
    let bytes = match saved_percent {
        0.0 => "as many bytes as".into(),
        ..0.0 => format!("{}% more bytes than", -saved_percent),
        _ => format!("{saved_percent}% fewer bytes than"),
    };
    format!("{bytes} {peer_name} at {time_percent:.0}% of its CPU time")
}

fn compare_with_copy(ours: &Measurement, copy: &Measurement) -> String {
    let out_percent = 100.0 * ours.compress.seconds / copy.compress.seconds;
    let back_percent = 100.0 * ours.decompress.seconds / copy.decompress.seconds;
    format!(
        "the GPU sends {:.0}% of the bytes to the host in {out_percent:.0}% of a plain copy's time, and gets them back \
         in {back_percent:.0}%",
        100.0 / ours.ratio
    )
}

fn cells(codec: &str, measurement: &Measurement) -> [String; 7] {
    let Measurement { ratio, compress, decompress, break_even_bytes_per_second, .. } = measurement;
    let pair = |figure: fn(&Direction) -> Option<String>| {
        figure(compress).zip(figure(decompress)).map_or("-".into(), |(first, second)| format!("{first} / {second}"))
    };
    [
        codec.to_string(),
        format!("{ratio:.2}"),
        speed(compress.bytes_per_second),
        speed(decompress.bytes_per_second),
        if *ratio > 1.0 { speed(*break_even_bytes_per_second) } else { "-".into() },
        pair(|direction| direction.scratch_bytes.map(|bytes| ByteSize(bytes).to_string())),
        pair(|direction| direction.host_seconds.map(|seconds| format!("{:.0} us", seconds * 1e6))),
    ]
}

/// With three significant digits, from 0.1 GB/s up.
fn speed(bytes_per_second: f64) -> String {
    let gigabytes = bytes_per_second / 1e9;
    let decimals = match gigabytes {
        100.0.. => 0,
        10.0.. => 1,
        1.0.. => 2,
        _ => 3,
    };
    format!("{gigabytes:.decimals$} GB/s")
}

//! Finds the Kudo records that the GPU had compressed before Spark's codec was given them.

use shufflepack_format::kudo::envelope::HEAD_AT;
use shufflepack_format::kudo::{Envelope, Header};

use crate::workload::Stream;

/// A sentence about them, if the streams have any. Without it, the figures would seem to say that we gain nothing.
pub fn caveat(streams: &[Stream]) -> Option<String> {
    let (mut sealed_bytes, mut plain_bytes) = (0.0, 0.0);
    for stream in streams {
        let mut rest = stream.bytes.as_slice();
        while let Some(header) = Header::parse(rest) {
            // A sample may end inside a record.
            let record;
            (record, rest) = rest.split_at(header.record_bytes.min(rest.len()));
            if Envelope::is_marked(record)
                && let Some(plain) = record.get(HEAD_AT..).and_then(Header::parse)
            {
                sealed_bytes += record.len() as f64;
                plain_bytes += plain.record_bytes as f64 * record.len() as f64 / header.record_bytes as f64;
            }
        }
    }
    let all_bytes: usize = streams.iter().map(|stream| stream.bytes.len()).sum();
    (sealed_bytes > 0.0).then(|| {
        format!(
            "{:.0}% of these bytes are envelopes, which the GPU had already compressed at a ratio of {:.2}. \
             The figures show only what a codec on the CPU adds to that.",
            100.0 * sealed_bytes / all_bytes as f64,
            plain_bytes / sealed_bytes
        )
    })
}

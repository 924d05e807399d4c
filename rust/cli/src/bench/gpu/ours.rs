use std::borrow::Cow;
use std::time::Instant;

use anyhow::Result;
use shufflepack_cuda::{Codec, CompressPlan, DecompressPlan, DeviceBuffer, DeviceSlice, Gpu, Table, Transfer};
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Format, Layout};

use super::resident::{Resident, STREAM, carve};
use crate::bench::trial::{Call, Trial};

/// Whole calls by the host's clock: from the packed metadata until the outputs are written.
pub struct Ours<'a> {
    resident: Resident<'a>,
    format: Format,
    scratch: Scratch<'a>,
    pools: Vec<DeviceBuffer<'a>>,
    /// By copy, then by table.
    compressed_lengths: Vec<Vec<u64>>,
}

impl<'a> Ours<'a> {
    pub fn new(resident: Resident<'a>, format: Format) -> Result<Self> {
        let tables = tables(&resident, 0, format)?;
        let pools = resident.allocate_pools(tables.iter().map(|table| format.max_compressed_bytes(&table.layout)))?;
        let scratch = Scratch { gpu: resident.gpu, buffer: resident.gpu.allocate(0)? };
        Ok(Ours { compressed_lengths: vec![Vec::new(); pools.len()], resident, format, scratch, pools })
    }
}

fn tables<'r>(resident: &'r Resident, copy: usize, format: Format) -> Result<Vec<Table<'r>>> {
    let table = |(buffer, metadata): (DeviceSlice<'r>, &Vec<u8>)| {
        let layout = match format {
            Format::Frame => Layout::from_metadata(metadata, buffer.bytes())?,
            Format::Lz4(_) => Layout::bytes(buffer.bytes())?,
        };
        Ok(Table::new(buffer, layout))
    };
    resident.inputs(copy).into_iter().zip(resident.workload.metadata()).map(table).collect()
}

impl Trial for Ours<'_> {
    fn compress(&mut self, copy: usize) -> Result<Call> {
        let start = Instant::now();
        let plan = CompressPlan::new(&tables(&self.resident, copy, self.format)?, self.format)?;
        let (host_time, scratch_bytes) = (Some(start.elapsed()), plan.scratch_bytes());

        let scratch = self.scratch.take(scratch_bytes)?;
        let stream_time = self.resident.time(|| {
            let encoded = Codec::current()?.compress(plan, scratch, STREAM)?;
            self.compressed_lengths[copy] = encoded.lengths().to_vec();
            let outputs = carve(&self.pools[copy], encoded.lengths().iter().copied())?;
            Ok(encoded.write_to(&outputs)?)
        })?;
        Ok(Call {
            time: start.elapsed(),
            host_time,
            stream_time: Some(stream_time),
            scratch_bytes: Some(scratch_bytes),
        })
    }

    fn decompress(&mut self, copy: usize) -> Result<Call> {
        let inputs = carve(&self.pools[copy], self.compressed_lengths[copy].iter().copied())?;
        let start = Instant::now();
        let transfers = inputs.into_iter().zip(self.resident.outputs(copy));
        let transfers: Vec<_> = transfers.map(|(input, output)| Transfer { input, output }).collect();
        let plan = DecompressPlan::new(&transfers, ChunkSize::default())?;
        let (host_time, scratch_bytes) = (Some(start.elapsed()), plan.scratch_bytes());

        let scratch = self.scratch.take(scratch_bytes)?;
        let stream_time = self.resident.time(|| Ok(Codec::current()?.decompress(&plan, scratch, STREAM)?))?;
        Ok(Call {
            time: start.elapsed(),
            host_time,
            stream_time: Some(stream_time),
            scratch_bytes: Some(scratch_bytes),
        })
    }

    fn compressed_bytes(&self) -> u64 {
        self.compressed_lengths[0].iter().sum()
    }

    fn restored(&self) -> Result<Cow<'_, [u8]>> {
        self.resident.download_restored()
    }
}

/// Grows during the warm-up, and so costs the timed calls nothing.
struct Scratch<'a> {
    gpu: &'a Gpu,
    buffer: DeviceBuffer<'a>,
}

impl Scratch<'_> {
    fn take(&mut self, bytes: u64) -> Result<DeviceSlice<'_>> {
        if self.buffer.slice().bytes() < bytes {
            self.buffer = self.gpu.allocate(bytes)?;
        }
        Ok(self.buffer.slice())
    }
}

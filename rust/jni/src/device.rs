//! `DeviceBatch`: one batch on the GPU, in steps between which Java allocates device memory.
//!
//! The `unsafe` here rests on that class. A handle is 0 or comes from a plan and is not yet freed; one thread uses
//! it. Every address and stream belongs to that thread's current context. Scratch and outputs are allocated for the
//! batch, so nothing else overlaps them, and all memory is used again or freed in stream order, after the last step.

use std::mem;

use jni::objects::{JByteArray, JClass, JIntArray, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned};
use shufflepack_cuda::{
    Codec, CompressPlan, DecompressPlan, DeviceSlice, DeviceSliceMut, Encoded, OpenPlan, SealPlan, Stream, Transfer,
};
use shufflepack_format::Format;
use shufflepack_format::stock::ChunkSize;

use crate::arrays::{length, read_pinned, to_vec};
use crate::guard::{Exception, Result, guard};

/// What a handle points to, named by the step that is due.
pub enum Batch {
    Encode(CompressPlan<'static>),
    Write(Encoded<'static>),
    Decode(DecompressPlan<'static>),
    /// With the records' offsets, which it rewrites.
    Seal(SealPlan<'static>, DeviceSliceMut<'static>),
    Open(OpenPlan<'static>),
    Finished,
}

impl Batch {
    pub fn into_handle(self) -> jlong {
        Box::into_raw(Box::new(self)) as jlong
    }

    /// # Safety
    /// `handle` must be 0, or come from [`Batch::into_handle`] and be neither freed nor in other use.
    pub unsafe fn from_handle<'a>(handle: jlong) -> Result<&'a mut Batch> {
        // SAFETY: the caller answers for it.
        unsafe { (handle as *mut Batch).as_mut() }.ok_or_else(|| Exception::illegal_argument("the batch is closed"))
    }

    /// Takes the state for a step. If that fails, the batch stays finished.
    pub fn take(&mut self) -> Batch {
        mem::replace(self, Batch::Finished)
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_planCompress(
    env: EnvUnowned,
    _: JClass,
    inputs: JLongArray,
    metadata: JByteArray,
    metadata_bytes: JIntArray,
    lz4: jboolean,
    lz4_chunk_bytes: jlong,
) -> jlong {
    guard(env, |env| {
        let format = if lz4 { Format::Lz4(ChunkSize::new(length(lz4_chunk_bytes)?)?) } else { Format::Frame };
        let (inputs, metadata_bytes) = (slices(env, &inputs, slice)?, to_vec(env, &metadata_bytes)?);
        require_one_each(inputs.len(), metadata_bytes.len(), "lengths of metadata")?;

        let plan = read_pinned(env, &metadata, |mut rest| -> Result<_> {
            let table = |(input, bytes): (DeviceSlice<'static>, jint)| {
                let metadata = rest.split_off(..length(bytes)?);
                Ok((input, metadata.ok_or_else(|| Exception::illegal_argument("the metadata is cut short"))?))
            };
            let tables = inputs.into_iter().zip(metadata_bytes).map(table).collect::<Result<Vec<_>>>()?;
            Ok(CompressPlan::from_metadata(&tables, format)?)
        })??;
        // RAPIDS' batch is the partitions of one task's table.
        Ok(Batch::Encode(plan.of_partitions()).into_handle())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_planDecompress(
    env: EnvUnowned,
    _: JClass,
    inputs: JLongArray,
    outputs: JLongArray,
    lz4_chunk_bytes: jlong,
) -> jlong {
    guard(env, |env| {
        let (inputs, outputs) = (slices(env, &inputs, slice)?, slices(env, &outputs, slice_mut)?);
        require_one_each(inputs.len(), outputs.len(), "outputs")?;
        let transfers = inputs.into_iter().zip(outputs).map(|(input, output)| Transfer { input, output });
        Ok(Batch::Decode(DecompressPlan::new(transfers, ChunkSize::new(length(lz4_chunk_bytes)?)?)?).into_handle())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_scratchBytes(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
) -> jlong {
    // SAFETY: the handle is as the module's comment says.
    guard(env, |_| match unsafe { Batch::from_handle(handle) }? {
        Batch::Encode(plan) => length(plan.scratch_bytes()),
        Batch::Decode(plan) => length(plan.scratch_bytes()),
        Batch::Seal(plan, _) => length(plan.scratch_bytes()),
        Batch::Open(plan) => length(plan.scratch_bytes()),
        Batch::Write(_) | Batch::Finished => Err(out_of_order()),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_encode<'local>(
    env: EnvUnowned<'local>,
    _: JClass,
    handle: jlong,
    scratch_address: jlong,
    stream: jlong,
) -> JLongArray<'local> {
    guard(env, |env| {
        // SAFETY: the handle is as the module's comment says.
        let batch = unsafe { Batch::from_handle(handle) }?;
        let Batch::Encode(plan) = batch.take() else { return Err(out_of_order()) };
        let scratch = slice_mut(scratch_address, plan.scratch_bytes());
        let encoded = Codec::current()?.compress(plan, scratch, borrow_stream(stream))?;

        let lengths = JLongArray::new(env, encoded.lengths().len())?;
        lengths.set_region(env, 0, bytemuck::cast_slice(encoded.lengths()))?;
        *batch = Batch::Write(encoded);
        Ok(lengths)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_write(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    outputs: JLongArray,
) {
    guard(env, |env| {
        // SAFETY: the handle is as the module's comment says.
        let Batch::Write(encoded) = unsafe { Batch::from_handle(handle) }?.take() else { return Err(out_of_order()) };
        Ok(encoded.write_to(&mut slices(env, &outputs, slice_mut)?)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_decode(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    scratch_address: jlong,
    stream: jlong,
) {
    guard(env, |_| {
        // SAFETY: the handle is as the module's comment says.
        let Batch::Decode(plan) = unsafe { Batch::from_handle(handle) }?.take() else { return Err(out_of_order()) };
        let scratch = slice_mut(scratch_address, plan.scratch_bytes());
        Ok(Codec::current()?.decompress(&plan, scratch, borrow_stream(stream))?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_free(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        if handle != 0 {
            // SAFETY: the handle came from a box, and Java has already forgotten it.
            drop(unsafe { Box::from_raw(handle as *mut Batch) });
        }
        Ok(())
    })
}

/// Reads an array that holds the address and then the length of each buffer.
fn slices<S>(env: &Env, pairs: &JLongArray, borrow: impl Fn(jlong, u64) -> S) -> Result<Vec<S>> {
    let pairs = to_vec(env, pairs)?;
    let (pairs, []) = pairs.as_chunks() else { return Err(Exception::illegal_argument("an address has no length")) };
    pairs.iter().map(|&[address, bytes]| Ok(borrow(address, length(bytes)?))).collect()
}

pub fn slice(address: jlong, bytes: u64) -> DeviceSlice<'static> {
    // SAFETY: the memory is as the module's comment says, and the slice ends with its batch.
    unsafe { DeviceSlice::from_raw(address.cast_unsigned(), bytes) }
}

pub fn slice_mut(address: jlong, bytes: u64) -> DeviceSliceMut<'static> {
    // SAFETY: it is scratch or an output, as the module's comment says, and the slice ends with its batch.
    unsafe { DeviceSliceMut::from_raw(address.cast_unsigned(), bytes) }
}

pub fn borrow_stream(handle: jlong) -> Stream {
    // SAFETY: the stream is as the module's comment says.
    unsafe { Stream::from_raw(handle.cast_unsigned()) }
}

fn require_one_each(input_count: usize, count: usize, what: &str) -> Result<()> {
    if count != input_count {
        return Err(Exception::illegal_argument(format!("{count} {what} were given for {input_count} inputs")));
    }
    Ok(())
}

pub fn out_of_order() -> Exception {
    Exception::illegal_argument("this step of the batch is not the one that is due")
}

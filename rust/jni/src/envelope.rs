//! `EnvelopeCodec`: Kudo records and their envelopes, in host memory outside the heap and on the GPU.
//!
//! The `unsafe` here rests on that class. Every address is live memory of the length that comes with it, and no output
//! or scratch overlaps anything else. Device memory and streams are as `device.rs` says.

use jni::objects::{JByteArray, JClass, JIntArray, JLongArray};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned};
use shufflepack_cuda::{Codec, OpenPlan, WAVE_BYTES};
use shufflepack_format::kudo::{Envelope, Schema};

use crate::arrays::{length, to_vec};
use crate::device::{Batch, borrow_stream, out_of_order, slice, slice_mut};
use crate::guard::{Exception, Result, guard};
use crate::host::with_codec;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_planSeal(
    env: EnvUnowned,
    _: JClass,
    records: jlong,
    records_bytes: jlong,
    offsets: jlong,
    record_count: jint,
    schema: JIntArray,
    stream: jlong,
) -> jlong {
    guard(env, |env| {
        let schema = to_vec(env, &schema)?;
        let (columns, []) = schema.as_chunks() else {
            return Err(Exception::illegal_argument("a column of the schema has no count of children"));
        };
        let (schema, stream) = (Schema::from_cudf(columns.iter().copied()), borrow_stream(stream));
        let offsets = slice_mut(offsets, (length::<u64, _>(record_count)? + 1) * size_of::<u64>() as u64);
        let buffer = slice_mut(records, length(records_bytes)?);
        let plan =
            Codec::current()?.plan_seal(buffer, &stream.download(offsets.as_slice())?, &schema, WAVE_BYTES, stream)?;
        Ok(Batch::Seal(plan, offsets).into_handle())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_seal(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    scratch_address: jlong,
    stream: jlong,
) -> jlong {
    guard(env, |_| {
        // SAFETY: the handle is as `device.rs` says.
        let Batch::Seal(plan, offsets) = unsafe { Batch::from_handle(handle) }?.take() else {
            return Err(out_of_order());
        };
        let (scratch, stream) = (slice_mut(scratch_address, plan.scratch_bytes()), borrow_stream(stream));
        let new_offsets = Codec::current()?.seal(plan, scratch, stream)?;
        stream.upload(&new_offsets, offsets)?;
        length(new_offsets[new_offsets.len() - 1])
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_planOpen(
    env: EnvUnowned,
    _: JClass,
    host: jlong,
    device: jlong,
    offsets: JLongArray,
    output: jlong,
    output_bytes: jlong,
) -> jlong {
    guard(env, |env| {
        let offsets = to_vec(env, &offsets)?;
        let records = host_bytes(host, offsets.last().copied().unwrap_or(0))?;
        let (uploaded, output) = (slice(device, records.len() as u64), slice_mut(output, length(output_bytes)?));
        Ok(Batch::Open(OpenPlan::new(records, bytemuck::cast_slice(&offsets), uploaded, output)?).into_handle())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_DeviceBatch_open(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    scratch_address: jlong,
    stream: jlong,
) {
    guard(env, |_| {
        // SAFETY: the handle is as `device.rs` says.
        let Batch::Open(plan) = unsafe { Batch::from_handle(handle) }?.take() else { return Err(out_of_order()) };
        Ok(Codec::current()?.open(&plan, slice_mut(scratch_address, plan.scratch_bytes()), borrow_stream(stream))?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_EnvelopeCodec_readPlainBytes(
    env: EnvUnowned,
    _: JClass,
    record: jlong,
    record_bytes: jlong,
) -> jlong {
    guard(env, |_| {
        let record = host_bytes(record, record_bytes)?;
        let envelope = if Envelope::is_marked(record) { Envelope::of_record(record)? } else { None };
        envelope.map_or(Ok(record_bytes), |envelope| length(envelope.plain_bytes()))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_EnvelopeCodec_readPlainHeader<'local>(
    env: EnvUnowned<'local>,
    _: JClass,
    header: JByteArray,
    body: jlong,
    body_bytes: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let header = header_bytes(env, &header)?;
        if !Envelope::is_marked(&header) {
            return Ok(JByteArray::default());
        }
        Ok(env.byte_array_from_slice(Envelope::parse(&header, host_bytes(body, body_bytes)?)?.plain_header())?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_EnvelopeCodec_decodeOnHost(
    env: EnvUnowned,
    _: JClass,
    header: JByteArray,
    body: jlong,
    body_bytes: jlong,
    output: jlong,
    output_bytes: jlong,
) {
    guard(env, |env| {
        let envelope = Envelope::parse(&header_bytes(env, &header)?, host_bytes(body, body_bytes)?)?;
        let output = match length(output_bytes)? {
            0 => &mut [],
            // SAFETY: the memory is as the module's comment says, and the slice ends with this call.
            bytes => unsafe { std::slice::from_raw_parts_mut(output as *mut u8, bytes) },
        };
        Ok(with_codec(|codec| codec.open_envelope(&envelope, output))?)
    })
}

fn header_bytes(env: &Env, header: &JByteArray) -> Result<Vec<u8>> {
    to_vec(env, header).map(bytemuck::cast_vec)
}

fn host_bytes<'a>(address: jlong, bytes: jlong) -> Result<&'a [u8]> {
    Ok(match length(bytes)? {
        0 => &[],
        // SAFETY: the memory is as the module's comment says, and no slice outlives its native call.
        bytes => unsafe { std::slice::from_raw_parts(address as *const u8, bytes) },
    })
}

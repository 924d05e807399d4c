//! `HostCodec`: the frames of a Spark stream, on the CPU.
//!
//! The uncompressed side of a call is pinned and the compressed side, which is the smaller, is copied, because JNI
//! allows no further call while one array is pinned.

use std::cell::RefCell;

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JIntArray};
use jni::sys::{jboolean, jint};
use shufflepack_cpu::Codec;
use shufflepack_format::{Error, Frame, Header, Layout, Position};

use crate::arrays::{copy_start, length, range_in, read_pinned, write_pinned};
use crate::guard::{Result, guard};

/// The most that a reader allocates for a frame, or for what it holds, before the checksum can vouch for either length.
const MAX_STREAM_FRAME_BYTES: u64 = 16 << 20;

struct Scratch {
    codec: Codec,
    compressed: Vec<u8>,
}

thread_local! {
    /// Streams are many, change threads and are not always closed, so none of them owns native memory.
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch { codec: Codec::new(), compressed: Vec::new() });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_maxFrameBytes(
    env: EnvUnowned,
    _: JClass,
    input_bytes: jint,
) -> jint {
    guard(env, |_| length(Layout::bytes(length(input_bytes)?)?.max_frame_bytes()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_compress(
    env: EnvUnowned,
    _: JClass,
    input: JByteArray,
    offset: jint,
    input_bytes: jint,
    index: jint,
    last: jboolean,
    frame: JByteArray,
) -> jint {
    guard(env, |env| {
        let range = range_in(env, &input, offset, input_bytes)?;
        let layout = Layout::bytes(range.len() as u64)?;
        let position = Position { index: index.cast_unsigned(), last, ..Position::ALONE };
        SCRATCH.with_borrow_mut(|Scratch { codec, compressed }| {
            compressed.clear();
            read_pinned(env, &input, |input| codec.compress(&input[range], &layout, position, compressed))??;
            frame.set_region(env, 0, bytemuck::cast_slice(compressed))?;
            length(compressed.len())
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_firstFrameBytes(
    env: EnvUnowned,
    _: JClass,
    header: JByteArray,
    header_bytes: jint,
) -> jint {
    guard(env, |env| {
        SCRATCH.with_borrow_mut(|Scratch { compressed, .. }| {
            copy_start(env, &header, header_bytes, compressed)?;
            next_frame_bytes(compressed, None)
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_decompress<'local>(
    env: EnvUnowned<'local>,
    _: JClass,
    input: JByteArray,
    input_bytes: jint,
    mut output: JByteArray<'local>,
    lengths: JIntArray,
) -> JByteArray<'local> {
    guard(env, |env| {
        SCRATCH.with_borrow_mut(|Scratch { codec, compressed }| {
            copy_start(env, &input, input_bytes, compressed)?;
            let header = Header::parse(compressed)?;
            let (frame, next_header) = compressed.split_at(compressed.len().min(header.frame_bytes() as usize));
            let frame = Frame::parse(frame)?;

            let decoded_bytes = within_limit(frame.buffer_bytes())?;
            if output.len(env)? < decoded_bytes {
                output = JByteArray::new(env, decoded_bytes)?;
            }
            write_pinned(env, &output, |output| codec.decompress_frame(&frame, &mut output[..decoded_bytes]))??;

            let next_bytes = next_frame_bytes(next_header, Some(header.position))?;
            lengths.set_region(env, 0, &[length(decoded_bytes)?, next_bytes])?;
            Ok(output)
        })
    })
}

/// The length of the frame that `header` starts, or 0 if there are no more bytes and the input may end here.
fn next_frame_bytes(header: &[u8], previous: Option<Position>) -> Result<jint> {
    if header.is_empty() {
        Position::check_end(previous)?;
        return Ok(0);
    }
    let header = Header::parse(header)?;
    header.position.check_follows(previous)?;
    length(within_limit(header.frame_bytes())?)
}

fn within_limit(bytes: u64) -> Result<usize> {
    if bytes > MAX_STREAM_FRAME_BYTES {
        let cause = format!("a frame claims {bytes} bytes, and the limit in a stream is {MAX_STREAM_FRAME_BYTES}");
        return Err(Error::Corrupt(cause).into());
    }
    Ok(bytes as usize)
}

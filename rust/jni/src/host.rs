//! `HostCodec`: the frames of a Spark stream, on the CPU.
//!
//! The uncompressed side of a call is pinned and the compressed side, which is the smaller, is copied, because JNI
//! allows no further call while one array is pinned. Tiles and text are coded in scratch with nothing pinned, so the
//! garbage collector waits only for a stretch to be copied, taken apart, put together, or decoded if it has no columns.

use std::cell::RefCell;
use std::collections::BTreeMap;

use jni::objects::{JByteArray, JClass, JIntArray};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned};
use parking_lot::Mutex;
use shufflepack_cpu::{Codec, Simd};
use shufflepack_format::Encodings;
use shufflepack_format::stream_frame::{Content, StreamHeader};
use shufflepack_stream::{AnyFrame, Cutter, Decoder, Encoder, LEAST_WINDOW_BYTES, Next, Reader, Shape, Supply, Writer};

use crate::arrays::{copy_start, length, range_in, read_pinned, write_pinned};
use crate::guard::{Result, guard};

/// `HostCodec.ENDS_STREAM`.
const ENDS_STREAM: jint = -1;

struct Scratch {
    codec: Codec,
    encoder: Encoder,
    decoder: Decoder,
    compressed: Vec<u8>,
}

thread_local! {
    /// Streams are many, change threads and are not always closed, so the scratch is not theirs.
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
        codec: Codec::new(),
        encoder: Encoder::new(Simd::best(), Encodings::ALL),
        decoder: Decoder::new(Simd::best()),
        compressed: Vec::new(),
    });
}

/// Lends this thread's codec.
pub fn with_codec<T>(work: impl FnOnce(&mut Codec) -> T) -> T {
    SCRATCH.with_borrow_mut(|scratch| work(&mut scratch.codec))
}

/// By the number of their stream, the cutters of those that are between their first frame and their last.
static CUTTERS: Mutex<BTreeMap<jlong, Cutter>> = Mutex::new(BTreeMap::new());

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_abandon(_: EnvUnowned, _: JClass, stream: jlong) {
    let _cutter = CUTTERS.lock().remove(&stream);
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_compress<'local>(
    env: EnvUnowned<'local>,
    _: JClass,
    input: JByteArray,
    offset: jint,
    input_bytes: jint,
    stream: jlong,
    index: jint,
    affordable_bytes: jint,
    frame: JByteArray<'local>,
    lengths: JIntArray,
) -> JByteArray<'local> {
    guard(env, |env| {
        let range = range_in(env, &input, offset, input_bytes)?;
        let supply = match affordable_bytes {
            ENDS_STREAM => Supply::Ended,
            bytes => Supply::Open { affordable_bytes: length(bytes)? },
        };
        let cutter = if index == 0 { None } else { CUTTERS.lock().remove(&stream) };
        let mut writer = Writer { index: index.cast_unsigned(), cutter: cutter.unwrap_or_default() };
        let next = read_pinned(env, &input, |input| {
            SCRATCH.with_borrow(|scratch| writer.next_for(&scratch.encoder, &input[range.clone()], supply))
        })?;
        if writer.index > 0 && !matches!(&next, Next::Frame(stretch) if stretch.position.last) {
            CUTTERS.lock().insert(stream, writer.cutter);
        }
        let stretch = match next {
            Next::Frame(stretch) => stretch,
            Next::Wait(window_bytes) => {
                lengths.set_region(env, 0, &[0, 0, length(window_bytes)?, 0])?;
                return Ok(frame);
            }
        };
        SCRATCH.with_borrow_mut(|Scratch { codec, encoder, compressed, .. }| {
            compressed.clear();
            let taken = range.start..range.start + stretch.cut.bytes;
            let mut lend = |read: &mut dyn FnMut(&[u8])| read_pinned(env, &input, |input| read(&input[taken.clone()]));
            encoder.encode_lent(codec, &stretch, &mut lend, compressed)?;

            // Envelopes are only stored, as the GPU has already coded their columns.
            let has_columns = stretch.cut.shape == Shape::Envelopes
                || matches!(StreamHeader::parse(compressed)?.content, Content::Rows | Content::Kudo);
            let plain_bytes = if has_columns { 0 } else { length(taken.len())? };
            let frame = with_room(env, frame, compressed.len())?;
            frame.set_region(env, 0, bytemuck::cast_slice(compressed))?;
            lengths.set_region(
                env,
                0,
                &[length(taken.len())?, length(compressed.len())?, length(LEAST_WINDOW_BYTES)?, plain_bytes],
            )?;
            Ok(frame)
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
            length(Reader::default().start_frame(compressed)?)
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_shufflepack_jni_HostCodec_decompress<'local>(
    env: EnvUnowned<'local>,
    _: JClass,
    input: JByteArray,
    input_bytes: jint,
    output: JByteArray<'local>,
    lengths: JIntArray,
) -> JByteArray<'local> {
    guard(env, |env| {
        SCRATCH.with_borrow_mut(|Scratch { codec, compressed, decoder, .. }| {
            copy_start(env, &input, input_bytes, compressed)?;
            let (_, frame_bytes) = AnyFrame::peek(compressed)?;
            let (frame, next_header) = compressed.split_at(compressed.len().min(frame_bytes as usize));
            let mut reader = Reader::default();
            let frame = reader.end_frame(frame)?;

            let decoded = decoder.start(codec, &frame)?;
            let decoded_bytes = decoded.stretch_bytes();
            let output = with_room(env, output, decoded_bytes)?;
            write_pinned(env, &output, |output| decoded.restore(codec, &mut output[..decoded_bytes]))??;

            let next_bytes = match next_header {
                [] => reader.end_input().map(|()| 0)?,
                header => length(reader.start_frame(header)?)?,
            };
            lengths.set_region(env, 0, &[length(decoded_bytes)?, next_bytes])?;
            Ok(output)
        })
    })
}

/// `array` if it holds `bytes`, or else a new one with a little to spare, as the frames of a stream differ a little.
fn with_room<'local>(env: &mut Env<'local>, array: JByteArray<'local>, bytes: usize) -> Result<JByteArray<'local>> {
    if array.len(env)? >= bytes {
        return Ok(array);
    }
    Ok(JByteArray::new(env, bytes.next_multiple_of(bytes.next_power_of_two().div_ceil(16)))?)
}

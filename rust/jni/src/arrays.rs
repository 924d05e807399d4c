//! Java's arrays and signed lengths, checked on their way to Rust.

use std::fmt::Display;
use std::ops::Range;

use jni::Env;
use jni::objects::{JByteArray, JPrimitiveArray, ReleaseMode, TypeArray};
use jni::sys::jint;

use crate::guard::{Exception, Result};

/// Converts a length between Java's types and Rust's.
pub fn length<To: TryFrom<From>, From: Copy + Display>(value: From) -> Result<To> {
    To::try_from(value).map_err(|_| Exception::illegal_argument(format!("the length {value} is out of range")))
}

/// The `count` bytes at `offset`, which must lie inside `array`.
pub fn range_in(env: &Env, array: &JByteArray, offset: jint, count: jint) -> Result<Range<usize>> {
    let (offset, count): (usize, usize) = (length(offset)?, length(count)?);
    let array_bytes = array.len(env)?;
    if offset + count > array_bytes {
        return Err(Exception::illegal_argument(format!(
            "{count} bytes at offset {offset} overrun an array of {array_bytes}"
        )));
    }
    Ok(offset..offset + count)
}

/// A copy of all of `array`.
pub fn to_vec<T: TypeArray + Default + Clone>(env: &Env, array: &JPrimitiveArray<T>) -> Result<Vec<T>> {
    let mut values = vec![T::default(); array.len(env)?];
    array.get_region(env, 0, &mut values)?;
    Ok(values)
}

/// Replaces `bytes` with a copy of the first `count` of `array`.
pub fn copy_start(env: &Env, array: &JByteArray, count: jint, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.resize(range_in(env, array, 0, count)?.len(), 0);
    Ok(array.get_region(env, 0, bytemuck::cast_slice_mut(bytes))?)
}

/// Lends `array` to `read` without copying it. The garbage collector may wait meanwhile, so `read` must be brief.
pub fn read_pinned<T>(env: &mut Env, array: &JByteArray, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
    // SAFETY: `read` can make no JNI call, as `env` is borrowed; Java's callers leave the array alone until we return.
    let pinned = unsafe { array.get_elements_critical(env, ReleaseMode::NoCopyBack) }?;
    Ok(read(bytemuck::cast_slice(&pinned)))
}

/// As [`read_pinned`], to change the array.
pub fn write_pinned<T>(env: &mut Env, array: &JByteArray, write: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
    // SAFETY: as in `read_pinned`.
    let mut pinned = unsafe { array.get_elements_critical(env, ReleaseMode::CopyBack) }?;
    Ok(write(bytemuck::cast_slice_mut(&mut pinned)))
}

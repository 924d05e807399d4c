//! The type IDs of `cudf/types.hpp`.

use crate::Kind;

pub const UINT8: i32 = 5;
pub const STRING: i32 = 23;
pub const LIST: i32 = 24;
pub const STRUCT: i32 = 28;

pub fn fixed_width_kind(type_id: i32) -> Option<Kind> {
    match type_id {
        1 | 5 | 11 => Some(Kind::Int8),                      // INT8, UINT8, BOOL8
        2 | 6 => Some(Kind::Int16),                          // INT16, UINT16
        3 | 7 | 12 | 17 | 25 => Some(Kind::Int32), // INT32, UINT32, timestamps and durations in days, DECIMAL32
        4 | 8 | 13..=16 | 18..=21 | 26 => Some(Kind::Int64), // INT64, UINT64, finer times, DECIMAL64
        27 => Some(Kind::Int128),                  // DECIMAL128
        9 => Some(Kind::Float32),
        10 => Some(Kind::Float64),
        _ => None,
    }
}

//! What the CPU's and the GPU's encoders do by choice. No decoder depends on it, so any of it may change in a release.

#![forbid(unsafe_code)]

pub mod dictionary;
pub mod envelopes;
pub mod groups;
pub mod lz4;
pub mod numbers;
pub mod symbols;

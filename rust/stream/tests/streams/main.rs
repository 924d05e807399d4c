//! Streams through the encoder and back, on every instruction set and through the reference decoder.

mod columns;
mod damage;
mod document;
mod floor;
mod generated;
mod generator;
mod growth;
#[path = "../../../../tests/cross/heap.rs"]
mod heap;
mod isolation;
mod kudo;
mod kudo_generator;
mod kudo_schemas;
mod long_records;
mod mutation;
mod nested;
mod odd_rows;
mod round_trip;
mod rows;
mod samples;
mod small_frames;
mod trials;
mod version_1;

//! Runs the program as a user does.

mod bad_input;
mod bench;
mod bench_rows;
mod bench_shuffles;
mod doctor;
mod driver_library;
mod encodings;
mod gpu;
mod gpu_bench;
mod inspect;
mod output_files;
mod round_trips;
mod samples;
mod sandbox;
mod tables;
mod terminal;

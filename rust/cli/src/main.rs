//! The `shufflepack` program. `docs/program.md` is its manual.

#![deny(unsafe_code)]

mod bench;
mod compress;
mod decompress;
mod engine;
mod files;
mod inspect;
mod options;
mod rows;
mod stream;

use std::process::ExitCode;

use clap::Parser;

/// Shuffle compression for Apache Spark, on the GPU and the CPU.
#[derive(Parser)]
#[command(name = "shufflepack", version)]
enum Command {
    /// Compresses a packed table into one frame, or any file into a stream
    Compress(compress::Arguments),
    /// Restores what `compress`, the Spark codec or RAPIDS' lz4 codec wrote
    Decompress(decompress::Arguments),
    /// Shows how each piece of a compressed file is coded, and where the bytes went
    Inspect(inspect::Arguments),
    /// Measures ratio and speed beside other codecs, on your files or on TPC-H
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::default().default_filter_or("warn"));
    let outcome = match Command::parse() {
        Command::Compress(arguments) => compress::run(&arguments),
        Command::Decompress(arguments) => decompress::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("shufflepack: {error:#}");
            ExitCode::FAILURE
        }
    }
}

//! The `shufflepack` program. `docs/program.md` is its manual.

#![forbid(unsafe_code)]

mod bench;
mod compress;
mod decompress;
mod device;
mod doctor;
mod engine;
mod files;
mod host;
mod inspect;
mod options;
mod pack;
mod stream;
mod tables;
mod unpack;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// What a shell reports of a program that `SIGPIPE` ended.
const BROKEN_PIPE_STATUS: u8 = 141;

/// Shuffle compression for Apache Spark, on the GPU and the CPU.
#[derive(Parser)]
#[command(name = "shufflepack", version)]
enum Command {
    /// Tries a round trip on the CPU and each GPU, and prints the settings for spark-submit
    Doctor,
    /// Compresses a packed table into one frame, or any file into a stream
    Compress(compress::Arguments),
    /// Restores what `compress`, the Spark codec or RAPIDS' lz4 codec wrote
    Decompress(decompress::Arguments),
    /// Turns Parquet, Arrow IPC or HDF5 into a table, which is read by column, by rows or by bucket
    Pack(pack::Arguments),
    /// Writes some or all of a table as Parquet or Arrow IPC
    Unpack(unpack::Arguments),
    /// Shows what each column of a compressed file takes, and what was not coded as columns
    Inspect(inspect::Arguments),
    /// Measures ratio and speed beside other codecs, on a job's shuffle files, on Parquet or on TPC-H
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::default().default_filter_or("warn"));
    let outcome = match Command::parse() {
        Command::Doctor => doctor::run(),
        Command::Compress(arguments) => compress::run(&arguments),
        Command::Decompress(arguments) => decompress::run(&arguments),
        Command::Pack(arguments) => pack::run(&arguments),
        Command::Unpack(arguments) => unpack::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::from(BROKEN_PIPE_STATUS),
        Err(error) => {
            eprintln!("shufflepack: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the reader has gone, as `head` does once it has enough. That calls for no message.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

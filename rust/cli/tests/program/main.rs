//! Runs the program as a user does.

mod bad_input;
mod gpu;
mod output_files;
mod round_trips;
mod samples;
mod sandbox;

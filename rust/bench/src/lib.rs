//! The benchmark of the `shufflepack` program: every input, in every shape, through every codec of every device.
//!
//! [`run`] takes [`Options`], which are the flags of `shufflepack bench`, and prints its report to standard output.

#![deny(unsafe_code)]

mod codec;
mod cpu;
mod gpu;
mod input;
mod layout;
mod names;
mod options;
mod report;
mod rows;
mod run;
mod shape;
mod spark;
mod testbed;
mod trial;
mod workload;

pub use input::tpch_sample;
pub use options::Options;
pub use run::run;
pub use testbed::Device;

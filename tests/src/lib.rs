//! What the tests in `cross/` and the fuzzer share.

#![allow(missing_docs)]

pub mod damage;
pub mod device;
pub mod envelopes;
pub mod fuzz;
pub mod golden;
pub mod repeats;
pub mod samples;
pub mod streams;

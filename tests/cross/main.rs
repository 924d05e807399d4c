//! Crosses every encoder with every decoder: the reference, each instruction set and the GPU.

/// Makes a test for the CPU and one for the GPU of each function that takes a `Device`.
macro_rules! on_each_device {
    (#[$ignore_on_cpu:meta] $($test:ident),* $(,)?) => {
        on_each_device!(@tests $([#[$ignore_on_cpu]] $test)*);
    };
    ($($test:ident),* $(,)?) => {
        on_each_device!(@tests $([] $test)*);
    };
    (@tests $([$(#[$ignore_on_cpu:meta])?] $test:ident)*) => {
        mod cpu {
            $(#[test]
            $(#[$ignore_on_cpu])?
            fn $test() {
                super::$test(&shufflepack_tests::device::Device::Cpu);
            })*
        }
        mod gpu {
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $test() {
                super::$test(&shufflepack_tests::device::Device::gpu());
            })*
        }
    };
}

mod awkward_strings;
mod choices;
mod cpu_api;
mod damage;
mod envelopes;
mod floor;
mod format_document;
mod fuzz_targets;
mod golden;
mod golden_streams;
mod gpu_api;
mod gpu_envelopes;
mod gpu_neighbours;
mod gpu_pieces;
mod gpu_sizes;
mod heap;
mod layouts;
mod limits;
mod round_trips;
mod scratch;
mod slow;
mod slow_past_4_gib;
mod stock;

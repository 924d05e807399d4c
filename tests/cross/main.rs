//! Crosses every encoder with every decoder: the reference, each instruction set and the GPU.

/// Makes a test for the CPU and one for the GPU of each function that takes a `Device`.
macro_rules! on_each_device {
    ($($test:ident),* $(,)?) => {
        mod cpu {
            $(#[test]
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
mod damage;
mod format_document;
mod fuzz_targets;
mod gpu_api;
mod layouts;
mod round_trips;
mod scratch;
mod slow;
mod stock;

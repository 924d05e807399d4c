//! What this machine's CPU is.

use std::num::NonZeroUsize;

/// Its make and model, or its architecture where Linux names none, as on Arm.
pub fn cpu_model() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    model.map_or(std::env::consts::ARCH, |(_, model)| model).into()
}

/// The cores that this process may use.
pub fn core_count() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

use crate::sandbox::Sandbox;

fn report() -> String {
    String::from_utf8(Sandbox::new().run("doctor").stdout).unwrap()
}

/// The line after the one that starts with `device`.
fn verdict<'a>(report: &'a str, device: &str) -> Option<&'a str> {
    report.lines().skip_while(|line| !line.starts_with(device)).nth(1)
}

#[test]
fn the_cpu_is_tried_and_only_what_works_is_advised() {
    let report = report();
    assert!(report.contains(&format!("instruction set {}\n", shufflepack_cpu::Simd::best())), "{report}");
    assert!(verdict(&report, "CPU: ").is_some_and(|line| line.contains("round trip: ok")), "{report}");
    assert!(report.contains("spark.io.compression.codec=dev.shufflepack.spark.ShufflePackCodec"), "{report}");
    assert_ne!(report.contains("GPU: none, because"), report.contains("ShufflePackPlugin"), "{report}");
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_is_named_and_the_gpu_tried() {
    let report = report();
    assert!(report.contains("\nDriver: CUDA 1") && report.contains("compute capability"), "{report}");
    assert!(verdict(&report, "GPU 0: ").is_some_and(|line| line.contains("round trip: ok")), "{report}");
}

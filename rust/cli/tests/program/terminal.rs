use crate::samples::text;
use crate::sandbox::Sandbox;

#[test]
fn progress_shows_on_a_terminal_and_nowhere_else() {
    let sandbox = Sandbox::new();
    sandbox.write("in", &text(3 << 20));
    let (succeeded, shown) = sandbox.run_on_terminal("compress in out --device cpu");
    assert!(succeeded && shown.contains("of 3.00 MiB"), "{shown}");
    assert_eq!(sandbox.run("decompress out back --device cpu").stderr, b"");
}

#[test]
fn a_terminal_gets_text_but_no_compressed_bytes() {
    let sandbox = Sandbox::new();
    sandbox.compress(b"plain words", "--device cpu");
    assert_eq!(sandbox.run_on_terminal("decompress to - --device cpu"), (true, "plain words".into()));
    let (succeeded, shown) = sandbox.run_on_terminal("compress from - --device cpu");
    assert!(!succeeded && shown.contains("not for a terminal"), "{shown}");
}

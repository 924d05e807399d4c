use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

use crate::samples::text;
use crate::sandbox::{Sandbox, succeeds};

#[test]
fn a_failure_leaves_an_existing_output_as_it_was() {
    let sandbox = Sandbox::new();
    let stream = sandbox.compress(&text(200_000), "--device cpu");
    sandbox.write("in", &stream[..stream.len() - 1]);
    sandbox.write("out", b"precious");
    sandbox.assert_fails("decompress in out --device cpu", "truncated");
    assert_eq!(sandbox.read("out"), b"precious");
}

#[test]
fn a_file_may_be_its_own_output() {
    let sandbox = Sandbox::new();
    sandbox.write("file", &text(200_000));
    sandbox.run("compress file file --device cpu");
    assert!(sandbox.read("file").len() < 200_000);
    sandbox.run("decompress file file --device cpu");
    assert!(sandbox.read("file") == text(200_000));
}

#[test]
fn a_link_stays_a_link_and_a_private_file_private() {
    let sandbox = Sandbox::new();
    sandbox.write("file", &text(1000));
    fs::set_permissions(sandbox.path("file"), Permissions::from_mode(0o600)).unwrap();
    symlink("file", sandbox.path("link")).unwrap();
    sandbox.run("compress file link --device cpu");
    assert!(sandbox.path("link").is_symlink());
    assert_eq!(fs::metadata(sandbox.path("file")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(sandbox.decompress(&sandbox.read("file"), "--device cpu"), text(1000));
}

#[test]
fn a_named_pipe_is_written_and_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("in", &text(1000));
    let pipe = sandbox.path("pipe");
    succeeds(Command::new("mkfifo").arg(&pipe));
    let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
    sandbox.run("compress in pipe --device cpu");
    assert!(fs::metadata(sandbox.path("pipe")).unwrap().file_type().is_fifo());
    assert_eq!(sandbox.decompress(&reader.join().unwrap(), "--device cpu"), text(1000));
}

#[test]
fn standard_output_may_append_to_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("in", &sandbox.compress(b"second", "--device cpu"));
    sandbox.write("log", b"first, ");
    let log = File::options().append(true).open(sandbox.path("log")).unwrap();
    succeeds(sandbox.command("decompress in /dev/stdout --device cpu").stdout(log));
    assert_eq!(sandbox.read("log"), b"first, second");
}

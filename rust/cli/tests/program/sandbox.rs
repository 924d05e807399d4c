use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// An empty folder in which the program runs.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Hidden ones included.
    pub fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    /// The program with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        // A folder packed for a GPU host names the program's new place.
        let program = std::env::var_os("SHUFFLEPACK_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_shufflepack").into());
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_remove("RUST_LOG");
        command
    }

    /// Runs the program on a terminal. Returns whether it succeeded, and all that it showed.
    pub fn run_on_terminal(&self, arguments: &str) -> (bool, String) {
        let line = format!("'{}' {arguments}", self.command("").get_program().display());
        let mut command = Command::new("script");
        command.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
        let output = command.current_dir(self.0.path()).env("TERM", "xterm").env_remove("NO_COLOR").output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).into())
    }

    /// Requires success.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        succeeds(&mut self.command(arguments))
    }

    /// Requires status 1, one line that contains `cause`, and no new file.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, cause: &str) {
        let files_before = self.file_count();
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "`{arguments}` said: {message}");
        assert!(message.lines().count() == 1 && message.contains(cause), "`{arguments}` said: {message}");
        assert_eq!(self.file_count(), files_before, "`{arguments}` left a file");
    }

    pub fn compress(&self, bytes: &[u8], options: &str) -> Vec<u8> {
        self.convert("compress", bytes, options)
    }

    pub fn decompress(&self, bytes: &[u8], options: &str) -> Vec<u8> {
        self.convert("decompress", bytes, options)
    }

    fn convert(&self, verb: &str, bytes: &[u8], options: &str) -> Vec<u8> {
        self.write("from", bytes);
        self.run(&format!("{verb} from to --force {options}"));
        self.read("to")
    }
}

#[track_caller]
pub fn succeeds(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} said: {}", String::from_utf8_lossy(&output.stderr));
    output
}

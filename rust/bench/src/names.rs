//! How reports and errors name things.

use std::path::Path;

use clap::ValueEnum;

/// How `value` is written on the command line.
pub fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is hidden").get_name().into()
}

/// The context of an error in reading a file.
pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// As in "1 row" and "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

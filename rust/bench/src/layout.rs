use clap::ValueEnum;
use serde::Serialize;

/// How rows lie in a shuffle's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// As plain Spark shuffles them
    Rows,
    /// As RAPIDS' default shuffle does. On the GPU that includes the copy to the host
    Kudo,
    /// As cuDF's packed tables, which RAPIDS' GPU shuffle compresses itself
    Cudf,
}

impl Layout {
    pub fn description(self) -> &'static str {
        match self {
            Layout::Rows => "plain Spark's rows",
            Layout::Kudo => "Kudo records, as in RAPIDS' default shuffle",
            Layout::Cudf => "cuDF's tables, as in RAPIDS' GPU shuffle",
        }
    }
}

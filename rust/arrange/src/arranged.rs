use shufflepack_columns::{ColumnReader, ReadColumns};
use shufflepack_cpu::Simd;
use shufflepack_format::Result;

use crate::kudo::Records;
use crate::rows::Rows;

/// Columns that are sound, and give exactly the length of their stretch.
pub struct Arranged {
    simd: Simd,
    parts: Parts,
}

enum Parts {
    Rows(Rows),
    Kudo(Records),
}

impl Arranged {
    /// Reads all the columns of a frame of rows.
    pub fn parse_rows(mut columns: ColumnReader, stretch_bytes: usize) -> Result<Arranged> {
        let rows = Rows::parse(&mut columns, stretch_bytes, None)?;
        Self::finish(columns, Parts::Rows(rows))
    }

    /// Reads all the columns of a frame of Kudo records.
    pub fn parse_kudo(mut columns: ColumnReader, stretch_bytes: usize) -> Result<Arranged> {
        let records = Records::parse(&mut columns, stretch_bytes, None)?;
        Self::finish(columns, Parts::Kudo(records))
    }

    fn finish(columns: ColumnReader, parts: Parts) -> Result<Arranged> {
        let simd = columns.simd();
        columns.finish().map(|()| Arranged { simd, parts })
    }

    /// Writes the stretch to an output of its length. `columns` are those that were read.
    pub fn restore(self, columns: &ReadColumns, output: &mut [u8]) {
        match self.parts {
            Parts::Rows(rows) => rows.restore(self.simd, columns, output),
            Parts::Kudo(records) => records.restore(self.simd, columns, output),
        }
    }
}

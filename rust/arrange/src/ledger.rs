//! Notes what each column of a frame took while it is read, which is for people to look at and no part of decoding.

use shufflepack_columns::{ColumnReader, Costs, Unread};
use shufflepack_format::Result;

use crate::kudo::Records;
use crate::rows::Rows;

/// What a column holds, as far as its bytes tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    /// Only zeros and nulls.
    Nothing,
    /// Numbers of so many bytes.
    Numbers(usize),
    /// Strings or binary values.
    Strings,
    /// Structs, arrays or maps, with all that is inside them.
    Nested,
    /// The lengths of a Kudo record's lists, whose elements are other columns.
    ListLengths,
}

/// One field of a frame's rows, or one column of its Kudo records.
#[derive(Clone, Copy, Debug)]
pub struct ColumnCost {
    /// What it holds.
    pub holds: Holds,
    /// Its part of the stretch.
    pub bytes: usize,
    /// Its part of the frame.
    pub coded_bytes: f64,
}

impl ColumnCost {
    /// Reads a frame of rows. The records' lengths, their null bits and the odd rows belong to no field.
    pub fn of_rows(mut columns: ColumnReader, stretch_bytes: usize, costs: &Costs) -> Result<Vec<ColumnCost>> {
        let mut ledger = Ledger::new(costs);
        Rows::parse(&mut columns, stretch_bytes, Some(&mut ledger))?;
        columns.finish().map(|()| ledger.columns)
    }

    /// Reads a frame of Kudo records. Their headers, their validity and their padding belong to no column.
    pub fn of_kudo(mut columns: ColumnReader, stretch_bytes: usize, costs: &Costs) -> Result<Vec<ColumnCost>> {
        let mut ledger = Ledger::new(costs);
        let records = Records::parse(&mut columns, stretch_bytes, Some(&mut ledger))?;
        columns.finish().map(|()| records.columns_of(ledger.columns))
    }
}

/// Where a parser stands: the columns that it has yet to read, and the bytes of the stretch that those give.
pub type Mark = (Unread, usize);

pub struct Ledger<'a> {
    costs: &'a Costs,
    columns: Vec<ColumnCost>,
    start: Option<Mark>,
}

impl<'a> Ledger<'a> {
    fn new(costs: &'a Costs) -> Self {
        Ledger { costs, columns: Vec::new(), start: None }
    }

    /// The next column starts here.
    pub fn start(&mut self, mark: Mark) {
        self.start = Some(mark);
    }

    /// `count` like columns end here. Each also has `own_bytes` that the parser had counted before.
    #[cold]
    pub fn end(&mut self, end: Mark, count: usize, holds: Holds, own_bytes: usize) {
        let start = self.start.replace(end).expect("a start is marked first");
        let coded_bytes = (self.costs.of_unread(start.0) - self.costs.of_unread(end.0)) / count as f64;
        let column = ColumnCost { holds, bytes: own_bytes + (start.1 - end.1) / count, coded_bytes };
        self.columns.extend(std::iter::repeat_n(column, count));
    }
}

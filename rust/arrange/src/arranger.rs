use shufflepack_columns::{ColumnWriter, Span};
use shufflepack_format::stream_frame::Content;

use crate::cut::{Cut, Shape};
use crate::kudo::{KnownSchemas, KudoPlan};
use crate::rows::RowArranger;

/// Lays out stretches as columns. It holds nothing of their bytes, so one serves all the streams of a thread.
#[derive(Default)]
pub struct Arranger {
    rows: RowArranger,
    schemas: KnownSchemas,
    kudo: KudoPlan,
    strings: Vec<Span>,
}

impl Arranger {
    /// Starts a frame in `columns` with those of a stretch that was cut so, unless it has none after all.
    pub fn arrange(&mut self, stretch: &[u8], cut: &Cut, columns: &mut ColumnWriter) -> Option<Content> {
        columns.start_frame();
        match cut.shape {
            Shape::Plain | Shape::Envelopes => return None,
            Shape::Rows { framing, .. } => {
                return self.rows.arrange(stretch, framing, columns).then_some(Content::Rows);
            }
            Shape::Kudo { .. } => {
                self.kudo.find(stretch, &mut self.schemas)?;
                self.kudo.write(stretch, &[], &mut self.strings, columns);
            }
            Shape::KudoWindow { .. } => {
                let plan = cut.window_plan.as_ref()?;
                plan.parts.write(stretch, &plan.string_lengths, &mut self.strings, columns);
            }
        }
        Some(Content::Kudo)
    }

    /// Has the next stretch of this shape looked at afresh, whatever earlier ones have shown.
    pub fn doubt(&mut self, shape: Shape) {
        if let Shape::Kudo { column_count } = shape {
            self.schemas.doubt(column_count);
        }
    }
}

//! Reads the columns of rows, finds the length of every value, and checks that they give exactly their stretch.

use shufflepack_columns::bitmap::{Bitmap, WORD_BITS, count_set_in, is_set, set_in_word};
use shufflepack_columns::{ColumnReader, Span};
use shufflepack_cpu::vectorised;
use shufflepack_format::{Error, Result, ensure_intact};

use super::layout::{DECIMAL_BYTES, Framing, WORD_BYTES, array_header_bytes, fixed_bytes, null_bytes, padded};
use super::tags;
use super::values::{Arrays, Elements, Field, Nested, Numbers, Parts, PointedAt, Rows, Structs, Values};
use crate::ledger::{Holds, Ledger};

/// Room for more fields is taken only as they come, since a few bytes can claim millions.
const MAX_EXPECTED_FIELDS: usize = 4096;

impl Rows {
    pub fn parse(columns: &mut ColumnReader, stretch_bytes: usize, ledger: Option<&mut Ledger>) -> Result<Rows> {
        let framing = Framing::ALL[columns.count(Framing::ALL.len() - 1, "framings")?];
        let record_count = columns.count(stretch_bytes, "records")?;
        let mut parser = Parser { columns, bytes_left: stretch_bytes, ledger };
        parser.spend(record_count * framing.header_bytes())?;
        let sort_prefixes =
            parser.columns.numbers(WORD_BYTES, if framing == Framing::Shuffle { 0 } else { record_count })?;
        let rows = (0..framing.rows_per_record()).map(|_| parser.nested(record_count, 0)).collect::<Result<_>>()?;
        ensure_intact!(parser.bytes_left == 0, "its columns fall {} bytes short of its stretch", parser.bytes_left);
        Ok(Rows { framing, record_count, sort_prefixes, rows })
    }
}

struct Parser<'a, 'b, 'c> {
    columns: &'a mut ColumnReader<'b>,
    /// Of the stretch. Spending them first bounds every count, and so all that is allocated.
    bytes_left: usize,
    ledger: Option<&'a mut Ledger<'c>>,
}

impl Parser<'_, '_, '_> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        ensure_intact!(bytes <= self.bytes_left, "its columns give more bytes than its stretch has");
        self.bytes_left -= bytes;
        Ok(())
    }

    fn nested(&mut self, count: usize, depth: usize) -> Result<Values> {
        ensure_intact!(depth <= tags::MAX_DEPTH, "values nest more than {} deep", tags::MAX_DEPTH);
        let (tag, is_regular) = self.columns.bitmap(count)?;
        let regular = match (tag, is_regular.set_count) {
            (tags::STRUCTS..=tags::MAPS, 0) => return self.strings(count),
            (tags::STRUCTS, count) => self.structs(count, depth)?,
            (tags::ARRAYS, count) => self.arrays(count, depth)?,
            (tags::MAPS, count) => self.maps(count, depth)?,
            _ => return Err(Error::Corrupt(format!("nested values cannot have the tag {tag}"))),
        };
        if is_regular.set_count == count {
            return Ok(regular);
        }
        let odd = self.strings(count - is_regular.set_count)?;
        let mut sides = [&odd, &regular].map(|values| values.unwritten(self.columns.spans()).iter());
        let is_regular = is_regular.words.start;
        let side_of = |index: usize| usize::from(is_set(&self.columns.bits()[is_regular..], index));
        let lengths = (0..count).filter_map(|index| sides[side_of(index)].next().copied()).collect();
        Ok(nested(lengths, Parts::Mixed { is_regular, regular, odd }))
    }

    #[inline(always)]
    fn strings(&mut self, count: usize) -> Result<Values> {
        let strings = self.columns.strings(count)?;
        let spans = &self.columns.spans()[strings.spans.clone()];
        self.spend(vectorised!(self.columns.simd(), spans.iter().map(|span| padded(span.length as usize)).sum()))?;
        Ok(Values::Strings(strings))
    }

    fn maps(&mut self, count: usize, depth: usize) -> Result<Values> {
        self.spend(count * WORD_BYTES)?;
        let arrays = [self.nested(count, depth + 1)?, self.nested(count, depth + 1)?];
        let mut lengths = vec![Span::new(0, WORD_BYTES); count];
        arrays.iter().for_each(|arrays| self.add_lengths(&mut lengths, None, arrays));
        Ok(nested(lengths, Parts::Maps(arrays)))
    }

    /// Adds what `values` take to each of `lengths`, or to those that `validity` marks.
    #[inline(always)]
    fn add_lengths(&self, lengths: &mut [Span], validity: Option<usize>, values: &Values) {
        let added = values.unwritten(self.columns.spans()).iter().map(|value| padded(value.length as usize) as u32);
        vectorised!(
            self.columns.simd(),
            match validity {
                None => lengths
                    .iter_mut()
                    .zip(added)
                    .for_each(|(outer, added)| *outer = Span { length: outer.length + added, ..*outer }),
                Some(validity) => {
                    let mut added = added;
                    for (block, &present) in lengths.chunks_mut(WORD_BITS).zip(&self.columns.bits()[validity..]) {
                        for (index, added) in set_in_word(present).zip(&mut added) {
                            block[index].length += added;
                        }
                    }
                }
            }
        )
    }

    /// What a field or elements point at, if their tag says so.
    #[inline(always)]
    fn pointed_at(&mut self, tag: u8, count: usize, depth: usize) -> Result<Values> {
        match tag {
            tags::STRINGS => self.strings(count),
            tags::NESTED => self.nested(count, depth + 1),
            _ => Err(Error::Corrupt(format!("a field or an element cannot have the tag {tag}"))),
        }
    }

    fn structs(&mut self, count: usize, depth: usize) -> Result<Values> {
        let field_count = self.columns.count(self.bytes_left / WORD_BYTES, "fields")?;
        ensure_intact!(field_count > 0, "a struct has no fields");
        let fixed_bytes = fixed_bytes(field_count);
        self.spend(count * fixed_bytes)?;
        let expected_count = field_count.min(MAX_EXPECTED_FIELDS);
        let mut structs = Structs {
            fixed_bytes,
            always_null: vec![0; field_count.div_ceil(WORD_BITS)],
            sometimes_null: Vec::with_capacity(expected_count),
            numbers: Vec::with_capacity(expected_count),
            pointers: Vec::with_capacity(expected_count),
        };
        let mut lengths = vec![Span::new(0, fixed_bytes); count];
        let mut ledger = self.ledger.take_if(|_| depth == 0);
        if let Some(ledger) = &mut ledger {
            ledger.start((self.columns.unread(), self.bytes_left));
        }
        let mut field = 0;
        while field < field_count {
            let (tag, validity) = self.columns.bitmap(count)?;
            let fields = field..field + 1 + usize::from(tag.saturating_sub(tags::ZEROS));
            ensure_intact!(fields.end <= field_count, "a run of zeros passes the last field");
            if tag < tags::ZEROS {
                let offset = null_bytes(field_count) + WORD_BYTES * field;
                self.field(&mut structs, &mut lengths, offset, tag, &validity, depth)?;
            }
            if let Some(ledger) = &mut ledger {
                ledger.end((self.columns.unread(), self.bytes_left), fields.len(), holds(tag), count * WORD_BYTES);
            }
            field = fields.end;
            for field in fields {
                structs.always_null[field / WORD_BITS] |= u64::from(validity.set_count == 0) << (field % WORD_BITS);
                // Taking it back costs less than a branch that follows the data.
                let kept_count = structs.sometimes_null.len() + usize::from((1..count).contains(&validity.set_count));
                structs.sometimes_null.push((field, validity.words.start));
                structs.sometimes_null.truncate(kept_count);
            }
        }
        self.ledger = self.ledger.take().or(ledger);
        Ok(nested(lengths, Parts::Structs(structs)))
    }

    #[inline(always)]
    fn field(
        &mut self,
        structs: &mut Structs,
        lengths: &mut [Span],
        offset: usize,
        tag: u8,
        validity: &Bitmap,
        depth: usize,
    ) -> Result<()> {
        let count = if tag >= tags::UNDER_NULLS { lengths.len() } else { validity.set_count };
        let validity = (count < lengths.len()).then_some(validity.words.start);
        let column = match tag % tags::UNDER_NULLS {
            tag @ (2 | tags::LAST_NUMBERS) => {
                let column = Numbers { bytes: 1 << tag, next: self.columns.numbers(1 << tag, count)? };
                structs.numbers.push(Field { offset, validity, column });
                return Ok(());
            }
            tags::DECIMALS if tag == tags::DECIMALS => {
                self.spend(lengths.len() * DECIMAL_BYTES)?;
                lengths.iter_mut().for_each(|outer| outer.length += DECIMAL_BYTES as u32);
                PointedAt::Decimals { next: self.columns.numbers(DECIMAL_BYTES, count)? }
            }
            tag => {
                let values = self.pointed_at(tag, count, depth)?;
                self.add_lengths(lengths, validity, &values);
                PointedAt::Values(values)
            }
        };
        structs.pointers.push(Field { offset, validity, column });
        Ok(())
    }

    fn arrays(&mut self, array_count: usize, depth: usize) -> Result<Values> {
        let counts = self.columns.numbers(4, array_count)?;
        let simd = self.columns.simd();
        let stored_counts = self.columns.values()[counts..][..4 * array_count].as_chunks().0;
        let element_counts: Vec<usize> =
            stored_counts.iter().map(|&count| u32::from_le_bytes(count) as usize).collect();
        self.spend(vectorised!(simd, element_counts.iter().map(|&count| array_header_bytes(count)).sum()))?;
        let element_count = element_counts.iter().sum();
        let (tag, validity) = self.columns.bitmap(element_count)?;
        let bytes = if tag <= tags::LAST_NUMBERS { 1 << tag } else { WORD_BYTES };
        self.spend(vectorised!(simd, element_counts.iter().map(|count| padded(count * bytes)).sum()))?;
        let own_length = |&count: &usize| Span::new(0, array_header_bytes(count) + padded(count * bytes));
        let mut lengths: Vec<Span> = vectorised!(simd, element_counts.iter().map(own_length).collect());

        let next_bit = (validity.set_count < element_count).then_some(WORD_BITS * validity.words.start);
        let elements = if tag <= tags::LAST_NUMBERS {
            Elements::Numbers(Numbers { bytes, next: self.columns.numbers(bytes, element_count)? })
        } else {
            let values = self.pointed_at(tag, validity.set_count, depth)?;
            let mut unplaced = values.unwritten(self.columns.spans());
            let mut bit = next_bit.unwrap_or(0);
            for (outer, &count) in lengths.iter_mut().zip(&element_counts) {
                let present_count =
                    if next_bit.is_some() { count_set_in(self.columns.bits(), bit..bit + count) } else { count };
                let own = unplaced.split_off(..present_count).expect("there is a value for each set bit");
                outer.length += own.iter().map(|value| padded(value.length as usize) as u32).sum::<u32>();
                bit += count;
            }
            Elements::Pointers(values)
        };
        Ok(nested(lengths, Parts::Arrays(Arrays { counts, next_bit, elements })))
    }
}

/// By the tag of a field that has been read.
fn holds(tag: u8) -> Holds {
    match tag % tags::UNDER_NULLS {
        _ if tag >= tags::ZEROS => Holds::Nothing,
        tags::STRINGS => Holds::Strings,
        tags::NESTED => Holds::Nested,
        tags::DECIMALS => Holds::Numbers(DECIMAL_BYTES),
        tag => Holds::Numbers(1 << tag),
    }
}

fn nested(lengths: Vec<Span>, parts: Parts) -> Values {
    Values::Nested(Box::new(Nested { lengths, written_count: 0, parts }))
}

//! Writes rows as Spark does, and records as Kudo does.

use fastrand::Rng;

#[derive(Clone)]
pub enum Field {
    Null,
    Word(u64),
    Bytes(Vec<u8>),
    /// Of more than 18 digits.
    Decimal(Option<i128>),
    /// A null that keeps the value that it had before.
    Nulled(Box<Field>),
}

impl Field {
    fn is_null(&self) -> bool {
        matches!(self, Field::Null | Field::Decimal(None) | Field::Nulled(_))
    }

    /// Appends what it points at, if anything, to a struct or an array.
    fn word(&self, outer: &mut Vec<u8>) -> u64 {
        let mut append = |bytes: &[u8], room: usize| {
            let offset = outer.len();
            outer.extend(bytes);
            outer.resize(offset + room, 0);
            (offset << 32 | bytes.len()) as u64
        };
        match self {
            Field::Null => 0,
            Field::Word(word) => *word,
            Field::Bytes(bytes) => append(bytes, bytes.len().next_multiple_of(8)),
            Field::Decimal(value) => append(&value.map(shortest_bytes).unwrap_or_default(), 16),
            Field::Nulled(field) => field.word(outer),
        }
    }
}

/// As Java's `BigInteger.toByteArray`.
fn shortest_bytes(value: i128) -> Vec<u8> {
    let sign_bits = (value ^ value >> 127).leading_zeros() as usize;
    value.to_be_bytes()[(sign_bits - 1) / 8..].to_vec()
}

/// A row, or a struct inside one.
pub fn row(fields: &[Field]) -> Vec<u8> {
    lay_out(&[], 8, fields)
}

/// Each of its elements takes `width` bytes.
pub fn array(width: usize, elements: &[Field]) -> Vec<u8> {
    lay_out(&(elements.len() as u64).to_le_bytes(), width, elements)
}

/// Of two arrays.
pub fn map(keys: &[u8], values: &[u8]) -> Vec<u8> {
    [&(keys.len() as u64).to_le_bytes(), keys, values].concat()
}

fn lay_out(start: &[u8], width: usize, fields: &[Field]) -> Vec<u8> {
    let header_bytes = start.len() + 8 * fields.len().div_ceil(64);
    let mut outer = start.to_vec();
    outer.resize(header_bytes + (width * fields.len()).next_multiple_of(8), 0);
    for (index, field) in fields.iter().enumerate() {
        let word = field.word(&mut outer);
        outer[header_bytes + width * index..][..width].copy_from_slice(&word.to_le_bytes()[..width]);
        outer[start.len() + index / 8] |= u8::from(field.is_null()) << (index % 8);
    }
    outer
}

/// The records of a shuffle (0), of a sort's spill (1), or of an aggregation's (2), whose keys this makes up.
pub fn records(framing: u8, rows: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut random = Rng::with_seed(1);
    let mut stream = Vec::new();
    for (mut rest, prefix) in rows.into_iter().zip(0u64..) {
        if framing == 2 {
            let key = row(&[Field::Bytes(word_of(&mut random).into())]);
            rest = [&(key.len() as u32).to_le_bytes()[..], &key, &rest].concat();
        }
        stream.extend((rest.len() as u32).to_be_bytes());
        if framing > 0 {
            stream.extend(prefix.to_be_bytes());
        }
        stream.extend(rest);
    }
    stream
}

pub fn rows(count: usize, mut fields: impl FnMut(&mut Rng, u64) -> Vec<Field>) -> Vec<Vec<u8>> {
    let mut random = Rng::with_seed(count as u64);
    (0..count as u64).map(|index| row(&fields(&mut random, index))).collect()
}

/// A shuffle stream of `count` rows.
pub fn shuffled(count: usize, fields: impl FnMut(&mut Rng, u64) -> Vec<Field>) -> Vec<u8> {
    records(0, rows(count, fields))
}

/// Whole rows recur, as after a join, which columns cannot see.
pub fn drawn_from(pool: &[Vec<u8>], count: usize) -> Vec<u8> {
    let mut random = Rng::with_seed(1);
    records(0, (0..count).map(|_| random.choice(pool).unwrap().clone()))
}

/// Words in a random order.
pub fn prose(random: &mut Rng, word_count: usize) -> Vec<u8> {
    const WORDS: [&str; 8] = ["the ", "quick ", "partition ", "of ", "columns ", "waits ", "beside ", "rows. "];
    (0..word_count).flat_map(|_| random.choice(WORDS).unwrap().bytes()).collect()
}

/// `pattern`, with a random digit for each `x` and, in upper case, for each `X`.
pub fn hexadecimal(random: &mut Rng, pattern: &str) -> Vec<u8> {
    let fill = |character| match character {
        'x' => random.digit(16) as u8,
        'X' => random.digit(16).to_ascii_uppercase() as u8,
        constant => constant as u8,
    };
    pattern.chars().map(fill).collect()
}

pub const UUID: &str = "xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx";

/// A key, a struct, an array of structs and a map.
pub fn nested_fields(random: &mut Rng, index: u64) -> Vec<Field> {
    let pair =
        |random: &mut Rng| Field::Bytes(row(&[Field::Word(random.u64(..999)), Field::Bytes(word_of(random).into())]));
    let pairs: Vec<Field> =
        (0..random.u8(..4)).map(|_| if random.u8(..9) == 0 { Field::Null } else { pair(random) }).collect();
    let keys = &["colour", "size", "weight"].map(|key| Field::Bytes(key.into()))[..random.usize(..4)];
    let values: Vec<Field> = keys.iter().map(|_| Field::Word(random.u64(..200))).collect();
    vec![
        Field::Word(index),
        pair(random),
        Field::Bytes(array(8, &pairs)),
        Field::Bytes(map(&array(8, keys), &array(4, &values))),
    ]
}

pub fn word_of(random: &mut Rng) -> &'static str {
    random.choice(["", "a", "shuffle", "eight ch", "partitions", "a value that is longer than any short move"]).unwrap()
}

/// A key, and then an int, a double, a string, a wide decimal and a float, each null at times.
pub fn mixed_fields(random: &mut Rng, index: u64) -> Vec<Field> {
    let mut fields = vec![
        Field::Word(index << 33),
        Field::Word(random.i32(-50..50).cast_unsigned().into()),
        Field::Word((f64::from(random.u16(..)) / 100.0).to_bits()),
        Field::Bytes(word_of(random).into()),
        Field::Decimal(Some(random.i128(..) >> random.u32(..128))),
        Field::Word(f32::from(random.u8(1..)).to_bits().into()),
    ];
    let nulled = random.usize(1..20);
    if let Some(field) = fields.get_mut(nulled) {
        *field = if nulled == 4 { Field::Decimal(None) } else { Field::Null };
    }
    fields
}

pub fn noise(bytes: usize) -> Vec<u8> {
    let mut random = Rng::with_seed(bytes as u64);
    std::iter::repeat_with(|| random.u8(..)).take(bytes).collect()
}

/// A Kudo record, a column at a time.
#[derive(Default)]
pub struct Kudo {
    column_count: usize,
    offsets: Vec<u8>,
    data: Vec<u8>,
}

impl Kudo {
    pub fn numbers<const N: usize>(mut self, count: usize, value: impl FnMut(usize) -> [u8; N]) -> Kudo {
        self.column_count += 1;
        self.data.extend((0..count).flat_map(value));
        self
    }

    /// Its offsets start where a slice's would, and not at 0.
    pub fn lists(mut self, lengths: impl IntoIterator<Item = usize>) -> Kudo {
        self.column_count += 1;
        let mut offset = 1000;
        let mut lengths = lengths.into_iter().peekable();
        for length in lengths.peek().map(|_| 0).into_iter().chain(lengths) {
            offset += length as u32;
            self.offsets.extend(offset.to_le_bytes());
        }
        self
    }

    /// Its fields follow.
    pub fn structs(mut self) -> Kudo {
        self.column_count += 1;
        self
    }

    pub fn strings<S: AsRef<[u8]>>(mut self, count: usize, string: impl FnMut(usize) -> S) -> Kudo {
        let strings: Vec<S> = (0..count).map(string).collect();
        self.data.extend(strings.iter().flat_map(S::as_ref));
        self.lists(strings.iter().map(|string| string.as_ref().len()))
    }

    /// Only the first column has validity.
    pub fn record(mut self, row_count: usize) -> Vec<u8> {
        let mut flags = vec![0; self.column_count.div_ceil(8)];
        flags[0] = 1;
        let mut validity = vec![0xff; row_count.div_ceil(8)];
        validity.resize((flags.len() + validity.len()).next_multiple_of(4) - flags.len(), 0);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        let body = [&validity[..], &self.offsets, &self.data].concat();
        let fields = [0, row_count, validity.len(), self.offsets.len(), body.len(), self.column_count];
        [b"KUD0", fields.map(|field| (field as u32).to_be_bytes()).as_flattened(), &flags, &body].concat()
    }
}

/// A long, a string, an int, a double, a string, a short and a 128-bit decimal.
pub fn flat_record(rows: usize) -> Vec<u8> {
    let mut random = Rng::with_seed(rows as u64);
    Kudo::default()
        .numbers(rows, |row| (5000 + 7 * row as u64).to_le_bytes())
        .strings(rows, |_| word_of(&mut random))
        .numbers(rows, |_| random.i32(-3000..3000).to_le_bytes())
        .numbers(rows, |_| (f64::from(random.u16(..)) / 100.0).to_le_bytes())
        .strings(rows, |_| random.choice(["Y", "N"]).unwrap())
        .numbers(rows, |_| random.i16(0..200).to_le_bytes())
        .numbers(rows, |_| random.i128(-99_999..99_999).to_le_bytes())
        .record(rows)
}

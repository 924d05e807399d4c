//! What was learnt about each column's text. Training takes longer than coding a whole small frame, so the frames that
//! follow on the same thread, which mostly have the same columns, reuse it for as long as it fits.

use super::table::SymbolTable;

const MAX_LESSONS: usize = 64;
/// A lesson is learnt again after this much text, in case a better one has become possible.
const LIFETIME_BYTES: usize = 32 << 20;
/// The text that must pass before a column that drifts is learnt again, the first time and at most.
const PATIENCE_BYTES: std::ops::RangeInclusive<usize> = 64 << 10..=4 << 20;
/// In the long run at most one lesson is learnt for this much input, so that text that never fits cannot stall us.
const INPUT_BYTES_PER_LESSON: usize = 1 << 20;
const MOST_CREDIT_BYTES: usize = 256 * INPUT_BYTES_PER_LESSON;

/// What tells a column of text from others, with no schema to go by.
#[derive(Clone, Copy)]
pub struct Topic {
    /// Which of its frame's pieces of text it is, and of how many.
    place: (usize, usize),
    string_bytes: f32,
    /// More text pays for rarer symbols.
    text_bytes: usize,
    /// Whether it starts with more digits, capitals or small letters: 0, 1 or 2.
    script: usize,
}

impl Topic {
    /// The topic of `text`, whose strings average `string_bytes`.
    pub fn of(text: &[u8], place: (usize, usize), string_bytes: f32) -> Topic {
        let start = &text[..text.len().min(255)];
        let counts = [(b'0', 10), (b'A', 26), (b'a', 26)]
            .map(|(first, count)| start.iter().map(|byte| u8::from(byte.wrapping_sub(first) < count)).sum::<u8>());
        let script = (0..counts.len()).max_by_key(|&script| counts[script]).unwrap_or_default();
        Topic { place, string_bytes, text_bytes: text.len(), script }
    }

    fn resembles(self, other: Topic) -> bool {
        let are_within = |factor: f32, one: f32, other: f32| one.max(other) <= factor * one.min(other);
        (self.place, self.script) == (other.place, other.script)
            && are_within(1.3, self.string_bytes + 1.0, other.string_bytes + 1.0)
            && are_within(4.0, self.text_bytes as f32, other.text_bytes as f32)
    }
}

pub struct Lesson {
    /// The table, unless LZ4 is better.
    pub table: Option<Box<SymbolTable>>,
    /// The coded bytes for each byte of text, the table's included.
    pub share: f32,
    topic: Topic,
    served_bytes: usize,
    patience_bytes: usize,
}

impl Lesson {
    /// Whether text that came out at `share` calls for learning again.
    pub fn is_outdated_by(&self, share: f32) -> bool {
        let has_drifted = share > 1.15 * self.share + 0.02;
        let is_other_text = share > 1.5 * self.share + 0.1 || share < self.share / 1.5;
        is_other_text || has_drifted && self.served_bytes >= self.patience_bytes
    }
}

pub struct Lessons {
    /// The most recently used is last.
    lessons: Vec<Lesson>,
    credit_bytes: usize,
}

impl Lessons {
    pub fn new() -> Lessons {
        Lessons { lessons: Vec::new(), credit_bytes: MOST_CREDIT_BYTES }
    }

    pub fn earn(&mut self, input_bytes: usize) {
        self.credit_bytes = MOST_CREDIT_BYTES.min(self.credit_bytes + input_bytes);
    }

    pub fn can_afford_one(&self) -> bool {
        self.credit_bytes >= INPUT_BYTES_PER_LESSON
    }

    /// Makes the lesson on `topic` the current one, if there is one.
    pub fn recall(&mut self, topic: Topic) -> bool {
        let Some(index) = self.lessons.iter().rposition(|lesson| lesson.topic.resembles(topic)) else { return false };
        let mut lesson = self.lessons.remove(index);
        lesson.served_bytes += topic.text_bytes;
        let is_alive = lesson.served_bytes < LIFETIME_BYTES;
        self.lessons.extend(is_alive.then_some(lesson));
        is_alive
    }

    pub fn current(&self) -> &Lesson {
        self.lessons.last().expect("one was recalled or added")
    }

    /// Adds the current lesson, in place of the last if that is on the same topic.
    pub fn add(&mut self, topic: Topic, table: Option<Box<SymbolTable>>, share: f32) {
        self.credit_bytes -= INPUT_BYTES_PER_LESSON;
        let outdated = self.lessons.pop_if(|lesson| lesson.topic.resembles(topic));
        let patience_bytes = outdated.map_or(0, |lesson| 4 * lesson.patience_bytes);
        let patience_bytes = patience_bytes.clamp(*PATIENCE_BYTES.start(), *PATIENCE_BYTES.end());
        if self.lessons.len() == MAX_LESSONS {
            self.lessons.remove(0);
        }
        self.lessons.push(Lesson { table, share, topic, served_bytes: 0, patience_bytes });
    }
}

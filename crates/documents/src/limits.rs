//! How much is read.

/// Their vectors take about 3 kB a passage, and every search reads them all.
pub(crate) const MAX_PASSAGES: usize = 20_000;
pub(crate) const MAX_FILE_BYTES: u64 = 2 << 20;
pub(crate) const MAX_DEPTH: usize = 16;
/// Each is looked at on every walk.
pub(crate) const MAX_ENTRIES: usize = 5000;
/// About a minute of speech.
pub(crate) const MAX_ANSWER_CHARS: usize = 1000;
/// A longer line is not a heading or a question that anyone would ask.
pub(crate) const MAX_HEADING_CHARS: usize = 300;

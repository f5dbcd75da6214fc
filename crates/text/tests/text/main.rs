//! The crate's behaviour, through its public interface.

mod chunking;
mod filtering;
mod transcripts;

use riposte_text::ReplyStream;

fn stream<'a>(first_words: usize, pieces: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut reply = ReplyStream::new(first_words);
    let mut chunks: Vec<String> = pieces.into_iter().flat_map(|piece| reply.push(piece)).collect();
    chunks.extend(reply.finish());
    chunks
}

/// The chunks of `text`, which must be the same whole and a character at a time.
#[track_caller]
fn chunks(first_words: usize, text: &str) -> Vec<String> {
    let whole = stream(first_words, [text]);
    assert_eq!(stream(first_words, text.split_inclusive(|_| true)), whole, "{text:?}");
    whole
}

//! The crate's behaviour, through its public interface.

mod chunking;
mod english;
mod filtering;
mod korean;
mod streaming;
mod transcripts;

use riposte_text::{ReplyStream, for_voice};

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

/// The first chunk, and how much of `text` it took to release it.
fn first_release(first_words: usize, text: &str) -> (String, &str) {
    let mut reply = ReplyStream::new(first_words);
    text.char_indices()
        .find_map(|(at, c)| {
            let end = at + c.len_utf8();
            Some((reply.push(&text[at..end]).into_iter().next()?, &text[..end]))
        })
        .expect("a chunk before the text ends")
}

/// Each line of `cases` is a written form, " → " and its reading, or text that must not change.
#[track_caller]
fn assert_read(language: &str, cases: &str) {
    let wrong: Vec<String> = (cases.lines().map(str::trim))
        .filter_map(|case| {
            let (written, expected) = case.split_once(" → ").unwrap_or((case, case));
            let spoken = for_voice(written, language);
            (spoken != expected).then(|| format!("{written:?} gave {spoken:?}, not {expected:?}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

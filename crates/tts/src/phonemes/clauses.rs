//! Finds the punctuation that a voice should hear, which espeak-ng's command line does not report.
//!
//! The rules are those by which espeak-ng ends a clause, as voices were trained on its output.

/// A full stop after one of these is not the end of a sentence.
const TITLES: [&str; 11] = ["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Gen", "Rev", "Mme", "vs"];

/// What may come between a mark and the space after it.
const CLOSERS: &str = "\"')]}’”“»«›」』）";

#[derive(Debug, PartialEq, Eq)]
pub struct Clause<'a> {
    /// With its punctuation.
    pub text: &'a str,
    /// One of `.?!,;:`, or `None` if the text stops in mid-clause.
    pub mark: Option<char>,
}

impl Clause<'_> {
    /// The text without its final punctuation.
    pub fn words(&self) -> &str {
        self.text.trim_end_matches(is_trailing)
    }
}

/// Splits `text` after each mark. `ordinal_dots` is for languages in which "3." can mean "third".
pub fn clauses(mut text: &str, ordinal_dots: bool) -> impl Iterator<Item = Clause<'_>> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let (length, mark) = first_clause(text, ordinal_dots);
        let (clause, rest) = text.split_at(length);
        text = rest;
        (length > 0).then_some(Clause { text: clause.trim_end(), mark })
    })
}

fn first_clause(text: &str, ordinal_dots: bool) -> (usize, Option<char>) {
    let mut end = 0;
    while let Some((at, written, mark)) =
        text[end..].char_indices().find_map(|(at, c)| Some((end + at, c, mark_for(c)?)))
    {
        let rest = text[at..].trim_start_matches(is_trailing);
        end = text.len() - rest.len();
        let unspaced_script = written >= '\u{3000}';
        if !(rest.is_empty() || rest.starts_with(char::is_whitespace) || unspaced_script) {
            continue;
        }
        let next = rest.trim_start();
        if text[at..].starts_with("..") || written == '…' {
            return (end, Some(if next.is_empty() { '.' } else { ',' }));
        }
        if written != '.' || next.is_empty() || ends_sentence(&text[..at], next, ordinal_dots) {
            return (end, Some(mark));
        }
    }
    (text.len(), None)
}

/// Whether a full stop between these two ends a sentence.
fn ends_sentence(before: &str, after: &str, ordinal_dots: bool) -> bool {
    let word = before.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let initial = word != "I" && word.chars().count() == 1 && word.starts_with(char::is_uppercase);
    let ordinal = ordinal_dots && word.len() <= 2 && word.starts_with(|c: char| c.is_ascii_digit());
    !(after.starts_with(char::is_lowercase) || initial || ordinal || TITLES.contains(&word))
}

fn is_trailing(written: char) -> bool {
    mark_for(written).is_some() || CLOSERS.contains(written)
}

fn mark_for(written: char) -> Option<char> {
    match written {
        '.' | '…' | '。' | '।' | '۔' | '։' | '።' => Some('.'),
        '?' | '？' | '؟' | '\u{37e}' => Some('?'),
        '!' | '！' => Some('!'),
        ',' | '，' | '、' | '،' => Some(','),
        ';' | '；' | '؛' | '—' | '–' => Some(';'),
        ':' | '：' => Some(':'),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_end_clauses_only_where_a_reader_would_pause() {
        for (text, ordinal_dots, marks) in [
            ("Well, yes; see: it is. Is it?! Good", false, ",;:.?-"),
            ("About 12,000.5 at 10:30 on example.org, 3–4 times.", false, ",."),
            ("Dr. J. Okoro is in at 8 a.m. today. So am I. Come.", false, "..."),
            ("\"Go,\" she said — (twice.) Wait... now…", false, ",;.,."),
            ("It is 3. Then go.", false, ".."),
            ("Am 3. Oktober 1990. Ja.", true, ".."),
            ("好，好。好？", true, ",.?"),
            ("  ", false, ""),
        ] {
            let found = clauses(text, ordinal_dots).map(|clause| clause.mark.unwrap_or('-'));
            assert_eq!(found.collect::<String>(), marks, "{text}");
        }
    }
}

//! Whether a generated sentence says what a document's sentence says.
//!
//! Words cannot prove meaning, so this errs toward no, which only costs a quotation in its place.

use crate::words::{Kind, Word, has, is_english, tokens};

/// A retelling may add or drop these. Other small words ("to", "from", "or", "may") carry meaning.
const GLUE: &str = "a an the is are be been there theres it its they that which and also please you your we our \
                    us can will do does has have located found find";
/// Where a clause may end, so that what follows can be left out.
const CLAUSE_STARTS: &str = "and which where";

/// A sentence of a document.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Original {
    /// The words that carry meaning, in order.
    words: Vec<Word>,
    /// The counts of `words` at which a retelling may stop.
    stops: Vec<usize>,
    is_english: bool,
}

impl Original {
    pub fn of(sentence: &str) -> Self {
        let tokens = tokens(sentence);
        let is_english = is_english(&tokens);
        let words = meaningful(&tokens, is_english);
        let clauses = tokens.iter().enumerate().filter(|(_, token)| has(CLAUSE_STARTS, token));
        let stops = clauses.map(|(at, _)| meaningful(&tokens[..at], is_english).len());
        // "Open daily and closed in March" must not lose its end, nor "soup and cake" its cake.
        let is_aside = |&stop: &usize| {
            let rest = &words[stop..];
            let is_vital = |word: &Word| matches!(word.kind, Kind::Number | Kind::Qualifier);
            is_english && rest.len() > 3 && !rest.iter().any(is_vital)
        };
        let stops = stops.filter(is_aside).chain([words.len()]).collect();
        Self { words, stops, is_english }
    }

    /// Whether `sentence` has the same names, numbers, negations and other meaningful words in the
    /// same order, and is not just `question` again.
    pub fn supports(&self, question: &str, sentence: &str) -> bool {
        let said = meaningful(&tokens(sentence), self.is_english);
        let asked = meaningful(&tokens(question), self.is_english);
        let is_whole = said.len() == self.words.len();
        let is_news = |word: &Word| word.is_searched() && !asked.iter().any(|old| same(old, word));
        self.opens_with(&said)
            && self.stops.contains(&said.len())
            && !said.is_empty()
            && (is_whole || said.iter().any(is_news))
            && !riposte_text::is_question(sentence)
            && without_verdict(sentence) == sentence.trim_start()
    }

    /// Whether a sentence that opens with these whole words could yet be supported.
    pub fn could_start_with(&self, start: &str) -> bool {
        let mut said = meaningful(&tokens(start), self.is_english);
        // How a number is read depends on the word after it.
        if start.contains(|c: char| c.is_ascii_digit()) {
            said.truncate(said.iter().position(|word| word.kind == Kind::Number).unwrap_or(0));
        }
        self.opens_with(&said)
    }

    fn opens_with(&self, said: &[Word]) -> bool {
        let is_same = |(a, b): (&Word, &Word)| if self.is_english { same(a, b) } else { a == b };
        said.len() <= self.words.len() && said.iter().zip(&self.words).all(is_same)
    }
}

fn same(a: &Word, b: &Word) -> bool {
    a.stem == b.stem
}

/// Outside English, that is every word.
fn meaningful(tokens: &[String], is_english: bool) -> Vec<Word> {
    let kept = tokens.iter().filter(|token| !is_english || !has(GLUE, token));
    kept.map(|token| Word::english(token)).collect()
}

/// `sentence` without an opening "Yes," or "No,", which nothing here can check.
pub(crate) fn without_verdict(sentence: &str) -> &str {
    let sentence = sentence.trim_start();
    match sentence.split_once([',', '.', '!']) {
        Some((verdict, rest)) if has("yes no sure", &verdict.to_lowercase()) => rest.trim_start(),
        _ => sentence,
    }
}

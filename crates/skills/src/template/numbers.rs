//! Reading numbers, in digits, in a language's words, or in both ("2 million", "1만 5천").

use std::collections::BTreeMap;

use serde::Deserialize;

use super::sentence::{Sentence, fold};

/// The `[numbers]` table of a language file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    units: BTreeMap<String, u32>,
    tens: BTreeMap<String, u32>,
    multipliers: BTreeMap<String, u64>,
    joiners: Vec<String>,
    point: Vec<String>,
    decimal_mark: char,
}

#[derive(Clone, Copy, Debug)]
enum Word {
    Unit(f64),
    Tens(f64),
    Multiplier(f64),
    Joiner,
    Point,
}

/// How a language says numbers.
#[derive(Debug, Deserialize)]
#[serde(from = "Table")]
pub(crate) struct NumberWords {
    /// Longest first, so that "sixteen" is not read as "six".
    words: Vec<(Vec<char>, Word)>,
    pub decimal_mark: char,
}

impl From<Table> for NumberWords {
    fn from(table: Table) -> Self {
        let mut words = Vec::new();
        words.extend(table.units.iter().map(|(w, &n)| (fold(w), Word::Unit(n.into()))));
        words.extend(table.tens.iter().map(|(w, &n)| (fold(w), Word::Tens(n.into()))));
        words.extend(table.multipliers.iter().map(|(w, &n)| (fold(w), Word::Multiplier(n as f64))));
        words.extend(table.joiners.iter().map(|w| (fold(w), Word::Joiner)));
        words.extend(table.point.iter().map(|w| (fold(w), Word::Point)));
        words.retain(|(letters, _)| !letters.is_empty());
        words.sort_by_key(|(letters, _)| std::cmp::Reverse(letters.len()));
        Self { words, decimal_mark: table.decimal_mark }
    }
}

/// Part of a number, such as the "two hundred" of 205. What follows must be less than `room`.
struct Term {
    value: f64,
    room: f64,
}

impl NumberWords {
    /// Every number that starts at `start`, with its end, shortest first.
    pub fn read(&self, sentence: &Sentence, start: usize) -> Vec<(usize, f64)> {
        let mut found = Vec::new();
        let mut terms: Vec<Term> = Vec::new();
        let mut at = start;
        while let Some((end, word)) = self.word_at(sentence, at) {
            let room = terms.last().map_or(f64::INFINITY, |term| term.room);
            at = end;
            match word {
                // The room of 1 after a unit lets in the fraction of "5 1/2".
                Word::Unit(value) if value < room && (value > 0.0 || terms.is_empty()) => {
                    terms.push(Term { value, room: 1.0 });
                }
                Word::Tens(value) if value < room => terms.push(Term { value, room: 10.0 }),
                Word::Multiplier(by) if terms.iter().all(|term| term.room != by) => {
                    let kept = terms.iter().take_while(|term| term.room > by).count();
                    let count = terms.drain(kept..).map(|term| term.value).reduce(|a, b| a + b);
                    terms.push(Term { value: count.unwrap_or(1.0) * by, room: by });
                }
                Word::Joiner if room.is_finite() && room >= 100.0 => continue,
                Word::Point => {
                    let Some((end, value)) = self.decimals(sentence, at) else { break };
                    at = end;
                    terms.push(Term { value, room: 0.0 });
                }
                _ => break,
            }
            found.push((at, terms.iter().map(|term| term.value).sum()));
        }
        found
    }

    /// The digits said one by one after "point".
    fn decimals(&self, sentence: &Sentence, start: usize) -> Option<(usize, f64)> {
        let (mut at, mut text) = (start, "0.".to_owned());
        while let Some((end, Word::Unit(value) | Word::Tens(value))) = self.word_at(sentence, at) {
            if sentence.letters[at].is_ascii_digit() {
                text.extend(&sentence.letters[at..end]);
            } else if value < 10.0 {
                text += &value.to_string();
            } else {
                return None;
            }
            at = end;
        }
        Some((at, text.parse().ok().filter(|_| at > start)?))
    }

    fn word_at(&self, sentence: &Sentence, at: usize) -> Option<(usize, Word)> {
        let rest = &sentence.letters[at..];
        let first = *rest.first()?;
        if first.is_ascii_digit() || first == '.' {
            let end = sentence.word_end(at);
            let digits: String = sentence.letters[at..end].iter().collect();
            return Some((end, Word::Unit(self.digits(&digits).filter(|_| sentence.is_edge(at))?)));
        }
        let (word, meaning) =
            self.words.iter().find(|(w, _)| w[0] == first && rest.starts_with(w))?;
        Some((at + word.len(), *meaning))
    }

    fn digits(&self, text: &str) -> Option<f64> {
        if let Some((above, below)) = text.split_once('/') {
            let (above, below) = (above.parse::<u32>().ok()?, below.parse::<u32>().ok()?);
            return (below > 0).then(|| f64::from(above) / f64::from(below));
        }
        let (whole, decimals) = text.split_once(self.decimal_mark).unwrap_or((text, "0"));
        let thousands = whole.split([',', '.']).skip(1).all(|group| group.len() == 3);
        format!("{}.{decimals}", whole.replace([',', '.'], "")).parse().ok().filter(|_| thousands)
    }
}

/// A time of day in digits at `at`, as its end, hour and minute.
pub(super) fn read_clock(sentence: &Sentence, at: usize) -> Option<(usize, u8, u8)> {
    if !sentence.letters.get(at)?.is_ascii_digit() || !sentence.is_edge(at) {
        return None;
    }
    let end = sentence.word_end(at);
    let text: String = sentence.letters[at..end].iter().collect();
    let (hour, minute) = text.split_at_checked(text.len().checked_sub(2)?)?;
    let hour = hour.strip_suffix([':', '.', ',']).unwrap_or(hour);
    Some((end, hour.parse().ok()?, minute.parse().ok()?))
}

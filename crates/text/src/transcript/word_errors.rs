//! Word error rate.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use super::numbers::to_digits;
use crate::lexicon::Words;

const ORDINAL_ENDINGS: Words = Words("st nd rd th");

/// Spellings that sound the same.
const SPELLINGS: &[(&str, &str)] = &[
    ("ok", "okay"),
    ("mr", "mister"),
    ("mrs", "missus"),
    ("dr", "doctor"),
    ("dollar", "dollars"),
    ("euro", "euros"),
    ("pound", "pounds"),
    ("degree", "degrees"),
];

/// Pairs that are also written as one word.
const COMPOUNDS: &[(&str, &str)] =
    &[("a", "m"), ("p", "m"), ("per", "cent"), ("e", "mail"), ("e", "mails"), ("o", "clock")];

/// Word errors against a reference. Add them up over clips before taking the rate.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct WordErrors {
    /// Substitutions, deletions and insertions.
    pub errors: usize,
    /// Words in the normalised reference, where a number is one word.
    pub words: usize,
}

impl WordErrors {
    /// Errors for each reference word. An empty reference counts as one word.
    pub fn rate(&self) -> f64 {
        self.errors as f64 / self.words.max(1) as f64
    }
}

impl Add for WordErrors {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { errors: self.errors + other.errors, words: self.words + other.words }
    }
}

impl AddAssign for WordErrors {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for WordErrors {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}

/// Compares word by word (unspaced scripts by letter), ignoring case, punctuation, and whether
/// English numbers, times, money and percentages are spelt out.
pub fn word_errors(reference: &str, heard: &str) -> WordErrors {
    let reference = normalise(reference);
    let heard = normalise(heard);
    let mut row: Vec<usize> = (0..=heard.len()).collect();
    for expected in &reference {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, word) in heard.iter().enumerate() {
            let substituted = diagonal + usize::from(word != expected);
            diagonal = row[at + 1];
            row[at + 1] = substituted.min(row[at] + 1).min(diagonal + 1);
        }
    }
    WordErrors { errors: row[heard.len()], words: reference.len() }
}

fn normalise(text: &str) -> Vec<String> {
    let spelt: Vec<String> = text.split_whitespace().map(spell_symbols).collect();
    let mut words: Vec<String> = Vec::new();
    for word in crate::words(&spelt.join(" ")) {
        let after_number = words.last().is_some_and(|last| last.parse::<u64>().is_ok());
        match words.last_mut() {
            Some(last) if COMPOUNDS.contains(&(last, &word)) => last.push_str(&word),
            Some(last) if after_number && ORDINAL_ENDINGS.has(&word) => last.push_str("th"),
            _ => {
                let respelt = SPELLINGS.iter().find(|(from, _)| *from == word);
                words.push(respelt.map_or(word, |(_, to)| (*to).to_owned()));
            }
        }
    }
    // "7:00" is read both with it and without.
    words.retain(|word| word != "oclock");
    to_digits(&words)
}

/// Spells out the symbols in one written word, such as "$1,200", "3.5%" or "7:05pm".
fn spell_symbols(word: &str) -> String {
    let chars: Vec<char> = word.replace(":00", " ").replace(":0", " oh ").chars().collect();
    let digit_at = |at: usize| chars.get(at).is_some_and(char::is_ascii_digit);
    let mut out = String::new();
    let mut currency = "";
    let mut in_fraction = false;
    for (at, &c) in chars.iter().enumerate() {
        let after_digit = at > 0 && digit_at(at - 1);
        match c {
            '$' => currency = " dollars",
            '€' => currency = " euros",
            '£' => currency = " pounds",
            '%' => out.push_str(" percent "),
            '°' => out.push_str(" degrees "),
            '&' => out.push_str(" and "),
            '+' => out.push_str(" plus "),
            '=' => out.push_str(" equals "),
            '×' => out.push_str(" times "),
            '-' | '−' if at == 0 && digit_at(1) => out.push_str("minus "),
            ',' if after_digit && (1..=3).all(|ahead| digit_at(at + ahead)) => {}
            '.' if after_digit && digit_at(at + 1) => {
                in_fraction = true;
                out.push_str(" point");
            }
            // Decimals are read digit by digit.
            c if in_fraction || (after_digit && c.is_alphabetic()) => {
                in_fraction &= c.is_ascii_digit();
                out.extend([' ', c]);
            }
            c => out.push(c),
        }
    }
    out + currency
}

//! A Piper voice's own numbering of phonemes.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::config::{Config, END, PAD, START};

#[derive(Clone)]
pub struct Alphabet {
    ids: HashMap<String, Vec<i64>>,
    replacements: HashMap<String, Vec<String>>,
    /// Longest first.
    clusters: Vec<String>,
}

impl Alphabet {
    pub fn of(config: &Config) -> Self {
        let clusters = config.vowel_clusters.iter().flatten().map(|cluster| cluster.concat());
        let mut clusters: Vec<String> = clusters.filter(|cluster| !cluster.is_empty()).collect();
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.len()));
        let replacements = config.phoneme_map.clone().unwrap_or_default();
        Self { ids: config.phoneme_id_map.clone(), replacements, clusters }
    }

    /// The network's input for these phonemes. Those that the voice lacks are left out.
    pub fn ids(&self, phonemes: &str) -> Vec<i64> {
        let mut ids = [self.ids_of(START), self.ids_of(PAD)].concat();
        let decomposed: String = phonemes.nfd().collect();
        let mut rest = decomposed.as_str();
        while let Some(first) = rest.chars().next() {
            let cluster = self.clusters.iter().find(|cluster| rest.starts_with(*cluster));
            let (symbol, after) = rest.split_at(cluster.map_or(first.len_utf8(), String::len));
            rest = after;
            match self.replacements.get(symbol) {
                Some(others) => others.iter().for_each(|other| self.push(other, &mut ids)),
                None => self.push(symbol, &mut ids),
            }
        }
        ids.extend(self.ids_of(END));
        ids
    }

    /// The voice's letters, in order.
    pub fn letters(&self) -> Vec<&str> {
        let symbols = self.ids.keys().map(String::as_str);
        let mut letters: Vec<_> =
            symbols.filter(|symbol| symbol.starts_with(char::is_alphabetic)).collect();
        letters.sort_unstable();
        letters
    }

    /// Text for a voice that reads letters, in the case that it knows.
    pub fn spell(&self, text: &str) -> String {
        let mut spelled = String::new();
        for letter in text.split_whitespace().collect::<Vec<_>>().join(" ").nfd() {
            let symbol = letter.to_string();
            if !self.ids.contains_key(&symbol) {
                spelled.extend(letter.to_lowercase());
            } else if ![START, PAD, END].contains(&symbol.as_str()) {
                spelled.push(letter);
            }
        }
        spelled
    }

    fn push(&self, symbol: &str, ids: &mut Vec<i64>) {
        if let Some(own) = self.ids.get(symbol) {
            ids.extend(own.iter().chain(self.ids_of(PAD)));
        }
    }

    fn ids_of(&self, symbol: &str) -> &[i64] {
        self.ids.get(symbol).map_or(&[], Vec::as_slice)
    }
}

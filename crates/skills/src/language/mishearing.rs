//! Tolerance for a key word that the recogniser wrote as something that sounds like it.

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::template::{Sentence, fold};

/// Each repair costs another pass over every template.
const MAX_REPAIRS: usize = 3;
/// Shorter words have too many real neighbours to allow them a wrong sound.
const MIN_SOUNDS_FOR_A_SLIP: usize = 4;

/// The `[mishearing]` table of a language file.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    words: Vec<String>,
    except: Vec<String>,
    sounds: Vec<(String, String)>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(from = "Table")]
pub(super) struct Mishearing {
    /// Each key word's letters and sounds.
    words: Vec<(Vec<char>, Vec<char>)>,
    /// Real words that sound like a key word, and are left alone.
    except: Vec<Vec<char>>,
    /// Spellings, and the one spelling that stands for their sound.
    sounds: Vec<(Vec<char>, Vec<char>)>,
}

impl From<Table> for Mishearing {
    fn from(table: Table) -> Self {
        let sounds = table.sounds.iter().filter(|(from, _)| !from.is_empty());
        let mut this = Self {
            words: Vec::new(),
            except: table.except.iter().map(|word| fold(word)).collect(),
            sounds: sounds.map(|(from, to)| (from.nfd().collect(), to.nfd().collect())).collect(),
        };
        this.words = table.words.iter().map(|word| (fold(word), this.sound(&fold(word)))).collect();
        this
    }
}

impl Mishearing {
    /// Copies of `sentence`, each with one or two words replaced by a key word, closest first.
    pub fn repairs(&self, sentence: &Sentence, spaced: bool) -> Vec<Sentence> {
        let longest = self.words.iter().map(|(word, _)| word.len() + 1).max().unwrap_or(0);
        let mut found = Vec::new();
        for first in sentence.words() {
            let second_end = sentence.word_end(first.end.min(sentence.len() - 1));
            let ends = first.start + 2..=second_end.min(first.start + longest);
            for end in ends.filter(|&end| !spaced || sentence.is_edge(end)) {
                let heard = &sentence.letters[first.start..end];
                if self.except.iter().any(|word| word == heard) {
                    continue;
                }
                let sound = self.sound(heard);
                for (word, word_sound) in &self.words {
                    // A word that is already there must not swallow its neighbour.
                    let present = sentence.letters[first.start..].starts_with(word) && !spaced
                        || sentence.letters[first.clone()] == **word
                        || heard.ends_with(word);
                    if !present && close(&sound, word_sound) {
                        found.push((sound != *word_sound, first.start..end, word));
                    }
                }
            }
        }
        found.sort_by_key(|(slipped, ..)| *slipped);
        let repair = |(_, span, word): (_, _, &Vec<char>)| {
            let mut repaired = sentence.clone();
            repaired.replace(span, word);
            repaired
        };
        found.into_iter().take(MAX_REPAIRS).map(repair).collect()
    }

    fn sound(&self, letters: &[char]) -> Vec<char> {
        // NFD spells a Hangul syllable as its two or three sounds.
        let letters: Vec<char> = letters.iter().copied().nfd().collect();
        let (mut rest, mut sound) = (&letters[..], Vec::new());
        while let [first, ..] = rest {
            let rule =
                self.sounds.iter().find(|(from, _)| from[0] == *first && rest.starts_with(from));
            let (length, to) = rule.map_or((1, &rest[..1]), |(from, to)| (from.len(), to));
            sound.extend_from_slice(to);
            rest = &rest[length..];
        }
        sound.dedup();
        sound
    }
}

/// Whether two names are likely one name heard twice, such as "egg" and "eggs".
pub(crate) fn sound_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| fold(name).into_iter().nfd().collect::<Vec<_>>());
    close(&a, &b) || a.len().abs_diff(b.len()) == 1 && (a.starts_with(&b) || b.starts_with(&a))
}

/// Equal, or one insertion, deletion or substitution apart. The first sound is the one heard best,
/// and must agree: "dimmer" is not "timer".
fn close(a: &[char], b: &[char]) -> bool {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail =
        a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let differing = a.len().max(b.len()) - head - tail;
    differing <= usize::from(head > 0 && a.len().min(b.len()) >= MIN_SOUNDS_FOR_A_SLIP)
}

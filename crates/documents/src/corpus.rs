//! The passages and their keyword index.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use crate::passage::Passage;
use crate::words::{Word, has, words};

/// Words past this many get no vector, so only their spelling can match.
const MAX_WORDS: usize = 30_000;
/// BM25's usual constants: how soon repeats stop counting, and how much length counts against.
const K1: f32 = 1.2;
const B: f32 = 0.75;

const VENUES: &str = "museum gallery library hotel hostel lodge resort clinic hospital centre center terminal \
                      station airport zoo aquarium park mall store campus school university theatre theater \
                      stadium castle restaurant office";

#[derive(Default)]
pub(crate) struct Corpus {
    pub passages: Vec<Passage>,
    /// Everything that gets a vector: each passage's two views, and then the key words.
    pub texts: Vec<String>,
    /// Where each key word is in `texts`.
    pub vocabulary: HashMap<String, usize>,
    /// What kind of place the documents' titles say this is, if they name just one.
    venue: Option<String>,
    title_stems: HashSet<String>,
    /// Those of the titles that name the whole place, which "Cafe menu" does not.
    place_stems: HashSet<String>,
    /// For each term, the passages that have it and how often.
    postings: HashMap<String, Vec<(usize, f32)>>,
    /// Each passage's words, since reading them again would slow every search.
    readings: Vec<Vec<Arc<Word>>>,
    /// Each passage's count of terms, over the mean.
    lengths: Vec<f32>,
    /// Each word with its stem in single letters (for Hangul, jamo), by the first of those.
    spellings: HashMap<char, Vec<(Vec<char>, Word)>>,
}

impl Corpus {
    pub fn new(passages: Vec<Passage>) -> Self {
        let texts = passages.iter().flat_map(Passage::views).collect();
        let mut corpus = Self { texts, ..Self::default() };
        let mut shared = HashMap::new();
        for (number, passage) in passages.iter().enumerate() {
            let words = words(&passage.in_context());
            let share = |word: &Word| {
                Arc::clone(shared.entry(word.clone()).or_insert_with(|| Arc::new(word.clone())))
            };
            corpus.readings.push(words.iter().map(share).collect());
            corpus.add(number, words);
        }
        let mean = corpus.lengths.iter().sum::<f32>().max(1.0) / passages.len().max(1) as f32;
        for length in corpus.lengths.iter_mut() {
            *length /= mean;
        }

        let titles: HashSet<_> = passages.iter().map(|passage| &passage.title).collect();
        let titles: Vec<_> =
            titles.into_iter().map(|title| words(title)).filter(|it| !it.is_empty()).collect();
        let is_venue = |word: &Word| has(VENUES, &word.text);
        let venues: HashSet<_> =
            titles.iter().flatten().filter(|it| is_venue(it)).map(|it| &it.text).collect();
        let venue =
            venues.iter().next().filter(|_| venues.len() == 1).map(|venue| venue.to_string());
        let naming = titles.iter().filter(|title| titles.len() == 1 || title.iter().any(is_venue));
        let place_stems = naming.flatten().map(|word| word.stem.clone()).collect();
        let title_stems = titles.into_iter().flatten().map(|word| word.stem).collect();
        Self { passages, venue, title_stems, place_stems, ..corpus }
    }

    fn add(&mut self, number: usize, mut words: Vec<Word>) {
        words.retain(Word::is_searched);
        let mut length = 0.0;
        for term in words.iter().flat_map(Word::terms) {
            let postings = self.postings.entry(term).or_default();
            match postings.last_mut() {
                Some((last, count)) if *last == number => *count += 1.0,
                _ => postings.push((number, 1.0)),
            }
            length += 1.0;
        }
        for word in words {
            if self.vocabulary.len() < MAX_WORDS && !self.vocabulary.contains_key(&word.text) {
                self.vocabulary.insert(word.text.clone(), self.texts.len());
                self.texts.push(word.text.clone());
                let letters: Vec<char> = word.stem.nfd().collect();
                if let Some(&first) = letters.first() {
                    self.spellings.entry(first).or_default().push((letters, word));
                }
            }
        }
        self.lengths.push(length);
    }

    /// The words of a passage in its context.
    pub fn reading(&self, number: usize) -> &[Arc<Word>] {
        &self.readings[number]
    }

    /// Whether a passage has the one word right before the other.
    pub fn has_pair(&self, first: &Word, second: &Word) -> bool {
        let mut having = self.postings.get(&first.stem).into_iter().flatten();
        having.any(|&(number, _)| {
            let mut pairs = self.readings[number].windows(2);
            pairs.any(|pair| pair[0].stem == first.stem && pair[1].stem == second.stem)
        })
    }

    pub fn has(&self, word: &Word) -> bool {
        self.title_stems.contains(&word.stem)
            || word.terms().iter().all(|term| self.postings.contains_key(term))
    }

    /// Whether `word` is the kind of place that the titles name, such as "museum".
    pub fn is_the_venue(&self, word: &str) -> bool {
        self.venue.as_deref() == Some(word)
    }

    /// Whether `word` can stand for the whole place that the documents are about.
    pub fn names_the_place(&self, word: &Word) -> bool {
        self.place_stems.contains(&word.stem) || self.venue.is_none() && has(VENUES, &word.text)
    }

    /// Each passage's BM25 score for `terms`, as a share of what an average passage with all of
    /// them would get.
    pub fn keyword_scores(&self, terms: Vec<String>) -> Vec<f32> {
        let mut scores = vec![0.0; self.passages.len()];
        let mut full = f32::EPSILON;
        for term in terms {
            let postings = self.postings.get(&term).map_or(&[][..], Vec::as_slice);
            let rarity = self.rarity(postings.len());
            full += rarity;
            for &(number, count) in postings {
                let damping = K1 * (1.0 - B + B * self.lengths[number]);
                scores[number] += rarity * count * (K1 + 1.0) / (count + damping);
            }
        }
        for score in scores.iter_mut() {
            *score /= full;
        }
        scores
    }

    /// 1 for a word that is in one passage or none, and near 0 for one that is in all.
    pub fn rarity_of(&self, word: &Word) -> f32 {
        let terms = word.terms();
        let rarities =
            terms.iter().map(|term| self.rarity(self.postings.get(term).map_or(0, Vec::len)));
        rarities.sum::<f32>() / terms.len() as f32 / self.rarity(1)
    }

    /// BM25's inverse document frequency, for a term that this many passages have.
    fn rarity(&self, having: usize) -> f32 {
        let having = having.max(1) as f32;
        (1.0 + (self.passages.len() as f32 - having + 0.5) / (having + 0.5)).ln()
    }

    /// The documents' word that `word` is likely a mishearing of. Short words are left alone, as
    /// too many are one letter apart.
    pub fn respell(&self, word: &Word) -> Option<&Word> {
        let letters: Vec<char> = word.stem.nfd().collect();
        let allowed = match letters.len() {
            0..6 => return None,
            6..10 => 1,
            _ => 2,
        };
        let near = self.spellings.get(letters.first()?)?.iter();
        let near = near.filter(|(other, _)| other.len().abs_diff(letters.len()) <= allowed);
        let near = near.map(|(other, word)| (strsim::generic_levenshtein(&letters, other), word));
        near.filter(|(edits, _)| *edits <= allowed)
            .min_by_key(|(edits, _)| *edits)
            .map(|(_, word)| word)
    }
}

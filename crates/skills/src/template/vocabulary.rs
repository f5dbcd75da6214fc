//! Lists of names too long for a template, such as units and places.

use super::sentence::{Sentence, fold};

/// Names, each with the index of what it stands for.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary(Vec<(Vec<char>, usize)>);

impl Vocabulary {
    /// Among equal names, the first one given stays first.
    pub fn new<'a>(names: impl IntoIterator<Item = (&'a str, usize)>) -> Self {
        let mut names: Vec<_> = names.into_iter().map(|(name, of)| (fold(name), of)).collect();
        names.retain(|(letters, _)| !letters.is_empty());
        names.sort_by(|a, b| a.0.cmp(&b.0));
        Self(names)
    }

    /// Every name that starts at `start`, as its end and its first meaning, longest first.
    pub fn read(&self, sentence: &Sentence, start: usize) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        let mut rest = &self.0[..];
        for end in start + 1..=sentence.len() {
            let said = &sentence.letters[start..end];
            rest = &rest[rest.partition_point(|(name, _)| name[..] < *said)..];
            match rest.first() {
                Some((name, meaning)) if name == said => found.push((end, *meaning)),
                Some((name, _)) if name.starts_with(said) => {}
                _ => break,
            }
        }
        found.reverse();
        found
    }

    /// Everything that is called `name`.
    pub fn meanings(&self, name: &str) -> impl Iterator<Item = usize> {
        let letters = fold(name);
        let first = self.0.partition_point(|(name, _)| *name < letters);
        self.0[first..].iter().take_while(move |(name, _)| *name == letters).map(|(_, of)| *of)
    }
}

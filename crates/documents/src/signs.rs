//! What speaks for and against each passage on a shortlist, where the reader is not
//! installed or the question is not in English.

use std::collections::HashSet;

use riposte_core::{Embedder, EngineError};

use crate::cache::Vector;
use crate::candidate::Candidate;
use crate::heads::{self, Signs};
use crate::index::Index;
use crate::question::Question;
use crate::scale::Scales;
use crate::shortlist::Listed;
use crate::words::Word;

/// The likeness that stands in for a rival's, where there is none.
const UNLIKE: f32 = 0.3;
/// The likeness from which a word counts as accounted for.
const CLOSE: f32 = 0.7;

pub(crate) struct Weighing<'a> {
    pub index: &'a Index,
    pub embedder: &'a dyn Embedder,
    pub scales: Scales,
    pub question: &'a Question,
    pub vector: &'a [f32],
}

/// A passage on the shortlist, with its vectors in its context and alone.
struct Viewed {
    number: usize,
    keywords: f32,
    views: [Vector; 2],
}

impl Weighing<'_> {
    pub fn weigh(&self, shortlist: &[Listed]) -> Result<Vec<Candidate>, EngineError> {
        if shortlist.is_empty() {
            return Ok(Vec::new());
        }
        let passages = &self.index.corpus.passages;
        let keys = self.with_vectors(self.question.keys())?;
        let viewed = shortlist.iter().map(|&Listed { number, keywords, .. }| {
            Ok(Viewed { number, keywords, views: self.views(number)? })
        });
        let mut viewed = viewed.collect::<Result<Vec<_>, EngineError>>()?;
        // The asker's own script comes first.
        viewed.sort_by_key(|it| passages[it.number].is_east_asian() != self.question.is_east_asian);

        let mut candidates = Vec::new();
        for own in &viewed {
            let passage = &passages[own.number];
            let mut candidate = Candidate::new(own.number, passage);
            // A copy or a translation is no rival.
            let others = viewed.iter().filter(|other| {
                let other = &passages[other.number];
                other.text != passage.text && other.is_east_asian() == passage.is_east_asian()
            });
            let rival = others.map(|it| self.likeness(self.vector, it)).fold(UNLIKE, f32::max);
            let likeness = self.likeness(self.vector, own);
            candidate.signs = self.word_signs(&keys, own);
            candidate.signs.extend([
                ("bias", 1.0),
                ("likeness", likeness),
                ("lead", likeness - rival),
                ("keywords", own.keywords.min(1.5)),
            ]);
            candidate.log_odds = heads::log_odds(&candidate.signs, self.question.is_east_asian);
            candidates.push(candidate);
        }
        Ok(candidates)
    }

    /// How the passage accounts for the question's key words.
    fn word_signs(&self, keys: &[(&Word, Vector)], own: &Viewed) -> Signs {
        let corpus = &self.index.corpus;
        let said = corpus.reading(own.number);
        let terms = self.terms(own.number);
        let passage = &corpus.passages[own.number];
        let previous =
            own.number.checked_sub(1).filter(|&at| corpus.passages[at].is_beside(passage));
        let earlier = previous.map(|at| self.terms(at)).unwrap_or_default();
        let (mut rare, mut gap) = (0.0f32, 0.0f32);
        for (key, vector) in keys {
            let wanted = key.terms();
            let share = |terms: &HashSet<String>| {
                wanted.iter().filter(|it| terms.contains(*it)).count() as f32 / wanted.len() as f32
            };
            let is_related = said.iter().any(|word| key.is_related_to(word));
            let present = if is_related { 1.0 } else { share(&terms) };
            let vectors = said.iter().filter_map(|word| self.index.word(&word.text));
            let nearest =
                vectors.map(|it| self.scales.words.likeness(vector, it)).fold(0.0, f32::max);
            rare = rare.max(present.max(unit(nearest)) * corpus.rarity_of(key));

            // How much the question is about this word.
            let weight = self.scales.sentences.likeness(vector, self.vector).max(0.05);
            let implied = unit(nearest.max(self.likeness(vector, own) / weight) / CLOSE);
            gap = gap.max((1.0 - present.max(share(&earlier))) * (1.0 - implied) * unit(weight));
        }
        // A rare word in common, and a word that matters and that nothing in the passage is like.
        Signs::from([("rare", rare), ("gap", gap)])
    }

    fn terms(&self, number: usize) -> HashSet<String> {
        let said = self.index.corpus.reading(number);
        let compounds = said.windows(2).map(|pair| pair[0].joined_to(&pair[1]).stem);
        said.iter().flat_map(|word| word.terms()).chain(compounds).collect()
    }

    fn likeness(&self, vector: &[f32], own: &Viewed) -> f32 {
        let [one, other] =
            own.views.each_ref().map(|it| self.scales.sentences.likeness(vector, it));
        one.max(other)
    }

    /// They are made on the spot if the indexer has not got to the passage.
    fn views(&self, number: usize) -> Result<[Vector; 2], EngineError> {
        if let Some(views) = self.index.views(number) {
            return Ok(views.map(Vector::clone));
        }
        let [one, other] = self.index.corpus.passages[number].views();
        Ok([self.embedder.embed_query(&one)?.into(), self.embedder.embed_query(&other)?.into()])
    }

    /// Those that the documents lack share one pass of the model.
    fn with_vectors<'w>(
        &self,
        words: impl Iterator<Item = &'w Word>,
    ) -> Result<Vec<(&'w Word, Vector)>, EngineError> {
        let (known, new): (Vec<_>, Vec<_>) =
            words.partition(|it| self.index.word(&it.text).is_some());
        let texts: Vec<_> = new.iter().map(|word| &word.text[..]).collect();
        let made = self.embedder.embed_queries(&texts)?.into_iter().map(Vector::from);
        let known =
            known.into_iter().filter_map(|it| Some((it, self.index.word(&it.text)?.clone())));
        Ok(known.chain(new.into_iter().zip(made)).collect())
    }
}

fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

//! One question's search: a shortlist, a reading of each passage on it, and the choice among them.

use std::sync::Arc;

use jiff::civil::Date;
use riposte_core::{Embedder, EngineError, Reader};

use crate::conditions::Conditions;
use crate::index::Index;
use crate::passage::Passage;
use crate::question::{Question, clipped};
use crate::scale::Calibration;
use crate::signs::Weighing;
use crate::{Answer, Candidate, Finding, hours, place, reader, shortlist};

/// A second passage is quoted if its log-odds are this near the best's, and both fit.
const QUOTE_WITHIN: f32 = 1.0;
/// About half a minute of speech.
pub(crate) const MAX_QUOTE_BYTES: usize = 480;
/// With no model for its language, a passage needs this share of a question's keywords.
const NEARLY_ALL: f32 = 0.7;

pub(crate) struct Models {
    pub embedder: Arc<dyn Embedder>,
    pub calibration: Calibration,
    pub reader: Option<Arc<dyn Reader>>,
}

pub(crate) struct Search<'a> {
    pub index: &'a Index,
    pub models: &'a Models,
    pub today: fn() -> Date,
    /// The last answer's source, if this question is that one with a part replaced.
    pub last_source: Option<&'a str>,
}

/// Passages with the log-odds that each is the answer, the highest first. Above zero, one is.
pub(crate) type Ranking<'a> = Vec<(f32, &'a Passage)>;

impl<'a> Search<'a> {
    pub fn find(&self, text: &str, vector: &[f32]) -> Result<Finding, EngineError> {
        let corpus = &self.index.corpus;
        let conditions = Conditions::of(clipped(text), self.today);
        let question = self.question(text);
        let mut chosen = Vec::new();
        if let Some(resolved) = &conditions.resolved {
            let vector = self.models.embedder.embed_query(resolved)?;
            chosen = self.choose(&self.question(resolved), &vector, &conditions)?.0;
        }
        let mut likeness = 0.0;
        // "Is the wifi working today?" is not about the day.
        if !chosen.first().is_some_and(|best| conditions.bear_on(best)) {
            (chosen, likeness) = self.choose(&question, vector, &conditions)?;
        }
        if chosen.is_empty()
            && let Some(here) = place::as_here(clipped(text), corpus)
        {
            let vector = self.models.embedder.embed_query(&here)?;
            chosen = self.choose(&self.question(&here), &vector, &conditions)?.0;
        }
        let answer = Answer::quoting(&chosen, text);
        let is_about_the_place = answer.is_some() || place::is_asked(&question, likeness, corpus);
        Ok(Finding { question: clipped(text).into(), answer, is_about_the_place })
    }

    pub fn explain(&self, text: &str) -> Result<Vec<Candidate>, EngineError> {
        let question = self.question(text);
        let vector = self.models.embedder.embed_query(text)?;
        Ok(self.candidates(&question, &vector, &Conditions::default())?.0)
    }

    fn question(&self, text: &str) -> Question {
        Question::new(text, &self.index.corpus, &*self.models.embedder)
    }

    /// The passages to quote, and how like the question the nearest of all is.
    fn choose(
        &self,
        question: &Question,
        vector: &[f32],
        conditions: &Conditions,
    ) -> Result<(Vec<&'a Passage>, f32), EngineError> {
        let corpus = &*self.index.corpus;
        if self.models.calibration.scales_for(&question.text).is_none() {
            let scores = corpus.keyword_scores(question.terms()).into_iter().zip(&corpus.passages);
            let best = scores.max_by(|a, b| a.0.total_cmp(&b.0));
            let chosen = best.filter(|(score, _)| *score >= NEARLY_ALL).map(|(_, passage)| passage);
            return Ok((Vec::from_iter(chosen), best.map_or(0.0, |best| best.0)));
        }
        let (candidates, likeness) = self.candidates(question, vector, conditions)?;
        let mut ranking: Ranking =
            candidates.iter().map(|it| (it.log_odds, &corpus.passages[it.number])).collect();
        ranking.sort_by(|a, b| b.0.total_cmp(&a.0));
        tracing::debug!(log_odds = ranking.first().map(|best| best.0), "searched the documents");
        // A multilingual model also finds the answer in a script that the asker may not know.
        prefer(&mut ranking, |it| it.is_east_asian() == question.is_east_asian);
        prefer(&mut ranking, |it| self.last_source.is_some_and(|last| last == it.source()));
        let picked = hours::pick(question, &mut ranking, conditions, corpus)
            .or_else(|| conditions.pick(question, &mut ranking, corpus));
        Ok((picked.unwrap_or_else(|| quoted(&ranking)), likeness))
    }

    /// The shortlist with each passage's log-odds, and how like the question the nearest is.
    fn candidates(
        &self,
        question: &Question,
        vector: &[f32],
        conditions: &Conditions,
    ) -> Result<(Vec<Candidate>, f32), EngineError> {
        let scales = self.models.calibration.scales_for(&question.text);
        let Some(scales) = scales.filter(|_| !question.words.is_empty()) else {
            return Ok((Vec::new(), 0.0));
        };
        let (index, embedder) = (self.index, &*self.models.embedder);
        let own =
            question.is_respelled.then(|| embedder.embed_query(&question.text)).transpose()?;
        let vector = own.as_deref().unwrap_or(vector);
        let listed = shortlist::of(index, scales.sentences, question, vector, conditions);
        let passages = &index.corpus.passages;
        let is_readable =
            question.is_english && listed.iter().any(|it| !passages[it.number].is_east_asian());
        let candidates = match self.models.reader.as_deref().filter(|_| is_readable) {
            Some(model) => {
                // These choose among the passages that pass, so all of those are needed.
                let reads_all = self.last_source.is_some()
                    || conditions.names_an_age()
                    || question.words.iter().any(hours::speaks_of);
                reader::weigh(model, question, &listed, passages, reads_all)?
            }
            None => Weighing { index, embedder, scales, question, vector }.weigh(&listed)?,
        };
        Ok((candidates, listed.iter().map(|it| it.likeness).fold(0.0, f32::max)))
    }
}

pub(crate) fn accepted<'a>(ranking: &Ranking<'a>) -> Option<&'a Passage> {
    ranking.first().filter(|(log_odds, _)| *log_odds > 0.0).map(|(_, passage)| *passage)
}

/// Keeps only the passages that pass `test`, if one of those is good enough.
pub(crate) fn prefer(ranking: &mut Ranking, test: impl Fn(&Passage) -> bool) {
    if ranking.iter().any(|&(log_odds, passage)| log_odds > 0.0 && test(passage)) {
        ranking.retain(|(_, passage)| test(passage));
    }
}

/// The best passage, with a close second.
fn quoted<'a>(ranking: &Ranking<'a>) -> Vec<&'a Passage> {
    let Some(best) = accepted(ranking) else { return Vec::new() };
    let least = (ranking[0].0 - QUOTE_WITHIN).max(0.0);
    // An FAQ answer may make no sense without its question.
    let second = ranking[1..].iter().find(|(log_odds, it)| {
        *log_odds > least
            && !best.is_faq
            && !it.is_faq
            && best.text.len() + it.text.len() <= MAX_QUOTE_BYTES
    });
    [best].into_iter().chain(second.map(|(_, passage)| *passage)).collect()
}

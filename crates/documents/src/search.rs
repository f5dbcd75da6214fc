//! One question's search: a shortlist, a reading of each passage on it, and the choice among them.

use std::sync::Arc;

use jiff::civil::Date;
use riposte_core::{Embedder, EngineError};

use crate::conditions::Conditions;
use crate::index::Index;
use crate::passage::Passage;
use crate::question::{Question, clipped};
use crate::readers::Readers;
use crate::scale::Calibration;
use crate::signs::{Candidate, Weighing};
use crate::{Answer, Finding, hours, place, shortlist};

/// A second passage is quoted if its log-odds are this near the best's, and both fit.
const QUOTE_WITHIN: f32 = 1.0;
/// The least log-odds for which a passage is quoted on the strength of an accepted one.
pub(crate) const PLAUSIBLE: f32 = -2.0;
/// About half a minute of speech.
const MAX_QUOTE_BYTES: usize = 480;
/// With no model for its language, a passage needs this share of a question's keywords.
const NEARLY_ALL: f32 = 0.7;

pub(crate) struct Models {
    pub embedder: Arc<dyn Embedder>,
    pub calibration: Calibration,
    pub readers: Option<Readers>,
}

pub(crate) struct Search<'a> {
    pub index: &'a Index,
    pub models: &'a Models,
    pub today: fn() -> Date,
}

/// Passages with the log-odds that each is the answer, the highest first. Above zero, one is.
pub(crate) type Ranking<'a> = Vec<(f32, &'a Passage)>;

impl<'a> Search<'a> {
    pub fn find(&self, text: &str, vector: &[f32]) -> Result<Finding, EngineError> {
        let corpus = &self.index.corpus;
        let conditions = Conditions::of(clipped(text), self.today);
        let question = Question::new(text, corpus);
        let mut chosen = Vec::new();
        if let Some(resolved) = &conditions.resolved {
            let vector = self.models.embedder.embed_query(resolved)?;
            chosen = self.choose(&Question::new(resolved, corpus), &vector, &conditions)?.0;
        }
        let mut likeness = 0.0;
        // "Is the wifi working today?" is not about the day.
        if !chosen.first().is_some_and(|best| conditions.bear_on(best)) {
            (chosen, likeness) = self.choose(&question, vector, &conditions)?;
        }
        let answer = Answer::quoting(&chosen);
        let is_about_the_place = answer.is_some() || place::is_asked(&question, likeness, corpus);
        Ok(Finding { question: clipped(text).into(), answer, is_about_the_place })
    }

    pub fn explain(&self, text: &str) -> Result<Vec<Candidate>, EngineError> {
        let question = Question::new(text, &self.index.corpus);
        let vector = self.models.embedder.embed_query(text)?;
        self.candidates(&question, &vector, &Conditions::default(), true)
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
        let candidates = self.candidates(question, vector, conditions, false)?;
        let likeness = candidates.iter().map(|it| it.likeness).fold(0.0, f32::max);
        let mut ranking: Ranking =
            candidates.iter().map(|it| (it.log_odds, &corpus.passages[it.number])).collect();
        let judged = candidates.iter().filter_map(|it| Some((it.answers()?, it.number)));
        let favourite = judged.max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| &corpus.passages[it.1]);
        tracing::debug!(log_odds = ranking.first().map(|best| best.0), "searched the documents");
        // A multilingual model also finds the answer in a script that the asker may not know.
        prefer(&mut ranking, |it| it.is_east_asian() == question.is_east_asian);
        let picked = hours::pick(question, &mut ranking, conditions, corpus)
            .or_else(|| conditions.pick(question, &mut ranking, corpus));
        Ok((picked.unwrap_or_else(|| quoted(&ranking, favourite)), likeness))
    }

    /// The highest log-odds first.
    fn candidates(
        &self,
        question: &Question,
        vector: &[f32],
        conditions: &Conditions,
        is_thorough: bool,
    ) -> Result<Vec<Candidate>, EngineError> {
        let scales = self.models.calibration.scales_for(&question.text);
        let Some(scales) = scales.filter(|_| !question.words.is_empty()) else {
            return Ok(Vec::new());
        };
        let embedder = &*self.models.embedder;
        let own =
            question.is_respelled.then(|| embedder.embed_query(&question.text)).transpose()?;
        let vector = own.as_deref().unwrap_or(vector);
        let listed = shortlist::of(self.index, scales.sentences, question, vector, conditions);
        Weighing { index: self.index, models: self.models, scales, question, vector, is_thorough }
            .weigh(&listed)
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

/// The best passage, with the judge's `favourite` or a close second.
fn quoted<'a>(ranking: &Ranking<'a>, favourite: Option<&Passage>) -> Vec<&'a Passage> {
    let Some(best) = accepted(ranking) else { return Vec::new() };
    // An FAQ answer may make no sense without its question.
    let others = ranking[1..].iter().filter(|(_, it)| {
        !best.is_faq && !it.is_faq && best.text.len() + it.text.len() <= MAX_QUOTE_BYTES
    });
    let preferred = others.clone().find(|(log_odds, it)| {
        Some(*it) == favourite && it.is_beside(best) && *log_odds > PLAUSIBLE
    });
    let close = others.clone().find(|it| it.0 > (ranking[0].0 - QUOTE_WITHIN).max(0.0));
    [best].into_iter().chain(preferred.or(close).map(|second| second.1)).collect()
}

//! What speaks for and against each passage on a shortlist.

use std::collections::HashSet;

use riposte_core::EngineError;
use serde::Serialize;

use crate::cache::Vector;
use crate::heads::{self, Signs};
use crate::index::Index;
use crate::passage::Passage;
use crate::question::Question;
use crate::readers::{Agreement, Readers};
use crate::rows::{are_worded_alike, unasked_labels};
use crate::scale::Scales;
use crate::search::{Models, PLAUSIBLE};
use crate::words::{Kind, Word, has, words};
use crate::{hours, mismatch};

/// The most passages that are read, which is most of a search's time.
const MAX_READ: usize = 4;
/// No more are once a passage has these log-odds, and the judge all but its highest score.
const SURE: f32 = 3.0;
const SURELY_ANSWERS: f32 = 6.0;
/// The examiner seldom scores more for a passage that the other signs doubt.
const HIGHEST_CONFIRMATION: f32 = 3.0;
/// An FAQ entry that is less like the question is not compared with it.
const MIN_COMPARED: f32 = 0.6;
/// The probability from which an entry that is worded alike is ruled out.
const CONTRADICTS: f32 = 0.8;
/// From this one, the two questions are read in the other order too.
const MAY_CONTRADICT: f32 = 0.5;
/// The likeness from which a word of the question may stand in the place of a row's label.
const SAME_KIND: f32 = 0.35;
/// The likeness that stands in for a rival's, where there is none.
const UNLIKE: f32 = 0.3;
/// The likeness from which a word counts as accounted for.
const CLOSE: f32 = 0.7;
const OPEN_QUESTIONS: &str = "what whats when whens where wheres who whos whom whose which why how";

/// A passage that was considered.
#[derive(Debug, Serialize)]
pub struct Candidate {
    pub text: String,
    pub is_faq: bool,
    /// Above zero, it is taken to be an answer. With no `signs`, it was passed over.
    pub log_odds: f32,
    pub signs: Signs,
    #[serde(skip)]
    pub(crate) number: usize,
    #[serde(skip)]
    pub(crate) likeness: f32,
}

impl Candidate {
    /// The judge's score, if it was read.
    pub(crate) fn answers(&self) -> Option<f32> {
        self.signs.get("answers").copied()
    }

    fn is_sure(&self) -> bool {
        self.log_odds >= SURE && (self.is_faq || self.answers() >= Some(SURELY_ANSWERS))
    }
}

pub(crate) struct Weighing<'a> {
    pub index: &'a Index,
    pub models: &'a Models,
    pub scales: Scales,
    pub question: &'a Question,
    pub vector: &'a [f32],
    /// Whether every reader reads every passage, even after a sure answer.
    pub is_thorough: bool,
}

/// A passage on the shortlist, with its vectors in its context and alone.
struct Listed {
    number: usize,
    keywords: f32,
    views: [Vector; 2],
}

enum Reading {
    Signs(Signs),
    /// An FAQ entry that asks "When does it close?" for "When does it open?"
    Opposite,
}

impl Weighing<'_> {
    /// The highest log-odds first.
    pub fn weigh(&self, shortlist: &[(usize, f32)]) -> Result<Vec<Candidate>, EngineError> {
        if shortlist.is_empty() {
            return Ok(Vec::new());
        }
        let passages = &self.index.corpus.passages;
        let readers = self.models.readers.as_ref().filter(|_| self.question.is_english);
        let keys = self.with_vectors(self.question.keys())?;
        let listed = shortlist
            .iter()
            .map(|&(number, keywords)| Ok(Listed { number, keywords, views: self.views(number)? }));
        let mut listed = listed.collect::<Result<Vec<_>, EngineError>>()?;
        listed.retain(|it| !mismatch::between(self.question, &passages[it.number], passages));
        // The asker's own script is read first.
        listed.sort_by_key(|it| passages[it.number].is_east_asian() != self.question.is_east_asian);

        let mut candidates: Vec<Candidate> = Vec::new();
        for own in &listed {
            let passage = &passages[own.number];
            let likeness = self.likeness(self.vector, own);
            let is_settled = !self.is_thorough && candidates.iter().any(Candidate::is_sure);
            let mut signs = Signs::new();
            let mut log_odds = f32::MIN;
            if candidates.len() < MAX_READ && !is_settled {
                // A copy or a translation is no rival.
                let others = listed.iter().filter(|other| {
                    let other = &passages[other.number];
                    other.text != passage.text && other.is_east_asian() == passage.is_east_asian()
                });
                let rival = others.map(|it| self.likeness(self.vector, it)).fold(UNLIKE, f32::max);
                signs.extend([
                    ("bias", 1.0),
                    ("likeness", likeness),
                    ("lead", likeness - rival),
                    ("keywords", own.keywords.min(1.5)),
                ]);
                signs.extend(self.word_signs(&keys, own));
                let readers = readers.filter(|_| !passage.is_east_asian());
                match readers.zip(readers.map(|it| self.reading(it, own)).transpose()?) {
                    Some((_, Reading::Opposite)) => signs.clear(),
                    Some((readers, Reading::Signs(read))) => {
                        signs.extend(read);
                        log_odds = self.examine(readers, passage, &mut signs)?;
                    }
                    None => log_odds = heads::unread(&signs, self.question.is_east_asian),
                }
                if let Some(readers) = readers.filter(|_| log_odds > 0.0 && !passage.is_faq)
                    && self.asks_for_another_row(readers, &keys, own, &listed)?
                {
                    signs.clear();
                    log_odds = f32::MIN;
                }
            }
            let (text, is_faq, number) = (passage.text.clone(), passage.is_faq, own.number);
            candidates.push(Candidate { text, is_faq, log_odds, signs, number, likeness });
        }
        candidates.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
        Ok(candidates)
    }

    fn reading(&self, readers: &Readers, own: &Listed) -> Result<Reading, EngineError> {
        let Question { text, words: asked, .. } = self.question;
        let passage = &self.index.corpus.passages[own.number];
        let alone = self.scales.sentences.likeness(self.vector, &own.views[1]);
        let mut agreement = Agreement::default();
        // Each of the two questions has a word that the other lacks.
        let mut is_swapped = false;
        if passage.is_faq && alone >= MIN_COMPARED {
            agreement = readers.agreement(text, &passage.topic)?;
            let entry = words(&passage.topic);
            let said = words(&passage.in_context());
            let mut wanted = asked.clone();
            if hours::are_a_range(&said) {
                wanted.retain(|word| !hours::is_verb(word));
            }
            is_swapped = !content(&wanted).is_subset(&content(&said))
                && !content(&entry).is_subset(&content(asked));
            if is_swapped
                && are_worded_alike(asked, &entry)
                && (agreement.contradicts > CONTRADICTS
                    || agreement.contradicts > MAY_CONTRADICT
                        && readers.agreement(&passage.topic, text)?.contradicts > CONTRADICTS)
            {
                return Ok(Reading::Opposite);
            }
        }
        // The judge's logits crowd at both ends of their range, and squaring spreads them out.
        let logit = readers.answers(text, &passage.in_context())?;
        let answers = logit * logit.abs() / 6.0;
        // It was trained on open questions, and is less sure of those that want a yes or no.
        let is_closed = f32::from(!asked.iter().any(|word| has(OPEN_QUESTIONS, &word.text)));
        Ok(Reading::Signs(Signs::from([
            ("answers", answers),
            ("answers_closed", answers * is_closed),
            ("closed", is_closed),
            ("faq", f32::from(passage.is_faq)),
            ("alone", alone),
            ("entails", agreement.entails),
            ("contradicts", agreement.contradicts * f32::from(is_swapped)),
            ("swapped", f32::from(is_swapped)),
        ])))
    }

    /// The passage's log-odds, with the examiner's score among its `signs` if it may be
    /// quoted. Most passages are beyond its help, and it is the slowest reader.
    fn examine(
        &self,
        readers: &Readers,
        passage: &Passage,
        signs: &mut Signs,
    ) -> Result<f32, EngineError> {
        let mut with = |score: f32| {
            signs
                .extend([("confirms", score), ("confirms_faq", score * f32::from(passage.is_faq))]);
            heads::read(signs, passage.is_faq)
        };
        if !self.is_thorough && with(HIGHEST_CONFIRMATION) <= 0.0 && with(0.0) <= PLAUSIBLE {
            return Ok(with(0.0));
        }
        Ok(with(readers.confirms(&self.question.text, &passage.in_context())?))
    }

    /// Whether the question has, in the place of this row's label, a word that the documents lack
    /// and that means something else: "ferret" for "rabbit", but not "bunny".
    fn asks_for_another_row(
        &self,
        readers: &Readers,
        keys: &[(&Word, Vector)],
        own: &Listed,
        listed: &[Listed],
    ) -> Result<bool, EngineError> {
        let corpus = &self.index.corpus;
        let others = listed.iter().map(|it| &corpus.passages[it.number]);
        let mut nearest = None;
        let mut best = SAME_KIND;
        for label in unasked_labels(&corpus.passages[own.number], others, self.question) {
            let Some(theirs) = self.index.word(&label.text) else { continue };
            for (key, ours) in keys.iter().filter(|(key, _)| !corpus.has(key)) {
                let likeness = self.scales.words.likeness(ours, theirs);
                if likeness > best {
                    best = likeness;
                    nearest = Some((&key.text, label.text.clone()));
                }
            }
        }
        let Some((key, label)) = nearest else { return Ok(false) };
        let asked = self.question.text.to_lowercase();
        let pieces = asked.split_inclusive(|c: char| !c.is_alphanumeric());
        let swap = |piece: &str| match piece.strip_prefix(key.as_str()) {
            Some(mark) if !mark.contains(char::is_alphanumeric) => format!("{label}{mark}"),
            _ => piece.to_owned(),
        };
        let for_this_row: String = pieces.map(swap).collect();
        Ok(readers.agreement(&for_this_row, &asked)?.contradicts > CONTRADICTS)
    }

    /// How the passage accounts for the question's key words.
    fn word_signs(&self, keys: &[(&Word, Vector)], own: &Listed) -> Signs {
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

    fn likeness(&self, vector: &[f32], own: &Listed) -> f32 {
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
        let embedder = &self.models.embedder;
        Ok([embedder.embed_query(&one)?.into(), embedder.embed_query(&other)?.into()])
    }

    /// Those that the documents lack share one pass of the model.
    fn with_vectors<'w>(
        &self,
        words: impl Iterator<Item = &'w Word>,
    ) -> Result<Vec<(&'w Word, Vector)>, EngineError> {
        let (known, new): (Vec<_>, Vec<_>) =
            words.partition(|it| self.index.word(&it.text).is_some());
        let texts: Vec<_> = new.iter().map(|word| &word.text[..]).collect();
        let made = self.models.embedder.embed_queries(&texts)?.into_iter().map(Vector::from);
        let known =
            known.into_iter().filter_map(|it| Some((it, self.index.word(&it.text)?.clone())));
        Ok(known.chain(new.into_iter().zip(made)).collect())
    }
}

fn content(text: &[Word]) -> HashSet<&str> {
    text.iter().filter(|word| word.kind != Kind::Grammar).map(|word| &word.stem[..]).collect()
}

fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

//! The reader's verdict on each passage of a shortlist, for an English question.

use riposte_core::{EngineError, Reader};

use crate::candidate::Candidate;
use crate::passage::Passage;
use crate::question::Question;
use crate::shortlist::Listed;
use crate::words::tokens;

/// The catalogue's model that the calibration is for.
pub const READER_ID: &str = "flan-t5-reader-1";

// The calibration, which `fit/reader.py` prints. The reader alone is too sure of itself, and does
// not know that a passage further down the shortlist is less often the answer.
const SCALE: f32 = 0.49;
const BIAS: f32 = 1.16;
const PER_LOG_RANK: f32 = -0.97;
/// Reading is most of a search's time, so it stops at a passage with these log-odds.
const SURE: f32 = 3.0;

pub(crate) fn weigh(
    reader: &dyn Reader,
    question: &Question,
    shortlist: &[Listed],
    passages: &[Passage],
    reads_all: bool,
) -> Result<Vec<Candidate>, EngineError> {
    let asked = tokens(&question.text);
    let is_asked = |it: &&Listed| {
        let passage = &passages[it.number];
        passage.is_faq && tokens(&passage.topic) == asked
    };
    // An entry that is asked word for word needs no reading.
    if let Some(&Listed { number, .. }) = shortlist.iter().find(is_asked) {
        return Ok(vec![Candidate { log_odds: SURE, ..Candidate::new(number, &passages[number]) }]);
    }
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut rank = 0.0f32;
    for listed in shortlist {
        let passage = &passages[listed.number];
        let mut candidate = Candidate::new(listed.number, passage);
        let is_open = reads_all || candidates.iter().all(|it| it.log_odds < SURE);
        if is_open && !passage.is_east_asian() {
            rank += 1.0;
            let read = reader.read(&question.text, &candidate.in_context)?;
            candidate.log_odds = SCALE * read + BIAS + PER_LOG_RANK * rank.ln();
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}

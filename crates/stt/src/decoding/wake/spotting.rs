//! The probability that a transcript opens with a phrase, summed over the ways to write it.

use riposte_core::{Cancel, EngineError};

use super::phrase::{Match, Phrase, closure, has_no_letters};
use crate::decoding::Network;
use crate::decoding::logits::Softmax;
use crate::model::{Token, Vocabulary};

/// Decoder runs allowed beyond one for each byte of the phrase, which is its longest spelling.
const SPARE_RUNS: usize = 8;
/// Once the phrase is found, spellings this much less likely add too little to be worth a run.
const MINOR: f32 = 1.5;
/// Tokens under this log-probability are left out of the sum over what follows the phrase.
const NEGLIGIBLE: f32 = -9.0;

/// Some first tokens of a transcript, and their natural-log probability.
#[derive(Clone, Default)]
pub(super) struct Opening {
    pub tokens: Vec<Token>,
    pub logprob: f32,
}

/// Follows the decoder along every spelling of `phrase`, likeliest first, and gives the best one's
/// tokens with the probability of them all. Each token can only lower a spelling's probability, so
/// it is dropped as soon as it is under `floor`: most other speech costs one run of the decoder.
pub(super) fn spot(
    network: &mut impl Network,
    vocabulary: &Vocabulary,
    prompt: &[Token],
    phrase: &Phrase,
    floor: f32,
    cancel: &Cancel,
) -> Result<Option<Opening>, EngineError> {
    let mut open = vec![Opening::default()];
    let mut found: Vec<Opening> = Vec::new();
    let mut given: Vec<Token> = Vec::new();
    for _ in 0..phrase.text.len() + SPARE_RUNS {
        let Some(Opening { tokens, logprob }) = open.pop() else { break };
        if found.iter().any(|found| found.logprob - MINOR > logprob) {
            break;
        }
        let context = [prompt, &tokens].concat();
        let shared = given.iter().zip(&context).take_while(|(a, b)| a == b).count();
        let past = shared.min(context.len() - 1);
        let rows = network.decode(&context[past..], past, &[context.len() - past - 1], cancel)?;
        let next = Softmax::of(&rows[0][..=vocabulary.end as usize])?;
        given = context;

        let written = vocabulary.bytes(&tokens);
        if phrase.compare(&written) == Match::Whole {
            let weighted = |(token, step): (Token, f32)| {
                let ends = token == vocabulary.end;
                if ends { step } else { step + closure(&written, vocabulary.piece(token)).ln() }
            };
            let logprob = logprob + total(next.above(NEGLIGIBLE).map(weighted));
            found.push(Opening { tokens, logprob });
            continue;
        }
        let after_mark = tokens.last().is_some_and(|&last| has_no_letters(vocabulary.piece(last)));
        for (token, step) in next.above(floor - logprob).filter(|next| next.0 != vocabulary.end) {
            let piece = vocabulary.piece(token);
            if !(after_mark && has_no_letters(piece))
                && phrase.compare(&[&written, piece].concat()) != Match::No
            {
                open.push(Opening {
                    tokens: [&tokens[..], &[token]].concat(),
                    logprob: logprob + step,
                });
            }
        }
        open.sort_by(|a, b| a.logprob.total_cmp(&b.logprob));
    }
    let logprob = total(found.iter().map(|found| found.logprob));
    let best = found.into_iter().max_by(|a, b| a.logprob.total_cmp(&b.logprob));
    Ok(best.filter(|_| logprob > floor).map(|best| Opening { logprob, ..best }))
}

/// Whether the likeliest transcript has a longer word in the phrase's place.
pub(super) fn hears_longer_word(
    network: &mut impl Network,
    vocabulary: &Vocabulary,
    prompt: &[Token],
    phrase: &Phrase,
    cancel: &Cancel,
) -> Result<bool, EngineError> {
    let (mut batch, mut past, mut written) = (prompt.to_vec(), 0, Vec::new());
    for _ in 0..phrase.text.len() + SPARE_RUNS {
        let rows = network.decode(&batch, past, &[batch.len() - 1], cancel)?;
        let token = Softmax::of(&rows[0][..=vocabulary.end as usize])?.best as Token;
        if token == vocabulary.end {
            break;
        }
        let (before, piece) = (phrase.compare(&written), vocabulary.piece(token));
        written.extend(piece);
        if before == Match::Whole || phrase.compare(&written) == Match::No {
            break;
        }
        (past, batch) = (past + batch.len(), vec![token]);
    }
    Ok(phrase.is_outgrown_by(&written))
}

/// The logarithm of a sum of probabilities.
fn total(logprobs: impl Iterator<Item = f32>) -> f32 {
    logprobs.map(f32::exp).sum::<f32>().ln()
}

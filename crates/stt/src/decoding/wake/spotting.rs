//! The probability that a transcript opens with a phrase, summed over the ways to write it.

use riposte_core::{Cancel, EngineError};

use super::phrase::{Match, Phrase, continues_word, has_no_letters};
use crate::decoding::Network;
use crate::decoding::logits::Softmax;
use crate::model::{Token, Vocabulary};

/// Decoder runs allowed beyond one for each byte of the phrase, which is its longest spelling.
const SPARE_RUNS: usize = 8;
/// Once the phrase is found, spellings this much less likely add too little to be worth a run.
const MINOR: f32 = 1.5;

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
            let ends_word = |token: Token| {
                token == vocabulary.end || !continues_word(&written, vocabulary.piece(token))
            };
            let ends = next.above(floor - logprob - MINOR).filter(|&(token, _)| ends_word(token));
            found.push(Opening { tokens, logprob: logprob + total(ends.map(|(_, end)| end)) });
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

/// The logarithm of a sum of probabilities.
fn total(logprobs: impl Iterator<Item = f32>) -> f32 {
    logprobs.map(f32::exp).sum::<f32>().ln()
}

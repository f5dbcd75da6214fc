//! Sorts what is said over a reply: a request, a listener's backchannel, or a call for silence.

use crate::lexicon::{FILLERS, Words};
use crate::words;

// Phrases have `_` between their words, and each Han or kana character is a word.
const BACKCHANNELS: Words = Words(
    "m im so mhm mhmm mmhmm mmhm hum huh aha oh ooh ohh ha haha hah heh ahem ugh cough wow hey yeah yea yep
     yup yes ok okay right alright all_right sure cool nice good great really interesting i_see got_it
     thanks thank_you you ja genau ach_so oui ouais daccord sí vale claro 네 예 응 음 어 아 그래 그렇구나
     う_ん は_い え_え へ_え 对 好 哦",
);
const DISMISSALS: Words = Words(
    "stop stop_it stop_that stop_talking never_mind nevermind forget_it cancel cancel_that quiet
     be_quiet silence shut_up shush hush enough thats_enough wait hold_on hang_on stopp halt egal
     arrête tais_toi laisse_tomber basta cállate olvídalo 그만 그만해 그만해요 멈춰 됐어 됐어요 취소 조용히 조용히_해
     や_め_て ス_ト_ッ_プ も_う_い_い 停 停_止 算_了 别_说_了",
);
/// These change nothing about a dismissal.
const AROUND_A_DISMISSAL: Words = Words("please no just now actually sorry bitte");

/// What some words ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpeechAct {
    /// Nothing: the speaker is only showing that they are listening.
    Backchannel,
    /// Silence, and no answer.
    Dismissal,
    Request,
}

/// Anything beyond backchannels and dismissals makes it a request: "stop the timer".
pub fn speech_act(transcript: &str) -> SpeechAct {
    let words = words(transcript);
    let mut rest = &words[..];
    let mut dismissed = false;
    let mut padded = false;
    while !rest.is_empty() {
        let [dismissal, backchannel, filler, padding] =
            [DISMISSALS, BACKCHANNELS, FILLERS, AROUND_A_DISMISSAL].map(|list| longest(list, rest));
        dismissed |= dismissal > 0;
        padded |= padding > 0;
        match dismissal.max(backchannel).max(filler).max(padding) {
            0 => return SpeechAct::Request,
            length => rest = &rest[length..],
        }
    }
    match (dismissed, padded) {
        (true, _) => SpeechAct::Dismissal,
        (false, true) => SpeechAct::Request,
        (false, false) => SpeechAct::Backchannel,
    }
}

/// How many of the first `words` make up one of the `phrases`.
fn longest(phrases: Words, words: &[String]) -> usize {
    let opens = |phrase: &str| {
        let length = phrase.split('_').count();
        phrase.split('_').eq(words.get(..length)?).then_some(length)
    };
    phrases.iter().filter_map(opens).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_backchannels_and_dismissals_are_not_requests() {
        for (expected, transcripts) in [
            (SpeechAct::Backchannel, &["Mm-hmm.", "Uh-huh, yeah.", "Oh, I see.", "네", "うん"][..]),
            (
                SpeechAct::Dismissal,
                &["Stop!", "Okay, never mind.", "No, stop, please.", "그만해.", "停"],
            ),
            (SpeechAct::Request, &["Stop the timer.", "No.", "Yeah, and Spain?", "I", "Please."]),
        ] {
            for transcript in transcripts {
                assert_eq!(speech_act(transcript), expected, "{transcript}");
            }
        }
    }
}

//! The words of one turn, as successive passes of speech to text refine them.

use std::time::{Duration, Instant};

use riposte_core::Transcript;

use crate::tape::{Clip, Tape, Voicing};

/// Audio kept before the detected start of speech, and after its end. Silero can miss a whole short
/// first word; with half this pre-roll, word errors on commands were a third higher.
pub(crate) const PRE_ROLL: Duration = Duration::from_millis(640);
pub(crate) const POST_ROLL: Duration = Duration::from_millis(130);

/// Once this much audio lies before a clear pause, its words are settled and it is not transcribed
/// again. That bounds the cost of ending a long turn, while short ones are always heard whole.
const SETTLE_AFTER: Duration = Duration::from_secs(4);
const CLEAR_PAUSE: Duration = Duration::from_millis(250);

/// On Whisper's output, weaker text cues than this are as common at true ends as at pauses.
const STRONG_CUE: f32 = 0.85;
/// Whisper's probability of a sentence end adds no doubt above the first, and all it can below the
/// second. Fitted on the recordings named in docs/performance.md.
const SURE_ENDING: f32 = 0.7;
const NO_ENDING: f32 = 0.4;
const NO_ENDING_DOUBT: f32 = 0.25;

/// A pass over the unsettled audio.
pub(crate) struct Pass {
    pub(crate) until: Instant,
    pub(crate) voicing: Voicing,
}

struct Draft {
    until: Instant,
    transcript: Transcript,
    words: String,
}

pub(crate) struct Dictation {
    settled: String,
    language: String,
    /// Where the unsettled audio starts.
    from: Instant,
    /// The latest pass that had words, or a wake phrase.
    draft: Option<Draft>,
    /// The start and end of the latest clear pause.
    clear_pause: Option<(Instant, Instant)>,
}

impl Dictation {
    pub(crate) fn new(speech_since: Instant) -> Self {
        Self {
            settled: String::new(),
            language: String::new(),
            from: speech_since - PRE_ROLL,
            draft: None,
            clear_pause: None,
        }
    }

    pub(crate) fn note_pause(&mut self, paused: Instant, resumed: Instant) {
        if resumed >= paused + CLEAR_PAUSE {
            self.clear_pause = Some((paused, resumed));
        }
    }

    /// Starts a pass over speech that lasted `until` then. Gives its audio and a draft to check.
    pub(crate) fn begin_pass(
        &mut self,
        tape: &Tape,
        until: Instant,
    ) -> (Pass, Vec<f32>, Option<Transcript>) {
        self.settle();
        let Clip { audio, voicing } = tape.clip(self.from, until + POST_ROLL);
        (Pass { until, voicing }, audio, self.draft.as_ref().map(|draft| draft.transcript.clone()))
    }

    /// Takes a pass's result. One without words keeps the earlier ones if they ended at a clear
    /// pause, so a cough after a question does not erase it.
    pub(crate) fn end_pass(&mut self, pass: &Pass, transcript: Transcript) {
        match pass.voicing.words_of(&transcript) {
            Some(words) => {
                self.language.clone_from(&transcript.language);
                self.draft = Some(Draft { until: pass.until, transcript, words });
            }
            None if self.draft_pause().is_some() => {}
            None if transcript.wake.is_some() => {
                self.draft = Some(Draft { until: pass.until, transcript, words: String::new() });
            }
            None => self.draft = None,
        }
    }

    /// Puts the words of an earlier part of the turn in front.
    pub(crate) fn follow_on(&mut self, earlier: &str) {
        self.settled = format!("{earlier} {}", self.settled).trim().to_owned();
    }

    /// Whisper's code for the language of the latest words, or nothing.
    pub(crate) fn language(&self) -> &str {
        &self.language
    }

    /// Whether the next pass starts where the turn does.
    pub(crate) fn is_whole(&self) -> bool {
        self.settled.is_empty()
    }

    /// Everything said so far.
    pub(crate) fn words(&self) -> String {
        let latest = self.draft.as_ref().map_or("", |draft| &draft.words);
        format!("{} {latest}", self.settled).trim().to_owned()
    }

    /// The probability that the speaker has more to say.
    pub(crate) fn unfinished(&self) -> f32 {
        let by_text = (riposte_text::unfinished(&self.words()) - STRONG_CUE) / (1.0 - STRONG_CUE);
        let ending =
            self.draft.as_ref().and_then(|draft| draft.transcript.ending).unwrap_or(SURE_ENDING);
        let by_ear = (SURE_ENDING - ending) / (SURE_ENDING - NO_ENDING);
        1.0 - (1.0 - by_text.clamp(0.0, 1.0)) * (1.0 - NO_ENDING_DOUBT * by_ear.clamp(0.0, 1.0))
    }

    /// The clear pause at which the draft ends, if it does.
    fn draft_pause(&self) -> Option<(Instant, Instant)> {
        self.clear_pause
            .filter(|&(paused, _)| self.draft.as_ref().is_some_and(|draft| draft.until == paused))
    }

    fn settle(&mut self) {
        if let Some((paused, resumed)) = self.draft_pause()
            && paused >= self.from + SETTLE_AFTER
        {
            self.settled = self.words();
            self.draft = None;
            self.from = (resumed - PRE_ROLL).max(paused + POST_ROLL);
        }
    }
}

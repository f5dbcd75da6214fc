//! Turns text into runs of phonemes, each short enough to go through the front at once.

mod alphabet;
mod clauses;
mod espeak;

use riposte_core::{Cancel, EngineError};

use crate::TtsError;
use crate::silence::Pause;
pub use alphabet::Alphabet;
use clauses::{Clause, clauses};
use espeak::Espeak;

/// Phonemes in a run: some 45 words or 15 s. This bounds the front's memory and the time for which
/// it cannot be cancelled. A longer sentence is cut at a clause or, failing that, a word.
const LONGEST_RUN: usize = 250;

/// A sentence, or as much of one as there is.
pub struct Run {
    pub phonemes: String,
    pub pause: Pause,
}

enum Reader {
    Espeak(Espeak),
    Letters(Alphabet),
}

pub struct Phonemizer {
    reader: Reader,
    ordinal_dots: bool,
}

impl Phonemizer {
    /// Gives the IPA of one of espeak-ng's voices, such as `en-us`.
    pub fn espeak(language: &str) -> Result<Self, TtsError> {
        let reader = Reader::Espeak(Espeak::start(language)?);
        Ok(Self { reader, ordinal_dots: !language.starts_with("en") })
    }

    /// For a voice that reads the text's own letters.
    pub fn letters(alphabet: Alphabet, language: &str) -> Self {
        Self { reader: Reader::Letters(alphabet), ordinal_dots: !language.starts_with("en") }
    }

    /// About a second of speech, whatever the voice's language.
    pub fn sample(&mut self) -> Result<String, TtsError> {
        let phonemes = match &mut self.reader {
            Reader::Espeak(espeak) => espeak.phonemes("1 2 3 4.", false)?,
            Reader::Letters(alphabet) => alphabet.letters().into_iter().take(16).collect(),
        };
        Ok(phonemes + ".")
    }

    pub fn runs(&mut self, text: &str, cancel: &Cancel) -> Result<Vec<Run>, EngineError> {
        let mut runs = Vec::new();
        let mut sentence = String::new();
        let mut pause = Pause::Word;
        for clause in clauses(text, self.ordinal_dots) {
            cancel.check()?;
            let phonemes = self.phonemes(&clause)?;
            if phonemes.is_empty() {
                continue;
            }
            // Voices were trained on whole sentences, and take the end of their input for the end
            // of one unless it is a comma.
            sentence.extend(phonemes.chars().chain([clause.mark.unwrap_or(',')]));
            pause = pause_after(clause.mark);
            if pause == Pause::Sentence {
                push_runs(&std::mem::take(&mut sentence), pause, &mut runs);
            } else {
                sentence.push(' ');
            }
        }
        if !sentence.is_empty() {
            push_runs(&sentence, pause, &mut runs);
        }
        Ok(runs)
    }

    /// The clause's phonemes, without its mark.
    fn phonemes(&mut self, clause: &Clause) -> Result<String, TtsError> {
        match &mut self.reader {
            Reader::Espeak(espeak) => espeak.phonemes(clause.text, clause.mark.is_none()),
            Reader::Letters(alphabet) => Ok(alphabet.spell(clause.words())),
        }
    }
}

fn push_runs(mut sentence: &str, pause: Pause, runs: &mut Vec<Run>) {
    // The last run is left at least a few phonemes besides its mark.
    while let Some((limit, _)) = sentence.char_indices().nth(LONGEST_RUN) {
        let head = &sentence[..sentence.floor_char_boundary(limit - 16)];
        let clause_end = [", ", "; ", ": "].iter().filter_map(|mark| head.rfind(mark)).max();
        let (end, mark, pause) = match clause_end {
            Some(at) => (at + 2, "", Pause::Clause),
            None => (head.rfind(' ').filter(|at| *at > 0).unwrap_or(head.len()), ", ", Pause::Word),
        };
        runs.push(Run { phonemes: [&head[..end], mark].concat(), pause });
        sentence = sentence[end..].trim_start();
    }
    runs.push(Run { phonemes: sentence.into(), pause });
}

/// The pause that the last punctuation of `text` asks for.
pub fn final_pause(text: &str) -> Pause {
    pause_after(clauses(text, false).last().and_then(|clause| clause.mark))
}

fn pause_after(mark: Option<char>) -> Pause {
    match mark {
        None => Pause::Word,
        Some('.' | '?' | '!') => Pause::Sentence,
        Some(_) => Pause::Clause,
    }
}

//! Transcribes a client's recording, a passage at a time.

use riposte_core::{Cancel, EngineError, Hearing, Transcriber, Transcript};

use super::line::{Entry, Wire};
use super::{Line, Words};
use crate::job::{PassId, Report, Work};
use crate::{Refusal, Scribe};

impl Line {
    /// Waits for the words of a recording of any length, which comes in pieces of mono at
    /// [`riposte_core::LISTEN_RATE`]. Silence and noise have none. To give up, end the pieces.
    pub fn transcribe(
        &self,
        pieces: impl IntoIterator<Item = impl AsRef<[f32]>>,
        language: Option<&str>,
    ) -> Result<Words, Refusal> {
        let mut detector = self.wire.board.detector()?;
        let threshold = self.wire.board.service().settings.threshold;
        let mut queued = Queued {
            wire: &self.wire,
            language,
            entry: Entry::New,
            heard_in: String::new(),
            refusal: None,
        };
        let mut scribe = Scribe::new(&mut *detector, &mut queued, threshold);
        let pushed = pieces.into_iter().try_for_each(|piece| scribe.push(piece.as_ref()));
        match pushed.and_then(|()| scribe.finish()) {
            Ok(text) => Ok(Words { text, language: queued.heard_in, spoken: None }),
            Err(error) => Err(queued.refusal.unwrap_or_else(|| hearing_failed(&error))),
        }
    }
}

pub(super) fn hearing_failed(error: &EngineError) -> Refusal {
    Refusal::Failed(format!("speech to text failed: {error}"))
}

/// The shared transcriber, as seen from a client's thread.
struct Queued<'a> {
    wire: &'a Wire,
    language: Option<&'a str>,
    entry: Entry,
    /// The language of the latest passage.
    heard_in: String,
    refusal: Option<Refusal>,
}

impl Transcriber for Queued<'_> {
    fn transcribe(
        &mut self,
        hearing: Hearing<'_>,
        cancel: &Cancel,
    ) -> Result<Transcript, EngineError> {
        let work = Work::Hear {
            pass: PassId(0),
            audio: hearing.audio.to_vec(),
            draft: None,
            partial: false,
            wake: hearing.wake,
            voiced: hearing.voiced,
            language: self.language.map(str::to_owned),
        };
        let entry = std::mem::replace(&mut self.entry, Entry::Patient);
        self.refusal = Some(match self.wire.submit(work, entry, cancel).map(|from| from.recv()) {
            Ok(Ok(Report::Heard { result, .. })) => {
                return result.inspect(|heard| self.heard_in.clone_from(&heard.language));
            }
            Ok(Ok(Report::Refused(refusal))) | Err(refusal) => refusal,
            Ok(_) => Refusal::stopped(),
        });
        Err(EngineError::Cancelled)
    }

    fn cancels_promptly(&self) -> bool {
        false
    }
}

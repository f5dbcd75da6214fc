//! Speaks a whole text at once, for the places that need speech outside a conversation.

use riposte_core::{Cancel, EngineError, LISTEN_RATE, Prosody, Synthesizer};
use riposte_text::ReplyStream;

use crate::Error;

/// Filters and chunks `text` as a reply would be, and gives its audio to `sink` piece by piece.
pub(crate) fn speak_text(
    voice: &mut dyn Synthesizer,
    text: &str,
    prosody: Prosody<'_>,
    first_words: usize,
    mut sink: impl FnMut(&[f32]) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut stream, cancel) = (ReplyStream::new(first_words), Cancel::new());
    let failed = |error: EngineError| Error::Engine(format!("speech synthesis failed: {error}"));
    for chunk in stream.push(text).into_iter().chain(stream.finish()) {
        let mut utterance = voice.speak(&chunk, prosody, &cancel).map_err(failed)?;
        while let Some(audio) = utterance.next(&cancel).map_err(failed)? {
            sink(&audio)?;
        }
    }
    Ok(())
}

/// `text` as the microphone would hear it, ending with its last audible sample.
pub(crate) fn as_request(voice: &mut dyn Synthesizer, text: &str) -> Result<Vec<f32>, Error> {
    /// -40 dBFS.
    const AUDIBLE: f32 = 0.01;
    let mut spoken = Vec::new();
    speak_text(voice, text, Prosody { is_steady: true, ..Prosody::default() }, 0, |audio| {
        spoken.extend_from_slice(audio);
        Ok(())
    })?;
    spoken.truncate(
        spoken.iter().rposition(|sample| sample.abs() > AUDIBLE).map_or(0, |last| last + 1),
    );
    riposte_audio::resample(&spoken, voice.sample_rate(), LISTEN_RATE).map_err(Error::audio)
}

//! Speech to text. It runs while the audio comes, so the words are mostly ready when that stops.

use std::time::Duration;

use riposte_core::{FRAME, LISTEN_RATE, duration_of};
use riposte_pipeline::{Ears, Listening, Noticed, Words};
use serde_json::json;

use crate::codec::Event;
use crate::fault::Fault;
use crate::pcm::Decoder;
use crate::peer::Peer;
use crate::request::{Request, Transcribe, language_among};

/// The client decides when the request is over. A silence this long only starts a new passage.
const PASSAGE_BREAK: Duration = Duration::from_secs(2);
/// A client that is this far ahead of the engines waits for them.
const MAX_BACKLOG: Duration = Duration::from_secs(10);

/// `first` is the event that began the recording, if it was not `transcribe`.
pub(crate) fn hear(
    peer: &mut Peer,
    Transcribe { language, context }: Transcribe,
    mut first: Option<Request>,
) -> Result<(), Fault> {
    let known = &peer.shared.options.languages_heard;
    let unknown = || Fault::Invalid(format!("`language` must be one of: {}", known.join(", ")));
    let asked = language.filter(|tag| !matches!(tag.as_str(), "" | "auto"));
    let language = asked.map(|tag| language_among(known, &tag).ok_or_else(unknown)).transpose()?;
    let line = peer.shared.open_line()?;
    let silence = Some((PASSAGE_BREAK, PASSAGE_BREAK));
    let ears = line.ears(Listening { silence, language, words_only: true, threshold: None })?;
    let mut notes = Notes { ears, passages: Vec::new() };

    let mut decoder = None;
    loop {
        match first.take().map_or_else(|| peer.request(Some(&line)), |first| Ok(Some(first)))? {
            Some(Request::AudioChunk(format, bytes)) => {
                let decoder = match &mut decoder {
                    Some(decoder) => decoder,
                    None => decoder.insert(Decoder::new(format)?),
                };
                notes.ears.push(&decoder.push(format, &bytes)?);
            }
            Some(Request::AudioStart) if decoder.is_none() => {}
            Some(Request::AudioStop) => break,
            Some(_) => return Err(Fault::out_of_turn()),
            None => {}
        }
        while notes.catch_up()? > MAX_BACKLOG {
            peer.await_engines(&line)?;
        }
    }

    notes.ears.push(&decoder.map_or(Ok(Vec::new()), Decoder::finish)?);
    notes.ears.push(&[0.0; FRAME]);
    // Silence ends the last passage.
    loop {
        if notes.catch_up()? >= duration_of(FRAME, LISTEN_RATE) {
            peer.await_engines(&line)?;
        } else if notes.ears.is_hearing() {
            notes.ears.push(&[0.0; FRAME]);
        } else {
            break;
        }
    }
    let Notes { passages, .. } = notes;
    drop(line);
    let text = Vec::from_iter(passages.iter().map(|words| words.text.as_str())).join(" ");
    let language = passages.last().map(|words| &words.language).filter(|code| !code.is_empty());
    let data = json!({ "text": text, "language": language, "context": context });
    peer.send(&Event::new("transcript", data))
}

struct Notes {
    ears: Ears,
    passages: Vec<Words>,
}

impl Notes {
    /// Takes down the passages that have ended. Gives the audio that has yet to be looked at.
    fn catch_up(&mut self) -> Result<Duration, Fault> {
        while let Some(noticed) = self.ears.poll()? {
            if let Noticed::Ended { words, .. } = noticed {
                self.passages.extend(Some(words?).filter(|words| !words.text.is_empty()));
            }
        }
        Ok(self.ears.backlog())
    }
}

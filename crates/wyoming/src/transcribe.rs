//! Speech to text. It runs while the audio comes, so the words are mostly ready when that stops.

use std::time::Duration;

use riposte_conversation::{ClientEvent, Policy};
use riposte_core::Request;
use riposte_pipeline::ClientSession;
use serde_json::json;

use crate::codec::Event;
use crate::error::ServiceError;
use crate::pcm::Decoder;
use crate::peer::Peer;
use crate::request::{Message, Transcribe, language_among};

/// The client decides when the request is over. A silence this long only starts a new passage.
const PASSAGE_BREAK: Duration = Duration::from_secs(2);
/// A client that is this far ahead of the engines waits for them.
const MAX_BACKLOG: Duration = Duration::from_secs(10);

/// `first` is the event that began the recording, if it was not `transcribe`.
pub(crate) fn transcribe(
    peer: &mut Peer,
    Transcribe { language, context }: Transcribe,
    mut first: Option<Message>,
) -> Result<(), ServiceError> {
    let known = &peer.shared.options.languages_heard;
    let unknown =
        || ServiceError::Invalid(format!("`language` must be one of: {}", known.join(", ")));
    let asked = language.filter(|tag| !matches!(tag.as_str(), "" | "auto"));
    let language = asked.map(|tag| language_among(known, &tag).ok_or_else(unknown)).transpose()?;
    let mut session = peer.shared.open_session()?;
    let policy = peer.shared.clients.policy().with_silence(PASSAGE_BREAK);
    session.set_listening(Policy { auto_respond: false, anticipate: false, ..policy }, language);

    let mut passages = Vec::new();
    let mut decoder = None;
    loop {
        let message = match first.take() {
            None => peer.request(Some(session.results()))?,
            first => first,
        };
        match message {
            Some(Message::AudioChunk(format, bytes)) => {
                let decoder = match &mut decoder {
                    Some(decoder) => decoder,
                    None => decoder.insert(Decoder::new(format)?),
                };
                session.push_audio(&decoder.push(format, &bytes)?);
            }
            Some(Message::AudioStart(format)) if decoder.is_none() => {
                // Only to refuse a bad format at once.
                format.map(Decoder::new).transpose()?;
            }
            Some(Message::AudioStop) => break,
            Some(_) => return Err(ServiceError::out_of_turn()),
            None => {}
        }
        collect(peer, &mut session, &mut passages)?;
    }
    session.push_audio(&decoder.map_or(Ok(Vec::new()), Decoder::finish)?);
    session.drain();
    collect(peer, &mut session, &mut passages)?;
    drop(session);

    let text = Vec::from_iter(passages.iter().map(|words| words.message.as_str())).join(" ");
    let language = passages.last().map(|words| &words.language).filter(|code| !code.is_empty());
    let data = json!({ "text": text, "language": language, "context": context });
    peer.send(&Event::new("transcript", data))
}

/// Adds the passages that have ended, and waits until the session can take more audio.
fn collect(
    peer: &mut Peer,
    session: &mut ClientSession,
    passages: &mut Vec<Request>,
) -> Result<(), ServiceError> {
    loop {
        match session.poll()? {
            Some(ClientEvent::TurnEnded { words, .. }) => {
                passages.extend(Some(words?).filter(|words| !words.message.is_empty()));
            }
            Some(_) => {}
            None if session.is_draining() || session.backlog() > MAX_BACKLOG => {
                peer.await_engines(session.results())?;
            }
            None => return Ok(()),
        }
    }
}

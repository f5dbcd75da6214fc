//! Speech to text. It runs while the audio comes, so the words are mostly ready when that stops.

use std::time::{Duration, Instant};

use riposte_conversation::{ClientEvent, Policy};
use riposte_core::Request;
use riposte_pipeline::ClientSession;
use serde_json::json;

use crate::codec::Event;
use crate::error::ServiceError;
use crate::pace::Pace;
use crate::pcm::Decoder;
use crate::peer::Peer;
use crate::request::{Message, Transcribe, language_among};

/// In a recording, a silence this long only starts a new passage.
const PASSAGE_BREAK: Duration = Duration::from_secs(2);
/// Words that follow a live turn's transcript are lost, and the client acts on the rest. So where
/// the device would answer at once and take it back if need be, this much more silence is awaited.
const CAUTION: Duration = Duration::from_millis(400);
/// A client that is this far ahead of the engines waits for them.
const MAX_BACKLOG: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Heard {
    passages: Vec<Request>,
    /// Those that have begun, and whose words are still to come.
    open_turns: usize,
}

#[derive(PartialEq)]
pub(crate) enum Ending {
    Stopped,
    /// The transcript has been sent, and more audio may be on its way.
    Early,
}

/// `first` is the event that began the recording, if it was not `transcribe`.
pub(crate) fn transcribe(
    peer: &mut Peer,
    Transcribe { language, context }: Transcribe,
    mut first: Option<Message>,
) -> Result<Ending, ServiceError> {
    let known = &peer.shared.options.languages_heard;
    let unknown =
        || ServiceError::Invalid(format!("`language` must be one of: {}", known.join(", ")));
    let asked = language.filter(|tag| !matches!(tag.as_str(), "" | "auto"));
    let language = asked.map(|tag| language_among(known, &tag).ok_or_else(unknown)).transpose()?;
    let mut session = peer.shared.open_session()?;
    let usual = peer.shared.clients.policy();
    let min_silence = (usual.min_silence + CAUTION).min(usual.max_silence);
    let policy = Policy { min_silence, auto_respond: false, anticipate: false, ..usual };

    let mut heard = Heard::default();
    let mut decoder = None;
    let mut pace = Pace::default();
    // The audio that waits until its pace tells how turns are to be found.
    let mut held = Some(Vec::new());
    let ending = loop {
        let message = match first.take() {
            None => peer.request(Some(session.results()))?,
            first => first,
        };
        let has_stopped = matches!(message, Some(Message::AudioStop));
        let mut audio = match message {
            Some(Message::AudioChunk(format, bytes)) => match &mut decoder {
                Some(decoder) => decoder,
                None => decoder.insert(Decoder::new(format)?),
            }
            .push(format, &bytes)?,
            Some(Message::AudioStart(format)) if decoder.is_none() => {
                // Only to refuse a bad format at once.
                format.map(Decoder::new).transpose()?;
                Vec::new()
            }
            Some(Message::AudioStop) => decoder.take().map_or(Ok(Vec::new()), Decoder::finish)?,
            Some(_) => return Err(ServiceError::out_of_turn()),
            None => Vec::new(),
        };
        pace.note(Instant::now(), audio.len());
        let is_live = peer.shared.options.end_turns && !has_stopped && !pace.is_recording();
        if let Some(earlier) = &mut held {
            earlier.append(&mut audio);
            if is_live && !pace.is_known() {
                continue;
            }
            let policy = if is_live { policy } else { policy.with_silence(PASSAGE_BREAK) };
            session.set_listening(policy, language.clone());
            audio = held.take().unwrap_or_default();
        }
        session.push_audio(&audio);
        if has_stopped {
            session.drain();
        }
        collect(peer, &mut session, &mut heard)?;
        if has_stopped {
            break Ending::Stopped;
        }
        // Such a client has no timer of its own, so a silent room must end the request too.
        let is_over = !heard.passages.is_empty() || pace.received() > policy.listen_window;
        if is_live && heard.open_turns == 0 && is_over {
            break Ending::Early;
        }
    };
    drop(session);

    let Heard { passages, .. } = heard;
    let text = Vec::from_iter(passages.iter().map(|words| words.message.as_str())).join(" ");
    let language = passages.last().map(|words| &words.language).filter(|code| !code.is_empty());
    let data = json!({ "text": text, "language": language, "context": context });
    peer.send(&Event::new("transcript", data)).map(|()| ending)
}

/// Adds the passages that have ended, and waits until the session can take more audio.
fn collect(
    peer: &mut Peer,
    session: &mut ClientSession,
    heard: &mut Heard,
) -> Result<(), ServiceError> {
    loop {
        match session.poll()? {
            Some(ClientEvent::SpeechStarted { .. }) => heard.open_turns += 1,
            Some(ClientEvent::TurnEnded { words, .. }) => {
                heard.open_turns = heard.open_turns.saturating_sub(1);
                heard.passages.extend(Some(words?).filter(|words| !words.message.is_empty()));
            }
            Some(_) => {}
            None if session.is_draining() || session.backlog() > MAX_BACKLOG => {
                peer.await_engines(session.results())?;
            }
            None => return Ok(()),
        }
    }
}

//! Text to speech, of a whole text or of one that is still being written.

use crossbeam_channel::Sender;
use riposte_conversation::JobError;
use riposte_pipeline::SpeechStream;
use serde_json::json;

use crate::codec::Event;
use crate::error::ServiceError;
use crate::pcm::{self, Format};
use crate::peer::Peer;
use crate::request::{Message, SynthesisOptions, language_among};

const MAX_CHARACTERS: usize = 10_000;
/// Satellites with little memory are handed the chunks as they are.
const CHUNK_SAMPLES: usize = 1024;

pub(crate) fn synthesize_whole(
    peer: &mut Peer,
    options: SynthesisOptions,
    text: &str,
) -> Result<(), ServiceError> {
    let (mut feed, speech) = Speech::start(peer, options)?;
    feed.add(text)?;
    speech.finish(peer, feed)
}

pub(crate) fn synthesize_stream(
    peer: &mut Peer,
    options: SynthesisOptions,
) -> Result<(), ServiceError> {
    let (mut feed, mut speech) = Speech::start(peer, options)?;
    let mut whole = String::new();
    loop {
        match peer.request(Some(speech.stream.results()))? {
            Some(Message::SynthesizeChunk(text)) => feed.add(&text)?,
            // It repeats the chunks, for servers that know nothing of them.
            Some(Message::Synthesize(_, text)) => whole = text,
            Some(Message::SynthesizeStop) => break,
            Some(_) => return Err(ServiceError::out_of_turn()),
            None => {}
        }
        feed.offer();
        speech.relay(peer)?;
    }
    if feed.characters == 0 {
        feed.add(&whole)?;
    }
    speech.finish(peer, feed)?;
    peer.send(&Event::new("synthesize-stopped", json!({})))
}

/// Text on its way to the engines. It never waits for them, as they may be waiting for its thread
/// to take their audio.
struct Feed {
    sender: Sender<String>,
    unsent: String,
    characters: usize,
}

impl Feed {
    fn add(&mut self, text: &str) -> Result<(), ServiceError> {
        self.characters += text.chars().count();
        if self.characters > MAX_CHARACTERS {
            return Err(ServiceError::TooLong(format!(
                "the text is over {MAX_CHARACTERS} characters long: send it in parts"
            )));
        }
        self.unsent.push_str(text);
        Ok(())
    }

    /// Gives whether all the text so far has been passed on.
    fn offer(&mut self) -> bool {
        if !self.unsent.is_empty() && !self.sender.is_full() {
            // If the reply has ended early, its stream says why.
            _ = self.sender.try_send(std::mem::take(&mut self.unsent));
        }
        self.unsent.is_empty()
    }
}

struct Speech {
    stream: SpeechStream,
    format: Format,
    has_started: bool,
}

impl Speech {
    fn start(peer: &Peer, options: SynthesisOptions) -> Result<(Feed, Self), ServiceError> {
        if options.text_format.is_some_and(|format| format != "text") {
            return Err(ServiceError::invalid(
                "`text_format` must be `text`: SSML is not supported",
            ));
        }
        let known = peer.shared.clients.languages();
        let unknown =
            || ServiceError::Invalid(format!("the voice must be one of: {}", known.join(", ")));
        let asked = options.voice.into_iter().flat_map(|voice| [voice.name, voice.language]);
        let asked = asked.flatten().find(|tag| !tag.is_empty());
        let language = asked.map(|tag| language_among(&known, &tag).ok_or_else(unknown));
        let language = language.transpose()?;
        let (sender, stream) = peer.shared.open_session()?.speak(language.as_deref(), 1.0);
        let format = Format { rate: peer.shared.clients.sample_rate(), width: 2, channels: 1 };
        let feed = Feed { sender, unsent: String::new(), characters: 0 };
        Ok((feed, Self { stream, format, has_started: false }))
    }

    /// Sends the audio that is ready.
    fn relay(&mut self, peer: &mut Peer) -> Result<(), ServiceError> {
        while let Some(audio) = self.stream.poll() {
            let audio = audio.map_err(|error| match error {
                JobError::Failed(cause) => {
                    JobError::Failed(format!("text to speech failed: {cause}"))
                }
                refusal => refusal,
            })?;
            self.announce(peer)?;
            let event = Event::new("audio-chunk", json!(self.format));
            for chunk in audio.chunks(CHUNK_SAMPLES) {
                peer.send(&Event { payload: pcm::encode(chunk), ..event.clone() })?;
            }
        }
        Ok(())
    }

    /// Comes late, so that a request which is refused has no audio at all.
    fn announce(&mut self, peer: &mut Peer) -> Result<(), ServiceError> {
        if std::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        peer.send(&Event::new("audio-start", json!(self.format)))
    }

    fn finish(mut self, peer: &mut Peer, feed: Feed) -> Result<(), ServiceError> {
        let mut feed = Some(feed);
        loop {
            if feed.as_mut().is_some_and(Feed::offer) {
                // Closing the channel ends the text.
                feed = None;
            }
            self.relay(peer)?;
            if self.stream.has_ended() {
                break;
            }
            peer.await_engines(self.stream.results())?;
        }
        self.announce(peer)?;
        drop(self);
        peer.send(&Event::new("audio-stop", json!({})))
    }
}

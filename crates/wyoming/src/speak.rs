//! Text to speech, of a whole text or of one that is still being written.

use crossbeam_channel::Sender;
use riposte_pipeline::{Line, Output, Refusal, Stream, Voice};
use serde_json::json;

use crate::codec::Event;
use crate::fault::Fault;
use crate::pcm::{self, Format};
use crate::peer::Peer;
use crate::request::{Manner, Request, language_among};

const MAX_CHARACTERS: usize = 10_000;
/// Satellites with little memory are handed the chunks as they are.
const CHUNK_SAMPLES: usize = 1024;

pub(crate) fn speak_whole(peer: &mut Peer, manner: Manner, text: &str) -> Result<(), Fault> {
    let (mut feed, speech) = Speech::start(peer, manner)?;
    feed.add(text)?;
    speech.finish(peer, feed)
}

pub(crate) fn speak_stream(peer: &mut Peer, manner: Manner) -> Result<(), Fault> {
    let (mut feed, mut speech) = Speech::start(peer, manner)?;
    let mut whole = String::new();
    loop {
        match peer.request(Some(&speech.line))? {
            Some(Request::SynthesizeChunk(text)) => feed.add(&text)?,
            // It repeats the chunks, for servers that know nothing of them.
            Some(Request::Synthesize(_, text)) => whole = text,
            Some(Request::SynthesizeStop) => break,
            Some(_) => return Err(Fault::out_of_turn()),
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
    fn add(&mut self, text: &str) -> Result<(), Fault> {
        self.characters += text.chars().count();
        if self.characters > MAX_CHARACTERS {
            return Err(Fault::TooLong(format!(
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
    stream: Stream,
    line: Line,
    format: Format,
    has_started: bool,
    has_ended: bool,
}

impl Speech {
    fn start(peer: &Peer, manner: Manner) -> Result<(Feed, Self), Fault> {
        if manner.text_format.is_some_and(|format| format != "text") {
            return Err(Fault::invalid("`text_format` must be `text`: SSML is not supported"));
        }
        let known = peer.shared.board.languages();
        let unknown = || Fault::Invalid(format!("the voice must be one of: {}", known.join(", ")));
        let asked = manner.voice.into_iter().flat_map(|voice| [voice.name, voice.language]);
        let asked = asked.flatten().find(|tag| !tag.is_empty());
        let language = asked.map(|tag| language_among(&known, &tag).ok_or_else(unknown));
        let language = language.transpose()?;
        let mut line = peer.shared.open_line()?;
        let (sender, stream) = line.speak(language.as_deref(), Voice::default())?;
        let format = Format { rate: peer.shared.board.sample_rate(), width: 2, channels: 1 };
        let feed = Feed { sender, unsent: String::new(), characters: 0 };
        Ok((feed, Self { stream, line, format, has_started: false, has_ended: false }))
    }

    /// Sends the audio that is ready.
    fn relay(&mut self, peer: &mut Peer) -> Result<(), Fault> {
        while let Some(output) = self.stream.poll() {
            match output {
                Output::Audio(audio) => {
                    self.announce(peer)?;
                    let event = Event::new("audio-chunk", json!(self.format));
                    for chunk in audio.chunks(CHUNK_SAMPLES) {
                        peer.send(&Event { payload: pcm::encode(chunk), ..event.clone() })?;
                    }
                }
                Output::Trouble(cause) => {
                    return Err(Refusal::Failed(format!("text to speech failed: {cause}")).into());
                }
                Output::End(result) => {
                    result?;
                    self.has_ended = true;
                }
                Output::Text(_) | Output::Call(_) => {}
            }
        }
        Ok(())
    }

    /// Comes late, so that a request which is refused has no audio at all.
    fn announce(&mut self, peer: &mut Peer) -> Result<(), Fault> {
        if std::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        peer.send(&Event::new("audio-start", json!(self.format)))
    }

    fn finish(mut self, peer: &mut Peer, feed: Feed) -> Result<(), Fault> {
        let mut feed = Some(feed);
        loop {
            feed.take_if(Feed::offer);
            self.relay(peer)?;
            if self.has_ended {
                break;
            }
            peer.await_engines(&self.line)?;
        }
        self.announce(peer)?;
        drop(self);
        peer.send(&Event::new("audio-stop", json!({})))
    }
}

//! From the user's audio to items with words.

use std::time::{Duration, Instant};

use riposte_core::LISTEN_RATE;
use riposte_pipeline::{Noticed, Words};
use serde_json::json;

use super::Session;
use super::response::Ending;
use crate::fault::Fault;
use crate::protocol::{Body, Item, Part, Status, new_id};

/// Speech that has started and not yet ended.
pub(super) struct Turn {
    pub item_id: String,
    started: Duration,
    /// The client has committed it, and will ask for the response itself.
    is_committed: bool,
}

impl Session {
    pub(super) fn listen(&mut self) {
        loop {
            match self.microphone.poll(&self.config) {
                Ok(Some(Noticed::Started { at })) => self.start_turn(at),
                Ok(Some(Noticed::Guess(words))) => {
                    if self.turn.as_ref().is_some_and(|turn| !turn.is_committed) {
                        self.guess_reply(&words);
                    }
                }
                Ok(Some(Noticed::Resumed)) => self.guess = None,
                Ok(Some(Noticed::Ended { at, words })) => {
                    self.end_turn(at, words.map_err(Fault::from));
                }
                Ok(None) => return,
                Err(fault) => match self.turn.as_ref().map(|turn| turn.started) {
                    Some(started) => self.end_turn(started, Err(fault)),
                    None => self.out.error(&fault, None),
                },
            }
        }
    }

    fn start_turn(&mut self, started: Duration) {
        let item_id = new_id("item");
        let fields = json!({"item_id": item_id, "audio_start_ms": started.as_millis() as u64});
        self.out.send("input_audio_buffer.speech_started", fields);
        self.turn = Some(Turn { item_id, started, is_committed: false });
        if self.config.turns.as_ref().is_some_and(|turns| turns.interrupts())
            && let Some(index) = self.in_band()
        {
            self.finish(index, Ending::Cancelled("turn_detected"));
            // If this is only a noise, a request whose answer was never heard is still answered.
            self.owes_response = true;
        }
        self.idle_since = None;
    }

    fn end_turn(&mut self, at: Duration, words: Result<Words, Fault>) {
        let Some(Turn { item_id, started, is_committed }) = self.turn.take() else { return };
        let guess = self.guess.take();
        let fields = json!({"item_id": item_id, "audio_end_ms": at.as_millis() as u64});
        self.out.send("input_audio_buffer.speech_stopped", fields);
        let responds = self.config.responds() && !is_committed;
        let is_request = words.as_ref().map_or(true, |words| !words.text.is_empty());
        let starts_now = responds && is_request && self.in_band().is_none();
        let stream = match &words {
            Ok(words) if starts_now => Some(guess.map_or_else(|| self.answer_turn(words), Ok)),
            _ => None,
        };
        if is_committed {
            self.microphone.skip();
        }
        let index = self.add_audio_item(item_id);
        self.set_words(index, 0, words, at.saturating_sub(started), None);
        self.announce_done(index);
        self.owes_response = responds && (self.owes_response || is_request);
        if let Some(stream) = stream {
            self.begin_usual(stream);
        } else if !is_request && self.in_band().is_none() {
            self.idle_since = Some(Instant::now());
        }
    }

    pub(super) fn commit(&mut self, event_id: Option<&str>) -> Result<(), Fault> {
        if let Some(turn) = &mut self.turn {
            turn.is_committed = true;
            self.microphone.close_turn();
            return Ok(());
        }
        let (audio, length) = self.microphone.commit()?;
        let index = self.add_audio_item(new_id("item"));
        let words = self.transcribe(&audio);
        self.set_words(index, 0, words, length, event_id);
        self.announce_done(index);
        Ok(())
    }

    /// The user has said nothing for the session's `idle_timeout_ms`.
    pub(super) fn time_out(&mut self) {
        let (item_id, (start, end)) = (new_id("item"), self.microphone.skip());
        let (start_ms, end_ms) = (start.as_millis() as u64, end.as_millis() as u64);
        let fields =
            json!({"item_id": item_id, "audio_start_ms": start_ms, "audio_end_ms": end_ms});
        self.out.send("input_audio_buffer.timeout_triggered", fields);
        let index = self.add_audio_item(item_id);
        self.set_words(index, 0, Ok(Words::default()), end - start, None);
        self.announce_done(index);
        if self.config.responds() {
            self.answer_history();
        }
    }

    /// Waits for the words, unless the client leaves.
    pub(super) fn transcribe(&self, audio: &[f32]) -> Result<Words, Fault> {
        if audio.is_empty() {
            return Ok(Words::default());
        }
        let pieces = audio.chunks(LISTEN_RATE as usize).take_while(|_| !self.out.is_closed());
        Ok(self.line.transcribe(pieces, self.config.language.as_deref())?)
    }

    fn add_audio_item(&mut self, id: String) -> usize {
        let fields = json!({"item_id": id, "previous_item_id": self.history.last_id()});
        self.out.send("input_audio_buffer.committed", fields);
        let (index, body) =
            (self.history.items().len(), Body::User(vec![Part::Unheard(String::new())]));
        self.add(index, Item { id, status: Status::Completed, body });
        index
    }

    /// Puts words in place of the audio that is one part of an item.
    pub(super) fn set_words(
        &mut self,
        index: usize,
        part: usize,
        words: Result<Words, Fault>,
        length: Duration,
        event_id: Option<&str>,
    ) {
        let (transcribes, item) = (self.config.transcribes(), self.history.at(index));
        let tell = |kind: &str, mut fields: serde_json::Value| {
            (fields["item_id"], fields["content_index"]) = (json!(item.id), json!(part));
            if transcribes {
                self.out
                    .send(&format!("conversation.item.input_audio_transcription.{kind}"), fields);
            }
        };
        let Words { text, language, .. } = match words {
            Ok(words) => {
                if !words.text.is_empty() {
                    tell("delta", json!({"delta": words.text}));
                }
                let usage = json!({"type": "duration", "seconds": length.as_secs_f64()});
                tell("completed", json!({"transcript": words.text, "usage": usage}));
                words
            }
            Err(fault) => {
                tell("failed", json!({"error": fault.to_json()}));
                self.out.error(&fault, event_id);
                self.unheard = Some(fault);
                Words::default()
            }
        };
        if let Body::User(parts) = &mut item.body {
            parts[part] = Part::Heard { text, language };
        }
    }
}

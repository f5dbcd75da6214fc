//! Makes one reply, a step at a time: tokens, then chunks of text, then audio.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use riposte_core::{
    AttemptId, Cancel, ConversationId, EngineError, Responder, Synthesizer, Utterance, duration_of,
};
use riposte_text::ReplyStream;

use crate::job::{Part, Playhead};

/// Kept in hand beyond the estimated time to more audio, for the device's buffer and bad luck.
const SAFETY: Duration = Duration::from_millis(200);
/// Later chunks are longer than the first, so their first audio takes about this many times longer.
const LATER_CHUNK_COST: u32 = 3;

/// How replies are worded and cut.
#[derive(Clone, Debug)]
pub struct ReplyStyle {
    /// Speech starts after this many words if no clause has ended sooner. 0 waits for the clause.
    pub first_words: usize,
    /// Said when a stage fails, or the language model says nothing.
    pub fallback: String,
}

enum Writing {
    NotBegun { message: String },
    Begun,
    Flowing,
    Done,
}

pub(crate) struct Reply {
    pub(crate) attempt: AttemptId,
    writing: Writing,
    stream: ReplyStream,
    chunks: VecDeque<String>,
    /// Taken once the reply has words of its own.
    fallback: Option<String>,
    utterance: Option<Box<dyn Utterance>>,
    playhead: Playhead,
    produced: Duration,
    /// How long the first chunk took to give its first audio.
    first_audio_cost: Duration,
    token_cost: Duration,
}

impl Reply {
    /// An empty `message` gets the fallback.
    pub(crate) fn new(
        attempt: AttemptId,
        message: String,
        style: &ReplyStyle,
        playhead: Playhead,
    ) -> Self {
        Self {
            attempt,
            writing: Writing::NotBegun { message },
            stream: ReplyStream::new(style.first_words),
            chunks: VecDeque::new(),
            fallback: Some(style.fallback.clone()),
            utterance: None,
            playhead,
            produced: Duration::ZERO,
            first_audio_cost: Duration::ZERO,
            token_cost: Duration::ZERO,
        }
    }

    /// Says `text` as it is written.
    pub(crate) fn of_text(attempt: AttemptId, text: &str, playhead: Playhead) -> Self {
        let style = ReplyStyle { first_words: 0, fallback: String::new() };
        let mut reply = Self::new(attempt, String::new(), &style, playhead);
        reply.chunks.extend(reply.stream.push(text));
        reply.stop_writing();
        reply
    }

    /// The audio made and not yet played, once there is any.
    pub(crate) fn in_hand(&self) -> Option<Duration> {
        (!self.produced.is_zero()).then(|| self.produced.saturating_sub(self.playhead.get()))
    }

    /// Does one short step. Speaking comes before writing, as it makes audio faster than it plays.
    pub(crate) fn step(
        &mut self,
        conversation: ConversationId,
        responder: &mut dyn Responder,
        synthesizer: &mut dyn Synthesizer,
        cancel: &Cancel,
        send: &dyn Fn(Part),
    ) -> ControlFlow<()> {
        if self.is_running_dry() {
            self.chunks.extend(self.stream.hurry());
        }
        let result = if self.utterance.is_some() || !self.chunks.is_empty() {
            self.speak(synthesizer, cancel, send)
        } else if matches!(self.writing, Writing::Done) {
            send(Part::End);
            return ControlFlow::Break(());
        } else {
            self.write(conversation, responder, cancel, send)
        };
        match result {
            Ok(()) => {}
            Err(EngineError::Cancelled) if cancel.is_cancelled() => return ControlFlow::Break(()),
            Err(error) => {
                send(Part::Trouble(error.to_string()));
                self.utterance = None;
                self.stop_writing();
            }
        }
        ControlFlow::Continue(())
    }

    /// Whether waiting for the sentence to end would leave the speaker with nothing to play.
    fn is_running_dry(&self) -> bool {
        let needed = self.first_audio_cost * LATER_CHUNK_COST + self.token_cost + SAFETY;
        let playing = !self.playhead.get().is_zero();
        let waiting_for_words = self.utterance.is_none()
            && self.chunks.is_empty()
            && matches!(self.writing, Writing::Flowing);
        playing && waiting_for_words && self.in_hand().is_some_and(|in_hand| in_hand < needed)
    }

    fn write(
        &mut self,
        conversation: ConversationId,
        responder: &mut dyn Responder,
        cancel: &Cancel,
        send: &dyn Fn(Part),
    ) -> Result<(), EngineError> {
        if let Writing::NotBegun { message } = &self.writing {
            send(Part::Began);
            if message.is_empty() {
                self.stop_writing();
                return Ok(());
            }
            responder.begin(conversation, message, cancel)?;
            self.writing = Writing::Begun;
            return Ok(());
        }
        let began = Instant::now();
        let piece = responder.next(conversation, cancel)?;
        self.token_cost = began.elapsed();
        if let Writing::Begun = std::mem::replace(&mut self.writing, Writing::Flowing) {
            send(Part::FirstToken);
        }
        if let Some(piece) = &piece {
            self.chunks.extend(self.stream.push(piece));
        }
        if piece.is_none() || self.stream.is_over() {
            self.stop_writing();
        }
        Ok(())
    }

    fn stop_writing(&mut self) {
        if !matches!(std::mem::replace(&mut self.writing, Writing::Done), Writing::Done) {
            self.chunks.extend(self.stream.finish());
        }
        if self.chunks.is_empty() {
            self.chunks.extend(self.fallback.take().filter(|fallback| !fallback.is_empty()));
        }
    }

    fn speak(
        &mut self,
        synthesizer: &mut dyn Synthesizer,
        cancel: &Cancel,
        send: &dyn Fn(Part),
    ) -> Result<(), EngineError> {
        let began = Instant::now();
        let mut audio = None;
        if let Some(utterance) = &mut self.utterance {
            audio = utterance.next(cancel)?;
            if audio.is_none() {
                self.utterance = None;
            }
        } else if let Some(text) = self.chunks.pop_front() {
            self.fallback = None;
            send(Part::Text(text.clone()));
            self.utterance = Some(synthesizer.speak(&text, cancel)?);
        }
        if self.produced.is_zero() {
            self.first_audio_cost += began.elapsed();
        }
        if let Some(audio) = audio.filter(|audio| !audio.is_empty()) {
            self.produced += duration_of(audio.len(), synthesizer.sample_rate());
            send(Part::Audio(audio));
        }
        Ok(())
    }
}

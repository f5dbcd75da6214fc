//! Makes one reply, a step at a time: tokens, then chunks of text, then audio.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError};
use riposte_core::{
    AttemptId, Cancel, EngineError, Lane, ReplyStep, ReplyId, Request, Responder, StockSentence, Synthesizer,
    Utterance, duration_of,
};
use riposte_text::ReplyStream;

use crate::attempt::Attempt;
use crate::faults::Guard;
use crate::job::{Brief, Direction, Part, Playhead};

/// Kept in hand beyond the estimated time to more audio, for the device's buffer and bad luck.
const SAFETY: Duration = Duration::from_millis(200);
/// Later chunks are longer than the first, so their first audio takes about this many times longer.
const LATER_CHUNK_COST: u32 = 3;
/// How long a reply that waits for something else leaves the compute thread alone.
const REST: Duration = Duration::from_millis(4);

/// Where a reply goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Speaker,
    /// It is taken to play each sound as soon as it can.
    Client {
        pace: f32,
    },
    Text,
}

enum Writing {
    NotBegun(Request, Brief),
    /// Its text comes from another thread.
    Fed(Receiver<String>),
    Given {
        opening: Option<StockSentence>,
        text: String,
    },
    /// It has no words yet.
    Begun,
    /// It waits for its turn to be final.
    Acting,
    Flowing,
    Done,
}

pub(crate) struct Reply {
    pub(crate) attempt: AttemptId,
    direction: Arc<Direction>,
    delivery: Delivery,
    writing: Writing,
    lane: Lane,
    language: String,
    rests_until: Option<Instant>,
    stream: ReplyStream,
    chunks: VecDeque<String>,
    /// An answer that fails or has no words ends with the stock sentence for that, once.
    may_apologise: bool,
    has_failed: bool,
    has_words: bool,
    utterance: Option<Box<dyn Utterance>>,
    playhead: Playhead,
    produced: Duration,
    /// When a client would come to the end of that.
    played_out: Option<Instant>,
    /// How long the first chunk took to give its first audio.
    first_audio_cost: Duration,
    token_cost: Duration,
}

impl Reply {
    /// Answers the attempt's request. An empty one gets the stock sentence, unless it follows on
    /// from a history.
    pub(crate) fn new(attempt: &Attempt, brief: Brief, first_words: usize) -> Self {
        Self {
            attempt: attempt.id,
            direction: attempt.direction.clone(),
            delivery: Delivery::Speaker,
            writing: Writing::NotBegun(attempt.request.clone(), brief),
            lane: Lane::Instant,
            language: attempt.request.language.clone(),
            rests_until: None,
            stream: ReplyStream::new(first_words),
            chunks: VecDeque::new(),
            may_apologise: true,
            has_failed: false,
            has_words: false,
            utterance: None,
            playhead: attempt.playhead.clone(),
            produced: Duration::ZERO,
            played_out: None,
            first_audio_cost: Duration::ZERO,
            token_cost: Duration::ZERO,
        }
    }

    /// Says `text` as it is written, in the language of the attempt's route.
    pub(crate) fn of_text(attempt: &Attempt, opening: Option<StockSentence>, text: String) -> Self {
        Self::verbatim(attempt, Writing::Given { opening, text })
    }

    /// The same for a text that comes in pieces.
    pub(crate) fn of_feed(attempt: &Attempt, text: Receiver<String>) -> Self {
        Self::verbatim(attempt, Writing::Fed(text))
    }

    fn verbatim(attempt: &Attempt, writing: Writing) -> Self {
        let language = attempt.route.language.clone();
        Self { writing, language, may_apologise: false, ..Self::new(attempt, Brief::default(), 0) }
    }

    pub(crate) fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    pub(crate) fn is_voiced(&self) -> bool {
        self.delivery != Delivery::Text
    }

    /// Whether it has given a result, or set about something that takes its own time.
    pub(crate) fn has_begun(&self) -> bool {
        let is_acting = matches!(self.writing, Writing::Acting);
        self.has_words || is_acting || self.is_thinking() || self.rests_until.is_some()
    }

    pub(crate) fn is_thinking(&self) -> bool {
        self.is_shelved() || (self.lane == Lane::Deep && matches!(self.writing, Writing::Begun))
    }

    /// When it is worth another step, if it has nothing to do but wait.
    pub(crate) fn rests_until(&self) -> Option<Instant> {
        self.rests_until
    }

    /// The audio made and not yet played, once there is any.
    pub(crate) fn in_hand(&self, now: Instant) -> Option<Duration> {
        match self.delivery {
            _ if self.produced.is_zero() => None,
            Delivery::Speaker => Some(self.produced.saturating_sub(self.playhead.get())),
            _ => self.played_out.map(|end| end.saturating_duration_since(now)),
        }
    }

    /// Does one short step. Speaking comes before writing, as it makes audio faster than it plays.
    pub(crate) fn step(
        &mut self,
        id: ReplyId,
        responder: &mut dyn Responder,
        synthesizer: &mut dyn Synthesizer,
        cancel: &Cancel,
        guard: Guard<'_>,
        send: &dyn Fn(Part),
    ) -> ControlFlow<()> {
        self.rests_until = None;
        if self.is_shelved() || !self.is_voiced() {
            self.utterance = None;
            self.has_words |= !self.chunks.is_empty();
            self.chunks.drain(..).for_each(|text| send(Part::Text(text)));
        } else if self.is_running_dry() {
            self.chunks.extend(self.stream.hurry());
        }
        let result = if self.utterance.is_some() || !self.chunks.is_empty() {
            guard.call(|| self.speak(synthesizer, cancel, send))
        } else if !matches!(self.writing, Writing::Done) {
            guard.call(|| self.write(id, responder, cancel, send))
        } else if std::mem::take(&mut self.may_apologise) && (self.has_failed || !self.has_words) {
            let stock = responder.stock(StockSentence::NoAnswer, &self.language);
            self.chunks.extend(Some(stock).filter(|stock| !stock.is_empty()));
            Ok(())
        } else {
            send(Part::End);
            return ControlFlow::Break(());
        };
        match result {
            Ok(()) => {}
            Err(EngineError::Cancelled) => {
                send(Part::End);
                return ControlFlow::Break(());
            }
            Err(error) => {
                send(Part::Trouble(error.to_string()));
                (self.utterance, self.has_failed) = (None, true);
                self.stop_writing();
            }
        }
        ControlFlow::Continue(())
    }

    fn is_shelved(&self) -> bool {
        self.direction.shelved.load(Ordering::Acquire)
    }

    /// Whether waiting for the sentence to end would leave the speaker with nothing to play.
    fn is_running_dry(&self) -> bool {
        let needed = self.first_audio_cost * LATER_CHUNK_COST + self.token_cost + SAFETY;
        let playing = self.delivery != Delivery::Speaker || !self.playhead.get().is_zero();
        let waiting_for_words = self.utterance.is_none()
            && self.chunks.is_empty()
            && matches!(self.writing, Writing::Flowing);
        let in_hand = self.in_hand(Instant::now());
        playing && waiting_for_words && in_hand.is_some_and(|in_hand| in_hand < needed)
    }

    fn write(
        &mut self,
        id: ReplyId,
        responder: &mut dyn Responder,
        cancel: &Cancel,
        send: &dyn Fn(Part),
    ) -> Result<(), EngineError> {
        match &self.writing {
            Writing::NotBegun(request, Brief { history: None, .. })
                if request.message.is_empty() =>
            {
                self.stop_writing();
            }
            Writing::NotBegun(request, brief) => {
                send(Part::Began);
                brief.give(id.conversation, responder);
                let route = responder.begin(id, request, cancel)?;
                (self.writing, self.lane) = (Writing::Begun, route.lane);
                self.language.clone_from(&route.language);
                send(Part::Routed(route));
            }
            Writing::Given { opening, text } => {
                self.chunks.extend(opening.map(|stock| responder.stock(stock, &self.language)));
                self.chunks.extend(self.stream.push(text));
                self.stop_writing();
            }
            Writing::Fed(text) => match text.try_recv() {
                Ok(text) => self.chunks.extend(self.stream.push(&text)),
                Err(TryRecvError::Empty) => self.rests_until = Some(Instant::now() + REST),
                Err(TryRecvError::Disconnected) => self.stop_writing(),
            },
            Writing::Acting if self.direction.permitted.load(Ordering::Acquire) => {
                responder.permit(id);
                self.writing = Writing::Begun;
            }
            Writing::Acting => self.rests_until = Some(Instant::now() + REST),
            Writing::Begun | Writing::Flowing | Writing::Done => {
                let began = Instant::now();
                let piece = responder.next(id, cancel)?;
                self.token_cost = began.elapsed();
                self.take(piece, send);
            }
        }
        Ok(())
    }

    fn take(&mut self, piece: ReplyStep, send: &dyn Fn(Part)) {
        match piece {
            ReplyStep::Text(text) if text.is_empty() => {}
            ReplyStep::Text(text) => {
                if let Writing::Begun = std::mem::replace(&mut self.writing, Writing::Flowing) {
                    send(Part::FirstToken);
                }
                self.chunks.extend(self.stream.push(&text));
                if self.stream.is_over() {
                    self.stop_writing();
                }
            }
            ReplyStep::Waiting => self.rests_until = Some(Instant::now() + REST),
            ReplyStep::Acting(deed) => {
                self.writing = Writing::Acting;
                send(Part::Acting(deed));
            }
            ReplyStep::Rerouted(route) => send(Part::Routed(route)),
            ReplyStep::Called { tool, ok } => send(Part::Called { tool, ok }),
            ReplyStep::Call(call) => {
                self.has_words = true;
                send(Part::Call(call));
            }
            ReplyStep::End => self.stop_writing(),
        }
    }

    fn stop_writing(&mut self) {
        if !matches!(std::mem::replace(&mut self.writing, Writing::Done), Writing::Done) {
            self.chunks.extend(self.stream.finish());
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
            self.has_words = true;
            send(Part::Text(text.clone()));
            synthesizer.set_language(&self.language);
            synthesizer.set_pace(match self.delivery {
                Delivery::Client { pace } => Some(pace),
                Delivery::Speaker | Delivery::Text => None,
            });
            self.utterance = Some(synthesizer.speak(&text, cancel)?);
        }
        if self.produced.is_zero() {
            self.first_audio_cost += began.elapsed();
        }
        if let Some(audio) = audio.filter(|audio| !audio.is_empty()) {
            let length = duration_of(audio.len(), synthesizer.sample_rate());
            self.produced += length;
            self.played_out = self.played_out.max(Some(Instant::now())).map(|end| end + length);
            send(Part::Audio(audio));
        }
        Ok(())
    }
}

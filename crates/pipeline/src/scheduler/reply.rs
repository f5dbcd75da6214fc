//! Makes one reply, a step at a time: tokens, then chunks of text, then audio.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError};
use riposte_conversation::{JobError, ReplyPart};
use riposte_core::{
    AttemptId, Cancel, ConversationId, EngineError, HistoryItem, Lane, Prosody, ReplyId,
    ReplyOptions, ReplyStep, Request, Responder, StockSentence, Synthesizer, Utterance,
    duration_of,
};
use riposte_text::ReplyStream;

use super::levels::VoiceLevels;
use super::supervisor::PanicGuard;

/// Kept in hand beyond the estimated time to more audio, for the device's buffer and bad luck.
const SAFETY: Duration = Duration::from_millis(200);
/// Later chunks are longer than the first, so their first audio takes about this many times longer.
const LATER_CHUNK_COST: u32 = 3;
/// How long a reply that waits for something else leaves the compute thread alone.
const REST: Duration = Duration::from_millis(4);

/// What a responder must know before it works. Each task brings its own, so that a responder which
/// has just been replaced never takes a client for the device's own user.
#[derive(Clone, Default)]
pub(crate) struct ReplyContext {
    pub options: Arc<ReplyOptions>,
    /// Set if the client keeps its own.
    pub history: Option<Arc<[HistoryItem]>>,
}

impl ReplyContext {
    pub fn apply(&self, conversation: ConversationId, responder: &mut dyn Responder) {
        responder.set_options(conversation, &self.options);
        if let Some(history) = &self.history {
            responder.set_history(conversation, history);
        }
    }
}

/// What other threads tell a reply that is being made. Neither flag is ever cleared.
#[derive(Debug, Default)]
pub(crate) struct ReplyControl {
    pub may_act: AtomicBool,
    /// Only its text is wanted.
    pub is_deferred: AtomicBool,
    played_micros: AtomicU64,
}

impl ReplyControl {
    pub fn set_played(&self, played: Duration) {
        self.played_micros.store(played.as_micros() as u64, Ordering::Relaxed);
    }

    pub fn played(&self) -> Duration {
        Duration::from_micros(self.played_micros.load(Ordering::Relaxed))
    }
}

#[derive(Clone)]
pub(crate) enum Destination {
    Speaker(VoiceLevels),
    /// It is taken to play each sound as soon as it can.
    Client {
        speed: f32,
        /// As in [`Prosody`].
        voice: Arc<str>,
    },
    Text,
}

pub(crate) enum TextSource {
    Request(Request, ReplyContext),
    Given {
        opening: Option<StockSentence>,
        text: String,
    },
    /// It comes in pieces from another thread.
    Channel(Receiver<String>),
}

enum State {
    Reading(TextSource),
    /// The responder has begun, and has no words yet.
    Begun,
    /// It waits for its turn to be final.
    Acting,
    Writing,
    Written,
}

/// What a step works with.
pub(super) struct StepContext<'a> {
    pub id: ReplyId,
    pub responder: &'a mut dyn Responder,
    pub synthesizer: &'a mut dyn Synthesizer,
    pub cancel: &'a Cancel,
    pub send: &'a dyn Fn(ReplyPart),
}

pub(crate) struct ReplyTask {
    pub attempt: AttemptId,
    pub control: Arc<ReplyControl>,
    destination: Destination,
    state: State,
    lane: Lane,
    /// Its text comes from a client, which is not to fill the voice's store of fixed sentences.
    is_relayed: bool,
    language: String,
    /// When it is worth another step, if it has nothing to do but wait.
    pub rests_until: Option<Instant>,
    stream: ReplyStream,
    chunks: VecDeque<String>,
    /// An answer that fails or has no words ends with the stock sentence for that, once.
    may_apologise: bool,
    has_failed: bool,
    has_words: bool,
    utterance: Option<Box<dyn Utterance>>,
    produced: Duration,
    /// When a client would come to the end of that.
    played_out: Option<Instant>,
    /// How long the first chunk took to give its first audio.
    first_audio_cost: Duration,
    token_cost: Duration,
}

impl ReplyTask {
    pub fn new(
        attempt: AttemptId,
        source: TextSource,
        destination: Destination,
        language: &str,
        first_words: usize,
    ) -> Self {
        Self {
            attempt,
            control: Arc::default(),
            destination,
            may_apologise: matches!(source, TextSource::Request(..)),
            is_relayed: matches!(source, TextSource::Channel(_)),
            state: State::Reading(source),
            lane: Lane::Instant,
            language: language.into(),
            rests_until: None,
            stream: ReplyStream::new(first_words),
            chunks: VecDeque::new(),
            has_failed: false,
            has_words: false,
            utterance: None,
            produced: Duration::ZERO,
            played_out: None,
            first_audio_cost: Duration::ZERO,
            token_cost: Duration::ZERO,
        }
    }

    pub fn is_voiced(&self) -> bool {
        !matches!(self.destination, Destination::Text)
    }

    /// Whether it has given a result, or set about something that takes its own time.
    pub fn has_begun(&self) -> bool {
        let is_acting = matches!(self.state, State::Acting);
        self.has_words || is_acting || self.is_thinking() || self.rests_until.is_some()
    }

    pub fn is_thinking(&self) -> bool {
        self.is_deferred() || (self.lane == Lane::Deep && matches!(self.state, State::Begun))
    }

    /// The audio made and not yet played, once there is any.
    pub fn in_hand(&self, now: Instant) -> Option<Duration> {
        let played_out = self.played_out?;
        Some(match self.destination {
            Destination::Speaker(_) => self.produced.saturating_sub(self.control.played()),
            _ => played_out.saturating_duration_since(now),
        })
    }

    /// Does one short step. Speaking comes before writing, as it makes audio faster than it plays.
    pub(super) fn step(
        &mut self,
        cx: &mut StepContext<'_>,
        guard: PanicGuard<'_>,
    ) -> ControlFlow<()> {
        self.rests_until = None;
        if self.is_deferred() || !self.is_voiced() {
            self.utterance = None;
            for text in self.chunks.drain(..) {
                self.has_words = true;
                (cx.send)(ReplyPart::Text(text));
            }
        } else if self.is_running_dry() {
            self.chunks.extend(self.stream.hurry());
        }
        let result = if self.utterance.is_some() || !self.chunks.is_empty() {
            guard.call(|| self.speak(cx))
        } else if !matches!(self.state, State::Written) {
            guard.call(|| self.write(cx))
        } else if self.may_apologise && (self.has_failed || !self.has_words) {
            self.may_apologise = false;
            self.push_stock(StockSentence::NoAnswer, cx.responder);
            Ok(())
        } else {
            (cx.send)(ReplyPart::End);
            return ControlFlow::Break(());
        };
        match result {
            Ok(()) => {}
            Err(EngineError::Cancelled) => {
                (cx.send)(ReplyPart::End);
                return ControlFlow::Break(());
            }
            Err(EngineError::Failed(cause)) => {
                (cx.send)(ReplyPart::Error(JobError::Failed(cause)));
                self.utterance = None;
                self.has_failed = true;
                self.stop_writing();
            }
        }
        ControlFlow::Continue(())
    }

    fn is_deferred(&self) -> bool {
        self.control.is_deferred.load(Ordering::Acquire)
    }

    /// Whether waiting for the sentence to end would leave the speaker with nothing to play.
    fn is_running_dry(&self) -> bool {
        let needed = self.first_audio_cost * LATER_CHUNK_COST + self.token_cost + SAFETY;
        let is_held =
            matches!(self.destination, Destination::Speaker(_)) && self.control.played().is_zero();
        let awaits_words = self.utterance.is_none()
            && self.chunks.is_empty()
            && matches!(self.state, State::Writing);
        !is_held && awaits_words && self.in_hand(Instant::now()).is_some_and(|left| left < needed)
    }

    fn push_stock(&mut self, sentence: StockSentence, responder: &dyn Responder) {
        let text = responder.stock(sentence, &self.language);
        if !text.is_empty() {
            self.chunks.push_back(text);
        }
    }

    fn write(&mut self, cx: &mut StepContext<'_>) -> Result<(), EngineError> {
        match &self.state {
            State::Reading(TextSource::Request(request, context)) => {
                (cx.send)(ReplyPart::Began);
                context.apply(cx.id.conversation, cx.responder);
                let route = cx.responder.begin(cx.id, request, cx.cancel)?;
                self.state = State::Begun;
                self.lane = route.lane;
                self.language.clone_from(&route.language);
                (cx.send)(ReplyPart::Routed(route));
            }
            State::Reading(TextSource::Given { opening, text }) => {
                let chunks = self.stream.push(text);
                if let Some(sentence) = *opening {
                    self.push_stock(sentence, cx.responder);
                }
                self.chunks.extend(chunks);
                self.stop_writing();
            }
            State::Reading(TextSource::Channel(text)) => match text.try_recv() {
                Ok(text) => self.chunks.extend(self.stream.push(&text)),
                Err(TryRecvError::Empty) => self.rest(),
                Err(TryRecvError::Disconnected) => self.stop_writing(),
            },
            State::Acting if self.control.may_act.load(Ordering::Acquire) => {
                cx.responder.permit(cx.id);
                self.state = State::Begun;
            }
            State::Acting => self.rest(),
            State::Begun | State::Writing | State::Written => {
                let began = Instant::now();
                let step = cx.responder.next(cx.id, cx.cancel)?;
                // A token that was guessed costs nothing, which says little of the next.
                self.token_cost = began.elapsed().max(self.token_cost * 3 / 4);
                self.take(step, cx.send);
            }
        }
        Ok(())
    }

    fn take(&mut self, step: ReplyStep, send: &dyn Fn(ReplyPart)) {
        match step {
            ReplyStep::Text(text) if text.is_empty() => {}
            ReplyStep::Text(text) => {
                if matches!(self.state, State::Begun) {
                    send(ReplyPart::FirstToken);
                }
                self.state = State::Writing;
                self.chunks.extend(self.stream.push(&text));
                if self.stream.is_over() {
                    self.stop_writing();
                }
            }
            ReplyStep::Waiting => self.rest(),
            ReplyStep::Acting(kind) => {
                self.state = State::Acting;
                send(ReplyPart::Acting(kind));
            }
            ReplyStep::Rerouted(route) => send(ReplyPart::Routed(route)),
            ReplyStep::Called { tool, ok } => send(ReplyPart::Called { tool, ok }),
            ReplyStep::Call(call) => {
                self.has_words = true;
                send(ReplyPart::Call(call));
            }
            ReplyStep::End => self.stop_writing(),
        }
    }

    fn rest(&mut self) {
        self.rests_until = Some(Instant::now() + REST);
    }

    fn stop_writing(&mut self) {
        if !matches!(self.state, State::Written) {
            self.state = State::Written;
            self.chunks.extend(self.stream.finish());
        }
    }

    fn speak(&mut self, cx: &mut StepContext<'_>) -> Result<(), EngineError> {
        let began = Instant::now();
        let mut audio = Vec::new();
        if let Some(utterance) = &mut self.utterance {
            match utterance.next(cx.cancel)? {
                Some(next) => audio = next,
                None => self.utterance = None,
            }
        } else if let Some(text) = self.chunks.pop_front() {
            self.has_words = true;
            (cx.send)(ReplyPart::Text(text.clone()));
            let (speed, voice) = match &self.destination {
                Destination::Speaker(levels) => (levels.speed(), ""),
                Destination::Client { speed, voice } => (*speed, &**voice),
                Destination::Text => (1.0, ""),
            };
            let is_fixed = self.lane == Lane::Instant && !self.is_relayed;
            let language = &self.language;
            let prosody = Prosody { language, voice, speed, is_steady: false, is_fixed };
            self.utterance = Some(cx.synthesizer.speak(&text, prosody, cx.cancel)?);
        }
        if self.produced.is_zero() {
            self.first_audio_cost += began.elapsed();
        }
        if !audio.is_empty() {
            if let Destination::Speaker(levels) = &self.destination {
                levels.apply_volume(&mut audio);
            }
            let length = duration_of(audio.len(), cx.synthesizer.sample_rate());
            self.produced += length;
            self.played_out = Some(self.played_out.unwrap_or(began).max(Instant::now()) + length);
            (cx.send)(ReplyPart::Audio(audio));
        }
        Ok(())
    }
}

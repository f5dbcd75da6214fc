//! One client's conversation.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use riposte_core::{AttemptId, Cancel, ConversationId, Request, HistoryItem, Trust, ReplyOptions};

use super::words::Spoken;
use super::{Ears, Listening, Stream, Switchboard, Words};
use crate::Refusal;
use crate::attempt::Attempt;
use crate::job::{Brief, Job, Report, Ticket, Work};
use crate::load::Place;
use crate::reply::{Delivery, Reply};

/// Pieces of text that wait to be spoken. When it is full their sender waits.
const TEXT_QUEUE: usize = 256;

/// How a reply is to sound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Voice {
    /// How many times faster than usual.
    pub pace: f32,
}

impl Default for Voice {
    fn default() -> Self {
        Self { pace: 1.0 }
    }
}

/// A conversation with a history of its own. Dropping it forgets that, and frees its place.
pub struct Line {
    pub(super) wire: Wire,
    bell: Receiver<()>,
    attempts: u64,
    /// Cancels the language model's optional work when a reply is needed.
    working_ahead: Cancel,
    _place: Place,
}

/// A line's way to the compute thread.
#[derive(Clone)]
pub(super) struct Wire {
    pub(super) board: Switchboard,
    conversation: ConversationId,
    brief: Arc<Mutex<Brief>>,
    bell: Sender<()>,
}

/// How a job gets into the queue.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// If there is room.
    New,
    /// It carries on work that was let in, which would otherwise be wasted.
    Onward { asked: Instant, waited: Duration },
    /// The same for a long recording, whose client is in less of a hurry.
    Patient,
    /// It is bookkeeping or optional, so it is not counted, and is never stale.
    Aside,
}

impl Wire {
    pub(super) fn brief(&self) -> MutexGuard<'_, Brief> {
        self.brief.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn submit(
        &self,
        work: Work,
        entry: Entry,
        cancel: &Cancel,
    ) -> Result<Receiver<Report>, Refusal> {
        let (compute, limits, now) = (&self.board.0.compute, self.board.limits(), Instant::now());
        let tally = compute.tally();
        let too_deep = || tally.refused(Refusal::Depth(tally.load().depth));
        let (room, asked, patience) = match entry {
            Entry::New => (Some(limits.depth), now, limits.wait),
            Entry::Onward { asked, .. } => (Some(usize::MAX), asked, limits.wait),
            Entry::Patient => (Some(usize::MAX), now, limits.wait * 10),
            Entry::Aside => (None, now, Duration::MAX),
        };
        let place = room.map(|room| Place::among(&tally.depth, room).ok_or_else(too_deep));
        let mut ticket = Ticket::new(place.transpose()?, asked, patience, self.bell.clone());
        if let Entry::Onward { waited, .. } = entry {
            ticket.waited = waited;
        }
        // The compute thread leaves a job alone while its client has results unread.
        let (reports, results) = unbounded();
        let (conversation, cancel) = (self.conversation, cancel.clone());
        match compute.submit(Job { conversation, cancel, reports, ticket: Some(ticket), work }) {
            Ok(true) => Ok(results),
            Ok(false) => Err(too_deep()),
            Err(_) => Err(Refusal::stopped()),
        }
    }

    /// For work that has no result, and that the next request does not depend on being taken.
    pub(super) fn tell(&self, work: Work, cancel: &Cancel) {
        drop(self.submit(work, Entry::Aside, cancel));
    }
}

impl Line {
    pub(super) fn new(board: Switchboard, standing: Trust, place: Place) -> Self {
        let (ring, bell) = bounded(1);
        let conversation = board.0.compute.new_conversation();
        let terms = Arc::new(ReplyOptions { standing, ..ReplyOptions::default() });
        let brief = Arc::new(Mutex::new(Brief { terms, history: None }));
        Self {
            wire: Wire { board, conversation, brief, bell: ring },
            bell,
            attempts: 0,
            working_ahead: Cancel::new(),
            _place: place,
        }
    }

    /// Rings when its [`Ears`] or one of its [`Stream`]s may have something new. Poll them all
    /// until they give nothing before waiting for it again.
    pub fn bell(&self) -> &Receiver<()> {
        &self.bell
    }

    /// For the replies that follow. The line keeps the standing that it was opened with.
    pub fn set_options(&mut self, terms: ReplyOptions) {
        let mut brief = self.wire.brief();
        brief.terms = Arc::new(ReplyOptions { standing: brief.terms.standing, ..terms });
    }

    /// What comes before the next request, for a client that keeps its own history. Until this is
    /// first called, the history is what [`Stream::commit`] has added.
    pub fn set_history(&mut self, history: Vec<HistoryItem>) {
        self.wire.brief().history = Some(history.into());
    }

    /// Has the language model read the terms and the history, if it has time before the next
    /// request. Call it between replies.
    pub fn prepare(&mut self) {
        std::mem::take(&mut self.working_ahead).cancel();
        let brief = self.wire.brief().clone();
        self.wire.tell(Work::Tidy(brief), &self.working_ahead);
    }

    /// Starts to listen for turns. Loads a voice detector, which takes tens of milliseconds.
    pub fn ears(&self, listening: Listening) -> Result<Ears, Refusal> {
        Ears::new(self.wire.clone(), listening)
    }

    /// Starts a reply: spoken with a `voice`, and otherwise text alone. It may be a guess at a turn
    /// that is not over, as it has no effect before [`Stream::permit`] and [`Stream::commit`].
    /// With no words it follows on from the history that was set. Drop the last reply first.
    pub fn answer(&mut self, words: &Words, voice: Option<Voice>) -> Result<Stream, Refusal> {
        let mut attempt = self.attempt(words.spoken.map(|spoken| spoken.ended));
        attempt.request = Request {
            message: words.text.clone(),
            language: words.language.clone(),
            is_from_visitor: false,
            is_unaddressed: false,
        };
        let marks = words.spoken.iter().flat_map(|spoken| spoken.marks);
        marks.for_each(|(mark, at)| attempt.mark(mark, at));
        let first_words = voice.map_or(0, |_| self.wire.board.service().settings.first_words);
        let delivery = voice.map_or(Delivery::Text, |Voice { pace }| Delivery::Client { pace });
        let reply =
            Reply::new(&attempt, self.wire.brief().clone(), first_words).delivered(delivery);
        let onward = |Spoken { ended, marks: [(_, queued), (_, began), _] }| Entry::Onward {
            asked: ended,
            waited: began.saturating_duration_since(queued),
        };
        let entry = words.spoken.map_or(Entry::New, onward);
        self.start(attempt, reply, entry, words.spoken.is_some())
    }

    /// Speaks the text that is sent, as it comes and in pieces of any size, until the sender is
    /// dropped. With no `language` it is in the usual one.
    pub fn speak(
        &mut self,
        language: Option<&str>,
        Voice { pace }: Voice,
    ) -> Result<(Sender<String>, Stream), Refusal> {
        let (sender, text) = bounded(TEXT_QUEUE);
        let mut attempt = self.attempt(None);
        let usual = || self.wire.board.languages().into_iter().next().unwrap_or_default();
        attempt.route.language = language.map_or_else(usual, str::to_owned);
        let reply = Reply::of_feed(&attempt, text).delivered(Delivery::Client { pace });
        Ok((sender, self.start(attempt, reply, Entry::New, false)?))
    }

    fn attempt(&mut self, speech_ended: Option<Instant>) -> Attempt {
        self.attempts += 1;
        let asked = speech_ended.unwrap_or_else(Instant::now);
        Attempt::new(AttemptId(self.attempts), asked, self.wire.board.sample_rate())
    }

    fn start(
        &mut self,
        attempt: Attempt,
        reply: Reply,
        entry: Entry,
        was_spoken: bool,
    ) -> Result<Stream, Refusal> {
        std::mem::take(&mut self.working_ahead).cancel();
        let reports = self.wire.submit(Work::Reply(Box::new(reply)), entry, &attempt.cancel)?;
        Ok(Stream::new(self.wire.clone(), attempt, reports, was_spoken))
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.working_ahead.cancel();
        self.wire.tell(Work::Forget, &Cancel::new());
    }
}

//! A reply on its way to a client.

use std::sync::atomic::Ordering;
use std::time::Instant;

use crossbeam_channel::{Receiver, TryRecvError};
use riposte_core::{Cancel, Route, ToolCall};

use super::line::Wire;
use crate::Refusal;
use crate::attempt::{Attempt, Mark};
use crate::job::{Part, Report, Work};

/// A part of a reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// A few words, a clause or a sentence, trimmed. Its audio follows.
    Text(String),
    /// Mono, at [`super::Switchboard::sample_rate`].
    Audio(Vec<f32>),
    /// The client is to run one of its own tools. There is no text.
    Call(ToolCall),
    /// A stage failed. What can be said still follows, which may be an apology.
    Trouble(String),
    /// The last part. After an error there has been no text or audio, unless the engines stopped.
    End(Result<(), Refusal>),
}

/// Iterating waits for each part. The reply is made only a little ahead of its reader, so a slow
/// one holds up nobody else. Dropping it cancels the reply.
pub struct Stream {
    wire: Wire,
    attempt: Attempt,
    /// `None` after the last part.
    reports: Option<Receiver<Report>>,
    /// It answers speech, and its gap has yet to be reported.
    is_timed: bool,
}

impl Stream {
    pub(super) fn new(
        wire: Wire,
        attempt: Attempt,
        reports: Receiver<Report>,
        is_timed: bool,
    ) -> Self {
        Self { wire, attempt, reports: Some(reports), is_timed }
    }

    /// The next part, if it is there. Reading the first audio counts as the end of the reply gap, so
    /// leave a guess unread until its turn is over.
    pub fn poll(&mut self) -> Option<Output> {
        self.read(Receiver::try_recv)
    }

    /// Its turn is final, so it may run the device's tools. Until then such a reply gives nothing.
    pub fn permit(&self) {
        self.attempt.direction.permitted.store(true, Ordering::Release);
    }

    /// How it is being answered, once a part has been read.
    pub fn route(&self) -> &Route {
        &self.attempt.route
    }

    /// Ends the reply, of which the client was given `heard`, which may be the `whole`. Only now is
    /// it remembered, and does a skill take effect.
    pub fn commit(self, heard: &str, whole: bool) {
        let work = Work::Commit { attempt: self.attempt.id, heard: heard.into(), whole };
        self.wire.tell(work, &Cancel::new());
    }

    fn read(
        &mut self,
        receive: impl Fn(&Receiver<Report>) -> Result<Report, TryRecvError>,
    ) -> Option<Output> {
        loop {
            let output = match receive(self.reports.as_ref()?) {
                Ok(Report::Reply { at, part, .. }) => self.take(at, part),
                Ok(Report::Refused(refusal)) => Some(Output::End(Err(refusal))),
                Ok(Report::Heard { .. }) => None,
                Err(TryRecvError::Disconnected) => Some(Output::End(Err(Refusal::stopped()))),
                Err(TryRecvError::Empty) => return None,
            };
            if let Some(output) = output {
                self.reports.take_if(|_| matches!(output, Output::End(_)));
                return Some(output);
            }
        }
    }

    fn take(&mut self, at: Instant, part: Part) -> Option<Output> {
        self.attempt.note(&part, at);
        match part {
            Part::Began | Part::Routed(_) | Part::FirstToken => None,
            Part::Acting(_) | Part::Called { .. } => None,
            Part::Text(text) => Some(Output::Text(text)),
            Part::Audio(audio) => {
                self.report_gap();
                Some(Output::Audio(audio))
            }
            Part::Call(call) => Some(Output::Call(call)),
            Part::Trouble(cause) => Some(Output::Trouble(cause)),
            Part::End => Some(Output::End(Ok(()))),
        }
    }

    fn report_gap(&mut self) {
        if std::mem::take(&mut self.is_timed)
            && let Some(observe) = self.wire.board.0.on_gap.get()
        {
            let now = Instant::now();
            self.attempt.mark(Mark::Released, now);
            observe(self.attempt.route.lane, &self.attempt.latency(now));
        }
    }
}

impl Iterator for Stream {
    type Item = Output;

    fn next(&mut self) -> Option<Output> {
        self.read(|reports| reports.recv().map_err(TryRecvError::from))
    }
}

//! Passes the reply under way to the speaker or the client, and pauses and resumes it.

use std::time::Instant;

use riposte_core::{AttemptId, Event};

use super::Conversation;
use crate::output::{Output, PlaybackCommand};
use crate::timings::Mark;

/// After this many pauses for nothing, a reply plays on until words are recognised over it.
/// Otherwise a noisy room, or an echo that is not cancelled, would never let it end.
pub(super) const FALSE_ALARMS: u32 = 3;

impl Conversation {
    /// Hands over whatever is new of the reply, and ends it if nothing more is to come of it.
    pub(super) fn deliver(&mut self) {
        let is_for_client = self.is_for_client();
        let Some(reply) = self.reply.as_mut().filter(|reply| reply.paused_at.is_none()) else {
            return;
        };
        if is_for_client {
            reply.is_audible |= !reply.unsent.is_empty();
            reply.set_position(reply.timeline.length());
            self.outputs.extend(reply.unsent.drain(..).map(Output::Client));
        }
        if reply.audio.is_empty() {
            if reply.is_complete {
                self.end_reply();
            }
            return;
        }
        let mut play = |command| self.outputs.push_back(Output::Playback(command));
        let written = reply.written.unwrap_or_else(|| {
            if !reply.is_audible {
                reply.timings.set(Mark::Released, self.now);
            }
            let index = reply.rewind(self.sample_rate);
            play(PlaybackCommand::Begin { attempt: reply.attempt, from: reply.position() });
            index
        });
        if written < reply.audio.len() {
            play(PlaybackCommand::Write(reply.audio[written..].to_vec()));
        }
        reply.written = Some(reply.audio.len());
        if reply.is_complete && !reply.is_flushed {
            reply.is_flushed = true;
            play(PlaybackCommand::Finish);
        }
    }

    pub(super) fn on_playback_started(&mut self, attempt: AttemptId, at: Instant) {
        self.echo.playback_started();
        let Some(reply) = &mut self.reply else { return };
        if reply.attempt != attempt || reply.is_audible {
            return;
        }
        reply.is_audible = true;
        let started = Event::reply_started(reply.turn, reply.timings.latency(at), &reply.route);
        self.outputs.push_back(Output::Event(at, started));
        for text in reply.timeline.chunks() {
            let event = Event::reply_text(reply.turn, text.to_owned());
            self.outputs.push_back(Output::Event(self.now, event));
        }
    }

    pub(super) fn on_playback_ended(
        &mut self,
        attempt: AttemptId,
        at: Instant,
        underruns: u32,
        was_stopped: bool,
    ) {
        self.echo.playback_ended(at);
        let Some(reply) = self.reply.as_mut().filter(|reply| reply.attempt == attempt) else {
            return;
        };
        reply.underruns += underruns;
        if !was_stopped {
            reply.played_out = Some(at);
            self.end_reply();
        }
    }

    /// Somebody may be speaking over the reply.
    pub(super) fn pause_reply(&mut self) {
        let is_for_client = self.is_for_client();
        let Some(reply) = &mut self.reply else { return };
        if reply.false_alarms >= FALSE_ALARMS && !is_for_client {
            return;
        }
        reply.paused_at = Some(self.now);
        reply.is_flushed = false;
        let was_playing = reply.written.take().is_some() && !reply.is_over();
        let turn = reply.turn;
        self.play(PlaybackCommand::Stop);
        if was_playing {
            self.emit(Event::reply_paused(turn));
        }
    }

    /// They were not, or have finished.
    pub(super) fn resume_reply(&mut self) {
        let Some(reply) = self.reply.as_mut().filter(|reply| reply.paused_at.is_some()) else {
            return;
        };
        reply.paused_at = None;
        reply.false_alarms += 1;
        let turn = reply.turn;
        if reply.is_over() {
            self.end_reply();
        } else if reply.is_audible {
            self.emit(Event::reply_resumed(turn));
        }
    }
}

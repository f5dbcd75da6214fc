//! The `speak` thread: feeds the output one reply at a time, and says what has been played.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use riposte_conversation::{Input, PlaybackCommand};
use riposte_core::{AttemptId, EndpointError, Playback};

use crate::scheduler::ReplyControl;

/// How often the output is fed during a reply. Between replies the thread sleeps.
const FEED: Duration = Duration::from_millis(10);
/// An output that takes no audio in this many feeds, about 10 s, though it has some to take, is
/// dead. Feeds are counted, not seconds, as the whole process may have been suspended.
const STUCK: u32 = 1_000;
/// Feeds that the end of a conversation waits for a fade, so that a dead output cannot hold it up.
const LAST_FADE: u32 = 10;
/// An output that was woken for a reply waits at least this long for it.
const LONG_TURN: Duration = Duration::from_secs(30);

/// A command, and with [`PlaybackCommand::Begin`] where to report the reply's progress.
pub(super) type PlaybackMessage = (PlaybackCommand, Option<Arc<ReplyControl>>);

struct Playing {
    /// `None` for a cue, of which nothing is reported.
    reply: Option<(AttemptId, Arc<ReplyControl>)>,
    /// How far into the reply it began, and how much has been played since.
    from: Duration,
    played: Duration,
    has_started: bool,
    was_stopped: bool,
    idle_feeds: u32,
}

pub(super) struct PlaybackLoop<'a> {
    playback: &'a mut dyn Playback,
    rate: u32,
    reports: Sender<Input>,
    playing: Option<Playing>,
}

impl<'a> PlaybackLoop<'a> {
    pub fn new(playback: &'a mut dyn Playback, rate: u32, reports: Sender<Input>) -> Self {
        Self { playback, rate, reports, playing: None }
    }

    /// Runs until `commands` closes, then closes the output. It is let go of whenever no message has
    /// come for `release_after`.
    pub fn run(
        mut self,
        commands: &Receiver<PlaybackMessage>,
        release_after: Option<Duration>,
    ) -> Result<(), EndpointError> {
        let outcome = self.serve(commands, release_after);
        outcome.and(self.playback.close())
    }

    fn serve(
        &mut self,
        commands: &Receiver<PlaybackMessage>,
        release_after: Option<Duration>,
    ) -> Result<(), EndpointError> {
        let mut idle_wait = release_after;
        loop {
            let wait = if self.playing.is_some() { Some(FEED) } else { idle_wait };
            let message = match wait {
                Some(wait) => commands.recv_timeout(wait),
                None => commands.recv().map_err(RecvTimeoutError::from),
            };
            match message {
                Ok((command, control)) => {
                    idle_wait = release_after;
                    if command == PlaybackCommand::Prepare {
                        idle_wait = release_after.map(|after| after.max(LONG_TURN));
                    }
                    self.carry_out(command, control)?;
                }
                Err(RecvTimeoutError::Timeout) if self.playing.is_none() => {
                    self.playback.release();
                    idle_wait = None;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.fade(LAST_FADE),
            }
            self.feed()?;
        }
    }

    fn carry_out(
        &mut self,
        command: PlaybackCommand,
        control: Option<Arc<ReplyControl>>,
    ) -> Result<(), EndpointError> {
        match command {
            PlaybackCommand::Begin { attempt, from } => {
                self.begin(control.map(|control| (attempt, control)), from)
            }
            PlaybackCommand::Write(_) | PlaybackCommand::Finish if self.playing.is_none() => Ok(()),
            PlaybackCommand::Write(audio) => self.playback.write(&audio),
            PlaybackCommand::Finish => self.playback.finish(),
            PlaybackCommand::Stop => self.silence(),
            PlaybackCommand::Cue(audio) => {
                self.begin(None, Duration::ZERO)?;
                self.playback.write(&audio)?;
                self.playback.finish()
            }
            PlaybackCommand::Prepare => self.playback.prepare(),
        }
    }

    fn begin(
        &mut self,
        reply: Option<(AttemptId, Arc<ReplyControl>)>,
        from: Duration,
    ) -> Result<(), EndpointError> {
        self.silence()?;
        self.playback.begin(self.rate)?;
        self.playing = Some(Playing {
            reply,
            from,
            played: Duration::ZERO,
            has_started: false,
            was_stopped: false,
            idle_feeds: 0,
        });
        Ok(())
    }

    /// Stops any reply, and waits out its fade.
    fn silence(&mut self) -> Result<(), EndpointError> {
        self.fade(STUCK)?;
        if self.playing.is_some() { Err(stuck()) } else { Ok(()) }
    }

    fn fade(&mut self, most_feeds: u32) -> Result<(), EndpointError> {
        if let Some(playing) = &mut self.playing {
            playing.was_stopped = true;
            self.playback.stop();
        }
        for _ in 0..most_feeds {
            if self.playing.is_none() {
                break;
            }
            std::thread::sleep(FEED);
            self.feed()?;
        }
        Ok(())
    }

    fn feed(&mut self) -> Result<(), EndpointError> {
        let Some(playing) = &mut self.playing else { return Ok(()) };
        let progress = self.playback.poll()?;
        playing.idle_feeds += 1;
        if progress.played > playing.played || progress.buffered.is_zero() {
            playing.played = progress.played;
            playing.idle_feeds = 0;
        } else if playing.idle_feeds > STUCK {
            return Err(stuck());
        }
        if let Some((attempt, control)) = &playing.reply {
            let (attempt, was_stopped) = (*attempt, playing.was_stopped);
            // Sending fails only when the conversation is over.
            let report = |input| drop(self.reports.send(input));
            // Once it is stopped, the conversation may move the position back.
            if !was_stopped {
                control.set_played(playing.from + progress.played);
            }
            if let Some(at) = progress.started.filter(|_| !playing.has_started) {
                playing.has_started = true;
                report(Input::PlaybackStarted { attempt, at });
            }
            if let Some(at) = progress.finished {
                let underruns = progress.underruns;
                report(Input::PlaybackEnded { attempt, at, underruns, was_stopped });
            }
        }
        if progress.finished.is_some() {
            self.playing = None;
        }
        Ok(())
    }
}

fn stuck() -> EndpointError {
    EndpointError("the speaker has stopped taking audio: check that it is still connected".into())
}

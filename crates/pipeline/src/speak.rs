//! The speaking thread: feeds the output one reply at a time, and says what has been played.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use riposte_core::{AttemptId, EndpointError, Playback};

use crate::job::Playhead;

/// How often the output is fed during a reply. Between replies the thread sleeps.
const FEED: Duration = Duration::from_millis(10);
/// An output that takes no audio in this many feeds, about 10 s, though it has some to take, is
/// dead. Feeds are counted, not seconds, as the whole process may have been suspended.
const STUCK: u32 = 1_000;
/// Feeds that the end of a conversation waits for a fade, so that a dead output cannot hold it up.
const LAST_FADE: u32 = 10;
/// An output that was woken for a reply waits at least this long for it.
const LONG_TURN: Duration = Duration::from_secs(30);

pub(crate) enum Order {
    /// Plays a reply from where its playhead stands. `audio` starts there.
    Play {
        attempt: AttemptId,
        audio: Vec<f32>,
        playhead: Playhead,
    },
    More(Vec<f32>),
    Complete,
    Stop,
    /// Plays one of the sounds in [`crate::cue`].
    Cue(fn(u32) -> Vec<f32>),
    /// A reply is coming, so an output that was let go of should be woken.
    Prepare,
}

pub(crate) enum Played {
    Started {
        attempt: AttemptId,
        at: Instant,
    },
    /// It was played to its end, unless it was `stopped`.
    Finished {
        attempt: AttemptId,
        at: Instant,
        underruns: u32,
        stopped: bool,
    },
    Failed(EndpointError),
}

struct Playing {
    /// `None` for a cue, of which nothing is reported.
    reply: Option<(AttemptId, Playhead)>,
    /// How far into the reply it began, and how much has been played since.
    from: Duration,
    played: Duration,
    started: bool,
    stopped: bool,
    idle_feeds: u32,
}

struct Speaker<'a> {
    playback: &'a mut dyn Playback,
    rate: u32,
    out: &'a Sender<Played>,
    playing: Option<Playing>,
}

/// Runs until `orders` closes, then closes the output. It is let go of whenever no order has come
/// for `release_after`.
pub(crate) fn speak(
    playback: &mut dyn Playback,
    rate: u32,
    release_after: Option<Duration>,
    orders: &Receiver<Order>,
    out: &Sender<Played>,
) -> Result<(), EndpointError> {
    let mut speaker = Speaker { playback, rate, out, playing: None };
    if let Err(error) = speaker.obey(orders, release_after) {
        speaker.report(Played::Failed(error));
    }
    speaker.playback.close()
}

impl Speaker<'_> {
    fn obey(
        &mut self,
        orders: &Receiver<Order>,
        release_after: Option<Duration>,
    ) -> Result<(), EndpointError> {
        let (mut released, mut prepared) = (false, false);
        loop {
            let wait = match self.playing {
                Some(_) => Some(FEED),
                None if released => None,
                None if prepared => release_after.map(|after| after.max(LONG_TURN)),
                None => release_after,
            };
            let order = match wait {
                Some(wait) => orders.recv_timeout(wait),
                None => orders.recv().map_err(RecvTimeoutError::from),
            };
            released = order.is_err() && self.playing.is_none();
            prepared = matches!(order, Ok(Order::Prepare));
            match order {
                Ok(Order::Play { attempt, audio, playhead }) => {
                    self.play(Some((attempt, playhead)), &audio)?;
                }
                Ok(Order::More(audio)) => self.playback.write(&audio)?,
                Ok(Order::Complete) => self.playback.finish()?,
                Ok(Order::Stop) => self.silence()?,
                Ok(Order::Cue(sound)) => {
                    self.play(None, &sound(self.rate))?;
                    self.playback.finish()?;
                }
                Ok(Order::Prepare) => self.playback.prepare()?,
                Err(RecvTimeoutError::Timeout) if released => self.playback.release(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.fade(LAST_FADE),
            }
            self.feed()?;
        }
    }

    fn play(
        &mut self,
        reply: Option<(AttemptId, Playhead)>,
        audio: &[f32],
    ) -> Result<(), EndpointError> {
        self.silence()?;
        self.playback.begin(self.rate)?;
        self.playback.write(audio)?;
        self.playing = Some(Playing {
            from: reply.as_ref().map_or(Duration::ZERO, |(_, playhead)| playhead.get()),
            reply,
            played: Duration::ZERO,
            started: false,
            stopped: false,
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
            playing.stopped = true;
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
        let Some(mut playing) = self.playing.take() else { return Ok(()) };
        let progress = self.playback.poll()?;
        playing.idle_feeds += 1;
        if progress.played > playing.played || progress.buffered.is_zero() {
            (playing.played, playing.idle_feeds) = (progress.played, 0);
        } else if playing.idle_feeds > STUCK {
            return Err(stuck());
        }
        if let Some((attempt, playhead)) = &playing.reply {
            let (attempt, stopped, underruns) = (*attempt, playing.stopped, progress.underruns);
            // Once it is stopped, the conductor may move the playhead back.
            if !stopped {
                playhead.set(playing.from + progress.played);
            }
            if let Some(at) = progress.started.filter(|_| !playing.started) {
                playing.started = true;
                self.report(Played::Started { attempt, at });
            }
            if let Some(at) = progress.finished {
                self.report(Played::Finished { attempt, at, underruns, stopped });
            }
        }
        self.playing = progress.finished.is_none().then_some(playing);
        Ok(())
    }

    fn report(&self, played: Played) {
        // Sending fails only when the conductor has gone.
        drop(self.out.send(played));
    }
}

fn stuck() -> EndpointError {
    EndpointError("the speaker has stopped taking audio: check that it is still connected".into())
}

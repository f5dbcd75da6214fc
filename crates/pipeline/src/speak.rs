//! The speaking thread: feeds the output one reply at a time, and says what has been played.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use riposte_core::{AttemptId, EndpointError, Playback};

use crate::job::Playhead;

/// How often the output is fed during a reply. Between replies the thread sleeps.
const FEED: Duration = Duration::from_millis(10);
/// An output that takes no audio for this long, though it has some to take, is dead.
const STUCK: Duration = Duration::from_secs(5);

pub(crate) enum Order {
    Play { attempt: AttemptId, audio: Vec<f32>, playhead: Playhead },
    More(Vec<f32>),
    Complete,
    Stop,
}

pub(crate) enum Played {
    Started { attempt: AttemptId, at: Instant },
    Finished { attempt: AttemptId, at: Instant, underruns: u32 },
    Failed(EndpointError),
}

struct Playing {
    attempt: AttemptId,
    playhead: Playhead,
    started: bool,
    moved: Instant,
}

struct Speaker<'a> {
    playback: &'a mut dyn Playback,
    out: &'a Sender<Played>,
    playing: Option<Playing>,
}

/// Runs until `orders` closes, then closes the output.
pub(crate) fn speak(
    playback: &mut dyn Playback,
    rate: u32,
    orders: &Receiver<Order>,
    out: &Sender<Played>,
) -> Result<(), EndpointError> {
    let mut speaker = Speaker { playback, out, playing: None };
    if let Err(error) = speaker.obey(rate, orders) {
        speaker.report(Played::Failed(error));
    }
    speaker.playback.close()
}

impl Speaker<'_> {
    fn obey(&mut self, rate: u32, orders: &Receiver<Order>) -> Result<(), EndpointError> {
        loop {
            let order = match self.playing {
                Some(_) => orders.recv_timeout(FEED),
                None => orders.recv().map_err(RecvTimeoutError::from),
            };
            match order {
                Ok(Order::Play { attempt, audio, playhead }) => {
                    self.silence()?;
                    self.playback.begin(rate)?;
                    self.playback.write(&audio)?;
                    self.playing =
                        Some(Playing { attempt, playhead, started: false, moved: Instant::now() });
                }
                Ok(Order::More(audio)) => self.playback.write(&audio)?,
                Ok(Order::Complete) => self.playback.finish()?,
                Ok(Order::Stop) => self.silence()?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.silence(),
            }
            self.feed()?;
        }
    }

    /// Stops any reply, and waits out its fade.
    fn silence(&mut self) -> Result<(), EndpointError> {
        if self.playing.is_some() {
            self.playback.stop();
        }
        let asked = Instant::now();
        while self.playing.is_some() {
            if asked.elapsed() > STUCK {
                return Err(stuck());
            }
            std::thread::sleep(FEED);
            self.feed()?;
        }
        Ok(())
    }

    fn feed(&mut self) -> Result<(), EndpointError> {
        let Some(mut playing) = self.playing.take() else { return Ok(()) };
        let progress = self.playback.poll()?;
        if progress.played > playing.playhead.get() + Duration::from_millis(1)
            || progress.buffered.is_zero()
        {
            playing.moved = Instant::now();
        } else if playing.moved.elapsed() > STUCK {
            return Err(stuck());
        }
        playing.playhead.set(progress.played);
        let attempt = playing.attempt;
        if let Some(at) = progress.started.filter(|_| !playing.started) {
            playing.started = true;
            self.report(Played::Started { attempt, at });
        }
        match progress.finished {
            Some(at) => {
                self.report(Played::Finished { attempt, at, underruns: progress.underruns })
            }
            None => self.playing = Some(playing),
        }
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

//! Replies on a stream that may be lost at any moment.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use riposte_core::{EndpointError, Playback, Progress};

use super::handle::DeviceHandle;
use crate::played::{CurrentLoopback, Loopback};
use crate::player::Player;

/// The longest that closing waits for a fade to be heard.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) type Half = (Player, Arc<Loopback>);

/// A reply whose stream is lost finishes at once, and the rest of it is dropped.
pub(super) struct DevicePlayback {
    handle: DeviceHandle<Half>,
    current: CurrentLoopback,
    /// The last word on the current reply, if it has lost its stream or never had one.
    cut: Option<Progress>,
    /// The device's xruns from before the current reply was first heard.
    earlier_xruns: u64,
}

impl DevicePlayback {
    pub fn new(handle: DeviceHandle<Half>, current: CurrentLoopback) -> Self {
        let mut playback = Self { handle, current, cut: None, earlier_xruns: 0 };
        playback.take_stream();
        playback
    }

    fn take_stream(&mut self) {
        if self.player().is_none()
            && let Some((_, loopback)) = self.handle.adopt(Duration::ZERO)
        {
            self.current.load(loopback.clone());
        }
    }

    fn player(&mut self) -> Option<&mut Player> {
        if let Some((mut player, _)) = self.handle.take_lost() {
            // Should the stream come back to life before it has closed, it must not play on.
            player.stop();
            let now = Instant::now();
            self.cut = Some(Progress { finished: Some(now), ..player.progress(now) });
        }
        self.handle.half().map(|(player, _)| player)
    }

    /// The player, if the current reply is still on it.
    fn playing(&mut self) -> Option<&mut Player> {
        let is_cut = self.cut.is_some();
        self.player().filter(|_| !is_cut)
    }
}

impl Playback for DevicePlayback {
    fn begin(&mut self, rate: u32) -> Result<(), EndpointError> {
        self.handle.set_in_use(true);
        self.prepare()?;
        self.earlier_xruns = self.handle.health().xruns();
        let began = self.player().map(|player| player.begin(rate)).transpose()?;
        let unheard = || Progress { finished: Some(Instant::now()), ..Progress::default() };
        self.cut = began.is_none().then(unheard);
        Ok(())
    }

    fn write(&mut self, samples: &[f32]) -> Result<(), EndpointError> {
        self.playing().map_or(Ok(()), |player| player.write(samples))
    }

    fn finish(&mut self) -> Result<(), EndpointError> {
        self.playing().map_or(Ok(()), Player::finish)
    }

    fn stop(&mut self) {
        if let Some(player) = self.playing() {
            player.stop();
        }
    }

    fn poll(&mut self) -> Result<Progress, EndpointError> {
        let progress = self.playing().map(|player| {
            player.feed();
            player.progress(Instant::now())
        });
        let mut progress = progress.or(self.cut).unwrap_or_default();
        let xruns = self.handle.health().xruns();
        if progress.started.is_none() {
            self.earlier_xruns = xruns;
        }
        progress.underruns += (xruns - self.earlier_xruns) as u32;
        if progress.finished.is_some() {
            self.handle.set_in_use(false);
        }
        Ok(progress)
    }

    /// Does nothing while a reply is playing.
    fn release(&mut self) {
        if self.player().is_none_or(|player| player.is_idle()) {
            self.handle.set_wanted(false);
        }
    }

    fn prepare(&mut self) -> Result<(), EndpointError> {
        self.handle.set_wanted(true);
        self.handle.settle(super::WAKING);
        self.take_stream();
        Ok(())
    }

    /// Fades out whatever is still playing, so that the stream does not end on a click.
    fn close(&mut self) -> Result<(), EndpointError> {
        self.stop();
        let deadline = Instant::now() + CLOSE_TIMEOUT;
        let is_sounding = |player: &mut Player| player.progress(Instant::now()).finished.is_none();
        while self.playing().is_some_and(is_sounding) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

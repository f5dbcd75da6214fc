//! Replies on a stream that may be lost at any moment.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use riposte_core::{EndpointError, Playback, Progress};

use super::link::Link;
use crate::played::{Deck, Tape};
use crate::player::Player;

/// The longest that closing waits for a fade to be heard.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) type Half = (Player, Arc<Tape>);

/// A reply whose stream is lost finishes at once, and the rest of it is dropped.
pub(super) struct Outlet {
    link: Link<Half>,
    deck: Deck,
    /// The last word on the current reply, if it has lost its stream or never had one.
    cut: Option<Progress>,
    /// The device's xruns from before the current reply was first heard.
    earlier_xruns: u64,
}

impl Outlet {
    pub fn new(link: Link<Half>, deck: Deck) -> Self {
        let mut outlet = Self { link, deck, cut: None, earlier_xruns: 0 };
        outlet.take_stream();
        outlet
    }

    fn take_stream(&mut self) {
        if self.player().is_none()
            && let Some((_, tape)) = self.link.adopt(Duration::ZERO)
        {
            self.deck.load(tape.clone());
        }
    }

    fn player(&mut self) -> Option<&mut Player> {
        if let Some((mut player, _)) = self.link.take_lost() {
            // Should the stream come back to life before it has closed, it must not play on.
            player.stop();
            let now = Instant::now();
            self.cut = Some(Progress { finished: Some(now), ..player.progress(now) });
        }
        self.link.half().map(|(player, _)| player)
    }

    /// The player, if the current reply is still on it.
    fn playing(&mut self) -> Option<&mut Player> {
        let is_cut = self.cut.is_some();
        self.player().filter(|_| !is_cut)
    }
}

impl Playback for Outlet {
    fn begin(&mut self, rate: u32) -> Result<(), EndpointError> {
        self.link.set_in_use(true);
        self.prepare()?;
        self.earlier_xruns = self.link.health().xruns();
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
        let xruns = self.link.health().xruns();
        if progress.started.is_none() {
            self.earlier_xruns = xruns;
        }
        progress.underruns += (xruns - self.earlier_xruns) as u32;
        if progress.finished.is_some() {
            self.link.set_in_use(false);
        }
        Ok(progress)
    }

    /// Does nothing while a reply is playing.
    fn release(&mut self) {
        if self.player().is_none_or(|player| player.is_idle()) {
            self.link.set_wanted(false);
        }
    }

    fn prepare(&mut self) -> Result<(), EndpointError> {
        self.link.set_wanted(true);
        self.link.settle(super::WAKING);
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

//! Starts the device's threads, and sees them end.

use std::thread::{Builder, ScopedJoinHandle};
use std::time::Duration;

use crossbeam_channel::{bounded, unbounded};
use riposte_core::{Cancel, Capture, Playback, VoiceDetector};

use super::capture::{CaptureEvent, listen};
use super::controls::Controls;
use super::detector::RestartingDetector;
use super::driver::{Channels, Driver, Notice};
use super::handle::DeviceHandle;
use super::playback::PlaybackLoop;
use super::rings::Rings;
use crate::dispatch::Dispatcher;
use crate::error::PipelineError;
use crate::scheduler::{Destination, Scheduler, VoiceLevels};
use crate::settings::Settings;

/// About 4 s of frames. When it is full the listener waits, and the input's own ring takes the strain.
const FRAME_QUEUE: usize = 128;
/// The speaker takes each message at once. The conversation waits when it is full.
const PLAYBACK_QUEUE: usize = 256;
/// When it is full, notices are dropped with a warning, as audio cannot wait.
const NOTICE_QUEUE: usize = 4096;

/// One microphone, one speaker and one history.
pub struct Device<'a> {
    pub scheduler: &'a Scheduler,
    pub detector: &'a mut dyn VoiceDetector,
    pub capture: &'a mut dyn Capture,
    pub playback: &'a mut dyn Playback,
    pub controls: &'a Controls,
    pub handle: &'a DeviceHandle,
    pub rings: &'a Rings,
    pub voice_levels: VoiceLevels,
    pub settings: Settings,
    /// The output is let go of once it has been silent for this long.
    pub release_after: Option<Duration>,
    /// Called first on each thread that must keep up with audio, to raise its priority.
    pub promote_thread: fn(),
}

impl Device<'_> {
    /// Converses until `stop` is set, or the input has ended and the last reply has been played.
    /// `observe` is called on this thread, and cannot hold up the audio.
    pub fn run(self, stop: &Cancel, mut observe: impl FnMut(Notice)) -> Result<(), PipelineError> {
        let Self { scheduler, controls, promote_thread, .. } = self;
        let (capture_events, capture) = bounded(FRAME_QUEUE);
        let (playback_reports, playback) = unbounded();
        let (speaker_commands, playback_inbox) = bounded(PLAYBACK_QUEUE);
        let (notices, observed) = bounded(NOTICE_QUEUE);
        let channels =
            Channels { capture, playback, button: controls.button(), speaker_commands, notices };
        let dispatcher =
            Dispatcher::new(scheduler.clone(), Destination::Speaker(self.voice_levels));
        let driver =
            Driver::new(scheduler, dispatcher, self.handle, self.rings, channels, &self.settings);
        let speaker = PlaybackLoop::new(self.playback, scheduler.sample_rate(), playback_reports);
        let mut detector = RestartingDetector::new(self.detector);
        detector.reset();
        let stop_listening = &Cancel::new();
        std::thread::scope(|scope| {
            // With no more input the conversation winds up, even if `observe` has panicked.
            let listening = CancelOnDrop(stop_listening);
            let named = |name: &str| Builder::new().name(name.into());
            let listener = named("listen").spawn_scoped(scope, move || {
                promote_thread();
                let outcome =
                    listen(self.capture, &mut detector, controls, &capture_events, stop_listening);
                drop(capture_events.send(CaptureEvent::Ended(outcome)));
            })?;
            let speaker = named("speak").spawn_scoped(scope, move || {
                promote_thread();
                speaker.run(&playback_inbox, self.release_after)
            })?;
            let driver = named("conversation").spawn_scoped(scope, move || {
                promote_thread();
                driver.run(stop)
            })?;

            for notice in observed {
                observe(notice);
            }
            drop(listening);
            let driven = join(driver, "conversation");
            let listened = join(listener, "listen");
            // A speaker's failure comes first, as the conversation knows only that it has gone.
            join(speaker, "speak")??;
            driven?.and(listened)
        })
    }
}

struct CancelOnDrop<'a>(&'a Cancel);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn join<T>(thread: ScopedJoinHandle<'_, T>, name: &'static str) -> Result<T, PipelineError> {
    thread.join().map_err(|_| PipelineError::Crashed(name))
}

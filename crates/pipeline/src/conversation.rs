//! Starts a conversation's threads, and sees them end.

use std::thread::{Builder, ScopedJoinHandle};
use std::time::Duration;

use crossbeam_channel::bounded;
use riposte_core::{Cancel, Capture, EndpointError, EngineError, Playback, VoiceDetector};
use riposte_turn::Echo;

use crate::conductor::{Conductor, Inboxes};
use crate::{Announcements, Compute, Controls, Engines, Intercom, Notice};

/// About 4 s of frames. When it is full the listener waits, and the input's own ring takes the strain.
const FRAME_QUEUE: usize = 128;
/// Results from the compute thread, which waits when it is full.
const REPORT_QUEUE: usize = 256;
/// Audio and orders for the speaker, which takes each at once. The conductor waits when it is full.
const ORDER_QUEUE: usize = 256;
/// The speaker sends two messages each time it is told to play, so this never fills.
const PLAYED_QUEUE: usize = 16;
/// Notices for the observer. When it is full they are dropped with a warning, as audio cannot wait.
const NOTICE_QUEUE: usize = 4096;

/// Why a conversation could not go on.
#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    #[error("the voice detector failed: {0}")]
    Detector(EngineError),
    #[error("cannot start a thread: {0}")]
    Spawn(#[from] std::io::Error),
    #[error("the {0} thread crashed; this is a bug in Riposte")]
    Crashed(&'static str),
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub turn: riposte_turn::Settings,
    /// The detector's score that starts speech in a quiet room.
    pub threshold: f32,
    pub echo: Echo,
    /// After a wake phrase, speech this many dB quieter than it is somebody else's.
    pub faint_below: f32,
    /// Whether a soft sound says that a request is awaited.
    pub cue: bool,
    /// The output is let go of once it has been silent for this long.
    pub release_after: Option<Duration>,
    /// Whether words that have stopped changing are read into the language model early.
    pub anticipate: bool,
    /// Speech starts after this many words if no clause has ended sooner. 0 waits for the clause.
    pub first_words: usize,
    /// The language to say a text in, unless another has been picked.
    pub language: String,
    /// Called first on each thread that must keep up with audio, to raise its priority.
    pub promote_thread: fn(),
}

impl Settings {
    /// For a microphone that cannot hear the speaker.
    pub fn out_of_earshot(mut self) -> Self {
        (self.echo, self.turn.first_silence) = (Echo::Impossible, Duration::ZERO);
        self
    }

    /// An engine that cannot be stopped is given no work that may be thrown away.
    pub(crate) fn for_engines(&self, compute: &Compute) -> Self {
        let mut settings = self.clone();
        if !compute.cancels_promptly() {
            (settings.turn.speculate, settings.turn.preview_every) = (false, None);
        }
        settings
    }
}

/// One user, one endpoint and one history.
pub struct Conversation<'a> {
    pub engines: &'a Engines,
    pub detector: &'a mut dyn VoiceDetector,
    pub capture: &'a mut dyn Capture,
    pub playback: &'a mut dyn Playback,
    pub controls: &'a Controls,
    pub intercom: &'a Intercom,
    pub announcements: Announcements,
    pub settings: Settings,
}

impl Conversation<'_> {
    /// Converses until `stop` is set, or the input has ended and the last reply has been played.
    /// `observe` is called on this thread, and cannot hold up the audio.
    pub fn run(self, stop: &Cancel, observe: impl FnMut(Notice)) -> Result<(), PipelineError> {
        let Self {
            engines,
            detector,
            capture,
            playback,
            controls,
            intercom,
            announcements,
            settings,
        } = self;
        let (promote, release_after) = (settings.promote_thread, settings.release_after);
        let stop_listening = &Cancel::new();
        std::thread::scope(|scope| {
            let (frames_out, frames) = bounded(FRAME_QUEUE);
            let (reports_out, reports) = bounded(REPORT_QUEUE);
            let (orders_out, orders) = bounded(ORDER_QUEUE);
            let (played_out, played) = bounded(PLAYED_QUEUE);
            let (notices_out, notices) = bounded(NOTICE_QUEUE);
            let button = controls.button();
            let named = |name: &str| Builder::new().name(name.into());

            // With no more input the conductor winds up, even if `observe` has panicked.
            let listening = CancelOnDrop(stop_listening);
            detector.reset();
            let listener = named("listen").spawn_scoped(scope, move || {
                promote();
                crate::listen::listen(capture, detector, controls, &frames_out, stop_listening);
            })?;
            let speaker = named("speak").spawn_scoped(scope, move || {
                promote();
                crate::speak::speak(
                    playback,
                    engines.sample_rate(),
                    release_after,
                    &orders,
                    &played_out,
                )
            })?;
            let conductor = named("conductor").spawn_scoped(scope, move || {
                promote();
                Conductor::new(engines, intercom, &settings, reports_out, orders_out, notices_out)
                    .run(Inboxes { frames, reports, played, button, announcements }, stop)
            })?;

            notices.into_iter().for_each(observe);
            drop(listening);
            let (conducted, listened, spoken) =
                (join(conductor, "conductor"), join(listener, "listen"), join(speaker, "speak"));
            conducted??;
            listened?;
            Ok(spoken??)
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

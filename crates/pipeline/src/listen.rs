//! The listening thread: cuts the input into frames and scores each.

use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use riposte_core::{
    Cancel, Capture, Captured, EngineError, FRAME, LISTEN_RATE, VoiceDetector, duration_of,
};
use riposte_turn::Reading;

use crate::detector::Restarting;
use crate::{Controls, PipelineError};

/// An input that delivers nothing for this long has stopped, and any speech on it is over.
const STALL: Duration = Duration::from_millis(300);
/// How long unmuting may take to be noticed.
const MUTED_WAIT: Duration = Duration::from_millis(50);
/// The least time between two warnings of lost input.
const WARNING_GAP: Duration = Duration::from_secs(60);

pub(crate) struct Frame {
    /// What is transcribed, and its level. It may hold more than the `reading` was taken from.
    pub(crate) samples: [f32; FRAME],
    pub(crate) level: f32,
    pub(crate) reading: Reading,
}

impl Frame {
    pub(crate) fn measure(
        samples: [f32; FRAME],
        until: Instant,
        detector: &mut dyn VoiceDetector,
    ) -> Result<Box<Self>, EngineError> {
        let reading = Reading { until, score: detector.score(&samples)?, level: level(&samples) };
        Ok(Box::new(Self { samples, level: reading.level, reading }))
    }
}

pub(crate) enum Heard {
    Frame(Box<Frame>),
    Stalled,
    Muted(bool),
    Ended,
    Failed(PipelineError),
}

pub(crate) fn listen(
    capture: &mut dyn Capture,
    detector: &mut dyn VoiceDetector,
    controls: &Controls,
    out: &Sender<Heard>,
    stop: &Cancel,
) {
    let last = match relay(capture, &mut Restarting::new(detector), controls, out, stop) {
        Ok(()) => Heard::Ended,
        Err(error) => Heard::Failed(error),
    };
    // Sending fails only when the conductor has gone.
    drop(out.send(last));
}

fn relay(
    capture: &mut dyn Capture,
    detector: &mut dyn VoiceDetector,
    controls: &Controls,
    out: &Sender<Heard>,
    stop: &Cancel,
) -> Result<(), PipelineError> {
    let (mut pending, mut unscreened) = (Vec::new(), Vec::new());
    let mut latest: Option<Instant> = None;
    let mut warned: Option<Instant> = None;
    let (mut overruns, mut muted) = (0, false);
    while !stop.is_cancelled() {
        if controls.is_muted() != muted {
            muted = !muted;
            capture.set_muted(muted)?;
            detector.reset();
            pending.clear();
            if out.send(Heard::Muted(muted)).is_err() {
                break;
            }
        }
        let timeout = if muted { MUTED_WAIT } else { STALL };
        unscreened.truncate(pending.len());
        let captured_until = match capture.read(&mut pending, timeout)? {
            Captured::Audio { .. } | Captured::Nothing if muted => {
                pending.clear();
                continue;
            }
            Captured::Audio { until } => until,
            Captured::Nothing if out.send(Heard::Stalled).is_ok() => {
                // The rest of this frame would be dated to whenever the input comes back.
                pending.clear();
                continue;
            }
            Captured::Nothing | Captured::Ended => break,
        };
        if capture.overruns() > overruns && warned.is_none_or(|at| at.elapsed() >= WARNING_GAP) {
            (overruns, warned) = (capture.overruns(), Some(Instant::now()));
            tracing::warn!(
                "microphone audio was lost because the machine is too busy ({overruns} times so far)"
            );
        }
        unscreened.extend_from_slice(capture.unscreened().unwrap_or_default());
        while let Some(&samples) = pending.first_chunk::<FRAME>() {
            pending.drain(..FRAME);
            // Device timestamps jitter, and everything downstream relies on their order.
            let until = captured_until - duration_of(pending.len(), LISTEN_RATE);
            let until = *latest.insert(
                latest.map_or(until, |latest| until.max(latest + Duration::from_micros(1))),
            );
            let mut frame =
                Frame::measure(samples, until, detector).map_err(PipelineError::Detector)?;
            if let Some(&samples) = unscreened.first_chunk::<FRAME>() {
                unscreened.drain(..FRAME);
                (frame.samples, frame.level) = (samples, level(&samples));
            }
            if out.send(Heard::Frame(frame)).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// In dBFS, without the DC offset that cheap microphones add.
fn level(samples: &[f32; FRAME]) -> f32 {
    let mean = samples.iter().sum::<f32>() / FRAME as f32;
    let power = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / FRAME as f32;
    10.0 * power.max(1e-12).log10()
}

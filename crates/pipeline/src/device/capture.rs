//! The `listen` thread: cuts the input into frames and scores each.

use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use riposte_conversation::Frame;
use riposte_core::{Cancel, Capture, Captured, FRAME, LISTEN_RATE, VoiceDetector, duration_of};

use super::controls::Controls;
use crate::error::PipelineError;

/// An input that delivers nothing for this long has stopped, and any speech on it is over.
const STALL: Duration = Duration::from_millis(300);
/// How long unmuting may take to be noticed.
const MUTED_WAIT: Duration = Duration::from_millis(50);
/// The least time between two warnings of lost input.
const WARNING_GAP: Duration = Duration::from_secs(60);

pub(super) enum CaptureEvent {
    Frame(Box<Frame>),
    Stalled,
    Muted(bool),
    /// The last: the input is over, or has failed.
    Ended(Result<(), PipelineError>),
}

/// Runs until the input ends, `stop` is set or nobody takes the events.
pub(super) fn listen(
    capture: &mut dyn Capture,
    detector: &mut dyn VoiceDetector,
    controls: &Controls,
    events: &Sender<CaptureEvent>,
    stop: &Cancel,
) -> Result<(), PipelineError> {
    let mut pending = Vec::new();
    let mut unscreened = Vec::new();
    let mut latest: Option<Instant> = None;
    let mut warned: Option<Instant> = None;
    let mut overruns = 0;
    let mut is_muted = false;
    let send = |event| {
        if events.send(event).is_err() {
            stop.cancel();
        }
    };
    while !stop.is_cancelled() {
        if controls.is_muted() != is_muted {
            is_muted = !is_muted;
            capture.set_muted(is_muted)?;
            detector.reset();
            pending.clear();
            send(CaptureEvent::Muted(is_muted));
        }
        unscreened.truncate(pending.len());
        let captured = capture.read(&mut pending, if is_muted { MUTED_WAIT } else { STALL })?;
        let captured_until = match captured {
            Captured::Ended => break,
            Captured::Audio { until } if !is_muted => until,
            Captured::Audio { .. } | Captured::Nothing => {
                // The rest of this frame would be dated to whenever the input comes back.
                pending.clear();
                if !is_muted {
                    send(CaptureEvent::Stalled);
                }
                continue;
            }
        };
        if capture.overruns() > overruns && warned.is_none_or(|at| at.elapsed() >= WARNING_GAP) {
            overruns = capture.overruns();
            warned = Some(Instant::now());
            tracing::warn!(
                "microphone audio was lost because the machine is too busy ({overruns} times so far)"
            );
        }
        unscreened.extend_from_slice(capture.unscreened().unwrap_or_default());
        while let Some(&samples) = pending.first_chunk::<FRAME>() {
            pending.drain(..FRAME);
            let mut until = captured_until - duration_of(pending.len(), LISTEN_RATE);
            // Device timestamps jitter, and everything downstream relies on their order.
            if let Some(latest) = latest {
                until = until.max(latest + Duration::from_micros(1));
            }
            latest = Some(until);
            let score = detector.score(&samples).map_err(PipelineError::Detector)?;
            let mut frame = Frame::new(samples, until, score);
            if let Some(&samples) = unscreened.first_chunk::<FRAME>() {
                unscreened.drain(..FRAME);
                frame.samples = samples;
            }
            send(CaptureEvent::Frame(frame));
        }
    }
    Ok(())
}

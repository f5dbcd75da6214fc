//! From the config's keys to what the pipeline and the devices are told.

use std::time::Duration;

use riposte_audio::{Conditioning, DeviceOptions};
use riposte_pipeline::{Limits, Service, Settings};
use riposte_turn::{Echo, Mode};

use crate::config::keys::{self, Keys};

/// How often the words so far are transcribed while the user speaks, if the last pass is done.
const PARTIAL_EVERY: Duration = Duration::from_millis(250);
/// Outlasts half of the long pauses in recorded speech.
const FIRST_SILENCE_MS: u64 = 600;
/// A longer gap feels slow.
const WORKING_AFTER: Duration = Duration::from_millis(800);

pub(crate) fn device_options(keys: &Keys) -> DeviceOptions {
    DeviceOptions {
        input: keys.audio.input.clone(),
        output: keys.audio.output.clone(),
        input_channels: keys.audio.input_channels.clone(),
        buffer: Duration::from_millis(keys.audio.buffer_ms),
    }
}

pub(crate) fn conditioning(keys: &Keys) -> Conditioning {
    Conditioning { noise_suppression: keys.audio.noise_suppression, gain: keys.audio.auto_gain }
}

/// Which speech is answered while the microphone is open.
pub(crate) fn mode(keys: &Keys) -> Mode {
    let phrases = keys.wake_phrases();
    match keys.mode {
        keys::Mode::PushToTalk => Mode::PushToTalk,
        _ if phrases.is_empty() => Mode::Open,
        _ => Mode::Wake {
            span: riposte_stt::wake_span(&phrases),
            follow_up: Duration::from_secs(keys.wake.follow_up_s),
        },
    }
}

/// `languages` can be spoken, the usual one first.
pub(crate) fn service(keys: &Keys, languages: Vec<String>) -> Service {
    let limits = Limits {
        clients: keys.queue.max_clients,
        depth: keys.queue.max_depth,
        wait: Duration::from_millis(keys.queue.max_wait_ms),
    };
    Service {
        limits,
        settings: conversation(keys, languages[0].clone()).out_of_earshot(),
        languages,
    }
}

/// For a microphone that may hear the speaker. `language` is the usual one.
pub(crate) fn conversation(keys: &Keys, language: String) -> Settings {
    let (least, most) = keys.turn.silence_ms();
    let has_cues = keys.profile != "reference";
    let unless_zero = |seconds: u64| (seconds > 0).then(|| Duration::from_secs(seconds));
    Settings {
        turn: riposte_turn::Settings {
            mode: mode(keys),
            min_silence: Duration::from_millis(least),
            first_silence: match keys.audio.echo() == keys::Echo::Cancel {
                true => Duration::from_millis(FIRST_SILENCE_MS.min(most)),
                false => Duration::ZERO,
            },
            max_silence: Duration::from_millis(most.max(least)),
            min_gap: Duration::from_millis(keys.turn.min_gap_ms),
            max_turn: Duration::from_secs(keys.turn.max_length_s),
            resume_window: Duration::from_millis(keys.turn.resume_window_ms),
            working_after: match keys.turn.working_after_ms {
                None if has_cues => Some(WORKING_AFTER),
                None | Some(0) => None,
                Some(after) => Some(Duration::from_millis(after)),
            },
            barge_in: keys.turn.barge_in,
            speculate: keys.turn.speculate,
            preview_every: keys.turn.partials.then_some(PARTIAL_EVERY),
            listen_window: Duration::from_secs(keys.wake.listen_s),
            forget_after: unless_zero(keys.llm.forget_after_s),
        },
        threshold: keys.vad.threshold,
        echo: match keys.audio.echo() {
            keys::Echo::Cancel | keys::Echo::Off => Echo::Cancelled,
            keys::Echo::HalfDuplex => Echo::HalfDuplex,
        },
        faint_below: keys.wake.faint_below_db,
        cue: keys.wake.cue.unwrap_or(has_cues),
        release_after: unless_zero(keys.audio.release_after_s),
        anticipate: keys.llm.read_ahead,
        first_words: keys.tts.first_words,
        language,
        promote_thread: || {
            if !riposte_audio::promote_current_thread() {
                tracing::debug!("real-time priority is not allowed here");
            }
        },
    }
}

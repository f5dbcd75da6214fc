//! From the config's keys to what the pipeline and the devices are told.

use std::time::Duration;

use riposte_audio::{Conditioning, DeviceOptions};
use riposte_conversation::{BargeIn, Delivery, Echo, Mode, Policy};
use riposte_pipeline::{ClientSettings, Limits, Settings};

use crate::config::keys::{self, Keys};

/// How often the words so far are transcribed while the user speaks, if the last pass is done.
const PARTIAL_EVERY: Duration = Duration::from_millis(250);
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
pub(crate) fn for_clients(keys: &Keys, languages: Vec<String>) -> ClientSettings {
    let limits = Limits {
        clients: keys.queue.max_clients,
        depth: keys.queue.max_depth,
        wait: Duration::from_millis(keys.queue.max_wait_ms),
    };
    ClientSettings { limits, conversation: conversation(keys, languages) }
}

/// For a microphone that may hear the speaker.
pub(crate) fn conversation(keys: &Keys, languages: Vec<String>) -> Settings {
    let (least, most) = keys.turn.silence_ms();
    let has_cues = riposte_models::profile(&keys.profile).is_none_or(|profile| profile.has_cues);
    let policy = Policy {
        mode: mode(keys),
        barge_in: if keys.turn.barge_in { BargeIn::Pause } else { BargeIn::Wait },
        delivery: Delivery::Speaker,
        echo: match keys.audio.echo {
            keys::Echo::Cancel | keys::Echo::Off => Echo::Cancelled,
            keys::Echo::HalfDuplex => Echo::HalfDuplex,
        },
        auto_respond: true,
        threshold: keys.vad.threshold,
        min_silence: Duration::from_millis(least),
        max_silence: Duration::from_millis(most.max(least)),
        dictation_silence: Duration::ZERO,
        min_gap: Duration::from_millis(keys.turn.min_gap_ms),
        max_turn: Duration::from_secs(keys.turn.max_length_s),
        resume_window: Duration::from_millis(keys.turn.resume_window_ms),
        speculate: keys.turn.speculate,
        partial_every: keys.turn.partials.then_some(PARTIAL_EVERY),
        anticipate: keys.llm.read_ahead,
        working_after: match keys.turn.working_after_ms {
            None if has_cues => Some(WORKING_AFTER),
            None | Some(0) => None,
            Some(after) => Some(Duration::from_millis(after)),
        },
        listen_window: Duration::from_secs(keys.wake.listen_s),
        listening_cue: keys.wake.cue.unwrap_or(has_cues),
        faint_below: keys.wake.faint_below_db,
        forget_after: unless_zero(keys.llm.forget_after_s),
    };
    Settings { policy, first_words: keys.tts.first_words, languages }
}

pub(crate) fn unless_zero(seconds: u64) -> Option<Duration> {
    (seconds > 0).then(|| Duration::from_secs(seconds))
}

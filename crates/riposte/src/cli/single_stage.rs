//! `riposte transcribe` and `say`: one stage each, loading only what it needs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use riposte_audio::{AudioFile, Speaker};
use riposte_core::{
    Cancel, Playback, Recognizer, Speech, StreamOptions, Synthesizer, VoiceDetector,
};
use riposte_models::Kind;
use riposte_pipeline::RecordingTranscriber;
use riposte_text::printable;

use super::progress;
use crate::config::keys::Keys;
use crate::settings::device_options;
use crate::speech::speak_text;
use crate::{Error, stages};

/// `say` synthesises no further ahead of the speaker than this.
const AHEAD: Duration = Duration::from_secs(3);
const FEED: Duration = Duration::from_millis(10);

/// A file that cannot be read gets an empty line, so that lines and files stay paired.
pub(super) fn transcribe(keys: &Keys, files: &[PathBuf]) -> Result<()> {
    let mut engines = None;
    let mut failures = 0;
    for path in files {
        // The file is checked first, so that a refusal waits for no model.
        let transcribed = match AudioFile::open(path) {
            Ok(file) => {
                let (detector, recognizer) = match &mut engines {
                    Some(engines) => engines,
                    None => engines.insert(listening_engines(keys)?),
                };
                transcribe_file(path, file, &mut **detector, &mut **recognizer, keys.vad.threshold)
            }
            Err(error) => Err(error.into()),
        };
        let text = match transcribed {
            Ok(text) => text,
            Err(error) if files.len() == 1 => return Err(error),
            Err(error) => {
                super::complain(&error);
                failures += 1;
                String::new()
            }
        };
        writeln!(std::io::stdout(), "{}", printable(&text))?;
    }
    ensure!(failures == 0, "{failures} of {} files could not be transcribed", files.len());
    Ok(())
}

fn listening_engines(keys: &Keys) -> Result<(Box<dyn VoiceDetector>, Box<dyn Recognizer>)> {
    let mut selector = super::selector(keys)?;
    selector.load(Kind::Runtime, stages::runtime)?;
    let detector = selector.load(Kind::Vad, stages::detector)?;
    let recognizer =
        selector.load(Kind::Stt, |file| stages::recognizer(keys, file, Default::default()))?;
    Ok((Box::new(detector), recognizer))
}

fn transcribe_file(
    path: &Path,
    mut file: AudioFile,
    detector: &mut dyn VoiceDetector,
    recognizer: &mut dyn Recognizer,
    threshold: f32,
) -> Result<String> {
    let recognize = |speech: Speech<'_>| {
        recognizer.open(StreamOptions::default()).transcribe(speech, &Cancel::new())
    };
    let mut transcriber = RecordingTranscriber::new(detector, threshold, recognize);
    let failed = || format!("cannot transcribe {}", path.display());
    let bar = progress::of_recording(path, file.duration());
    let mut samples = Vec::new();
    let mut more = true;
    while more {
        samples.clear();
        more = file.read(&mut samples)?;
        transcriber.push(&samples).with_context(failed)?;
        bar.inc(samples.len() as u64);
    }
    transcriber.finish().with_context(failed)
}

pub(super) fn say(keys: &Keys, text: &str, output: Option<&Path>) -> Result<()> {
    let speaker = output.is_none().then(|| Speaker::open(&device_options(keys))).transpose()?;
    let mut voice = super::selector(keys)?.voices()?;
    let rate = voice.sample_rate();
    if let Some(path) = output {
        let mut whole = Vec::new();
        speak_text(&mut voice, text, Default::default(), keys.tts.first_words, |audio| {
            whole.extend_from_slice(audio);
            Ok(())
        })?;
        ensure!(!whole.is_empty(), "the text has no words to speak");
        riposte_audio::write_wav(path, &whole, rate)?;
    } else if let Some(mut speaker) = speaker {
        let mut spoke = false;
        speaker.begin(rate)?;
        let reopenings = speaker.health().reopenings();
        speak_text(&mut voice, text, Default::default(), keys.tts.first_words, |audio| {
            spoke = true;
            speaker.write(audio).map_err(Error::audio)?;
            while speaker.poll().map_err(Error::audio)?.buffered > AHEAD {
                std::thread::sleep(FEED);
            }
            Ok(())
        })?;
        ensure!(spoke, "the text has no words to speak");
        speaker.finish()?;
        while speaker.poll()?.finished.is_none() {
            std::thread::sleep(FEED);
        }
        let health = speaker.health();
        let was_lost = !health.is_flowing() || health.reopenings() > reopenings;
        speaker.close()?;
        ensure!(!was_lost, "the speaker was lost before the end: check its cable and try again");
    }
    Ok(())
}

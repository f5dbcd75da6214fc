//! `riposte demo`: one turn, with no microphone.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use riposte_audio::{PacedInput, PacedOutput, Speaker};
use riposte_core::{Event, LISTEN_RATE, Playback};
use riposte_pipeline::Notice;

use super::signals::Signals;
use super::terminal::View;
use crate::assistant::Endpoint;
use crate::config::keys::Keys;
use crate::settings::device_options;
use crate::{Assistant, speech};

const QUESTION: &str = "What is the capital of France?";

pub(super) fn demo(keys: &Keys, output: Option<PathBuf>) -> Result<()> {
    let signals = Signals::watch()?;
    let (mut assistant, question) = Assistant::load_with(&mut super::selector(keys)?, |voice| {
        speech::as_request(voice, QUESTION)
    })?;
    let stop = signals.defer();

    let speaker = match output.is_none().then(|| Speaker::open(&device_options(keys))) {
        Some(Err(error)) if error.is_no_device() && keys.audio.output.is_none() => None,
        other => other.transpose()?,
    };
    let file = speaker.is_none().then(|| output.unwrap_or_else(unused_name));
    let start = Instant::now();
    let mut playback: Box<dyn Playback> = match speaker {
        Some(speaker) => Box::new(speaker),
        None => Box::new(PacedOutput::new(file.as_deref(), assistant.sample_rate(), start)?),
    };
    let quiet = vec![0.0; LISTEN_RATE as usize / 2];
    let mut audio = [&quiet[..], &question, &quiet].concat();
    let source = move |into: &mut Vec<f32>| {
        into.append(&mut audio);
        Ok(false)
    };
    let capture = PacedInput::new(source, start);

    let mut view = View::new(std::io::stdout(), std::io::stdout().is_terminal());
    let mut answered = false;
    let mut failure = None;
    assistant.converse(Endpoint::new(Box::new(capture), &mut *playback), stop, |notice| {
        let Notice::Event(_, event) = notice else { return };
        view.show(&event);
        match event {
            Event::ReplyFinished { .. } => answered = true,
            Event::Error { message, .. } => failure = Some(message),
            _ => {}
        }
    })?;
    if let Some(message) = failure {
        bail!(message);
    } else if !answered && !stop.is_cancelled() {
        bail!("the demo's question was not heard; check that tts.voice and language are English");
    }
    if let Some(file) = file {
        tracing::info!("the answer is saved in {}", file.display());
    }
    Ok(())
}

/// A name in the current folder that overwrites nothing.
fn unused_name() -> PathBuf {
    let numbered = (2..1000).map(|number| format!("riposte-demo-{number}.wav"));
    let mut names =
        std::iter::once("riposte-demo.wav".to_owned()).chain(numbered).map(PathBuf::from);
    names
        .find(|name| !name.exists())
        .unwrap_or_else(|| format!("riposte-demo-{}.wav", std::process::id()).into())
}

//! `riposte bench`: a simulated user who asks, hears the answer out, and asks again.

mod chart;
mod clips;
mod score;
mod user;

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use riposte_audio::{Acoustics, PacedInput, PacedOutput, Room};
use riposte_core::{Capture, Event};
use riposte_pipeline::Notice;

use super::args::Bench;
use super::signals::Signals;
use crate::Assistant;
use crate::assistant::Endpoint;
use crate::config::keys::Keys;

pub(super) fn bench(keys: &Keys, args: &Bench) -> Result<()> {
    let signals = Signals::watch()?;
    let turns = args.turns as usize;
    let listed = args
        .manifest
        .as_deref()
        .map(|manifest| clips::from_manifest(manifest, turns))
        .transpose()?;
    let noise = args.noise.as_deref().map(clips::read_audio).transpose()?;
    let acoustics = acoustics(args)?;
    if let Some(folder) = &args.svg {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }
    let (mut assistant, clips) = Assistant::load_with(&mut super::selector(keys)?, |voice| {
        listed.map_or_else(|| clips::synthesised(voice, turns), Ok)
    })?;
    let stop = signals.defer();

    let background = user::Background::new(noise, args.snr, &clips);
    let start = Instant::now();
    let (mut user, record) = user::User::new(clips, turns, background, start);
    let mut capture: Box<dyn Capture> =
        Box::new(PacedInput::new(move |into| Ok(user.next_block(into)), start));
    let mut playback = PacedOutput::new(None, assistant.sample_rate(), start)?;
    let played = acoustics.is_some().then(|| playback.played());
    if let Some(acoustics) = acoustics {
        capture = Box::new(Room::new(acoustics).connect(capture, &mut playback));
    }
    let bar = ProgressBar::new(turns as u64);
    assistant.converse(Endpoint { capture, playback: &mut playback, played }, stop, |notice| {
        if let Notice::Event(_, Event::Error { message, .. }) = &notice {
            tracing::error!("{message}");
        }
        bar.set_position(record.observe(notice) as u64);
    })?;
    bar.finish_and_clear();

    let mut trials = record.take();
    if stop.is_cancelled() {
        trials.pop();
    }
    ensure!(!trials.is_empty(), "stopped before the first turn was over");
    let report = score::Report::new(&trials);
    if let Some(folder) = &args.svg {
        for (name, svg) in [
            ("stages.svg", chart::stages(&report.summary)),
            ("cut-offs.svg", chart::cut_offs(&report)),
        ] {
            std::fs::write(folder.join(name), svg)
                .with_context(|| format!("cannot write {name} in {}", folder.display()))?;
        }
    }
    let text = if args.json { serde_json::to_string(&report)? } else { report.to_string() };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// The way from the speaker back to the microphone, if there is one.
fn acoustics(args: &Bench) -> Result<Option<Acoustics>> {
    let Some(gain_db) = args.echo.map(f32::from) else { return Ok(None) };
    let response = match &args.room {
        Some(file) => clips::read_audio(file)?,
        None => Acoustics::reverberation(Duration::from_millis(300)),
    };
    // Two cheap crystals differ by about this much.
    Ok(Some(Acoustics { response, gain_db, drift_ppm: 50.0, ..Acoustics::default() }))
}

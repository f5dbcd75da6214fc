//! `riposte bench`: a simulated user who asks, hears the answer out, and asks again.

mod chart;
mod clips;
mod score;
mod user;

use std::io::Write;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use riposte_audio::{PacedInput, PacedOutput};
use riposte_core::Event;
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
    let mut capture = PacedInput::new(move |into| Ok(user.next_block(into)), start);
    let mut playback = PacedOutput::new(None, assistant.sample_rate(), start)?;
    let bar = ProgressBar::new(turns as u64);
    assistant.converse(
        Endpoint { capture: &mut capture, playback: &mut playback, may_echo: false },
        stop,
        |notice| {
            if let Notice::Event(_, Event::Error { message, .. }) = &notice {
                tracing::error!("{message}");
            }
            bar.set_position(record.observe(notice) as u64);
        },
    )?;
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

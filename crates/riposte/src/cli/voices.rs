//! `riposte voices`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use riposte_models::{Hub, KOKORO_VOICES, Kind};

use crate::config::keys::Keys;
use crate::select::Selector;

const ENGLISH_SAMPLE: &str = "Hello. Your timer is set for ten minutes. Is there anything else?";
/// espeak-ng words these in any language.
const OTHER_SAMPLE: &str = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10.";

#[derive(Args)]
pub(super) struct Voices {
    /// Asks the hub for every voice of this language, such as `de`
    #[arg(conflicts_with = "play")]
    language: Option<String>,
    /// Plays a sample of this voice, which is first downloaded if need be
    #[arg(long, value_name = "NAME")]
    play: Option<String>,
    /// Saves the sample as a WAV file instead of playing it
    #[arg(long, value_name = "FILE", requires = "play")]
    output: Option<PathBuf>,
}

pub(super) fn voices(keys: &Keys, args: &Voices) -> Result<()> {
    match &args.play {
        Some(name) => play(keys, name, args.output.as_deref()),
        None => list(Selector::new(keys)?.only_looking(), args.language.as_deref()),
    }
}

fn play(keys: &Keys, name: &str, output: Option<&Path>) -> Result<()> {
    let file = super::selector(keys)?.named(Kind::Voice, name)?;
    let mut alone = keys.clone();
    alone.language = riposte_tts::language_of(&file)?;
    alone.languages.clear();
    alone.tts.voices.clear();
    alone.tts.voice = Some(name.into());
    if alone.tts.voice != keys.tts.voice {
        alone.tts.speaker = None;
    }
    let text = if alone.language == "en" { ENGLISH_SAMPLE } else { OTHER_SAMPLE };
    super::say::say(&alone, text, output)
}

struct Row {
    name: String,
    engine: &'static str,
    /// `None` if only the hub knows.
    speakers: Option<u32>,
}

fn list(mut selector: Selector<'_>, language: Option<&str>) -> Result<()> {
    let rows = match language {
        Some(language) => offered(language)?,
        None => at_hand(&selector)?,
    };
    let main = match selector.file(Kind::Voice) {
        Err(error) if selector.keys().tts.voice.is_some() => {
            tracing::warn!("tts.voice: {error}");
            None
        }
        file => file.ok(),
    };
    let mut out = std::io::stdout();
    writeln!(out, "{:<38} {:<8} STATE", "NAME", "ENGINE")?;
    for Row { name, engine, speakers } in rows {
        let state = match selector.checked(&name) {
            Ok(Some(file)) if main.as_ref() == Some(&file) => "in use",
            Ok(Some(_)) => "installed",
            Ok(None) => "-",
            Err(_) => "damaged",
        };
        let speakers = speakers.filter(|count| *count > 1).map(|count| format!("{count} speakers"));
        let line = format!("{name:<38} {engine:<8} {state:<10} {}", speakers.unwrap_or_default());
        writeln!(out, "{}", line.trim_end())?;
    }
    if let Some(file) = main {
        writeln!(out, "\nThe main voice is {}.", file.display())?;
    }
    writeln!(out, "\nHear one with `riposte voices --play NAME`, and choose it with tts.voice.")?;
    if language.is_none() {
        writeln!(out, "`riposte voices LANGUAGE` lists all that the hub has for a language.")?;
    }
    Ok(())
}

fn kokoro_rows() -> impl Iterator<Item = Row> {
    KOKORO_VOICES.into_iter().map(|name| Row {
        name: name.into(),
        engine: "Kokoro",
        speakers: None,
    })
}

/// The voices that are known without the network.
fn at_hand(selector: &Selector<'_>) -> Result<Vec<Row>> {
    let listed = riposte_models::catalogue().iter().filter(|entry| entry.kind == Kind::Voice);
    let mut rows: Vec<Row> = listed
        .map(|entry| Row { name: entry.id.clone(), engine: "Piper", speakers: None })
        .collect();
    for model in selector.store().list()? {
        let is_listed =
            riposte_models::find(&model.id).is_some() || KOKORO_VOICES.contains(&&*model.id);
        if model.kind == Kind::Voice && !is_listed {
            let engine = if riposte_tts::is_kokoro(&model.path) { "Kokoro" } else { "Piper" };
            rows.push(Row { name: model.id, engine, speakers: None });
        }
    }
    rows.extend(kokoro_rows());
    Ok(rows)
}

/// `language` is a code, with or without a region.
fn offered(language: &str) -> Result<Vec<Row>> {
    let wanted = language.to_lowercase().replace('-', "_");
    let is_wanted = |name: &str| {
        name.to_lowercase().strip_prefix(&wanted).is_some_and(|rest| rest.starts_with(['_', '-']))
    };
    let mut rows = Vec::new();
    for voice in Hub::from_env().piper_voices()?.into_iter().filter(|it| is_wanted(&it.name)) {
        rows.push(Row { name: voice.name, engine: "Piper", speakers: Some(voice.speakers) });
    }
    rows.extend(
        kokoro_rows()
            .filter(|row| is_wanted(if row.name.starts_with('b') { "en_GB-" } else { "en_US-" })),
    );
    ensure!(
        !rows.is_empty(),
        "the hub has no voice for {language:?}. If that is a language's name, give its code, such as de or pt_BR"
    );
    Ok(rows)
}

//! `riposte models`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use riposte_models::{Kind, Quantization, Store};

use super::args::Models;
use super::progress::Bar;
use crate::config::keys::Keys;
use crate::select::Selector;

pub(super) fn models(keys: &Keys, command: Models) -> Result<()> {
    let mut selector = super::selector(keys)?;
    match command {
        Models::List => list(&selector),
        Models::Pull { ids } => pull(&mut selector, &ids),
        Models::Verify { ids } => verify(selector.store(), ids),
        Models::Import { folder, name, quantization } => {
            import(selector.store(), &folder, name, &quantization)
        }
    }
}

fn list(selector: &Selector<'_>) -> Result<()> {
    let store = selector.store();
    let mut out = std::io::stdout();
    let mut row = |id: &str, kind: &str, size: &str, state: &str, licence: &str, source: &str| {
        writeln!(out, "{id:<24} {kind:<15} {size:>8}  {state:<10} {licence:<14} {source}")
    };
    let megabytes = |bytes: u64| format!("{} MB", bytes.div_ceil(1_000_000));
    row("ID", "KIND", "SIZE", "STATE", "LICENCE", "SOURCE")?;
    for entry in riposte_models::catalogue() {
        let state =
            store.installed(&entry.id).map_or("damaged", |file| file.map_or("-", |_| "installed"));
        let size = megabytes(entry.installed_bytes);
        row(
            &entry.id,
            &entry.kind.to_string(),
            &size,
            state,
            &entry.licence,
            &entry.source.to_string(),
        )?;
    }
    for own in store.list()?.iter().filter(|model| riposte_models::find(&model.id).is_none()) {
        row(&own.id, &own.kind.to_string(), &megabytes(own.bytes), "installed", "-", "imported")?;
    }
    let profile = selector.profile();
    Ok(writeln!(
        out,
        "\nProfile {}: {}, {}, {}",
        profile.name, profile.stt, profile.llm, profile.voice
    )?)
}

fn pull(selector: &mut Selector<'_>, ids: &[String]) -> Result<()> {
    let mut out = std::io::stdout();
    if ids.is_empty() {
        let keys = selector.keys();
        let kinds = [Kind::Runtime, Kind::Vad, Kind::Voice, Kind::Stt, Kind::Llm];
        for kind in kinds.into_iter().chain(keys.needs_embedder().then_some(Kind::Embedder)) {
            writeln!(out, "{}", selector.refresh(kind)?.display())?;
        }
        let voices = keys.tts.voices.iter().map(|name| (Kind::Voice, name.as_str()));
        for (kind, name) in voices.chain(keys.deep_model().map(|name| (Kind::Llm, name))) {
            writeln!(out, "{}", selector.named(kind, name)?.display())?;
        }
    }
    for id in ids {
        writeln!(out, "{}", selector.pull(id)?.display())?;
    }
    Ok(())
}

fn verify(store: &Store, mut ids: Vec<String>) -> Result<()> {
    if ids.is_empty() {
        ids = store.list()?.into_iter().map(|model| model.id).collect();
        ensure!(!ids.is_empty(), "no model is installed; run `riposte models pull`");
    }
    let mut failures = 0;
    for id in &ids {
        match store.verify(id) {
            Ok(()) => writeln!(std::io::stdout(), "{id}: ok")?,
            Err(error) => {
                super::complain(&error.into());
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} models failed the check", ids.len());
    Ok(())
}

fn import(store: &Store, folder: &Path, name: Option<String>, quantization: &str) -> Result<()> {
    let quantization: Quantization = quantization.parse().map_err(|error| anyhow!("{error}"))?;
    let folder_name = || Some(folder.canonicalize().ok()?.file_name()?.to_str()?.to_owned());
    let id = name
        .or_else(folder_name)
        .with_context(|| format!("there is no folder {}", folder.display()))?;
    let mut bar = Bar::default();
    let imported =
        store.import(folder, &id, quantization, &mut |progress| bar.show(&id, Some(progress)));
    bar.show(&id, None);
    let imported = imported?;
    tracing::info!(
        "to use it: --set {}.model={id}",
        match imported.kind {
            Kind::Stt => "stt",
            Kind::Embedder => "documents",
            _ => "llm",
        }
    );
    Ok(writeln!(std::io::stdout(), "{}", imported.path.display())?)
}

//! `riposte models`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Subcommand;
use riposte_documents::READER_ID;
use riposte_models::{Bundle, Kind, Profile, Progress, Quantization, Store, is_bundle};

use super::progress::Bar;
use crate::config::keys::Keys;
use crate::select::{RUNTIME, Selector};

#[derive(Subcommand)]
pub(super) enum Models {
    /// Shows the catalogue, and what is installed
    List,
    /// Downloads or repairs models [default: those that the profile and config need]
    Pull {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Checks installed models against their SHA-256 [default: all]
    Verify {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Writes a bundle of every model that the profile and config need, for a machine with no network
    Export {
        /// A new folder, such as one on a USB stick, or an earlier bundle to replace
        folder: PathBuf,
    },
    /// Installs a bundle, or converts and installs a folder of Whisper, Llama-family, Granite or BERT safetensors
    Import {
        folder: PathBuf,
        /// The id by which to use it [default: the folder's name]
        #[arg(long)]
        name: Option<String>,
        /// q4_0, q5_0, q8_0 or f16 [default: q4_0, and q8_0 for BERT]
        #[arg(long)]
        quantization: Option<String>,
    },
}

pub(super) fn models(keys: &Keys, command: Models) -> Result<()> {
    let mut selector = super::selector(keys)?;
    match command {
        Models::List => list(selector.only_looking()),
        Models::Pull { ids } => pull(&mut selector, &ids),
        Models::Verify { ids } => verify(&selector, ids),
        Models::Export { folder } => export(&mut selector, &folder),
        Models::Import { folder, name, quantization } if is_bundle(&folder) => {
            ensure!(
                name.is_none() && quantization.is_none(),
                "{} is a bundle, which takes neither --name nor --quantization",
                folder.display()
            );
            import_bundle(&selector, &folder)
        }
        Models::Import { folder, name, quantization } => {
            let mut inside = folder.read_dir().into_iter().flatten().flatten();
            if !folder.join("config.json").exists()
                && let Some(bundle) = inside.find(|entry| is_bundle(&entry.path()))
            {
                let inner = bundle.path();
                bail!("{} is no model: import the bundle {}", folder.display(), inner.display());
            }
            import(selector.store(), &folder, name, quantization)
        }
    }
}

fn list(mut selector: Selector<'_>) -> Result<()> {
    // It has `auto` say what it chose before. With nothing installed, it names its first choice.
    drop(selector.file(Kind::Llm));
    drop(selector.file(Kind::Voice));
    let store = selector.store();
    let mut out = std::io::stdout();
    let mut row = |id: &str, kind: &str, size: &str, state: &str, licence: &str, source: &str| {
        writeln!(out, "{id:<24} {kind:<15} {size:>8}  {state:<10} {licence:<14} {source}")
    };
    let megabytes = |bytes: u64| format!("{} MB", bytes.div_ceil(1_000_000));
    let state = |id: &str| match selector.checked(id) {
        Ok(Some(_)) if selector.packaged(id).is_some() => "packaged",
        Ok(Some(_)) => "installed",
        Ok(None) => "-",
        Err(_) => "damaged",
    };
    row("ID", "KIND", "SIZE", "STATE", "LICENCE", "SOURCE")?;
    for entry in riposte_models::catalogue() {
        let size = megabytes(entry.installed_bytes);
        let [kind, source] = [entry.kind.to_string(), entry.source.to_string()];
        row(&entry.id, &kind, &size, state(&entry.id), &entry.licence, &source)?;
    }
    for own in store.list()?.iter().filter(|model| riposte_models::find(&model.id).is_none()) {
        let size = megabytes(own.bytes);
        let source =
            if riposte_models::kind_of(&own.id).is_some() { "the hub" } else { "imported" };
        row(&own.id, &own.kind.to_string(), &size, state(&own.id), "-", source)?;
    }
    let profile = selector.profile();
    let riposte_models::Profile { name, stt, llm, voice, .. } = profile;
    Ok(writeln!(out, "\nProfile {name}: {stt}, {llm}, {voice}")?)
}

fn pull(selector: &mut Selector<'_>, ids: &[String]) -> Result<()> {
    let mut out = std::io::stdout();
    if ids.is_empty() {
        for kind in selector.stages() {
            writeln!(out, "{}", selector.refresh(kind)?.display())?;
        }
        for (kind, name) in selector.extras() {
            writeln!(out, "{}", selector.refresh_named(kind, name)?.display())?;
        }
        selector.store().forget_bundled_choices()?;
        for file in selector.refresh_voices()? {
            writeln!(out, "{}", file.display())?;
        }
    }
    for id in ids {
        writeln!(out, "{}", selector.pull(id)?.display())?;
    }
    Ok(())
}

fn verify(selector: &Selector<'_>, mut ids: Vec<String>) -> Result<()> {
    if ids.is_empty() {
        let catalogue = riposte_models::catalogue().iter().map(|entry| entry.id.clone());
        let stored = selector.store().list()?.into_iter().map(|model| model.id);
        ids = catalogue.filter(|id| selector.packaged(id).is_some()).collect();
        ids.extend(stored.filter(|id| selector.packaged(id).is_none()));
        ensure!(!ids.is_empty(), "no model is installed; run `riposte models pull`");
    }
    let mut failures = 0;
    for id in &ids {
        match selector.verify(id) {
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

fn export(selector: &mut Selector<'_>, folder: &Path) -> Result<()> {
    let mut bundle = Bundle::at(folder)?;
    selector.fill(&mut bundle)?;
    if selector.keys().profile == "auto" {
        let Profile { stt, llm, .. } = selector.profile();
        tracing::warn!("{stt} and {llm} suit this machine; pass --profile to suit the other one");
    }
    let bytes = with_bar("bundle", |progress| bundle.write(progress))?;
    tracing::info!(
        "wrote {} MB; on the other machine, run `riposte models import` on that folder",
        bytes.div_ceil(1_000_000)
    );
    Ok(writeln!(std::io::stdout(), "{}", folder.display())?)
}

fn import_bundle(selector: &Selector<'_>, folder: &Path) -> Result<()> {
    let store = selector.store();
    for model in with_bar("bundle", |progress| store.import_bundle(folder, progress))? {
        writeln!(std::io::stdout(), "{}", model.path.display())?;
    }
    ensure!(
        selector.keys().models.onnxruntime.is_some()
            || selector.store_of(RUNTIME).installed(RUNTIME)?.is_some(),
        "the models are installed, but the bundle has no ONNX Runtime for {}; \
         install Riposte's package, or export again on a machine with a network",
        store.target()
    );
    Ok(())
}

fn with_bar<T>(name: &str, work: impl FnOnce(&mut dyn FnMut(Progress<'_>)) -> T) -> T {
    let mut bar = Bar::default();
    let result = work(&mut |progress| bar.show(name, Some(progress)));
    bar.show(name, None);
    result
}

fn import(
    store: &Store,
    folder: &Path,
    name: Option<String>,
    quantization: Option<String>,
) -> Result<()> {
    let quantization = quantization.map(|name| name.parse::<Quantization>()).transpose();
    let quantization = quantization.map_err(|error| anyhow!("{error}"))?;
    let folder_name = || Some(folder.canonicalize().ok()?.file_name()?.to_str()?.to_owned());
    let id = name
        .or_else(folder_name)
        .with_context(|| format!("there is no folder {}", folder.display()))?;
    let imported = with_bar(&id, |progress| store.import(folder, &id, quantization, progress))?;
    let table = match imported.kind {
        Kind::Stt => Some("stt"),
        Kind::Embedder => Some("documents"),
        // No setting names one.
        Kind::Reader if id == READER_ID => None,
        Kind::Reader => {
            tracing::warn!("to use it, import it again with --name {READER_ID}");
            None
        }
        _ => Some("llm"),
    };
    if let Some(table) = table {
        tracing::info!("to use it: --set {table}.model={id}");
    }
    Ok(writeln!(std::io::stdout(), "{}", imported.path.display())?)
}

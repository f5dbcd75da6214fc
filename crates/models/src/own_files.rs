//! Finding the model in a file or folder that the user names.

use std::env::consts::DLL_SUFFIX;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::error::IoContext;
use crate::{Kind, ModelError};

/// The model file of `kind` at `path`: the file itself, or the only fitting one in a folder.
///
/// Only names are looked at. The engine that loads the file judges its content.
pub fn resolve_path(kind: Kind, path: &Path) -> Result<PathBuf, ModelError> {
    let unusable = |cause: String| Err(ModelError::Unusable { path: path.into(), cause });
    let has_importer = matches!(kind, Kind::Stt | Kind::Llm | Kind::Embedder);
    let importable = |file: &Path| has_importer && name(file).ends_with(".safetensors");
    let import_first = |folder: &Path| {
        let command = format!("riposte models import {} --name NAME", shell_word(folder));
        unusable(format!(
            "safetensors must be converted first; run `{command}`, then use NAME as the model"
        ))
    };

    if !path.metadata().doing("open", path)?.is_dir() {
        return if importable(path) { import_first(folder_of(path)) } else { Ok(path.into()) };
    }
    let mut files = Vec::new();
    for item in path.read_dir().doing("list", path)? {
        files.push(item.doing("list", path)?.path());
    }
    files.retain(|file| file.is_file() && !name(file).starts_with('.'));
    files.sort();
    let fitting: Vec<_> = files.iter().filter(|file| fits(kind, &name(file))).collect();
    match fitting[..] {
        [only] => Ok(only.clone()),
        [] if files.iter().any(|file| importable(file)) => import_first(path),
        [] => unusable(format!(
            "it holds no {}; name such a file, or a folder with one",
            wanted(kind)
        )),
        _ => {
            let names: Vec<_> = fitting.iter().map(|file| name(file)).collect();
            unusable(format!("it holds several models ({}); name the one to use", names.join(", ")))
        }
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Describes the zeros that an interrupted download or copy has left in a file of the right size.
/// Trained weights have whole pages of them only in a little padding.
pub(crate) fn zeroed_stretch(path: &Path) -> io::Result<Option<String>> {
    const SAMPLES: u64 = 100;
    const MOST_ZEROED: u64 = 4;
    /// In a smaller file, padding may be a larger share.
    const LEAST_BYTES: u64 = 8 << 20;
    let bytes = path.metadata()?.len();
    if bytes < LEAST_BYTES {
        return Ok(None);
    }
    let file = File::open(path)?;
    let mut page = [0; 4096];
    let mut zeroed = 0;
    for sample in 0..SAMPLES {
        file.read_exact_at(&mut page, bytes / SAMPLES * sample)?;
        if page == [0; 4096] {
            zeroed += 1;
        }
    }
    Ok((zeroed > MOST_ZEROED).then(|| format!("about {}% of it is zeros", zeroed * 100 / SAMPLES)))
}

/// The other files that the engine opens beside `file`.
pub(crate) fn companions(kind: Kind, file: &Path) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let split = name.strip_suffix(".gguf").and_then(|stem| stem.rsplit_once("-00001-of-"));
    match (kind, split) {
        (Kind::Voice, _) if !name.ends_with(".bin") => vec![file.with_added_extension("json")],
        (Kind::Llm, Some((stem, count))) => (2..=count.parse::<u16>().unwrap_or(0))
            .map(|part| file.with_file_name(format!("{stem}-{part:05}-of-{count}.gguf")))
            .collect(),
        _ => Vec::new(),
    }
}

fn fits(kind: Kind, name: &str) -> bool {
    match kind {
        Kind::Runtime => {
            name.starts_with("libonnxruntime.")
                && (name.ends_with(DLL_SUFFIX) || name.contains(".so."))
        }
        Kind::Vad | Kind::Voice | Kind::Synthesizer => name.ends_with(".onnx"),
        // PyTorch's checkpoints end in .bin too.
        Kind::Stt => {
            name.ends_with(".bin")
                && !name.starts_with("pytorch_model")
                && name != "training_args.bin"
        }
        // llama.cpp opens a split model by its first part. A projector is not a language model.
        Kind::Llm => {
            let part = name.rsplit_once("-of-").and_then(|(before, _)| before.rsplit_once('-'));
            let later_part =
                part.is_some_and(|(_, part)| part.parse().is_ok_and(|part: u32| part > 1));
            name.ends_with(".gguf") && !name.starts_with("mmproj") && !later_part
        }
        Kind::Embedder | Kind::Reader => name.ends_with(".gguf"),
    }
}

fn wanted(kind: Kind) -> &'static str {
    match kind {
        Kind::Runtime => "ONNX Runtime library (libonnxruntime)",
        Kind::Vad => "Silero model (.onnx)",
        Kind::Stt => "ggml Whisper model (.bin)",
        Kind::Llm => "GGUF model (.gguf)",
        Kind::Voice => "Piper voice (.onnx)",
        Kind::Synthesizer => "Kokoro model (.onnx)",
        Kind::Embedder => "BERT embedding model (.gguf)",
        Kind::Reader => "Flan-T5 (.gguf)",
    }
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `path`, quoted if a shell would otherwise split or expand it.
fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

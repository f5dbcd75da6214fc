//! What a voice's file says of it before it is loaded.

use std::path::Path;

use crate::TtsError;
use crate::config::Config;

/// Whether the file is one of Kokoro's voices, which need its model too, and not a Piper voice.
pub fn is_kokoro(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"))
}

/// The code of the voice's language.
pub fn language_of(file: &Path) -> Result<String, TtsError> {
    if is_kokoro(file) { Ok("en".into()) } else { Ok(Config::beside(file)?.language()) }
}

/// The file's name without its extension. The model store keeps each voice as `ID/voice.EXTENSION`.
pub fn name_of(file: &Path) -> String {
    let own = file.file_stem().filter(|stem| *stem != "voice");
    own.or_else(|| file.parent()?.file_name()).unwrap_or_default().to_string_lossy().into()
}
